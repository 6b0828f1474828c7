"""Writing PNG. libpng spends longer on a picture than edgefold does on measuring it.

So the chunks are put together here, as the standard describes (https://www.w3.org/TR/png/), and
ISA-L compresses the rows. The files are about as large as libpng's at its quick levels.
"""

import struct
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_GREY, _RGB = 0, 2  # colour types
_UP = 2  # the filter that subtracts the row above, which turns enlarged rows into zeros
_BAND_BYTES = 1 << 19  # stays in the cache
# ISA-L 2.32 hashes its own address if its vector loop begins a stream, and equal pixels then give
# unequal files. A block of 4 to 16 bytes goes through its scalar loop, which does not.
_FIRST_BLOCK_BYTES = 8


def encode_png(pixels: NDArray[Any], metadata: Mapping[bytes, bytes] | None = None) -> bytes:
    """Return the file of (H, W) or (H, W, 3) pixels of 8 or 16 bits, with these chunks by name."""
    height, width = pixels.shape[:2]
    kind = _RGB if pixels.ndim == 3 else _GREY
    header = struct.pack(">IIBB3x", width, height, 8 * pixels.itemsize, kind)
    chunks = [(b"IHDR", header), *(metadata or {}).items()]
    chunks += [(b"IDAT", data) for data in _compressed(pixels) if data]
    parts = [_SIGNATURE]
    for name, data in [*chunks, (b"IEND", b"")]:
        checksum = isal_zlib.crc32(data, isal_zlib.crc32(name))
        parts += [struct.pack(">I", len(data)), name, data, struct.pack(">I", checksum)]
    return b"".join(parts)


def _compressed(pixels: NDArray[Any]) -> Iterator[bytes]:
    compressor, row_bytes = isal_zlib.compressobj(level=1), pixels[0].nbytes
    step = min(len(pixels), 1 + _BAND_BYTES // row_bytes)
    lines, above = np.empty((step, 1 + row_bytes), np.uint8), np.zeros(row_bytes, np.uint8)
    lines[:, 0] = _UP
    for top in range(0, len(pixels), step):
        band = np.ascontiguousarray(pixels[top : top + step], pixels.dtype.newbyteorder(">"))
        rows = band.reshape(len(band), -1).view(np.uint8)
        np.subtract(rows[0], above, out=lines[0, 1:])
        np.subtract(rows[1:], rows[:-1], out=lines[1 : len(rows), 1:])
        above = rows[-1]
        data = lines[: len(rows)].ravel().data
        if top == 0:
            first, data = data[:_FIRST_BLOCK_BYTES], data[_FIRST_BLOCK_BYTES:]
            yield compressor.compress(first) + compressor.flush(isal_zlib.Z_SYNC_FLUSH)
        yield compressor.compress(data)
    yield compressor.flush()
