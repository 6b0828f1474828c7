"""Sharpness, on scenes of known blur and on photographs with blur added."""

import csv
import io
import pickle

import numpy as np
import pytest
import skimage.data
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.special import ndtr

import edgefold as ef
from edgefold.cli import main
from tests.scenes import Disc, Line, srgb_encode


def as_jpeg(image):
    file = io.BytesIO()
    Image.fromarray(image.round().clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=75)
    return np.asarray(Image.open(file))


@pytest.mark.parametrize("blur", [0.5, 1, 2, 2.6, 4, 8, 15, 30])
def test_a_step_reads_its_blur(blur, rng):
    image = Line(0.3, blur, size=320).image()
    assert ef.sharpness(image + rng.normal(0, 0.005, image.shape)).blur == pytest.approx(blur, 0.08)


@pytest.mark.parametrize("name", ["camera", "astronaut", "coffee"])
@pytest.mark.parametrize("added", [1.5, 5, 15])
def test_added_blur_reads_in_quadrature_despite_noise_and_compression(name, added, rng):
    photo = getattr(skimage.data, name)().astype(float)
    soft = gaussian_filter(photo, added, axes=(0, 1)) + rng.normal(0, 2, photo.shape)
    expected = np.hypot(ef.sharpness(photo).blur, added)
    assert ef.sharpness(as_jpeg(soft)).blur == pytest.approx(expected, rel=0.25)


@pytest.mark.parametrize(("gain", "offset"), [(1e-6, 0), (-3, 1e6), (257, 0)])
def test_contrast_does_not_matter(gain, offset):
    photo = gaussian_filter(skimage.data.camera().astype(float), 3)
    assert ef.sharpness(gain * photo + offset).blur == pytest.approx(ef.sharpness(photo).blur, 0.02)


@pytest.mark.parametrize("contrast", [6, 20])
def test_a_faint_edge_is_as_sharp_as_a_strong_one(contrast, rng):
    image = 100 + contrast * Disc(30).image() + rng.normal(0, 0.5, (96, 96))
    assert ef.sharpness(image.round().astype(np.uint8)).blur == pytest.approx(1, abs=0.2)


def test_a_small_sharp_subject_decides_unless_it_is_masked(rng):
    y, x = np.mgrid[:1000, :1500]
    image = 30 + 150 * ndtr(40 * np.sin(x / 60 + y / 200) / 4) + rng.normal(0, 1, x.shape)
    image[700:796, 900:996] += 70 * Disc(25, blur=0.7).image()
    image = image.round().clip(0, 255).astype(np.uint8)
    assert ef.sharpness(image).blur == pytest.approx(0.7, abs=0.15)
    assert ef.sharpness(image, mask=x < 850).blur == pytest.approx(5.9, rel=0.1)


@pytest.mark.parametrize(("radius", "level"), [(20, 200), (12, 200), (20, 120)])
def test_a_small_sharp_subject_outvotes_long_soft_edges(radius, level, rng):
    y, x = np.mgrid[:256, :256]
    behind = 40 + 80 * ndtr((x - 200) / 5) + 64 * ndtr((y - 45) / 5)
    cover = ndtr((radius - np.hypot(x - 90, y - 150)) / np.hypot(0.8, 12**-0.5))
    image = behind + (level + 30 - behind) * cover + rng.normal(0, 2, x.shape)
    assert ef.sharpness(image.round().astype(np.uint8)).blur == pytest.approx(0.8, rel=0.15)


@pytest.mark.parametrize("blur", [0.8, 2, 3.5, 5])
@pytest.mark.parametrize(("dark", "bright"), [(20, 300), (20, 500), (-150, 200), (-20, 290)])
def test_a_clipped_edge_reads_the_blur_of_its_light(blur, dark, bright, rng):
    light = dark + (bright - dark) * Line(0.2, blur, size=128).image()
    image = (light + rng.normal(0, 2, light.shape)).round().clip(0, 255).astype(np.uint8)
    assert ef.sharpness(image).blur == pytest.approx(blur, rel=0.12)


@pytest.mark.parametrize("blur", [0.7, 1, 2, 3, 5])
@pytest.mark.parametrize(("sky", "height"), [(20, 200), (20, 700), (230, -200)])
def test_point_sources_read_their_spread(blur, sky, height, rng):
    def spread(centre):
        return np.diff(ndtr((np.arange(201) - centre) / blur))

    places = np.mgrid[30:200:48, 30:200:48].reshape(2, -1).T + rng.random((16, 2))
    stars = sum(np.outer(spread(y), spread(x)) for y, x in places)
    light = sky + height * stars / stars.max() + rng.normal(0, 2, stars.shape)
    image = light.round().clip(0, 255).astype(np.uint8)
    assert ef.sharpness(image).blur == pytest.approx(blur, rel=0.18)


@pytest.mark.parametrize("added", [8, 15])
def test_soft_clouds_do_not_outvote_a_blurred_rocket(added):
    photo = skimage.data.rocket()[..., 1].astype(float)
    soft = gaussian_filter(photo, added).round().astype(np.uint8)
    assert ef.sharpness(soft).blur == pytest.approx(added, rel=0.2)


@pytest.mark.parametrize("blur", [1, 6])
def test_srgb_is_measured_in_light(blur):
    codes = (255 * srgb_encode(0.02 + 0.8 * Line(1, blur, size=300).image())).round()
    colour = np.dstack([codes.astype(np.uint8)] * 3)
    assert ef.sharpness(colour, transfer="srgb").blur == pytest.approx(blur, rel=0.06)


def test_drawings_of_few_levels_are_sharp():
    outer, inner = Disc(30).image() > 0.5, Disc(15).image() > 0.5
    for image in (outer, 100 + 20 * outer, 100 * outer + 100 * inner):
        assert ef.sharpness(image).blur < 0.4


def test_images_without_edges_say_so(rng):
    noise = rng.normal(100, 3, (400, 500))
    ramp = np.tile(np.linspace(50, 200, 500), (400, 1))
    ramps = [ramp, ramp.astype(np.uint8), ramp + noise, as_jpeg(ramp)]
    blanks = [np.zeros((1, 1)), np.full((300, 300), np.nan), np.full((300, 300, 3), 7), noise]
    for image in [*blanks, as_jpeg(noise), as_jpeg(noise / 3), *ramps]:
        result = ef.sharpness(image)
        assert np.isnan([result.blur, result.mtf50]).all()
        assert (result.points, repr(result)) == (0, "Sharpness(no edges)")


def test_mtf50_is_where_the_line_spread_passes_half():
    x = np.linspace(-20, 20, 4001)
    spread = ndtr((x + 0.5) / 1.3) - ndtr((x - 0.5) / 1.3)
    wave = np.cos(2 * np.pi * ef.Sharpness(1.3, 1).mtf50 * x)
    assert np.average(wave, weights=spread) == pytest.approx(0.5)
    assert ef.Sharpness(0, 1).mtf50 == pytest.approx(0.6034, abs=1e-4)


def test_the_result_pickles_and_ignores_the_thread_count():
    photo = skimage.data.astronaut()
    result = pickle.loads(pickle.dumps(ef.sharpness(photo, threads=1)))
    assert result == ef.sharpness(photo, threads=2)


def test_bad_options_are_named():
    with pytest.raises(ValueError, match="transfer"):
        ef.sharpness(np.zeros((9, 9)), transfer="gamma")


def test_the_command_leaves_a_blank_image_empty_and_names_a_bad_one(tmp_path, capsys):
    for name, light in {"a.tif": Disc(30, 2).image(), "blank.tif": np.zeros((50, 50))}.items():
        Image.fromarray((50 + 150 * light).round().astype(np.uint8)).save(tmp_path / name)
    (tmp_path / "cut.tif").write_bytes(b"II*")
    assert main(["sharpness", str(tmp_path), "--transfer", "linear"]) == 1
    out, err = capsys.readouterr()
    disc, blank = csv.DictReader(out.splitlines())
    assert float(disc["blur_px"]) == pytest.approx(2, rel=0.05)
    assert (blank["blur_px"], blank["mtf50_per_px"], blank["points"]) == ("", "", "0")
    assert "cut.tif" in err
