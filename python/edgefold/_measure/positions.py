"""From whatever places the caller has to (n, 2)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefold._edges.linked import Linked
from edgefold._run.results import Table


def as_positions(name: str, points: Any, wanted: str) -> NDArray[np.float64]:
    """Check an array of (x, y), or take those columns of a result. Errors say what is `wanted`."""
    if isinstance(points, Linked):
        raise TypeError(f"{name} must be {wanted}: take one contour, or .points")
    if isinstance(points, Table) and "x" in (columns := points.to_dict()):
        points = np.column_stack([columns["x"], columns["y"]])
    array = np.asarray(points)
    if array.dtype.kind not in "uif":
        raise TypeError(f"{name} must be {wanted}, got {type(points).__name__} of {array.dtype}")
    if array.shape[1:] not in {(2,), (1, 2)} and array.shape != (0,):  # OpenCV has (n, 1, 2)
        raise ValueError(f"{name} must have the shape (n, 2), as (x, y), got {array.shape}")
    if np.ma.is_masked(points):
        raise ValueError(f"{name} must not be masked: select the rows to use")
    return np.ascontiguousarray(array, np.float64).reshape(-1, 2)
