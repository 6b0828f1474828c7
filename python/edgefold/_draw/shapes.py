"""Fitted shapes and their labels, drawn on a canvas."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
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
    ends = np.hstack([np.concatenate([t[part] for t in traces]) for part in np.s_[:-1, 1:]])
    each_colour = np.repeat(colours, [len(trace) - 1 for trace in traces], axis=0)
    draw_segments(canvas, ends, each_colour, width=size / 8, zoom=zoom)
    left_out = shapes.edges[shapes._outliers()]
    dots = np.column_stack([left_out.x, left_out.y] * 2)
    draw_segments(canvas, dots, RED, width=size / 5, zoom=zoom)

    height, width = canvas.shape[:2]
    covered = np.zeros((height, width), bool)
    for number, text in islice(labels, _MOST_LABELS):
        # Labels sit on the outline, since concentric circles share a centre.
        trace = traces[number]
        at = trace.mean(axis=0) if len(trace) == 2 else trace[len(trace) * 3 // 4]
        ink = np.hstack(list(map(_glyphs(size), f" {text} ")))[:height, :width]
        box = np.array(ink.shape[1::-1])
        corner = (at + 0.5) * zoom - box / 2 - (0, size)
        left, top = np.minimum(corner, (width, height) - box).clip(0).astype(int)
        place = np.s_[top : top + box[1], left : left + box[0]]
        if not covered[place].any():
            covered[place] = True
            canvas[place] = (1 - ink) * (canvas[place] // 4) + ink * np.array(colours[number], "f4")


@lru_cache(maxsize=8)
def _glyphs(size: int) -> Callable[[str], NDArray[np.float32]]:
    """Return how much of each pixel a character covers, as (H, W, 3). Each is rendered once."""
    from PIL import Image, ImageDraw, ImageFont

    font = ImageFont.load_default(size)

    @cache
    def glyph(character: str) -> NDArray[np.float32]:
        image = Image.new("RGB", (round(font.getlength(character)), size + 4))
        ImageDraw.Draw(image).text((0, image.height / 2), character, "white", font, "lm")
        return np.asarray(image, np.float32) / np.float32(255)

    return glyph
