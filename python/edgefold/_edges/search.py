"""The search for edges in a whole image or in one tile, and the joining of tiles' points."""

import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from edgefold import _core
from edgefold._edges.manifolds import tables_for
from edgefold._edges.results import Edges
from edgefold._io import tiling
from edgefold._io.curves import Encoding
from edgefold._io.images import Image

if TYPE_CHECKING:
    from edgefold._ridges.results import Ridges

Points = TypeVar("Points", Edges, "Ridges")

# glibc gives a block over 32 MB pages of its own, which cost nothing until written and grow without
# a copy. A smaller one would leave a hole in the heap each time it moved.
_REMAPPED_BYTES = 33 << 20


# A tile's working memory is about 10 bytes a pixel, so this many keep it under one byte for each
# pixel of the image.
_TILES_WANTED = 10

# The detector's halo allows for a manifold's window that is less than this many px across.
_WINDOW_IN_HALO = 64


@dataclass(frozen=True)
class Search:
    """All that a tile needs to know of the whole image and the options. It pickles."""

    shape: tuple[int, int]
    statistics: _core.Statistics
    encoding: Encoding
    options: dict[str, Any]
    threads: int

    @property
    def transfer(self) -> _core.Transfer:
        return self.encoding.curve.transfer(self.encoding.white or 1)

    def job(self, buffers: _core.Detector | None = None) -> tiling.Job[Edges]:
        halo = _core.Detector.halo * self.options["scale"]
        if manifold := self.options.get("manifold"):
            halo += max(manifold.window.shape) // _WINDOW_IN_HALO * _WINDOW_IN_HALO
        work = functools.partial(self.in_tile, buffers=buffers)
        return tiling.Job(work, *tiling.cut(self.shape, halo, _TILES_WANTED))

    def in_tile(
        self, image: Image, row: tiling.Span, column: tiling.Span, buffers: _core.Detector | None
    ) -> Edges:
        """The points whose nearest pixel is the tile's own."""
        bounds = tiling.own_bounds(self.shape, row, column)
        return self._find(image, buffers or _core.Detector(), bounds)

    def in_whole(self, image: Image, buffers: _core.Detector) -> Edges:
        return self._find(image, buffers, (-math.inf, math.inf) * 2)

    def _find(self, image: Image, buffers: _core.Detector, bounds: Sequence[float]) -> Edges:
        manifold, own_steps = tables_for(self.options.get("manifold"))
        columns: dict[str, Any] = buffers.detect(
            image.tile(),
            self.statistics,
            manifold,
            self.options["min_contrast"],
            self.options["scale"],
            self.transfer,
            self.threads,
            bounds,
            own_steps,
        )
        noise = self.statistics.channel_noise()
        return Edges(
            **columns,
            noise=noise,
            shape=self.shape,
            _options=self.options,
            transfer=self.encoding.curve.name,
            transfer_reason=self.encoding.reason,
        )


def join(tiles: Iterable[Points]) -> Points:
    """One image's tiles, in turn. Columns grow in place: concatenating would hold two copies."""
    columns: dict[str, Any] = {}
    filled = 0
    for part in tiles:
        for name, values in part.to_dict().items():
            if filled == 0:
                room = _REMAPPED_BYTES // values.itemsize if len(part) else 0
                columns[name] = np.empty(room, values.dtype)
            if filled + len(part) > len(columns[name]):
                columns[name].resize(filled + len(part), refcheck=False)
            columns[name][filled : filled + len(part)] = values
        filled += len(part)
    for column in columns.values():
        column.resize(filled, refcheck=False)
    return replace(part, **columns)
