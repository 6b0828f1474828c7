"""Find sub-pixel edges in images or videos; with -o, write them as a table and a picture."""

import argparse
import io
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from edgefold._draw.overlay import edge_overlay
from edgefold._edges.results import Edges
from edgefold._io.files import Picture
from edgefold._io.tables import encode_csv
from edgefold.cli._batch import Result, VideoRows, run_batch
from edgefold.cli._edge_tables import SUMMARY, summary_row, table_columns
from edgefold.cli._inputs import Source
from edgefold.cli._options import (
    add_curve_arguments,
    add_detection_arguments,
    check_curve_arguments,
    check_options,
    curve_files,
    detect_with,
    overlay_file,
)
from edgefold.cli._outputs import OutputFolder
from edgefold.cli._summary import transfer_cells


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of detection, and the choice of files."""
    add_detection_arguments(parser)
    parser.add_argument("--npz", action="store_true", help="write the points as .npz, not as CSV")
    add_curve_arguments(parser, "contours")


def run(arguments: argparse.Namespace) -> int:
    """Detect edges in every input."""
    check_options(arguments)
    check_curve_arguments(arguments)
    return run_batch(arguments, SUMMARY, partial(_process, arguments), partial(_video, arguments))


def _process(arguments: argparse.Namespace, picture: Picture) -> Result:
    edges = detect_with(picture, arguments)
    files: dict[str, Callable[[], bytes]] = (
        {"npz": partial(_npz, edges)} if arguments.npz else {"csv": partial(_table, edges)}
    )
    files |= curve_files(arguments, edges.contours)
    overlay, notes = overlay_file(
        arguments, edges.shape, partial(edge_overlay, picture.pixels, edges)
    )
    files |= overlay
    return Result([summary_row(edges)], edges.options, files, transfer_cells(edges), notes)


def _video(
    arguments: argparse.Namespace,
    source: Source,
    outputs: OutputFolder | None,
    call: Mapping[str, object],
) -> VideoRows:
    from edgefold.cli._edges_video import edges_command  # these need the extra
    from edgefold.cli._video import process_video

    yield from process_video(edges_command(arguments), arguments, source, outputs, call)


def _table(edges: Edges) -> bytes:
    return encode_csv(table_columns(edges))


def _npz(edges: Edges) -> bytes:
    file = io.BytesIO()
    columns: dict[str, Any] = edges.to_dict()
    np.savez(file, **columns)
    return file.getvalue()
