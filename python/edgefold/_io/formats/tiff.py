"""TIFF, decoded by tifffile. Tags mean what TIFF 6.0 says."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import product
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage

from edgefold._io import curves
from edgefold._io.appearance import ColourModel, Plane, Sides, Stored
from edgefold._io.curves import Curve
from edgefold._io.formats.metadata import density_sides, exif_curve, profile_curve
from edgefold._io.formats.microscopy import Label, is_microscopes, page_labels, plain_pixel_size
from edgefold._io.formats.tiff_pages import RAW_PHOTO, Page, pictures

# Photometric interpretation -> (samples that make up a colour, what they measure).
_COLOURS: dict[int, tuple[int, ColourModel]] = {
    PHOTOMETRIC.MINISBLACK: (1, "light"),
    PHOTOMETRIC.MINISWHITE: (1, "min-is-white"),
    PHOTOMETRIC.PALETTE: (1, "light"),
    PHOTOMETRIC.RGB: (3, "light"),
    PHOTOMETRIC.YCBCR: (3, "light"),
    PHOTOMETRIC.SEPARATED: (4, "cmyk"),
}
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_JPEGS = (COMPRESSION.JPEG, COMPRESSION.OJPEG)
_TRANSPOSED = (5, 6, 7, 8)  # orientations that swap width and height


@contextmanager
def open_tiff(file: BinaryIO) -> Iterator[list[Plane]]:
    """Yield every plane in the file's order, without its thumbnails, pyramid levels and masks."""
    # The series of these three kinds would draw on other files.
    with TiffFile(file, is_ome=False, is_mmstack=False, is_ndtiff=False) as tiff:
        pages, is_cut_short = pictures(tiff)
        labels = page_labels(tiff, max(pages, default=0) + 1)
        is_data = is_microscopes(tiff)
        planes = [
            plane
            for number, page in pages.items()
            for plane in _planes(page, labels.get(number, Label()), is_data)
        ]
        if planes and is_cut_short:
            # The pages that survive stay readable, but must not pass for the whole file.
            planes.append(Plane(0, 0, _decode_lost_page))
        yield planes


def _decode_lost_page() -> Stored:
    raise ValueError("it is cut short, and its later pages are missing")


def _planes(page: Page, label: Label, is_data: bool) -> Iterator[Plane]:
    """Split a page by depth, and by sample if its samples are channels and make up no colour."""
    tags = page.tags
    if tags.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW):
        raise ValueError(RAW_PHOTO)
    if tags.photometric not in _COLOURS:
        name = getattr(tags.photometric, "name", tags.photometric)
        raise ValueError(f"its colour space, {name}, is not supported; save it as grey or RGB")
    if tags.dtype is None or tags.dtype.kind not in "buif":
        raise ValueError("its samples are not real numbers of a supported size")
    photometric, alpha = _meaning(page, label, is_data)
    channels = tags.samplesperpixel if _COLOURS[photometric][0] == 1 and alpha is None else 1
    size = label.pixel_size or plain_pixel_size(tags)
    sides = label.sides or (Sides(*size) if size else _scanners_sides(tags))
    if size and tags.tags.valueof("Orientation", 1) in _TRANSPOSED:
        size = size[1], size[0]
    for depth, channel in product(range(tags.imagedepth), range(channels)):
        decode = partial(_decode, page, photometric, alpha, depth, channel, sides)
        name = f"{label.name}_s{channel}" if label.name and channels > 1 else label.name
        yield Plane(tags.imagewidth, tags.imagelength, decode, name, size)


def _scanners_sides(tags: TiffPage) -> Sides | None:
    with suppress(ArithmeticError, TypeError, ValueError):
        return density_sides(tags.resolution)
    return None


def _meaning(page: Page, label: Label, is_data: bool) -> tuple[int, int | None]:
    """Return what the samples are, and which extra one is opacity.

    Microscopes set the photometric tag for the sake of viewers: a palette is a way to show one
    channel, and RGB is a way to show several.
    """
    tags, alpha = page.tags, _alpha(page.tags)
    if tags.photometric == PHOTOMETRIC.RGB:
        extras = tags.samplesperpixel - 3
        is_padded = extras == 1 and tags.bitspersample == 8 and tags.axes == "YXS" and not is_data
        is_colour = extras == 0 or alpha is not None or is_padded
        named_channels = label.has_channels or ("C" in page.axes and "S" not in page.axes)
        if named_channels or not is_colour:
            return PHOTOMETRIC.MINISBLACK, None
    elif is_data and tags.photometric in (PHOTOMETRIC.PALETTE, PHOTOMETRIC.MINISWHITE):
        return PHOTOMETRIC.MINISBLACK, alpha
    return tags.photometric, alpha


def _decode(
    page: Page, photometric: int, extra: int | None, depth: int, first: int, sides: Sides | None
) -> Stored:
    tags = page.tags
    # `shaped` is (planar samples, depth, H, W, interleaved samples); one of the two counts is 1.
    layer = page.load().reshape(tags.shaped)[:, depth]
    samples = np.moveaxis(layer, 0, -1).reshape(tags.imagelength, tags.imagewidth, -1)
    if samples.dtype == bool and photometric != PHOTOMETRIC.PALETTE:
        samples, white = samples * np.uint8(255), 255.0
    else:
        white = _full_scale(samples.dtype, tags.bitspersample)

    count, model = _COLOURS[photometric]
    colour = samples[..., first : first + count]
    alpha = None if extra is None else samples[..., count + extra, None]
    no_data = _no_data(tags)
    holes = None if no_data is None else (colour == no_data).all(axis=2)
    if photometric == PHOTOMETRIC.PALETTE:
        colour = _palette(tags).take(colour[..., 0], axis=0)
        index_white, white = white, np.iinfo(colour.dtype).max
        alpha = None if alpha is None else alpha * (white / index_white)
    elif photometric == PHOTOMETRIC.YCBCR and tags.compression not in _JPEGS:
        colour = _ycbcr_to_rgb(colour)  # the JPEG decoder does this itself
    return Stored(
        colour=colour,
        white=white,
        alpha=alpha,
        premultiplied=EXTRASAMPLE.ASSOCALPHA in tags.extrasamples,
        model=model,
        orientation=tags.tags.valueof("Orientation", 1),
        curve=_curve(tags),
        holes=holes,
        sides=sides,
    )


def _curve(tags: TiffPage) -> Curve | None:
    """Return the curve of the ICC profile, the TransferFunction or the Exif, in that order."""
    if curve := profile_curve(tags.iccprofile):
        return curve
    with suppress(ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        if (tables := tags.tags.valueof("TransferFunction")) is not None:
            rows = np.reshape(tables, (-1, 1 << tags.bitspersample))
            return curves.from_samples(rows[len(rows) // 2])  # grey's, or green's
        exif = tags.tags.valueof("ExifTag", {})
        index = exif.get("InteroperabilityTag", {}).get("InteroperabilityIndex")
        numerator, denominator = exif.get("Gamma", (0, 1))
        return exif_curve(exif.get("ColorSpace"), index, numerator / denominator)
    return None


def _no_data(tags: TiffPage) -> float | None:
    """Return GDAL's value for a missing pixel. tifffile's own gives 0 for one that it doubts."""
    try:
        value = float(tags.tags.valueof("GDAL_NODATA").replace(",", "."))
    except (AttributeError, ValueError):
        return None
    if tags.dtype is not None and tags.dtype.kind == "f":  # its limits are often written rounded up
        limit = float(np.finfo(tags.dtype).max)
        return float(np.clip(value, -limit, limit))
    return value


def _alpha(tags: TiffPage) -> int | None:
    """Return which of the extra samples is opacity, if any is."""
    return next((n for n, meaning in enumerate(tags.extrasamples) if meaning in _ALPHAS), None)


def _full_scale(dtype: np.dtype[Any], bits: int | tuple[int, ...]) -> float:
    if dtype.kind == "f":
        return 1
    if dtype.kind == "i" or isinstance(bits, tuple):  # tifffile rescales 5-6-5 to the whole type
        return np.iinfo(dtype).max
    return (1 << bits) - 1


def _palette(tags: TiffPage) -> NDArray[Any]:
    """Return the colour map as (n, 1) or (n, 3), in 8 bits where that loses nothing."""
    if tags.colormap is None:
        raise ValueError("it is indexed but has no colour map")
    table = tags.colormap.T
    if (table == table[:, :1]).all():
        table = table[:, :1]
    # The standard asks for 16 bits. Writers of 8-bit colours multiply them by 1, 256 or 257.
    for gain in (1, 256, 257):
        if not (table % gain).any() and table.max() <= 255 * gain:
            return (table // gain).astype(np.uint8)
    return table


def _ycbcr_to_rgb(colour: NDArray[Any]) -> NDArray[Any]:
    if colour.dtype != np.uint8:
        raise ValueError("YCbCr is supported at 8 bits only")
    height, width, _ = colour.shape
    return np.asarray(Image.frombytes("YCbCr", (width, height), colour.tobytes()).convert("RGB"))
