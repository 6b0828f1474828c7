import numpy as np
import pytest
from skimage.filters import scharr

import edgefold as ef
from edgefold import _core
from tests.scenes import wrap


def test_the_closed_form_is_the_svd_of_the_blocks_gradients(isa, rng):
    image = rng.normal(size=(40, 40)).cumsum(0)
    field = ef.orientation(image, method="single")
    gradients = np.array([scharr(image, axis=axis) / 2 for axis in (1, 0)])
    for y, x in rng.integers(5, 35, (50, 2)):
        block = gradients[:, y - 4 : y + 5, x - 4 : x + 5].reshape(2, -1).T
        _, (s1, s2), (across, _) = np.linalg.svd(block)
        assert abs(wrap(field.angle[y, x] - np.arctan2(*across), np.pi)) < 1e-4
        assert field.dominance[y, x] == pytest.approx((s1 - s2) / (s1 + s2), abs=1e-5)
        assert field.energy[y, x] == pytest.approx((s1**2 + s2**2) / 81, rel=1e-5)


def test_p_value_is_the_papers_tail(isa, rng):
    field = ef.orientation(rng.normal(size=(41, 43)), method="single")
    r, p = (plane[5:-5, 5:-5].astype(float) for plane in (field.dominance, field.p_value))
    base = (1 - r**2) / (1 + r**2)
    samples = 1 + np.median(np.log(p + 1e-30) / np.log(base))
    assert 50 < samples < 81
    np.testing.assert_allclose(p, base ** (samples - 1), rtol=1e-3)


@pytest.mark.parametrize(
    "options",
    [
        ("single", 8, 1, 1),
        ("multiscale", 9, 3, 1),
        ("multiscale", 6, 3, 5),
        ("adaptive", 9, 5, 1),
        ("adaptive", 15, 2, 3),
    ],
)
@pytest.mark.parametrize("turned", [False, True])
def test_a_tile_with_its_halo_gives_the_whole_images_bytes(rng, options, turned):
    plan, step = _core.OrientationOptions(*options), options[-1]
    halo, first = plan.halo(), -(-(plan.halo() + 37) // step)
    image = rng.normal(size=(2 * halo + 150, 40)).astype(np.float32)
    image = image.T if turned else image
    statistics = _core.measure_statistics(_core.Tile(image))

    def cells(start, stop):
        rows = image[:, start:stop] if turned else image[start:stop]
        tile = _core.Tile(rows, None, *((0, start) if turned else (start, 0)))
        planes, _ = _core.measure_orientation(tile, statistics, plan, 1)
        return planes.take(np.arange(first, first + 9) - start // step, axis=1 + turned).tobytes()

    for extra in (0, 1):
        assert cells(first * step - halo - extra, (first + 9) * step + halo) == cells(0, None)
