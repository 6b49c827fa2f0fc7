"""Numba: prange over blocks of chains, SIMD across the chains of a block.

In effect a kernel written by hand: a xoshiro+ in each lane, Box-Muller and inline polynomials.
The variant `builtin` has the same loops with np.random.Generator and libm.
Arrays are flat with constant strides, so that LLVM can see that rows do not overlap.
"""

from typing import Any

import numba
import numpy as np

from common import ALPHA, DIM, FEATURES, LABELS, RIDGE, STEP_MATRIX, Run, Setup, parse_setup, serve
from numba_math import elementary_functions, inline


def integer_types(setup: Setup) -> tuple[Any, Any, int]:
    return (np.uint32, np.int32, 32) if setup.single else (np.uint64, np.int64, 64)


def make_xoshiro(setup: Setup, lanes: int) -> Any:
    word, _, width = integer_types(setup)
    shift, rotate = (9, 11) if setup.single else (17, 45)

    @inline
    def xoshiro(s: np.ndarray, i: int) -> Any:
        s0, s1, s2, s3 = s[i], s[i + lanes], s[i + 2 * lanes], s[i + 3 * lanes]
        c, e = word(s2 ^ s0), word(s3 ^ s1)
        s[i], s[i + lanes] = s0 ^ e, s1 ^ c
        s[i + 2 * lanes] = c ^ word(s1 << word(shift))
        s[i + 3 * lanes] = word(e << word(rotate)) | word(e >> word(width - rotate))
        return word(s0 + s3)

    return xoshiro


def make_normals(setup: Setup, d: int, n: int) -> Any:
    real, half = setup.real, n // 2
    word, signed, width = integer_types(setup)
    unit, xoshiro = real(2.0 ** (1 - width)), make_xoshiro(setup, half)
    functions = elementary_functions(real)
    log, sin_poly, cos_poly = functions.log, functions.sin_poly, functions.cos_poly

    @inline
    def builtin(w: np.ndarray, s: np.ndarray, rng: Any) -> None:
        for i in range(d * n):
            w[i] = rng.standard_normal()

    @inline
    def box_muller(w: np.ndarray, s: np.ndarray, rng: Any) -> None:
        for j in range(d):
            for i in range(half):
                w[j * n + i] = real(signed(xoshiro(s, i) >> word(1) | word(1))) * unit
                w[j * n + half + i] = real(signed(xoshiro(s, i))) * unit
            for i in range(half):
                w[j * n + i] = np.sqrt(abs(real(2) * log(w[j * n + i])))
            for i in range(half):
                r, v = w[j * n + i], w[j * n + half + i]  # the sign of v picks the half plane
                t = abs(v) - real(0.5)
                w[j * n + i] = r * t * sin_poly(t * t)
                w[j * n + half + i] = (-r if v < 0 else r) * cos_poly(t * t)

    return builtin if setup.variant == "builtin" else box_muller


def make_scalar_step(setup: Setup, workload: str, n: int) -> Any:
    real, normals = setup.real, make_normals(setup, 1, n)
    alpha = real(ALPHA)
    sin = np.sin if setup.variant == "builtin" else elementary_functions(real).sin

    @inline
    def step(x: np.ndarray, w: np.ndarray, s: np.ndarray, state: np.ndarray, rng: Any) -> None:
        normals(w, s, rng)
        for i in range(n):
            v = x[i]
            f = v if workload == "ou" else v * v * v
            if workload == "sinquartic":
                f += real(0.5) * sin(v + v)
            x[i] = v + alpha * (w[i] - f)

    return step


def make_linear_step(setup: Setup, n: int) -> Any:
    alpha, m, normals = setup.real(ALPHA), STEP_MATRIX.astype(setup.real), make_normals(setup, 8, n)

    @inline
    def step(x: np.ndarray, w: np.ndarray, s: np.ndarray, state: np.ndarray, rng: Any) -> None:
        normals(w, s, rng)
        for i in range(n):
            x0, x1, x2, x3 = x[i], x[n + i], x[2 * n + i], x[3 * n + i]
            x4, x5, x6, x7 = x[4 * n + i], x[5 * n + i], x[6 * n + i], x[7 * n + i]
            for j in range(8):
                y = alpha * w[j * n + i] + m[j, 0] * x0 + m[j, 1] * x1 + m[j, 2] * x2 + m[j, 3] * x3
                x[j * n + i] = y + m[j, 4] * x4 + m[j, 5] * x5 + m[j, 6] * x6 + m[j, 7] * x7

    return step


def make_logistic_step(setup: Setup, n: int) -> Any:
    real, builtin, xoshiro = setup.real, setup.variant == "builtin", make_xoshiro(setup, n)
    word, _, width = integer_types(setup)
    alpha, decay = real(ALPHA), real(1 - ALPHA * RIDGE)
    table = np.vstack([FEATURES, LABELS]).astype(real).ravel()
    exp = np.exp if builtin else elementary_functions(real).exp

    @inline
    def step(x: np.ndarray, w: np.ndarray, s: np.ndarray, state: np.ndarray, rng: Any) -> None:
        for i in range(n):
            if builtin:
                draw = np.uint32(64 * rng.random())
            else:
                draw = np.uint32(xoshiro(s, i) >> word(width - 6))
            old = state[i]
            state[i] = draw if draw < 16 else old
        for i in range(n):
            k = state[i] & 15
            for j in range(5):
                w[j * n + i] = table[16 * j + k]
        for i in range(n):
            z = w[i] * x[i] + w[n + i] * x[n + i]
            z += w[2 * n + i] * x[2 * n + i] + w[3 * n + i] * x[3 * n + i]
            g = alpha * (w[4 * n + i] - real(1) / (real(1) + exp(-z)))
            for j in range(4):
                x[j * n + i] = decay * x[j * n + i] + g * w[j * n + i]

    return step


@inline
def aligned_zeros(size: int, dtype: Any) -> np.ndarray:
    a = np.zeros(size + 16, dtype)
    start = (64 - np.int64(a.ctypes.data) % 64) % 64 // a.itemsize
    return a[start : start + size]


def block_and_step(setup: Setup, workload: str) -> tuple[int, Any]:
    """The chains in a block, chosen to stay in the first-level cache, and their step."""
    if workload == "logistic4":
        return 1024, make_logistic_step(setup, 1024)
    n = 256 if setup.single else 128
    if workload == "linear8":
        return n // 2, make_linear_step(setup, n // 2)
    return n, make_scalar_step(setup, workload, n)


def build(setup: Setup, workload: str) -> Run:
    real, d = setup.real, DIM[workload]
    word, _, width = integer_types(setup)
    n, step = block_and_step(setup, workload)
    blocks = 4096 * setup.threads // n
    lanes = n if workload == "logistic4" else n // 2

    @numba.njit(fastmath=True, error_model="numpy")
    def block(seed: np.ndarray, state: np.ndarray, rng: Any, steps: int) -> Any:
        x, w = aligned_zeros(d * n, real), aligned_zeros((d + 1) * n, real)
        s = aligned_zeros(4 * lanes, word)
        for i in range(4 * lanes):
            s[i] = seed[i]
        for _ in range(steps):
            step(x, w, s, state, rng)
        return x

    @numba.njit(parallel=True)
    def ensemble(seeds: Any, states: Any, rngs: Any, out: np.ndarray, steps: int) -> None:
        for b in numba.prange(blocks):
            x = block(seeds[b], states[b], rngs[np.int64(b)], steps)
            for i in range(n):
                out[b, i] = x[i]

    rng = np.random.default_rng(1)
    seeds = rng.integers(1, 2**width, (blocks, 4 * lanes), word)
    states = rng.integers(0, 16, (blocks, n), np.uint32)
    rngs = numba.typed.List([np.random.Generator(np.random.SFC64(b)) for b in range(blocks)])

    def run(steps: int) -> np.ndarray:
        out = np.empty((blocks, n), real)
        ensemble(seeds, states.copy(), rngs, out, steps)
        return out.ravel()

    return run


if __name__ == "__main__":
    setup = parse_setup()
    numba.set_num_threads(setup.threads)
    serve(setup, build)
