"""smooth_along, against patterns whose direction is known."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import edgefold as ef
from tests.scenes import rms

Y, X = np.mgrid[:160, :160]
RADIUS = np.hypot(X - 79.3, Y - 80.4)


@pytest.mark.parametrize("phase", [X / 8, (0.6 * X + 0.8 * Y) / 8, RADIUS / 10])
def test_it_beats_any_round_blur_on_ridges(isa, rng, phase):
    clean = np.sin(2 * np.pi * phase) / 2
    noisy = clean + rng.normal(0, 0.5, X.shape)
    tuned = min(rms(gaussian_filter(noisy, sigma) - clean) for sigma in (0.7, 1, 1.3, 1.6, 2))
    assert rms(ef.smooth_along(noisy) - clean) < 0.75 * tuned


def test_it_follows_rings_and_does_not_cut_across_them():
    rings = np.sin(2 * np.pi * RADIUS / 10)
    assert rms((ef.smooth_along(rings) - rings)[(RADIUS > 15) & (RADIUS < 30)]) < 0.09


def test_it_mends_a_cut_through_ridges():
    ridges = np.sin(2 * np.pi * X / 8)
    cut = abs(Y - 80.5) < 1
    assert rms((ef.smooth_along(np.where(cut, 0, ridges)) - ridges)[cut]) < 0.3 * rms(ridges)


@pytest.mark.parametrize("length", [2, 5, 12])
def test_length_is_the_sigma_along_the_structure(length):
    bump = 0.01 * np.exp(-((Y - 80) ** 2) / 8)
    profile = ef.smooth_along(np.sin(2 * np.pi * X / 8) + bump, length=length)[:, 40:120].mean(1)
    variance = np.average((Y[40:121, 0] - 80) ** 2, weights=profile[40:121] - profile[30]) - 4
    assert np.sqrt(variance) == pytest.approx(length, rel=0.08)


def test_isotropic_places_are_smoothed_evenly(rng):
    smooth = ef.smooth_along(rng.normal(size=(256, 256)))
    assert 0.2 < smooth.std() < 0.3
    assert rms(np.diff(smooth, axis=0)) == pytest.approx(rms(np.diff(smooth, axis=1)), rel=0.04)


def test_colour_alpha_holes_and_borders(rng):
    image = np.full((50, 61, 4), [10.0, 200, 90, 0])
    image[..., 3] = rng.random((50, 61))
    image[20:24, 30] = np.nan
    np.testing.assert_allclose(ef.smooth_along(image), image, atol=1e-4)


@pytest.mark.parametrize("length", [0.4, 33, np.nan, -1])
def test_a_length_out_of_range_is_refused(length):
    with pytest.raises(ValueError, match="length"):
        ef.smooth_along(np.zeros((9, 9)), length=length)
