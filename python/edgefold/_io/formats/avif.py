"""AVIF: Pillow reads the header and 8-bit samples, and imagecodecs deeper ones."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import BinaryIO

import imagecodecs
from PIL.AvifImagePlugin import AvifImageFile

from edgefold._io import curves
from edgefold._io.appearance import Plane, Stored
from edgefold._io.formats.boxes import boxes, first_box
from edgefold._io.formats.metadata import exif_orientation, profile_curve
from edgefold._io.formats.pillow import frame_samples

_PROPERTIES = (b"meta", b"iprp", b"ipco")  # the main picture's come first
_HIGH_BIT_DEPTH, _TWELVE_BIT = 0x40, 0x20  # in the third byte of an av1C box


@contextmanager
def open_avif(file: BinaryIO) -> Iterator[list[Plane]]:
    """Yield one plane, or one for each frame of an animation."""
    data = file.read()
    file.seek(0)
    with AvifImageFile(file) as image:
        yield [Plane(*image.size, partial(_decode, data, image, n)) for n in range(image.n_frames)]


def _decode(data: bytes, image: AvifImageFile, frame: int) -> Stored:
    # imagecodecs can crash when asked for one frame of several.
    flags = first_box(data, *_PROPERTIES, b"av1C")[2] if image.n_frames == 1 else 0
    if flags & _HIGH_BIT_DEPTH:
        samples = imagecodecs.avif_decode(data, numthreads=1)
        white = 4095 if flags & _TWELVE_BIT else 1023
    else:
        samples, white = frame_samples(image, frame), 255
    stored = Stored.interleaved(samples, white, orientation=exif_orientation(image))
    if curve := profile_curve(image.info.get("icc_profile")):
        return replace(stored, curve=curve)
    colours = (body for kind, body in boxes(data, *_PROPERTIES) if kind == b"colr")
    code_point = next(
        (int.from_bytes(body[6:8], "big") for body in colours if bytes(body[:4]) == b"nclx"), 0
    )
    return stored.labelled(curves.from_code_point(code_point))
