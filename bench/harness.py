"""What the benchmarks share: timing a command, and printing a table for the docs."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


class CommandError(Exception):
    pass


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_megabytes: float
    output: str

    @property
    def result(self) -> Any:
        return json.loads(self.output)


def timed(command: Sequence[object]) -> Timing:
    """Wall time from start to exit, and peak resident memory."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise CommandError(f"exit status {process.returncode}: {errors.read().strip()}")
        return Timing(seconds, usage.ru_maxrss / 1024, output.read())


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--binary", type=Path, default=ROOT / "build/gpu-sweep", help="gpu-sweep")
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu", help="where to run")
    return parser


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(caption: str, columns: Sequence[str]) -> None:
    """Opens a Markdown table."""
    print(f"\n{caption}\n")
    print_row(columns)
    print_row("---" for _ in columns)


def millions(rate: float) -> str:
    return f"{rate / 1e6:,.0f}" if rate >= 1e7 else f"{rate / 1e6:.2g}"
