"""Corners against rendered geometry and cv2.cornerSubPix."""

import pickle

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, uniform_filter1d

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


def poor_photograph(rng, white, shake, turn):
    """A board of 28 px squares that clips at 255, smeared along x, and its inner corners."""
    y, x = (np.mgrid[:480, :480] + 0.5) / 4 - 0.5
    place = (x + 1j * y - (60.3 + 59.8j)) * np.exp(-1j * turn) / 28
    light = gaussian_filter((np.floor(place.real) + np.floor(place.imag)) % 2, 3.2)
    light = uniform_filter1d(light.reshape(120, 4, 120, 4).mean(axis=(1, 3)), shake)
    u, v = np.mgrid[-1:2, -1:2].reshape(2, -1)
    truth = 60.3 + 59.8j + 28 * np.exp(1j * turn) * (u + 1j * v)
    return noisy(20 + (white - 20) * light, rng, 2).clip(0, 255).astype(np.uint8), truth


@pytest.mark.parametrize(
    ("white", "shake", "turn"), [(640, 1, 0.2), (1200, 1, 0.5), (200, 11, 0.2), (400, 9, 0.7)]
)
def test_overexposed_and_shaken_boards_have_each_corner_once(white, shake, turn, rng):
    image, truth = poor_photograph(rng, white, shake, turn)
    found = ef.corners(image)
    distance = abs((found.x + 1j * found.y)[:, None] - truth)
    assert (distance < 10).sum(axis=0).tolist() == [1] * 9
    assert distance.min(axis=0).max() < 0.2
    refined = ef.corners(image, near=np.column_stack([truth.real, truth.imag]).round() + 1)
    assert abs(refined.x + 1j * refined.y - truth).max() < 0.2


@pytest.mark.parametrize("gap", [7, 11, 15.5])
@pytest.mark.parametrize(("opening", "blur"), [(60, 0.6), (90, 1.2)])
def test_opposed_tips_are_two_corners_and_no_crossing(opening, blur, gap, rng):
    y, x = (np.mgrid[:384, :384] + 0.5) / 4 - 0.5
    middle, axis, half = complex(*TIP), np.exp(0.3j), np.radians(opening / 2)
    z = (x + 1j * y - middle) / axis
    depth = (abs(z.real) - gap / 2) * np.sin(half) - abs(z.imag) * np.cos(half)
    dark = gaussian_filter((4 * depth + 0.5).clip(0, 1), 4 * blur)
    found = ef.corners(noisy(1 - dark.reshape(96, 4, 96, 4).mean(axis=(1, 3)), rng))
    places = np.sort((found.x + 1j * found.y - middle) / axis)
    assert places[abs(places) < 20] == pytest.approx([-gap / 2, gap / 2], abs=0.2)


def test_near_gives_a_row_for_each_point_in_order(rng):
    board = Chessboard(20, 1, 3, slant=0.5)
    truth = rng.permutation(board.corners(margin=8))
    rough = np.float32(truth + rng.uniform(-2, 2, truth.shape))[:, None]  # as OpenCV gives them
    found = ef.corners(board.render(), near=rough, threads=1)
    assert np.hypot(found.x - truth[:, 0], found.y - truth[:, 1]).max() < 0.1
    assert found.scale == pytest.approx(np.hypot(1, 12**-0.5), rel=0.15)
    searched = ef.corners(board.render())
    assert np.median(found.strength) == pytest.approx(np.median(searched.strength), rel=0.02)
    assert pickle.dumps(found) == pickle.dumps(ef.corners(board.render(), near=rough, threads=3))


@pytest.mark.parametrize("blur", [0.6, 4])
def test_near_gives_nan_where_there_is_no_corner(blur, rng):
    image = noisy(wedge(90, 0, blur), rng, 0.005)
    on_a_side, too_far, flat = (TIP[0], 80), (TIP[0] + 9, TIP[1] + 9), (10, 10)
    nowhere = [(-50, 3), (1e300, 0), (np.nan, 4), (5, np.inf), (95.9, -0.9)]
    found = ef.corners(image, near=[(48, 50), on_a_side, too_far, flat, *nowhere])
    assert np.hypot(found.x[0] - TIP[0], found.y[0] - TIP[1]) < 0.04 + 0.08 * blur
    assert np.isnan(list(found[1:].to_dict().values())).all()
    hidden = np.ones(image.shape, bool)
    hidden[20:75, 20:75] = False
    assert np.isnan(ef.corners(image, near=[TIP], mask=hidden).x).all()
    assert len(ef.corners(image, near=[])) == 0


def test_near_refuses_what_is_not_a_list_of_points():
    with pytest.raises(ValueError, match=r"near must have the shape \(n, 2\).*got \(2, 3\)"):
        ef.corners(np.zeros((9, 9)), near=np.zeros((2, 3)))
    with pytest.raises(TypeError, match="near must be an array of"):
        ef.corners(np.zeros((9, 9)), near="corners.csv")


def test_noise_is_judged_where_the_corner_is(rng):
    """Photon noise: faint corners in the dark are found, and the bright half has none."""
    light = np.full((256, 256), 20.0)
    light[:, 128:] = np.linspace(20, 2000, 128)
    light[100:140, 40:80] = 120
    found = ef.corners(rng.poisson(gaussian_filter(light, 0.8)))
    assert abs(found.x - 59.5) == pytest.approx([20] * 4, abs=0.5)
    assert abs(found.y - 119.5) == pytest.approx([20] * 4, abs=0.5)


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
