import pytest

import gpu_sweep


@pytest.fixture(scope="session")
def small():
    """Settings for F = -x, whose scaled variance is 1/(2 - alpha)."""
    return {"drift": "-x", "alpha": [0.2, 0.1], "chains": 4096, "burn_in": 200, "steps": 400}


@pytest.fixture(scope="session")
def result(small):
    return gpu_sweep.run(**small)
