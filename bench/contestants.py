"""gpu-sweep and its peers behind one interface: run a workload at a size, and report the rate."""

import os
import select
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import ROOT, CommandError, timed

ALPHA = 0.01  # the stepsize that the peers are written for
PEER_TIMEOUT_SECONDS = 180
PEER_FOLDER = ROOT / "bench/peers"
MKL = Path(sys.base_prefix)

GCC = ["g++", "-std=c++17", "-O3", "-march=native", "-mprefer-vector-width=512", "-ffast-math"]
NVCC = ["nvcc", "-std=c++17", "-O3", "-arch=native", f"{PEER_FOLDER}/peer_curand.cu"]
PHILOX = "-DPEER_GENERATOR=curandStatePhilox4_32_10_t"
XORWOW = "-DPEER_GENERATOR=curandStateXORWOW_t"
COMPILED_PEERS = {
    "std": [*GCC, "-fopenmp", f"{PEER_FOLDER}/peer_std.cpp"],
    "mkl": [
        *(*GCC, "-fopenmp", f"{PEER_FOLDER}/peer_mkl.cpp", f"-isystem{MKL}/include"),
        f"-Wl,--no-as-needed,-rpath,{MKL}/lib",
        *(f"{MKL}/lib/libmkl_{part}.so" for part in ("intel_lp64", "sequential", "core")),
    ],
    "philox": [*NVCC, PHILOX],
    "philox_fast": [*NVCC, PHILOX, "--use_fast_math"],
    "xorwow": [*NVCC, XORWOW],
    "xorwow_fast": [*NVCC, XORWOW, "--use_fast_math"],
}
SCRIPT_PEERS = {  # the script and its variant
    "numpy": ("peer_numpy.py", ""),
    "numba": ("peer_numba.py", ""),
    "numba_builtin": ("peer_numba.py", "builtin"),
    "numba_cuda": ("peer_numba_cuda.py", ""),
    "jax": ("peer_jax.py", ""),
    "diffrax": ("peer_diffrax.py", ""),
    "diffrax_wide": ("peer_diffrax.py", "wide"),
    "torch": ("peer_torch.py", ""),
    "torch_compiled": ("peer_torch.py", "compiled"),
}
DEFAULT_PEERS = {
    "cpu": ["numba", "mkl", "jax", "diffrax_wide", "numpy", "numba_builtin", "std"],
    "cuda": [
        *("philox", "philox_fast", "xorwow", "xorwow_fast", "numba_cuda"),
        *("jax", "diffrax", "diffrax_wide", "torch", "torch_compiled"),
    ],
}
WITHOUT_AVX512 = {
    "GPU_SWEEP_CPU_FLAGS": "-march=native -mno-avx512f",
    "PEER_FLAGS": "-mno-avx512f",
    "NUMBA_CPU_FEATURES": "-avx512f",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


@dataclass(frozen=True)
class Conditions:
    backend: str
    precision: str
    threads: int


@dataclass(frozen=True)
class Sample:
    chains: int
    seconds: float
    steps_per_second: float
    variance: float  # of coordinate 0 of X


class GpuSweep:
    """A real run with its default tallies, sized by its number of chains."""

    name = "gpu-sweep"

    def __init__(self, binary: Path, conditions: Conditions, flags: Sequence[str]) -> None:
        self.smallest_size = 1 << 20 if conditions.backend == "cuda" else 2048 * conditions.threads
        self.command = [binary, "run", "--json", "--backend", conditions.backend, *flags]
        self.command += ["--precision", conditions.precision, "--threads", str(conditions.threads)]

    def sweep(self, workload: str, chains: int, *flags: object) -> Any:
        spec = ROOT / f"bench/workloads/{workload}.toml"
        return timed([*self.command, spec, "--chains", chains, *flags]).result

    def sample(self, workload: str, size: int) -> Sample:
        (run,) = self.sweep(workload, size, "--alpha", ALPHA)["runs"]
        variance = run["covariance"]["value"][0][0] * ALPHA ** (2 * run["scaling"][0])
        return Sample(size, run["seconds"], run["steps_per_second"], variance)


class Peer:
    """A process that stays up between runs, so that it compiles once. Sized by its steps."""

    smallest_size = 2048  # long enough for the variance to settle

    def __init__(self, name: str, conditions: Conditions, scratch: Path) -> None:
        self.name = name
        self.process = subprocess.Popen(
            self._command(conditions, scratch / name),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=self._environment(),
        )

    def _command(self, conditions: Conditions, program: Path) -> list[str]:
        if self.name in SCRIPT_PEERS:
            script, variant = SCRIPT_PEERS[self.name]
            setup = [conditions.precision, conditions.backend, str(conditions.threads), variant]
            return [sys.executable, str(PEER_FOLDER / script), *setup]
        real = "float" if conditions.precision == "single" else "double"
        macros = [f"-DPEER_REAL={real}", f"-DPEER_THREADS={conditions.threads}"]
        flags = os.environ.get("PEER_FLAGS", "").split()
        timed([*COMPILED_PEERS[self.name], *flags, *macros, "-o", program])
        return [str(program)]

    @staticmethod
    def _environment() -> dict[str, str]:
        """Peers thread over chains themselves, and must not spin while another is timed."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
        return inherited | {"OPENBLAS_NUM_THREADS": "1", "OMP_WAIT_POLICY": "passive"}

    def can_run(self, workload: str) -> bool:
        return not (self.name.startswith("diffrax") and workload == "logistic4")  # not an SDE

    def sample(self, workload: str, size: int) -> Sample:
        assert self.process.stdin and self.process.stdout
        os.write(self.process.stdin.fileno(), f"{workload} {size}\n".encode())
        if not select.select([self.process.stdout], [], [], PEER_TIMEOUT_SECONDS)[0]:
            self.stop()
            raise CommandError(f"no answer in {PEER_TIMEOUT_SECONDS} s")
        match self.process.stdout.readline().split():
            case [chains, seconds, variance]:
                rate = int(chains) * size / float(seconds)
                return Sample(int(chains), float(seconds), rate, float(variance))
        raise CommandError("see its message above")

    def confine(self, cores: Sequence[int]) -> None:
        """XLA starts more threads than it is asked to."""
        if self.process.poll() is None:
            timed(["taskset", "-acp", ",".join(map(str, cores)), self.process.pid])

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
