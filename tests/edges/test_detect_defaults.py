"""The noise estimate and thresholds need no tuning."""

import io

import numpy as np
import pytest
from PIL import Image

import edgefold as ef
from tests.scenes import Disc, Line, blobs

DISC = Disc(90, 1, 127.3, 128.1, 256)


@pytest.fixture(scope="module")
def disc():
    return DISC.image()


def assert_the_rim_and_nothing_else(edges):
    assert len(edges) == pytest.approx(4 * np.sqrt(2) * DISC.radius, rel=0.03)
    assert abs(DISC.distance(edges.x, edges.y)).max() < 1


@pytest.mark.parametrize("sigma", [0.002, 0.1])
def test_noise_estimate(rng, disc, sigma):
    edges = ef.detect(disc + rng.normal(0, sigma, disc.shape))
    assert edges.noise == pytest.approx(sigma, rel=0.05)
    assert_the_rim_and_nothing_else(edges)


def test_noise_shading_and_flatness_are_no_edges(rng):
    y, x = np.mgrid[:500, :500]
    assert len(ef.detect(rng.normal(size=x.shape))) == 0
    assert len(ef.detect((0.3 * x + 0.2 * y).astype(np.uint8))) == 0
    assert len(ef.detect(0.3 * x + 0.2 * y + rng.normal(0, 0.3, x.shape))) == 0
    assert len(ef.detect(0.1 * x + 0.003 * y * y)) == 0
    assert len(ef.detect(np.full((40, 40), 7))) == 0


def test_clipped_background(rng, disc):
    image = np.minimum(280 - 250 * disc + rng.normal(0, 4, disc.shape), 255).round()
    edges = ef.detect(image.astype(np.uint8))
    assert edges.noise == pytest.approx(4, rel=0.1)
    assert_the_rim_and_nothing_else(edges)


def test_photon_noise(rng, disc):
    assert_the_rim_and_nothing_else(ef.detect(rng.poisson(2 + 100 * disc)))


@pytest.mark.parametrize("quality", [50, 90])
def test_jpeg(rng, disc, quality):
    file = io.BytesIO()
    image = 50 + 150 * disc + rng.normal(0, 2, disc.shape)
    Image.fromarray(image.astype(np.uint8)).save(file, "JPEG", quality=quality)
    assert_the_rim_and_nothing_else(ef.detect(np.asarray(Image.open(file))))


def test_empty_expanse(rng, disc):
    image = np.zeros((3000, 3000), np.float32)
    image[:256, :256] = disc + rng.normal(0, 0.05, disc.shape)
    edges = ef.detect(image)
    assert edges.noise == pytest.approx(0.05, rel=0.1)
    assert_the_rim_and_nothing_else(edges)


@pytest.mark.parametrize("value", [1e4, -1e30])
def test_outliers_leave_the_thresholds_alone(rng, disc, value):
    image = disc + rng.normal(0, 0.02, disc.shape)
    image[3:20:5, 3:40:7] = value
    edges = ef.detect(image)
    assert_the_rim_and_nothing_else(edges[edges.y > 28])


def test_ringing_is_judged_by_the_step_even_at_the_rim_of_a_block():
    row = np.array([40] * 24 + [41, 204, 191, 203, 202, 197, 196, 207] + [200] * 32, np.uint8)
    assert abs(ef.detect(np.tile(row, (48, 1))).x - 24.5).max() < 0.2


def test_each_level_of_a_drawing():
    edges = ef.detect(np.tile(np.repeat([0, 10, 20, 200], 12).astype(np.uint8), (30, 1)))
    assert edges.noise == 0
    np.testing.assert_allclose(np.sort(edges.x), np.repeat([11.5, 23.5, 35.5], 30), atol=0.02)


def test_min_contrast_is_in_image_units_and_replaces_the_floor():
    image = 100 * Line(0, 0.5, offset=-2).image() + Line(0, 0.5, offset=6).image()
    assert len(ef.detect(image)) == 64
    assert len(ef.detect(image, min_contrast=0.9)) == 128
    assert len(ef.detect(image, min_contrast=1.1)) == 64


def test_min_contrast_is_a_hard_limit_and_noise_stays_out(rng):
    assert ef.detect(blobs(rng, 200, 200), min_contrast=40).contrast.min() >= 40
    assert len(ef.detect(rng.normal(size=(300, 300)), min_contrast=0)) == 0


def test_given_noise_replaces_the_estimate(disc):
    edges = ef.detect(disc, noise=2)
    assert (len(edges), edges.noise) == (0, 2)


def test_weak_points_bridge_a_strong_contour_but_do_not_stand_alone():
    y = np.arange(200)[:, None]
    step = Line(0, size=200).image()
    faded = (100 * step * (1 - 0.98 * np.exp(-(((y - 100) / 40) ** 4)))).round()
    assert np.isin(np.arange(85, 115), ef.detect(faded).y).all()
    assert len(ef.detect((2 * step + 100 * Line(0, offset=50, size=200).image()).round())) == 200


@pytest.mark.parametrize(
    "convert",
    [
        lambda image: image.astype(np.uint16) * 257,
        lambda image: image.astype(np.int64) - 10**12,
        lambda image: image / np.float32(255),
        lambda image: image * 1e-200,
        lambda image: image * 1e20,
        lambda image: 255 - image,
        lambda image: np.dstack([image] * 3),
    ],
)
def test_units_do_not_matter(rng, convert):
    image = blobs(rng, 200, 300)
    expected = ef.detect(image).to_mask()
    assert (ef.detect(convert(image)).to_mask() != expected).sum() < 0.01 * expected.sum()
