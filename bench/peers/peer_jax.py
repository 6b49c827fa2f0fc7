"""JAX: jit of a fori_loop over batches of noise, with lax.scan inside each batch."""

import jax
import jax.numpy as jnp
from jax import Array, lax

from common import (
    ALPHA,
    DIM,
    FEATURES,
    GPU_COORDINATES,
    LABELS,
    RIDGE,
    STEP_MATRIX,
    Run,
    Setup,
    parse_setup,
    scalar_drift,
    serve,
)
from jax_common import configure, sharded

Carry = tuple[Array, Array]  # the iterate (d, chains) and the data state (chains,)


def chains_and_batch(setup: Setup, workload: str) -> tuple[int, int]:
    if setup.backend == "cuda":
        return GPU_COORDINATES // DIM[workload], 8
    if workload == "linear8":
        return (256, 32) if setup.single else (1024, 8)
    return (1024, 32) if workload == "logistic4" else (4096, 8)


def build(setup: Setup, workload: str) -> Run:
    real, d, on_gpu = setup.real, DIM[workload], setup.backend == "cuda"
    n, batch = chains_and_batch(setup, workload)
    matrix, features, labels = (jnp.asarray(a, real) for a in (STEP_MATRIX, FEATURES, LABELS))

    def draw(key: Array) -> Array:
        if workload == "logistic4":  # one byte a step
            words = jax.random.bits(key, (batch, n // 4), jnp.uint32)
            return lax.bitcast_convert_type(words, jnp.uint8).reshape(batch, n)
        return jax.random.normal(key, (batch * d * n,), real).reshape(batch, d, n)

    def step(carry: Carry, w: Array) -> tuple[Carry, None]:
        x, state = carry
        if workload == "logistic4":
            state = jnp.where(w < 64, w & 15, state)
            a = jnp.stack([row.at[state].get(mode="promise_in_bounds") for row in features])
            y = labels.at[state].get(mode="promise_in_bounds")
            g = y - jax.nn.sigmoid(sum(a[j] * x[j] for j in range(d)))
            x = (1 - ALPHA * RIDGE) * x + a * (ALPHA * g)
        elif workload != "linear8":
            x += ALPHA * (w + scalar_drift(workload, x, jnp.sin))
        elif setup.single:  # written out, so that XLA fuses it
            x = ALPHA * w + sum(matrix[:, j, None] * x[j] for j in range(d))
        else:
            x = ALPHA * w + matrix @ x
        return (x, state), None

    @jax.jit
    def simulate(key: Array, steps: int) -> Array:
        key, start_key = jax.random.split(key)

        def body(i: Array, carry: Carry) -> Carry:
            noise = draw(jax.random.fold_in(key, i))
            carry, _ = lax.scan(step, carry, noise, unroll=batch if on_gpu else 1)
            return carry

        start = jnp.zeros((d, n), real), jax.random.bits(start_key, (n,), jnp.uint8) & 15
        return lax.fori_loop(0, steps // batch, body, start)[0][0]

    return sharded(setup, simulate)


if __name__ == "__main__":
    setup = parse_setup()
    configure(setup, cpu_flag="--xla_cpu_prefer_vector_width=512")
    serve(setup, build)
