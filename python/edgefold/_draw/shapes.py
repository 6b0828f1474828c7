"""Fitted shapes and their labels, drawn on a canvas."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from edgefold._draw.overlay import draw_segments
from edgefold._measure.shapes import Shapes

Colour = tuple[int, int, int]

RED = (255, 70, 70)
_MOST_LABELS = 100  # more would hide the picture


def draw_shapes(
    canvas: NDArray[np.uint8],
    shapes: Shapes,
    colours: Sequence[Colour],
    labels: Iterable[tuple[int, str]],
    zoom: int,
) -> None:
    """Draw each shape, with its outliers in red. A label gives way to earlier ones."""
    if not shapes:
        return
    size = max(12, max(canvas.shape) // 110)
    traces = [shapes.trace(number) for number in range(len(shapes))]
    ends = np.vstack([np.hstack([trace[:-1], trace[1:]]) for trace in traces])
    each_colour = np.repeat(colours, [len(trace) - 1 for trace in traces], axis=0)
    draw_segments(canvas, ends, each_colour, width=size / 8, zoom=zoom)
    left_out = shapes.edges[shapes._outliers()]
    dots = np.column_stack([left_out.x, left_out.y] * 2)
    draw_segments(canvas, dots, RED, width=size / 5, zoom=zoom)

    from PIL import Image, ImageDraw, ImageFont

    font, (height, width) = ImageFont.load_default(size), canvas.shape[:2]
    covered = np.zeros((height, width), bool)
    for number, text in islice(labels, _MOST_LABELS):
        # Labels sit on the outline, since concentric circles share a centre.
        trace = traces[number]
        at = trace.mean(axis=0) if len(trace) == 2 else trace[len(trace) * 3 // 4]
        box = np.array([font.getlength(text) + 4, size + 4], int)
        corner = (at + 0.5) * zoom - box / 2 - (0, size)
        left, top = np.minimum(corner, (width, height) - box).clip(0).astype(int)
        place = np.s_[top : top + box[1], left : left + box[0]]
        if covered[place].any():
            continue
        covered[place] = True
        patch = Image.fromarray(canvas[place] // 4)
        ImageDraw.Draw(patch).text(tuple(box / 2), text, colours[number], font, "mm")
        canvas[place] = np.asarray(patch)
