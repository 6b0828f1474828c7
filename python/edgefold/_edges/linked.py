"""What the contours of edges and the paths of ridges share: selection, masks and export."""

import os
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefold import _core
from edgefold._io import vector_formats
from edgefold._run.results import ReadOnly, as_index

if TYPE_CHECKING:
    from typing_extensions import Self

One = TypeVar("One")


class Outline(NamedTuple):
    """What is drawn: places, and their indices curve after curve, in an image of this shape."""

    x: NDArray[np.float64]
    y: NDArray[np.float64]
    indices: NDArray[np.int32]
    offsets: NDArray[np.int64]
    shape: tuple[int, int]
    draws_gaps: bool  # in a mask, those of open curves too


@dataclass(frozen=True, eq=False, repr=False)
class Linked(ReadOnly, Sequence[One]):
    """A lazy sequence of curves, over the fields `indices`, `offsets` and `closed`."""

    _FOR_EACH: ClassVar[tuple[str, ...]] = ("closed",)  # the fields with a row for each curve

    if TYPE_CHECKING:

        def _fields(self) -> None:
            self.indices: NDArray[np.int32]
            self.offsets: NDArray[np.int64]
            self.closed: NDArray[np.bool_]

    @abstractmethod
    def _one(self, index: int, members: NDArray[np.int32]) -> One: ...

    @abstractmethod
    def _outline(self) -> Outline: ...

    def __len__(self) -> int:
        return len(self.closed)

    @overload
    def __getitem__(self, which: int) -> One: ...
    @overload
    def __getitem__(self, which: slice | Sequence[int] | NDArray[Any]) -> "Self": ...
    def __getitem__(self, which: ArrayLike | slice) -> "One | Self":
        if isinstance(which, int | np.integer):
            if not -len(self) <= which < len(self):
                raise IndexError(f"index {which} is out of range for {len(self)} curves")
            return self._at(int(which) % len(self))
        which = as_index(which)
        counts, starts = np.diff(self.offsets)[which], self.offsets[:-1][which]
        offsets = np.concatenate([[0], np.cumsum(counts)])
        places = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], counts)
        rows = {name: getattr(self, name)[which] for name in self._FOR_EACH}
        return replace(self, **rows | {"indices": self.indices[places], "offsets": offsets})

    def __iter__(self) -> Iterator[One]:
        return map(self._at, range(len(self)))

    def _at(self, index: int) -> One:
        return self._one(index, self.indices[self.offsets[index] : self.offsets[index + 1]])

    def to_mask(self) -> NDArray[np.bool_]:
        """An image of these curves as thin lines. Those that are closed are watertight."""
        x, y, indices, offsets, shape, draws_gaps = self._outline()
        mask = np.zeros(shape, bool)
        _core.draw_contours(x, y, indices, offsets, self.closed, mask, draws_gaps)
        return mask

    def to_svg(self, path: str | os.PathLike[str] | None = None) -> str:
        """An SVG of the image's size, with a path for each curve; saved if `path` is given."""
        x, y, indices, offsets, shape, _ = self._outline()
        paths = vector_formats.paths(x[indices], y[indices], offsets, self.closed)
        return vector_formats.deliver(vector_formats.svg(paths, shape), path)

    def to_geojson(
        self, path: str | os.PathLike[str] | None = None, *, origin: str = "centre"
    ) -> str:
        """A GeoJSON collection in pixel coordinates; saved if `path` is given.

        Each curve is a LineString, which repeats its first point if closed, or a lone Point.
        (0, 0) is the top-left pixel's "centre", or its outer "corner", as QuPath expects.
        """
        shift = vector_formats.origin_shift(origin)
        x, y, indices, offsets, *_ = self._outline()
        paths = vector_formats.paths(x[indices] + shift, y[indices] + shift, offsets, self.closed)
        return vector_formats.deliver(vector_formats.geojson(paths, origin), path)
