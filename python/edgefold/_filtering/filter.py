"""What all filters share: the result's dtype, and the work in tiles."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from edgefold import _core
from edgefold._io import tiling
from edgefold._io.images import Image, Source

# Tiles of about a fortieth of the image keep a filter's planes well under a byte a pixel.
_TILES = 40


def result_dtype(own: np.dtype[Any], wanted: DTypeLike | None) -> np.dtype[Any]:
    """Check the option `dtype`, for an image of the dtype `own`."""
    dtype = own if wanted is None else np.dtype(wanted)
    if dtype.kind != "f" and dtype != own:
        raise ValueError(f"dtype must be a float or the image's own, {own}, got {dtype}")
    return dtype


@dataclass(frozen=True)
class Filter:
    """All that a tile needs to know of the whole image and the options. It pickles."""

    change: Callable[[_core.Tile, _core.Tile], None]  # takes the pixels, and a copy of their middle
    halo: int
    shape: tuple[int, int]
    dtype: np.dtype[Any]

    def job(self) -> tiling.Job[NDArray[Any]]:
        step = _core.filter_tile_step
        halo = -(-self.halo // step) * step
        return tiling.Job(self.in_tile, *tiling.cut(self.shape, halo, _TILES, step))

    def in_tile(self, image: Image, row: tiling.Span, column: tiling.Span) -> NDArray[Any]:
        """The tile's own part of the result."""
        top, left = row.own.start, column.own.start
        own = image.pixels[top - image.top :, left - image.left :][
            : len(row.own), : len(column.own)
        ]
        with np.errstate(over="ignore"):
            copy = own.astype(self._core_dtype(), order="C")
            self.change(image.tile(), _core.Tile(copy, None, top, left))
            return copy > 0.5 if self.dtype.kind == "b" else copy.astype(self.dtype, copy=False)

    def _core_dtype(self) -> np.dtype[Any]:
        if self.dtype.kind in "iu":
            return self.dtype.newbyteorder("=")
        return np.dtype(np.float32 if self.dtype.itemsize <= 4 else np.float64)

    def apply(self, source: Source) -> NDArray[Any]:
        """Filter the whole image, or a large one a tile at a time."""
        if tiling.is_large(self.shape):
            job, result = self.job(), np.empty(source.pixels.shape, self.dtype)
            parts = iter(tiling.run_here(source, job))
            for row, column in itertools.product(job.rows, job.columns):
                result[row.own.start : row.own.stop, column.own.start : column.own.stop] = next(
                    parts
                )
        else:
            whole = (tiling.Span(range(size), slice(0, size)) for size in self.shape)
            result = self.in_tile(source.read(), *whole)
        if min(source.pixels.itemsize, self.dtype.itemsize) > 8:  # those past float64 were missing
            np.copyto(result, source.pixels, where=np.isinf(result))
        return result if source.holes is None else np.ma.masked_array(result, source.holes.copy())
