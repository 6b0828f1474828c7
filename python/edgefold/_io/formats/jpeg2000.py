"""JPEG 2000: Pillow reads the size, and OpenJPEG the samples. Boxes are as in ITU-T T.800."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO

import imagecodecs
from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

from edgefold._io.appearance import Plane, Stored
from edgefold._io.curves import SRGB
from edgefold._io.formats.boxes import boxes, first_box
from edgefold._io.formats.metadata import profile_curve

_FIRST_DEPTH = 42  # where a codestream has its first component's sign and its bits less one
_PROFILE_METHODS = (b"\2", b"\3")  # of a colr box
_SRGB_SPACES = (16, 17, 18)  # its sRGB, greyscale and sYCC


@contextmanager
def open_jpeg2000(file: BinaryIO) -> Iterator[list[Plane]]:
    """Yield the file's one picture."""
    with Jpeg2KImageFile(file) as header:
        yield [Plane(*header.size, partial(_decode, file, header))]


def _decode(file: BinaryIO, header: Jpeg2KImageFile) -> Stored:
    file.seek(0)
    data = file.read()
    samples = imagecodecs.jpeg2k_decode(data, planar=False, numthreads=1)
    parts = dict(boxes(data)) if header.codec == "jp2" else {b"jp2c": memoryview(data)}
    colour, palette = (first_box(parts.get(b"jp2h", b""), kind) for kind in (b"colr", b"pclr"))
    is_signed, top_bit = divmod(palette[3] if palette else parts[b"jp2c"][_FIRST_DEPTH], 128)
    white = (2 << top_bit - is_signed) - 1
    if header.mode == "CMYK":
        return Stored(samples, white, model="cmyk")
    if colour.startswith(_PROFILE_METHODS):
        return Stored.interleaved(samples, white, curve=profile_curve(colour[3:]))
    is_srgb = int.from_bytes(colour[3:], "big") in _SRGB_SPACES
    return Stored.interleaved(samples, white).labelled(SRGB if is_srgb else None)
