"""PNG: Pillow reads the header, and libpng the samples."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL.PngImagePlugin import ChunkStream, PngImageFile

from edgefold._io import curves
from edgefold._io.appearance import Plane, Stored, from_video_range
from edgefold._io.curves import Curve
from edgefold._io.formats.metadata import (
    exif_orientation,
    has_grey_palette,
    header_curve,
    header_sides,
    profile_curve,
)

_SIGNATURE_BYTES, _CHECKSUM_BYTES = 8, 4


@contextmanager
def open_png(file: BinaryIO) -> Iterator[list[Plane]]:
    """Yield one plane, or one for each frame of an animation."""
    with PngImageFile(file) as header:
        frames = _Frames(file, header)
        yield [Plane(*header.size, partial(frames.decode, n)) for n in range(frames.count)]


def _chunks_that_pillow_misses(file: BinaryIO) -> dict[bytes, bytes]:
    """It skips cICP, and would decode all the pixels to reach an eXIf that follows them."""
    found: dict[bytes, bytes] = {}
    file.seek(_SIGNATURE_BYTES)
    with ChunkStream(file) as stream, suppress(struct.error, SyntaxError):  # libpng reports damage
        while (chunk := stream.read())[0] != b"IEND":
            kind, start, length = chunk
            if kind in (b"cICP", b"eXIf"):
                found.setdefault(kind, file.read(length))
            file.seek(start + length + _CHECKSUM_BYTES)
    return found


class _Frames:
    def __init__(self, file: BinaryIO, header: PngImageFile) -> None:
        self.file = file
        self.header = header
        self.count: int = header.n_frames
        # Each frame takes a 38-byte fcTL chunk, so a short file cannot claim billions of them.
        position = file.tell()
        if self.count > max(1, file.seek(0, 2) // 38):
            raise ValueError(f"it is too short for the {self.count} frames that it declares")
        self._chunks = _chunks_that_pillow_misses(file)
        file.seek(position)

    def decode(self, frame: int) -> Stored:
        grey = has_grey_palette(self.header)
        if self.count > 1:  # Pillow blends an animation's frames over one another
            self.header.seek(frame)
            grey = grey or self.header.mode in ("1", "L", "LA")
            deep = self.header.mode.startswith("I")
            samples = np.asarray(self.header if deep else self.header.convert("RGBA"))
        else:  # libpng expands palettes, tRNS and depths under 8 bits
            self.file.seek(0)
            samples = imagecodecs.png_decode(self.file.read())
        if exif := self._chunks.get(b"eXIf"):
            self.header.info["exif"] = exif
        stored = Stored.interleaved(
            samples,
            white=np.iinfo(samples.dtype).max,
            orientation=exif_orientation(self.header),
            curve=self._curve(),
            sides=header_sides(self.header),
        )
        colour = stored.colour[..., :1] if grey else stored.colour
        if self._chunks.get(b"cICP", b"")[3:] == b"\0":  # its flag for full range
            colour = from_video_range(colour)
        return replace(stored, colour=colour)

    def _curve(self) -> Curve | None:
        """Follow the chunks in the order of precedence that the PNG standard gives them."""
        info, code_points = self.header.info, self._chunks.get(b"cICP", b"")
        return (
            (curves.from_code_point(code_points[1]) if len(code_points) == 4 else None)
            or profile_curve(info.get("icc_profile"))
            or (curves.SRGB if "srgb" in info else None)
            or (curves.power(1 / info["gamma"]) if info.get("gamma") else None)
            or header_curve(self.header)
        )
