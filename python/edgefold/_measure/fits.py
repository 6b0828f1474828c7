"""``fit_line``, ``fit_circle`` and ``fit_ellipse``."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefold import _core
from edgefold._edges.results import Edges
from edgefold._measure.positions import as_positions
from edgefold._run import checks
from edgefold._run.results import ReadOnly, Table

_METHODS = ("robust", "least_squares", "minimum_zone")  # in the core's order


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
    """A straight line. Lengths are in the points' unit.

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
    """A circle. Lengths are in the points' unit.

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
    """An ellipse. Lengths are in the points' unit.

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


def fit_line(
    points: Table | ArrayLike, *, method: str = "robust", cutoff: float | None = None
) -> LineFit:
    """Fit a straight line, as `fit_circle` fits a circle.

    Parameters
    ----------
    cutoff
        Filters `straightness` as `upr` does roundness. It is a wavelength, in the points' unit.

    Examples
    --------
    >>> import edgefold as ef
    >>> image = np.zeros((48, 64))
    >>> image[:, 32:] = 1
    >>> round(fit_line(ef.detect(image)).x, 2)
    31.5
    """
    return LineFit(*_core.fit_line(*_checked(points, method, cutoff, None)))


def fit_circle(
    points: Table | ArrayLike, *, method: str = "robust", upr: float | None = None
) -> CircleFit:
    """Fit a circle, by geometric distance.

    Parameters
    ----------
    points
        `Edges`, another result with `x` and `y`, or (n, 2) as (x, y) in any unit. They may come in
        any order.
    method
        "robust" fits the whole of an oval, worn or ragged outline, and leaves out dust, burrs and
        other objects. "least_squares" counts all points equally. "minimum_zone" puts them all
        between the closest two concentric circles, and gives the one midway.
    upr
        The cut-off of a Gaussian filter, in undulations per revolution, such as 15 or 50. The
        outline passes it before `roundness` or the minimum zone is found.

    Raises
    ------
    ValueError
        If the points are too few, or do not determine the shape, as those of a straight run do not.

    Examples
    --------
    >>> round(fit_circle([(0, 0), (6, 0), (0, 8), (6, 8)]).radius, 6)
    5.0
    """
    return CircleFit(*_core.fit_circle(*_checked(points, method, None, upr)))


def fit_ellipse(
    points: Table | ArrayLike, *, method: str = "robust", upr: float | None = None
) -> EllipseFit:
    """Fit an ellipse, as `fit_circle` fits a circle."""
    return EllipseFit(*_core.fit_ellipse(*_checked(points, method, None, upr)))


def _checked(
    points: object, method: object, cutoff: object, upr: object
) -> tuple[object, int, float | None, float | None]:
    return (
        points
        if isinstance(points, Edges)
        else as_positions("points", points, "Edges or an (n, 2) array"),
        checks.choice("method", method, _METHODS),
        checks.amount("cutoff", cutoff),
        checks.amount("upr", upr),
    )
