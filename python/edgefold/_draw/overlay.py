"""Pictures for people: an image, enlarged and dimmed, with coloured strokes on it."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefold import _core

MAX_ZOOM = 16
MAX_CANVAS = 64_000_000  # pixels that enlarging may make: 8,000 square, and 200 MB
_WANTED_SIDE = 2400  # px; a picture this long fills a screen, and 1080p is doubled
_BACKDROP_WHITE = 125  # leaves the strokes brighter than anything under them
_RANGE_SAMPLES = 250_000
_RANGE_PERCENTILES = (0.1, 99.9)  # a few hot pixels do not darken the rest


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
    channels = np.atleast_3d(np.asarray(image))[..., :3]
    with np.errstate(invalid="ignore", over="ignore"):
        grey = channels[..., 0].astype(np.float64)
        for n in range(1, channels.shape[2]):
            grey += channels[..., n]
        if np.ma.is_masked(image):
            grey[np.atleast_3d(np.ma.getmaskarray(image)).any(axis=2)] = np.nan
        low, high = _display_range(grey)
        grey -= low
        grey /= high - low
    grey[~np.isfinite(grey)] = 0
    grey.clip(0, 1, out=grey)
    grey *= _BACKDROP_WHITE
    dimmed = np.rint(grey, out=grey).astype(np.uint8)
    rows = dimmed.repeat(3 * zoom, axis=1).repeat(zoom, axis=0)
    return np.asarray(rows.reshape(len(rows), -1, 3))


def hues(angle: ArrayLike) -> NDArray[np.uint8]:
    """Return a bright RGB colour for each angle: red at 0, green at 120 degrees, blue at 240."""
    phase = np.asarray(angle)[..., None] - np.radians([0, 120, 240])
    # The floor keeps pure blue, which is dark to the eye, visible on grey.
    return np.asarray(np.rint((190 + 150 * np.cos(phase)).clip(60, 255)), np.uint8)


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


def edge_overlay(
    image: NDArray[Any], x: ArrayLike, y: ArrayLike, direction: ArrayLike, *, zoom: int
) -> NDArray[np.uint8]:
    """Return the edges drawn on the image's `backdrop`."""
    canvas = backdrop(image, zoom)
    draw_edges(canvas, x, y, direction, zoom=zoom)
    return canvas


def draw_edges(
    canvas: NDArray[np.uint8], x: ArrayLike, y: ArrayLike, direction: ArrayLike, *, zoom: int
) -> None:
    """Draw each edge point as a stroke along its edge, in the hue of its direction."""
    centre = np.column_stack([x, y])
    tangent = np.column_stack([np.sin(direction), np.cos(direction)])
    # An edge has a point in each row or column that it crosses. Strokes a fifth longer than that
    # spacing still meet on a bend.
    half = 0.6 * tangent / np.abs(tangent).max(axis=1, keepdims=True)
    ends = np.hstack([centre - half, centre + half])
    draw_segments(canvas, ends, hues(direction), width=0.75 + 0.3 * zoom, zoom=zoom)


def encode_png(picture: NDArray[np.uint8]) -> bytes:
    """Return the bytes of a PNG file, compressed for speed."""
    import imagecodecs

    # Enlarged rows repeat, and the UP filter turns them into zeros.
    up, runs = imagecodecs.PNG.FILTER.UP, imagecodecs.PNG.STRATEGY.RLE
    return bytes(imagecodecs.png_encode(picture, level=1, strategy=runs, filter=up))


def _display_range(grey: NDArray[Any]) -> tuple[float, float]:
    step = max(1, math.isqrt(grey.size // _RANGE_SAMPLES))
    # An image that is flat but for a few pixels needs all of its range to show them.
    for values, percentiles in ((grey[::step, ::step], _RANGE_PERCENTILES), (grey, (0, 100))):
        finite = values[np.isfinite(values)]
        if finite.size:
            low, high = np.percentile(finite, percentiles)
            if low < high:
                return low, high
    return 0, 1
