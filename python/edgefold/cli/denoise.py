"""Estimate the noise; with -o, write each image without it, at its own depth."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from edgefold._filtering.denoise import denoise, denoise_and_measure
from edgefold._io.files import Picture
from edgefold._io.images import Source
from edgefold._manifold.manifold import Manifold
from edgefold.cli._batch import Result, run_batch
from edgefold.cli._errors import checking_the_call
from edgefold.cli._filters import add_filter_arguments, filtered
from edgefold.cli._options import add_noise_argument

_SUMMARY = ("width", "height", "noise")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `denoise`."""
    add_filter_arguments(parser)
    add_noise_argument(parser)
    parser.add_argument(
        "--manifold", type=Path, metavar="FILE", help="a saved manifold with a window"
    )


def run(arguments: argparse.Namespace) -> int:
    """Denoise every input."""
    with checking_the_call():
        manifold = None if arguments.manifold is None else Manifold.load(arguments.manifold)
        denoise(np.zeros((1, 1)), manifold=manifold, noise=arguments.noise)
    return run_batch(arguments, _SUMMARY, partial(_process, arguments, manifold), stacks=True)


def _process(arguments: argparse.Namespace, manifold: Manifold | None, picture: Picture) -> Result:
    options = {"noise": arguments.noise, "dtype": arguments.dtype}
    pixels, noise = denoise_and_measure(Source.of(picture), manifold=manifold, **options)
    saved = arguments.manifold and str(arguments.manifold)
    return filtered(picture, pixels, {"noise": noise}, options | {"manifold": saved})
