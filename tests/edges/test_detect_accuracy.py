"""Every column of ef.detect against analytic scenes."""

import numpy as np
import pytest
from scipy.special import ndtr

import edgefold as ef
from tests.scenes import Disc, Line, expose, inside, rms, wrap

DIRECTIONS = [0, np.pi / 2, np.pi / 4, np.pi, *(np.arange(12) * np.pi / 6 - 2.9)]


def line_errors(rng, blur, noise, size=64):
    """Rows of position, direction, blur and contrast errors, and position_std."""
    rows = []
    for direction in DIRECTIONS:
        line = Line(direction, blur, rng.uniform(-1, 1), size)
        edges = inside(ef.detect(line.image() + rng.normal(0, noise, (size, size))))
        assert 0.8 * (size - 14) < len(edges) <= size - 10
        turn = wrap(edges.direction - direction)
        rows.append(
            [
                line.distance(edges.x, edges.y),
                turn,
                edges.blur - blur,
                edges.contrast - 1,
                edges.position_std,
            ]
        )
    return np.hstack(rows)


def cramer_rao(blur):
    """The least RMS error in position, direction and blur at unit noise, in a 61-pixel disc."""
    x, y = (axis[np.hypot(*np.mgrid[-4:5, -4:5]) < 4.3] for axis in np.mgrid[-4:5, -4:5])

    def patch(p):
        return expose(lambda x, y: ndtr((x * np.cos(p[1]) + y * np.sin(p[1]) - p[0]) / p[2]), x, y)

    variances = []
    for p in ([offset, angle, blur] for offset in (0, 0.25, 0.4) for angle in (0, 0.4, 0.75)):
        slopes = [(patch(p + h) - patch(p - h)) / 2e-4 for h in 1e-4 * np.eye(3)]
        jacobian = np.column_stack([*slopes, patch(p), np.ones(len(x))])
        variances.append(np.linalg.inv(jacobian.T @ jacobian).diagonal()[:3])
    return np.sqrt(np.mean(variances, axis=0))


def assert_exact_without_noise(rng, blur):
    errors = [rms(row) for row in line_errors(rng, blur, 0)[:4]]
    np.testing.assert_array_less(errors, [0.005, 0.0005, 0.01, 0.003])


@pytest.mark.parametrize("blur", [0.5, 1, 2])
def test_clean_lines(rng, isa, blur):
    assert_exact_without_noise(rng, blur)


@pytest.mark.parametrize(("blur", "noise"), [(0.6, 0.02), (1, 0.05), (2, 0.03)])
def test_noisy_lines_are_near_the_bound_and_say_so(rng, blur, noise):
    errors = line_errors(rng, blur, noise, size=160)
    np.testing.assert_array_less([rms(row) for row in errors[:3]], 1.2 * noise * cramer_rao(blur))
    assert 0.8 < rms(errors[0] / errors[4]) < 1.25


def test_a_level_edge_reads_its_blur_at_every_phase():
    for phase in np.arange(20) / 20:
        edges = inside(ef.detect(Line(0, 0.5, phase, 32).image()))
        np.testing.assert_allclose(edges.blur, 0.5, atol=0.01)


def test_heavy_noise_hardly_biases_the_contrast(rng):
    images = (Line(d, 2, 0.3, 128).image() + rng.normal(0, 0.1, (128, 128)) for d in DIRECTIONS)
    edges = ef.Edges.join(inside(ef.detect(image)) for image in images)
    assert np.median(edges.contrast) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("share", [0, 0.2, 0.5, 0.9])
def test_perfectly_sharp_edge(share):
    image = np.zeros((40, 64))
    image[:, 31], image[:, 32:] = share, 1
    edges = ef.detect(image)
    np.testing.assert_array_equal(edges.y, np.arange(40))
    np.testing.assert_allclose(edges.x, 31.5 - share, atol=0.02)
    np.testing.assert_allclose(edges.normal, [[1, 0]] * 40, atol=0.02)
    assert np.median(edges.blur) < 0.25


@pytest.mark.parametrize("direction", [0.3, 1, 2.2, -1.8])
def test_points_reach_the_border(direction):
    line = Line(direction)
    edges = ef.detect(line.image())
    scan_lines = edges.y if abs(np.cos(direction)) > 0.7 else edges.x
    np.testing.assert_array_equal(np.sort(scan_lines), np.arange(line.size))
    assert abs(line.distance(edges.x, edges.y)).max() < 0.1  # the last has half a window


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("radius", "blur"), [(4, 0.8), (8, 1.5), (30, 2)])
def test_discs(rng, sign, radius, blur):
    disc = Disc(radius, blur)
    edges = ef.detect(sign * disc.image() + rng.normal(0, 0.003, (96, 96)))
    assert abs(len(edges) - 4 * np.sqrt(2) * radius) < 4
    assert abs(disc.distance(edges.x, edges.y).mean()) < 0.02
    assert np.median(edges.curvature) == pytest.approx(sign / radius, rel=0.05)
    assert np.median(edges.blur) == pytest.approx(blur, rel=0.04)
    inward = np.column_stack([disc.x - edges.x, disc.y - edges.y]) / radius
    np.testing.assert_allclose(edges.normal, sign * inward, atol=0.05)


def test_residual_is_the_noise(rng):
    edges = ef.detect(200 * Disc(30).image() + rng.normal(0, 4, (96, 96)))
    assert edges.residual.mean() == pytest.approx(4, rel=0.06)
    assert np.median(edges.contrast) == pytest.approx(200, rel=0.01)


@pytest.mark.parametrize("scale", [2, 4])
def test_scale_ignores_fine_detail_and_keeps_the_units(scale):
    disc = Disc(60, 2, 90.4, 88.1, 181)
    image = disc.image() + 0.3 * np.sin(2 * np.pi * np.arange(181) / 2.3)
    edges = ef.detect((150 * image).round(), scale=scale)
    assert len(edges) == pytest.approx(4 * np.sqrt(2) * 60, abs=6)
    assert rms(disc.distance(edges.x, edges.y)) < 0.05
    assert np.median(edges.blur) == pytest.approx(2, rel=0.05)
    assert np.median(edges.curvature) == pytest.approx(1 / 60, rel=0.05)
