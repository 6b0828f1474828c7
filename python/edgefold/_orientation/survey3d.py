"""``orientation3d``."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefold import _core
from edgefold._io import tiling
from edgefold._io.images import Image
from edgefold._io.tiling import Span
from edgefold._io.volumes import Volume, VolumeLike, opened
from edgefold._orientation.blocks import centres, check_blocks, check_spacing
from edgefold._orientation.field3d import Field3D
from edgefold._run import checks

DEFAULT_WINDOW, DEFAULT_LEVELS, MOST_LEVELS = 4, 4, 5

# The sides of a box, in halos. One process goes through all slices of a box, and holds about a
# hundred of them; a worker holds all of its box and of the results.
_SIDE_HERE, _SIDE_ON_A_WORKER = 8, 4
_MOST_BLOCKS_ON_A_WORKER = 32_000_000

Box: TypeAlias = Sequence[Span]  # along z, y and x
Arrays: TypeAlias = Sequence[NDArray[np.float32]]  # vector, coherence and energy


def orientation3d(
    volume: VolumeLike,
    *,
    spacing: Sequence[float] | None = None,
    window: int | None = None,
    levels: int | None = None,
    step: int = 1,
    mask: ArrayLike | None = None,
    threads: int | None = None,
) -> Field3D:
    """Measure which way fibres run at each voxel of a volume, and how line-like it is there.

    A fibre runs along the last principal component of a block's gradients. Scales are combined as
    by ``orientation``'s adaptive method.

    Parameters
    ----------
    volume
        The path of a z-stack, or an array (D, H, W) of any real dtype or bool. Files, memory maps,
        and Zarr or HDF5 arrays are read a few slices at a time. NaN, inf and the holes of a masked
        array are missing data.
    spacing
        The distances (dz, dy, dx) between voxels, in any one unit. By default a file's own, or
        equal. ``window`` and ``energy`` count in the longest of the three.
    window
        The side of the finest block, from 2 to 255 voxels; 4 by default.
    levels
        How many scales to combine, each twice the last, from 1 to 5; 4 by default.
    step
        The spacing of blocks, in voxels. The result takes 20 bytes for each block.
    mask
        (D, H, W), False where voxels are to count as missing.
    threads
        By default OpenMP's setting. The result does not depend on it.

    Examples
    --------
    >>> z, y, x = np.mgrid[:24, :24, :24]
    >>> rods = np.cos(x) + np.cos(y)
    >>> abs(orientation3d(rods).dominant().vector).round(2).tolist()
    [0.0, 0.0, 1.0]
    """
    options = check_options(spacing=spacing, window=window, levels=levels, step=step)
    request = checks.thread_request(threads)
    with opened(volume, mask) as source:
        options["spacing"] = check_spacing(options["spacing"] or source.spacing, 3)
        return Survey3D.of(source, options, request).run_here(source)


def check_options(
    *, spacing: Any = None, window: object = None, levels: object = None, step: object = 1
) -> dict[str, Any]:
    levels = DEFAULT_LEVELS if levels is None else levels
    return {
        **check_blocks(DEFAULT_WINDOW if window is None else window, step),
        "levels": checks.whole_number("levels", levels, 1, MOST_LEVELS),
        "spacing": check_spacing(spacing, 3),
    }


@dataclass(frozen=True)
class Survey3D:
    """All that a box needs to know of the whole volume and the options. It pickles."""

    shape: tuple[int, int, int]
    statistics: _core.Statistics
    options: dict[str, Any]
    threads: int

    @classmethod
    def of(cls, volume: Volume, options: dict[str, Any], threads: int) -> "Survey3D":
        slice_at = volume.reader(slab=1)
        statistics = _core.volume_statistics(lambda z: slice_at(z).tile(), volume.shape)
        return cls(volume.shape, statistics, options, threads)

    def run_here(self, volume: Volume) -> Field3D:
        """Each box is as deep as the volume, and writes straight into the result."""
        _, *halos = self._halos()
        arrays = _empty(self._blocks())
        for box in itertools.product(*self._cut(self.shape[0], *(_SIDE_HERE * h for h in halos))):
            own = [array[self._cells(box)] for array in arrays]
            self._measure(volume.reader(box[1].read, box[2].read), volume.may_miss, box, own)
        return self._field(arrays)

    def spans(self) -> list[list[Span]]:
        """How the volume is cut for workers, along each axis."""
        sides = np.minimum(_SIDE_ON_A_WORKER * np.array(self._halos()), self.shape)
        excess = math.prod(sides / self.options["step"]) / _MOST_BLOCKS_ON_A_WORKER
        return self._cut(*np.ceil(sides / max(excess, 1) ** (1 / 3)).astype(int).tolist())

    def in_box(self, voxels: NDArray[Any], mask: NDArray[Any] | None, box: Box) -> Arrays:
        """The box's own blocks, from the voxels that it reads."""
        part = Volume.of(voxels, mask)
        slice_at = part.reader()
        arrays = _empty([cells.stop - cells.start for cells in self._cells(box)])
        self._measure(lambda z: slice_at(z - box[0].read.start), part.may_miss, box, arrays)
        return arrays

    def join(self, parts: Iterable[Arrays]) -> Field3D:
        """The results of ``in_box`` for the boxes of ``spans``, in turn."""
        arrays = _empty(self._blocks())
        for box, part in zip(itertools.product(*self.spans()), parts, strict=True):
            for array, own in zip(arrays, part, strict=True):
                array[self._cells(box)] = own
        return self._field(arrays)

    def _measure(
        self, slice_at: Callable[[int], Image], may_miss: bool, box: Box, arrays: Arrays
    ) -> None:
        start = [span.read.start for span in box]
        _core.measure_volume(
            lambda z: replace(slice_at(z), top=start[1], left=start[2]).tile(),
            start,
            [span.read.stop - span.read.start for span in box],
            may_miss,
            self.statistics,
            _core.VolumeOptions(**self.options),
            self.threads,
            [cells.start for cells in self._cells(box)],
            *arrays,
        )

    def _halos(self) -> list[int]:
        return _core.VolumeOptions(**self.options).halo()

    def _cut(self, *sides: int) -> list[list[Span]]:
        return [
            tiling.spans(size, side, halo, self.options["step"])
            for size, side, halo in zip(self.shape, sides, self._halos(), strict=True)
        ]

    def _blocks(self) -> list[int]:
        return [-(-size // self.options["step"]) for size in self.shape]

    def _cells(self, box: Box) -> tuple[slice, ...]:
        return tuple(span.cells(self.options["step"]) for span in box)

    def _field(self, arrays: Arrays) -> Field3D:
        vector, coherence, energy = arrays
        z, y, x = (centres(count, self.options["step"]) for count in energy.shape)
        return Field3D(vector, coherence, energy, x, y, z, self.shape, self.options)


def _empty(shape: Sequence[int]) -> Arrays:
    return [np.empty((*shape, *last), np.float32) for last in ((3,), (), ())]
