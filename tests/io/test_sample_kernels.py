"""The measures of an image's blocks against NumPy, on each instruction set."""

import numpy as np
import pytest
from scipy.signal import correlate

from edgefold import _core


def rms_about_quadratic(pixels):
    y, x = np.indices(pixels.shape).reshape(2, -1)
    terms = np.column_stack([x**0, x, y, x * x, x * y, y * y])
    return np.sqrt(np.linalg.lstsq(terms, pixels.ravel() - pixels.mean())[1][0] / (pixels.size - 6))


def measures_of(block):
    differences = abs(np.diff(block.ravel()))
    squares = block.reshape(4, 2, 4, 2).swapaxes(1, 2).reshape(16, 4)
    groups = [*squares, *block, *block.T]
    grain = abs(correlate(block, np.outer([1, -2, 1], [1, -2, 1]), "valid", "direct"))
    return [
        block[0, 0],
        differences[differences > 0].min(),
        block.mean(),
        block.min(),
        block.max(),
        np.sum(block == block.min()),
        np.sum(block == block.max()),
        min(map(max, groups)),
        max(map(min, groups)),
        rms_about_quadratic(block),
        rms_about_quadratic(squares.sum(1).reshape(4, 4) / 2),
        grain.reshape(2, 3, 2, 3).mean((1, 3)).min() / 3,
    ]


@pytest.mark.parametrize("count", [1, 8, 19])
@pytest.mark.parametrize("offset", [0, 1e6])
def test_block_measures(isa, rng, count, offset):
    blocks = offset + rng.normal(0, 10, (count, 8, 8)).round().clip(-12, 15)
    sample = _core.Sample()
    sample.add(_core.Tile(np.hstack(blocks)), [0], list(range(0, 8 * count, 8)), False)
    measured = np.frombuffer(sample.__getstate__()[0]).reshape(count, -1)
    np.testing.assert_allclose(measured, [measures_of(block) for block in blocks], 1e-9, 1e-9)
