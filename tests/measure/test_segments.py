"""Segments, against polygons whose corners are known."""

import pickle

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.spatial import cKDTree

import edgefold as ef
from tests.scenes import Disc, Line, blobs, srgb_encode, wrap

SIZE, FINE = 160, 3


def regular(sides, turn, radius=62):
    """Corners that run counter-clockwise as displayed."""
    angles = turn + 2 * np.pi * np.arange(sides) / sides
    return np.column_stack([79.7 + radius * np.cos(angles), 80.2 - radius * np.sin(angles)])


def polygon(corners, blur=1):
    y, x = (np.indices((SIZE * FINE,) * 2) + 0.5) / FINE - 0.5
    cover = np.ones(x.shape)
    for start, step in zip(corners, np.roll(corners, -1, axis=0) - corners, strict=True):
        inside = (step[1] * (x - start[0]) - step[0] * (y - start[1])) / np.hypot(*step)
        cover *= np.clip(inside * FINE + 0.5, 0, 1)
    return gaussian_filter(cover, blur * FINE).reshape(SIZE, FINE, SIZE, FINE).mean(axis=(1, 3))


def ends(found):
    return np.column_stack([found.x0, found.y0, found.x1, found.y1])


def assert_sides(found, corners, tolerance):
    sides = np.hstack([corners, np.roll(corners, -1, axis=0)])
    assert len(found) == len(sides)
    assert cKDTree(ends(found)).query(sides, p=np.inf)[0].max() < tolerance


@pytest.mark.parametrize("sides", [3, 4, 6, 10])
@pytest.mark.parametrize(("blur", "noise"), [(0.3, 0), (1, 0.02), (2, 0.01)])
def test_a_polygon_gives_its_sides_from_corner_to_corner(sides, blur, noise, rng):
    corners = regular(sides, rng.uniform(0, 7))
    image = 30 + 200 * (polygon(corners, blur) + rng.normal(0, noise, (SIZE, SIZE)))
    found = ef.segments(image)
    assert_sides(found, corners, 0.08 + 0.1 * blur)
    steps = (found.x1 - found.x0) - 1j * (found.y1 - found.y0)
    np.testing.assert_allclose(found.length * np.exp(1j * found.angle), steps, atol=1e-9)
    np.testing.assert_allclose(found.contrast, 200, rtol=0.1)
    assert np.all(np.diff(found.length) <= 0)


@pytest.mark.parametrize("sides", [3, 4, 5])
def test_soft_corners_are_found_to_a_third_of_their_blur(sides, rng):
    corners = regular(sides, rng.uniform(0, 7))
    assert_sides(ef.segments(polygon(corners, 3.5)), corners, 1.2)


@pytest.mark.parametrize("degrees", range(0, 90, 9))
def test_no_turn_of_a_sharp_square_loses_a_corner(degrees):
    corners = regular(4, np.radians(degrees + 0.4))
    assert_sides(ef.segments(polygon(corners, 0.2)), corners, 0.1)


def test_diagonal_sides_stay_whole(rng):
    for _ in range(8):
        corners = regular(4, rng.normal(0, 0.02))
        assert_sides(
            ef.segments(polygon(corners) + rng.normal(0, 0.02, (SIZE, SIZE))), corners, 0.1
        )


def test_the_stem_of_a_t_ends_on_its_bar():
    image = np.zeros((80, 100))
    image[30:, :60], image[30:, 60:] = 0.6, 1
    found = ef.segments(gaussian_filter(image, 1))
    (stem,) = ends(found[abs(found.x1 - found.x0) < 1])
    assert stem[:3] == pytest.approx([59.5, 29.5, 59.5], abs=0.1)


def test_a_chessboard_gives_a_segment_for_each_side_of_a_square():
    board = np.kron(np.indices((4, 4)).sum(axis=0) % 2, np.ones((24, 24)))
    found = ef.segments(gaussian_filter(board, 0.8))
    inner = ends(found)[(abs(ends(found) - 47.5) < 30).all(axis=1)]
    assert (len(found), len(inner)) == (24, 12)
    assert abs(wrap(inner + 0.5, 24)).max() < 0.05


def test_rms_is_the_scatter_of_the_points(rng):
    line = Line(0.4, size=200)
    edges = ef.detect(line.image() + rng.normal(0, 0.05, (200, 200)))
    found = ef.segments(edges)
    assert len(found) == 1
    assert found.rms[0] == pytest.approx(line.distance(edges.x, edges.y).std(), rel=0.15)
    assert wrap(found.angle[0] - (0.4 - np.pi / 2)) == pytest.approx(0, abs=0.001)


@pytest.mark.parametrize(("gap", "count"), [(3, 1), (20, 2)])
def test_only_short_gaps_are_bridged(gap, count):
    edges = ef.detect(Line(1.4, size=120).image())
    assert len(ef.segments(edges[(edges.x < 50) | (edges.x > 50 + gap)])) == count


def test_neighbouring_boxes_keep_their_own_sides():
    image = np.zeros((70, 110))
    image[15:55, 10:50] = image[15:55, 56:96] = 1
    assert ef.segments(gaussian_filter(image, 0.8)).length == pytest.approx([40] * 8, abs=0.2)


def test_noise_shading_and_tight_curves_have_none(rng):
    ramp = np.uint8(np.linspace(100, 112, 300) + rng.normal(0, 0.2, (100, 300)))
    for image in rng.normal(size=(500, 500)), ramp, Disc(12).image(), np.zeros((9, 9)):
        assert len(ef.segments(image)) == 0


def test_a_gentle_curve_comes_as_chords():
    disc = Disc(200, x=120, y=250, size=240)
    found = ef.segments(disc.image())
    assert found.length.sum() > 220
    assert abs(disc.distance(*ends(found).reshape(-1, 2).T)).max() < 1.5


def test_min_length_only_selects(rng):
    image = blobs(rng, 200, 200)
    short, long = ef.segments(image, min_length=0), ef.segments(image, min_length=20)
    assert 0 < len(long) < len(short)
    np.testing.assert_equal(long.to_dict(), short[short.length >= 20].to_dict())


def test_min_contrast_reveals_a_faint_edge():
    image = np.zeros((60, 120))
    image[:, 30:], image[:, 80:] = 100, 103
    assert ef.segments(image).x0 == pytest.approx([29.5], abs=0.05)
    assert sorted(ef.segments(image, min_contrast=2).x0) == pytest.approx([29.5, 79.5], abs=0.05)


def test_edges_may_be_shuffled_coarse_or_in_millimetres(rng):
    corners = regular(5, 0.3)
    edges = ef.detect(image := polygon(corners))
    assert_sides(ef.segments(edges[rng.permutation(len(edges))]), corners, 0.1)
    assert_sides(ef.segments(ef.detect(image, scale=2)), corners, 0.2)
    assert_sides(ef.segments(edges.transformed(lambda p: 0.02 * p + 7)), 0.02 * corners + 7, 0.002)


def test_colour_files_and_stacks(tmp_path):
    corners = regular(4, 0.3)
    cover = polygon(corners, 1.5)
    one_luma = np.dstack([0.587 * cover, 0.299 * (1 - cover), 0 * cover])
    assert_sides(ef.segments(one_luma), corners, 0.1)
    page = Image.fromarray(np.uint8(255 * srgb_encode(0.05 + 0.8 * cover) + 0.5))
    page.save(tmp_path / "one.png")
    assert_sides(ef.segments(tmp_path / "one.png", transfer="srgb"), corners, 0.1)
    page.save(tmp_path / "stack.tif", save_all=True, append_images=[page.point(lambda _: 0)])
    assert [len(each) for each in ef.map(ef.segments, ef.frames(tmp_path / "stack.tif"))] == [4, 0]


def test_a_mask_cuts_segments_and_adds_none():
    mask = np.ones((64, 64), bool)
    mask[:, 40:] = False
    found = ef.segments(Line(np.pi / 2).image(), mask=mask)
    assert len(found) == 1
    assert 35 < found.x1[0] < 40


def test_threads_change_nothing_and_results_pickle(rng):
    image = blobs(rng, 700, 700)
    one, two = ef.segments(image, threads=1), ef.segments(image, threads=2)
    again = pickle.loads(pickle.dumps(two))
    np.testing.assert_equal(one.to_dict(), again.to_dict())
    assert not again.x0.flags.writeable
    assert repr(one[:3]) == "<Segments: 3 in 700 x 700 px>"


def test_bad_arguments_are_named():
    image = Line(0).image()
    for bad, error in (-1, ValueError), (np.nan, ValueError), ("9", TypeError), (None, TypeError):
        with pytest.raises(error, match="min_length"):
            ef.segments(image, min_length=bad)
    with pytest.raises(TypeError, match="mask cannot apply"):
        ef.segments(ef.detect(image), mask=image > 0)
