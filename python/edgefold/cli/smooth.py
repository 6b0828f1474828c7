"""Smooth along fibres and ridges; with -o, write each image at its own depth."""

import argparse
from functools import partial

import numpy as np

from edgefold._filtering.smooth_along import DEFAULT_LENGTH, smooth_along
from edgefold._io.files import Picture
from edgefold.cli._batch import Result, run_batch
from edgefold.cli._errors import checking_the_call
from edgefold.cli._filters import add_filter_arguments, filtered


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `smooth`."""
    add_filter_arguments(parser)
    parser.add_argument(
        "--length",
        type=float,
        default=DEFAULT_LENGTH,
        metavar="PX",
        help=f"sigma of the smoothing along the structure (default: {DEFAULT_LENGTH:g})",
    )


def run(arguments: argparse.Namespace) -> int:
    """Smooth every input."""
    with checking_the_call():
        smooth_along(np.zeros((1, 1)), length=arguments.length)
    return run_batch(arguments, ("width", "height"), partial(_process, arguments), stacks=True)


def _process(arguments: argparse.Namespace, picture: Picture) -> Result:
    options = {"length": arguments.length, "dtype": arguments.dtype}
    return filtered(picture, smooth_along(picture, **options), {}, options)
