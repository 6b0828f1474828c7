"""Options that several commands take."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefold._draw.overlay import MAX_CANVAS, MAX_ZOOM, default_zoom, largest_zoom
from edgefold._edges.detect import detect
from edgefold._edges.linked import Linked
from edgefold._edges.region import Box, detect_in
from edgefold._edges.results import Edges
from edgefold._edges.transfer import check_transfer
from edgefold._io.files import MAX_PIXELS
from edgefold._io.images import ImageLike
from edgefold._io.png_encoder import encode_png
from edgefold._io.vector_formats import ORIGINS
from edgefold._run.checks import MOST_THREADS
from edgefold.cli._errors import UsageError, checking_the_call


def add_batch_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments that `run_batch` reads."""
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="PATH", help="image files, or folders to search"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="write files here, mirroring the inputs"
    )
    parser.add_argument(
        "--resume",
        action="store_true",
        help="skip unchanged images that DIR has results for, with the same options",
    )
    parser.add_argument(
        "--threads", type=_thread_count, metavar="N", help="default: all cores, or OMP_NUM_THREADS"
    )
    parser.add_argument(
        "--max-pixels",
        type=positive_integer,
        default=MAX_PIXELS,
        metavar="N",
        help=f"refuse larger images (default: {MAX_PIXELS:,})",
    )


def positive_integer(text: str) -> int:
    """Parse an argument that counts something."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a positive integer, got {text!r}")
    return int(text)


def _thread_count(text: str) -> int:
    if positive_integer(text) > MOST_THREADS:
        raise argparse.ArgumentTypeError(f"threads must be at most {MOST_THREADS}, got {text}")
    return int(text)


def add_noise_argument(parser: argparse.ArgumentParser) -> None:
    """Add --noise."""
    parser.add_argument(
        "--noise",
        type=float,
        metavar="SIGMA",
        help="standard deviation of the noise, in the image's units (default: estimated)",
    )


def add_transfer_argument(parser: argparse.ArgumentParser) -> None:
    """Add --transfer."""
    parser.add_argument(
        "--transfer",
        type=_transfer,
        metavar="T",
        help="how values encode light: linear, srgb, bt709, pq, hlg, or a power such as gamma2.2 "
        "(default: auto, which is as the file declares, or else as its edges show)",
    )


def _transfer(text: str) -> str:
    try:
        check_transfer(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
    return text


def add_detection_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `detect`, and those of the overlay."""
    add_batch_arguments(parser)
    parser.add_argument(
        "--min-contrast",
        type=float,
        metavar="C",
        help="weakest edge to keep, in the image's units (default: from the image)",
    )
    add_noise_argument(parser)
    parser.add_argument(
        "--scale",
        type=int,
        default=1,
        metavar="S",
        help="2 or 4 ignores detail finer than that many pixels (default: 1)",
    )
    add_transfer_argument(parser)
    add_overlay_arguments(parser)


def add_overlay_arguments(parser: argparse.ArgumentParser) -> None:
    """Add --zoom and --no-overlay."""
    parser.add_argument(
        "--zoom",
        type=int,
        choices=range(1, MAX_ZOOM + 1),
        metavar="Z",
        help=f"enlarge the overlay, 1 to {MAX_ZOOM} times, within {MAX_CANVAS:,} pixels "
        "(default: to 1,500 pixels or more)",
    )
    parser.add_argument("--no-overlay", action="store_true", help="write only the table")


def add_curve_arguments(parser: argparse.ArgumentParser, curves: str) -> None:
    """Add the arguments that `curve_files` reads."""
    parser.add_argument("--svg", action="store_true", help=f"write the {curves} as SVG too")
    parser.add_argument("--geojson", action="store_true", help=f"write the {curves} as GeoJSON too")
    parser.add_argument(
        "--geojson-origin",
        choices=ORIGINS,
        help="where (0, 0) lies in the first pixel; QuPath and GIS programs expect corner "
        "(default: centre, as in every other output)",
    )


def check_curve_arguments(arguments: argparse.Namespace) -> None:
    """Refuse an origin for a file that is not written."""
    if arguments.geojson_origin and not arguments.geojson:
        raise UsageError("--geojson-origin needs --geojson")


def curve_files(
    arguments: argparse.Namespace, curves: Callable[[], Linked[Any]]
) -> dict[str, Callable[[], bytes]]:
    """Return the writers of the SVG and GeoJSON files that were asked for."""
    origin = arguments.geojson_origin or "centre"
    files = {
        "svg": lambda: curves().to_svg().encode(),
        "geojson": lambda: curves().to_geojson(origin=origin).encode(),
    }
    return {name: write for name, write in files.items() if getattr(arguments, name)}


def limited_zoom(
    wanted: int, shape: tuple[int, int], most_pixels: int = MAX_CANVAS
) -> tuple[int, list[str]]:
    """Return an overlay's enlargement, and a note for the user if it is less than `wanted`."""
    zoom = min(wanted, largest_zoom(shape, most_pixels))
    note = f"drawn at --zoom {zoom}, as an overlay is not enlarged past {most_pixels:,} pixels"
    return zoom, [note] if zoom < wanted else []


def overlay_file(
    arguments: argparse.Namespace, shape: tuple[int, int], draw: Callable[..., NDArray[np.uint8]]
) -> tuple[dict[str, Callable[[], bytes]], list[str]]:
    """Return the writer of ``draw(zoom=...)``, if an overlay is wanted, and notes for the user."""
    if arguments.no_overlay or not arguments.output:
        return {}, []
    zoom, notes = limited_zoom(arguments.zoom or default_zoom(shape), shape)
    return {"png": lambda: encode_png(draw(zoom=zoom))}, notes


def check_options(arguments: argparse.Namespace) -> None:
    """Refuse options that `detect` would refuse."""
    with checking_the_call():
        detect_with(np.zeros((1, 1), np.uint8), arguments)


def detect_with(image: ImageLike, arguments: argparse.Namespace, box: Box | None = None) -> Edges:
    """Detect with the command line's options, in all of the image or in a box."""
    return (partial(detect_in, box) if box else detect)(
        image,
        min_contrast=arguments.min_contrast,
        noise=arguments.noise,
        scale=arguments.scale,
        transfer=arguments.transfer,
    )
