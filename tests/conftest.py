import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from edgefold import _core

# For `training`. It comes last, so that the installed edgefold wins over the sources beside that.
sys.path.append(str(Path(__file__).parents[1] / "python"))

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=_core.instruction_sets[: _core.best_isa() + 1])
def isa(request):
    """Runs the test once on each instruction set that this machine has."""
    before = _core.active_isa()
    _core.cap_isa(_core.instruction_sets.index(request.param))
    yield request.param
    _core.cap_isa(before)
