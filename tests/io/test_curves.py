"""A disc 60 px across measures 60 px, however its file encodes light."""

import csv
import io
import json
import pickle
import struct

import av
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms
from PIL.PngImagePlugin import putchunk
from scipy.ndimage import convolve, gaussian_filter

import edgefold as ef
from edgefold.cli import main
from tests.scenes import Disc, Line, as_bytes, blobs, srgb_encode

COVER = Disc(30).image().clip(0, 1)
LIGHT = 0.02 + 0.78 * COVER
BACKLIT = 0.02 + 0.98 * COVER  # reaches white, so its edges could be clipped and have no say
SRGB_PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()

ENCODE = {
    "linear": lambda light: light,
    "srgb": srgb_encode,
    "gamma1.4": lambda light: light ** (1 / 1.4),
    "gamma1.8": lambda light: light ** (1 / 1.8),
    "gamma2.199": lambda light: light ** (256 / 563),
    "bt709": lambda light: np.where(light < 0.018, 4.5 * light, 1.099 * light**0.45 - 0.099),
    "pq": lambda light: (
        ((0.8359375 + 18.8515625 * (y := (light / 50) ** 0.1593017578)) / (1 + 18.6875 * y))
        ** 78.84375
    ),
    "hlg": lambda light: np.where(
        light < 1 / 12,
        np.sqrt(3 * light),
        0.17883277 * np.log(abs(12 * light - 0.28466892)) + 0.55991073,
    ),
    "table": lambda light: np.log1p(30 * light) / np.log(31),
}
TABLE = np.uint16(np.rint(65535 * (31 ** np.linspace(0, 1, 256) - 1) / 30))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "picture"


@pytest.fixture
def command(capsys):
    def run(*words):
        assert main([str(word) for word in words]) == 0
        out, err = capsys.readouterr()
        return list(csv.DictReader(out.splitlines())), err

    return run


def codes(values, white=255):
    return np.rint(values * white).astype(np.uint8 if white < 256 else np.uint16, order="C")


def rgb(plane):
    return np.dstack([plane] * 3)


def diameter(edges):
    return ef.fit_circle(max(edges.contours(), key=len)).diameter


def pillow(pixels, kind, **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def png(values, white=65535, **chunks):
    data, extra = imagecodecs.png_encode(codes(values, white)), io.BytesIO()
    for kind, body in chunks.items():
        putchunk(extra, kind.encode(), body)
    return data[:33] + extra.getvalue() + data[33:]


def tiff(pixels, **options):
    tifffile.imwrite(file := io.BytesIO(), pixels, **options)
    return file.getvalue()


def exif(space, index=None):
    tags = Image.Exif()
    tags[0x8769] = {0xA001: space, **({0xA005: {1: index}} if index else {})}
    return tags.tobytes()


def bmp_v5(values, kind, gamma=0, profile=b""):
    pixels = pillow(rgb(codes(values)), "BMP")
    head, rows = pixels[18:54], pixels[54:]
    colour = struct.pack(
        "<16x4s36x3I4xII4x", kind[::-1], *[round(gamma * 65536)] * 3, 124 + len(rows), len(profile)
    )
    return b"BM" + struct.pack("<I4xII", 138 + len(rows), 138, 124) + head + colour + rows + profile


def grey_profile(**curve):
    return imagecodecs.cms_profile("gray", **curve)


def avif(values, transfer):
    return imagecodecs.avif_encode(
        codes(values, 1023), 100, bitspersample=10, transfer=transfer, speed=10
    )


GAMMA_18 = struct.pack(">I", 55556)
DECLARED = [
    ("srgb", lambda v: png(v, sRGB=b"\0", gAMA=GAMMA_18)),
    ("srgb", lambda v: png(rgb(v), cICP=bytes([1, 13, 0, 1]), gAMA=GAMMA_18)),
    ("bt709", lambda v: png((16 + 219 * rgb(v)) / 256, cICP=bytes([1, 1, 0, 0]))),
    ("pq", lambda v: png(rgb(v), cICP=bytes([9, 16, 0, 1]))),
    ("hlg", lambda v: png(rgb(v), cICP=bytes([9, 18, 0, 1]))),
    ("gamma1.4", lambda v: png(v, gAMA=struct.pack(">I", 71429))),
    ("linear", lambda v: png(rgb(v), 255, gAMA=struct.pack(">I", 100000))),
    ("gamma1.8", lambda v: pillow(codes(v), "PNG", icc_profile=grey_profile(gamma=1.8))),
    ("table", lambda v: pillow(codes(v), "PNG", icc_profile=grey_profile(transferfunction=TABLE))),
    ("srgb", lambda v: pillow(codes(v), "JPEG", quality=98, exif=exif(1))),
    ("gamma2.199", lambda v: pillow(codes(v), "JPEG", quality=98, exif=exif(0xFFFF, "R03"))),
    ("srgb", lambda v: pillow(rgb(codes(v)), "WEBP", lossless=True, icc_profile=SRGB_PROFILE)),
    ("srgb", lambda v: tiff(rgb(codes(v, 1023)), bitspersample=10, iccprofile=SRGB_PROFILE)),
    (
        "gamma2.199",
        lambda v: tiff(
            rgb(np.float32(v)), photometric="rgb", iccprofile=imagecodecs.cms_profile("adobergb")
        ),
    ),
    ("table", lambda v: tiff(codes(v), extratags=[(301, "H", 256, TABLE, True)])),
    ("srgb", lambda v: pillow(codes(v), "TIFF", exif=exif(1))),
    ("srgb", lambda v: bmp_v5(v, b"sRGB")),
    ("gamma1.8", lambda v: bmp_v5(v, bytes(4), gamma=1.8)),
    ("srgb", lambda v: bmp_v5(v, b"MBED", profile=SRGB_PROFILE)),
    ("bt709", lambda v: avif(v, transfer=1)),
    ("linear", lambda v: imagecodecs.jpegxl_encode(codes(v, 65535), lossless=True, effort=1)),
]


@pytest.mark.parametrize(("curve", "encode"), DECLARED)
def test_a_declared_curve_is_followed_and_survives_denoising(path, command, curve, encode):
    path.write_bytes(encode(ENCODE[curve](BACKLIT)))
    edges = ef.detect(path)
    assert (edges.transfer, edges.transfer_reason) == (curve, "declared")
    assert diameter(edges) == pytest.approx(60, abs=0.05)
    stored = ef.imread(path)
    assert np.median(edges.contrast) == pytest.approx(np.ptp(stored), rel=0.05)
    assert as_bytes(ef.detect(path, **json.loads(json.dumps(edges.options)))) == as_bytes(edges)
    assert ef.sharpness(path).blur == pytest.approx(1, abs=0.06)

    command("denoise", path, "-o", path.parent / "clean", "--noise", 0)
    (circle, *_), _ = command("measure", path.parent / "clean")
    assert float(circle["diameter_px"]) == pytest.approx(60, abs=0.05)


@pytest.mark.parametrize("curve", [name for name in ENCODE if name != "table"])
def test_a_named_curve_is_followed(curve):
    edges = ef.detect(ENCODE[curve](LIGHT), transfer=curve)
    assert diameter(edges) == pytest.approx(60, abs=0.02)
    part = pickle.loads(pickle.dumps(edges.contours()[0][:5]))
    assert (part.transfer, part.transfer_reason) == (curve, "given")


@pytest.mark.parametrize("name", ["gamma", "gamma0", "gamma99", "sRGB", "table", 2.2])
def test_an_unknown_curve_is_refused(name):
    with pytest.raises(ValueError, match="transfer must be"):
        ef.detect(LIGHT, transfer=name)


CONTAINERS = {
    "JPEG": {"quality": 98},
    "WEBP": {"lossless": True},
    "AVIF": {"quality": 100, "speed": 10},
    **{kind: {} for kind in ("PNG", "TIFF", "BMP", "PPM", "JPEG2000")},
}
SKIRTED = 0.1 + 0.5 * COVER + 0.2 * Disc(30, blur=2.5).image()
TINT = np.array([1, 0.9, 0.7])


@pytest.mark.parametrize("kind", CONTAINERS)
@pytest.mark.parametrize(
    ("values", "curve", "reasons"),
    [
        (srgb_encode(LIGHT), "srgb", {"edges"}),
        (SKIRTED[..., None] * TINT, "linear", {"edges"}),
        (LIGHT, "linear", {"edges", "assumed"}),
        (BACKLIT, "linear", {"assumed"}),
        (rgb(BACKLIT), "linear", {"assumed"}),
        (srgb_encode(BACKLIT[..., None] * TINT), "srgb", {"assumed"}),
    ],
)
def test_the_container_does_not_decide(path, kind, values, curve, reasons):
    path.write_bytes(pillow(codes(values), kind, **CONTAINERS[kind]))
    edges = ef.detect(path)
    assert (edges.transfer, edges.transfer_reason in reasons) == (curve, True)
    assert diameter(edges) == pytest.approx(60, abs=0.1)
    assert ef.sharpness(path).transfer == curve


def test_white_is_that_of_the_files_depth(path):
    path.write_bytes(b"P5 96 96 1000 " + codes(srgb_encode(LIGHT), 1000).astype(">u2").tobytes())
    for transfer in (None, "srgb"):
        assert diameter(ef.detect(path, transfer=transfer)) == pytest.approx(60, abs=0.03)


def test_arrays_stay_linear_unless_the_edges_are_asked():
    for image in (rgb(codes(srgb_encode(LIGHT))), srgb_encode(LIGHT)):
        assert ef.detect(image).transfer == "linear"
        edges = ef.detect(image, transfer="auto")
        assert (edges.options["transfer"], edges.transfer_reason) == ("srgb", "edges")


def shoot(rng, optics, curve, sharpening=0):
    """A noisy picture of a part at a random place. The optics are sampled 3 times a pixel."""
    y, x = np.mgrid[:288, :288] / 3 - rng.uniform(44, 52, (2, 1, 1))
    part = np.hypot(np.maximum(abs(x + y / 5) - 15, 0), y) < 20
    light = optics(0.08 + 0.65 * part).reshape(96, 3, 96, 3).mean((1, 3))
    values = ENCODE[curve](light + 0.004 * np.sqrt(light) * rng.normal(size=light.shape))
    return codes(values + sharpening * (values - gaussian_filter(values, 1.1)))


APERTURE = np.hypot(*np.mgrid[-7:8, -7:8]) <= 7
OPTICS = {
    "Gaussian": lambda light: gaussian_filter(light, 3),
    "skirted": lambda light: 0.7 * gaussian_filter(light, 2) + 0.3 * gaussian_filter(light, 6),
    "defocused": lambda light: convolve(light, APERTURE / APERTURE.sum()),
}


@pytest.mark.parametrize("optics", OPTICS)
def test_shots_of_one_scene_agree(rng, optics):
    for curve in ("linear", "srgb") * 4:
        assert ef.detect(shoot(rng, OPTICS[optics], curve), transfer="auto").transfer == curve


@pytest.mark.parametrize("optics", OPTICS)
def test_sharpening_does_not_make_srgb_pass_for_linear(rng, optics):
    for amount in (0.2, 0.4, 0.7, 1, 1.5):
        edges = ef.detect(shoot(rng, OPTICS[optics], "srgb", amount), transfer="auto")
        assert (edges.transfer, edges.transfer_reason) != ("linear", "edges")


def test_clutter_and_blanks_have_no_say(rng):
    noise = rng.integers(256, size=(64, 64), dtype=np.uint8)
    holed = np.where(rng.random(LIGHT.shape) < 0.3, np.nan, srgb_encode(LIGHT))
    for image in (noise, np.zeros((9, 9)), holed, blobs(rng, 200, 200) // 8):
        assert ef.detect(image, transfer="auto").transfer_reason == "assumed"


@pytest.mark.parametrize("transfer", [None, "linear", "srgb", "gamma1.8"])
@pytest.mark.parametrize("chunks", [{}, {"sRGB": b"\0"}])
def test_transparency_is_mixed_in_light(path, chunks, transfer):
    ink = np.broadcast_to([0.1, 0, 0.2], (96, 96, 3))
    path.write_bytes(png(np.dstack([ink, COVER]), 255, **chunks))
    assert diameter(ef.detect(path, transfer=transfer)) == pytest.approx(60, abs=0.03)


def test_commands_say_which_curve_and_why(tmp_path, command):
    (tmp_path / "a.png").write_bytes(png(srgb_encode(LIGHT), 255))
    (tmp_path / "b.png").write_bytes(png(BACKLIT, 255))
    for name in ("edges", "sharpness", "measure"):
        rows, errors = command(name, tmp_path, "-o", tmp_path / "out")
        said = [(row["transfer"], row["transfer_reason"]) for row in rows]
        assert said == [("srgb", "edges"), ("linear", "assumed")]
        record = json.loads((tmp_path / f"out/a.png.{name}.json").read_text())
        assert (record["options"]["transfer"], record["transfer_reason"]) == ("srgb", "edges")
    assert errors.count("assumed linear") == errors.count("b.png") == 1
    assert command("measure", tmp_path / "b.png", "--transfer", "linear")[1] == ""


# Blank, then clean, and then so bright that each frame alone would be taken for linear.
FILM = [codes(srgb_encode(light)) for light in [0 * LIGHT, *[LIGHT] * 20, *[BACKLIT] * 2]]


def test_a_stack_decides_once(path, command):
    tifffile.imwrite(path, np.stack(FILM))
    rows, _ = command("edges", path)
    assert {(row["transfer"], row["transfer_reason"]) for row in rows} == {("srgb", "edges")}


def film(path, frames, pixel_format="gray", **tags):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("ffv1", 10, width=96, height=96, pix_fmt=pixel_format)
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
        for pixels in frames:
            frame = av.VideoFrame.from_ndarray(pixels, pixel_format)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def test_a_video_decides_once(tmp_path, command):
    words = "edges", film(tmp_path / "a.mkv", FILM), "-o", tmp_path, "--no-overlay", "--resume"
    rows, _ = command(*words)
    assert {(row["transfer"], row["transfer_reason"]) for row in rows} == {("srgb", "edges")}
    assert command(*words)[0] == rows


@pytest.mark.parametrize("pixel_format", ["gray", "yuv444p"])
@pytest.mark.parametrize(("tag", "black", "span"), [(1, 16, 219), (2, 0, 255)])
def test_a_videos_curve_and_range_are_followed(tmp_path, command, pixel_format, tag, black, span):
    luma = codes((black + span * ENCODE["bt709"](LIGHT)) / 255)
    pixels = luma if pixel_format == "gray" else np.stack([luma, *[np.full_like(luma, 128)] * 2])
    video = film(tmp_path / "a.mkv", [pixels], pixel_format, color_trc=1, color_range=tag)
    (row,), _ = command("edges", video, "-o", tmp_path, "--no-overlay")
    assert (row["transfer"], row["transfer_reason"]) == ("bt709", "declared")
    points = np.loadtxt(f"{video}.edges.csv", delimiter=",", skiprows=1, usecols=(1, 2))
    assert 2 * np.median(Disc(30).distance(*points.T)) == pytest.approx(0, abs=0.04)
    assert float(row["median_contrast"]) == pytest.approx(
        255 * np.ptp(ENCODE["bt709"](LIGHT)), rel=0.03
    )


@pytest.mark.parametrize("blur", [0.1, 0.3, 0.5])
def test_sharp_edges_along_the_grid_do_not_mislead(rng, blur):
    """All their points lie alike among the pixels, which makes them lopsided under any curve."""
    for offset in rng.random(20):
        image = codes(0.1 + 0.6 * Line(0, blur, offset, size=96).image())
        assert ef.detect(image, transfer="auto").transfer == "linear"


@pytest.mark.parametrize("inside", ["bright", "dark"])
@pytest.mark.parametrize(("radius", "blur"), [(14, 1), (20, 1.5), (30, 2)])
def test_a_bend_is_not_taken_for_lopsidedness(radius, blur, inside):
    cover = Disc(radius, blur).image()
    light = 0.05 + 0.7 * (cover if inside == "bright" else 1 - cover)
    for curve in ("linear", "srgb"):
        assert ef.detect(codes(ENCODE[curve](light)), transfer="auto").transfer == curve


@pytest.mark.parametrize("dtype", ["u1", ">u2", "f2"])
def test_a_large_image_is_sampled_and_its_options_do_not_decide(dtype):
    light = np.pad(np.tile(LIGHT, (2, 3)), [(300, 11), (5, 400)], "edge")
    white = 1 if dtype == "f2" else np.iinfo(dtype).max
    image = (white * srgb_encode(light) + (white > 1) / 2).astype(dtype)
    for options in ({}, {"min_contrast": 2 * white}, {"scale": 4}):
        assert ef.detect(image, transfer="auto", **options).transfer == "srgb"
    hidden = np.zeros(image.shape, bool)
    hidden[:280] = True
    assert ef.detect(image, transfer="auto", mask=hidden).transfer_reason == "assumed"
