"""The results of edge detection: points, and the same points in order along their edges."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefold import _core
from edgefold._edges.linked import Linked, Outline
from edgefold._run import checks
from edgefold._run.results import Table, as_index, cached_property

_MOST_PIXEL_RATIO = 4  # across one view; a steep perspective gives less
_Kind = TypeVar("_Kind", bound="Edges")


@dataclass(frozen=True, eq=False, repr=False)
class Edges(Table):
    """Edge points, about one for each pixel of edge, as read-only columns.

    Index with a bool array, integers or a slice to get some of them: ``edges[edges.blur < 1]``.

    Attributes
    ----------
    x, y
        Column and row, in px. The centre of the top-left pixel is (0, 0).
    direction
        Of the normal, dark to bright, in radians counter-clockwise as displayed, in (-pi, pi].
    blur
        Sigma of the Gaussian before the pixel's own aperture, in px.
    contrast
        Bright minus dark, in the image's units.
    curvature
        1 / radius in px, positive when the bright side is inside.
    residual
        RMS error of the fitted step for each pixel of its window, in the image's units.
    position_std
        Standard deviation of the position along the normal, in px.
    noise
        Sigma of the image's noise, as estimated or given.
    shape
        The image's (height, width).
    transfer, transfer_reason
        The curve that they were measured under, and why: "given", "declared", "edges" or "assumed".
    pixel_size
        A typical pixel's side, in the unit of `x` and `y`. It is 1 until they are `transformed`.
    """

    x: NDArray[np.float64]
    y: NDArray[np.float64]
    direction: NDArray[np.float32]
    blur: NDArray[np.float32]
    contrast: NDArray[np.float32]
    curvature: NDArray[np.float32]
    residual: NDArray[np.float32]
    position_std: NDArray[np.float32]
    noise: float
    shape: tuple[int, int]
    _options: Mapping[str, Any] = field(default_factory=dict)
    transfer: str = "linear"
    transfer_reason: str = "assumed"
    pixel_size: float = 1.0

    _COLUMNS: ClassVar = (
        *("x", "y", "direction", "blur", "contrast"),
        *("curvature", "residual", "position_std"),
    )

    def __repr__(self) -> str:
        height, width = self.shape
        return f"<Edges: {len(self)} points in {width} x {height} px, noise {self.noise:.3g}>"

    def __getitem__(self, which: ArrayLike | slice) -> "Edges":
        return Edges(**self._rows(as_index(which)), **self._about_the_image())

    def _about_the_image(self) -> dict[str, Any]:
        names = "noise", "shape", "_options", "transfer", "transfer_reason", "pixel_size"
        return {name: getattr(self, name) for name in names}

    @property
    def options(self) -> dict[str, Any]:
        """The options that made these points: ``ef.detect(image, **edges.options)``."""
        return dict(self._options)

    @property
    def normal(self) -> NDArray[np.float32]:
        """(n, 2) unit vectors in (x, y), from dark to bright."""
        return np.column_stack([np.cos(self.direction), -np.sin(self.direction)])

    def contours(self, *, threads: int | None = None) -> "Contours":
        """Link these points along their edges, across gaps of a few times their blur.

        Every point is in exactly one contour. Open contours come first.
        """
        x, y, blur = self.x, self.y, self.blur
        if self.pixel_size != 1:
            x, y, blur = x / self.pixel_size, y / self.pixel_size, blur / self.pixel_size
        columns = x, y, self.direction, blur
        scale = self._options.get("scale", 1)
        return Contours(
            self, *_core.trace_contours(*columns, scale, checks.thread_request(threads))
        )

    def transformed(self: _Kind, function: Callable[[NDArray[np.float64]], ArrayLike]) -> _Kind:
        """The same points in other coordinates, such as millimetres on the part.

        `direction`, `blur`, `curvature` and `position_std` follow, so fits and calipers work as
        they do in pixels, and answer in the new unit.

        Parameters
        ----------
        function
            From (n, 2) to (n, 2), as (x, y). It is called once, with the points and with places
            2 px around them, and must be finite and one to one there.
        """

        def checked(places: NDArray[np.float64]) -> NDArray[np.float64]:
            moved = np.asarray(function(places), np.float64)
            if moved.shape not in {places.shape, (len(places), 1, 2)}:  # the second is OpenCV's
                raise ValueError(f"function must return shape {places.shape}, got {moved.shape}")
            return moved

        return replace(self, **_core.transformed(self, checked))

    @staticmethod
    def join(parts: "Iterable[Edges]") -> "Edges":
        """The points of several, in turn: ``ef.Edges.join([left_arc, right_arc])``.

        They must be in one unit. What describes the image is taken from the first.
        """
        parts = list(parts)
        if not parts or not all(isinstance(part, Edges) for part in parts):
            raise ValueError("join needs one or more Edges")
        filled = [part for part in parts if len(part)] or parts
        sizes = [part.pixel_size for part in filled]
        if max(sizes) > _MOST_PIXEL_RATIO * min(sizes):
            raise ValueError(
                f"these edges are in different units: pixel_size is from {min(sizes):g} to "
                f"{max(sizes):g}; transform them all alike"
            )
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in Edges._COLUMNS
        }
        return Edges(**columns, **filled[0]._about_the_image())

    def to_mask(self) -> NDArray[np.bool_]:
        """An image of thin lines like Canny's, through the pixel nearest each point.

        They are watertight where a contour is closed.
        """
        return self.contours().to_mask()


@dataclass(frozen=True, eq=False, repr=False)
class Contour(Edges):
    """Edges in path order, with the bright side on the left as displayed.

    Attributes
    ----------
    closed
        Whether the last point leads back to the first, which is not repeated.
    """

    closed: bool = False

    def __repr__(self) -> str:
        return f"<Contour: {len(self)} points, {'closed' if self.closed else 'open'}>"

    def to_mask(self) -> NDArray[np.bool_]:
        """An image of this contour as a thin line, which is watertight if it is closed."""
        indices, offsets = np.arange(len(self), dtype=np.int32), np.array([0, len(self)])
        return Contours(self, indices, offsets, np.array([self.closed])).to_mask()


@dataclass(frozen=True, eq=False, repr=False)
class Contours(Linked[Contour]):
    """A lazy sequence of contours, over flat arrays.

    An integer gives one `Contour`. A slice, integers or a bool array give some of them:
    ``contours[contours.closed & (contours.lengths > 50)]``.

    Attributes
    ----------
    edges
        The points that were linked.
    indices
        Into `edges`, contour after contour.
    offsets
        Contour ``i`` is ``indices[offsets[i]:offsets[i + 1]]``.
    closed
        One bool for each contour.
    """

    edges: Edges
    indices: NDArray[np.int32]
    offsets: NDArray[np.int64]
    closed: NDArray[np.bool_]

    def __repr__(self) -> str:
        return f"<Contours: {len(self)}, {self.closed.sum()} closed, of {len(self.indices)} points>"

    @cached_property
    def points(self) -> Edges:
        """All the points, contour after contour."""
        return self.edges[self.indices]

    @property
    def lengths(self) -> NDArray[np.int64]:
        """The number of points in each contour."""
        return np.diff(self.offsets)

    def _one(self, index: int, members: NDArray[np.int32]) -> Contour:
        columns = {name: getattr(self.edges, name).take(members) for name in Edges._COLUMNS}
        return Contour(**columns, **self.edges._about_the_image(), closed=bool(self.closed[index]))

    def __iter__(self) -> Iterator[Contour]:
        # There are thousands, of a few points each. So they are views of `points`, which are
        # read-only already, and the constructor is passed by.
        points, bounds = self.points, self.offsets.tolist()
        about, columns = points._about_the_image(), points.to_dict().items()
        for part, closed in zip(map(slice, bounds, bounds[1:]), self.closed.tolist(), strict=True):
            contour = object.__new__(Contour)
            fields = vars(contour)
            fields.update(about, closed=closed)
            for name, column in columns:
                fields[name] = column[part]
            yield contour

    def _outline(self) -> Outline:
        edges = self.edges
        return Outline(edges.x, edges.y, self.indices, self.offsets, edges.shape, draws_gaps=False)
