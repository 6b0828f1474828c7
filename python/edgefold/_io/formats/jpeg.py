"""JPEG: Pillow reads the header, and libjpeg-turbo the samples."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from edgefold._io.appearance import Plane, Stored
from edgefold._io.formats.metadata import exif_orientation, header_curve, header_sides

_COLOUR_SPACES = {"L": "GRAY", "RGB": "RGB", "CMYK": "CMYK"}  # Pillow's names, and libjpeg's
_END_OF_IMAGE = b"\xff\xd9"
_FILLER = bytes(range(1, 255))  # any data that hold no marker


class _Header(JpegImageFile):
    """Pillow refuses the header of a depth that it cannot decode. It is not asked to decode."""

    precision: int

    @property
    def bits(self) -> int:
        return 8

    @bits.setter
    def bits(self, stated: int) -> None:
        self.precision = stated


@contextmanager
def open_jpeg(file: BinaryIO) -> Iterator[list[Plane]]:
    """Yield the main picture; a camera's previews and depth maps after it are no stack."""
    with _Header(file) as header:
        yield [Plane(*header.size, partial(_decode, file, header, first_scan=file.tell()))]


def _decode(file: BinaryIO, header: _Header, first_scan: int) -> Stored:
    file.seek(0)
    data, white = file.read(), (1 << header.precision) - 1
    decode = partial(imagecodecs.jpeg8_decode, outcolorspace=_COLOUR_SPACES[header.mode])
    end = data.find(_END_OF_IMAGE, first_scan)
    if end < 0:
        raise ValueError("it is truncated: it has no end marker")
    samples = np.atleast_3d(decode(data))
    # When a scan runs out, libjpeg leaves the remaining blocks mid-grey, or as earlier scans had
    # them, with a warning that neither imagecodecs nor Pillow passes on. Only such a scan would
    # make use of more data.
    may_be_short = "progressive" in header.info or np.abs(samples[-1, -1] - white / 2).max() < 1
    if may_be_short and (np.atleast_3d(decode(data[:end] + _FILLER + data[end:])) != samples).any():
        raise ValueError("it is truncated or damaged: a scan ends before the picture does")
    is_cmyk = header.mode == "CMYK"
    return Stored(
        colour=white - samples if is_cmyk else samples,  # Adobe stores full ink as 0
        white=white,
        model="cmyk" if is_cmyk else "light",
        orientation=exif_orientation(header),
        curve=header_curve(header),
        sides=header_sides(header),
    )
