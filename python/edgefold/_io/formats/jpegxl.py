"""JPEG XL, decoded by libjxl.

imagecodecs gives only the samples, so the size, depth and curve are read here, from the start of
the codestream. Fields are named as in ISO/IEC 18181-1.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO

import imagecodecs

from edgefold._io import curves
from edgefold._io.appearance import Plane, Stored
from edgefold._io.curves import Curve
from edgefold._io.formats.boxes import boxes

_SIGNATURE = b"\xff\x0a"
_HEADER_BYTES = 4096
_ASPECT_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))

# A U32 field has two bits that choose one of four pairs: (a constant, how many bits to add to it).
_SIDE = ((1, 9), (1, 13), (1, 18), (1, 30))
_INTEGER_BITS = ((8, 0), (10, 0), (12, 0), (1, 6))
_FLOAT_BITS = ((32, 0), (16, 0), (24, 0), (1, 6))
_PREVIEW_EIGHTHS = ((16, 0), (32, 0), (1, 5), (33, 9))
_PREVIEW_SIDE = ((1, 6), (65, 8), (321, 10), (1345, 12))
_CHANNEL_COUNT = ((0, 0), (1, 0), (2, 4), (1, 12))
_DIM_SHIFT = ((0, 0), (3, 0), (4, 0), (1, 3))
_NAME_LENGTH = ((0, 0), (0, 4), (16, 5), (48, 10))
_CFA_CHANNEL = ((1, 0), (0, 2), (3, 4), (19, 8))
_CHROMATICITY = ((0, 19), (1 << 19, 19), (1 << 20, 20), (1 << 21, 21))
_ENUM = ((0, 0), (1, 0), (2, 4), (18, 6))

_ALPHA, _SPOT_COLOUR, _CFA = 0, 2, 5  # kinds of extra channel
_GREY, _XYB = 1, 2  # colour spaces
_CUSTOM = 2  # of a white point or of primaries


def is_jpegxl(header: bytes) -> bool:
    """Recognise the signature of a codestream or a container."""
    return bool(imagecodecs.jpegxl_check(header))


@contextmanager
def open_jpegxl(file: BinaryIO) -> Iterator[list[Plane]]:
    """Yield the file's one picture, which libjxl turns upright."""
    data = file.read()
    header = _Header(_codestream(data))
    yield [Plane(*header.size, partial(_decode, data, header))]


def _decode(data: bytes, header: "_Header") -> Stored:
    samples = imagecodecs.jpegxl_decode(data, numthreads=1)
    white = 1 if samples.dtype.kind == "f" else (1 << header.bits) - 1
    return Stored.interleaved(samples, white).labelled(header.curve)


def _codestream(data: bytes) -> bytes:
    """Return its first bytes. A container has it in one box, or in numbered parts."""
    if data.startswith(_SIGNATURE):
        return data[:_HEADER_BYTES]
    starts = {b"jxlc": 0, b"jxlp": 4}
    parts = (body[starts[kind] : _HEADER_BYTES] for kind, body in boxes(data) if kind in starts)
    return b"".join(parts)[:_HEADER_BYTES]


class _Header:
    """SizeHeader and ImageMetadata, as far as they are needed."""

    def __init__(self, codestream: bytes) -> None:
        self._unread = int.from_bytes(codestream[len(_SIGNATURE) :], "little")
        self.size, self.bits = self._size(), 8
        self.curve: Curve | None = curves.SRGB
        if self._take():  # all_default
            return
        if self._take():  # extra_fields
            self._skip_extra_fields()
        self.bits = self._bit_depth()
        self._take()  # modular_16bit_buffers
        for _ in range(self._u32(_CHANNEL_COUNT)):
            self._skip_extra_channel()
        self.curve = self._curve(xyb_encoded=self._take())

    def _take(self, count: int = 1) -> int:
        self._unread, value = divmod(self._unread, 1 << count)
        return value

    def _u32(self, choices: tuple[tuple[int, int], ...]) -> int:
        constant, count = choices[self._take(2)]
        return constant + self._take(count)

    def _size(self) -> tuple[int, int]:
        is_small = self._take()

        def side() -> int:
            return 8 * (1 + self._take(5)) if is_small else self._u32(_SIDE)

        height, ratio = side(), self._take(3)
        across, down = _ASPECT_RATIOS[ratio - 1]
        return height * across // down if ratio else side(), height

    def _skip_extra_fields(self) -> None:
        self._take(3)  # orientation
        if self._take():  # have_intr_size
            self._size()
        if self._take():  # have_preview
            side = _PREVIEW_EIGHTHS if self._take() else _PREVIEW_SIDE
            self._u32(side)
            if not self._take(3):
                self._u32(side)
        if self._take():  # have_animation
            raise ValueError("it is an animation; save its frames as separate files")

    def _bit_depth(self) -> int:
        if not self._take():  # float_sample
            return self._u32(_INTEGER_BITS)
        bits = self._u32(_FLOAT_BITS)
        self._take(4)  # exp_bits
        return bits

    def _skip_extra_channel(self) -> None:
        if self._take():  # d_alpha
            return
        kind = self._u32(_ENUM)
        self._bit_depth()
        self._u32(_DIM_SHIFT)
        self._take(8 * self._u32(_NAME_LENGTH))
        self._take({_ALPHA: 1, _SPOT_COLOUR: 64}.get(kind, 0))
        if kind == _CFA:
            self._u32(_CFA_CHANNEL)

    def _curve(self, xyb_encoded: int) -> Curve | None:
        if self._take():  # all_default
            return curves.SRGB
        want_icc, space = self._take(), self._u32(_ENUM)
        if want_icc:  # which is compressed; libjxl gives a lossy picture that has one as linear
            return curves.LINEAR if xyb_encoded else curves.SRGB
        if space == _XYB:
            return None
        for coordinates in (2,) if space == _GREY else (2, 6):  # the white point, and the primaries
            for _ in range(coordinates if self._u32(_ENUM) == _CUSTOM else 0):
                self._u32(_CHROMATICITY)
        if self._take():  # have_gamma
            return curves.power(1e7 / max(self._take(24), 1))
        return curves.from_code_point(self._u32(_ENUM))
