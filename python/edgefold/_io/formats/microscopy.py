"""What a microscope's TIFF says about its pages: their place in the stack, and the pixel's size.

As in a viewer, damaged metadata is ignored, and the pixels stay readable.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from xml.etree import ElementTree

from tifffile import RESUNIT, TiffFile, TiffPage

from edgefold._io.appearance import PixelSize

_MICROMETRES = {
    **dict.fromkeys(("µm", "μm", "\\u00b5m", "um", "micron", "microns"), 1.0),
    "m": 1e6,
    "cm": 1e4,
    "mm": 1e3,
    "nm": 1e-3,
    "å": 1e-4,
    "\\u00c5": 1e-4,
    "pm": 1e-6,
}
_RESOLUTION_UNITS: dict[int, float] = {RESUNIT.INCH: 25400.0, RESUNIT.CENTIMETER: 1e4}
# In µm. A plain TIFF's coarser resolution, such as 72 or 300 dpi, is usually a printer's.
_COARSEST_PLAIN_PIXEL = 10
_DAMAGE = (ElementTree.ParseError, ArithmeticError, LookupError, TypeError, ValueError)


class Label(NamedTuple):
    name: str = ""
    pixel_size: PixelSize | None = None


def page_labels(tiff: TiffFile, count: int) -> dict[int, Label]:
    """Return the labels of those of the file's `count` pages that OME or ImageJ describes."""
    with suppress(*_DAMAGE):
        if tiff.ome_metadata:
            return dict(_ome_labels(tiff.ome_metadata, tiff.filename, count))
        if tiff.imagej_metadata:
            return dict(_imagej_labels(tiff.imagej_metadata, tiff.pages.first, count))
    return {}


def plain_pixel_size(page: TiffPage) -> PixelSize | None:
    """Return the size that the resolution tags give, if it is a microscope's."""
    with suppress(*_DAMAGE):
        size = _from_resolution(page, _RESOLUTION_UNITS[page.resolutionunit])
        return size if size and max(size) < _COARSEST_PLAIN_PIXEL else None
    return None


def _imagej_labels(
    metadata: Mapping[str, Any], first: TiffPage, count: int
) -> Iterator[tuple[int, Label]]:
    axes = {"c": "channels", "z": "slices", "t": "frames"}
    sizes = {axis: int(metadata.get(key, 1)) for axis, key in axes.items()}
    unit = _MICROMETRES.get(str(metadata.get("unit")).lower())
    pixel_size = _from_resolution(first, unit) if unit else None
    for index in range(count):
        yield index, Label(_name(index, sizes) if count <= _count(sizes) else "", pixel_size)


def _ome_labels(xml: str, filename: str, count: int) -> Iterator[tuple[int, Label]]:
    """Follow the TiffData elements of the OME-TIFF specification, for this file alone."""
    root = ElementTree.fromstring(xml)
    images = root.findall("{*}Image/{*}Pixels")
    for number, pixels in enumerate(images):
        order = pixels.attrib["DimensionOrder"][2:]
        sizes = {axis.lower(): int(pixels.attrib[f"Size{axis}"]) for axis in order}
        if (channel := pixels.find("{*}Channel")) is not None:
            sizes["c"] //= int(channel.get("SamplesPerPixel", 1))
        image = _numbered("image", number, len(images))
        pixel_size = _checked(*(_ome_length(pixels, axis) for axis in "XY"))
        for block in pixels.findall("{*}TiffData"):
            owner = block.find("{*}UUID")
            if owner is not None and not (
                owner.text == root.get("UUID") or owner.get("FileName") == filename
            ):
                continue
            first = 0
            for axis in reversed(order):
                first = first * sizes[axis.lower()] + int(block.get(f"First{axis}", 0))
            page = int(block.get("IFD", 0))
            planes = int(block.get("PlaneCount", 1 if "IFD" in block.attrib else count))
            for step in range(min(planes, count - page, _count(sizes) - first)):
                name = f"{image}_{_name(first + step, sizes)}".strip("_")
                yield page + step, Label(name, pixel_size)


def _ome_length(pixels: ElementTree.Element, axis: str) -> float:
    unit = pixels.get(f"PhysicalSize{axis}Unit", "µm").lower()
    return float(pixels.get(f"PhysicalSize{axis}", 0)) * _MICROMETRES.get(unit, 0)


def _name(index: int, sizes: Mapping[str, int]) -> str:
    """Such as "t03_z1_c0". In `sizes` the fastest axis comes first."""
    parts = {}
    for axis, size in sizes.items():
        index, place = divmod(index, size)
        parts[axis] = _numbered(axis, place, size)
    return "_".join(parts[axis] for axis in "tzc" if parts[axis])


def _numbered(axis: str, place: int, size: int) -> str:
    return f"{axis}{place:0{len(str(size - 1))}}" if size > 1 else ""


def _count(sizes: Mapping[str, int]) -> int:
    return math.prod(sizes.values())


def _from_resolution(page: TiffPage, unit: float) -> PixelSize | None:
    across, down = page.resolution
    return _checked(unit / across, unit / down) if across and down else None


def _checked(width: float, height: float) -> PixelSize | None:
    return (width, height) if 0 < width < math.inf and 0 < height < math.inf else None
