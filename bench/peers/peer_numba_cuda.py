"""Numba-CUDA: a thread for each chain, with Numba's xoroshiro128+ and fast-math."""

import math
from typing import Any

import numpy as np

from common import ALPHA, FEATURES, LABELS, RIDGE, STEP_MATRIX, Run, Setup, parse_setup, serve

vars(np).setdefault("row_stack", np.vstack)  # Numba-CUDA 0.30 needs it; NumPy 2.5 dropped it

from numba import cuda  # noqa: E402
from numba.cuda import random  # noqa: E402

CHAINS = 1 << 18  # the generators are seeded one by one on the host
BLOCK = 256


def make_kernel(setup: Setup, workload: str) -> Any:
    real = setup.real
    alpha, decay, half, one = (real(v) for v in (ALPHA, 1 - ALPHA * RIDGE, 0.5, 1))
    matrix, features, labels = (a.astype(real) for a in (STEP_MATRIX, FEATURES, LABELS))
    cubic, sine = workload != "ou", workload == "sinquartic"
    uniform = random.xoroshiro128p_uniform_float32
    normal = (
        random.xoroshiro128p_normal_float32 if setup.single else random.xoroshiro128p_normal_float64
    )

    def scalar(generators: Any, steps: int, out: Any) -> None:
        i = cuda.grid(1)
        x = one - one
        for _ in range(steps):
            f = x * x * x if cubic else x
            if sine:
                f += half * math.sin(x + x)
            x += alpha * (normal(generators, i) - f)
        out[i] = x

    def linear(generators: Any, steps: int, out: Any) -> None:
        i = cuda.grid(1)
        x, old = cuda.local.array(8, real), cuda.local.array(8, real)
        for j in range(8):
            x[j] = 0
        for _ in range(steps):
            for j in range(8):
                old[j] = x[j]
            for j in range(8):
                y = alpha * normal(generators, i)
                for c in range(8):
                    y += matrix[j, c] * old[c]
                x[j] = y
        out[i] = x[0]

    def logistic(generators: Any, steps: int, out: Any) -> None:
        i = cuda.grid(1)
        table = cuda.shared.array((5, 16), real)
        if cuda.threadIdx.x < 16:
            for j in range(4):
                table[j, cuda.threadIdx.x] = features[j, cuda.threadIdx.x]
            table[4, cuda.threadIdx.x] = labels[cuda.threadIdx.x]
        cuda.syncthreads()
        x = cuda.local.array(4, real)
        for j in range(4):
            x[j] = 0
        state = i & 15
        for _ in range(steps):
            draw = int(np.float32(64) * uniform(generators, i))
            state = draw if draw < 16 else state
            z = one - one
            for j in range(4):
                z += table[j, state] * x[j]
            g = alpha * (table[4, state] - one / (one + math.exp(-z)))
            for j in range(4):
                x[j] = decay * x[j] + g * table[j, state]
        out[i] = x[0]

    return cuda.jit({"linear8": linear, "logistic4": logistic}.get(workload, scalar), fastmath=True)


def build(setup: Setup, workload: str) -> Run:
    kernel = make_kernel(setup, workload)
    generators = random.create_xoroshiro128p_states(CHAINS, seed=1)
    out = cuda.device_array(CHAINS, setup.real)

    def run(steps: int) -> np.ndarray:
        kernel[CHAINS // BLOCK, BLOCK](generators, steps, out)
        return np.asarray(out.copy_to_host())

    return run


if __name__ == "__main__":
    serve(parse_setup(), build)
