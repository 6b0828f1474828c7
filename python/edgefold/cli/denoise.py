"""Estimate the noise; with -o, write each image without it, at its own depth."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefold import Manifold
from edgefold._edges.detect import settled_source
from edgefold._filtering.denoise import denoise_and_measure
from edgefold._io.files import Picture
from edgefold._io.saving import as_png, as_tiff, fits_png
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
    parser.set_defaults(transfer=None)  # the planes of a stack get one curve, as in `edges`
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
    encode = partial(_encoded, picture, pixels)
    files = (
        {"png": partial(encode, as_png)} if fits_png(pixels) else {"tif": partial(encode, as_tiff)}
    )
    saved = arguments.manifold and str(arguments.manifold)
    return Result([row], {"noise": arguments.noise, "manifold": saved}, files)


def _encoded(original: Picture, pixels: NDArray[Any], encode: Callable[[Picture], bytes]) -> bytes:
    """The copy is to be measured under the original's curve, though its edges may tell less."""
    return encode(Picture(pixels, settled_source(original).encoding))
