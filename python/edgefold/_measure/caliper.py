"""``caliper``."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefold import _core
from edgefold._edges.region import detect_in
from edgefold._edges.results import Edges
from edgefold._io.images import ImageLike
from edgefold._run import checks
from edgefold._run.results import Table

_PICKS = ("all", "first", "last", "strongest")  # in the core's order


@dataclass(frozen=True, eq=False, repr=False)
class Crossings(Table):
    """The edges that cross a segment, in order along it.

    Index with a bool array, integers or a slice to get some of them.

    Attributes
    ----------
    positions, position_std
        Distance from the segment's start, and its standard error, in px or the edges' own unit.
    polarity
        1 where the segment goes from dark to bright, and -1 from bright to dark.
    x, y
        The crossings in the image.
    contrast
        Bright minus dark, in the image's units.
    """

    positions: NDArray[np.float64]
    position_std: NDArray[np.float64]
    polarity: NDArray[np.int8]
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    contrast: NDArray[np.float64]

    _COLUMNS: ClassVar = ("positions", "position_std", "polarity", "x", "y", "contrast")

    def __repr__(self) -> str:
        return f"<Crossings: at {np.array2string(self.positions, precision=3, threshold=6)}>"

    @property
    def widths(self) -> NDArray[np.float64]:
        """From each crossing to the next, along the segment."""
        return np.diff(self.positions)

    @property
    def width_std(self) -> NDArray[np.float64]:
        """The standard errors of `widths`. Half the width, for a bar too thin to resolve."""
        return np.hypot(self.position_std[:-1], self.position_std[1:])


def caliper(
    image: ImageLike | Edges,
    start: ArrayLike,
    end: ArrayLike,
    *,
    width: float = 15,
    polarity: int | None = None,
    pick: str = "all",
    **options: Any,
) -> Crossings:
    """Find where edges cross a segment, and the widths between them.

    Each edge is fitted over a strip around the segment, with an arc if it is curved and otherwise
    with a line. It must be within 60 degrees of square to the segment, and span a quarter of the
    strip. Only the strip's surroundings are searched for edges.

    Parameters
    ----------
    image
        An image or a path; or its `Edges`, so that many calipers share one detection.
    start, end
        The segment's ends, as (x, y).
    width
        Of the strip, in px, from 3 up.
    polarity
        1 keeps only crossings from dark to bright, and -1 only those from bright to dark.
    pick
        Of those, "all", or only the "first", the "last" or the "strongest".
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
    sign = (0, 1, -1)[checks.choice("polarity", polarity, (None, 1, -1))]
    which = checks.choice("pick", pick, _PICKS)
    checks.no_options_for_edges(isinstance(image, Edges), options)
    if not isinstance(image, Edges):
        (left, right), (top, bottom) = sorted(segment[::2]), sorted(segment[1::2])
        reach = 1.2 * width  # to the strip's corners, which lie a width beyond each end
        image = detect_in(
            (left - reach, top - reach, right + reach, bottom + reach), image, **options
        )
    rows = _core.caliper(image, *segment, width, sign, which)
    positions, std, signs, x, y, contrast = np.array(rows, np.float64).reshape(-1, 6).T
    return Crossings(positions, std, signs.astype(np.int8), x, y, contrast)


def _point(name: str, value: ArrayLike) -> tuple[float, float]:
    point = np.asarray(value)
    if point.shape != (2,) or point.dtype.kind not in "uif" or not np.isfinite(point).all():
        raise ValueError(f"{name} must be two finite numbers (x, y), got {value!r}")
    return float(point[0]), float(point[1])
