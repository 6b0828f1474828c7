"""The tables of `edgefold edges`, for an image and for a video's frame alike."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefold._edges.results import Edges
from edgefold._io.tables import Column
from edgefold._run.quantile import quantile
from edgefold.cli._summary import TRANSFER_COLUMNS, Row, transfer_cells

_FIGURES = ("width", "height", "points", "noise", "median_blur_px", "median_contrast")
SUMMARY = (*_FIGURES, *TRANSFER_COLUMNS)


def summary_row(edges: Edges) -> Row:
    """Describe an image or a frame by its edges."""
    height, width = edges.shape
    values = (width, height, len(edges), edges.noise, _median(edges.blur), _median(edges.contrast))
    return {**dict(zip(_FIGURES, values, strict=True)), **transfer_cells(edges)}


def _median(values: NDArray[Any]) -> float:
    return quantile(values, 0.5) if len(values) else math.nan


def table_columns(edges: Edges) -> dict[str, Column]:
    """Name the points' columns for people, and say how many digits each is worth."""
    return {
        "x": Column(edges.x, 4),
        "y": Column(edges.y, 4),
        "direction_deg": Column(np.degrees(edges.direction), 3),
        "blur_px": Column(edges.blur, 4),
        "contrast": Column(edges.contrast, 5, significant=True),
        "curvature_per_px": Column(edges.curvature, 6),
        "residual": Column(edges.residual, 4, significant=True),
        "position_std_px": Column(edges.position_std, 3, significant=True),
    }
