#!/usr/bin/env python3
"""Times the bias of logistic regression at alpha = 0.01 to 1% of its norm."""

import math
from typing import Any

from harness import ROOT, Timing, argument_parser, print_heading, print_row, timed

TARGET = 0.01
WINDOW = 16_000


def relative_error(estimate: Any, bias: Any) -> float:
    return math.hypot(*estimate["stderr"]) / math.hypot(*bias["value"])


def sufficient_run(command: list[object]) -> Timing:
    """Raises the number of chains until the standard error meets the target."""
    chains = 256
    while True:
        timing = timed([*command, "--chains", chains])
        bias = timing.result["runs"][0]["bias"]
        shortfall = relative_error(bias, bias) / TARGET
        if shortfall <= 1:
            return timing
        chains = math.ceil(chains * min(8, 1.05 * shortfall**2))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument(
        "peer_rate", type=float, help="fastest peer on logistic4, in steps a second"
    )
    parser.add_argument("--threads", type=int, default=1, help="as many as that peer had")
    args = parser.parse_args()
    command = [args.binary, "run", ROOT / "tests/reference/logistic.toml", "--json"]
    command += ["--alpha", 0.01, "--steps", WINDOW]
    command += ["--backend", args.backend, "--threads", args.threads]
    timing = sufficient_run(command)
    (run,) = timing.result["runs"]
    # A plain average's variance falls as 1/steps. The peer is charged nothing for burn-in.
    shortfall = relative_error(run["bias_plain"], run["bias"]) / TARGET
    plain_steps = run["chains"] * run["steps"] * shortfall**2
    plain_seconds = plain_steps / args.peer_rate

    print_heading("The bias to 1% of its norm", ["method", "chain-steps", "seconds"])
    steps = run["chains"] * (run["burn_in"] + run["steps"])
    print_row(["gpu-sweep, the whole command", f"{steps:.2g}", f"{timing.seconds:.3g}"])
    print_row(["plain average, extrapolated", f"{plain_steps:.2g}", f"{plain_seconds:.3g}"])
    print(f"\n{plain_seconds / timing.seconds:.0f} times sooner.")


if __name__ == "__main__":
    main()
