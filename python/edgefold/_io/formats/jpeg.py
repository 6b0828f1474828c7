"""JPEG: Pillow reads the header, and libjpeg-turbo the samples."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from edgefold._io.appearance import Plane, Stored
from edgefold._io.formats.metadata import exif_orientation, profile_transfer

_COLOUR_SPACES = {"L": "GRAY", "RGB": "RGB", "CMYK": "CMYK"}  # Pillow's names, and libjpeg's

# libjpeg pads a file that ends early with grey, but refuses a second start-of-image marker. A whole
# file's end marker stops it before these. They outlast the longest segment that it might skip.
_PAST_THE_END = b"\xff\xd8" * (2**15 + 1)


@contextmanager
def open_jpeg(file: BinaryIO) -> Iterator[list[Plane]]:
    """Yield the main picture; a camera's previews and depth maps after it are no stack."""
    with JpegImageFile(file) as header:
        yield [Plane(*header.size, partial(_decode, file, header))]


def _decode(file: BinaryIO, header: JpegImageFile) -> Stored:
    file.seek(0)
    data = file.read() + _PAST_THE_END
    try:
        samples = imagecodecs.jpeg8_decode(data, outcolorspace=_COLOUR_SPACES[header.mode])
    except imagecodecs.Jpeg8Error as error:
        raise ValueError(f"it is truncated or damaged ({error})") from error
    is_cmyk = header.mode == "CMYK"
    return Stored(
        colour=np.atleast_3d(~samples if is_cmyk else samples),  # Adobe stores full ink as 0
        white=255,
        model="cmyk" if is_cmyk else "light",
        orientation=exif_orientation(header),
        transfer=profile_transfer(header.info.get("icc_profile")) or "srgb",
    )
