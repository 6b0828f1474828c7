"""Windows, and from whatever the caller has to rows of pixels."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Window = NDArray[np.bool_]


def as_window(window: ArrayLike) -> Window:
    """A read-only copy of a 2-D footprint."""
    footprint = np.array(window)
    if footprint.ndim != 2 or not np.isin(footprint, (0, 1)).all():
        raise ValueError(
            f"window must be a 2-D bool array, got {footprint.dtype} of shape {footprint.shape}"
        )
    if not footprint.any():
        raise ValueError("window has no pixel that is True")
    footprint = footprint.astype(bool)
    footprint.setflags(write=False)
    return footprint


def as_patches(patches: ArrayLike) -> NDArray[Any]:
    """An array (n, h, w) or (n, pixels), with NaN in the holes of a masked array."""
    array = np.asarray(patches)
    if array.dtype.kind not in "buif":
        raise TypeError(f"patches must hold real numbers, got dtype {array.dtype}")
    if array.ndim not in {2, 3} or 0 in array.shape[1:]:
        raise ValueError(f"patches must have shape (n, h, w) or (n, pixels), got {array.shape}")
    holes = getattr(patches, "mask", False) if isinstance(patches, np.ndarray) else False
    return np.where(holes, np.nan, array) if np.ndim(holes) else array


def as_rows(patches: NDArray[Any], window: Window | None, pixels: int) -> NDArray[np.float32]:
    """The window's pixels of each patch, as the core takes them."""
    if window is not None and patches.shape[1:] == window.shape:
        patches = patches[:, window]
    elif patches.shape[1:] != (pixels,):
        stacked = "" if window is None else f"(n, {window.shape[0]}, {window.shape[1]}) or "
        raise ValueError(f"patches must have shape {stacked}(n, {pixels}), got {patches.shape}")
    with np.errstate(over="ignore"):  # what a float32 cannot hold becomes inf, and so is missing
        return np.ascontiguousarray(patches, np.float32)


def less_offsets(patches: NDArray[Any], window: Window | None) -> tuple[NDArray[Any], NDArray[Any]]:
    """Patches less their first pixel, and that pixel, if a float32 could lose their detail."""
    if np.can_cast(patches.dtype, np.float32):
        return patches, np.zeros((), np.float32)
    first = 0 if window is None or patches.shape[1:] != window.shape else int(window.argmax())
    flat = patches.reshape(len(patches), math.prod(patches.shape[1:]))
    offsets = flat[:, first : first + 1].astype(np.float64)
    with np.errstate(invalid="ignore"):
        return (flat - offsets).reshape(patches.shape), offsets
