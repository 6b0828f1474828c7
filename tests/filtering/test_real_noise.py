"""denoise, with no options, on each kind of noise; and what it must not lose."""

import io

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.special import ndtr
from skimage import data

import edgefold as ef
from tests.scenes import rms

Y, X = np.mgrid[:256, :384]
DISCS = 60 + 140 * ndtr(36 - np.hypot(X % 128 - 64.3, Y % 128 - 63.6))


def share_left(noisy, clean, where=..., **options):
    result = ef.denoise(noisy, dtype=float, **options)
    return rms((result - clean)[where]) / rms((noisy - clean)[where])


def spots(rng):
    return 0.02 + 300 * gaussian_filter(1.0 * (rng.random(X.shape) < 0.001), 2.5)


def test_white_noise_on_a_photograph_that_was_not_trained_on(rng):
    clean = data.moon()[:256].astype(float)
    noisy = clean + rng.normal(0, 10, clean.shape)
    tuned = min(rms(gaussian_filter(noisy, sigma) - clean) for sigma in (0.7, 1, 1.5, 2))
    assert rms(ef.denoise(noisy) - clean) < 0.9 * tuned


def test_photon_noise_goes_from_dark_and_bright_alike(rng):
    clean = DISCS - 55
    noisy = rng.poisson(clean)
    assert share_left(noisy, clean, clean < 6) < 0.25
    assert share_left(noisy, clean, clean > 140) < 0.25


def test_photon_noise_of_spots_on_a_dark_ground(rng):
    clean = 3 * spots(rng)
    assert share_left(rng.poisson(clean), clean) < 0.6


@pytest.mark.parametrize(("blur", "peak"), [(1.5, 30), (2.5, 30), (2.5, 200), (5, 2000)])
@pytest.mark.parametrize("colour", [1, [1, 1, 1], [0, 1, 0]])
def test_photon_noise_of_spots_on_a_black_ground(rng, blur, peak, colour):
    light = gaussian_filter(1.0 * (rng.random(X.shape) < 0.0005), blur)
    clean = np.multiply.outer(peak * 2 * np.pi * blur**2 * light, colour)
    assert share_left(rng.poisson(clean), clean) < 0.75


def test_even_noise_that_is_clipped_at_black_is_not_taken_for_photons(rng):
    texture = 150 + gaussian_filter(rng.normal(0, 35, X.shape), 1)
    clean = ndtr(50 - np.hypot(X - 190, Y - 130)) * texture
    noisy = (clean + rng.normal(0, 2, X.shape)).round().clip(0)
    assert share_left(noisy, clean, clean > 100) < 1.1


def test_correlated_noise(rng):
    noise = gaussian_filter(rng.normal(0, 25, X.shape), 0.8)
    assert share_left(DISCS + noise, DISCS) < 0.45


def test_noise_that_was_compressed(rng):
    file = io.BytesIO()
    Image.fromarray(np.uint8(DISCS + rng.normal(0.5, 10, X.shape))).save(file, "JPEG", quality=75)
    assert share_left(np.asarray(Image.open(file)), DISCS) < 0.35


def test_noise_that_differs_by_place(rng):
    noisy = DISCS + rng.normal(0, 3 + X / 16)
    assert share_left(noisy, DISCS, X < 100) < 0.3
    assert share_left(noisy, DISCS, X > 284) < 0.25


def test_noise_that_jumps_from_one_part_to_the_other(rng):
    noisy = DISCS + rng.normal(0, np.where(X < 192, 3, 20))
    assert share_left(noisy, DISCS, X < 160) < 0.3
    assert share_left(noisy, DISCS, X > 224) < 0.25


def test_noise_does_not_leak_into_a_quiet_or_empty_channel(rng):
    clean = np.dstack([DISCS, DISCS[::-1, ::-1] / 2, 0 * X])
    result = ef.denoise(clean + rng.normal(0, [25, 2, 0], clean.shape))
    assert rms((result - clean)[..., 0]) < 5
    assert rms((result - clean)[..., 1]) < 0.7
    assert not result[..., 2].any()


def test_a_noiseless_legend_does_not_switch_it_off(rng):
    legend = np.tile(np.linspace(255, 0, 256)[:, None], 96)
    result = ef.denoise(np.hstack([DISCS + rng.normal(0, 10, X.shape), legend]))
    assert rms(result[:, :360] - DISCS[:, :360]) < 2.5
    assert rms(result[:, 400:] - legend[:, 16:]) < 0.5


@pytest.mark.parametrize("share", [0.05, 0.15])
def test_scattered_holes_do_not_switch_it_off(rng, share):
    noisy, holes = DISCS + rng.normal(0, 10, X.shape), rng.random(X.shape) < share
    assert share_left(np.where(holes, np.nan, noisy), DISCS, ~holes) < 0.25
    masked = ef.denoise(np.where(holes, 1e9, noisy), mask=~holes)
    assert rms((masked - DISCS)[~holes]) < 2.5
    assert (masked[holes] == 1e9).all()


def test_a_given_sigma_serves_colour_whose_noise_cannot_be_measured(rng):
    clean = np.dstack([DISCS, DISCS / 2, 255 - DISCS])
    noisy, shown = clean + rng.normal(0, 10, clean.shape), rng.random(X.shape) < 0.5
    assert share_left(noisy, clean, shown, mask=shown, noise=10) < 0.6


@pytest.mark.parametrize(("name", "least"), [("grass", 34), ("gravel", 42), ("text", 38)])
def test_clean_textures_come_back(name, least):
    clean = getattr(data, name)()
    assert rms(ef.denoise(clean, dtype=float) - clean) < 255 / 10 ** (least / 20)


@pytest.mark.parametrize(
    "pattern",
    [
        np.sin(2 * X + Y),
        np.sin(2.1 * X + Y) + np.sin(2.1 * Y - X),
        *(2 * ((X // side + Y // side) % 2) for side in (1, 2, 3, 5)),
    ],
)
def test_fine_patterns_are_not_noise(rng, pattern):
    for clean in 100 + 50 * pattern, 100 + 50 * pattern * (X < 192):
        assert rms(ef.denoise(clean + rng.normal(0, 1, X.shape)) - clean) < 1.5


@pytest.mark.parametrize("photons", [0.05, 1, 10])
def test_integers_keep_their_light(rng, photons):
    for light in DISCS / 200, 4 * spots(rng):
        counts = rng.poisson(photons * light).astype(np.uint16)
        assert ef.denoise(counts).sum() / counts.sum() == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("function", [ef.denoise, ef.smooth_along])
def test_dtype_gives_the_fractions_that_integers_round(rng, function):
    counts = rng.poisson(5, (40, 50)).astype(np.uint8)
    exact = function(counts, dtype=np.float32)
    assert exact.dtype == np.float32
    assert 0.2 < rms(exact - function(counts)) < 0.5
    with pytest.raises(ValueError, match="dtype must be a float or the image's own, uint8"):
        function(counts, dtype=np.int16)


def test_a_bright_level_changes_nothing(rng):
    noisy = DISCS[:128, :128] + rng.normal(0, 1, (128, 128))
    np.testing.assert_allclose(ef.denoise(noisy + 1e4) - 1e4, ef.denoise(noisy), atol=0.05)
