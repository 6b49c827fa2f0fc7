#!/usr/bin/env python3
"""Times gpu-sweep and its peers in turns on the same workloads, and prints Markdown tables."""

import argparse
import math
import os
import statistics
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from contestants import (
    COMPILED_PEERS,
    DEFAULT_PEERS,
    SCRIPT_PEERS,
    WITHOUT_AVX512,
    Conditions,
    GpuSweep,
    Peer,
    Sample,
)
from harness import CommandError, argument_parser, millions, print_heading, print_row

WORKLOADS = ["ou", "quartic", "sinquartic", "linear8", "logistic4"]
CORES = sorted(os.sched_getaffinity(0))


@dataclass
class Row:
    workload: str
    conditions: Conditions
    rates: dict[str, float]
    rates_by_alpha: dict[float, float]
    hardware: str

    def lead_over(self, peers: list[str]) -> float | None:
        rates = [self.rates[peer] for peer in peers if peer in self.rates]
        return self.rates[GpuSweep.name] / max(rates) if rates else None


class Contest:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.failures: set[str] = set()

    @contextmanager
    def surviving(self, name: str, task: str) -> Iterator[None]:
        """One peer's failure leaves the rest running."""
        try:
            yield
        except (CommandError, OSError) as error:
            if name == GpuSweep.name:
                raise
            print(f"{name} failed on {task}: {error}", file=sys.stderr)
            self.failures.add(name)

    def warm_peer(self, name: str, conditions: Conditions, scratch: Path) -> Peer | None:
        peer = None
        with self.surviving(name, "start-up"):
            peer = Peer(name, conditions, scratch)
            for workload in filter(peer.can_run, self.args.workloads):
                with self.surviving(name, workload):
                    peer.sample(workload, 64)
        return peer

    def rows(self, conditions: Conditions) -> Iterator[Row]:
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            with ThreadPoolExecutor(len(CORES)) as pool:
                warm = pool.map(lambda n: self.warm_peer(n, conditions, scratch), self.args.peers)
                peers = [peer for peer in warm if peer]
            for peer in peers:
                stack.callback(peer.stop)
                if conditions.backend == "cpu":
                    peer.confine(CORES[-conditions.threads :])
            ours = GpuSweep(self.args.binary, conditions, self.args.flags)
            for workload in self.args.workloads:
                able = [peer for peer in peers if peer.can_run(workload)]
                yield self.race(workload, conditions, ours, able)

    def calibrated_size(self, contestant: GpuSweep | Peer, workload: str) -> int:
        unit = contestant.smallest_size
        return unit * max(1, round(self.args.seconds / contestant.sample(workload, unit).seconds))

    def race(self, workload: str, conditions: Conditions, ours: GpuSweep, peers: list[Peer]) -> Row:
        contestants: list[GpuSweep | Peer] = [ours, *peers]
        sizes = {}
        for contestant in contestants:
            with self.surviving(contestant.name, workload):
                sizes[contestant] = self.calibrated_size(contestant, workload)
        samples: dict[str, list[Sample]] = {}
        for _ in range(self.args.rounds):
            for contestant, size in sizes.items():
                with self.surviving(contestant.name, workload):
                    sample = contestant.sample(workload, size)
                    if contestant is not ours:
                        check_same_model(sample, samples[ours.name][0])
                    samples.setdefault(contestant.name, []).append(sample)
        rates = {n: statistics.median(s.steps_per_second for s in of) for n, of in samples.items()}
        sweep = ours.sweep(workload, sizes[ours])
        by_alpha = {run["alpha"]: run["steps_per_second"] for run in sweep["runs"]}
        return Row(workload, conditions, rates, by_alpha, sweep["provenance"]["hardware"])


def check_same_model(peer: Sample, ours: Sample) -> None:
    """Allows five standard errors, and 15% for a peer's chains that are not quite stationary."""
    if not abs(peer.variance / ours.variance - 1) < 0.15 + 5 * math.sqrt(2 / peer.chains):
        raise CommandError(f"its variance is {peer.variance:.3g}, ours {ours.variance:.3g}")


def label(row: Row) -> list[object]:
    where = "GPU" if row.conditions.backend == "cuda" else row.conditions.threads
    return [row.workload, row.conditions.precision, where]


LABEL_COLUMNS = ["workload", "precision", "threads"]


def print_ratios(rows: list[Row], peers: list[str]) -> None:
    groups = {"fastest peer": peers} | {peer: [peer] for peer in peers}
    print_heading("gpu-sweep's rate over each peer's", [*LABEL_COLUMNS, *groups])
    leads = [[row.lead_over(group) for group in groups.values()] for row in rows]
    for row, cells in zip(rows, leads, strict=True):
        print_row([*label(row), *(f"{lead:.2f}" if lead else "" for lead in cells)])
    columns = [[lead for lead in column if lead] for column in zip(*leads, strict=True)]
    means = [f"{statistics.geometric_mean(column):.2f}" if column else "" for column in columns]
    print_row(["geometric mean", "", "", *means])


def print_stepsizes(rows: list[Row]) -> None:
    alphas = [f"alpha = {alpha:g}" for alpha in rows[0].rates_by_alpha]
    print_heading("gpu-sweep, million chain-steps a second", [*LABEL_COLUMNS, *alphas])
    for row in rows:
        print_row([*label(row), *map(millions, row.rates_by_alpha.values())])


def parse_arguments() -> argparse.Namespace:
    parser = argument_parser(__doc__)
    add, precisions = parser.add_argument, ["single", "double"]
    add("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    add("--peers", nargs="*", choices=[*COMPILED_PEERS, *SCRIPT_PEERS])
    add("--precisions", nargs="+", choices=precisions, default=precisions)
    add("--threads", nargs="+", type=int, default=sorted({1, len(CORES)}), help="on the CPU")
    add("--seconds", type=float, default=0.3, help="the length of one timed run")
    add("--rounds", type=int, default=3, help="timed runs of each; the median counts")
    add("--avx2", action="store_true", help="keep gpu-sweep, numba, mkl, std and jax from AVX-512")
    add("flags", nargs="*", help="after --, further flags for gpu-sweep")
    args = parser.parse_args()
    if args.peers is None:
        args.peers = DEFAULT_PEERS[args.backend]
    if args.avx2:
        os.environ.update(WITHOUT_AVX512)
    if args.backend == "cuda":
        args.threads = [1]
        os.environ.setdefault("CUDA_VISIBLE_DEVICES", "0")  # the peers use one GPU
    return args


def main() -> None:
    args = parse_arguments()
    contest = Contest(args)
    names = [GpuSweep.name, *args.peers]
    print_heading("Million chain-steps a second at alpha = 0.01", [*LABEL_COLUMNS, *names])
    rows = []
    for threads in args.threads:
        for precision in args.precisions:
            for row in contest.rows(Conditions(args.backend, precision, threads)):
                rates = (millions(row.rates[name]) if name in row.rates else "" for name in names)
                print_row([*label(row), *rates])
                rows.append(row)
    if args.peers:
        print_ratios(rows, args.peers)
    print_stepsizes(rows)
    print(f"\nHardware: {rows[-1].hardware}")
    if contest.failures:
        sys.exit(f"Peers that failed: {', '.join(sorted(contest.failures))}")


if __name__ == "__main__":
    main()
