"""The results of ``ridges``: points, and the same points in order along their lines."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefold import _core
from edgefold._edges.linked import Linked, Outline
from edgefold._run.results import Table, as_index, cached_property


@dataclass(frozen=True, eq=False, repr=False)
class Ridges(Table):
    """Points on centre lines, about one for each pixel of line, as read-only columns.

    Index with a bool array, integers or a slice to get some of them: ``ridges[ridges.width < 4]``.

    Attributes
    ----------
    x, y
        Column and row, in px. The centre of the top-left pixel is (0, 0).
    angle
        Along the line, in radians counter-clockwise as displayed, in (-pi / 2, pi / 2].
    width
        Of the bar before it was blurred, in px.
    blur
        Sigma of the Gaussian before the pixel's own aperture, in px.
    contrast
        Of the line's middle over the side that is nearer to it in value, in the image's units. It
        is negative for a dark line.
    position_std, width_std
        Standard deviations in px. The second is large where width and blur cannot be told apart.
    noise
        Sigma of the image's noise, as estimated or given.
    shape
        The image's (height, width).
    transfer, transfer_reason
        The curve that they were measured under, and why, as for `Edges`.
    """

    x: NDArray[np.float64]
    y: NDArray[np.float64]
    angle: NDArray[np.float32]
    width: NDArray[np.float32]
    blur: NDArray[np.float32]
    contrast: NDArray[np.float32]
    position_std: NDArray[np.float32]
    width_std: NDArray[np.float32]
    noise: float
    shape: tuple[int, int]
    _options: Mapping[str, Any] = field(default_factory=dict)
    transfer: str = "linear"
    transfer_reason: str = "assumed"

    _COLUMNS: ClassVar = (
        *("x", "y", "angle", "width", "blur"),
        *("contrast", "position_std", "width_std"),
    )

    def __repr__(self) -> str:
        height, width = self.shape
        return f"<Ridges: {len(self)} points in {width} x {height} px, noise {self.noise:.3g}>"

    def __getitem__(self, which: ArrayLike | slice) -> "Ridges":
        return Ridges(**self._fields_of(as_index(which)))

    def _fields_of(self, which: NDArray[Any] | slice) -> dict[str, Any]:
        about = "noise", "shape", "_options", "transfer", "transfer_reason"
        return self._rows(which) | {name: getattr(self, name) for name in about}

    @property
    def options(self) -> dict[str, Any]:
        """The options that made these points: ``ef.ridges(image, **ridges.options)``."""
        return dict(self._options)

    @property
    def junctions(self) -> NDArray[np.float64]:
        """(n, 2), as (x, y): where paths of one polarity cross, or one ends on another."""
        return self.contours().junctions

    def contours(self) -> "RidgePaths":
        """Link these points into paths, across gaps of a few times their width.

        Every point is in exactly one path. At a junction the straightest arms carry on.
        """
        return RidgePaths(self, **self._traced)

    @cached_property
    def _traced(self) -> dict[str, Any]:
        return _core.trace_paths(self.x, self.y, self.angle, self.width, self.contrast)

    def to_mask(self) -> NDArray[np.bool_]:
        """An image of the paths as thin lines, like a skeleton."""
        return self.contours().to_mask()


@dataclass(frozen=True, eq=False, repr=False)
class RidgePath(Ridges):
    """Ridges in order along their line.

    Attributes
    ----------
    closed
        Whether the last point leads back to the first, which is not repeated.
    length
        In px, up to any junctions that it ends at.
    mean_width
        Over its points, in px.
    """

    closed: bool = False
    length: float = 0
    mean_width: float = 0

    def __repr__(self) -> str:
        return f"<RidgePath: {self.length:.1f} px long, {self.mean_width:.2f} px wide>"


@dataclass(frozen=True, eq=False, repr=False)
class RidgePaths(Linked[RidgePath]):
    """A lazy sequence of paths, over flat arrays.

    An integer gives one `RidgePath`. A slice, integers or a bool array give some of them:
    ``paths[paths.lengths > 50]``. Masks and exports run on to the junctions that paths end at.

    Attributes
    ----------
    ridges
        The points that were linked.
    indices
        Into `ridges`, path after path.
    offsets
        Path ``i`` is ``indices[offsets[i]:offsets[i + 1]]``.
    closed, lengths, widths
        For each path: whether it is a loop, its length in px, and its mean width in px.
    ends_at
        (n, 2): the rows of `junctions` at which each path starts and ends, or -1.
    junctions
        Those of `ridges`, whichever paths are selected.
    """

    ridges: Ridges
    indices: NDArray[np.int32]
    offsets: NDArray[np.int64]
    closed: NDArray[np.bool_]
    lengths: NDArray[np.float64]
    widths: NDArray[np.float64]
    ends_at: NDArray[np.int32]
    junctions: NDArray[np.float64]

    _FOR_EACH: ClassVar = ("closed", "lengths", "widths", "ends_at")

    def __repr__(self) -> str:
        return f"<RidgePaths: {len(self)}, {self.lengths.sum():.0f} px long in all>"

    @cached_property
    def points(self) -> Ridges:
        """All the points, path after path."""
        return self.ridges[self.indices]

    def _one(self, index: int, members: NDArray[np.int32]) -> RidgePath:
        return RidgePath(
            **self.ridges._fields_of(members),
            closed=bool(self.closed[index]),
            length=float(self.lengths[index]),
            mean_width=float(self.widths[index]),
        )

    def _outline(self) -> Outline:
        meets = self.ends_at >= 0
        places = np.column_stack([self.offsets[:-1], self.offsets[1:]])[meets]
        x, y = (
            np.insert(column[self.indices], places, self.junctions[self.ends_at[meets], axis])
            for axis, column in enumerate((self.ridges.x, self.ridges.y))
        )
        offsets = self.offsets + np.concatenate([[0], meets.sum(axis=1).cumsum()])
        indices = np.arange(len(x), dtype=np.int32)
        return Outline(x, y, indices, offsets, self.ridges.shape, draws_gaps=True)
