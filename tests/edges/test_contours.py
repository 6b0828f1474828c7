import itertools
import json
import pickle
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.ndimage import binary_erosion, binary_fill_holes, gaussian_filter, label
from scipy.special import ndtr

import edgefold as ef
from edgefold.cli import main
from tests.scenes import Disc, Line, blobs, picture


def signed_area(contour):
    """Positive if it runs counter-clockwise as displayed."""
    return (contour.y @ np.roll(contour.x, -1) - contour.x @ np.roll(contour.y, -1)) / 2


def steps_of(contour):
    return np.hypot(np.diff(contour.x), np.diff(contour.y))


@pytest.mark.parametrize(("radius", "blur"), [(4, 0.8), (8, 1.5), (30, 0.5), (30, 2.5), (28, 5)])
def test_a_disc_is_one_closed_contour_with_the_bright_side_on_the_left(rng, isa, radius, blur):
    for sign in (1, -1, 1, -1):
        disc = Disc(radius, blur, *(47.5 + rng.random(2)))
        (contour,) = ef.detect(sign * disc.image() + rng.normal(0, 0.01, (96, 96))).contours()
        assert contour.closed
        assert signed_area(contour) == pytest.approx(sign * np.pi * radius**2, rel=0.04)
        assert (
            np.diff(np.unwrap(np.arctan2(disc.y - contour.y, contour.x - disc.x))) * sign > 0
        ).all()


@pytest.mark.parametrize("direction", [0, 0.5, np.pi / 4, 2, -2.4])
def test_a_noisy_line_is_one_open_contour(rng, direction):
    image = Line(direction, size=200).image() + rng.normal(0, 0.08, (200, 200))
    contour = max(ef.detect(image).contours(), key=len)
    assert not contour.closed
    assert len(contour) > 185
    assert (np.diff(contour.x * np.sin(direction) + contour.y * np.cos(direction)) > -0.3).all()


@pytest.mark.parametrize("blur", [0.01, 1, 2])
@pytest.mark.parametrize("turn", [0, 0.3, np.pi / 4])
def test_corners_do_not_break_a_contour(rng, blur, turn):
    def square(x, y):
        u, v = (
            (x - 31.5) * np.cos(turn) + (y - 31.5) * np.sin(turn),
            (y - 31.5) * np.cos(turn) - (x - 31.5) * np.sin(turn),
        )
        return ndtr((15 - abs(u)) / blur) * ndtr((15 - abs(v)) / blur)

    contours = ef.detect(picture(square, 64) + rng.normal(0, 0.005, (64, 64))).contours()
    assert contours.closed.tolist() == [True]


def star(rng, radii, blur):
    """A polygon with corners at these radii, at a random turn, and its area. No blur is binary."""
    step = 2 * np.pi / len(radii)
    y, x = np.mgrid[:280, :280] / 2 - 69.6
    corner, angle = np.divmod(np.arctan2(y, x) + rng.uniform(0, 7), step)
    a, b = (np.take(radii, corner.astype(int) + k, mode="wrap") for k in (0, 1))
    inside = np.hypot(x, y) * (a * np.sin(angle) + b * np.sin(step - angle)) < a * b * np.sin(step)
    if not blur:
        return inside[::2, ::2] * 1.0, inside.sum() / 4
    cover = gaussian_filter(inside * 1.0, 2 * blur).reshape(140, 2, 140, 2).mean((1, 3))
    return cover + rng.normal(0, 0.01, cover.shape), inside.sum() / 4


@pytest.mark.parametrize(
    ("radii", "blur"),
    [
        *itertools.product([[50] * 3, [45] * 4, [55, 18] * 2], [0, 0.5, 1.5, 3, 6]),
        *itertools.product([[55, 22] * 5], [0, 0.5, 1.5, 3]),  # at 6 its outline can stay open
    ],
)
def test_outlines_close_round_sharp_tips_and_soft_corners(rng, radii, blur):
    for sign in (1, -1):
        image, area = star(rng, radii, blur)
        edges = ef.detect(sign * image)
        outline = max(edges.contours(), key=len)
        assert outline.closed
        assert signed_area(outline) == pytest.approx(sign * area, rel=0.05 + 0.04 * blur)
        assert binary_fill_holes(edges.to_mask())[70, 70]


@pytest.mark.parametrize("scale", [2, 4])
def test_outlines_close_at_a_coarser_scale(rng, scale):
    for _ in range(4):
        image, _ = star(rng, [50] * 3, 0)
        assert max(ef.detect(image, scale=scale).contours(), key=len).closed


@pytest.mark.parametrize(
    ("blur", "gap", "count"), [(0.5, 4, 1), (0.5, 12, 2), (2, 12, 1), (2, 24, 2)]
)
def test_the_gap_that_is_crossed_follows_the_blur(blur, gap, count):
    edges = ef.detect(Line(0, blur).image())
    assert len(edges[(edges.y < 20.5) | (edges.y > 19.5 + gap)].contours()) == count


def test_the_mask_is_thin_and_watertight(rng):
    for radius, x, y in rng.uniform((10, 47, 47), (40, 48, 48), (20, 3)):
        edges = ef.detect(Disc(radius, 0.85, x, y).image() + rng.normal(0, 0.015, (96, 96)))
        for points in (edges, edges.contours(), edges.contours()[0], edges[::2]):
            mask = points.to_mask()
            assert binary_fill_holes(mask).sum() == pytest.approx(
                np.pi * (radius + 0.45) ** 2, rel=0.04
            )
            assert not binary_erosion(mask, np.ones((2, 2))).any()
        assert edges.to_mask()[np.int32(edges.y + 0.5), np.int32(edges.x + 0.5)].all()


def test_the_mask_leaves_the_gaps_of_an_open_contour(rng):
    edges = ef.detect(Line(0, 2).image())
    kept = edges[abs(edges.y - 30) > 3.5]
    assert len(kept.contours()) == 1
    assert kept.to_mask().sum() == len(kept)
    assert not edges[[]].to_mask().any()
    for direction in rng.uniform(0, 7, 20):
        line = max(
            ef.detect(Line(direction).image() + rng.normal(0, 0.02, (64, 64))).contours(), key=len
        )
        assert label(line.to_mask(), np.ones((3, 3)))[1] == 1


def test_a_mask_of_contours_that_do_not_match_their_points_is_refused(two):
    with pytest.raises(ValueError, match="do not match"):
        replace(two, edges=two.edges[:5]).to_mask()


def test_a_weak_stretch_does_not_break_a_contour(rng):
    x = np.arange(96)
    image = Disc(35).image() * 0.025 ** (1 - np.clip((x - 13) / 70, 0, 1))
    rim = max(ef.detect(image + rng.normal(0, 0.002, image.shape)).contours(), key=len)
    assert rim.closed
    assert rim.contrast.min() < 0.04 * rim.contrast.max()


def test_dust_on_the_rim_does_not_break_a_contour(rng):
    disc = Disc(80, 0.8, 99.3, 100.4, 200)
    image = disc.image()
    for angle in rng.uniform(0, 2 * np.pi, 12):
        speck = Disc(
            rng.uniform(2, 4), 0.8, disc.x + 82 * np.cos(angle), disc.y + 82 * np.sin(angle), 200
        )
        image = 1 - (1 - image) * (1 - rng.uniform(0.3, 0.8) * speck.image())
    rim = max(ef.detect(image + rng.normal(0, 0.01, image.shape)).contours(), key=len)
    assert rim.closed
    assert signed_area(rim) == pytest.approx(np.pi * 80**2, rel=0.02)


@pytest.mark.parametrize("start", [0, 50, 150, 300])
def test_a_gap_in_a_long_thinned_contour_is_mended(start):
    y, x = np.mgrid[:440, :440]
    (rim,) = ef.detect(np.tanh(200 - np.hypot(x - 219.7, y - 220.2))).contours()
    points = rim[np.roll(np.arange(len(rim)), -start)[4::2]]
    assert 4.5 < np.hypot(points.x[0] - points.x[-1], points.y[0] - points.y[-1]) < 8
    (contour,) = points.contours()
    assert contour.closed


def test_a_bar_across_the_image_is_two_open_contours():
    image = Line(0.2, 0.8, 0, 300).image() - Line(0.2, 0.8, 4, 300).image()
    assert ef.detect(image).contours().closed.tolist() == [False, False]


def test_the_sides_of_a_thin_ring_stay_apart(rng):
    image = Disc(31.5, 0.8).image() - Disc(28.5, 0.8).image() + rng.normal(0, 0.01, (96, 96))
    areas = sorted(signed_area(c) for c in ef.detect(image).contours())
    np.testing.assert_allclose(areas, [-np.pi * 28.5**2, np.pi * 31.5**2], rtol=0.01)


def test_any_length():
    image = np.zeros((12, 70_000), np.uint8)
    image[6:] = 200
    (contour,) = ef.detect(image).contours()
    np.testing.assert_array_equal(contour.x, np.arange(70_000)[::-1])


def test_every_point_is_in_one_contour_whatever_the_threads(rng):
    edges = ef.detect(blobs(rng, 200, 300))
    contours = edges.contours(threads=1)
    np.testing.assert_array_equal(np.sort(contours.indices), np.arange(len(edges)))
    np.testing.assert_array_equal(contours.indices, edges.contours(threads=3).indices)
    np.testing.assert_array_equal(np.concatenate([c.x for c in contours]), contours.points.x)
    assert all((steps_of(c) < 4 + max(4.5, 8 * c.blur.max())).all() for c in contours)
    assert np.average(contours.lengths, weights=contours.lengths) > 40


def test_filtered_shuffled_repeated_and_unpickled_points(rng):
    edges = ef.detect(Disc(30).image())
    half = pickle.loads(pickle.dumps(edges[edges.x > 48]))
    (arc,) = half[rng.permutation(len(half))].contours()
    assert (len(arc), arc.closed) == (len(half), False)
    assert arc.y[0] > arc.y[-1]
    repeated = [*range(len(edges)), 5, 90]
    for order in (repeated, np.sort(repeated), rng.permutation(repeated)):
        rim = edges[order].contours()[-1]
        assert rim.closed
        assert set(rim.x) == set(edges.x)
    assert len(edges[[]].contours()) == 0
    assert [len(c) for c in edges[0].contours()] == [1]


@pytest.mark.parametrize("count", [None, *range(1, 35, 3)])
def test_the_order_of_the_points_does_not_change_clear_contours(rng, isa, count):
    image = Disc(30).image() + Disc(12).image() + Disc(21).image()
    edges = ef.detect(image + rng.normal(0, 0.01, image.shape))[:count]

    def steps(points):
        return {
            (a, b)
            for c in points.contours()
            for a, b in list(zip(c.direction, np.roll(c.direction, -1), strict=True))[
                : len(c) - (not c.closed)
            ]
        }

    expected = steps(edges[rng.permutation(len(edges))])
    assert len(expected) >= len(edges) - 1
    assert (
        steps(edges)
        == steps(edges[::-1])
        == steps(edges[np.lexsort((edges.x, edges.y.round()))])
        == expected
    )


def test_points_that_no_image_gave_are_refused():
    edges = ef.detect(Disc(30).image())
    for bad in (np.nan, np.inf, 1e12):
        with pytest.raises(ValueError, match="finite points of one image"):
            replace(edges, x=np.where(edges.x > 50, bad, edges.x)).contours()


@pytest.fixture
def two():
    return ef.detect(Disc(10, x=20).image() + Line(0, offset=20, size=96).image()).contours()


def test_the_sequence(two):
    assert [c.closed for c in two] == [False, True]
    np.testing.assert_array_equal(two[two.closed][0].x, two[-1].x)
    assert [len(c) for c in pickle.loads(pickle.dumps(two[::-1]))] == two.lengths[::-1].tolist()
    assert pickle.loads(pickle.dumps(two[1])).closed
    assert type(two[1][:5]) is ef.Edges
    with pytest.raises(IndexError):
        two[2]


def test_svg(two, tmp_path):
    two.to_svg(tmp_path / "two.svg")
    root = ElementTree.parse(tmp_path / "two.svg").getroot()
    assert root.get("viewBox") == "-0.5 -0.5 96 96"
    for contour, path in zip(two, root, strict=True):
        assert path.get("d").endswith("Z") == contour.closed
        places = [pair.split(",") for pair in path.get("d").strip("MZ").split()]
        np.testing.assert_allclose(np.array(places, float), np.c_[contour.x, contour.y], atol=1e-4)


def test_geojson(two):
    line, ring = (f["geometry"]["coordinates"] for f in json.loads(two.to_geojson())["features"])
    np.testing.assert_allclose(line, np.c_[two[0].x, two[0].y], atol=1e-4)
    assert (len(ring), ring[0]) == (len(two[1]) + 1, ring[-1])
    assert json.loads(two[[]].to_geojson())["features"] == []
    assert (
        json.loads(two.edges[0].contours().to_geojson())["features"][0]["geometry"]["type"]
        == "Point"
    )


def test_the_command_writes_both(tmp_path, capsys):
    assert (
        main(
            ["edges", "docs/sample.png", "-o", str(tmp_path), "--svg", "--geojson", "--no-overlay"]
        )
        == 0
    )
    count = len(ef.detect("docs/sample.png").contours())
    assert len(ElementTree.parse(tmp_path / "sample.png.edges.svg").getroot()) == count
    assert len(json.loads((tmp_path / "sample.png.edges.geojson").read_text())["features"]) == count


def test_a_soft_diagonal_is_not_reported_by_both_octaves(rng):
    for radius in np.linspace(22, 30, 12):
        edges = ef.detect(Disc(radius, 2.8, *(47.5 + rng.random(2))).image())
        np.testing.assert_allclose(len(edges), 4 * np.sqrt(2) * radius, atol=4)
