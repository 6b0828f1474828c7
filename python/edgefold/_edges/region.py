"""The edges in a part of an image, at the cost of that part."""

import math
from typing import Any

from edgefold import _core
from edgefold._edges.detect import Detector, _settled, _threads_buffers
from edgefold._edges.results import Edges
from edgefold._edges.transfer import with_option
from edgefold._io import tiling
from edgefold._io.images import ImageLike, Source

_MARGIN = 64  # px at scale 1; it holds the window and the neighbours of the softest edge

Box = tuple[float, float, float, float]  # left, top, right and bottom, in (x, y) coordinates


def detect_in(box: Box, image: ImageLike, *, mask: Any = None, **options: Any) -> Edges:
    """The points within `box`, judged by the whole image's noise and under its curve."""
    detector = Detector(mask=mask, **options)
    source = with_option(Source.of(image, mask), detector.options["transfer"])
    margin, (left, top, right, bottom) = _MARGIN * detector.options["scale"], box

    def span(low: float, high: float, size: int) -> slice:
        start = math.floor(min(max(low - margin, 0), size - 1))
        return slice(start, math.ceil(min(max(high + margin, start + 1), size)))

    rows, columns = span(top, bottom, source.shape[0]), span(left, right, source.shape[1])
    with _threads_buffers() as buffers:
        source = _settled(source, buffers)
        if tiling.is_large((rows.stop - rows.start, columns.stop - columns.start)):
            edges = detector._measure(source, buffers)
        else:
            statistics = (
                tiling.statistics_here(source, opponents=True)
                if tiling.is_large(source.shape)
                else _core.measure_statistics(source.read().tile(), opponents=True)
            )
            search = detector._search(
                source.shape, source.pixels.dtype, statistics, source.encoding
            )
            edges = search.in_whole(source.read(rows, columns), buffers)
    return edges[(edges.x >= left) & (edges.x < right) & (edges.y >= top) & (edges.y < bottom)]
