"""Centre lines, widths, paths and junctions, against bars of known shape."""

import json
import pickle

import dask
import dask.array as da
import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter, label
from scipy.spatial import KDTree
from scipy.special import ndtr

import edgefold as ef
import edgefold.dask as efd
from edgefold._io import tiling
from tests.scenes import rms, srgb_encode, wrap

SIZE = 160
CENTRE = 80.3 + 79.6j
Y, X = np.mgrid[:SIZE, :SIZE]


def turned(x, y, angle=0.0):
    """Along a line through the centre as the real part, and across it as the imaginary."""
    return (x + 1j * y - CENTRE) * np.exp(1j * angle)


def bar(across, width, blur=0.8):
    sigma = np.hypot(blur, 12**-0.5)  # with the pixel's aperture
    return ndtr((across + width / 2) / sigma) - ndtr((across - width / 2) / sigma)


def line(angle, width, blur=0.8, start=-999, stop=999):
    z = turned(X, Y, angle)
    return bar(z.imag, width, blur) * ndtr(z.real - start) * ndtr(stop - z.real)


def noisy(image, rng, sigma=0.02):
    return image + rng.normal(0, sigma, image.shape)


def middle(ridges):
    return ridges[abs(turned(ridges.x, ridges.y)) < 40]


def measured(rng, width, blur, /, **options):
    """Errors of the centres and angles, and all the columns, of bright and dark bars."""
    parts = []
    for k, angle in enumerate([0, np.pi / 4, np.pi / 2, *rng.uniform(0, np.pi, 5)]):
        sign = (-1) ** k
        found = middle(ef.ridges(noisy(sign * line(angle, width, blur), rng), **options))
        assert len(found) == pytest.approx(80 * max(abs(np.cos(angle)), abs(np.sin(angle))), abs=6)
        errors = {
            "off": turned(found.x, found.y, angle).imag,
            "turn": wrap(found.angle - angle, np.pi),
        }
        parts.append(found.to_dict() | errors | {"contrast": sign * found.contrast})
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


@pytest.mark.parametrize(
    ("width", "blur"), [(2, 0.5), (4, 1), (5.5, 0.7), (8, 1.5), (16, 1), (32, 2)]
)
def test_bars_of_any_width_are_measured(rng, isa, width, blur):
    found = measured(rng, width, blur)
    assert rms(found["off"]) < 0.035
    assert rms(found["off"] / found["position_std"]) < 1.4
    assert rms(found["turn"]) < 0.02
    assert rms(found["width"] - width) < 0.2
    assert np.mean(abs(found["width"] - width) < 3 * found["width_std"]) > 0.95
    assert np.median(found["blur"]) == pytest.approx(blur, abs=0.1 + width / 60)
    assert np.median(found["contrast"]) == pytest.approx(bar(0, width, blur), rel=0.06)


@pytest.mark.parametrize(("width", "blur"), [(0.6, 0.6), (1, 1), (2, 2)])
def test_a_thin_line_is_unsure_of_its_width_until_told_the_blur(rng, width, blur):
    found = measured(rng, width, blur)
    assert rms(found["off"]) < 0.04
    assert np.mean(abs(found["width"] - width) < 3 * found["width_std"]) > 0.9
    assert np.median(found["width_std"]) > 0.3 * blur
    told = measured(rng, width, blur, blur=blur)
    assert np.median(told["width"]) == pytest.approx(width, abs=0.12 * blur)


def test_unequal_sides_do_not_move_the_centre(rng):
    found = ef.ridges(noisy(ndtr(X - 78.3) - 0.5 * ndtr(X - 82.3), rng, 0.01))
    assert np.median(found.x) == pytest.approx(80.3, abs=0.04)
    assert np.median(found.contrast) == pytest.approx(0.46, abs=0.04)


@pytest.mark.parametrize(("radius", "width"), [(8, 2), (40, 3), (50, 12)])
def test_a_ring_is_one_closed_path_of_its_radius(rng, radius, width):
    (path,) = ef.ridges(
        noisy(bar(abs(turned(X, Y)) - radius, width), rng), polarity="bright"
    ).contours()
    assert path.closed
    assert abs(turned(path.x, path.y)).mean() == pytest.approx(radius, abs=0.1)
    assert rms(abs(turned(path.x, path.y)) - radius) < 0.08
    assert path.length == pytest.approx(2 * np.pi * radius, rel=0.015)
    assert path.mean_width == pytest.approx(width, abs=0.25)


def test_a_line_that_widens_through_the_octaves_is_reported_once(rng):
    z = turned(X, Y, 0.3)
    (path,) = ef.ridges(noisy(bar(z.imag, 2 + (z.real + 90) / 10), rng)).contours()
    inner = middle(path)
    along = turned(inner.x, inner.y, 0.3).real
    assert abs(np.diff(np.sort(along))).max() < 10
    assert len(inner) < 84
    assert rms(inner.width - (2 + (along + 90) / 10)) < 0.25


@pytest.mark.parametrize("apart", [6, 22])
def test_two_thin_lines_are_not_a_wide_one_too(rng, apart):
    for angle in np.arange(0, 1.6, 0.2):
        pair = bar(abs(turned(X, Y, angle).imag) - apart / 2, 2)
        found = middle(ef.ridges(noisy(pair, rng), polarity="bright"))
        assert len(found) > 100
        assert abs(turned(found.x, found.y, angle).imag) == pytest.approx(apart / 2, abs=0.4)


def test_what_is_no_line_gives_no_points(rng):
    step = ndtr(turned(X, Y, 0.4).real)
    sharpened = step + 1.5 * (step - gaussian_filter(step, 1.5))
    spots = sum(ndtr(r - abs(turned(X, Y) - at)) for at, r in [(-40, 2), (-40j, 5), (30 + 30j, 20)])
    for image in step, sharpened, spots, X / 100 + np.sin(Y / 120):
        assert len(ef.ridges(noisy(image, rng, 0.01))) == 0
    assert len(ef.ridges(rng.normal(size=(700, 700)))) < 20
    assert len(ef.ridges(gaussian_filter(rng.normal(size=(500, 500)), 0.7))) < 60


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize(("blur", "factor"), [(0.3, 2), (0.01, 3), (0.3, 3), (0.5, 4)])
def test_the_ripples_of_enlarging_are_no_lines(isa, dtype, blur, factor):
    disc = Image.fromarray(dtype(40.5 + 160 * ndtr((25 - abs(turned(X, Y))) / blur)))
    assert len(ef.ridges(np.asarray(disc.resize((factor * SIZE,) * 2, Image.LANCZOS)))) == 0


@pytest.mark.parametrize(
    ("contrast", "apart", "options"),
    [(0.08, 9, {}), (0.02, 20, {}), (0.02, 9, {"min_contrast": 0.005})],
)
def test_a_faint_line_beside_an_edge_is_found(contrast, apart, options):
    image = contrast * line(0.4, 3) + ndtr(turned(X, Y, 0.4).imag - apart)
    assert len(middle(ef.ridges(image, polarity="bright", **options))) > 70


def test_a_line_twice_as_strong_as_the_noise_is_found(rng):
    found = ef.ridges(noisy(line(0.3, 2.5), rng, 0.45), polarity="bright")
    assert np.sum(abs(turned(found.x, found.y, 0.3).imag) < 1.5) > 130


def test_the_options_select(rng):
    image = noisy(bar(X - 30, 3) - bar(X - 70, 10) + 0.3 * bar(X - 120, 3), rng, 0.01)

    def places(**options):
        found = ef.ridges(image, **options)
        assert len(ef.ridges(image, **found.options)) == len(found)
        return set(found.x.round())

    assert places() == {30, 70, 120}
    assert places(polarity="dark") == places(widths=(8, 12)) == {70}
    assert places(polarity="bright") == places(widths=(0, 5)) == {30, 120}
    assert places(min_contrast=0.5) == {30, 70}
    assert places(noise=30) == set()


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"polarity": "light"}, ValueError),
        ({"widths": 3}, TypeError),
        ({"widths": ("1", "2")}, TypeError),
        ({"widths": (4, 2)}, ValueError),
        ({"widths": (np.nan, 2)}, ValueError),
        ({"blur": -1}, ValueError),
        ({"min_contrast": np.nan}, ValueError),
    ],
)
def test_bad_options_are_named(options, error):
    with pytest.raises(error, match=next(iter(options))):
        ef.ridges(np.zeros((8, 8)), **options)


def test_colour_is_measured_in_light(rng):
    light = noisy(0.8 - 0.7 * line(0.3, 5), rng, 0.003)[..., None] * [1, 0.9, 0.7]
    image = np.uint8(np.rint(255 * srgb_encode(light)))
    found = middle(ef.ridges(image, transfer="srgb"))
    assert np.median(found.width) == pytest.approx(5, abs=0.1)
    assert np.median(found.contrast) == pytest.approx(-137, abs=8)
    assert np.median(middle(ef.ridges(image)).width) < 4.6


def test_a_mask_hides_what_is_under_it_and_its_rim_is_no_line(rng):
    mask = (abs(turned(X, Y)) > 20) & (X != 130)
    found = ef.ridges(np.where(mask, noisy(line(0.3, 3), rng), 9), mask=mask)
    assert mask[found.y.round().astype(int), found.x.round().astype(int)].all()
    assert len(found) > 110
    off = abs(turned(found.x, found.y, 0.3).imag)
    assert np.quantile(off, 0.8) < 0.05
    assert off.max() < 1


@pytest.mark.parametrize(("width", "between"), [(3, 1.1), (3, np.pi / 2), (5, 1.3), (3, 0.6)])
def test_lines_that_cross_go_straight_on(rng, width, between):
    for angle in rng.uniform(0, np.pi, 12):
        lines = [line(angle + turn, width, start=-60, stop=60) for turn in (0, between)]
        paths = ef.ridges(noisy(np.maximum(*lines), rng), polarity="bright").contours()
        assert abs(turned(*paths.junctions.T)) == pytest.approx([0], abs=1)
        assert paths.lengths == pytest.approx([120, 120], abs=5)
        assert min(np.hypot(*np.ptp([path.x, path.y], axis=1)) for path in paths) > 115


def test_a_branch_runs_on_to_its_junction(rng, tmp_path):
    image = np.maximum(line(0.3, 12, start=-60, stop=60), line(1.6, 2, start=0, stop=60))
    ridges = ef.ridges(noisy(image, rng), polarity="bright")
    paths = ridges.contours()
    branch = paths[paths.widths < 5]
    assert abs(turned(*ridges.junctions.T)) == pytest.approx([0], abs=1)
    assert sorted(branch.ends_at[0]) == [-1, 0]
    assert branch.lengths == pytest.approx([60], abs=2)
    assert label(ridges.to_mask(), np.ones((3, 3)))[1] == 1
    (feature,) = json.loads(branch.to_geojson())["features"]
    drawn = np.array(feature["geometry"]["coordinates"])
    assert np.hypot(*np.diff(drawn, axis=0).T).sum() == pytest.approx(branch.lengths[0], abs=0.1)
    assert paths.to_svg(tmp_path / "paths.svg").count("<path") == 2


def test_a_thin_line_goes_on_through_a_wide_one(rng):
    image = np.maximum(line(0.1, 14), line(0.65, 3))
    paths = ef.ridges(noisy(image, rng), polarity="bright").contours()
    assert sorted(paths.widths) == pytest.approx([3, 14], abs=1)
    assert abs(turned(*paths.junctions.T)) == pytest.approx([0], abs=2)


@pytest.mark.parametrize("width", [3, 12])
def test_a_slanted_line_stays_straight_up_to_the_border(rng, width):
    found = ef.ridges(noisy(line(0.5, width), rng))
    assert np.ptp(found.x) > SIZE - 8
    assert abs(turned(found.x, found.y, 0.5).imag).max() < 0.05 + width / 50


def test_a_branch_from_a_bend_touches_it_in_the_mask(rng):
    for angle in np.arange(0, 6, 0.7):
        ring = bar(abs(turned(X, Y)) - 30, 10)
        image = np.maximum(ring, line(angle, 6, start=30, stop=70))
        mask = ef.ridges(noisy(image, rng), polarity="bright").to_mask()
        regions = label(mask, np.ones((3, 3)))[0]
        assert np.bincount(regions[mask]).max() > 0.95 * mask.sum()


def test_a_corner_is_no_junction(rng):
    image = np.maximum(line(0.3, 3, start=0, stop=60), line(1.9, 3, start=0, stop=60))
    paths = ef.ridges(noisy(image, rng), polarity="bright").contours()
    assert (len(paths), len(paths.junctions)) == (1, 0)


def tangle(rng, shape):
    """Closed and open lines of several widths, in noise."""
    field = gaussian_filter(rng.normal(size=shape), 9)
    distance = field / np.hypot(*np.gradient(field))
    return np.float32(noisy(bar(distance, 5 + 4 * np.sin(np.arange(shape[1]) / 70)), rng, 0.05))


def test_every_point_is_in_one_path_however_the_points_are_ordered(rng):
    ridges = ef.ridges(tangle(rng, (200, 200)), polarity="bright")
    paths, shuffled = ridges.contours(), ridges[rng.permutation(len(ridges))].contours()
    for found in paths, shuffled, pickle.loads(pickle.dumps(paths)):
        assert sorted(found.indices) == list(range(len(ridges)))
        assert found.lengths.sum() == pytest.approx(paths.lengths.sum(), rel=0.1)
    none = ridges[:0]
    assert (len(none.contours()), none.junctions.shape, none.to_mask().any()) == (0, (0, 2), False)


def test_tiles_and_dask_give_the_points_of_the_whole(rng, monkeypatch):
    image = tangle(rng, (70, 3300))
    whole = ef.ridges(image)
    monkeypatch.setattr(tiling, "MOST_WHOLE_PIXELS", 0)
    tiled = ef.ridges(image)
    assert len(tiled) == len(whole) > 5000
    distance, nearest = KDTree(np.c_[whole.x, whole.y]).query(np.c_[tiled.x, tiled.y])
    assert distance.max() < 1e-3
    assert np.quantile(abs(tiled.width - whole.width[nearest]), 0.999) < 1e-3
    assert tiled.contours().lengths.sum() == pytest.approx(whole.contours().lengths.sum(), rel=0.01)

    with dask.config.set(scheduler="synchronous"):
        stack = efd.ridges(da.from_array(np.stack([image, -image]), (1, 50, 900)), polarity="both")
    assert np.array_equal(stack[0].x, tiled.x)
    assert np.array_equal(stack[0].width, tiled.width)
    assert stack[1].contrast.sum() == pytest.approx(-tiled.contrast.sum(), rel=0.01)


def test_loops_come_in_one_order_whatever_the_threads(rng):
    y, x = np.mgrid[:300, :600]
    image = noisy(bar(np.hypot(x % 50 - 25, y % 50 - 25) - 15, 3), rng)
    alone = ef.ridges(image, polarity="bright", threads=1)
    assert alone.contours().closed.sum() >= 72
    for _ in range(3):
        assert np.array_equal(ef.ridges(image, polarity="bright", threads=3).x, alone.x)


def test_map_gives_each_image_its_own_result(rng):
    images = [tangle(rng, (90, 300)) for _ in range(3)]
    for image, found in zip(images, ef.map(ef.ridges, images, threads=2), strict=True):
        assert np.array_equal(found.x, ef.ridges(image, threads=1).x)


def test_the_shipped_manifold_is_a_manifold_of_bars():
    profile = bar(np.arange(-6, 7) - 0.3, 4, 1)
    found = ef.Manifold.builtin("ridges").project(profile.reshape(1, 1, -1)).parameters
    assert found["centre"] == pytest.approx([0.3], abs=0.08)
    assert found["spread"] == pytest.approx([np.sqrt(17 / 12 + 1)], rel=0.08)
