"""PyTorch: array code over all chains. The variant `compiled` fuses steps with torch.compile."""

import numpy as np
import torch
from torch import Tensor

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

STEPS_PER_CALL = 8


def build(setup: Setup, workload: str) -> Run:
    device, d = setup.backend, DIM[workload]
    n = (GPU_COORDINATES if device == "cuda" else 16384 * setup.threads) // d
    matrix, features, labels = (
        torch.from_numpy(a.astype(setup.real)).to(device) for a in (STEP_MATRIX, FEATURES, LABELS)
    )

    def advance(x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        for _ in range(STEPS_PER_CALL):
            if workload == "logistic4":
                draw = torch.randint_like(state, 64)
                state = torch.where(draw < 16, draw, state)
                a = features[:, state]
                g = labels[state] - torch.sigmoid((a * x).sum(0))
                x = torch.addcmul((1 - ALPHA * RIDGE) * x, a, g, value=ALPHA)
            elif workload == "linear8":
                x = torch.addmm(torch.randn_like(x), matrix, x, beta=ALPHA)
            else:
                move = torch.randn_like(x) + scalar_drift(workload, x, torch.sin)
                x = torch.add(x, move, alpha=ALPHA)
        return x, state

    call = torch.compile(advance, dynamic=False) if setup.variant == "compiled" else advance

    def run(steps: int) -> np.ndarray:
        x = torch.zeros(d, n, dtype=matrix.dtype, device=device)
        state = torch.randint(16, (n,), dtype=torch.int32, device=device)
        for _ in range(steps // STEPS_PER_CALL):
            x, state = call(x, state)
        return np.asarray(x[0].cpu())

    return run


if __name__ == "__main__":
    setup = parse_setup()
    torch.set_num_threads(setup.threads)
    serve(setup, build)
