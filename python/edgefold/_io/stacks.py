"""Planes as one TIFF, with the axes and the pixel size of the file that they came from."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile

from edgefold._io.files import ImageFile, Picture
from edgefold._io.saving import tiff_page

_MOST_CLASSIC_BYTES = 2**32 - 2**25  # of pixels, which leaves room for the tags
_IMAGEJ_KEPT = ("unit", "yunit", "zunit", "tunit", "spacing", "finterval", "fps", "mode")
_OME_KEPT = ("PhysicalSizeZ", "PhysicalSizeZUnit", "TimeIncrement", "TimeIncrementUnit")

Axes = tuple[str, tuple[int, ...]]  # the letters and sizes of those before a plane's own


class StackWriter:
    """Takes a picture for each plane of `source`, in order, and holds none of them.

    An ImageJ stack stays one. Other microscopes' files become OME-TIFF, and the rest plain pages.
    """

    def __init__(self, path: Path, source: ImageFile) -> None:
        self._path, self._planes = path, source.planes
        self._writer: tifffile.TiffWriter | None = None
        self._written: list[tuple[tuple[int, ...], np.dtype[Any]]] = []
        self._series = _axes_in([plane.name for plane in source.planes])
        self._imagej: dict[str, Any] | None = None
        self._ome: list[dict[str, Any]] = []
        self._shaped: dict[str, Any] = {}  # tifffile's own record of an array's shape
        if source.format == "NumPy":
            self._shaped = {"shape": np.load(source.path, mmap_mode="r").shape}
        elif source.format == "TIFF":
            with tifffile.TiffFile(source.path, is_ome=False) as tiff:
                self._read_metadata(tiff)

    def _read_metadata(self, tiff: tifffile.TiffFile) -> None:
        first = tiff.pages.first
        if first.is_ome and self._series:
            images = ElementTree.fromstring(first.description).iterfind("{*}Image/{*}Pixels")
            self._ome = [_kept_of_ome(pixels) for pixels in images]
        elif (metadata := tiff.imagej_metadata) and self._series:
            self._imagej = {key: metadata[key] for key in _IMAGEJ_KEPT if key in metadata}
            self._imagej_resolution = first.resolution
        elif tiff.shaped_metadata and len(tiff.shaped_metadata) == 1:
            self._shaped = tiff.shaped_metadata[0]

    def add(self, picture: Picture) -> None:
        page, size = tiff_page(picture), self._planes[len(self._written)].pixel_size
        pixels = page["data"]
        if self._writer is None:
            area = sum(plane.width * plane.height for plane in self._planes)
            is_big = area * pixels[0, :1].nbytes > _MOST_CLASSIC_BYTES
            self._writer = tifffile.TiffWriter(self._path, bigtiff=is_big, ome=False)
            page["description"] = " "  # until `finish`
            if pixels.ndim == 3 and pixels.dtype != np.uint8:  # ImageJ has no such colour
                self._imagej = None
        if self._imagej is not None:  # which reads its planes as one block
            page |= {"resolution": self._imagej_resolution, "resolutionunit": "NONE"}
            page["contiguous"] = True
        elif size:
            page |= {"resolution": (1e4 / size[0], 1e4 / size[1]), "resolutionunit": "CENTIMETER"}
        self._writer.write(**page, metadata=None)
        self._written.append((pixels.shape, pixels.dtype))

    def finish(self) -> None:
        """Describe the axes, and close the file."""
        assert self._writer
        self._writer.overwrite_description(self._description())
        self.close()

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()

    def _description(self) -> str:
        own = self._written[0][0]
        if self._imagej is not None:
            axes, shape = self._series[0]
            axes += "YXS"[: len(own)]
            return tifffile.imagej_description(shape + own, axes, rgb=len(own) == 3, **self._imagej)
        if self._series and (self._planes[0].name or self._planes[0].pixel_size):
            return self._ome_description()
        shape = tuple(self._shaped.get("shape", ()))
        for leading in range(len(shape)):
            if math.prod(shape[:leading]) == len(self._written) and shape[leading:][:2] == own[:2]:
                axes = self._shaped.get("axes", "Q" * leading)[:leading] + "YXS"[: len(own)]
                return json.dumps({"shape": shape[:leading] + own, "axes": axes})
        return " "

    def _ome_description(self) -> str:
        # Without an identifier that is made from the time, the same input gives the same bytes.
        xml, first = tifffile.OmeXml(UUID="00000000-0000-0000-0000-000000000000"), 0
        for number, (axes, shape) in enumerate(self._series):
            (own, dtype), count = self._written[first], math.prod(shape)
            kept = dict(self._ome[number]) if len(self._ome) == len(self._series) else {}
            if size := self._planes[first].pixel_size:
                kept |= {"PhysicalSizeX": size[0], "PhysicalSizeY": size[1]}
            if len(kept.get("Channel", ())) != dict(zip(axes, shape, strict=True)).get("C", 1):
                kept.pop("Channel", None)
            stored = (count, 1, 1, own[0], own[1], math.prod(own[2:]))
            xml.addimage(dtype, shape + own, stored, axes=axes + "YXS"[: len(own)], **kept)
            first += count
        return re.sub(r' UUID="[^"]*"', "", xml.tostring(declaration=True), count=1)


def _kept_of_ome(pixels: ElementTree.Element) -> dict[str, Any]:
    kept: dict[str, Any] = {key: pixels.get(key) for key in _OME_KEPT if key in pixels.attrib}
    names = [channel.get("Name") for channel in pixels.iterfind("{*}Channel")]
    return kept | ({"Channel": [{"Name": name} for name in names]} if all(names) else {})


def _axes_in(names: Sequence[str]) -> list[Axes]:
    """Of each image, from its planes' names, such as "image1_t03_c0". Empty if one is ragged."""
    places = [{axis: int(n) for axis, n in re.findall(r"([a-z]+)(\d+)", name)} for name in names]
    try:
        images = groupby(places, lambda place: place.pop("image", 0))
        return [_axes_of(list(image)) for _, image in images]
    except (KeyError, ValueError):
        return []


def _axes_of(places: list[dict[str, int]]) -> Axes:
    def changes(axis: str) -> Iterator[bool]:
        return (place[axis] != places[0][axis] for place in places)

    varying = [axis for axis in places[0] if any(changes(axis))]
    slowest_first = sorted(varying, key=lambda axis: -list(changes(axis)).index(True))
    sizes = {axis: len({place[axis] for place in places}) for axis in slowest_first}
    if math.prod(sizes.values()) != len(places):
        raise ValueError("the planes fill no grid")
    if "s" in sizes:  # a page's samples were channels, and are pages now
        if "c" in sizes and slowest_first[-2] != "c":
            raise ValueError("the channels lie along two axes")
        sizes["c"] = sizes.pop("s") * sizes.get("c", 1)
    return "".join(sizes).upper(), tuple(sizes.values())
