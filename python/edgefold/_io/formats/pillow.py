"""BMP and WebP, which Pillow decodes.

Each is opened by its plugin class. `Image.open` would apply Pillow's own pixel limit, a global
that belongs to the host program, on top of ours.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO

import numpy as np
from PIL import Image
from PIL.BmpImagePlugin import BmpImageFile
from PIL.WebPImagePlugin import WebPImageFile

from edgefold._io.appearance import Plane, Stored, Transfer
from edgefold._io.formats.metadata import exif_orientation, has_grey_palette, profile_transfer


@contextmanager
def open_bmp(file: BinaryIO) -> Iterator[list[Plane]]:
    """Yield the file's one picture."""
    with BmpImageFile(file) as image:
        yield [Plane(*image.size, partial(_decode, image, "linear"))]


@contextmanager
def open_webp(file: BinaryIO) -> Iterator[list[Plane]]:
    """Yield one plane, or one for each frame of an animation."""
    with WebPImageFile(file) as image:
        yield [Plane(*image.size, partial(_decode_frame, image, n)) for n in range(image.n_frames)]


def _decode_frame(image: Image.Image, frame: int) -> Stored:
    image.seek(frame)
    return _decode(image, "srgb")


def _decode(image: Image.Image, usual_transfer: Transfer) -> Stored:
    mode = "L" if image.mode in ("1", "L") or has_grey_palette(image) else "RGB"
    return Stored(
        colour=np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode))),
        white=255,
        alpha=np.atleast_3d(np.asarray(image.getchannel("A"))) if image.mode == "RGBA" else None,
        orientation=exif_orientation(image),
        transfer=profile_transfer(image.info.get("icc_profile")) or usual_transfer,
    )
