"""Diffrax: Euler on dx = alpha (F dt + dW) with dt = 1, which is the same recursion.

One solve is mapped over the chains; the variant `wide` solves them all as one diagonal SDE.
"""

import diffrax
import jax
import jax.numpy as jnp
import lineax
from jax import Array

from common import ALPHA, DIM, GPU_COORDINATES, A, Run, Setup, parse_setup, scalar_drift, serve
from jax_common import configure, sharded


def build(setup: Setup, workload: str) -> Run:
    real, d, wide = setup.real, DIM[workload], setup.variant == "wide"
    n = GPU_COORDINATES // d if setup.backend == "cuda" else 4096 if wide and d == 1 else 1024
    matrix = jnp.asarray(A, real)

    def drift(x: Array) -> Array:
        if workload != "linear8":
            return scalar_drift(workload, x, jnp.sin)
        # Written out, because under vmap this is several times faster than `matrix @ x`.
        return jnp.ravel(sum(matrix[:, j, None] * x.reshape(d, -1)[j] for j in range(d)))

    def solve(key: Array, steps: int, chains: int) -> Array:
        shape = (d * chains,)  # flat: XLA vectorises the noise better
        path = diffrax.UnsafeBrownianPath(jax.ShapeDtypeStruct(shape, real), key)
        terms = diffrax.MultiTerm(
            diffrax.ODETerm(lambda t, x, _: ALPHA * drift(x)),
            diffrax.ControlTerm(
                lambda t, x, _: lineax.DiagonalLinearOperator(jnp.full(shape, ALPHA, real)), path
            ),
        )
        solution = diffrax.diffeqsolve(
            terms,
            diffrax.Euler(),
            t0=0.0,
            t1=jnp.asarray(steps, real),  # time counts steps, so it stays exact in single precision
            dt0=1.0,
            y0=jnp.zeros(shape, real),
            adjoint=diffrax.ForwardMode(),
            max_steps=None,
            throw=False,
        )
        return solution.ys[0, :chains]

    @jax.jit
    def simulate(key: Array, steps: int) -> Array:
        if wide:
            return solve(key, steps, n)
        return jax.vmap(lambda k: solve(k, steps, 1))(jax.random.split(key, n)).ravel()

    return sharded(setup, simulate)


if __name__ == "__main__":
    setup = parse_setup()
    configure(setup, cpu_flag="--xla_cpu_enable_fast_math=true")
    serve(setup, build)
