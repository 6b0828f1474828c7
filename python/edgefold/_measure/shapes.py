"""The circles, ellipses and straight segments among an image's edges."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from edgefold import _core
from edgefold._edges.results import Edges
from edgefold._measure.fits import (
    CircleFit,
    EllipseFit,
    LineFit,
    fit_circle,
    fit_ellipse,
    fit_line,
    point_table,
)

_FITS = (fit_line, fit_circle, fit_ellipse)  # in the order of the core's Kind
_FEWEST_POINTS = 14  # the core finds nothing in fewer


@dataclass(frozen=True)
class Shape:
    """A fit, and the run of a contour that it was fitted to."""

    fit: LineFit | CircleFit | EllipseFit
    points: Edges
    closed: bool

    def sweep(self) -> tuple[float, float]:
        """The eccentric anomaly at which a curve starts, and how far it turns, in radians."""
        if self.closed:
            return 0, math.tau
        major, minor, turn = self._axes()
        kept = self.points[self.fit.inliers]
        local = (kept.x - self.fit.x + 1j * (kept.y - self.fit.y)) / turn
        anomaly = np.unwrap(np.arctan2(local.imag / minor, local.real / major))
        return float(anomaly.min()), min(float(np.ptp(anomaly)), math.tau)

    def trace(self) -> NDArray[np.float64]:
        """(n, 2) vertices of a polyline along the fitted shape."""
        if isinstance(self.fit, LineFit):
            return np.array([self.fit.start, self.fit.end])
        major, minor, turn = self._axes()
        start, sweep = self.sweep()
        anomaly = start + np.linspace(0, sweep, max(64, len(self.points) // 2))
        curve = turn * (major * np.cos(anomaly) + 1j * minor * np.sin(anomaly))
        return np.column_stack([self.fit.x + curve.real, self.fit.y + curve.imag])

    def _axes(self) -> tuple[float, float, complex]:
        fit = self.fit
        if isinstance(fit, CircleFit):
            return fit.radius, fit.radius, 1
        assert isinstance(fit, EllipseFit)
        return fit.major, fit.minor, complex(math.cos(fit.angle), -math.sin(fit.angle))


def find_shapes(edges: Edges) -> list[Shape]:
    """Split every contour into shapes. Longer contours come first, each in path order."""
    contours = edges.contours()
    sizes = np.diff(contours.offsets)
    shapes = []
    for index in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= _FEWEST_POINTS)]:
        first, last = contours.offsets[index : index + 2]
        shapes += _split(contours.points[first:last], bool(contours.closed[index]))
    return shapes


def _split(path: Edges, closed: bool) -> list[Shape]:
    shapes = []
    for kind, first, count in _core.split_outline(point_table(path), closed):
        points = path[np.arange(first, first + count) % len(path)]
        shapes.append(Shape(_FITS[kind](points), points, closed and count == len(path)))
    for k in range(0 if closed else 1, len(shapes)):
        shapes[k - 1], shapes[k] = _meet(shapes[k - 1], shapes[k])
    return shapes


def _meet(one: Shape, other: Shape) -> tuple[Shape, Shape]:
    """Extend two sides to their corner, which blur has rounded off."""
    a, b = one.fit, other.fit
    if not (isinstance(a, LineFit) and isinstance(b, LineFit)):
        return one, other
    sine = math.sin(b.angle - a.angle)
    if abs(sine) < 0.1:
        return one, other
    along = ((b.x - a.x) * math.sin(b.angle) + (b.y - a.y) * math.cos(b.angle)) / sine
    corner = a.x + along * math.cos(a.angle), a.y - along * math.sin(a.angle)
    rounding = (5 + 3 * float(np.median(one.points.blur))) / max(abs(sine), 0.5)
    if any(min(math.dist(corner, f.start), math.dist(corner, f.end)) > rounding for f in (a, b)):
        return one, other
    return replace(one, fit=_extended(a, corner)), replace(other, fit=_extended(b, corner))


def _extended(line: LineFit, corner: tuple[float, float]) -> LineFit:
    if math.dist(corner, line.start) < math.dist(corner, line.end):
        return replace(line, start=corner)
    return replace(line, end=corner)
