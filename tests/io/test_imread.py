"""Files written here, with known pixels, come back as a viewer would show them."""

import struct
import subprocess
import sys
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

import edgefold as ef
from tests.scenes import srgb_decode, srgb_encode


def noise(*shape, dtype=np.uint8):
    rng = np.random.default_rng(0)
    if np.dtype(dtype).kind == "f":
        return rng.normal(size=shape).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def ramp():
    """A colour picture smooth enough to survive JPEG."""
    y, x = np.mgrid[:32, :48]
    return np.dstack([40 + 4 * x, 30 + 5 * y, 220 - 2 * x - 2 * y]).astype(np.uint8)


def assert_reads(path, expected, **options):
    image = ef.imread(path, **options)
    assert_array_equal(image, expected, strict=True)
    assert image.flags.writeable
    assert image.flags.c_contiguous


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 3), (1, 1), (3, 1), (1, 3)])
def test_png_keeps_its_depth(tmp_path, shape, dtype):
    pixels = noise(*shape, dtype=dtype)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(pixels))
    assert_reads(tmp_path / "a.png", pixels)


@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "i1", "i2", "f4", "f8"])
@pytest.mark.parametrize(
    "layout",
    [{}, {"byteorder": ">"}, {"compression": "lzw"}, {"tile": (16, 16)}, {"bigtiff": True}],
    ids=str,
)
def test_tiff_keeps_its_samples(tmp_path, dtype, layout):
    pixels = noise(20, 35, dtype=dtype)
    tifffile.imwrite(tmp_path / "a.tif", pixels, **layout)
    assert_reads(tmp_path / "a.tif", pixels)


def test_planar_tiff_is_colour(tmp_path):
    pixels = noise(3, 5, 7, dtype=np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", pixels, photometric="rgb", planarconfig="separate")
    assert_reads(tmp_path / "a.tif", np.moveaxis(pixels, 0, -1))


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("a.jpg", "RGB", {}),
        ("a.jpg", "RGB", {"progressive": True}),
        ("a.jpg", "RGB", {"keep_rgb": True}),
        ("a.jpg", "RGB", {"exif": b"Exif\0\0damaged"}),
        ("a.jpg", "RGB", {"icc_profile": b"damaged"}),
        ("a.jpg", "CMYK", {}),
        ("a.tif", "CMYK", {}),
        ("a.tif", "YCbCr", {}),
        ("a.tif", "YCbCr", {"compression": "jpeg"}),
        ("a.tif", "RGB", {"compression": "jpeg"}),
        ("a.bmp", "RGB", {}),
    ],
)
def test_colour_models_come_back_as_rgb(tmp_path, name, mode, options):
    Image.fromarray(ramp()).convert(mode).save(tmp_path / name, **options)
    assert np.abs(ef.imread(tmp_path / name) - ramp().astype(int)).mean() < 3


def test_black_ink_darkens_every_channel(tmp_path):
    inks = np.uint8([[[0, 255, 0, 51], [0, 0, 0, 255]]])
    tifffile.imwrite(tmp_path / "a.tif", inks, photometric="separated")
    assert_reads(tmp_path / "a.tif", np.uint8([[[204, 0, 204], [0, 0, 0]]]))


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.bmp"])
@pytest.mark.parametrize("grey", [False, True])
def test_palettes_are_expanded(tmp_path, name, grey):
    indices, palette = noise(5, 7), noise(256, 3)[::-1]
    if grey:
        palette = palette[:, :1].repeat(3, axis=1)
    image = Image.fromarray(indices)
    image.putpalette(palette.tobytes())
    image.save(tmp_path / name)
    assert_reads(tmp_path / name, palette[indices, 0] if grey else palette[indices])


def test_a_deep_tiff_palette_stays_deep(tmp_path):
    indices, palette = noise(5, 7), noise(3, 256, dtype=np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", indices, colormap=palette)
    assert_reads(tmp_path / "a.tif", palette.T[indices])


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.png", {}), ("a.bmp", {}), ("a.tif", {}), ("a.tif", {"compression": "group4"})],
)
def test_one_bit_is_black_and_white(tmp_path, name, options):
    if options and sys.version_info < (3, 11):
        pytest.skip("imagecodecs has no fax decoder in its releases for Python 3.10")
    bits = noise(5, 11) > 127
    Image.fromarray(bits).save(tmp_path / name, **options)
    assert_reads(tmp_path / name, bits * np.uint8(255))


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        (np.array([[False, True]]), np.uint8([[255, 0]])),
        (np.uint8([[0, 55]]), np.uint8([[255, 200]])),
        (np.int8([[-128, 127]]), np.int8([[127, -128]])),
        (np.float32([[0, 0.75]]), np.float32([[1, 0.25]])),
    ],
)
def test_min_is_white_is_inverted(tmp_path, stored, shown):
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="miniswhite")
    assert_reads(tmp_path / "a.tif", shown)


def test_twelve_bits_invert_about_their_own_white(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.uint8([[0, 0, 95]]), photometric="miniswhite")
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:  # three bytes, two samples
        tiff.pages[0].tags["BitsPerSample"].overwrite(12)
        tiff.pages[0].tags["ImageWidth"].overwrite(2)
    assert_reads(tmp_path / "a.tif", np.uint16([[4095, 4000]]))


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_transparency_lies_on_white(tmp_path, name, mode):
    image = Image.fromarray(noise(5, 7, 4)).convert(mode + "A")
    image.save(tmp_path / name)
    samples = np.asarray(image) / 255
    colour, opacity = samples[..., :-1], samples[..., -1:]
    if mode == "RGB":  # which is taken for sRGB
        shown = srgb_encode(srgb_decode(colour) * opacity + 1 - opacity)
    else:
        shown = (colour * opacity + 1 - opacity)[..., 0]
    assert_allclose(ef.imread(tmp_path / name), 255 * shown, atol=0.51)


def test_deep_premultiplied_and_keyed_transparency(tmp_path):
    deep = np.uint16([[[1000, 65535], [1000, 0]]])
    (tmp_path / "deep.png").write_bytes(imagecodecs.png_encode(deep))
    assert_reads(tmp_path / "deep.png", np.uint16([[1000, 65535]]))

    premultiplied = np.uint16([[[50, 0, 100, 100]]]) * 257
    tifffile.imwrite(tmp_path / "a.tif", premultiplied, photometric="rgb", extrasamples=[1])
    assert_reads(tmp_path / "a.tif", np.uint16([[[205, 155, 255]]]) * 257)

    Image.fromarray(np.uint8([[7, 8]])).save(tmp_path / "keyed.png", transparency=7)
    assert_reads(tmp_path / "keyed.png", np.uint8([[255, 8]]))


@pytest.mark.parametrize("orientation", range(9))
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_rotation_matches_pillows(tmp_path, name, orientation):
    image = Image.fromarray(ramp())
    image.getexif()[0x0112] = orientation
    if name == "a.tif":
        tifffile.imwrite(tmp_path / name, ramp(), extratags=[(0x0112, "H", 1, orientation, True)])
    else:
        image.save(tmp_path / name, exif=image.getexif(), quality=100, subsampling=0)
    upright = np.asarray(ImageOps.exif_transpose(image), float)
    assert_allclose(ef.imread(tmp_path / name), upright, atol=4 if name == "a.jpg" else 0)


@pytest.mark.parametrize("name", ["washer.bmp", "é 1.JPG", "no extension"])
@pytest.mark.parametrize("content", ["PNG", "TIFF"])
def test_content_decides_the_format(tmp_path, name, content):
    Image.fromarray(ramp()).save(tmp_path / name, content)
    assert_reads(str(tmp_path / name), ramp())


@pytest.mark.parametrize(
    "options",
    [
        {"photometric": "minisblack"},
        {"photometric": "minisblack", "planarconfig": "separate"},
        {"photometric": "minisblack", "volumetric": True, "tile": (16, 16)},
        {"imagej": True},
        {"imagej": True, "truncate": True, "byteorder": ">"},
        {"ome": True, "photometric": "minisblack"},
    ],
    ids=str,
)
def test_a_stack_of_three_needs_a_page_and_is_no_colour(tmp_path, options):
    stack = noise(3, 5, 7, dtype=np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", stack, **options)
    with pytest.raises(ValueError, match=r"a\.tif: a stack of 3 planes.*page="):
        ef.imread(tmp_path / "a.tif")
    for page, plane in enumerate(stack):
        assert_reads(tmp_path / "a.tif", plane, page=page)
    for page in (-1, 3):
        with pytest.raises(ValueError, match="page must be from 0 to 2"):
            ef.imread(tmp_path / "a.tif", page=page)


def test_a_stack_cut_short_does_not_pass_for_one_image(tmp_path):
    stack, path = noise(5, 20, 30), tmp_path / "a.tif"
    tifffile.imwrite(path, stack)
    path.write_bytes(path.read_bytes()[:1500])
    with pytest.raises(ValueError, match="a stack"):
        ef.imread(path)
    with pytest.raises(ValueError, match="cut short"):
        ef.imread(path, page=1)
    assert_reads(path, stack[0], page=0)


def test_an_animated_png_is_a_stack(tmp_path):
    stack = noise(3, 5, 7)
    first, *rest = map(Image.fromarray, stack)
    first.save(tmp_path / "a.png", save_all=True, append_images=rest)
    with pytest.raises(ValueError, match="a stack of 3 planes"):
        ef.imread(tmp_path / "a.png")
    for page, plane in enumerate(stack):
        assert_reads(tmp_path / "a.png", plane, page=page)


def test_a_thumbnail_makes_no_stack(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(ramp()[::4, ::4], subfiletype=1, metadata=None)
        tiff.write(ramp(), metadata=None)
    assert_reads(tmp_path / "a.tif", ramp())


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.bmp"])
def test_the_pixel_limit_is_exact_and_ours_alone(tmp_path, name, monkeypatch):
    Image.fromarray(ramp()).save(tmp_path / name)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert ef.imread(tmp_path / name, max_pixels=32 * 48).shape == (32, 48, 3)
    assert ef.imread(tmp_path / name, max_pixels=None).shape == (32, 48, 3)
    with pytest.raises(ValueError, match="48 x 32 is over the limit of 1,535 pixels"):
        ef.imread(tmp_path / name, max_pixels=32 * 48 - 1)


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    data = bytearray(imagecodecs.png_encode(noise(5, 7)))
    struct.pack_into(">II", data, 16, 900_000, 900_000)
    struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(ValueError, match="900000 x 900000 is over the limit"):
        ef.imread(tmp_path / "a.png")


@pytest.mark.parametrize("kept", [0, 3, 9, 40, 1500])
@pytest.mark.parametrize("name", ["cut.png", "cut.jpg", "cut.tif", "cut.bmp"])
def test_a_truncated_file_is_named(tmp_path, name, kept):
    path = tmp_path / name
    Image.fromarray(noise(64, 64, 3)).save(path)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ValueError, match=name):
        ef.imread(path)


def test_other_bad_input_names_its_cause(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.png"):
        ef.imread(tmp_path / "absent.png")
    (tmp_path / "notes.png").write_text("some words")
    with pytest.raises(ValueError, match=r"notes\.png: not an image"):
        ef.imread(tmp_path / "notes.png")
    tifffile.imwrite(tmp_path / "lab.tif", ramp(), photometric="cielab")
    with pytest.raises(ValueError, match="CIELAB, is not supported"):
        ef.imread(tmp_path / "lab.tif")
    tifffile.imwrite(tmp_path / "complex.tif", np.ones((5, 7), np.complex64))
    with pytest.raises(ValueError, match="not real numbers"):
        ef.imread(tmp_path / "complex.tif")
    with pytest.raises(TypeError, match="page must be an integer"):
        ef.imread(tmp_path / "lab.tif", page=0.5)


def test_importing_edgefold_loads_no_decoder():
    program = "import sys, edgefold; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"PIL", "tifffile", "imagecodecs", "rich"} & set(loaded)
