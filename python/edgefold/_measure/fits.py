"""``fit_line``, ``fit_circle`` and ``fit_ellipse``."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgefold import _core
from edgefold._edges.results import Edges
from edgefold._run.results import ReadOnly


@dataclass(frozen=True, eq=False, repr=False)
class _Fit(ReadOnly):
    x: float
    y: float
    rms: float
    inliers: NDArray[np.bool_]

    def _describe(self, size: str) -> str:
        points = f"{self.inliers.sum()} of {len(self.inliers)} points"
        return f"<{type(self).__name__}: ({self.x:.3f}, {self.y:.3f}), {size}, {points}>"


@dataclass(frozen=True, eq=False, repr=False)
class LineFit(_Fit):
    """A straight line. Lengths are in px.

    Attributes
    ----------
    x, y
        A point on the line, at the weighted centre of its inliers.
    angle
        Along the line, in radians counter-clockwise as displayed, in (-pi/2, pi/2].
    start, end
        (x, y) of the outermost inliers on the line. `angle` points from start to end.
    offset_std, angle_std
        Standard errors: across the line at (x, y), and of the angle.
    rms, straightness
        The inliers' RMS distance from the line, and its range from peak to valley.
    inliers
        For each point given, whether it counted.
    """

    angle: float
    start: tuple[float, float]
    end: tuple[float, float]
    offset_std: float
    angle_std: float
    straightness: float

    @property
    def length(self) -> float:
        """From `start` to `end`."""
        return math.dist(self.start, self.end)

    def __repr__(self) -> str:
        return self._describe(f"angle {self.angle:.5f} +- {self.angle_std:.2g}")


@dataclass(frozen=True, eq=False, repr=False)
class CircleFit(_Fit):
    """A circle. Lengths are in px.

    Attributes
    ----------
    x, y, radius
        The centre and the radius.
    x_std, y_std, radius_std
        Their standard errors.
    rms, roundness
        The inliers' RMS distance from the circle, and its range from peak to valley.
    inliers
        For each point given, whether it counted.
    """

    radius: float
    x_std: float
    y_std: float
    radius_std: float
    roundness: float

    @property
    def diameter(self) -> float:
        """Twice the radius."""
        return 2 * self.radius

    def __repr__(self) -> str:
        return self._describe(f"radius {self.radius:.3f} +- {self.radius_std:.2g}")


@dataclass(frozen=True, eq=False, repr=False)
class EllipseFit(_Fit):
    """An ellipse. Lengths are in px.

    Attributes
    ----------
    x, y, major, minor
        The centre and the semi-axes.
    angle
        Of the major axis, in radians counter-clockwise as displayed, in (-pi/2, pi/2].
    x_std, y_std, major_std, minor_std, angle_std
        Their standard errors.
    rms, form_error
        The inliers' RMS distance from the ellipse, and its range from peak to valley.
    inliers
        For each point given, whether it counted.
    """

    major: float
    minor: float
    angle: float
    x_std: float
    y_std: float
    major_std: float
    minor_std: float
    angle_std: float
    form_error: float

    def __repr__(self) -> str:
        return self._describe(f"semi-axes {self.major:.3f} and {self.minor:.3f}")


def fit_line(edges: Edges) -> LineFit:
    """Fit the straight line that the most points lie on, as `fit_circle` fits a circle.

    Examples
    --------
    >>> import edgefold as ef
    >>> image = np.zeros((48, 64))
    >>> image[:, 32:] = 1
    >>> round(fit_line(ef.detect(image)).x, 2)
    31.5
    """
    return LineFit(*_core.fit_line(_checked(edges)))


def fit_circle(edges: Edges) -> CircleFit:
    """Fit the circle that the most points lie on.

    The fit minimises geometric distance, weighted by ``position_std``. Points off the circle, such
    as dust, burrs and other objects, are left out. Standard errors allow for neighbouring points
    sharing pixels.

    Parameters
    ----------
    edges
        Points in any order: a contour, a selection or all of an image's.

    Raises
    ------
    ValueError
        If the points are too few, or do not determine the shape.
    """
    return CircleFit(*_core.fit_circle(_checked(edges)))


def fit_ellipse(edges: Edges) -> EllipseFit:
    """Fit the ellipse that the most points lie on, as `fit_circle` fits a circle."""
    return EllipseFit(*_core.fit_ellipse(_checked(edges)))


def _checked(edges: object) -> Edges:
    if not isinstance(edges, Edges):
        raise TypeError(f"edges must be Edges, as ef.detect returns, got {type(edges).__name__}")
    return edges
