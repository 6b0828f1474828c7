"""The step model, local PCA and charts, against quadrature and NumPy."""

import numpy as np
import pytest
from scipy.special import ndtr

from edgefold import _core
from tests.scenes import Disc, expose

PIXELS = np.mgrid[-4:5, -4:5][::-1].reshape(2, -1).T.astype(float)


def render(*step):
    return _core.render_steps(np.array([step], float), PIXELS, 1)[0]


@pytest.mark.parametrize("direction", [0, 0.4, np.pi / 4, np.pi / 2, -2.5])
@pytest.mark.parametrize("blur", [0.5, 2])
def test_straight_step_is_the_pixel_integral(direction, blur):
    def light(x, y):
        return ndtr((x * np.cos(direction) - y * np.sin(direction) - 0.3) / blur)

    np.testing.assert_allclose(render(direction, 0.3, blur, 0), expose(light, *PIXELS.T), atol=1e-5)


def test_sharp_step_is_the_covered_area():
    np.testing.assert_allclose(render(0, 0.2, 0, 0)[:9], [0, 0, 0, 0, 0.3, 1, 1, 1, 1], atol=1e-6)


@pytest.mark.parametrize(("radius", "blur"), [(4, 0.8), (8, 1.5), (30, 2)])
def test_curved_step_is_a_blurred_disc(radius, blur):
    disc = Disc(radius, blur, x=4.2 + radius, y=4, size=9).image().ravel()
    np.testing.assert_allclose(render(0, 0.2, blur, 1 / radius), disc, atol=0.003)
    np.testing.assert_allclose(render(np.pi, -0.2, blur, -1 / radius), 1 - disc, atol=0.003)


@pytest.fixture
def ring(rng):
    steps = np.zeros((1500, 4))
    steps[:, 0], steps[:, 2] = rng.uniform(-np.pi, np.pi, len(steps)), 1
    return _core.render_steps(steps, PIXELS, 1).astype(np.float32)


def test_one_cell_is_plain_pca(rng):
    patches = (rng.normal(size=(400, 12)) * np.arange(1, 13) + 5).astype(np.float32)
    manifold = _core.fit_local_pca(patches, 1, 3, 5, 0, 1)
    np.testing.assert_allclose(manifold.centres[0], patches.mean(0), atol=1e-4)
    axes = np.linalg.svd(patches - patches.mean(0))[2][:3]
    np.testing.assert_allclose(abs(manifold.axes @ axes.T), np.eye(3), atol=1e-3)


def test_partition_picks_the_least_reconstruction_error(ring):
    manifold = _core.fit_local_pca(ring, 12, 1, 10, 0, 1)
    offsets = ring[:, None] - manifold.centres.astype(float)
    errors = (offsets**2).sum(2) - np.einsum("ncp,cp->nc", offsets, manifold.axes) ** 2
    cell, error = _core.partition(manifold, ring, 1)
    np.testing.assert_allclose(errors[np.arange(len(ring)), cell], errors.min(1), atol=1e-4)
    np.testing.assert_allclose(error, errors.min(1), atol=1e-4)


def test_a_component_beats_twice_the_cells(ring):
    def error(cells, components):
        return _core.partition(_core.fit_local_pca(ring, cells, components, 30, 0, 1), ring, 1)[
            1
        ].mean()

    assert error(18, 1) < 0.2 * error(36, 0)


def test_fit_depends_on_the_seed_and_not_on_threads(ring):
    one, many, other = (
        _core.fit_local_pca(ring, 8, 2, 10, *how) for how in [(1, 1), (1, 3), (2, 1)]
    )
    assert one.centres.tobytes() == many.centres.tobytes()
    assert one.axes.tobytes() == many.axes.tobytes()
    assert not np.allclose(one.centres, other.centres)


def test_more_cells_than_distinct_patches(ring):
    patches = np.tile(ring[:3], (10, 1))
    assert _core.partition(_core.fit_local_pca(patches, 8, 2, 10, 0, 1), patches, 1)[1].max() < 1e-4


def test_chart_is_weighted_least_squares(rng):
    (a, b), weights, values = rng.normal(size=(2, 200)), rng.random(200), rng.normal(size=(200, 2))
    terms = np.column_stack([a**0, a, b, a * a, a * b, b * b, a**3, a * a * b, a * b * b])
    np.testing.assert_allclose(_core.monomials(np.column_stack([a, b]), 9), terms)
    root = np.sqrt(weights)[:, None]
    expected = np.linalg.lstsq(terms * root, values * root, rcond=None)[0]
    np.testing.assert_allclose(
        _core.fit_chart(np.column_stack([a, b]), values, weights, 9), expected, atol=1e-8
    )
