"""From whatever the caller has to pixels that the core can read in place."""

import os
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefold import _core
from edgefold._io.appearance import check_fourth_channel
from edgefold._io.curves import Encoding
from edgefold._io.files import Picture, read_picture

ImageLike: TypeAlias = ArrayLike | str | os.PathLike[str] | Picture

LONGEST_SIDE = _core.Detector.longest_side


@dataclass(frozen=True)
class Image:
    """Checked pixels, (H, W) or (H, W, 1|3|4), and where they are present."""

    pixels: NDArray[Any]
    mask: NDArray[np.bool_] | None
    top: int = 0  # of these pixels in the whole image
    left: int = 0

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]

    def tile(self) -> _core.Tile:
        mask = None if self.mask is None else self.mask.view(np.uint8)
        return _core.Tile(self.pixels, mask, self.top, self.left)


@dataclass(frozen=True)
class Source:
    """An image that is checked but not yet read, so that only a part need ever be converted."""

    pixels: NDArray[Any]
    mask: NDArray[Any] | None
    holes: NDArray[np.bool_] | None  # of a masked array
    encoding: Encoding = field(default_factory=Encoding)
    picture: Picture | None = None  # of a file

    @classmethod
    def of(cls, image: ImageLike, mask: ArrayLike | None = None, *, whole: bool = True) -> "Source":
        """Check an array, or read a path. A part of an image is not `whole`, and may be blank."""
        if isinstance(image, str | os.PathLike):
            image = read_picture(image)
        if isinstance(image, Picture):
            return replace(cls.of(image.pixels, mask), encoding=image.encoding, picture=image)
        pixels = check_pixels(as_array(image))
        if whole:
            check_fourth_channel(pixels)
        present = None if mask is None else check_mask(as_array(mask), pixels.shape[:2])
        holes = getattr(image, "mask", None) if isinstance(image, np.ndarray) else None
        return cls(pixels, present, holes if holes is not None and holes.ndim else None)

    def under(self, encoding: Encoding) -> "Source":
        """The same image with another encoding."""
        if self.picture is None:
            return replace(self, encoding=encoding)
        return self.of(self.picture.under(encoding), self.mask)

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]

    def white(self) -> float:
        """The stored value of white."""
        if self.encoding.white:
            return self.encoding.white
        return usual_white(self.pixels.dtype, _core.measure_statistics(self.read().tile(), True))

    def read(self, rows: slice = slice(0, None), columns: slice = slice(0, None)) -> Image:
        """A part as the core takes it. Copies only the dtypes that C++ lacks."""
        present = None if self.mask is None else self.mask[rows, columns].astype(bool, copy=False)
        if self.holes is not None:
            whole = np.asarray(~np.atleast_3d(self.holes[rows, columns])[..., :3].any(axis=2))
            present = whole if present is None else present & whole
        pixels = _in_core_dtype(self.pixels[rows, columns])
        return Image(pixels, present, rows.start, columns.start)


def as_image(image: ImageLike, mask: ArrayLike | None = None) -> Image:
    """All of an array or a file."""
    return Source.of(image, mask).read()


def usual_white(dtype: np.dtype[Any], statistics: _core.Statistics) -> float:
    """The code of white: that of the dtype if it has 8 or 16 bits, else the first that fits."""
    if dtype.kind == "b":
        return 255.0  # the core reads it as uint8
    if dtype.kind == "u" and dtype.itemsize <= 2:
        return float(np.iinfo(dtype).max)
    typical = max(abs(statistics.offset), statistics.range)
    return 1.0 if typical <= 2 else 255.0 if typical <= 512 else max(65535.0, typical / 2)


def as_array(data: Any) -> NDArray[Any]:
    if hasattr(data, "__dlpack__") and not hasattr(data, "__array__"):
        return np.from_dlpack(data)
    return np.asarray(data)


def check_pixels(pixels: NDArray[Any]) -> NDArray[Any]:
    if pixels.dtype.kind not in "buif":
        raise TypeError(f"image must hold real numbers or bool, got dtype {pixels.dtype}")
    if pixels.size == 0:
        raise ValueError(f"image is empty: its shape is {pixels.shape}")
    if pixels.ndim < 2 or pixels.shape[2:] not in {(), (1,), (3,), (4,)}:
        raise ValueError(
            f"image must have shape (H, W) or (H, W, 1|3|4), got {pixels.shape}; "
            "a stack goes one plane at a time, as in ef.map(ef.detect, stack)"
        )
    if max(pixels.shape) > LONGEST_SIDE:
        raise ValueError(f"image sides are limited to {LONGEST_SIDE} px, got {pixels.shape}")
    return pixels


def _in_core_dtype(pixels: NDArray[Any]) -> NDArray[Any]:
    if pixels.dtype.kind == "b":
        # True is not always stored as 1: Pillow's 1-bit images have 255.
        return (
            pixels.view(np.uint8) if pixels.view(np.uint8).max() <= 1 else pixels.astype(np.uint8)
        )
    if pixels.dtype.kind == "f" and pixels.dtype.itemsize not in {4, 8}:
        with np.errstate(over="ignore"):  # what float64 cannot hold is missing, as inf is
            return pixels.astype(np.float32 if pixels.dtype.itemsize < 4 else np.float64)
    return pixels


def check_mask(mask: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    if mask.dtype.kind not in "bui":
        raise TypeError(f"mask must be bool or integer, got dtype {mask.dtype}")
    if mask.shape != shape:
        raise ValueError(f"mask must have the image's shape {shape}, got {mask.shape}")
    return mask
