#!/usr/bin/env python3
"""Times each feature at a small size and at ten times the chains, and prints Markdown tables."""

import argparse
import importlib.util
import math
import multiprocessing
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from features import Feature, features
from harness import ROOT, CommandError, argument_parser, millions, print_heading, print_row, timed

# Prints the seconds inside the call, so without the start of Python and the import.
PYTHON_RUN = """
import sys, time, gpu_sweep
start = time.perf_counter()
gpu_sweep.run(sys.argv[1], backend=sys.argv[2], out=sys.argv[3] or None, force=True)
print(time.perf_counter() - start)
"""
COLUMNS = ["predict", "compile", "small", "10 times", "MB small", "MB 10 times", "million steps/s"]


def latency(args: argparse.Namespace) -> None:
    run = [args.binary, "run", "--backend", args.backend, "--objective", "x^2/2 + x^4/4"]
    small = [*run, "--alpha", "0.1", "--chains", "1000", "--burn-in", "100", "--steps", "1000"]
    many = [*run, "--alpha", "0.5", "--burn-in", "0", "--steps", "1", "--chains"]
    chain_counts = [math.ceil(n * args.scale) for n in (1e6, 1e9)]
    commands = [
        ("predict, d = 8", 5, [args.binary, "predict", ROOT / "bench/workloads/linear8.toml"]),
        ("a small run of a new model", 1, small),
        ("the same, compiled", 5, small),
        *((f"{n:,} chains, one step", 1, [*many, n]) for n in chain_counts),
    ]
    print_heading("Latency and memory", ["command", "seconds", "peak MB"])
    for name, repeats, command in commands:
        best = min((timed(command) for _ in range(repeats)), key=lambda timing: timing.seconds)
        print_row([name, f"{best.seconds:.3f}", f"{best.peak_megabytes:.0f}"])


def measure(feature: Feature, folder: Path, args: argparse.Namespace) -> Iterator[str]:
    specs = folder / "small.toml", folder / "large.toml"
    for spec, scale in zip(specs, (1, 10), strict=True):
        spec.write_text(feature.spec(scale * args.scale))
    out = folder / "out" if feature.figures else ""
    run = [args.binary, "run", "--json", "--backend", args.backend]
    run += ["--out", out, "--force"] if out else []

    predict = timed([args.binary, "predict", specs[0]])
    first, small, large = (timed([*run, spec]) for spec in (specs[0], *specs))
    result = large.result
    times = predict.seconds, max(0, first.seconds - small.seconds), small.seconds, large.seconds
    yield from (f"{seconds:.2f}" for seconds in times)
    yield from (f"{timing.peak_megabytes:.0f}" for timing in (small, large))
    yield millions((result.get("cases") or [result])[0]["runs"][0]["steps_per_second"])
    for spec in specs if args.python else ():
        seconds = timed([sys.executable, "-c", PYTHON_RUN, spec, args.backend, out]).output
        yield f"{float(seconds):.2f}"


def print_feature(feature: Feature, folder: Path, args: argparse.Namespace) -> None:
    try:
        feature.write_data(folder)
        print_row([feature.name, *measure(feature, folder, args)])
    except CommandError as error:
        sys.exit(f"{feature.name}: {error}")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--only", default="", help="features with this in their name")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    args = parser.parse_args()
    args.python = importlib.util.find_spec("gpu_sweep") is not None
    if not args.python:
        print("gpu_sweep is not installed for this Python: no Python columns", file=sys.stderr)
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["GPU_SWEEP_CACHE"] = f"{scratch}/cache"
        if not args.only:
            latency(args)
        python_columns = ["Python small", "Python 10 times"] if args.python else []
        print_heading("Seconds and peak memory", ["feature", *COLUMNS, *python_columns])
        every_feature = features(largest_table=round(4096**2 * args.scale))
        for feature in (feature for feature in every_feature if args.only in feature.name):
            # A command's peak memory counts its parent's, which reading a large result would raise.
            process = multiprocessing.get_context("fork").Process(
                target=print_feature, args=(feature, Path(scratch), args)
            )
            process.start()
            process.join()
            failed |= process.exitcode != 0
    sys.exit(failed)


if __name__ == "__main__":
    main()
