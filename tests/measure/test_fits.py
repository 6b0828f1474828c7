"""Fits, against exact geometry, SciPy and the scatter over repeated noise."""

import pickle

import numpy as np
import pytest
from scipy.optimize import least_squares, minimize

import edgefold as ef
from tests.scenes import Disc, Line, grid, part, rms, wrap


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
        ef.fit_line("part.png")


def test_results_are_immutable_and_pickle():
    edges = ef.detect(Disc(30).image())
    for result, column in (
        (ef.fit_ellipse(edges), "inliers"),
        (ef.caliper(edges, (0, 48), (95, 48)), "x"),
    ):
        copy = pickle.loads(pickle.dumps(result))
        assert repr(copy) == repr(result)
        assert not getattr(copy, column).flags.writeable


def rim(rng, radius_at):
    """The outline of a part about the point (70.3, 69.6)."""
    z = grid(140) - 70.3 - 69.6j
    return max(ef.detect(part(rng, radius_at(np.angle(z)) - abs(z))).contours(), key=len)


def xy(z):
    return np.column_stack([z.real, z.imag])


@pytest.mark.parametrize(("lobes", "swell"), [(2, 1), (2, 5), (3, 4), (14, 2)])
def test_a_lobed_part_is_fitted_whole(rng, lobes, swell):
    fit = ef.fit_circle(rim(rng, lambda t: 50 + swell * np.cos(lobes * t + 0.7)))
    assert fit.inliers.all()
    assert (fit.x, fit.y) == pytest.approx((70.3, 69.6), abs=0.03)
    assert fit.roundness == pytest.approx(2 * swell, abs=0.3)


@pytest.mark.parametrize(("swell", "height"), [(0, 1), (0, 6), (1, 3)])
def test_a_burr_is_left_out_of_a_round_or_an_oval_part(rng, swell, height):
    fit = ef.fit_circle(
        rim(rng, lambda t: 50 + swell * np.cos(2 * t) + height * np.exp(-(((t - 2.4) / 0.06) ** 2)))
    )
    assert fit.radius == pytest.approx(50, abs=0.04)
    assert fit.roundness == pytest.approx(2 * swell, abs=0.25)


@pytest.mark.parametrize(("span", "most"), [(0.65, 3), (0.15, 6)])
def test_the_radius_follows_wear_without_a_jump(rng, span, most):
    """The shorter flat turns from wear into clutter on the way."""
    z, normal = oval(138, 138, count=800)
    z += normal * (0.25 * (normal**3).real + rng.normal(0, 0.02, 800))
    wear = normal * np.exp(-((np.angle(normal) / span) ** 4))
    radii = [ef.fit_circle(points(z - d * wear, normal)).radius for d in np.arange(0, most, 0.1)]
    assert abs(np.diff(radii)).max() < 0.03


def test_a_ragged_parts_errors_cover_its_scatter(rng):
    z, normal = oval(200, 200, count=1200)
    fits = []
    for _ in range(40):
        ragged = np.fft.irfft(np.fft.rfft(rng.normal(0, 3, 1200))[:25], 1200)
        fits.append(ef.fit_circle(points(z + ragged * normal, normal)))
    errors = [((fit.radius - 200) / fit.radius_std, (fit.x - 300) / fit.x_std) for fit in fits]
    assert rms(np.array(errors)) == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize("fit", [ef.fit_circle, ef.fit_ellipse])
def test_a_drop_on_a_long_baseline_gives_the_drop(rng, fit):
    z = grid(420)[100:220]
    edges = ef.detect(part(rng, np.maximum(50 - abs(z - 210.3 - 190j), z.imag - 180.3)))
    found = fit(edges)
    assert (found.x, found.y) == pytest.approx((210.3, 90), abs=0.5)
    with pytest.raises(ValueError, match="do not determine"):
        fit(edges[edges.x < 150])


@pytest.mark.parametrize(("radius", "height"), [(30, 4.5), (77, 4.2), (54, 5.6), (23, 6), (70, 3)])
def test_a_low_drop_is_no_giant_circle(rng, radius, height):
    z = (grid(420)[200:260] - 210.3 - 230.2j) * np.exp(0.03j)
    image = part(rng, np.maximum(radius - abs(z - 1j * (radius - height)), z.imag))
    assert ef.fit_circle(ef.detect(image)).radius == pytest.approx(radius, rel=0.1)


def test_a_ball_on_a_long_table_gives_the_ball(rng):
    z = grid(420)[180:260] - 210.3 - 230.2j
    image = part(rng, np.maximum(15 - abs(z + 14.5j), z.imag))
    assert ef.fit_circle(ef.detect(image)).radius == pytest.approx(15, abs=0.2)


def test_a_line_is_fitted_to_a_ridge(rng):
    z = grid(80)
    ridges = ef.ridges(part(rng, 2 - abs(((z - 40 - 40j) * np.exp(0.3j)).imag)))
    assert ef.fit_line(ridges.contours()[0]).angle == pytest.approx(0.3, abs=0.002)
    with pytest.raises(TypeError, match="take one contour"):
        ef.fit_line(ridges.contours())
    with pytest.raises(IndexError, match="index 9 is out of range for 1 curves"):
        ridges.contours()[9]
    with pytest.raises(TypeError, match="Ridges is not an array"):
        ef.segments(ridges)


def test_one_stair_of_a_binary_edge_counts():
    z = grid(200)[:60]
    fit = ef.fit_line(ef.detect((z.real - 130) * 0.005 + z.imag - 30 > 0))
    assert fit.inliers.all()
    assert fit.angle == pytest.approx(0.005, abs=0.002)


@pytest.mark.parametrize("scatter", [0.01, 2])
def test_a_cloud_of_bare_points_is_fitted_whole(rng, scatter):
    x = rng.uniform(0, 35, 300)
    fit = ef.fit_line(np.column_stack([x, 0.4 * x + rng.normal(0, scatter, 300)]))
    assert fit.inliers.mean() > 0.98
    assert fit.angle == pytest.approx(-np.arctan(0.4), abs=4 * fit.angle_std)


@pytest.mark.parametrize("method", ["robust", "least_squares", "minimum_zone"])
@pytest.mark.parametrize("fit", [ef.fit_line, ef.fit_circle, ef.fit_ellipse])
def test_the_unit_of_bare_points_changes_nothing(rng, fit, method):
    z, normal = (np.arange(400) * (1 + 0.2j), 1j) if fit is ef.fit_line else oval(80, 79)
    z = z + normal * (rng.normal(0, 0.1, 400) + 4 * (np.arange(400) < 5))
    usual = fit(xy(z), method=method)
    assert usual.inliers[:5].any() == (method != "robust")
    for unit in 1e-6, 1e4:
        other = fit(xy(z) * unit, method=method)
        assert (other.x / unit, other.rms / unit) == pytest.approx((usual.x, usual.rms), rel=1e-5)
        assert (other.inliers == usual.inliers).all()


def test_least_squares_counts_every_point_alike(rng):
    z, normal = oval(3, 3, sweep=2, count=50)
    z += normal * (rng.normal(0, 0.01, 50) + 0.3 * (np.arange(50) == 9))
    best = least_squares(lambda p: abs(z - p[0] - 1j * p[1]) - p[2], [300, 200, 3], xtol=1e-14)
    fit = ef.fit_circle(points(z, normal, rng.uniform(0.005, 0.1, 50)), method="least_squares")
    assert [fit.x, fit.y, fit.radius] == pytest.approx(best.x, abs=1e-4)


def test_the_minimum_zones_are_the_narrowest(rng):
    z, normal = oval(9, 9, count=80)
    z += normal * rng.exponential(0.05, 80)
    tight = {"method": "Nelder-Mead", "options": {"xatol": 1e-9, "fatol": 1e-9}}
    best = minimize(lambda p: np.ptp(abs(z - p[0] - 1j * p[1])), [300, 200], **tight)
    fit = ef.fit_circle(xy(z), method="minimum_zone")
    radii = abs(z - fit.x - 1j * fit.y)
    assert (fit.roundness, np.ptp(radii)) == pytest.approx((best.fun, best.fun), rel=1e-4)
    assert fit.radius == pytest.approx((radii.min() + radii.max()) / 2)

    z = np.arange(40) * (1 + 2j) + rng.exponential(0.2, 40)
    # The narrowest strip has two of the points on one side.
    chords = (z[:, None] - z)[np.triu_indices(40, 1)]
    narrowest = np.ptp((z[:, None] * abs(chords) / chords).imag, axis=0).min()
    assert ef.fit_line(xy(z), method="minimum_zone").straightness == pytest.approx(narrowest)


@pytest.mark.parametrize("method", ["robust", "least_squares", "minimum_zone"])
@pytest.mark.parametrize("waves", [5, 15, 30])
def test_the_filter_passes_what_a_gaussian_does(method, waves):
    passed = 2 * 0.01 * 0.5 ** ((waves / 15) ** 2)
    z, normal = oval(12, 12, count=3000)
    ring = xy(z + 0.01 * normal * (normal**waves).real)
    assert ef.fit_circle(ring, method=method, upr=15).roundness == pytest.approx(passed, rel=0.02)
    x = np.linspace(-15, 15, 3000)  # the waves die away toward the ends
    side = np.column_stack(
        [x, 0.01 * np.cos(2 * np.pi * waves * x / 7.5) * np.exp(-((x / 9) ** 4))]
    )
    fit = ef.fit_line(side, method="least_squares", cutoff=0.5)
    assert fit.straightness == pytest.approx(passed, rel=0.03)


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        (np.ones((2, 9)), {}, r"shape \(n, 2\)"),
        ([(0, 0), (1, 0), (np.inf, 1)], {}, "finite"),
        (np.ma.masked_equal(np.eye(3, 2), 1), {}, "masked"),
        (np.eye(3, 2), {"method": "ransac"}, "method must be one of"),
        (np.eye(3, 2), {"upr": 0}, "upr must be positive"),
    ],
)
def test_wrong_points_and_options_are_refused(given, options, message):
    with pytest.raises(ValueError, match=message):
        ef.fit_circle(given, **options)
