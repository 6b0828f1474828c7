"""The circles, ellipses and straight segments among an image's edges."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgefold import _core
from edgefold._edges.results import Edges
from edgefold._measure.fits import CircleFit, EllipseFit, LineFit
from edgefold._run import checks

_KINDS = (LineFit, CircleFit, EllipseFit)  # in the order of the core's variant


@dataclass(frozen=True)
class Shape:
    """A fit, and the run of a contour that it was fitted to."""

    fit: LineFit | CircleFit | EllipseFit
    points: Edges
    arc_start: float  # the eccentric anomaly at which a curve starts, in radians
    arc_sweep: float  # and how far it turns

    def trace(self) -> NDArray[np.float64]:
        """(n, 2) vertices of a polyline along the fitted shape."""
        if isinstance(self.fit, LineFit):
            return np.array([self.fit.start, self.fit.end])
        major, minor, turn = self._axes()
        anomaly = self.arc_start + np.linspace(0, self.arc_sweep, max(64, len(self.points) // 2))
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
    return [
        Shape(_KINDS[kind](*fields), edges[indices], arc_start, arc_sweep)
        for kind, fields, indices, arc_start, arc_sweep in _core.shapes(
            edges, checks.thread_request(None)
        )
    ]
