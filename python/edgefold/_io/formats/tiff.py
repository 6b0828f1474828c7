"""TIFF, decoded by tifffile. Tags mean what TIFF 6.0 says."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import product
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage

from edgefold import _core
from edgefold._io.appearance import ColourModel, Plane, Stored
from edgefold._io.formats.metadata import profile_transfer
from edgefold._io.formats.microscopy import Label, page_labels, plain_pixel_size
from edgefold._run import checks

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

Load = Callable[[], NDArray[Any]]


@contextmanager
def open_tiff(file: BinaryIO) -> Iterator[list[Plane]]:
    """Yield every plane in the file's order, without its thumbnails, pyramid levels and masks."""
    with TiffFile(file) as tiff:
        pages = _pages(tiff)
        labels = page_labels(tiff, max(pages, default=0) + 1)
        planes = [
            plane
            for number, (tags, load) in pages.items()
            for plane in _planes(tags, load, labels.get(number, Label()))
        ]
        if planes and _is_cut_short(tiff):
            # The pages that survive stay readable, but must not pass for the whole file.
            planes.append(Plane(0, 0, _decode_lost_page))
        yield planes


def _is_cut_short(tiff: TiffFile) -> bool:
    """Tell whether the last page points to another. tifffile only logs that, and stops there."""
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    return any(tiff.filehandle.read(tiff.tiff.offsetsize))


def _decode_lost_page() -> Stored:
    raise ValueError("it is cut short, and its later pages are missing")


def _pages(tiff: TiffFile) -> dict[int, tuple[TiffPage, Load]]:
    """Return the pages that are pictures, by their number in the file."""
    pages = [page.aspage() for page in tiff.pages]
    if len(pages) == 1 and not _is_cut_short(tiff) and tiff.series[0].is_truncated:
        # ImageJ's stacks over 4 GB, and MetaMorph's, have one header for all their pages.
        tags = pages[0]
        stack = tiff.series[0].asarray(out="memmap").reshape(-1, *tags.shaped)
        return {
            n: (tags, partial(np.array, page, dtype=tags.dtype)) for n, page in enumerate(stack)
        }
    full_size = [n for n, page in enumerate(pages) if not (page.is_reduced or page.is_mask)]
    return {n: (pages[n], partial(_load, pages[n])) for n in full_size or range(len(pages))[:1]}


def _load(page: TiffPage) -> NDArray[Any]:
    """Keep tifffile's own threads within this call's share of the cores."""
    threads = _core.thread_count(checks.thread_request(None))
    return page.asarray(maxworkers=max(1, min(threads, page.maxworkers)))


def _planes(tags: TiffPage, load: Load, label: Label) -> Iterator[Plane]:
    """Split a page by depth, and a grey page by sample: a microscope's channels are no colour."""
    if tags.photometric not in _COLOURS:
        name = getattr(tags.photometric, "name", tags.photometric)
        raise ValueError(f"its colour space, {name}, is not supported; save it as grey or RGB")
    if tags.dtype is None or tags.dtype.kind not in "buif":
        raise ValueError("its samples are not real numbers of a supported size")
    colour_samples, _ = _COLOURS[tags.photometric]
    channels = tags.samplesperpixel if colour_samples == 1 and _alpha(tags) is None else 1
    size = label.pixel_size or plain_pixel_size(tags)
    if size and tags.tags.valueof("Orientation", 1) in _TRANSPOSED:
        size = size[1], size[0]
    for depth, channel in product(range(tags.imagedepth), range(channels)):
        decode = partial(_decode, tags, load, depth, channel)
        name = f"{label.name}_s{channel}" if label.name and channels > 1 else label.name
        yield Plane(tags.imagewidth, tags.imagelength, decode, name, size)


def _decode(tags: TiffPage, load: Load, depth: int, first_sample: int) -> Stored:
    # `shaped` is (planar samples, depth, H, W, interleaved samples); one of the two counts is 1.
    page = load().reshape(tags.shaped)[:, depth]
    samples = np.moveaxis(page, 0, -1).reshape(tags.imagelength, tags.imagewidth, -1)
    if samples.dtype == bool and tags.photometric != PHOTOMETRIC.PALETTE:
        samples, white = samples * np.uint8(255), 255.0
    else:
        white = _full_scale(samples.dtype, tags.bitspersample)

    count, model = _COLOURS[tags.photometric]
    colour = samples[..., first_sample : first_sample + count]
    extra = _alpha(tags)
    alpha = None if extra is None else samples[..., count + extra, None]
    if tags.photometric == PHOTOMETRIC.PALETTE:
        colour = _palette(tags).take(colour[..., 0], axis=0)
        index_white, white = white, np.iinfo(colour.dtype).max
        alpha = None if alpha is None else alpha * (white / index_white)
    elif tags.photometric == PHOTOMETRIC.YCBCR and tags.compression not in _JPEGS:
        colour = _ycbcr_to_rgb(colour)  # the JPEG decoder does this itself
    return Stored(
        colour=colour,
        white=white,
        alpha=alpha,
        premultiplied=EXTRASAMPLE.ASSOCALPHA in tags.extrasamples,
        model=model,
        orientation=tags.tags.valueof("Orientation", 1),
        transfer=profile_transfer(tags.iccprofile) or "linear",
    )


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
