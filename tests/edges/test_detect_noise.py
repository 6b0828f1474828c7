"""Real kinds of noise are no edges, and patterns and texture are no noise."""

import io

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import convolve, gaussian_filter, zoom
from scipy.special import ndtr

import edgefold as ef
from edgefold import _core
from tests.scenes import blobs

Y, X = np.mgrid[:480, :640]
RIM_POINTS = 12 * 4 * np.sqrt(2) * 40


def from_rims(x, y):
    return np.hypot(x % 160 - 80.3, y % 160 - 79.6) - 40


DISCS = ndtr(-from_rims(X, Y))


def to_bytes(values):
    return np.rint(values).clip(0, 255).astype(np.uint8)


def jpeg(image, quality):
    file = io.BytesIO()
    Image.fromarray(to_bytes(image)).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def demosaiced(image):
    """Bilinearly, from a Bayer mosaic."""
    sites = Y % 2 + X % 2  # red, green and blue
    square, cross = np.outer([1, 2, 1], [1, 2, 1]), np.array([[0, 1, 0], [1, 4, 1], [0, 1, 0]])
    planes = [
        convolve(image * (sites == k), taps / 4, mode="mirror")
        for k, taps in enumerate([square, cross, square])
    ]
    return to_bytes(np.dstack(planes))


def enlarged(image, times):
    return to_bytes(zoom(image[: 480 // times, : 640 // times], times))


def assert_the_rims_and_little_else(edges):
    on_rim = abs(from_rims(edges.x, edges.y)) < 2
    assert on_rim.sum() == pytest.approx(RIM_POINTS, rel=0.03)
    assert (~on_rim).sum() < 30


CORRELATED = {
    "jpeg 75": lambda noise: jpeg(120 + 2 * noise, 75),
    "jpeg 50": lambda noise: jpeg(120 + 4 * noise, 50),
    "demosaiced": lambda noise: demosaiced(120 + 4 * noise),
    "enlarged twice": lambda noise: enlarged(120 + 3 * noise, 2),
    "enlarged thrice": lambda noise: enlarged(120 + 3 * noise, 3),
    "blurred floats": lambda noise: gaussian_filter(noise, 1),
}


@pytest.mark.parametrize("kind", CORRELATED)
def test_correlated_noise_has_no_edges(rng, kind):
    assert len(ef.detect(CORRELATED[kind](rng.normal(size=X.shape)))) < 30


@pytest.mark.parametrize("kind", CORRELATED)
@pytest.mark.parametrize("method", ["single", "adaptive"])
def test_correlated_noise_has_no_orientation(rng, kind, method):
    p = ef.orientation(CORRELATED[kind](rng.normal(size=X.shape)), method=method).p_value
    assert 0.05 < np.mean(p < 0.1) < 0.16
    assert np.mean(p < 0.01) < 0.035


def test_faint_stripes_do_not_pass_for_correlated_noise(rng):
    noise = rng.normal(size=X.shape)
    fields = [ef.orientation(noise + size * np.sin(0.7 * X + 0.3 * Y)) for size in (0, 0.3)]
    plain, striped = (np.log(f.p_value) / np.log1p(-(f.coherence**2)) for f in fields)
    assert np.median(striped) == pytest.approx(np.median(plain), rel=0.01)


def test_noise_is_that_of_the_gradient(rng):
    def gradient(image):
        taps = np.array([1, 4, 6, 4, 1]) / 16
        return np.gradient(convolve(image, np.outer(taps, taps)))[0].std()

    white = rng.normal(size=X.shape)
    blurred = gaussian_filter(white, 0.8)
    assert ef.detect(blurred).noise == pytest.approx(gradient(blurred) / gradient(white), rel=0.05)


@pytest.mark.parametrize("camera", [demosaiced, lambda image: jpeg(image, 75)])
def test_faint_parts_in_correlated_noise(rng, camera):
    assert_the_rims_and_little_else(ef.detect(camera(100 + 15 * DISCS + rng.normal(0, 2, X.shape))))


@pytest.mark.parametrize(("sigma", "contrast"), [(0, 3), (0.5, 3), (1, 5)])
def test_parts_of_a_few_levels(rng, sigma, contrast):
    image = to_bytes(100 + contrast * DISCS + rng.normal(0, sigma, X.shape))
    assert_the_rims_and_little_else(ef.detect(image))


@pytest.mark.parametrize(
    "sigma",
    [
        np.where(X < 330, 2, 8),
        np.where(X < 70, 1, 8),
        np.where((X < 330) & (Y < 250), 8, 2),
        2 + 4 * ((X - 320) ** 2 + (Y - 240) ** 2) / 400**2,
    ],
    ids=["halves", "a quiet strip", "a loud quarter", "corners"],
)
def test_noise_that_varies_with_place(rng, sigma):
    assert_the_rims_and_little_else(ef.detect(60 + 130 * DISCS + sigma * rng.normal(size=X.shape)))


def test_the_quiet_part_keeps_its_faint_edges(rng):
    edges = ef.detect(10 * DISCS + np.where(X < 400, 1, 8) * rng.normal(size=X.shape))
    assert np.sum(edges.x < 320) == pytest.approx(RIM_POINTS / 2, rel=0.03)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("dark", "bright"), [(2, 20), (5, 200), (100, 5000)])
def test_noise_that_grows_with_brightness(rng, dark, bright, sign):
    assert_the_rims_and_little_else(ef.detect(sign * rng.poisson(dark + bright * DISCS)))


@pytest.mark.parametrize("store", [np.float32, to_bytes, lambda image: jpeg(image, 85)])
def test_a_noiseless_legend_says_nothing_of_the_scene(rng, store):
    image = 130 * DISCS + np.where(X < 480, rng.normal(60, 10, X.shape), 0.25 * Y)
    edges = ef.detect(store(image))
    assert_the_rims_and_little_else(edges[abs(edges.x - 480) > 4])


@pytest.mark.parametrize("fill", [0, -9999, -3.4e38])
def test_a_fill_value_hides_nothing_far_from_it(rng, fill):
    image = np.where(X < 13, fill, 30 + 0.05 * DISCS + rng.normal(0, 0.002, X.shape))
    edges = ef.detect(image.astype(np.float32))
    assert_the_rims_and_little_else(edges[edges.x > 16])


def test_a_lamp_hides_nothing_far_from_it(rng):
    lamp = 40_000 * ndtr(25 - np.hypot(X - 160, Y - 160))
    edges = ef.detect(500 + 300 * DISCS + lamp + rng.normal(0, 10, X.shape))
    assert_the_rims_and_little_else(edges[np.hypot(edges.x - 160, edges.y - 160) > 30])


@pytest.mark.parametrize("turn", [0, 0.4])
def test_a_grating_is_no_noise(rng, turn):
    across = X * np.cos(turn) + Y * np.sin(turn) + 0.3
    edges = ef.detect(90 * np.tanh(3 * np.sin(across * np.pi / 3)) + rng.normal(0, 2, X.shape))
    assert len(edges) == pytest.approx(X.size * np.cos(turn) / 3, rel=0.03)


@pytest.mark.parametrize("side", [6, 8])
def test_a_chessboard_is_no_noise(rng, side):
    board = gaussian_filter(180.0 * ((X // side + Y // side) % 2), 0.8)
    edges = ef.detect(board + rng.normal(0, 2, X.shape))
    assert edges.noise < 10
    assert len(edges) > 1.1 * X.size / side


@pytest.mark.parametrize(
    ("pattern", "sigma"),
    [
        (ndtr(2 - np.hypot((0.95 * X + 0.31 * Y) % 12 - 6, (0.95 * Y - 0.31 * X) % 12 - 6)), 0.05),
        (np.sin(0.6 * X) * np.sin(0.6 * Y), 0.01),
        (ndtr(8 - np.hypot(X - 12, Y - 12))[:24, :24], 0.05),
    ],
    ids=["dots", "egg box", "a disc that fills the image"],
)
def test_a_pattern_with_a_gaussian_histogram_is_no_noise(rng, pattern, sigma):
    image = pattern + rng.normal(0, sigma, pattern.shape)
    assert len(ef.detect(image)) > 0.95 * len(ef.detect(image, noise=sigma)) > 0


def test_a_patch_of_texture_is_no_noise(rng):
    inside = (abs(X - 300) < 90) & (abs(Y - 200) < 90)
    edges = ef.detect(
        60 * inside * gaussian_filter(rng.normal(size=X.shape), 1.5) + rng.normal(size=X.shape)
    )
    assert edges.noise == pytest.approx(1, rel=0.05)
    assert len(edges) > 0.1 * inside.sum()


def test_blotches_beside_a_part_that_the_first_sample_misses(rng):
    """As video compression leaves them: clean blocks, one level apart."""
    blotches = np.kron(rng.choice([-1, 0, 1], (68, 120), p=[0.1, 0.8, 0.1]), np.ones((16, 16)))
    lattice = _core.sample_lattice(*blotches.shape, 0)
    cy, cx = (np.mean(starts[4:6]) + 7.5 for starts in (lattice.tops, lattice.lefts))
    y, x = np.ogrid[:1088, :1920]
    edges = ef.detect(to_bytes(200 + blotches - 150 * ndtr(20 - np.hypot(x - cx, y - cy))))
    assert len(edges) == pytest.approx(4 * np.sqrt(2) * 20, rel=0.05)


def test_flips_turns_and_crops_keep_the_count(rng):
    """Many of the edges are faint enough for the count to follow the noise."""
    scene = 0.3 * blobs(rng, 480, 640) * (abs(X - 320) < 180) * (abs(Y - 240) < 180)
    image = jpeg(100 + scene + rng.normal(0, 3, X.shape), 85)
    forms = image, image[:, ::-1], np.rot90(image), image[1:, 1:], image[3:, 2:]
    counts = [len(ef.detect(form)) for form in forms]
    assert min(counts) > 5000
    assert np.ptp(counts) < 0.02 * np.mean(counts)
