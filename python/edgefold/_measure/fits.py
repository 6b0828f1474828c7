"""``fit_line``, ``fit_circle`` and ``fit_ellipse``."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgefold import _core
from edgefold._edges.results import Edges
from edgefold._run.results import ReadOnly

_LEAST_STD = 0.003  # px; the detector's own error on an image without noise
# Errors of neighbours are correlated as 1 - distance / reach. The reach is the fitting window's
# width, which grows with the blur, as softer edges are measured on coarser octaves.
_LEAST_REACH = 7.0  # px
_COARSE_BLUR = 2.3  # px; about where the second octave takes over
_REACH_PER_BLUR = 5.5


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
    (x, y, dx, dy), covariance, inliers, rms, form = _fit(_core.fit_line, edges, "a line", 2)
    angle = _axis_angle(dx, dy)
    dx, dy = math.cos(angle), -math.sin(angle)
    along = (edges.x[inliers] - x) * dx + (edges.y[inliers] - y) * dy
    start, end = ((x + t * dx, y + t * dy) for t in (float(along.min()), float(along.max())))
    offset_std, angle_std = _stds(covariance)
    return LineFit(x, y, rms, inliers, angle, start, end, offset_std, angle_std, form)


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
    (x, y, radius), covariance, inliers, rms, form = _fit(_core.fit_circle, edges, "a circle", 3)
    x_std, y_std, radius_std = _stds(covariance)
    return CircleFit(x, y, rms, inliers, radius, x_std, y_std, radius_std, form)


def fit_ellipse(edges: Edges) -> EllipseFit:
    """Fit the ellipse that the most points lie on, as `fit_circle` fits a circle."""
    shape, covariance, inliers, rms, form = _fit(_core.fit_ellipse, edges, "an ellipse", 5)
    x, y, major, minor, c, s = shape
    # The core's parameters are the centre and a symmetric matrix. Turned to the ellipse's own
    # axes, that matrix has the semi-axes on its diagonal and (major - minor) x angle off it.
    turn = np.eye(5)
    turn[2:, 2:] = [
        [c * c, 2 * c * s, s * s],
        [s * s, -2 * c * s, c * c],
        [-c * s, c * c - s * s, c * s],
    ]
    x_std, y_std, major_std, minor_std, shear_std = _stds(turn @ covariance @ turn.T)
    angle_std = shear_std / max(major - minor, shear_std / (math.pi / 2), 1e-300)
    stds = x_std, y_std, major_std, minor_std, angle_std
    return EllipseFit(x, y, rms, inliers, major, minor, _axis_angle(c, s), *stds, form)


def point_table(edges: Edges) -> NDArray[np.float64]:
    """The core's form of the points: rows of x, y, std, reach and the normal's x and y."""
    if not isinstance(edges, Edges):
        raise TypeError(f"edges must be Edges, as ef.detect returns, got {type(edges).__name__}")
    coarse = np.where(edges.blur > _COARSE_BLUR, _REACH_PER_BLUR * edges.blur, 0)
    reach = np.maximum(_LEAST_REACH * edges.options.get("scale", 1), coarse)
    std = np.maximum(edges.position_std, _LEAST_STD)
    table = np.array([edges.x, edges.y, std, reach, *edges.normal.T], np.float64)
    if not np.isfinite(table).all():
        raise ValueError("edges must have finite x, y, direction, blur and position_std")
    return table


def _fit(
    fit: Callable[[NDArray[np.float64]], "_core._Fit | None"], edges: Edges, shape: str, fewest: int
) -> tuple[tuple[float, ...], NDArray[np.float64], NDArray[np.bool_], float, float]:
    found = fit(point_table(edges))
    if len(edges) < fewest:
        raise ValueError(f"{shape} needs at least {fewest} points, got {len(edges)}")
    if found is None:
        raise ValueError(f"these {len(edges)} points do not determine {shape}")
    parameters, covariance, inliers, rms, form = found
    return parameters, covariance, inliers.astype(bool), rms, form


def _stds(covariance: NDArray[np.float64]) -> list[float]:
    return [math.sqrt(abs(variance)) for variance in covariance.diagonal()]


def _axis_angle(dx: float, dy: float) -> float:
    return math.pi / 2 - (math.pi / 2 + math.atan2(dy, dx)) % math.pi
