"""BMP, WebP and GIF, which Pillow decodes.

Each is opened by its plugin class. `Image.open` would apply Pillow's own pixel limit, a global
that belongs to the host program, on top of ours.
"""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.WebPImagePlugin import WebPImageFile

from edgefold._io import curves
from edgefold._io.appearance import Plane, Stored
from edgefold._io.curves import Curve
from edgefold._io.formats.metadata import (
    exif_orientation,
    has_grey_palette,
    header_curve,
    header_sides,
    profile_curve,
)

_BMP_FILE_HEADER = 14  # bytes
# bV5Size, bV5CSType, bV5GammaGreen, bV5ProfileData and bV5ProfileSize.
_BMP_COLOUR = struct.Struct("<I52x4s40xI8xII")


@contextmanager
def open_bmp(file: BinaryIO) -> Iterator[list[Plane]]:
    """Yield the file's one picture."""
    with BmpImageFile(file) as image:
        yield [Plane(*image.size, partial(_decode, image, 0, _bmp_curve(file)))]


@contextmanager
def open_webp(file: BinaryIO) -> Iterator[list[Plane]]:
    """Yield one plane, or one for each frame of an animation."""
    with WebPImageFile(file) as image:
        curve = header_curve(image)
        yield [Plane(*image.size, partial(_decode, image, n, curve)) for n in range(image.n_frames)]


@contextmanager
def open_gif(file: BinaryIO) -> Iterator[list[Plane]]:
    """Yield one plane, or one for each frame of an animation."""
    with GifImageFile(file) as image:
        yield [Plane(*image.size, partial(_decode_gif, image, n)) for n in range(image.n_frames)]


def frame_samples(image: Image.Image, frame: int) -> NDArray[Any]:
    """Return a frame as 8-bit grey or RGB, with alpha after it if there is any."""
    image.seek(frame)
    mode = "L" if image.mode in ("1", "L", "LA") or has_grey_palette(image) else "RGB"
    mode += "A" * image.has_transparency_data
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _bmp_curve(file: BinaryIO) -> Curve | None:
    """Read the colour space of a BITMAPV4HEADER or BITMAPV5HEADER, which Pillow skips."""
    file.seek(_BMP_FILE_HEADER)
    header = file.read(_BMP_COLOUR.size).ljust(_BMP_COLOUR.size, b"\0")
    size, kind, green_gamma, profile_start, profile_size = _BMP_COLOUR.unpack(header)
    if size not in (108, 124):
        return None
    if kind[::-1] in (b"sRGB", b"Win "):
        return curves.SRGB
    if kind[::-1] == b"MBED":
        file.seek(_BMP_FILE_HEADER + profile_start)
        return profile_curve(file.read(profile_size))
    return None if any(kind) else curves.power(green_gamma / 65536)  # 0 is "calibrated"


def _decode(image: Image.Image, frame: int, curve: Curve | None) -> Stored:
    samples = frame_samples(image, frame)
    return Stored.interleaved(
        samples, 255, orientation=exif_orientation(image), sides=header_sides(image), curve=curve
    )


def _decode_gif(image: GifImageFile, frame: int) -> Stored:
    """Pillow blends later frames in RGB, whatever their palettes. Grey ones come back as grey."""
    stored = Stored.interleaved(frame_samples(image, frame), white=255)
    is_grey = (stored.colour == stored.colour[..., :1]).all()
    return Stored(stored.colour[..., :1], stored.white, stored.alpha) if is_grey else stored
