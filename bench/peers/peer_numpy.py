"""NumPy: vectorised over chains, in place, with noise drawn a few steps at a time."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from common import ALPHA, DIM, FEATURES, LABELS, RIDGE, STEP_MATRIX, Run, Setup, parse_setup, serve

BATCH = 4  # steps of noise in a draw


def fill_gaussian(rng: np.random.Generator, flat: np.ndarray, cos: np.ndarray) -> None:
    """N(0, ALPHA^2): by the ziggurat in double precision, by Box-Muller (faster) in single."""
    if flat.dtype == np.float64:
        rng.standard_normal(out=flat)
        flat *= ALPHA
        return
    raw = np.asarray(rng.bit_generator.random_raw(flat.size // 2)).view(np.uint32)
    raw >>= 8
    flat[:] = raw.view(np.int32)
    flat *= 2.0**-24
    radius, angle = flat.reshape(2, -1)
    np.subtract(1, radius, out=radius)
    np.log(radius, out=radius)
    radius *= -2 * ALPHA**2
    np.sqrt(radius, out=radius)
    angle *= 2 * np.pi
    np.cos(angle, out=cos)
    np.sin(angle, out=angle)
    angle *= radius
    radius *= cos


def additive(setup: Setup, workload: str, rng: np.random.Generator, steps: int) -> np.ndarray:
    n = 4096 if workload == "linear8" else 16384
    x, t, u = np.zeros((3, DIM[workload], n), setup.real)
    noise = np.empty((BATCH, *x.shape), setup.real)
    scratch = np.empty(noise.size // 2, setup.real)
    matrix = STEP_MATRIX.astype(setup.real)
    for _ in range(steps // BATCH):
        fill_gaussian(rng, noise.reshape(-1), scratch)
        for w in noise:
            if workload == "ou":
                np.multiply(x, 1 - ALPHA, out=t)
            elif workload == "linear8":
                np.matmul(matrix, x, out=t)
            else:
                np.multiply(x, x, out=t)
                t *= x
                if workload == "sinquartic":
                    np.add(x, x, out=u)
                    np.sin(u, out=u)
                    u *= 0.5
                    t += u
                t *= -ALPHA
                t += x
            np.add(t, w, out=x)
    return np.asarray(x[0])


def logistic(setup: Setup, rng: np.random.Generator, steps: int) -> np.ndarray:
    n, real = 16384, setup.real
    table = np.vstack([FEATURES, ALPHA * LABELS]).astype(real)
    x, row, g = np.zeros((4, n), real), np.empty((5, n), real), np.empty(n, real)
    a, scaled_label = row[:4], row[4]
    state = rng.integers(16, size=n, dtype=np.uint8)
    for _ in range(steps // BATCH):
        words = np.asarray(rng.bit_generator.random_raw(BATCH * n // 8))
        byte = words.view(np.uint8).reshape(-1, n)
        stay = (byte >= 64).view(np.uint8)
        for keep, target in zip(stay, (byte & 15) * (1 - stay), strict=True):
            state *= keep
            state += target
            table.take(state, axis=1, out=row, mode="clip")
            np.einsum("jn,jn->n", a, x, out=g)
            np.negative(g, out=g)
            np.exp(g, out=g)
            g += 1
            np.divide(-ALPHA, g, out=g)
            g += scaled_label
            a *= g
            x *= 1 - ALPHA * RIDGE
            x += a
    return np.asarray(x[0])


def build(setup: Setup, workload: str) -> Run:
    def run(steps: int) -> np.ndarray:
        def shard(seed: int) -> np.ndarray:
            rng = np.random.Generator(np.random.SFC64(seed))
            if workload == "logistic4":
                return logistic(setup, rng, steps)
            return additive(setup, workload, rng, steps)

        with ThreadPoolExecutor(setup.threads) as pool:
            return np.concatenate(list(pool.map(shard, range(setup.threads))))

    return run


if __name__ == "__main__":
    serve(parse_setup(), build)
