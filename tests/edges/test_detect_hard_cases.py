"""Neighbours, soft edges, colour and gamma, under default settings."""

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.spatial import cKDTree
from scipy.special import ndtr

import edgefold as ef
from tests.scenes import Disc, Line, inside, picture, rms, srgb_decode, srgb_encode, wrap

DIRECTIONS = [0, 0.35, np.pi / 4, 1.9]


def steps(direction, blur, heights_at, size=64):
    """Parallel steps, given as {distance: height}."""
    line = Line(direction, size=size)
    return line, picture(
        lambda x, y: sum(
            h * ndtr((line.distance(x, y) - at) / blur) for at, h in heights_at.items()
        ),
        size,
    )


def assert_each_once(edges, line, places, tolerance, margin=8):
    edges = inside(edges, margin)
    distance = line.distance(edges.x, edges.y)
    nearest = abs(distance[:, None] - places).argmin(axis=1)
    for k, place in enumerate(places):
        some = edges[nearest == k]
        assert abs(distance[nearest == k].mean() - place) < tolerance
        assert abs(distance[nearest == k] - place).max() < 10 * tolerance
        gaps = np.diff(np.sort(some.x * np.sin(line.direction) + some.y * np.cos(line.direction)))
        assert len(some) > 0.5 * (line.size - 2 * margin)
        assert 0.95 < gaps.mean() < 1.5
        assert gaps.max() < 3
    return edges


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("width", "tolerance"), [(3, 0.07), (4, 0.03), (5, 0.03), (7, 0.03)])
def test_bars(rng, direction, sign, width, tolerance):
    line, image = steps(direction, 0.8, {0: sign, width: -sign})
    edges = assert_each_once(
        ef.detect(image + rng.normal(0, 0.004, image.shape)), line, [0, width], tolerance
    )
    assert np.median(edges.blur) == pytest.approx(0.8, abs=0.06)
    assert np.median(edges.contrast) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_a_clean_8_bit_bar_is_not_taken_for_noise(direction):
    line, image = steps(direction, 0.8, {0: 128, 3: -128}, 96)
    edges = assert_each_once(ef.detect((64 + image).round()), line, [0, 3], 0.07)
    assert edges.noise < 0.5


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize(
    "heights_at", [{0: 1, 4.5: 1}, {0: 1, 4: -0.5}, {-10: 1, -5: 1, 0: 1, 5: 1, 10: 1}]
)
def test_staircases_and_uneven_bars(rng, direction, heights_at):
    line, image = steps(direction, 0.8, heights_at, 96)
    assert_each_once(
        ef.detect(image + rng.normal(0, 0.004, image.shape)), line, list(heights_at), 0.045, 12
    )


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize(
    ("spoil", "tolerance"),
    [
        pytest.param(lambda image: image + 0.01 * np.arange(64), 0.05, id="shading"),
        pytest.param(
            lambda image: 2 * image - gaussian_filter(image, 1.5, mode="nearest"), 0.05, id="halo"
        ),
        pytest.param(lambda image: np.minimum(image, 0.8), 0.35, id="clipped"),
    ],
)
def test_a_spoilt_edge_is_neither_lost_nor_doubled(rng, direction, spoil, tolerance):
    line = Line(direction)
    edges = ef.detect(spoil(line.image() + rng.normal(0, 0.004, (64, 64))))
    assert_each_once(edges, line, [0], tolerance)


def test_corners_and_junctions_keep_their_arms(rng):
    image = picture(lambda x, y: ndtr(x - 30.3) * (1 + ndtr(y - 33.6)), 64)
    edges = ef.detect(image + rng.normal(0, 0.004, image.shape))
    arms = [(30.3, y) for y in range(64)] + [(x, 33.6) for x in range(34, 64)]
    assert cKDTree(np.column_stack([edges.x, edges.y])).query(arms)[0].max() < 1.2
    far = edges[np.hypot(edges.x - 30.3, edges.y - 33.6) > 6]
    assert np.minimum(abs(far.x - 30.3), abs(far.y - 33.6)).max() < 0.05
    assert len(edges) < 64 + 34 + 2
    assert edges.position_std.max() > 5 * np.median(far.position_std)


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("blur", [2.3, 2.5, 2.8, 4, 8])
def test_soft_edges_are_found_once(rng, direction, blur):
    line = Line(direction, blur, size=128)
    edges = assert_each_once(
        ef.detect(line.image() + rng.normal(0, 0.01, (128, 128))), line, [0], 0.04, 16
    )
    assert rms(edges.blur / blur - 1) < 0.05


def test_soft_edges_that_no_step_fits(rng):
    y, x = np.mgrid[:96, :96]
    square = gaussian_filter(1.0 * (np.maximum(abs(x - 48), abs(y - 48)) < 18), 4)
    edges = ef.detect(square + rng.normal(0, 0.01, square.shape))
    assert 100 < len(edges) < 140
    assert np.median(np.maximum(abs(edges.x - 48), abs(edges.y - 48))) == pytest.approx(
        17.5, abs=0.3
    )

    defocused = ndtr((x - 40 - 0.2 * y) / (0.5 + y / 16))
    edges = ef.detect(defocused + rng.normal(0, 0.005, square.shape))
    assert len(set(edges.y)) == len(edges) > 92
    assert np.median(abs(edges.x - 40 - 0.2 * edges.y)) < 0.06


@pytest.mark.parametrize(("radius", "blur"), [(8, 3.5), (12, 4)])
def test_a_small_soft_disc_is_round(rng, radius, blur):
    for centre in rng.uniform(44, 52, (8, 2)):
        disc = Disc(radius, blur, *centre)
        edges = ef.detect(disc.image() + rng.normal(0, 0.005, (96, 96)))
        assert len(edges) > 4.5 * radius
        assert np.ptp(disc.distance(edges.x, edges.y)) < 0.55


@pytest.mark.parametrize("turn", np.arange(0.1, 1.5, 0.2))
def test_a_soft_corner_does_not_bend_its_sides(turn):
    def turned(x, y):
        x, y = x - 79.7, y - 80.2
        return abs(x * np.cos(turn) + y * np.sin(turn)), abs(y * np.cos(turn) - x * np.sin(turn))

    square = picture(lambda x, y: np.prod(ndtr((40 - np.array(turned(x, y))) / 3.5), axis=0), 160)
    edges = ef.detect(square)
    along, across = np.sort(turned(edges.x, edges.y), axis=0)
    assert abs(across[along < 28] - 40).max() < 0.5


@pytest.mark.parametrize("sign", [1, -1])
def test_a_small_spot_curves_toward_its_centre(rng, sign):
    spot = picture(lambda x, y: np.exp(-((x - 20.3) ** 2 + (y - 19.6) ** 2) / 2), 40)
    edges = ef.detect(sign * spot + rng.normal(0, 0.005, spot.shape))
    assert len(edges) > 5
    assert np.median(sign * edges.curvature) > 0.3


def test_scattered_holes_do_not_hide_a_soft_edge(rng):
    line = Line(0.35, 5, size=128)
    image = line.image() + rng.normal(0, 0.005, (128, 128))
    edges = ef.detect(np.where(rng.random(image.shape) < 0.01, np.nan, image))
    assert len(edges) > 0.9 * len(ef.detect(image)) > 100
    assert np.median(abs(line.distance(edges.x, edges.y))) < 0.1


def test_no_point_lies_outside_the_image(rng):
    image = (np.arange(64) > 0) + rng.normal(0, 0.01, (64, 64))
    assert (abs(ef.detect(image).x - 0.5) < 1).all()


def test_soft_and_sharp_in_one_image_out_to_the_border(rng):
    image = Line(0, 6, -30, 128).image() + Line(0, 0.6, 30, 128).image()
    edges = ef.detect(image + rng.normal(0, 0.01, image.shape))
    for side, blur in ((edges.x < 64, 6), (edges.x > 64, 0.6)):
        np.testing.assert_array_equal(np.sort(edges.y[side]), np.arange(128))
        assert np.median(edges.blur[side]) == pytest.approx(blur, rel=0.03)


@pytest.mark.parametrize("order", [1, -1], ids=["RGB", "BGR"])
@pytest.mark.parametrize("step", [(160, -81.5, 0), (120, 0, -120), (-50, -60, -70)])
def test_colour(rng, order, step):
    disc, step = Disc(30), np.array(step)[::order]
    edges = ef.detect(120 + disc.image()[..., None] * step + rng.normal(0, 1, (96, 96, 3)))
    assert len(edges) == pytest.approx(170, abs=3)
    assert rms(disc.distance(edges.x, edges.y)) < 0.015
    assert np.median(edges.contrast) == pytest.approx(rms(step), rel=0.01)
    assert edges.noise == pytest.approx(1, rel=0.1)
    luma, bright_inside = step @ [0.299, 0.587, 0.114], set(edges.curvature > 0)
    assert len(bright_inside) == 1
    assert abs(luma) < 1 or bright_inside == {luma > 0}


def test_colour_noise_is_no_edge(rng):
    assert len(ef.detect(rng.normal(size=(500, 500, 3)))) < 10


@pytest.mark.parametrize("tint", [[1], [1, 0.5, 0.1]], ids=["grey", "colour"])
@pytest.mark.parametrize("blur", [1, 2.3, 4, 6])
@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535), ("f4", 1), ("f8", 255)])
def test_srgb(tint, blur, dtype, white):
    disc = Disc(30, blur)
    codes = white * srgb_encode(0.02 + 0.9 * disc.image()[..., None] * tint)
    edges = ef.detect((codes + 0.5 * (dtype[0] == "u")).astype(dtype), transfer="srgb")
    assert abs(disc.distance(edges.x, edges.y).mean()) < 0.02 * blur
    assert np.median(edges.blur) == pytest.approx(blur, rel=0.03)
    step = rms(codes[48, 48] - codes[0, 0])
    assert np.median(edges.contrast) == pytest.approx(step, rel=max(0.03, 0.007 * blur))


@pytest.mark.parametrize("channel", [0, 1, 2])
def test_a_faint_step_in_the_dark_channel_of_a_bright_colour_is_found(channel):
    disc = Disc(30.0, 1.0)
    dark, lighter = srgb_decode(np.array([5, 21]) / 255)
    light = np.full((*disc.image().shape, 3), 0.95)
    light[..., channel] = dark + (lighter - dark) * disc.image()
    edges = ef.detect(np.uint8(255 * srgb_encode(light) + 0.5), transfer="srgb", min_contrast=5)
    assert len(edges) == pytest.approx(4 * np.sqrt(2) * 30, rel=0.05)
    assert np.median(edges.contrast) == pytest.approx(16 / np.sqrt(3), rel=0.1)


def test_a_file_is_read_in_the_encoding_that_it_declares(tmp_path):
    disc, path = Disc(30), tmp_path / "disc.jpg"
    Image.fromarray(np.uint8(255 * srgb_encode(0.02 + 0.9 * disc.image()) + 0.5)).save(
        path, quality=100
    )
    declared, overruled = ef.detect(path), ef.detect(path, transfer="linear")
    assert declared.options["transfer"] == "srgb"
    assert abs(disc.distance(declared.x, declared.y).mean()) < 0.02
    assert disc.distance(overruled.x, overruled.y).mean() > 0.3


def test_filled_in_chains_do_not_cut_a_chessboard_s_corners(rng):
    y, x = np.mgrid[:96, :128]
    board = gaussian_filter((x // 16 + y // 16) % 2 * 1.0, 1) + rng.normal(0, 0.01, x.shape)
    edges = ef.detect(board, scale=2)
    assert len(edges) > 900
    assert np.minimum(*(abs(wrap(at + 0.5, 16)) for at in (edges.x, edges.y))).max() < 1


def test_a_faint_edge_between_the_levels_of_a_clean_drawing():
    """The sample sees only bars of 0, 0.01 and 1, which look like 100 levels."""
    y, x = np.mgrid[:1500, :2000]
    image = np.where(x >= 700, x // 5 % 2, 0.01 * (x // 7 % 2) * (y >= 600) * (x < 500))
    radius = np.hypot(x - 333, y - 217)
    image += 0.003 * ndtr((9 - radius) / 0.7) * (radius < 13)
    assert ef.detect(image).noise > 0.002
    edges = ef.detect(image, noise=0, min_contrast=0.001)
    radii = np.hypot(edges.x - 333, edges.y - 217)
    assert np.sum(radii < 12) > 45
    assert radii[radii < 12].std() < 0.015
