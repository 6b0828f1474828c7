import numpy as np
import pytest

import edgefold as ef
from edgefold import _core
from edgefold._orientation.survey import _measure
from tests import orientation_twins as twins
from tests.scenes import wrap

SHAPES = [(3, 3), (9, 15), (12, 16), (7, 17), (20, 31), (11, 33), (70, 97)]


def scenes(rng):
    for shape in SHAPES:
        y, x = np.indices(shape)
        image = np.sin(0.5 * x + 0.02 * y * y) + rng.normal(0, 0.3, shape)
        yield image
        if shape[0] > 10:
            yield np.where(rng.random(shape) < 0.01, np.nan, image)


def assert_matches(field, twin, image, tolerance):
    angle, coherence, energy = twin
    if field.options["step"] == 1:
        missing = np.isnan(image)
        angle[missing], coherence[missing], energy[missing] = np.nan, 0, 0
    np.testing.assert_array_equal(np.isnan(field.angle), np.isnan(angle))
    assert np.nanmax(abs(wrap(field.angle - angle, np.pi)), initial=0) < tolerance
    np.testing.assert_allclose(field.coherence, coherence, atol=1e-4)
    np.testing.assert_allclose(field.energy, energy, rtol=1e-4)


@pytest.mark.parametrize(
    ("method", "window", "levels", "step"),
    [
        ("single", 9, 1, 1),
        ("single", 4, 1, 1),
        ("single", 21, 1, 2),
        ("single", 3, 1, 7),
        ("multiscale", 9, 4, 1),
        ("multiscale", 8, 3, 8),
        ("wilson", 7, 3, 1),
    ],
)
def test_the_papers_methods_match_their_twin(isa, rng, method, window, levels, step):
    for image in scenes(rng):
        field = _measure(image, method=method, window=window, levels=levels, step=step)
        twin = twins.multiscale(image, window, levels, step, by_energy=method == "wilson")
        assert_matches(field, twin, image, 3e-3)


def test_adaptive_matches_its_twin(isa, rng):
    for image in scenes(rng):
        assert_matches(ef.orientation(image), twins.adaptive(image), image, 3e-3)


def test_the_closed_form_matches_eigens_svd(isa, rng):
    image = rng.normal(size=(40, 40)).cumsum(0)
    field, gradients = ef.orientation(image, method="single"), twins.scharr(image)[:2]
    for y, x in rng.integers(5, 35, (50, 2)):
        block = gradients[:, y - 4 : y + 5, x - 4 : x + 5].reshape(2, -1).T
        s1, s2, across_x, across_y = _core.block_svd(block)
        assert abs(wrap(field.angle[y, x] - np.arctan2(across_x, across_y), np.pi)) < 1e-4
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
