"""List circles, ellipses and straight segments; with -o, draw them."""

import argparse
import csv
import io
import math
from collections.abc import Sequence
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefold import CircleFit, EllipseFit
from edgefold._draw.overlay import backdrop, default_zoom, draw_segments, encode_png
from edgefold._io.files import Picture
from edgefold._measure.shapes import Shape, find_shapes
from edgefold.cli._batch import Result, run_batch
from edgefold.cli._options import (
    add_detection_arguments,
    check_options,
    detect_with,
    limited_zoom,
)
from edgefold.cli._summary import TRANSFER_COLUMNS, Row, transfer_cells

# A name that ends in "_" takes the unit of length.
_COLUMNS = (
    *(
        "id",
        "shape",
        "x_px",
        "y_px",
        "diameter_",
        "diameter_std_",
        "major_axis_",
        "major_axis_std_",
    ),
    *("minor_axis_", "minor_axis_std_", "length_", "angle_deg", "angle_std_deg", "arc_deg"),
    *("rms_", "form_error_", "points", "outliers"),
)
_COLOURS = {
    "circle": (80, 255, 120),
    "arc": (80, 255, 120),
    "ellipse": (255, 210, 60),
    "line": (90, 200, 255),
}
_OUTLIER_COLOUR = (255, 70, 70)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `edges`, and the scale."""
    add_detection_arguments(parser)
    parser.add_argument(
        "--pixel-size",
        type=_pixel_size,
        metavar="MM",
        help="millimetres on the part for each pixel, or 'file' for the size that a microscope "
        "stored (default: sizes are in pixels)",
    )


def run(arguments: argparse.Namespace) -> int:
    """Measure the shapes in every input."""
    check_options(arguments)
    unit = "px" if arguments.pixel_size is None else "mm"
    columns = [name + unit if name.endswith("_") else name for name in _COLUMNS]
    return run_batch(
        arguments, [*columns, *TRANSFER_COLUMNS], partial(_process, arguments, columns)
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


def _process(arguments: argparse.Namespace, columns: Sequence[str], picture: Picture) -> Result:
    size = _stored_pixel_size(picture) if arguments.pixel_size == "file" else arguments.pixel_size
    edges = detect_with(picture, arguments)
    shapes = find_shapes(edges)
    rows = [
        dict(zip(columns, _cells(number, shape, size or 1), strict=True))
        for number, shape in enumerate(shapes, 1)
    ]
    files = {"csv": partial(_table, columns, rows)}
    notes: list[str] = []
    if arguments.output and not arguments.no_overlay:
        zoom, notes = limited_zoom(arguments.zoom or default_zoom(edges.shape), edges.shape)
        files["png"] = partial(_overlay, picture.pixels, shapes, rows, zoom)
    if shapes and edges.transfer_reason == "assumed":
        notes.append(
            f"assumed {edges.transfer} values, as neither the file nor its edges tell; if that is "
            "wrong, sizes can be off by a pixel or more, so give --transfer"
        )
    curve = transfer_cells(edges)
    summary = [row | curve for row in rows]
    return Result(summary, edges.options, files, {"pixel_size_mm": size, **curve}, notes)


def _describe(shape: Shape) -> dict[str, Any]:
    """The columns that depend on the kind of shape, with lengths in px."""
    fit = shape.fit
    if isinstance(fit, CircleFit):
        sweep = math.degrees(shape.arc_sweep)
        return {
            "shape": "circle" if sweep > 270 else "arc",
            "diameter_": fit.diameter,
            "diameter_std_": 2 * fit.radius_std,
            "arc_deg": sweep,
            "form_error_": fit.roundness,
        }
    angles = {"angle_deg": math.degrees(fit.angle), "angle_std_deg": math.degrees(fit.angle_std)}
    if isinstance(fit, EllipseFit):
        return angles | {
            "shape": "ellipse",
            "major_axis_": 2 * fit.major,
            "major_axis_std_": 2 * fit.major_std,
            "minor_axis_": 2 * fit.minor,
            "minor_axis_std_": 2 * fit.minor_std,
            "arc_deg": math.degrees(shape.arc_sweep),
            "form_error_": fit.form_error,
        }
    x, y = shape.trace().mean(axis=0)
    line = {"x_px": x, "y_px": y, "length_": fit.length, "form_error_": fit.straightness}
    return {"shape": "line", **angles, **line}


def _cells(number: int, shape: Shape, pixel_size: float) -> list[Any]:
    fit, points = shape.fit, int(shape.fit.inliers.sum())
    values = {"id": number, "x_px": fit.x, "y_px": fit.y, "rms_": fit.rms, "points": points}
    values |= {"outliers": len(fit.inliers) - points, **_describe(shape)}
    cells: list[Any] = [values.get(name) for name in _COLUMNS]
    for k, name in enumerate(_COLUMNS):
        if isinstance(cells[k], float):
            digits = 3 if any(word in name for word in ("std", "rms", "error")) else 7
            cells[k] = Decimal(f"{cells[k] * (pixel_size if name.endswith('_') else 1):.{digits}g}")
    return cells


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
        if name[:-2] in {"diameter_", "major_axis_", "minor_axis_", "length_"} and value is not None
    }
    numbers = " x ".join(f"{value:.5g}" for value in sizes.values())
    return f"{row['id']}: {numbers} {next(iter(sizes))[-2:]}"


def _overlay(image: NDArray[Any], shapes: Sequence[Shape], rows: Sequence[Row], zoom: int) -> bytes:
    from PIL import Image, ImageDraw, ImageFont

    canvas = backdrop(image, zoom)
    size = max(12, max(canvas.shape) // 110)
    for shape, row in zip(shapes, rows, strict=True):
        trace, left_out = shape.trace(), shape.points[~shape.fit.inliers]
        ends = np.hstack([trace[:-1], trace[1:]])
        draw_segments(canvas, ends, _COLOURS[str(row["shape"])], width=size / 8, zoom=zoom)
        dots = np.column_stack([left_out.x, left_out.y] * 2)
        draw_segments(canvas, dots, _OUTLIER_COLOUR, width=size / 5, zoom=zoom)
    picture = Image.fromarray(canvas)
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(size)
    covered = np.zeros(canvas.shape[:2], bool)  # by the labels of longer contours
    for shape, row in zip(shapes, rows, strict=True):
        # Labels sit on the outline, since concentric circles share a centre.
        trace, text = shape.trace(), _label(row)
        at = trace.mean(axis=0) if len(trace) == 2 else trace[len(trace) * 3 // 4]
        margin = np.array([pen.textlength(text, font) / 2, size])
        x, y = np.clip((at + 0.5) * zoom - (0, size), margin, picture.size - margin)
        left, top = int(max(x - margin[0], 0)), int(max(y - size / 2, 0))
        space = covered[top : top + size, left : left + int(2 * margin[0])]
        if space.any():
            continue
        space[:] = True
        colour = _COLOURS[str(row["shape"])]
        pen.text((x, y), text, colour, font, "mm", stroke_width=2, stroke_fill="black")
    return encode_png(np.asarray(picture))
