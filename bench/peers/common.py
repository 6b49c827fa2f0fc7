"""The workloads' constants and the request loop that the Python peers share.

A peer reads lines of `WORKLOAD STEPS`. For each it runs all its chains from 0, and answers with
the number of chains, the seconds taken and the final variance of coordinate 0, or with `failed`.
"""

import argparse
import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

ALPHA = 0.01
RIDGE = 0.1
DIM = {"ou": 1, "quartic": 1, "sinquartic": 1, "linear8": 8, "logistic4": 4}
GPU_COORDINATES = 1 << 22  # enough work in a kernel to hide its launch

A = np.fromfunction(lambda i, j: -1.5 * (i == j) + 0.3 * np.sin(1 + i + 2 * j * j), (8, 8))
STEP_MATRIX = np.eye(8) + ALPHA * A
FEATURES = np.fromfunction(lambda j, s: np.sin(1 + 3 * s + 7 * j * j + s * j), (4, 16))
LABELS = (np.arange(16) % 3 == 0).astype(float)

# Takes a number of steps, a multiple of 64, and returns coordinate 0 of every chain.
Run = Callable[[int], np.ndarray]


@dataclass(frozen=True)
class Setup:
    precision: str
    backend: str
    threads: int
    variant: str

    @property
    def single(self) -> bool:
        return self.precision == "single"

    @property
    def real(self) -> Any:
        return np.float32 if self.single else np.float64


def parse_setup() -> Setup:
    parser = argparse.ArgumentParser()
    parser.add_argument("precision", choices=["single", "double"])
    parser.add_argument("backend", choices=["cpu", "cuda"])
    parser.add_argument("threads", type=int)
    parser.add_argument("variant", nargs="?", default="")
    return Setup(**vars(parser.parse_args()))


def scalar_drift(workload: str, x: Any, sin: Callable[[Any], Any]) -> Any:
    """F of the one-dimensional workloads, for any array library."""
    if workload == "ou":
        return -x
    if workload == "quartic":
        return -x * x * x
    return -(x * x * x + 0.5 * sin(2 * x))


def serve(setup: Setup, build: Callable[[Setup, str], Run]) -> None:
    runs: dict[str, Run] = {}
    for line in sys.stdin:
        workload, steps = line.split()
        try:
            if workload not in runs:
                runs[workload] = build(setup, workload)
            start = time.perf_counter()
            x = runs[workload](int(steps))
            seconds = time.perf_counter() - start
            assert x.dtype == setup.real
            print(x.size, seconds, x.var(dtype=np.float64), flush=True)
        except Exception:  # the other workloads may still run
            traceback.print_exc()
            print("failed", flush=True)
