"""Trace fibres, vessels, cracks and wires; with -o, write their paths, widths and a picture."""

import argparse
import math
import sys
from functools import partial

import numpy as np

from edgefold._draw.ridges import ridge_overlay
from edgefold._io.files import Picture
from edgefold._io.tables import Column, encode_csv
from edgefold._ridges.results import RidgePaths, Ridges
from edgefold._ridges.search import POLARITIES, public_options, ridges
from edgefold.cli._batch import Result, run_batch
from edgefold.cli._errors import UsageError, checking_the_call
from edgefold.cli._options import (
    add_batch_arguments,
    add_curve_arguments,
    add_noise_argument,
    add_overlay_arguments,
    add_transfer_argument,
    check_curve_arguments,
    curve_files,
    overlay_file,
)
from edgefold.cli._summary import TRANSFER_COLUMNS, transfer_cells

_SUMMARY = (
    *("width", "height", "points", "paths", "junctions"),
    *("length_px", "median_width_px", "noise"),
)
_BIN = 0.25  # px: the same for every image, so that histograms can be added


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `ridges`, and the choice of files."""
    add_batch_arguments(parser)
    parser.add_argument(
        "--polarity",
        choices=POLARITIES,
        default="both",
        help="the gap between two bright lines is a dark one (default: both)",
    )
    parser.add_argument(
        "--widths",
        type=width,
        nargs=2,
        metavar=("LEAST", "MOST"),
        help="keep only these widths, in pixels (default: all)",
    )
    parser.add_argument(
        "--blur",
        type=float,
        metavar="SIGMA",
        help="of the optics, in pixels; it settles the widths of thin lines (default: measured)",
    )
    parser.add_argument(
        "--min-contrast",
        type=float,
        metavar="C",
        help="weakest line to keep, in the image's units (default: from the image)",
    )
    parser.add_argument(
        "--min-length",
        type=float,
        default=0,
        metavar="L",
        help="shortest path to keep, in pixels (default: 0)",
    )
    add_noise_argument(parser)
    add_transfer_argument(parser)
    add_overlay_arguments(parser)
    add_curve_arguments(parser, "paths")


def width(text: str) -> float:
    """Parse a bound of --widths. It may be inf, which the JSON of a record cannot hold."""
    return min(float(text), sys.float_info.max)


def run(arguments: argparse.Namespace) -> int:
    """Trace the lines in every input."""
    names = "polarity", "widths", "blur", "min_contrast", "noise", "transfer"
    with checking_the_call():
        options = public_options(**{name: getattr(arguments, name) for name in names})
    if not 0 <= arguments.min_length < math.inf:
        raise UsageError(f"--min-length must be finite and 0 or more, got {arguments.min_length}")
    check_curve_arguments(arguments)

    def process(picture: Picture) -> Result:
        return _result(arguments, picture, ridges(picture, **options))

    return run_batch(arguments, (*_SUMMARY, *TRANSFER_COLUMNS), process)


def _result(arguments: argparse.Namespace, picture: Picture, found: Ridges) -> Result:
    paths = found.contours()
    # Linking again what is left drops the junctions with the rest, which can shorten a path.
    while (is_short := paths.lengths < arguments.min_length).any():
        paths = paths[~is_short].points.contours()
    points = paths.points
    median_width = float(np.median(points.width)) if len(points) else math.nan
    counts = len(points), len(paths), len(paths.junctions)
    values = (*found.shape[::-1], *counts, float(paths.lengths.sum()), median_width, found.noise)
    row = dict(zip(_SUMMARY, values, strict=True))

    files = curve_files(arguments, lambda: paths) | {
        "csv": partial(_points_table, paths),
        "paths.csv": partial(_paths_table, paths),
        "widths.csv": partial(_widths_table, points),
    }
    overlay, notes = overlay_file(
        arguments, found.shape, partial(ridge_overlay, picture.pixels, paths)
    )
    files |= overlay
    curve = transfer_cells(found)
    details = {**curve, "min_length": arguments.min_length}
    return Result([{**row, **curve}], found.options, files, details, notes)


def _points_table(paths: RidgePaths) -> bytes:
    points = paths.points
    return encode_csv(
        {
            "path": Column(np.repeat(np.arange(len(paths)), np.diff(paths.offsets)), 0),
            "x": Column(points.x, 4),
            "y": Column(points.y, 4),
            "angle_deg": Column(np.degrees(points.angle), 3),
            "width_px": Column(points.width, 3),
            "blur_px": Column(points.blur, 3),
            "contrast": Column(points.contrast, 5, significant=True),
            "position_std_px": Column(points.position_std, 3, significant=True),
            "width_std_px": Column(points.width_std, 3, significant=True),
        }
    )


def _paths_table(paths: RidgePaths) -> bytes:
    points, counts = paths.points, np.diff(paths.offsets)
    first, last = paths.offsets[:-1], paths.offsets[1:] - 1
    contrasts = np.add.reduceat(points.contrast, first, dtype=np.float64)
    return encode_csv(
        {
            "path": Column(np.arange(len(paths)), 0),
            "points": Column(counts, 0),
            "length_px": Column(paths.lengths, 2),
            "mean_width_px": Column(paths.widths, 3),
            "mean_contrast": Column(contrasts / counts, 5, significant=True),
            "closed": Column(paths.closed, 0),
            "x0": Column(points.x[first], 2),
            "y0": Column(points.y[first], 2),
            "x1": Column(points.x[last], 2),
            "y1": Column(points.y[last], 2),
            "junction0": Column(paths.ends_at[:, 0], 0),
            "junction1": Column(paths.ends_at[:, 1], 0),
        }
    )


def _widths_table(points: Ridges) -> bytes:
    # A line has a point in each row or column that it crosses, so a diagonal one has fewer.
    steps = 1 / np.maximum(abs(np.cos(points.angle)), abs(np.sin(points.angle)))
    lengths = np.bincount((points.width / _BIN).astype(np.intp), steps)
    return encode_csv(
        {
            "width_px": Column((np.arange(len(lengths)) + 0.5) * _BIN, 3),
            "length_px": Column(lengths, 1),
            "share": Column(lengths / (lengths.sum() or 1), 7),
        }
    )
