"""Measure how blurred each image is, in pixels."""

import argparse
from functools import partial

from edgefold._io.curves import TABLE
from edgefold._io.files import Picture
from edgefold._measure.sharpness import sharpness
from edgefold.cli._batch import Result, run_batch
from edgefold.cli._options import (
    add_batch_arguments,
    add_transfer_argument,
)
from edgefold.cli._summary import TRANSFER_COLUMNS, transfer_cells

_SUMMARY = ("width", "height", "blur_px", "mtf50_per_px", "points")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `sharpness`."""
    add_batch_arguments(parser)
    add_transfer_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    """Measure every input."""
    return run_batch(arguments, (*_SUMMARY, *TRANSFER_COLUMNS), partial(_process, arguments))


def _process(arguments: argparse.Namespace, picture: Picture) -> Result:
    result = sharpness(picture, transfer=arguments.transfer)
    height, width = picture.pixels.shape[:2]
    row = dict(
        zip(_SUMMARY, (width, height, result.blur, result.mtf50, result.points), strict=True)
    )
    curve = transfer_cells(result)
    option = None if result.transfer == TABLE else result.transfer
    return Result([{**row, **curve}], {"transfer": option}, {}, curve)
