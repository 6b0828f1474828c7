"""Reading image files. `formats` decodes them; `appearance` makes them look as in a viewer."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefold._io.appearance import PixelSize, Plane, Stored, as_shown, encoding_of
from edgefold._io.curves import Encoding

FilePath = str | os.PathLike[str]

# Over ten times the pixels of a 45-megapixel camera, and 3 GB as 16-bit colour.
MAX_PIXELS = 500_000_000


@dataclass(frozen=True)
class Picture:
    """One plane of a file, as a viewer shows it, and how its values encode light."""

    pixels: NDArray[Any]  # may be read-only, which saves a copy
    encoding: Encoding
    pixel_size: PixelSize | None = None
    translucent: Stored | None = None  # kept because laying it on white depends on the curve
    spacing: tuple[float, float] | None = None  # (dy, dx), in any one unit
    slice_spacing: float | None = None  # in the same

    def under(self, encoding: Encoding) -> "Picture":
        """Return the picture with another encoding."""
        if self.translucent is None or encoding.curve == self.encoding.curve:
            return replace(self, encoding=encoding)
        return replace(self, pixels=as_shown(self.translucent, encoding.curve), encoding=encoding)


@dataclass(frozen=True)
class PlaneInfo:
    """What a file's header says about one of its planes.

    Attributes
    ----------
    page
        Its number, for ``imread(path, page=page)``.
    name
        Its time, depth and channel in an ImageJ or OME stack, from 0, as in "t3_z1_c0". Else "".
    pixel_size_um
        A pixel's (width, height) in micrometres, if a microscope stored it. Else None.
    """

    page: int
    name: str
    pixel_size_um: PixelSize | None


@dataclass(frozen=True)
class ImageFile:
    """An open file whose planes are decoded one at a time. `open_image` makes one."""

    path: str
    format: str
    planes: Sequence[Plane]
    max_pixels: int | None

    def __len__(self) -> int:
        return len(self.planes)

    def read(self, page: int) -> Picture:
        """Decode the plane numbered `page`, counting from 0."""
        if not 0 <= page < len(self):
            raise ValueError(f"{self.path}: page must be from 0 to {len(self) - 1}, got {page}")
        plane = self.planes[page]
        if self.max_pixels is not None and plane.width * plane.height > self.max_pixels:
            raise ValueError(
                f"{self.path}: {plane.width} x {plane.height} is over the limit of "
                f"{self.max_pixels:,} pixels; raise max_pixels (--max-pixels) to read it"
            )
        with _blaming(self.path, self.format):
            stored = plane.decode()
            encoding = encoding_of(stored)
            pixels = as_shown(stored, encoding.curve)
        translucent = stored if stored.is_translucent else None
        depth = stored.sides.depth if stored.sides else None
        return Picture(pixels, encoding, plane.pixel_size, translucent, stored.spacing, depth)


@contextmanager
def open_image(path: FilePath, *, max_pixels: int | None = MAX_PIXELS) -> Iterator[ImageFile]:
    """Open a file and read its header, but no pixels."""
    from edgefold._io.formats import FORMATS, HEADER_BYTES

    if max_pixels is not None and not max_pixels > 0:
        raise ValueError(f"max_pixels must be positive or None, got {max_pixels!r}")
    name = os.fspath(path)
    with open(name, "rb") as file, ExitStack() as decoders:
        header = file.read(HEADER_BYTES)
        if not header:
            raise ValueError(f"{name}: the file is empty")
        kind = next((kind for kind in FORMATS if kind.recognises(header)), None)
        if kind is None:
            known = ", ".join(kind.name for kind in FORMATS)
            raise ValueError(f"{name}: not an image in a supported format ({known})")
        file.seek(0)
        with _blaming(name, kind.name):
            planes = decoders.enter_context(kind.open(file))
            if not planes:
                raise ValueError("it holds no image, and may have been cut short")
        yield ImageFile(name, kind.name, planes, max_pixels)


def read_picture(
    path: FilePath, *, page: int | None = None, max_pixels: int | None = MAX_PIXELS
) -> Picture:
    """Do what `imread` does, and keep what the file says of its curve."""
    if page is not None and not isinstance(page, Integral):
        raise TypeError(f"page must be an integer or None, got {page!r}")
    with open_image(path, max_pixels=max_pixels) as file:
        if page is None and len(file) > 1:
            raise ValueError(
                f"{file.path}: a stack of {len(file)} planes; "
                "choose one with imread(path, page=n), or take them all with frames(path)"
            )
        return file.read(page or 0)


def imread(
    path: FilePath, *, page: int | None = None, max_pixels: int | None = MAX_PIXELS
) -> NDArray[Any]:
    """Read an image file as a viewer shows it.

    The picture keeps its full depth. It is turned upright, a palette is expanded, min-is-white is
    inverted, and whatever is transparent is laid on white. The content decides the format: PNG,
    JPEG, TIFF, BMP, WebP, GIF, AVIF, JPEG 2000, JPEG XL, PNM or .npy.

    Parameters
    ----------
    path
        The file.
    page
        Which plane of a stack to read, from 0 in the file's order. A stack needs one.
    max_pixels
        A plane with more pixels is refused from its header. None lifts the limit.

    Returns
    -------
    ndarray
        (H, W) for grey or (H, W, 3) for RGB, in the file's own sample type. It is a masked array
        if some pixels have a TIFF's no-data value.

    Raises
    ------
    OSError
        The file cannot be opened.
    ValueError
        It is damaged, not an image, over the limit, or a stack and `page` is not given.
    """
    return np.require(read_picture(path, page=page, max_pixels=max_pixels).pixels, None, "W")


def frames(path: FilePath, *, max_pixels: int | None = MAX_PIXELS) -> Iterator[NDArray[Any]]:
    """Yield each plane of a stack or an animation, as `imread` would, decoding one at a time.

    An ordinary image is a stack of one. ``ef.map(ef.detect, ef.frames(path))`` measures them all.
    Arrays are taken as linear in light, so give `detect` the `transfer` of a file that is not.
    """
    with open_image(path, max_pixels=max_pixels) as file:
        for page in range(len(file)):
            yield np.require(file.read(page).pixels, None, "W")


def planes(path: FilePath) -> list[PlaneInfo]:
    """List a file's planes, with their names and pixel sizes, without decoding them."""
    with open_image(path) as file:
        return [PlaneInfo(n, plane.name, plane.pixel_size) for n, plane in enumerate(file.planes)]


@contextmanager
def _blaming(path: str, format_name: str) -> Iterator[None]:
    """Name the file in a decoder's error, which on damaged input can be of nearly any type."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        cause = str(error) or type(error).__name__
        raise ValueError(f"{path}: cannot read this {format_name} file: {cause}") from error
