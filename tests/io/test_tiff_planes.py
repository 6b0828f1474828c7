"""A TIFF gives the planes that were measured, or an error."""

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

import edgefold as ef
from edgefold.cli import main
from tests.scenes import Disc


@pytest.fixture
def path(tmp_path):
    return tmp_path / "picture.btf"


@pytest.fixture
def colour(rng):
    return rng.integers(256, size=(128, 192, 3), dtype=np.uint8)


def test_a_slide_is_one_plane(path, colour):
    text = "Aperio Image Library v11\n192x128 |AppMag = 20"
    pages = [(1, (16, 16), 0), (8, None, 0), (4, (16, 16), 0), (3, None, 1), (5, None, 9)]
    with tifffile.TiffWriter(path) as tiff:
        for step, tile, kind in pages:
            level = colour[::step, ::step]
            tiff.write(level, tile=tile, subfiletype=kind, description=text, metadata=None)
    assert_array_equal(ef.imread(path), colour)


@pytest.mark.parametrize(("tile", "count"), [((16, 16), 1), (None, 3)])
def test_smaller_pages_are_a_pyramid_only_if_tiled(path, colour, tile, count):
    with tifffile.TiffWriter(path) as tiff:
        for step in (1, 2, 4):
            tiff.write(colour[::step, ::step], tile=tile, metadata=None)
    assert len(ef.planes(path)) == count


def test_the_picture_behind_a_thumbnail_is_read_unless_it_is_raw(path, colour):
    def write(picture, **tags):
        with tifffile.TiffWriter(path) as tiff:
            tiff.write(colour[::8, ::8], subfiletype=1, subifds=1, metadata=None)
            tiff.write(picture, subfiletype=0, metadata=None, **tags)

    write(colour)
    assert_array_equal(ef.imread(path), colour)
    mosaic = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    write(colour[..., 0], photometric="cfa", extratags=mosaic)
    with pytest.raises(ValueError, match="raw photo"):
        ef.imread(path)


@pytest.mark.parametrize(
    "options", [{"imagej": True}, {"imagej": True, "truncate": True}, {"truncate": True}], ids=str
)
def test_a_cut_stack_ends_in_an_error(path, rng, options):
    stack = rng.integers(65536, size=(6, 32, 40), dtype=np.uint16)
    tifffile.imwrite(path, stack, **options)
    path.write_bytes(path.read_bytes()[: stack.nbytes // 2])
    frames = ef.frames(path)
    assert_array_equal([next(frames), next(frames)], stack[:2])
    with pytest.raises(ValueError, match="cut short"):
        next(frames)


def test_a_page_taken_from_a_stack_is_whole(path, colour):
    text = "ImageJ=1.53\nimages=9\nslices=9\n"
    tifffile.imwrite(path, colour[..., 0], description=text, metadata=None)
    assert_array_equal(ef.imread(path), colour[..., 0])


OME = """<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06"><Image>
<Pixels DimensionOrder="XYCZT" SizeX="7" SizeY="5" SizeC="3" SizeZ="1" SizeT="1">
<Channel SamplesPerPixel="1"/><Channel SamplesPerPixel="1"/><Channel SamplesPerPixel="1"/>
<TiffData/></Pixels></Image></OME>"""


@pytest.mark.parametrize(
    ("count", "tags"),
    [
        (2, {}),
        (4, {}),
        (5, {}),
        (3, {"description": "ImageJ=1.53\nimages=3\nchannels=3\n"}),
        (3, {"description": OME}),
        (3, {"description": '{"shape": [3, 5, 7], "axes": "CYX"}'}),
    ],
)
def test_channels_tagged_as_rgb_are_planes(path, rng, count, tags):
    stack = rng.integers(4096, size=(count, 5, 7), dtype=np.uint16)
    layout = {"photometric": "minisblack", "planarconfig": "separate", "metadata": None}
    tifffile.imwrite(path, stack, **layout, **tags)
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tiff.pages[0].tags["PhotometricInterpretation"].overwrite(2)
    assert_array_equal(list(ef.frames(path)), stack)


@pytest.mark.parametrize("options", [{"imagej": True}, {"ome": True}, {}], ids=str)
def test_colour_stays_colour(path, colour, options):
    tifffile.imwrite(path, np.stack([colour, colour]), photometric="rgb", **options)
    assert_array_equal(list(ef.frames(path)), [colour, colour])


def test_a_padding_byte_is_no_channel(path, colour):
    tifffile.imwrite(path, colour[..., [0, 1, 2, 2]], photometric="rgb", extrasamples=[0])
    assert_array_equal(ef.imread(path), colour)


def test_imagejs_display_colours_are_not_data(path, colour, rng):
    table = rng.integers(65536, size=(3, 256), dtype=np.uint16)
    tifffile.imwrite(path, colour[..., 0], imagej=True, colormap=table)
    assert_array_equal(ef.imread(path), colour[..., 0], strict=True)


def vendors(code, text):
    return {"extratags": [(code, "s", 0, text.encode("latin-1"), True)], "metadata": None}


@pytest.mark.parametrize(
    ("tags", "size"),
    [
        (
            dict(imagej=True, resolution=(2, 0.004), metadata=dict(unit="um", yunit="nm")),
            (0.5, 0.25),
        ),
        (
            vendors(34682, "[Scan]\r\nPixelWidth=2.5e-009\r\nPixelHeight=5e-009\r\n"),
            (0.0025, 0.005),
        ),
        (vendors(34118, "0\r\nAP_PIXEL_SIZE\r\nPixel Size = 1.5 µm\r\n"), (3, 3)),
        (
            vendors(
                34118,
                "AP_PIXEL_SIZE\r\nPixel Size = 4.0 nm\r\n"
                "AP_IMAGE_PIXEL_SIZE\r\nImage Pixel Size = 8.0 nm\r\n",
            ),
            (0.008, 0.008),
        ),
    ],
)
def test_pixel_sizes_of_imagej_fei_and_zeiss(path, tags, size):
    tifffile.imwrite(path, np.zeros((4, 512), np.uint8), **tags)
    assert ef.planes(path)[0].pixel_size_um == pytest.approx(size)


@pytest.mark.parametrize(
    ("dtype", "text", "value"),
    [("i2", "-9999", -9999), ("u1", "0", 0), ("f4", "-3.40282347e+38", np.finfo("f4").min)],
)
def test_no_data_is_missing_and_stays_so(path, dtype, text, value, capsys):
    disc = Disc(15)
    image = (50 + 150 * disc.image()).astype(dtype)
    image[:, :9] = value
    tifffile.imwrite(path, image, **vendors(42113, text))
    assert_array_equal(ef.imread(path).mask, image == value)
    assert ef.fit_circle(edges := ef.detect(path)).radius == pytest.approx(15, abs=0.05)
    assert edges.x.min() > 15
    out = path.parent / "out"
    for command in ("denoise", "edges", "orientation"):
        assert main([command, str(path.parent), "-o", str(out)]) == 0
    assert_array_equal(ef.imread(out / "picture.btf.denoise.tif").mask, image == value)
