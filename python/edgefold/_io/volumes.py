"""From an array or a z-stack's file to slices that the core can read, a few at a time."""

import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefold._io.files import MAX_PIXELS, FilePath, ImageFile, Picture, open_image
from edgefold._io.images import LONGEST_SIDE, Image, Source, as_array, check_mask

LEAST_SIDE = 3  # of a gradient's filter
_LEAST_PICTURE = 32  # px a side
_SLAB = 32  # slices; a chunked array would decode a whole chunk for each one
_DEPTH_IN_NAME = re.compile(r"z\d+_?")


@dataclass(frozen=True, kw_only=True)
class Stack(Picture):
    """The first slice of a file's volume, and a way to each of them while the file is open."""

    depth: int
    slice_at: Callable[[int], NDArray[Any]]


VolumeLike: TypeAlias = ArrayLike | FilePath | Stack


@dataclass(frozen=True)
class VolumeFile(ImageFile):
    """A file that has a volume for each time and channel. `planes` are their first slices."""

    slices: ImageFile
    pages: Sequence[Sequence[int]]  # of each volume
    _turn: threading.Lock = field(default_factory=threading.Lock)  # for the position in the file

    def read(self, page: int) -> Stack:
        """Decode the first slice of the volume numbered `page`."""
        pages = self.pages[page]
        first = self._read(pages[0])
        slice_at = partial(self._slice, pages, first.pixels.shape)
        return Stack(**vars(first), depth=len(pages), slice_at=slice_at)

    def _read(self, page: int) -> Picture:
        with self._turn:
            return self.slices.read(page)

    def _slice(self, pages: Sequence[int], shape: tuple[int, ...], z: int) -> NDArray[Any]:
        pixels = self._read(pages[z]).pixels
        if pixels.shape[:2] != shape[:2]:
            raise ValueError(f"{self.path}: its slices differ in shape, {shape} and {pixels.shape}")
        return pixels


@contextmanager
def open_volumes(path: FilePath, *, max_pixels: int | None = MAX_PIXELS) -> Iterator[VolumeFile]:
    """Open a file, and sort its planes into volumes. The limit is on a slice."""
    with open_image(path, max_pixels=max_pixels) as file:
        names = [plane.name for plane in file.planes]
        has_depth = any(map(_DEPTH_IN_NAME.search, names))
        if not has_depth and any("_" in name for name in names):
            raise ValueError(f"{file.path}: its planes are times and channels, with no z axis")
        # Writers call a stack's only axis by any name.
        volumes: dict[str, list[int]] = {}
        for page, name in enumerate(names):
            rest = _DEPTH_IN_NAME.sub("", name).rstrip("_") if has_depth else ""
            volumes.setdefault(rest, []).append(page)
        firsts = [replace(file.planes[pages[0]], name=name) for name, pages in volumes.items()]
        yield VolumeFile(file.path, file.format, firsts, max_pixels, file, list(volumes.values()))


@dataclass(frozen=True)
class Volume:
    """Voxels that are checked but not yet read."""

    voxels: Any  # a Stack, or whatever slices as an array does
    mask: Any
    shape: tuple[int, int, int]

    @classmethod
    def of(cls, voxels: Any, mask: Any = None) -> "Volume":
        if isinstance(voxels, Stack):
            shape = (voxels.depth, *voxels.pixels.shape[:2])
        else:
            voxels = _sliceable(voxels)
            shape = tuple(voxels.shape)
        if len(shape) != 3 or min(shape) < LEAST_SIDE:
            raise ValueError(
                f"volume must have shape (D, H, W), with sides of {LEAST_SIDE} or more, got {shape}"
            )
        if shape[2] in (3, 4) and min(shape[:2]) > _LEAST_PICTURE:
            raise ValueError(f"volume must be (D, H, W), and {shape} is a colour image's shape")
        if max(shape) > LONGEST_SIDE:
            raise ValueError(f"a volume's sides are limited to {LONGEST_SIDE}, got {shape}")
        if not isinstance(voxels, Stack) and voxels.dtype.kind not in "buif":
            raise TypeError(f"volume must hold real numbers or bool, got dtype {voxels.dtype}")
        return cls(voxels, None if mask is None else check_mask(_sliceable(mask), shape), shape)

    @property
    def spacing(self) -> tuple[float, float, float] | None:
        """What a file says. Slices at an unknown distance are as far apart as columns."""
        if not isinstance(self.voxels, Stack) or self.voxels.spacing is None:
            return None
        down, along = self.voxels.spacing
        return self.voxels.slice_spacing or along, down, along

    @property
    def may_miss(self) -> bool:
        is_plain = isinstance(self.voxels, np.ndarray) and not np.ma.isMaskedArray(self.voxels)
        return not is_plain or self.mask is not None or self.voxels.dtype.kind == "f"

    def reader(
        self, rows: slice = slice(None), columns: slice = slice(None), slab: int = _SLAB
    ) -> Callable[[int], Image]:
        """A way to this part of each slice. Arrays are read `slab` slices at a time."""

        def slices_of(array: Any) -> Callable[[int], Any]:
            if array is None:
                return lambda _: None
            if isinstance(array, Stack):
                return lambda z: array.slice_at(z)[rows, columns]

            @lru_cache(2)  # the core comes back to a slice when it writes its results
            def slab_at(front: int) -> Any:
                part = array[front : front + slab, rows, columns]
                return np.asanyarray(part.compute() if hasattr(part, "compute") else part)

            return lambda z: slab_at(z - z % slab)[z % slab]

        voxels, mask = slices_of(self.voxels), slices_of(self.mask)
        return lambda z: Source.of(voxels(z), mask(z), whole=False).read()


@contextmanager
def opened(volume: VolumeLike, mask: ArrayLike | None) -> Iterator[Volume]:
    """An array, or the one volume of a file."""
    if not isinstance(volume, str | os.PathLike):
        yield Volume.of(volume, mask)
        return
    with open_volumes(volume) as file:
        if len(file) > 1:
            raise ValueError(
                f"{file.path}: it holds {len(file)} volumes, one for each time and channel; pass "
                "one as an array, or take them all with `edgefold orientation --volume`"
            )
        yield Volume.of(file.read(0), mask)


def _sliceable(data: Any) -> Any:
    """Zarr, HDF5 and Dask arrays stay where they are."""
    return data if isinstance(getattr(data, "dtype", None), np.dtype) else as_array(data)
