"""Pictures for people: an image, enlarged and dimmed, with coloured strokes on it."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefold import _core
from edgefold._edges.results import Edges
from edgefold._io.images import as_image
from edgefold._run.quantile import quantile

MAX_ZOOM = 16
MAX_CANVAS = 64_000_000  # pixels that enlarging may make: 8,000 square, and 200 MB
_WANTED_SIDE = 1500  # px; a picture this long about fills a screen
# Strokes are opaque from this share of the contrast that all but the strongest few points lack.
_OPAQUE_SHARE, _STRONGEST = 0.5, 0.995


def default_zoom(shape: tuple[int, ...]) -> int:
    """Return the enlargement at which fractions of a pixel show, for an image of this shape."""
    return min(MAX_ZOOM, math.ceil(_WANTED_SIDE / max(shape[:2])))


def largest_zoom(shape: tuple[int, ...], most_pixels: int) -> int:
    """Return the enlargement that keeps an image within `most_pixels`, or 1 if none does."""
    return max(1, math.isqrt(most_pixels // (shape[0] * shape[1])))


def backdrop(image: NDArray[Any], zoom: int) -> NDArray[np.uint8]:
    """Return a dim grey RGB canvas on which each pixel of `image` is a square `zoom` wide.

    The image's own range is stretched to the canvas's. Missing pixels are black.
    """
    return _core.paint_backdrop(as_image(image).tile(), zoom)


def draw_segments(
    canvas: NDArray[np.uint8], ends: ArrayLike, colours: ArrayLike, *, width: float, zoom: int = 1
) -> None:
    """Draw anti-aliased segments on a contiguous (H, W, 3) canvas, in place.

    `ends` is (n, 4): x0, y0, x1, y1 in the coordinates of the image that the canvas enlarges by
    `zoom`. `colours` is one RGB triple or n of them. `width` is in the canvas's pixels.
    """
    ends = (np.asarray(ends, np.float64) + 0.5) * zoom - 0.5
    if canvas.ndim != 3 or canvas.shape[2] != 3:
        raise ValueError(f"canvas must have shape (H, W, 3), got {canvas.shape}")
    if ends.ndim != 2 or ends.shape[1] != 4:
        raise ValueError(f"ends must have shape (n, 4), got {ends.shape}")
    if not 0 < width < math.inf:
        raise ValueError(f"width must be positive and finite, got {width}")
    each_colour = np.broadcast_to(np.asarray(colours, np.uint8), (len(ends), 3))
    _core.draw_segments(canvas, ends, each_colour, width)


def edge_overlay(image: NDArray[Any], edges: Edges, *, zoom: int) -> NDArray[np.uint8]:
    """Return the edges drawn on the image's `backdrop`, above a key."""
    from edgefold._draw.keys import with_edge_key  # which loads Pillow

    canvas = backdrop(image, zoom)
    full = _OPAQUE_SHARE * quantile(edges.contrast, _STRONGEST) if len(edges) else 1
    draw_edges(canvas, edges, full, zoom=zoom)
    return with_edge_key(canvas, full)


def draw_edges(canvas: NDArray[np.uint8], edges: Edges, full_contrast: float, *, zoom: int) -> None:
    """Draw each point as a stroke in the hue of its direction, fainter below `full_contrast`."""
    _core.draw_edges(canvas, edges.x, edges.y, edges.direction, edges.contrast, full_contrast, zoom)
