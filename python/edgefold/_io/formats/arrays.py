"""Formats that hold bare samples: NumPy's own, and the Netpbm family."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO

import numpy as np
from netpbmfile import NetpbmFile
from numpy.typing import NDArray

from edgefold._io.appearance import Plane, Stored, check_fourth_channel


def is_npy(header: bytes) -> bool:
    """Recognise NumPy's signature."""
    return header.startswith(b"\x93NUMPY")


@contextmanager
def open_npy(file: BinaryIO) -> Iterator[list[Plane]]:
    """Yield planes. A last axis of 1, 3 or 4 is colour, and axes before the image's are a stack."""
    array = np.load(file.name, mmap_mode="r", allow_pickle=False)
    if array.dtype.kind not in "buif" or array.ndim < 2 or not array.size:
        raise ValueError(f"an array of {array.dtype} with shape {array.shape} is no image")
    if array.ndim == 2 or array.shape[-1] not in (1, 3, 4):
        array = array[..., None]
    *stack, height, width, _ = array.shape
    yield [Plane(width, height, partial(_copy, array, index)) for index in np.ndindex(*stack)]


def _copy(array: NDArray[Any], index: tuple[int, ...]) -> Stored:
    check_fourth_channel(array[index])
    colour = np.array(array[index][..., :3], array.dtype.newbyteorder("="))
    return Stored(colour, white=np.iinfo(colour.dtype).max if colour.dtype.kind == "u" else 1)


@contextmanager
def open_pnm(file: BinaryIO) -> Iterator[list[Plane]]:
    """Yield the file's picture, with its stored values."""
    with NetpbmFile(file) as pnm:
        if pnm.magicnumber not in ("P1", "P2", "P3", "P4", "P5", "P6"):
            raise ValueError(f"its kind, {pnm.magicnumber}, is none of PBM, PGM and PPM")
        if pnm.frames > 1:  # the library would take each later header for pixels
            raise ValueError("it holds several pictures; split it, as pnmsplit does")
        yield [Plane(pnm.width, pnm.height, partial(_decode_pnm, pnm))]


def _decode_pnm(pnm: NetpbmFile) -> Stored:
    samples = pnm.asarray().reshape(pnm.height, pnm.width, pnm.depth)
    if samples.dtype == bool:
        return Stored(samples * np.uint8(255), white=255, model="min-is-white")
    return Stored(samples.astype(samples.dtype.newbyteorder("=")), white=pnm.maxval)
