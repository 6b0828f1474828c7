"""Which library decodes which format. Imported only when a file is read."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import BinaryIO

import imagecodecs
from PIL import Image
from PIL.AvifImagePlugin import AvifImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.ImageFile import ImageFile
from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.PpmImagePlugin import PpmImageFile
from PIL.TiffImagePlugin import TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile

from edgefold._io.appearance import Plane
from edgefold._io.formats.arrays import is_npy, open_npy, open_pnm
from edgefold._io.formats.avif import open_avif
from edgefold._io.formats.jpeg import open_jpeg
from edgefold._io.formats.jpeg2000 import open_jpeg2000
from edgefold._io.formats.jpegxl import open_jpegxl
from edgefold._io.formats.pillow import open_bmp, open_gif, open_webp
from edgefold._io.formats.png import open_png
from edgefold._io.formats.tiff import open_tiff

HEADER_BYTES = 16  # as many as Pillow looks at


@dataclass(frozen=True)
class Format:
    """A file format. Its suffixes pick files out of a folder, and play no part in decoding."""

    name: str
    suffixes: tuple[str, ...]
    recognises: Callable[[bytes], object]
    open: Callable[[BinaryIO], AbstractContextManager[Sequence[Plane]]]


def _pillows(plugin: type[ImageFile]) -> Callable[[bytes], object]:
    """Pillow's test for a format. `Image.open` would add a pixel limit that is the host's."""
    _, accept = Image.OPEN[plugin.format or ""]
    assert accept
    return accept


FORMATS = (
    # libpng, through imagecodecs: Pillow cuts 16-bit colour to 8 bits.
    Format("PNG", (".png",), _pillows(PngImageFile), open_png),
    # libjpeg-turbo, through imagecodecs: Pillow's copies take half as long again.
    Format("JPEG", (".jpg", ".jpeg", ".jpe", ".jfif"), _pillows(JpegImageFile), open_jpeg),
    # tifffile: it reads every depth, sample type and layout.
    Format("TIFF", (".tif", ".tiff", ".btf", ".tf2", ".tf8"), _pillows(TiffImageFile), open_tiff),
    # Pillow.
    Format("BMP", (".bmp",), _pillows(BmpImageFile), open_bmp),
    Format("WebP", (".webp",), _pillows(WebPImageFile), open_webp),
    Format("GIF", (".gif",), _pillows(GifImageFile), open_gif),
    # libavif, OpenJPEG and libjxl, through imagecodecs, which keeps their depth.
    Format("AVIF", (".avif",), _pillows(AvifImageFile), open_avif),
    Format(
        "JPEG 2000",
        (".jp2", ".jpf", ".jpx", ".j2k", ".j2c"),
        _pillows(Jpeg2KImageFile),
        open_jpeg2000,
    ),
    Format("JPEG XL", (".jxl",), imagecodecs.jpegxl_check, open_jpegxl),
    # netpbmfile: Pillow rescales the values, and cuts 16-bit colour to 8 bits.
    Format("PNM", (".pnm", ".pbm", ".pgm", ".ppm"), _pillows(PpmImageFile), open_pnm),
    Format("NumPy", (".npy",), is_npy, open_npy),
)
