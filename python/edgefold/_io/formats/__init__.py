"""Which library decodes which format. Each is imported only when a file needs it."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import import_module
from typing import Any, BinaryIO

from edgefold._io.appearance import Plane

HEADER_BYTES = 16  # as many as Pillow looks at


@dataclass(frozen=True)
class Format:
    """A file format. Its suffixes pick files out of a folder, and play no part in decoding."""

    name: str
    suffixes: tuple[str, ...]
    recognises: Callable[[bytes], object]
    open: Callable[[BinaryIO], AbstractContextManager[Sequence[Plane]]]


def _pillows(plugin: str) -> Callable[[bytes], object]:
    """Pillow's test for a format. `Image.open` would add a pixel limit that is the host's."""

    def recognises(header: bytes) -> object:
        from PIL import Image

        kind = getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")
        _, accept = Image.OPEN[kind.format]
        return accept and accept(header)

    return recognises


def _ours(module: str, function: str) -> Callable[[Any], Any]:
    return lambda argument: getattr(import_module(f"{__name__}.{module}"), function)(argument)


FORMATS = (
    # libpng, through imagecodecs: Pillow cuts 16-bit colour to 8 bits.
    Format("PNG", (".png",), _pillows("Png"), _ours("png", "open_png")),
    # libjpeg-turbo, through imagecodecs: Pillow's copies take half as long again.
    Format(
        "JPEG", (".jpg", ".jpeg", ".jpe", ".jfif"), _pillows("Jpeg"), _ours("jpeg", "open_jpeg")
    ),
    # tifffile: it reads every depth, sample type and layout.
    Format(
        "TIFF",
        (".tif", ".tiff", ".btf", ".tf2", ".tf8"),
        _pillows("Tiff"),
        _ours("tiff", "open_tiff"),
    ),
    # Pillow.
    Format("BMP", (".bmp",), _pillows("Bmp"), _ours("pillow", "open_bmp")),
    Format("WebP", (".webp",), _pillows("WebP"), _ours("pillow", "open_webp")),
    Format("GIF", (".gif",), _pillows("Gif"), _ours("pillow", "open_gif")),
    # libavif, OpenJPEG and libjxl, through imagecodecs, which keeps their depth.
    Format("AVIF", (".avif",), _pillows("Avif"), _ours("avif", "open_avif")),
    Format(
        "JPEG 2000",
        (".jp2", ".jpf", ".jpx", ".j2k", ".j2c"),
        _pillows("Jpeg2K"),
        _ours("jpeg2000", "open_jpeg2000"),
    ),
    Format("JPEG XL", (".jxl",), _ours("jpegxl", "is_jpegxl"), _ours("jpegxl", "open_jpegxl")),
    # netpbmfile: Pillow rescales the values, and cuts 16-bit colour to 8 bits.
    Format("PNM", (".pnm", ".pbm", ".pgm", ".ppm"), _pillows("Ppm"), _ours("arrays", "open_pnm")),
    Format("NumPy", (".npy",), _ours("arrays", "is_npy"), _ours("arrays", "open_npy")),
)
