"""Fits and calipers, against exact geometry, SciPy and the scatter over repeated noise."""

import pickle

import numpy as np
import pytest
from scipy.optimize import least_squares

import edgefold as ef
from tests.scenes import Disc, Line, rms, srgb_encode, wrap


def points(z, normal, std=0.02):
    """Edges at the complex positions x + iy, with these complex normals."""
    ones = np.ones(len(z), np.float32)
    direction = np.float32(-np.angle(normal) * ones)
    columns = z.real.copy(), z.imag.copy(), direction, ones, ones, 0 * ones, 0 * ones
    return ef.Edges(*columns, np.float32(std * ones), 0.0, (1000, 1000))


def oval(major, minor, angle=0.0, sweep=2 * np.pi, centre=300 + 200j, count=400):
    t, turn = np.arange(count) * sweep / count, np.exp(-1j * angle)
    normal = turn * (minor * np.cos(t) + 1j * major * np.sin(t))
    return centre + turn * (major * np.cos(t) + 1j * minor * np.sin(t)), normal / abs(normal)


@pytest.mark.parametrize("sweep", [0.15, 1, 2 * np.pi])
def test_a_circle_is_the_geometric_least_squares_one(rng, sweep):
    z, normal = oval(200, 200, sweep=sweep)
    z = z + normal * rng.uniform(-0.1, 0.1, len(z))
    best = least_squares(lambda p: abs(z - p[0] - 1j * p[1]) - p[2], [300, 200, 200], xtol=1e-14)
    fit = ef.fit_circle(points(z, normal, 0.06))
    assert [fit.x, fit.y, fit.radius] == pytest.approx(best.x, abs=0.01 * fit.radius_std)
    assert (fit.rms, fit.roundness) == pytest.approx((rms(best.fun), np.ptp(best.fun)), rel=1e-3)


@pytest.mark.parametrize(
    ("minor", "angle", "sweep"), [(79, 1.5, 6.28), (40, -0.7, 2), (6, 0.3, 6.28)]
)
def test_an_ellipse_is_recovered(minor, angle, sweep):
    fit = ef.fit_ellipse(points(*oval(80, minor, angle, sweep)))
    found = fit.x, fit.y, fit.major, fit.minor, fit.angle
    assert found == pytest.approx((300, 200, 80, minor, angle), abs=1e-5)


def test_an_ellipses_distances_are_geometric():
    z, normal = oval(80, 15, 0.4)
    fit = ef.fit_ellipse(points(z + normal * 0.3 * (-1) ** np.arange(len(z)), normal, 0.3))
    assert (fit.major, fit.minor, fit.rms) == pytest.approx((80, 15, 0.3), abs=0.003)


@pytest.mark.parametrize(("fit", "minor"), [(ef.fit_circle, 80), (ef.fit_ellipse, 50)])
def test_burrs_dust_and_other_objects_are_left_out(rng, fit, minor):
    z, normal = oval(80, minor)
    z[:40] += 0.5 * normal[:40]
    dust = rng.uniform(0, 600, 200) + 1j * rng.uniform(0, 600, 200), np.exp(7j * rng.random(200))
    parts = (z, normal), oval(50, 50, centre=480 + 300j, count=250), dust
    z, normal = np.concatenate(parts, axis=1)
    found = fit(points(z + normal * rng.normal(0, 0.02, len(z)), normal))
    assert (found.x, found.y) == pytest.approx((300, 200), abs=0.008)
    assert found.inliers[40:400].all()
    assert found.inliers.sum() <= 362


def test_a_line_among_clutter_does_not_take_it_all_in(rng):
    clutter = rng.uniform(0, 300, 3000) + 1j * rng.uniform(0, 300, 3000)
    z = np.r_[np.arange(300) + 1j * rng.normal(100, 0.3, 300), clutter]
    fit = ef.fit_line(points(z, np.r_[np.full(300, 1j), np.exp(7j * rng.random(3000))], 0.3))
    assert (fit.y, 100 * fit.angle) == pytest.approx((100, 0), abs=0.1)
    assert fit.inliers.sum() < 370


def test_unsure_points_count_less_and_oversure_ones_do_not_rule():
    z, normal = oval(80, 80)
    std, shift = np.full(400, 0.05), np.zeros(400)
    std[::40], shift[::40] = 1e-6, 0.05
    std[1::4], shift[1::4] = 1, 0.1
    fit = ef.fit_circle(points(z + shift * normal, normal, std))
    assert fit.radius == pytest.approx(80, abs=0.003)


def test_a_part_that_is_out_of_round_is_fitted_whole():
    z, normal = oval(300, 300, count=1800)
    fit = ef.fit_circle(points(z + 2 * normal * (normal**3).real, normal))
    assert fit.inliers.all()
    assert (fit.radius, fit.roundness) == pytest.approx((300, 4), abs=0.01)


@pytest.mark.parametrize("direction", [0, 0.3, np.pi / 2, 2.5])
def test_a_line_beside_a_disc(direction):
    line = Line(direction, size=96)
    fit = ef.fit_line(ef.detect(line.image() + Disc(6, x=12, y=80).image()))
    assert wrap(fit.angle - direction - np.pi / 2, np.pi) == pytest.approx(0, abs=3e-4)
    assert -np.pi / 2 < fit.angle <= np.pi / 2
    assert line.distance(*np.transpose([fit.start, fit.end])) == pytest.approx(0, abs=0.02)
    assert fit.length > 88


@pytest.mark.parametrize("swell", [0.8, 1, 1.2, 1.5])
def test_a_ring_out_of_round_is_fitted_whole(swell):
    turn = np.exp(2j * np.pi * np.arange(3000) / 3000)
    ring = points(700 + 700j + (600 + swell * (turn**2).real) * turn, turn, std=0.13)
    assert ef.fit_circle(ring).radius == pytest.approx(600, abs=0.02)


def test_close_rings_are_not_fitted_as_one():
    turn = np.exp(2j * np.pi * np.arange(2000) / 2000)
    rings = points(400 + 400j + (300 + 2.5 * (np.arange(2000) % 2)) * turn, turn, std=0.13)
    assert abs(ef.fit_circle(rings).radius - 301.25) == pytest.approx(1.25, abs=0.01)


@pytest.mark.parametrize("blur", [0.7, 3])
def test_standard_errors_match_the_scatter(rng, blur):
    disc, step = Disc(30, blur).image(), Line(0.3, blur, size=96).image()
    values, stds = [], []
    for _ in range(80):
        noise = rng.normal(0, 0.02, disc.shape)
        ring, side = ef.detect(disc + noise), ef.detect(step + noise)
        c, arc = ef.fit_circle(ring), ef.fit_circle(ring[ring.x > 62])
        e, line, cut = ef.fit_ellipse(ring), ef.fit_line(side), ef.caliper(side, (9, 48), (88, 48))
        values.append([c.x, c.radius, arc.radius, e.y, line.angle, *cut.positions])
        stds.append(
            [c.x_std, c.radius_std, arc.radius_std, e.y_std, line.angle_std, *cut.position_std]
        )
    assert np.std(values, axis=0) / np.mean(stds, axis=0) == pytest.approx(1, abs=0.35)


def test_points_that_determine_nothing_are_refused():
    straight = points(np.arange(30) * (1 + 1j), 1 - 1j)
    with pytest.raises(ValueError, match="at least 3 points, got 0"):
        ef.fit_circle(straight[:0])
    for fit in (ef.fit_circle, ef.fit_ellipse):
        with pytest.raises(ValueError, match="do not determine"):
            fit(straight)
    with pytest.raises(ValueError, match="do not determine a line"):
        ef.fit_line(straight[[3, 3, 3]])
    with pytest.raises(ValueError, match="finite"):
        ef.fit_line(points(np.array([0j, 1, np.nan]), 1j))
    with pytest.raises(TypeError, match="must be Edges"):
        ef.fit_line(np.zeros((9, 2)))


def test_results_are_immutable_and_pickle():
    edges = ef.detect(Disc(30).image())
    for result, column in (
        (ef.fit_ellipse(edges), "inliers"),
        (ef.caliper(edges, (0, 48), (95, 48)), "x"),
    ):
        copy = pickle.loads(pickle.dumps(result))
        assert repr(copy) == repr(result)
        assert not getattr(copy, column).flags.writeable


@pytest.mark.parametrize(("radius", "width"), [(6, 15), (30, 3), (30, 15), (30, 40)])
def test_a_caliper_follows_curved_edges(radius, width):
    found = ef.caliper(Disc(radius).image(), (5, 48.2), (90, 48.2), width=width)
    assert found.widths == pytest.approx([2 * radius], abs=0.03)
    assert found.x == pytest.approx([47.7 - radius, 47.7 + radius], abs=0.02)
    assert found.polarity.tolist() == [1, -1]


def test_a_caliper_crosses_a_slanted_bar_and_ignores_a_speck():
    bar = Line(0.6, offset=-10, size=96).image() - Line(0.6, offset=10, size=96).image()
    image = srgb_encode(0.1 + 0.8 * (bar + Disc(2, x=15, y=53).image()))
    found = ef.caliper(image, (90, 47.5), (5, 47.5), transfer="srgb")
    assert found.widths == pytest.approx([20 / np.cos(0.6)], abs=0.03)
    assert len(ef.caliper(image, (40, 47.5), (55, 47.5))) == 0


@pytest.mark.parametrize(
    ("end", "width", "message"),
    [((1, 1), 9, "differ"), ((1, np.nan), 9, "end must"), ((5, 5), 1, "width")],
)
def test_a_wrong_caliper_is_refused(end, width, message):
    with pytest.raises(ValueError, match=message):
        ef.caliper(np.zeros((9, 9)), (1, 1), end, width=width)
