"""Measure which way fibres and textures run; with -o, write pictures and a histogram."""

import argparse
import math
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefold._draw.needles import needle_overlay
from edgefold._io.files import Picture, imread
from edgefold._io.images import ImageLike
from edgefold._io.png_encoder import encode_png
from edgefold._io.saving import map_as_tiff
from edgefold._io.tables import Column, encode_csv
from edgefold._io.volumes import open_volumes
from edgefold._orientation.field import Field
from edgefold._orientation.summary import ALPHA, Dominant, as_labels, check_alpha
from edgefold._orientation.survey import orientation
from edgefold._orientation.survey3d import check_options as check_volume_options
from edgefold._orientation.votes import NAMED_WEIGHTS
from edgefold.cli import _orientation_volume
from edgefold.cli._batch import Result, run_batch
from edgefold.cli._errors import checking_the_call
from edgefold.cli._options import add_batch_arguments, positive_integer
from edgefold.cli._summary import Row

_MEANS = ("angle_deg", "spread_deg", "order", "significant_share")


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
        "--step",
        type=positive_integer,
        metavar="S",
        help="between blocks (default: 1, or more in a large volume)",
    )
    parser.add_argument(
        "--spacing",
        type=_distances,
        metavar="DY,DX",
        help="between rows and columns, or DZ,DY,DX in a volume (default: as the file says)",
    )
    parser.add_argument(
        "--weights",
        choices=(*NAMED_WEIGHTS, "none"),
        default="auto",
        help="of blocks in the summary and the histogram (default: auto, less for faint ones)",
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
    parts = parser.add_mutually_exclusive_group()
    parts.add_argument(
        "--regions",
        type=Path,
        metavar="FILE",
        help="print a row for each label but 0 of this image",
    )
    parts.add_argument(
        "--grid", type=positive_integer, metavar="PX", help="print a row for each such square"
    )
    parts.add_argument(
        "--volume", action="store_true", help="measure each z-stack in three dimensions"
    )


def _distances(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be numbers, as in 2,1, got {text!r}") from None


def run(arguments: argparse.Namespace) -> int:
    """Measure orientation in every input."""
    with checking_the_call():
        _check(arguments)
        labels = None
        if arguments.regions:
            labels = as_labels(imread(arguments.regions, max_pixels=arguments.max_pixels))
    weights = None if arguments.weights == "none" else arguments.weights
    if arguments.volume:
        process = partial(_orientation_volume.process, arguments, weights)
        return run_batch(arguments, _orientation_volume.SUMMARY, process, opener=open_volumes)
    region = ("label", "x", "y") if arguments.grid else ("label",) if arguments.regions else ()
    counting = {"weights": weights, "alpha": arguments.alpha}
    process = partial(_process, arguments, counting, labels)
    return run_batch(arguments, ("width", "height", *region, *_MEANS), process)


def _check(arguments: argparse.Namespace) -> None:
    if arguments.maps and arguments.output is None:
        raise ValueError("--maps needs -o DIR")
    if not arguments.volume:
        _measure(np.zeros((1, 1), np.uint8), arguments)
        check_alpha(arguments.alpha)
    elif (arguments.method, arguments.alpha) != ("adaptive", ALPHA):
        raise ValueError("--volume takes neither --method nor --alpha")
    else:
        check_volume_options(**_options(arguments))


def _options(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(arguments, name) for name in ("window", "levels", "spacing")}
    return {**given, "step": arguments.step or 1}


def _measure(image: ImageLike, arguments: argparse.Namespace) -> Field:
    return orientation(image, method=arguments.method, **_options(arguments))


def _process(
    arguments: argparse.Namespace,
    counting: dict[str, Any],
    labels: NDArray[Any] | None,
    picture: Picture,
) -> Result:
    field = _measure(picture, arguments)
    histogram = cache(partial(field.histogram, **counting))
    dominant = cache(partial(field.dominant, **counting))
    files = {
        "png": lambda: encode_png(field.to_rgb(picture.pixels, key=True)),
        "needles.png": lambda: encode_png(needle_overlay(picture.pixels, field, arguments.alpha)),
        "histogram.png": lambda: encode_png(_chart(histogram()[0], dominant())),
        "csv": lambda: _table(*histogram()),
    }
    if arguments.maps:
        files["angle_deg.tif"] = lambda: map_as_tiff(np.degrees(field.angle))
        for name in ("coherence", "energy", "p_value"):
            files[f"{name}.tif"] = partial(map_as_tiff, getattr(field, name))

    places: dict[str, NDArray[Any]] = {}
    if arguments.grid:
        labels, places = _grid(field.image_shape, arguments.grid)
    if labels is None:
        columns = _in_degrees(vars(dominant()))
    elif labels.shape != field.image_shape:
        raise ValueError(f"its shape is {field.image_shape}, and that of --regions {labels.shape}")
    else:
        means = field.by_region(labels, **counting)
        columns = {"label": means["label"], **places, **_in_degrees(means)}
        digits = {"label": 0, "x": 1, "y": 1}
        table = {name: Column(values, digits.get(name, 5)) for name, values in columns.items()}
        files["regions.csv"] = partial(encode_csv, table)
    notes = []
    if picture.spacing and not (picture.pixel_size or arguments.spacing):
        down, along = picture.spacing
        if down != along:  # which the summary has no column for
            notes.append(f"by its resolution, a pixel is {down / along:.3g} times as high as wide")
    return Result(_rows(field, columns), field.options, files, {"counting": counting}, notes)


def _grid(shape: tuple[int, int], side: int) -> tuple[NDArray[Any], dict[str, NDArray[Any]]]:
    """Squares, numbered row by row from 1, and their centres."""
    side = min(side, max(shape))
    starts = [np.arange(0, size, side) for size in shape]
    middles = [(at + np.minimum(at + side, n) - 1) / 2 for at, n in zip(starts, shape, strict=True)]
    y, x = np.meshgrid(*middles, indexing="ij")
    numbers = np.arange(1, x.size + 1, dtype=np.min_scalar_type(x.size)).reshape(x.shape)
    rows, columns = (np.arange(size) // side for size in shape)
    return numbers.take(columns, axis=1).take(rows, axis=0), {"x": x.ravel(), "y": y.ravel()}


def _in_degrees(means: dict[str, Any]) -> dict[str, NDArray[Any]]:
    values = np.degrees(means["angle"]), np.degrees(means["spread"]), means["order"], means["share"]
    return dict(zip(_MEANS, map(np.atleast_1d, values), strict=True))


def _rows(field: Field, columns: dict[str, NDArray[Any]]) -> list[Row]:
    height, width = field.image_shape
    return [
        {"width": width, "height": height, **dict(zip(columns, cells, strict=True))}
        for cells in zip(*(values.tolist() for values in columns.values()), strict=True)
    ]


def _chart(totals: NDArray[Any], mean: Dominant) -> NDArray[np.uint8]:
    from edgefold._draw.keys import histogram_chart

    title = f"Mean {math.degrees(mean.angle):.1f}°, order {mean.order:.2f}"
    return histogram_chart(totals, title if mean.share else "No angle")


def _table(totals: NDArray[Any], bin_edges: NDArray[np.float64]) -> bytes:
    counted = totals.dtype.kind == "i"
    return encode_csv(
        {
            "angle_deg": Column(np.degrees(bin_edges[:-1] + bin_edges[1:]) / 2, 1),
            "count" if counted else "weight": Column(totals, 0 if counted else 7, not counted),
            "share": Column(totals / (totals.sum() or 1), 7),
        }
    )
