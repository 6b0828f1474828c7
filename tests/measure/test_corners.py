"""Corners against rendered geometry and cv2.cornerSubPix."""

import pickle

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import edgefold as ef
from bench.chessboard import Chessboard, score
from tests.scenes import Disc, Line, blobs

TIP = 47.3, 48.6


def wedge(opening, turn, blur, size=96, fine=5):
    """A bright sector with its tip at TIP."""
    y, x = (np.mgrid[: size * fine, : size * fine] + 0.5) / fine - 0.5
    sides = [
        (fine * ((x - TIP[0]) * np.cos(a) + (y - TIP[1]) * np.sin(a)) + 0.5).clip(0, 1)
        for a in np.radians([turn, turn + 180 - opening])
    ]
    light = gaussian_filter(sides[0] * sides[1], blur * fine, mode="nearest")
    return light.reshape(size, fine, size, fine).mean(axis=(1, 3))


def noisy(image, rng, sigma=0.01):
    return image + rng.normal(0, sigma, image.shape)


@pytest.mark.parametrize(
    "board",
    [
        Chessboard(6, 0.5, 8),
        Chessboard(8, 0.7, 2, slant=1),
        Chessboard(12, 1, 5, slant=1),
        Chessboard(20, 0.4, 2, slant=0.5),
        Chessboard(20, 1.5, 15),
        Chessboard(36, 4, 3, slant=0.5),
    ],
    ids=str,
)
def test_a_chessboard_has_each_corner_once_and_as_precisely_as_opencv(board):
    result = score(board)
    assert (result.missed, result.extra) == (0, 0)
    assert result.error < result.opencv_error


@pytest.mark.parametrize("opening", [40, 60, 90, 135])
@pytest.mark.parametrize("blur", [0.6, 1.5, 4])
def test_an_l_corner_is_at_its_tip_whatever_the_blur(opening, blur, rng):
    found = ef.corners(noisy(wedge(opening, rng.uniform(0, 360) + opening, blur), rng, 0.005))
    assert len(found) == 1
    assert np.hypot(found.x - TIP[0], found.y - TIP[1]) < 0.04 + 0.08 * blur
    assert found.scale == pytest.approx(np.hypot(blur, 12**-0.5), rel=0.1)


def test_a_t_junction(rng):
    found = ef.corners(noisy(wedge(70, 20, 1) + 0.5 * wedge(110, 310, 1), rng))
    assert np.hypot(found.x - TIP[0], found.y - TIP[1]) == pytest.approx([0], abs=0.08)


@pytest.mark.parametrize("sigma", [0, 0.01, 0.1])
def test_lines_and_discs_have_no_corners(sigma, rng):
    lines = [Line(direction, blur) for direction in (0, 0.1, 0.8, 2) for blur in (0.4, 2)]
    discs = [Disc(radius, blur) for radius in (8, 15, 25, 40) for blur in (0.5, 2)]
    counts = {scene: len(ef.corners(noisy(scene.image(), rng, sigma))) for scene in lines + discs}
    assert {scene for scene, count in counts.items() if count} == set()


@pytest.mark.parametrize("axes", [(100, 50), (60, 40)])
def test_an_ellipses_ends_are_no_corners_from_afar(axes, rng):
    y, x = np.mgrid[-100:100, -150:150]
    ellipse = np.hypot((x + 0.3 * y) / axes[0], y / axes[1]) < 1
    assert len(ef.corners(noisy(gaussian_filter(1.0 * ellipse, 1), rng))) == 0


def test_noise_and_tiny_or_empty_images_have_no_corners(rng):
    images = [rng.normal(size=shape) for shape in ((600, 600), (1, 1), (8, 8), (3, 90))]
    images += [gaussian_filter(images[0], 0.6), rng.poisson(0.3, (200, 200))]
    images += [np.zeros((40, 40)), np.full((40, 40), np.nan)]
    assert [len(ef.corners(image)) for image in images] == [0] * len(images)


def test_missing_pixels_hide_a_corner_and_add_none():
    image = np.zeros((80, 80))
    image[20:60, 20:60] = 1
    mask = np.ones(image.shape, bool)
    mask[45:70, 45:70] = False
    for found in ef.corners(image, mask=mask), ef.corners(np.where(mask, image, np.nan)):
        points = sorted(zip(found.x.round(1), found.y.round(1), strict=True))
        assert points == [(19.5, 19.5), (19.5, 59.5), (59.5, 19.5)]


@pytest.mark.parametrize("gain", [1e-20, 1e20])
def test_gain_changes_only_the_strength(gain, rng):
    image = noisy(wedge(90, 10, 1), rng)
    plain, scaled = ef.corners(image), ef.corners(gain * (image + 3))
    assert scaled.x == pytest.approx(plain.x, abs=1e-3)
    assert scaled.strength / gain == pytest.approx(plain.strength, rel=1e-3)


def test_results_are_ordered_frozen_and_the_same_for_any_thread_count(rng):
    image = blobs(rng, 200, 200)
    found = ef.corners(image, threads=1)
    assert pickle.dumps(found) == pickle.dumps(ef.corners(image, threads=3))
    assert (np.diff(found.strength) <= 0).all()
    best = pickle.loads(pickle.dumps(found[:5]))
    assert repr(best) == "<Corners: 5 in 200 x 200 px>"
    assert not best.x.flags.writeable
