"""Measure which way fibres and textures run; with -o, write pictures and a histogram."""

import argparse
import io
import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefold import Field, orientation
from edgefold._draw.needles import needle_overlay
from edgefold._draw.overlay import encode_png
from edgefold._io.files import Picture
from edgefold._io.tables import Column, encode_csv
from edgefold._orientation.summary import ALPHA, NAMED_WEIGHTS, check_alpha
from edgefold.cli._batch import Result, run_batch
from edgefold.cli._errors import UsageError
from edgefold.cli._options import (
    add_batch_arguments,
    positive_integer,
)

_SUMMARY = ("width", "height", "angle_deg", "spread_deg", "order", "significant_share")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `orientation`, and those of its summaries."""
    add_batch_arguments(parser)
    parser.add_argument(
        "--method",
        choices=("adaptive", "multiscale", "single"),
        default="adaptive",
        help="default: adaptive, which chooses its own scales",
    )
    parser.add_argument(
        "--window", type=positive_integer, metavar="W", help="a block's side in pixels (default: 9)"
    )
    parser.add_argument(
        "--levels",
        type=positive_integer,
        metavar="L",
        help="how many scales to combine (default: by method)",
    )
    parser.add_argument(
        "--step", type=positive_integer, default=1, metavar="S", help="block spacing (default: 1)"
    )
    parser.add_argument(
        "--weights",
        choices=NAMED_WEIGHTS,
        help="weight the summary and the histogram (default: each block counts once)",
    )
    parser.add_argument(
        "--alpha",
        type=float,
        default=ALPHA,
        metavar="P",
        help=f"count blocks with a p-value up to this; 1 counts all (default: {ALPHA})",
    )
    parser.add_argument(
        "--maps",
        action="store_true",
        help="also write angle, coherence, energy and p-value as float TIFFs",
    )


def run(arguments: argparse.Namespace) -> int:
    """Measure orientation in every input."""
    try:
        # The library is the one judge of its options. Ask it once, before any file is read.
        _measure(np.zeros((1, 1), np.uint8), arguments)
        check_alpha(arguments.alpha)
    except ValueError as error:
        raise UsageError(str(error)) from error
    if arguments.maps and arguments.output is None:
        raise UsageError("--maps needs -o DIR")
    return run_batch(arguments, _SUMMARY, partial(_process, arguments))


def _measure(image: NDArray[Any], arguments: argparse.Namespace) -> Field:
    return orientation(
        image,
        method=arguments.method,
        window=arguments.window,
        levels=arguments.levels,
        step=arguments.step,
    )


def _process(arguments: argparse.Namespace, picture: Picture) -> Result:
    field = _measure(picture.pixels, arguments)
    counting = {"weights": arguments.weights, "alpha": arguments.alpha}
    mean = field.dominant(**counting)
    height, width = field.image_shape
    degrees = math.degrees(mean.angle), math.degrees(mean.spread)
    row = dict(zip(_SUMMARY, (width, height, *degrees, mean.order, mean.share), strict=True))
    files = {
        "png": lambda: encode_png(field.to_rgb(picture.pixels)),
        "needles.png": lambda: encode_png(needle_overlay(picture.pixels, field, arguments.alpha)),
        "csv": lambda: _table(*field.histogram(**counting)),
    }
    if arguments.maps:
        files["angle_deg.tif"] = lambda: _tiff(np.degrees(field.angle))
        for name in ("coherence", "energy", "p_value"):
            files[f"{name}.tif"] = partial(_tiff, getattr(field, name))
    return Result([row], field.options, files, {"counting": counting})


def _table(totals: NDArray[Any], bin_edges: NDArray[np.float64]) -> bytes:
    counted = totals.dtype.kind == "i"
    return encode_csv(
        {
            "angle_deg": Column(np.degrees(bin_edges[:-1] + bin_edges[1:]) / 2, 1),
            "count" if counted else "weight": Column(totals, 0 if counted else 7, not counted),
            "share": Column(totals / (totals.sum() or 1), 7),
        }
    )


def _tiff(plane: NDArray[np.float32]) -> bytes:
    import tifffile

    file = io.BytesIO()
    tifffile.imwrite(file, plane, photometric="minisblack")
    return file.getvalue()
