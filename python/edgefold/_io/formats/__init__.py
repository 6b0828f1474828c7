"""Which library decodes which format. Imported only when a file is read."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import BinaryIO

import imagecodecs

from edgefold._io.appearance import Plane
from edgefold._io.formats.arrays import is_npy, is_pnm, open_npy, open_pnm
from edgefold._io.formats.jpeg import open_jpeg
from edgefold._io.formats.pillow import open_bmp, open_webp
from edgefold._io.formats.png import open_png
from edgefold._io.formats.tiff import open_tiff

HEADER_BYTES = 64  # enough for every `recognises` below


@dataclass(frozen=True)
class Format:
    """A file format. Its suffixes pick files out of a folder, and play no part in decoding."""

    name: str
    suffixes: tuple[str, ...]
    recognises: Callable[[bytes], bool | None]
    open: Callable[[BinaryIO], AbstractContextManager[Sequence[Plane]]]


FORMATS = (
    # libpng, through imagecodecs: Pillow cuts 16-bit colour to 8 bits.
    Format("PNG", (".png",), imagecodecs.png_check, open_png),
    # libjpeg-turbo, through imagecodecs: Pillow's copies take half as long again.
    Format("JPEG", (".jpg", ".jpeg", ".jpe", ".jfif"), imagecodecs.jpeg8_check, open_jpeg),
    # tifffile: it reads every depth, sample type and layout.
    Format("TIFF", (".tif", ".tiff"), imagecodecs.tiff_check, open_tiff),
    # Pillow.
    Format("BMP", (".bmp",), imagecodecs.bmp_check, open_bmp),
    Format("WebP", (".webp",), imagecodecs.webp_check, open_webp),
    # netpbmfile: Pillow rescales the values, and cuts 16-bit colour to 8 bits.
    Format("PNM", (".pnm", ".pbm", ".pgm", ".ppm"), is_pnm, open_pnm),
    Format("NumPy", (".npy",), is_npy, open_npy),
)
