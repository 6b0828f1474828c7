"""BMP, WebP and GIF, which Pillow decodes.

Each is opened by its plugin class. `Image.open` would apply Pillow's own pixel limit, a global
that belongs to the host program, on top of ours.
"""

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

from edgefold._io.appearance import Plane, Stored, Transfer
from edgefold._io.formats.metadata import exif_orientation, has_grey_palette, profile_transfer


@contextmanager
def open_bmp(file: BinaryIO) -> Iterator[list[Plane]]:
    """Yield the file's one picture."""
    with BmpImageFile(file) as image:
        yield [Plane(*image.size, partial(_decode, image, 0, "linear"))]


@contextmanager
def open_webp(file: BinaryIO) -> Iterator[list[Plane]]:
    """Yield one plane, or one for each frame of an animation."""
    with WebPImageFile(file) as image:
        yield [
            Plane(*image.size, partial(_decode, image, n, "srgb")) for n in range(image.n_frames)
        ]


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


def _decode(image: Image.Image, frame: int, usual_transfer: Transfer) -> Stored:
    return Stored.interleaved(
        frame_samples(image, frame),
        white=255,
        orientation=exif_orientation(image),
        transfer=profile_transfer(image.info.get("icc_profile")) or usual_transfer,
    )


def _decode_gif(image: GifImageFile, frame: int) -> Stored:
    """Pillow blends later frames in RGB, whatever their palettes. Grey ones come back as grey."""
    stored = Stored.interleaved(frame_samples(image, frame), white=255)
    is_grey = (stored.colour == stored.colour[..., :1]).all()
    return Stored(stored.colour[..., :1], stored.white, stored.alpha) if is_grey else stored
