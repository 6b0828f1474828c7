"""``caliper``."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefold import _core
from edgefold._edges.detect import detect
from edgefold._edges.results import Edges
from edgefold._io.images import ImageLike
from edgefold._run import checks
from edgefold._run.results import ReadOnly


@dataclass(frozen=True, eq=False, repr=False)
class Crossings(ReadOnly):
    """The edges that cross a segment, in order along it.

    Attributes
    ----------
    positions, position_std
        Distance from the segment's start, and its standard error, in px.
    polarity
        1 where the segment goes from dark to bright, and -1 from bright to dark.
    x, y
        The crossings in the image.
    """

    positions: NDArray[np.float64]
    position_std: NDArray[np.float64]
    polarity: NDArray[np.int8]
    x: NDArray[np.float64]
    y: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.positions)

    def __repr__(self) -> str:
        return f"<Crossings: at {np.array2string(self.positions, precision=3, threshold=6)} px>"

    @property
    def widths(self) -> NDArray[np.float64]:
        """From each crossing to the next, along the segment, in px."""
        return np.diff(self.positions)

    @property
    def width_std(self) -> NDArray[np.float64]:
        """The standard errors of `widths`."""
        return np.hypot(self.position_std[:-1], self.position_std[1:])


def caliper(
    image: ImageLike | Edges, start: ArrayLike, end: ArrayLike, *, width: float = 15, **options: Any
) -> Crossings:
    """Find where edges cross a segment, and the widths between them.

    Each edge is fitted over a strip around the segment, with an arc if it is curved and otherwise
    with a line. It must be within 60 degrees of square to the segment, and span a quarter of the
    strip.

    Parameters
    ----------
    image
        An image or a path; or its `Edges`, so that many calipers share one detection.
    start, end
        The segment's ends, as (x, y).
    width
        Of the strip, in px, from 3 up.
    **options
        For `detect`.

    Examples
    --------
    >>> image = np.zeros((48, 64))
    >>> image[:, 20:45] = 1
    >>> caliper(image, (5, 24), (60, 24)).widths.round(1)
    array([25.])
    """
    segment = *_point("start", start), *_point("end", end)
    width = checks.amount("width", width) or 0
    if isinstance(image, Edges) and options:
        raise TypeError(f"{', '.join(options)} cannot apply to edges that are already detected")
    edges = image if isinstance(image, Edges) else detect(image, **options)
    rows = _core.caliper(edges, *segment, width)
    positions, std, polarity, x, y = np.array(rows, np.float64).reshape(-1, 5).T
    return Crossings(positions, std, polarity.astype(np.int8), x, y)


def _point(name: str, value: ArrayLike) -> tuple[float, float]:
    point = np.asarray(value)
    if point.shape != (2,) or point.dtype.kind not in "uif" or not np.isfinite(point).all():
        raise ValueError(f"{name} must be two finite numbers (x, y), got {value!r}")
    return float(point[0]), float(point[1])
