"""Unequal pixels: angles are those in the specimen, from an array, a path or the command."""

import csv
import io

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.ndimage import gaussian_filter

import edgefold as ef
from edgefold.cli import main
from tests.orientation.test_orientation import as_bytes, degrees_off, each_method


def stripes(degrees, spacing, shape=(90, 120)):
    y, x = np.indices(shape) * np.reshape(spacing, (2, 1, 1)) / max(spacing)
    return np.cos(0.6 * (x * np.sin(np.radians(degrees)) + y * np.cos(np.radians(degrees))))


@each_method
@pytest.mark.parametrize(("spacing", "step"), [((2, 1), 1), ((0.1, 0.137), 1), ((3.5, 1), 4)])
def test_angles_are_the_specimens(method, spacing, step):
    field = ef.orientation(stripes(59, spacing), method=method, spacing=spacing, step=step)
    assert field.shape == (-(-90 // step), 120 // step)
    assert np.median(degrees_off(field.angle, 59)) < 0.3
    assert np.median(field.energy) == pytest.approx(0.6**2 / 2, rel=0.4)


@each_method
@pytest.mark.parametrize("spacing", [(2, 1), (1, 1.3)])
def test_noise_prefers_no_direction_and_keeps_its_false_alarms(rng, method, spacing):
    field = ef.orientation(rng.normal(size=(500, 700)), method=method, spacing=spacing)
    # The adaptive angle pools a hundred times the area, and is that much less often independent.
    assert abs(np.mean(field.coherence * np.exp(2j * field.angle))) < 0.04
    assert 0.004 < np.mean(field.p_value < 0.01) < 0.02


def test_a_binned_texture_gives_the_field_of_square_pixels(rng):
    texture = gaussian_filter(rng.normal(size=(200, 200)), 4)
    tall = texture.reshape(100, 2, 200).mean(1)
    square = ef.orientation(tall.reshape(100, 100, 2).mean(2))
    field = ef.orientation(tall, spacing=(2, 1))
    assert np.median(abs(field.coherence.reshape(100, 100, 2).mean(2) - square.coherence)) < 0.01


def test_a_rim_and_a_flat_image_are_no_structure():
    y, x = np.mgrid[:90, :120]
    disc = np.hypot(x - 60, 1.5 * (y - 45)) < 45
    image = np.where(disc, stripes(30, (1.5, 1)), 50)
    field = ef.orientation(image, spacing=(1.5, 1), mask=disc)
    assert np.nanmax(degrees_off(field.angle[disc], 30)) < 2
    assert np.isnan(field.angle[~disc]).all()
    assert np.isnan(ef.orientation(np.full((30, 40), 0.3), spacing=(1.7, 1)).angle).all()


def turned(**options):
    exif = Image.Exif()
    exif[0x0112] = 6
    return lambda path, pixels: Image.fromarray(np.rot90(pixels)).save(
        path, exif=exif, dpi=(98, 196), **options
    )


WRITERS = {
    "imagej.tif": lambda path, pixels: tifffile.imwrite(
        path, pixels, imagej=True, resolution=(5, 2.5), metadata={"unit": "um"}
    ),
    "a.ome.tif": lambda path, pixels: tifffile.imwrite(
        path, pixels, metadata={"PhysicalSizeX": 0.2, "PhysicalSizeY": 0.4}
    ),
    **dict.fromkeys(
        ["fax.tif", "scan.png", "scan.jpg", "scan.bmp"],
        lambda path, pixels: Image.fromarray(pixels).save(path, dpi=(196, 98)),
    ),
    "turned.jpg": turned(quality=90),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_files_own_spacing_is_used_unless_one_is_given(name, tmp_path, capsys):
    path, pixels = tmp_path / name, np.uint8(128 + 100 * stripes(59, (2, 1)))
    WRITERS[name](path, pixels)
    field = ef.orientation(path)
    assert np.degrees(field.dominant().angle) == pytest.approx(59, abs=0.2)
    assert as_bytes(ef.orientation(ef.imread(path), **field.options)) == as_bytes(field)
    on_screen = np.degrees(np.arctan(np.tan(np.radians(59)) / 2))
    for options, expected in (([], 59), (["--spacing", "1,1"], on_screen)):
        assert main(["orientation", str(path), *options]) == 0
        (row,) = csv.DictReader(io.StringIO(capsys.readouterr().out))
        assert float(row["angle_deg"]) == pytest.approx(expected, abs=0.2)


def test_needles_lie_along_the_stored_picture(tmp_path):
    WRITERS["imagej.tif"](tmp_path / "a.tif", np.float32(stripes(45, (2, 1))))
    assert main(["orientation", str(tmp_path / "a.tif"), "-o", str(tmp_path)]) == 0
    red, _, blue = ef.imread(tmp_path / "a.tif.orientation.needles.png").T.astype(float)
    needles = ef.orientation((red - blue).T).dominant(weights="energy")
    assert needles.angle == pytest.approx(np.arctan(0.5), abs=0.02)


@pytest.mark.parametrize("spacing", [2, "21", (1,), (1, 1, 1), (0, 1), (1, np.nan), (1, 1000)])
def test_a_bad_spacing_is_named(spacing):
    with pytest.raises((TypeError, ValueError), match="spacing"):
        ef.orientation(np.zeros((8, 8)), spacing=spacing)
