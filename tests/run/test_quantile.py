"""The quick quantile against NumPy's."""

import numpy as np
import pytest

from edgefold._run.quantile import quantile


@pytest.mark.parametrize("count", [1, 2, 3, 1000, 1001])
def test_it_is_numpys(count):
    values = np.random.default_rng(count).normal(size=count)
    for share in (0, 0.5, 0.995, 1):
        assert quantile(values, share) == pytest.approx(np.quantile(values, share))
