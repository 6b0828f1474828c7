"""A formula, the ranges of its parameters, and a window."""

import math
from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefold._run import checks
from edgefold._run.patches import as_window

Array: TypeAlias = NDArray[np.float64]
Range: TypeAlias = float | tuple[float, float]

RADIUS, LARGEST_RADIUS = 4.5, 128
VALUES_AT_A_TIME = 2**16  # a formula's temporaries stay in cache


class Model:
    """Your own feature: a function and the ranges of its parameters.

    Parameters
    ----------
    function
        ``function(x, y, **parameters)`` gives the values of pixels. `x` and `y` are rows (pixels,)
        of px from the window's centre, and each parameter is a column (n, 1), so that a NumPy
        formula broadcasts to (n, pixels).
    ranges
        For each parameter, ``(low, high)`` or a fixed number.
    periods
        The period of each parameter that has one.
    radius
        The window is the pixels within this of the middle one. The default, 4.5, fits in 9 x 9.
    window
        Any other footprint, as a 2-D bool array.

    Attributes
    ----------
    cells, components, normalize, lookup
        The defaults of ``Manifold.from_model``.
    """

    normalize = False
    lookup = "centre"

    def __init__(
        self,
        function: Callable[..., ArrayLike],
        ranges: Mapping[str, Range],
        *,
        periods: Mapping[str, float] | None = None,
        radius: float | None = None,
        window: ArrayLike | None = None,
    ) -> None:
        if not callable(function):
            raise TypeError(f"function must be callable, got {function!r}")
        if radius is not None and window is not None:
            raise ValueError("give radius or window, not both")
        if taken := {"x", "y"} & set(ranges):
            raise ValueError(f"{min(taken)!r} names a pixel's coordinate; try '{min(taken)}0'")
        if unknown := set(periods or {}) - set(ranges):
            raise ValueError(f"periods names {min(unknown)!r}, which is not among {list(ranges)}")
        self._function = function
        self.ranges = {name: _as_range(name, given) for name, given in ranges.items()}
        self.window = as_window(_disc(radius) if window is None else window)
        self._varying = [name for name, (low, high) in self.ranges.items() if low < high]
        self.periods = {name: p for name, p in (periods or {}).items() if name in self._varying}
        self.components = len(self._varying)
        self.cells = min(32 * 2**self.components, 512)

    def render(self, **parameters: ArrayLike) -> NDArray[np.float32]:
        """Patches (n, pixels), for n values of each parameter. Fixed ones may be left out."""
        if not set(self._varying) <= set(parameters) <= set(self.ranges):
            raise TypeError(f"render needs {self._varying}, got {list(parameters)}")
        given = [parameters.get(name, low) for name, (low, _) in self.ranges.items()]
        columns = np.broadcast_arrays(*(np.asarray(v, np.float64).reshape(-1, 1) for v in given))
        y, x = np.argwhere(self.window).T - (np.array(self.window.shape)[:, None] - 1) / 2
        patches = np.empty((len(columns[0]) if columns else 1, len(x)), np.float32)
        step = max(VALUES_AT_A_TIME // len(x), 1)
        for first in range(0, len(patches), step):
            block = patches[first : first + step]
            some = {
                n: c[first : first + step].copy() for n, c in zip(self.ranges, columns, strict=True)
            }
            values = np.asarray(self._function(x.copy(), y.copy(), **some))
            if values.shape not in {block.shape, x.shape} or values.dtype.kind not in "buif":
                raise ValueError(
                    f"the model's function must return real numbers of shape {block.shape}, "
                    f"got {values.dtype} of shape {values.shape}"
                )
            block[:] = values
        return patches

    def sample(
        self, count: int, *, noise: float = 0, seed: int = 0
    ) -> tuple[NDArray[np.float32], dict[str, Array]]:
        """Random patches (count, pixels) with Gaussian `noise`, and their labels by name."""
        if not self._varying:
            raise ValueError("no parameter of the model varies; give one a range (low, high)")
        count, rng = checks.whole_number("count", count, 0), np.random.default_rng(seed)
        drawn = {name: rng.uniform(*self.ranges[name], count) for name in self._varying}
        patches = self.render(**drawn)
        if sigma := checks.amount("noise", noise):
            patches += sigma * rng.standard_normal(patches.shape, np.float32)
        return patches, self._labels(drawn)

    def _labels(self, drawn: dict[str, Array]) -> dict[str, Array]:
        return drawn

    def _first_cells(self, labels: dict[str, Array], cells: int) -> NDArray[np.int32] | None:
        """The partition that training starts from, where k-means would give a poor one."""
        return None

    def __repr__(self) -> str:
        return f"<{type(self).__name__} on {self.window.sum()} px: {', '.join(self._varying)}>"


def _as_range(name: str, given: Range) -> tuple[float, float]:
    ends = np.asarray(given)
    if ends.shape in {(), (2,)} and ends.dtype.kind in "uif":
        low, high = np.broadcast_to(ends, 2).astype(float).tolist()
        if -math.inf < low <= high < math.inf:
            return low, high
    raise ValueError(f"{name} must be a finite number or a range (low, high), got {given!r}")


def _disc(radius: float | None) -> NDArray[np.bool_]:
    radius = RADIUS if radius is None else checks.amount("radius", radius) or 0
    if not 1 <= radius <= LARGEST_RADIUS:
        raise ValueError(f"radius must be from 1 to {LARGEST_RADIUS}, got {radius:g}")
    offsets = np.arange(-int(radius), int(radius) + 1)
    return np.asarray(np.hypot(offsets, offsets[:, None]) <= radius)
