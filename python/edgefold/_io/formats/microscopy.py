"""What a microscope's TIFF says about its pages: their place in the stack, and the pixel's size.

As in a viewer, damaged metadata is ignored, and the pixels stay readable.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from xml.etree import ElementTree

from tifffile import RESUNIT, TiffFile, TiffPage

from edgefold._io.appearance import PixelSize, Sides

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
_MICROSCOPE_KINDS = {"imagej", "ome", "lsm", "stk", "metaseries", "fluoview", "nih"}  # tifffile's
_DAMAGE = (ElementTree.ParseError, ArithmeticError, LookupError, TypeError, ValueError)


class Label(NamedTuple):
    name: str = ""
    pixel_size: PixelSize | None = None
    has_channels: bool = False  # each of its samples is a channel of its own
    sides: Sides | None = None  # if the distance between slices is known


def is_microscopes(tiff: TiffFile) -> bool:
    """Tell whether the file is of a kind that holds measurements, and colours to show them in."""
    return bool(tiff.pages and tiff.pages.first.flags & _MICROSCOPE_KINDS)


def page_labels(tiff: TiffFile, count: int) -> dict[int, Label]:
    """Return the labels of those of the file's `count` pages that OME or ImageJ describes."""
    with suppress(*_DAMAGE):
        if tiff.pages.first.is_ome:
            return dict(_ome_labels(tiff.pages.first.description, tiff.filename, count))
        if tiff.imagej_metadata:
            return dict(_imagej_labels(tiff.imagej_metadata, tiff.pages.first, count))
    return {}


def plain_pixel_size(page: TiffPage) -> PixelSize | None:
    """Return the size that an electron microscope stored, or a microscope's resolution tags."""
    with suppress(*_DAMAGE):
        if page.is_fei:
            scan = (page.parent.fei_metadata or {})["Scan"]
            return _checked(scan["PixelWidth"] * 1e6, scan["PixelHeight"] * 1e6)
        if page.is_sem:
            return _zeiss_pixel_size(page.parent.sem_metadata or {}, page.imagewidth)
    with suppress(*_DAMAGE):
        size = _from_resolution(page, *[_RESOLUTION_UNITS[page.resolutionunit]] * 2)
        return size if size and max(size) < _COARSEST_PLAIN_PIXEL else None
    return None


def _zeiss_pixel_size(entries: Mapping[str, Any], width: int) -> PixelSize | None:
    """Older files have only the size at a width of 1,024 pixels, whatever width was stored."""
    is_own = "ap_image_pixel_size" in entries
    _, value, unit = entries["ap_image_pixel_size" if is_own else "ap_pixel_size"]
    size = value * _MICROMETRES[unit.lower()] * (1 if is_own else 1024 / width)
    return _checked(size, size)


def _imagej_labels(
    metadata: Mapping[str, Any], first: TiffPage, count: int
) -> Iterator[tuple[int, Label]]:
    axes = {"c": "channels", "z": "slices", "t": "frames"}
    sizes = {axis: int(metadata.get(key, 1)) for axis, key in axes.items()}
    if sizes["c"] == first.shaped[0] > 1:  # Bio-Formats counts planar samples as channels
        sizes["c"] = 1
    units = metadata.get("unit"), metadata.get("yunit", metadata.get("unit"))
    pixel_size = _from_resolution(first, *(_MICROMETRES.get(str(u).lower(), 0) for u in units))
    # ImageJ leaves out a spacing of 1. The stack's proportions hold in an unknown unit too.
    unit = _MICROMETRES.get(str(metadata.get("zunit", units[0])).lower(), 0) if pixel_size else 1
    sides = None
    with suppress(*_DAMAGE):
        if "spacing" in metadata or (pixel_size and sizes["z"] > 1):
            depth = abs(float(metadata.get("spacing", 1))) * unit
            sides = _with_depth(pixel_size or _from_resolution(first, 1, 1), depth)
    for index in range(count):
        name = _name(index, sizes) if count <= _count(sizes) else ""
        yield index, Label(name, pixel_size, sides=sides)


def _ome_labels(xml: str, filename: str, count: int) -> Iterator[tuple[int, Label]]:
    """Follow the TiffData elements of the OME-TIFF specification, for this file alone."""
    root = ElementTree.fromstring(xml)
    images = root.findall("{*}Image/{*}Pixels")
    for number, pixels in enumerate(images):
        order = pixels.attrib["DimensionOrder"][2:]
        sizes = {axis.lower(): int(pixels.attrib[f"Size{axis}"]) for axis in order}
        channels = pixels.findall("{*}Channel")
        samples = int(channels[0].get("SamplesPerPixel", 1)) if channels else 1
        sizes["c"] //= samples
        has_channels = len(channels) > 1 and samples == 1
        image = _numbered("image", number, len(images))
        pixel_size = _checked(*(_ome_length(pixels, axis) for axis in "XY"))
        sides = _with_depth(pixel_size, _ome_length(pixels, "Z"))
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
                yield page + step, Label(name, pixel_size, has_channels, sides)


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


def _from_resolution(page: TiffPage, x_unit: float, y_unit: float) -> PixelSize | None:
    across, down = page.resolution
    return _checked(x_unit / across, y_unit / down) if across and down else None


def _with_depth(size: PixelSize | None, depth: float) -> Sides | None:
    return Sides(*size, depth) if size and 0 < depth < math.inf else None


def _checked(width: float, height: float) -> PixelSize | None:
    return (width, height) if 0 < width < math.inf and 0 < height < math.inf else None
