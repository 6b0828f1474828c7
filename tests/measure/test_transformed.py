"""Edges in other coordinates, against mappings whose effect is known."""

import numpy as np
import pytest

import edgefold as ef
from tests.scenes import Disc, grid, part


@pytest.fixture
def rim(rng):
    return ef.detect(part(rng, 30 - abs(grid(96) - 47.7 - 48.2j))).contours()[0]


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_stretched_circle_has_an_ellipses_normals_curvature_and_errors(mirror):
    circle = ef.detect(Disc(30).image())
    a, b = 0.6, 0.3
    oval = circle.transformed(lambda xy: (xy - (47.7, 48.2)) * (mirror * a / 30, b / 30))
    inward = -np.column_stack([oval.x / a**2, oval.y / b**2])
    size = np.hypot(*inward.T)
    assert oval.normal == pytest.approx(inward / size[:, None], abs=0.02)
    assert np.median(oval.curvature * (a * b) ** 2 * size**3) == pytest.approx(1, abs=0.1)
    for name in "position_std", "blur":
        assert getattr(oval, name) == pytest.approx(getattr(circle, name) / 30 / size, rel=0.02)
    assert oval.pixel_size == pytest.approx((a * b) ** 0.5 / 30)
    assert [contour.closed for contour in oval.contours()] == [True]
    (found,) = ef.shapes(oval)
    assert (found.major, found.minor) == pytest.approx((a, b), rel=1e-3)


@pytest.mark.parametrize("unit", [1e-5, 0.02, 300])
def test_fits_and_calipers_answer_in_the_new_unit(rim, unit):
    moved = rim.transformed(lambda xy: unit * xy)
    assert moved.closed
    before, after = ef.fit_circle(rim), ef.fit_circle(moved)
    for name in "radius", "radius_std", "roundness":
        assert getattr(after, name) / unit == pytest.approx(getattr(before, name), rel=1e-3)
    before, after = (
        ef.caliper(rim, (0, 48), (95, 48)),
        ef.caliper(moved, *unit * np.array([(0, 48), (95, 48)])),
    )
    assert after.widths / unit == pytest.approx(before.widths, rel=1e-5)
    assert after.width_std / unit == pytest.approx(before.width_std, rel=1e-2)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (np.transpose, "must return shape"),
        (np.zeros_like, "one to one"),
        (lambda xy: xy * np.nan, "finite"),
    ],
)
def test_a_wrong_mapping_is_refused(rim, function, message):
    with pytest.raises(ValueError, match=message):
        rim.transformed(function)


def test_edges_join_if_they_are_in_one_unit(rim):
    joined = ef.Edges.join([rim[:20], rim[:0].transformed(np.negative), rim[20:]])
    assert all((joined.to_dict()[name] == column).all() for name, column in rim.to_dict().items())
    with pytest.raises(ValueError, match="different units"):
        ef.Edges.join([rim, rim.transformed(lambda xy: xy / 50)])
    with pytest.raises(ValueError, match="one or more"):
        ef.Edges.join([])
