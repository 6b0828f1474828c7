"""`shapes` on parts of known size, and on clutter. tests/cli/test_measure.py has single parts."""

import pickle

import numpy as np
import pytest
import skimage.data

import edgefold as ef
from tests.scenes import grid, part

Z = grid(200)


def test_overlapping_rings_are_each_one_circle(rng):
    centres = [70.3 + 75j, 125 + 80.6j, 98.5 + 128j]
    rings = np.max([5 - abs(abs(Z - centre) - 50) for centre in centres], axis=0)
    found = ef.shapes(part(rng, rings))
    assert len(found) == 6
    for centre in centres:
        radii = [fit.radius for fit in found if abs(fit.x + 1j * fit.y - centre) < 0.1]
        assert sorted(radii) == pytest.approx([45, 55], abs=0.05)


def test_a_bore_behind_a_bar_is_one_circle_with_a_gap(rng):
    image = part(rng, np.maximum(abs(Z - 100 - 99.6j) - 60, 12 - abs(Z.real - 100)))
    table = ef.shapes(image).to_dict()
    assert sorted(table["shape"]) == ["circle", "line", "line"]
    assert np.nanmax(table["diameter"]) == pytest.approx(120, abs=0.05)
    assert np.nanmax(table["arc"]) == pytest.approx(4 * np.arccos(12 / 60), abs=0.25)


@pytest.mark.parametrize(("lobes", "swell"), [(3, 3), (5, 1.5)])
def test_a_lobed_part_is_one_circle_with_its_form_error(rng, lobes, swell):
    z = Z - 100 - 99.6j
    (found,) = ef.shapes(part(rng, 70 + swell * np.cos(lobes * np.angle(z)) - abs(z)))
    assert (found.radius, found.roundness) == pytest.approx((70, 2 * swell), abs=0.1)


def test_a_flat_on_a_shaft_is_listed_beside_its_circle(rng):
    shaft, flat = ef.shapes(part(rng, np.minimum(70 - abs(Z - 100 - 99.6j), 162.3 - Z.real)))
    assert (shaft.radius, flat.x) == pytest.approx((70, 162.3), abs=0.03)
    assert flat.length == pytest.approx(2 * (70**2 - 62.3**2) ** 0.5, abs=5)


@pytest.mark.parametrize("unit", [1, -0.02])
def test_sides_go_past_burrs_to_their_corners_in_any_unit(rng, unit):
    z = (Z - 100 - 99.6j) * np.exp(0.3j)
    burrs = np.max([3 - abs(z - at) for at in (60 + 44j, 60 - 9j, 20 - 60j, -60)], axis=0)
    edges = ef.detect(part(rng, np.maximum(60 - np.maximum(abs(z.real), abs(z.imag)), burrs)))
    sides = ef.shapes(edges.transformed(lambda xy: xy * (unit, abs(unit))))
    assert [side.length / abs(unit) for side in sides] == pytest.approx([120] * 4, abs=0.2)
    assert all(side.start[0] < side.end[0] for side in sides)


def test_a_gently_bent_side_is_no_giant_curve(rng):
    found = ef.shapes(part(rng, Z.imag - 100 - (Z.real / 100 - 1) ** 2 * 3))
    assert set(found.kinds) <= {"line"}


def test_a_photograph_has_only_shapes_that_their_points_determine():
    edges = ef.detect(skimage.data.coffee())
    found = ef.shapes(edges, threads=1)
    table = found.to_dict()
    assert len(found) > 10
    for size in "diameter", "major_axis", "minor_axis":
        assert not (table[f"{size}_std"] > 0.02 * table[size]).any()
    assert not (table["arc"] < 1).any()
    counted = ef.Edges.join(found.points(k)[fit.inliers] for k, fit in enumerate(found))
    used = counted.x + 1j * counted.y
    assert len(set(used)) == len(used)
    assert table["x"].tolist() == ef.shapes(edges, threads=3).to_dict()["x"].tolist()


def test_shapes_select_pickle_and_give_their_points(rng):
    box = 70 - np.maximum(abs(Z.real - 100.2), abs(Z.imag - 99.7))
    found = pickle.loads(
        pickle.dumps(ef.shapes(part(rng, np.minimum(box, abs(Z - 90 - 90j) - 20))))
    )
    assert repr(found) == "<Shapes: 1 circle, 4 line>"
    bore = found[found.kinds == "circle"]
    assert ef.fit_circle(bore.points(0), method="minimum_zone").radius == pytest.approx(
        20, abs=0.05
    )
    assert np.hypot(*(bore.trace(0) - 90).T) == pytest.approx(20, abs=0.05)
    assert [side.length for side in found[:4]] == pytest.approx([140] * 4, abs=0.1)
    assert len(ef.shapes(np.zeros((9, 9))).to_dict()["x"]) == 0
    with pytest.raises(TypeError, match="already detected"):
        ef.shapes(found.edges, scale=2)
