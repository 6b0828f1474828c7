"""``shapes``."""

import math
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefold import _core
from edgefold._edges.detect import detect
from edgefold._edges.results import Edges
from edgefold._io.images import ImageLike
from edgefold._measure.fits import CircleFit, EllipseFit, LineFit
from edgefold._run import checks
from edgefold._run.results import ReadOnly, as_index

Fit: TypeAlias = LineFit | CircleFit | EllipseFit

_FITS = (LineFit, CircleFit, EllipseFit)  # in the order of the core's variant
_WHOLE_CIRCLE = 1.5 * math.pi  # seen of it; any less is an arc
_MEASURES = (
    *("x", "y", "diameter", "diameter_std", "major_axis", "major_axis_std", "minor_axis"),
    *("minor_axis_std", "length", "angle", "angle_std", "arc", "rms", "form_error"),
)


@dataclass(frozen=True)
class _Shape:
    fit: Fit
    indices: NDArray[np.int32]
    arc_start: float  # the eccentric anomaly at which a curve starts, in radians
    arc_sweep: float  # and how far it turns
    arc_seen: float  # that, less its gaps

    @property
    def kind(self) -> str:
        if isinstance(self.fit, CircleFit):
            return "circle" if self.arc_seen > _WHOLE_CIRCLE else "arc"
        return "line" if isinstance(self.fit, LineFit) else "ellipse"

    def measures(self) -> dict[str, float]:
        fit = self.fit
        common = {"x": fit.x, "y": fit.y, "rms": fit.rms}
        if isinstance(fit, CircleFit):
            sizes = {"diameter": fit.diameter, "diameter_std": 2 * fit.radius_std}
            return common | sizes | {"arc": self.arc_seen, "form_error": fit.roundness}
        common |= {"angle": fit.angle, "angle_std": fit.angle_std}
        if isinstance(fit, LineFit):
            x, y = ((a + b) / 2 for a, b in zip(fit.start, fit.end, strict=True))
            return common | {"x": x, "y": y, "length": fit.length, "form_error": fit.straightness}
        return common | {
            "major_axis": 2 * fit.major,
            "major_axis_std": 2 * fit.major_std,
            "minor_axis": 2 * fit.minor,
            "minor_axis_std": 2 * fit.minor_std,
            "arc": self.arc_seen,
            "form_error": fit.form_error,
        }


@dataclass(frozen=True, eq=False, repr=False)
class Shapes(ReadOnly, Sequence[Fit]):
    """A sequence of `LineFit`, `CircleFit` and `EllipseFit`.

    An integer gives one fit. A slice, integers or a bool array give some of them:
    ``shapes[shapes.kinds == "circle"]``.

    Attributes
    ----------
    edges
        The points that were searched.
    """

    edges: Edges
    _shapes: tuple[_Shape, ...]

    def __len__(self) -> int:
        return len(self._shapes)

    def __repr__(self) -> str:
        kinds, counts = np.unique(self.kinds, return_counts=True)
        tally = ", ".join(f"{count} {kind}" for kind, count in zip(kinds, counts, strict=True))
        return f"<Shapes: {tally or 'none'}>"

    @overload
    def __getitem__(self, which: int) -> Fit: ...
    @overload
    def __getitem__(self, which: slice | Sequence[int] | NDArray[Any]) -> "Shapes": ...
    def __getitem__(self, which: ArrayLike | slice) -> "Fit | Shapes":
        if isinstance(which, int | np.integer):
            return self._shapes[operator.index(which)].fit
        chosen = np.arange(len(self))[as_index(which)]
        return Shapes(self.edges, tuple(self._shapes[k] for k in chosen))

    def __iter__(self) -> Iterator[Fit]:
        return (shape.fit for shape in self._shapes)

    @property
    def kinds(self) -> NDArray[np.str_]:
        """For each, "line", "ellipse", "circle", or "arc" if under 270 degrees of it were seen."""
        return np.array([shape.kind for shape in self._shapes], str)

    def points(self, number: int) -> Edges:
        """The points that a shape was fitted to, in the order of its `inliers`."""
        return self.edges[self._shapes[number].indices]

    def _outliers(self) -> NDArray[np.int32]:
        """The points that some shape left out, and no other counts."""
        indices = np.concatenate([shape.indices for shape in self._shapes])
        inliers = np.concatenate([fit.inliers for fit in self])
        is_counted = np.zeros(len(self.edges), bool)
        is_counted[indices[inliers]] = True
        return np.compress(~is_counted[indices], indices)

    def trace(self, number: int) -> NDArray[np.float64]:
        """(n, 2) vertices of a polyline along a shape, from its first point to its last."""
        shape = self._shapes[number]
        fit = shape.fit
        if isinstance(fit, LineFit):
            return np.array([fit.start, fit.end])
        if isinstance(fit, CircleFit):
            major, minor, angle = fit.radius, fit.radius, 0.0
        else:
            major, minor, angle = fit.major, fit.minor, fit.angle
        count = max(32, len(shape.indices) // 4)
        anomaly = shape.arc_start + np.linspace(0, shape.arc_sweep, count)
        curve = np.exp(-1j * angle) * (major * np.cos(anomaly) + 1j * minor * np.sin(anomaly))
        return np.column_stack([fit.x + curve.real, fit.y + curve.imag])

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """The columns of ``edgefold measure``, in radians, with NaN where one does not apply."""
        rows = [shape.measures() for shape in self._shapes]
        points = np.array([np.count_nonzero(fit.inliers) for fit in self], np.int64)
        return {
            "shape": self.kinds,
            **{name: np.array([row.get(name, np.nan) for row in rows]) for name in _MEASURES},
            "points": points,
            "outliers": np.array([len(fit.inliers) for fit in self], np.int64) - points,
        }


def shapes(image: ImageLike | Edges, *, threads: int | None = None, **options: Any) -> Shapes:
    """Find and fit the circles, ellipses and straight sides that their points determine.

    Longer contours come first, each in path order. The arcs of one circle are joined, and sides
    that meet are extended to their corner.

    Parameters
    ----------
    image
        An image or a path; or its `Edges`, which may be selected or transformed.
    threads
        By default OpenMP's setting. The result does not depend on it.
    **options
        For `detect`.

    Examples
    --------
    >>> y, x = np.mgrid[:64, :64]
    >>> (disc,) = shapes(np.tanh(20 - np.hypot(x - 30, y - 32)))
    >>> round(disc.diameter)
    40
    """
    checks.no_options_for_edges(isinstance(image, Edges), options)
    edges = image if isinstance(image, Edges) else detect(image, threads=threads, **options)
    rows = _core.shapes(edges, checks.thread_request(threads))
    return Shapes(edges, tuple(_Shape(_FITS[row[0]](*row[1]), *row[2:]) for row in rows))
