"""XLA set-up and sharding shared by the JAX and Diffrax peers."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np

from common import Run, Setup


def configure(setup: Setup, cpu_flag: str) -> None:
    """Call before the first JAX computation. On the CPU each thread gets a device of its own."""
    jax.config.update("jax_platforms", setup.backend)
    jax.config.update("jax_enable_x64", not setup.single)
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # the other contestants need the GPU too
    if setup.backend == "cpu":
        os.environ["XLA_FLAGS"] = (
            f"{os.environ.get('XLA_FLAGS', '')} "
            f"--xla_force_host_platform_device_count={setup.threads} "
            f"--xla_cpu_multi_thread_eigen=false {cpu_flag}"
        )
        os.environ["NPROC"] = str(setup.threads)  # sizes XLA's thread pool
        jax.config.update("jax_threefry_partitionable", False)  # faster on a CPU


def sharded(setup: Setup, simulate: Callable[[jax.Array, int], jax.Array]) -> Run:
    devices = jax.devices()[: setup.threads]
    keys = [jax.device_put(jax.random.key(i), device) for i, device in enumerate(devices)]

    def run(steps: int) -> np.ndarray:
        with ThreadPoolExecutor(len(keys)) as pool:
            shards = pool.map(lambda key: np.asarray(simulate(key, steps)), keys)
            return np.concatenate(list(shards))

    return run
