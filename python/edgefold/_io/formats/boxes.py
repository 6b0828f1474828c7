"""The boxes of ISO/IEC 14496-12, in which AVIF, JPEG 2000 and JPEG XL keep their headers."""

import struct
from collections.abc import Iterator

_FULL_BOXES = {b"meta"}  # whose children follow four bytes of version and flags


def boxes(data: bytes | memoryview, *path: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Yield the type and the contents of each box, within the nested boxes that `path` names."""
    rest = memoryview(data)
    while len(rest) >= 8:
        (size, kind), start = struct.unpack_from(">I4s", rest), 8
        if size == 1:
            (size,), start = struct.unpack_from(">Q", rest, 8), 16
        end = max(size, start) if size else len(rest)
        contents, rest = rest[start:end], rest[end:]
        if not path:
            yield kind, contents
        elif kind == path[0]:
            yield from boxes(contents[4 * (kind in _FULL_BOXES) :], *path[1:])


def first_box(data: bytes | memoryview, *path: bytes) -> bytes:
    """Return the contents of the first box at `path`, or nothing."""
    return next((bytes(body) for kind, body in boxes(data, *path[:-1]) if kind == path[-1]), b"")
