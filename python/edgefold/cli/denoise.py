"""Estimate the noise; with -o, write each image without it, at its own depth."""

import argparse
import io
from functools import partial
from pathlib import Path

import numpy as np

from edgefold import Manifold
from edgefold._filtering.denoise import denoise_and_measure
from edgefold._io.files import Picture
from edgefold.cli._batch import Result, run_batch
from edgefold.cli._errors import UsageError, describe
from edgefold.cli._options import (
    add_batch_arguments,
    add_noise_argument,
)

_SUMMARY = ("width", "height", "noise")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `denoise`."""
    add_batch_arguments(parser)
    add_noise_argument(parser)
    parser.add_argument(
        "--manifold", type=Path, metavar="FILE", help="a saved manifold with a window"
    )


def run(arguments: argparse.Namespace) -> int:
    """Denoise every input."""
    try:
        manifold = None if arguments.manifold is None else Manifold.load(arguments.manifold)
        denoise_and_measure(np.zeros((1, 1)), manifold, arguments.noise, None, None)
    except (OSError, ValueError) as error:
        raise UsageError(describe(error)) from error
    return run_batch(arguments, _SUMMARY, partial(_process, arguments, manifold))


def _process(arguments: argparse.Namespace, manifold: Manifold | None, picture: Picture) -> Result:
    pixels, noise = denoise_and_measure(picture.pixels, manifold, arguments.noise, None, None)
    row = dict(zip(_SUMMARY, (pixels.shape[1], pixels.shape[0], noise), strict=True))
    clean = Picture(pixels, picture.transfer)
    fits_png = pixels.dtype.name in {"uint8", "uint16"} and not np.ma.is_masked(pixels)
    files = {"png": partial(_png, clean)} if fits_png else {"tif": partial(_tiff, clean)}
    saved = arguments.manifold and str(arguments.manifold)
    return Result([row], {"noise": arguments.noise, "manifold": saved}, files)


def _png(picture: Picture) -> bytes:
    """An sRGB image says so, or its edges would later be measured as linear."""
    import imagecodecs
    from PIL.PngImagePlugin import putchunk

    data, chunk = bytes(imagecodecs.png_encode(picture.pixels, level=3)), io.BytesIO()
    if picture.transfer == "srgb":
        putchunk(chunk, b"sRGB", b"\0")
    header_end = 33  # the signature and IHDR
    return data[:header_end] + chunk.getvalue() + data[header_end:]


def _tiff(picture: Picture) -> bytes:
    import imagecodecs
    import tifffile

    file, pixels = io.BytesIO(), np.asarray(picture.pixels)
    holes = pixels[np.ma.getmaskarray(picture.pixels)]  # which keep the value that marked them
    tifffile.imwrite(
        file,
        pixels,
        extratags=[("GDAL_NODATA", "s", 0, str(holes[0].item()), True)] if holes.size else None,
        photometric="rgb" if picture.pixels.ndim == 3 else "minisblack",
        iccprofile=imagecodecs.cms_profile("srgb") if picture.transfer == "srgb" else None,
    )
    return file.getvalue()
