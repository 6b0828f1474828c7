"""List circles, ellipses and straight sides, and judge them; with -o, draw them."""

import argparse
import csv
import io
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefold._draw.overlay import backdrop
from edgefold._draw.shapes import RED, draw_shapes
from edgefold._edges.region import Box
from edgefold._edges.results import Edges
from edgefold._io.files import Picture
from edgefold._measure.shapes import Shapes
from edgefold._measure.shapes import shapes as find_shapes
from edgefold.cli import _tolerances
from edgefold.cli._batch import Result, VideoRows, run_batch
from edgefold.cli._errors import report
from edgefold.cli._inputs import Source
from edgefold.cli._options import (
    add_detection_arguments,
    check_options,
    detect_with,
    overlay_file,
)
from edgefold.cli._outputs import OutputFolder
from edgefold.cli._summary import FAIL, TRANSFER_COLUMNS, VERDICT, Row, transfer_cells

# A name that ends in "_" takes the unit of length.
_COLUMNS = (
    *("id", "shape", "x_px", "y_px", "diameter_", "diameter_std_", "major_axis_"),
    *("major_axis_std_", "minor_axis_", "minor_axis_std_", "length_", "angle_deg"),
    *("angle_std_deg", "arc_deg", "rms_", "form_error_", "points", "outliers"),
)
_COLOURS = {
    "circle": (80, 255, 120),
    "arc": (80, 255, 120),
    "ellipse": (255, 210, 60),
    "line": (90, 200, 255),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `edges`, the scale, the region and the tolerances."""
    add_detection_arguments(parser)
    parser.add_argument(
        "--pixel-size",
        type=_pixel_size,
        metavar="MM",
        help="millimetres on the part for each pixel, or 'file' for the size that a microscope "
        "stored (default: sizes are in pixels)",
    )
    parser.add_argument(
        "--roi",
        type=_region,
        metavar="X,Y,W,H",
        help="measure only in the W x H pixels whose top-left one is column X, row Y",
    )
    parser.add_argument(
        "--tolerance",
        type=_tolerances.checked,
        action="append",
        metavar="NAME=LOW:HIGH[,...]",
        help="limits for one shape, such as diameter=23.5:23.7,form_error=0:0.05; the first picks "
        "the nearest shape; repeat it for other shapes; exit with 3 if any fails",
    )


def run(arguments: argparse.Namespace) -> int:
    """Measure the shapes in every input."""
    check_options(arguments)
    columns = [*_columns(arguments), *TRANSFER_COLUMNS]
    return run_batch(arguments, columns, partial(_process, arguments), partial(_video, arguments))


def _columns(arguments: argparse.Namespace) -> list[str]:
    unit = "px" if arguments.pixel_size is None else "mm"
    columns = [name + unit if name.endswith("_") else name for name in _COLUMNS]
    return [*columns, *_tolerances.COLUMNS] if arguments.tolerance else columns


def _region(text: str) -> Box:
    parts = text.split(",")
    if len(parts) == 4 and all(part.strip().isdecimal() and len(part) < 10 for part in parts):
        x, y, width, height = map(int, parts)
        if width and height:
            return x - 0.5, y - 0.5, x + width - 0.5, y + height - 0.5
    raise argparse.ArgumentTypeError(
        f"must be X,Y,W,H in whole pixels, W and H from 1, got {text!r}"
    )


def _pixel_size(text: str) -> float | str:
    if text == "file":
        return text
    try:
        size = float(text)
    except ValueError:
        size = math.nan
    if not 0 < size < math.inf:
        raise argparse.ArgumentTypeError(
            f"must be a positive number of millimetres or 'file', got {text!r}"
        )
    return size


def _stored_pixel_size(picture: Picture) -> float:
    """In millimetres."""
    if picture.pixel_size is None:
        raise ValueError("it stores no pixel size; give one with --pixel-size MM")
    width, height = picture.pixel_size
    if not math.isclose(width, height, rel_tol=1e-4):
        raise ValueError(f"its pixels are {width:g} x {height:g} µm, and sizes need square ones")
    return width / 1000


@dataclass(frozen=True)
class _Measured:
    shapes: Shapes
    rows: Sequence[Row]  # one for each shape, then one for each that is missing
    pixel_size: float | None

    @property
    def summary(self) -> list[Row]:
        curve = transfer_cells(self.shapes.edges)
        return [{**row, **curve} for row in self.rows]

    @property
    def notes(self) -> list[str]:
        edges = self.shapes.edges
        note = (
            f"assumed {edges.transfer} values, as neither the file nor its edges tell; if that is "
            "wrong, sizes can be off by a pixel or more, so give --transfer"
        )
        return [note] if self.shapes and edges.transfer_reason == "assumed" else []

    def draw(self, canvas: NDArray[np.uint8], zoom: int) -> None:
        rows = self.rows[: len(self.shapes)]
        colours = [RED if row.get(VERDICT) == FAIL else _COLOURS[str(row["shape"])] for row in rows]
        # Judged shapes are labelled first, then curves, and of each the largest.
        ranks = [
            (not row.get(VERDICT), row["shape"] == "line", -len(fit.inliers))
            for row, fit in zip(rows, self.shapes, strict=True)
        ]
        order = sorted(range(len(rows)), key=ranks.__getitem__)
        draw_shapes(canvas, self.shapes, colours, ((k, _label(rows[k])) for k in order), zoom)


def _measure(arguments: argparse.Namespace, picture: Picture) -> _Measured:
    size = _stored_pixel_size(picture) if arguments.pixel_size == "file" else arguments.pixel_size
    height, width = picture.pixels.shape[:2]
    if arguments.roi and (arguments.roi[0] > width - 1 or arguments.roi[1] > height - 1):
        raise ValueError(f"--roi lies outside its {width} x {height} pixels")
    shapes = find_shapes(detect_with(picture, arguments, arguments.roi))
    table, columns = {"id": np.arange(len(shapes)) + 1, **shapes.to_dict()}, _columns(arguments)
    cells = zip(*(_cells(table, name, size or 1) for name in _COLUMNS), strict=True)
    rows: list[Row] = [dict(zip(columns, row, strict=False)) for row in cells]
    if arguments.tolerance:
        rows = [
            {**dict.fromkeys(columns), **row}
            for row in _tolerances.judged(rows, arguments.tolerance)
        ]
    return _Measured(shapes, rows, size)


def _cells(table: Mapping[str, NDArray[Any]], name: str, pixel_size: float) -> list[Any]:
    if name in table:
        return list(table[name].tolist())
    measure, _, unit = name.rpartition("_")
    values = table[measure] * {"": pixel_size, "px": 1, "deg": 180 / math.pi}[unit]
    digits = 3 if any(word in name for word in ("std", "rms", "error")) else 7
    return [None if math.isnan(v) else Decimal(f"{v:.{digits}g}") for v in values.tolist()]


def _process(arguments: argparse.Namespace, picture: Picture) -> Result:
    measured = _measure(arguments, picture)
    edges = measured.shapes.edges
    files: dict[str, Callable[[], bytes]] = {
        "csv": partial(_table, _columns(arguments), measured.rows)
    }
    overlay, notes = overlay_file(
        arguments, edges.shape, partial(_overlay, picture.pixels, measured)
    )
    files |= overlay
    details = {"pixel_size_mm": measured.pixel_size, **transfer_cells(edges)}
    return Result(measured.summary, edges.options, files, details, notes + measured.notes)


def _video(
    arguments: argparse.Namespace,
    source: Source,
    outputs: OutputFolder | None,
    call: Mapping[str, object],
) -> VideoRows:
    from edgefold.cli._video import Draw, VideoCommand, process_video  # which needs the extra

    def measure(picture: Picture) -> tuple[Edges, Sequence[Row], Draw]:
        measured = _measure(arguments, picture)
        notes.update(measured.notes)
        return measured.shapes.edges, measured.summary, measured.draw

    notes: set[str] = set()
    command = VideoCommand(measure, [*_columns(arguments), *TRANSFER_COLUMNS], Decimal, {})
    yield from process_video(command, arguments, source, outputs, call)
    for note in notes:
        report(f"{source.path}: {note}")


def _table(columns: Sequence[str], rows: Sequence[Row]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def _label(row: Row) -> str:
    """Such as "3: 12.5 mm", with the diameter, the axes or the length."""
    sizes = {
        name: value
        for name, value in row.items()
        if name[:-3] in _tolerances.SIZES and isinstance(value, Decimal)
    }
    numbers = " x ".join(f"{float(value):#.5g}" for value in sizes.values())
    return f"{row['id']}: {numbers} {next(iter(sizes))[-2:]}"


def _overlay(image: NDArray[Any], measured: _Measured, zoom: int) -> NDArray[np.uint8]:
    canvas = backdrop(image, zoom)
    measured.draw(canvas, zoom)
    return canvas
