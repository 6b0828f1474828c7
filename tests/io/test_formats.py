"""Each format's own ways, and what microscopes store about their stacks."""

from functools import partial

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from PIL.PngImagePlugin import putchunk

import edgefold as ef


@pytest.fixture
def path(tmp_path):
    return tmp_path / "picture"


JPEGS = [
    ("L", {}),
    ("RGB", {}),
    ("RGB", {"progressive": True}),
    ("RGB", {"keep_rgb": True}),
    ("RGB", {"restart_marker_blocks": 1}),
    ("CMYK", {}),
]


@pytest.mark.parametrize("trailer", [b"", b"a phone's trailer"])
@pytest.mark.parametrize(("mode", "options"), JPEGS)
def test_a_jpeg_reads_alike_however_it_ends(path, rng, mode, options, trailer):
    pixels = rng.integers(256, size=(19, 27, 3), dtype=np.uint8)
    Image.fromarray(pixels).convert(mode).save(path, "JPEG", **options)
    with Image.open(path) as image:
        expected = np.asarray(image.convert("L" if mode == "L" else "RGB"))
    path.write_bytes(path.read_bytes() + trailer)
    assert_array_equal(ef.imread(path), expected, strict=True)


@pytest.mark.parametrize(("mode", "options"), JPEGS)
def test_a_jpeg_is_refused_wherever_its_scans_are_cut(path, rng, mode, options):
    pixels = rng.integers(256, size=(9, 17, 3), dtype=np.uint8)
    Image.fromarray(pixels).convert(mode).save(path, "JPEG", **options)
    whole = path.read_bytes()
    for kept in range(whole.index(b"\xff\xda") + 16, len(whole)):  # after the first scan's header
        path.write_bytes(whole[:kept])
        with pytest.raises(ValueError, match="truncated"):
            ef.imread(path)


def test_webp_is_turned_upright_and_laid_on_white(path, rng):
    pixels = rng.integers(256, size=(9, 12, 4), dtype=np.uint8)
    pixels[..., 3], pixels[0, :, 3] = 255, 0
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(pixels).save(path, "WEBP", lossless=True, exif=exif)
    pixels[0] = 255
    assert_array_equal(ef.imread(path), np.rot90(pixels[..., :3], -1))


def test_an_animated_webp_is_a_stack(path, rng):
    stack = rng.integers(256, size=(3, 9, 12, 3), dtype=np.uint8)
    first, *rest = map(Image.fromarray, stack)
    first.save(path, "WEBP", lossless=True, save_all=True, append_images=rest)
    assert_array_equal(list(ef.frames(path)), stack)
    assert_array_equal(ef.imread(path, page=2), stack[2])


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"P1\n2 1\n1 0\n", np.uint8([[0, 255]])),
        (b"P4\n2 1\n\x80", np.uint8([[0, 255]])),
        (b"P2\n# remark\n1 2\n4095\n7 4000\n", np.uint16([[7], [4000]])),
        (b"P5\n2 1\n255\n\n ", np.uint8([[10, 32]])),
        (b"P6\n1 1\n65535\n\x01\x02\x00\x03\xff\xff", np.uint16([[[258, 3, 65535]]])),
    ],
)
def test_pnm_keeps_its_values(path, data, expected):
    path.write_bytes(data)
    assert_array_equal(ef.imread(path), expected, strict=True)


@pytest.mark.parametrize("data", [b"P5\n4 4\n255\nabc", b"P5\n4 4\n255\n", b"P5\n1 1\n255\na" * 2])
def test_a_cut_or_doubled_pnm_is_refused(path, data):
    path.write_bytes(data)
    with pytest.raises(ValueError, match="cannot read this PNM"):
        ef.imread(path)


@pytest.mark.parametrize(
    ("shape", "plane"),
    [((5, 6), (5, 6)), ((5, 6, 3), (5, 6, 3)), ((3, 5, 6), (5, 6)), ((2, 2, 5, 6, 3), (5, 6, 3))],
)
def test_npy_is_an_image_or_a_stack(tmp_path, rng, shape, plane):
    array = np.asfortranarray(rng.normal(size=shape).astype(">f4"))
    np.save(tmp_path / "a.npy", array)
    assert_array_equal(list(ef.frames(tmp_path / "a.npy")), array.reshape(-1, *plane))
    with pytest.raises(ValueError, match="6 x 5 is over the limit"):
        next(ef.frames(tmp_path / "a.npy", max_pixels=29))


@pytest.mark.parametrize("array", [np.zeros(4), np.zeros((4, 4), complex), np.full((4, 4), None)])
def test_other_arrays_are_refused(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(ValueError, match="cannot read this NumPy"):
        ef.imread(tmp_path / "a.npy")


@pytest.mark.parametrize(
    ("axes", "kind"),
    [
        ("TZC", {"imagej": True}),
        ("TZC", {"imagej": True, "truncate": True}),
        ("TZC", {"ome": True}),
        ("CTZ", {"ome": True}),
    ],
)
def test_planes_are_named_for_what_they_hold(path, axes, kind):
    place = dict(zip(axes, np.indices((2, 4, 3, 5, 6))[:3], strict=True))
    stack = np.uint16(100 * place["T"] + 10 * place["Z"] + place["C"])
    sizes = dict(unit="nm", PhysicalSizeX=250, PhysicalSizeXUnit="nm", PhysicalSizeY=0.5)
    metadata = {"axes": axes + "YX", **sizes}
    tifffile.imwrite(path, stack, resolution=(1 / 250, 1 / 500), metadata=metadata, **kind)
    assert len(ef.planes(path)) == 24
    for plane, pixels in zip(ef.planes(path), ef.frames(path), strict=True):
        assert plane.name == "t{}_z{}_c{}".format(*f"{pixels[0, 0]:03}")
        assert plane.pixel_size_um == pytest.approx((0.25, 0.5))


def test_each_image_of_an_ome_file_has_its_own_pixel_size(path):
    with tifffile.TiffWriter(path, ome=True) as tiff:
        for size in (1, 2):
            metadata = dict(axes="ZYXS", PhysicalSizeX=size, PhysicalSizeY=size)
            tiff.write(np.zeros((2, 5, 6, 3), np.uint8), photometric="rgb", metadata=metadata)
    assert ef.planes(path)[1:3] == [
        ef.PlaneInfo(1, "image0_z1", (1, 1)),
        ef.PlaneInfo(2, "image1_z0", (2, 2)),
    ]


@pytest.mark.parametrize(
    ("tags", "size"),
    [
        (dict(resolution=(300, 300)), None),
        (dict(resolution=(20000, 20000), resolutionunit="CENTIMETER"), (0.5, 0.5)),
        (dict(description="<OME><Image></OME>", metadata=None), None),
    ],
)
def test_only_a_microscopes_pixel_size_is_reported(path, tags, size):
    tifffile.imwrite(path, np.zeros((5, 6), np.uint8), **tags)
    assert ef.planes(path) == [ef.PlaneInfo(0, "", size)]


@pytest.mark.parametrize(
    "segment", [b"\xfe\0\6Lavc", b"\xe0\0\6AVI1", b"\xe2\0\2", b"\xff\xed\0\2"]
)
def test_a_jpeg_may_start_with_any_segment(path, rng, segment):
    Image.fromarray(rng.integers(256, size=(9, 17), dtype=np.uint8)).save(path, "JPEG")
    expected, after_jfif = ef.imread(path), path.read_bytes()[20:]
    path.write_bytes(b"\xff\xd8\xff" + segment + after_jfif)
    assert_array_equal(ef.imread(path), expected)


@pytest.mark.parametrize(("mode", "options"), JPEGS)
def test_a_jpeg_whose_scan_ends_early_is_refused(path, rng, mode, options):
    pixels = rng.integers(256, size=(64, 96, 3), dtype=np.uint8)
    Image.fromarray(pixels).convert(mode).save(path, "JPEG", **options)
    whole = path.read_bytes()
    for share in (0.5, 0.7, 0.9):
        path.write_bytes(whole[: int(share * len(whole))] + b"\xff\xd9")
        with pytest.raises(ValueError, match="a scan ends before"):
            ef.imread(path)


def test_a_whole_jpeg_may_end_in_mid_grey(path):
    Image.new("RGB", (40, 24), (128, 128, 128)).save(path, "JPEG")
    assert (ef.imread(path) == 128).all()


ENCODERS = {
    "JPEG": partial(imagecodecs.jpeg8_encode, level=100, subsampling="444"),
    "AVIF": partial(imagecodecs.avif_encode, level=100, speed=10),
    "JP2": partial(imagecodecs.jpeg2k_encode, codecformat="jp2"),
    "J2K": partial(imagecodecs.jpeg2k_encode, codecformat="j2k"),
    "JXL": partial(imagecodecs.jpegxl_encode, lossless=True, effort=1),
    "boxed JXL": partial(imagecodecs.jpegxl_encode, lossless=True, effort=1, usecontainer=True),
}


@pytest.mark.parametrize("shape", [(24, 32), (33, 600), (21, 17, 3)])
@pytest.mark.parametrize("bits", [8, 12])
@pytest.mark.parametrize("kind", ENCODERS)
def test_newer_formats_keep_their_depth_and_obey_the_limit(path, rng, kind, bits, shape):
    pixels = rng.integers(2**bits, size=shape, dtype=np.uint8 if bits == 8 else np.uint16)
    data = ENCODERS[kind](pixels, bitspersample=bits)
    path.write_bytes(data)
    read = ef.imread(path)
    assert read.dtype == pixels.dtype
    assert_allclose(read, pixels, atol=5 if kind == "JPEG" else 0)
    with pytest.raises(ValueError, match=f"{shape[1]} x {shape[0]} is over the limit"):
        ef.imread(path, max_pixels=shape[0] * shape[1] - 1)
    path.write_bytes(data[: len(data) * 3 // 4])
    with pytest.raises(ValueError, match="cannot read this"):
        ef.imread(path)


@pytest.mark.parametrize("kind", [kind for kind in ENCODERS if kind != "JPEG"])
def test_transparency_lies_on_the_white_of_the_files_depth(path, kind):
    pixels = np.full((16, 16, 4), 1023, np.uint16)
    pixels[..., :3], pixels[:8, :, 3] = 100, 0
    path.write_bytes(ENCODERS[kind](pixels, bitspersample=10))
    assert ef.imread(path)[[0, -1], 0, 0].tolist() == [1023, 100]


@pytest.mark.parametrize(
    ("kind", "options"), [("GIF", {}), ("AVIF", {"quality": 100, "speed": 10})]
)
def test_an_animation_is_a_stack(path, rng, kind, options):
    stack = rng.integers(256, size=(3, 16, 24), dtype=np.uint8)
    first, *rest = map(Image.fromarray, stack)
    first.save(path, kind, save_all=True, append_images=rest, **options)
    assert_array_equal(list(ef.frames(path)), stack)
    assert_array_equal(ef.imread(path, page=1), stack[1])


def test_an_animated_jpeg_xl_is_refused(path):
    path.write_bytes(ENCODERS["JXL"](np.zeros((2, 8, 8, 3), np.uint8)))
    with pytest.raises(ValueError, match="an animation"):
        ef.imread(path)


def test_exif_after_a_pngs_pixels_counts(path, rng):
    pixels, exif = rng.integers(256, size=(5, 7), dtype=np.uint8), Image.Exif()
    exif[274] = 6
    data = imagecodecs.png_encode(pixels)
    with path.open("wb") as file:
        file.write(data[:-12])
        putchunk(file, b"eXIf", exif.tobytes()[6:])
        file.write(data[-12:])
    assert_array_equal(ef.imread(path), np.rot90(pixels, -1))
