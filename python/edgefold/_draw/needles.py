"""An orientation field as short strokes on its image."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefold._draw.overlay import backdrop, draw_segments
from edgefold._orientation.field import Field

_NEEDLES_ALONG = 100  # the longer side
_LEAST_SPACING = 4  # px
_WANTED_SIDE = 1500  # px; a needle is then 15 px long
_MOST_ZOOM = 8
_LEAST_VOTE = 0.01
_YELLOW = (255, 225, 60)


def needle_overlay(image: NDArray[Any], field: Field, alpha: float) -> NDArray[np.uint8]:
    """Draw a needle along the structure at a grid of blocks that count, longer if coherent."""
    side = max(field.image_shape)
    zoom = min(_MOST_ZOOM, math.ceil(_WANTED_SIDE / side))
    step = field.options["step"]
    stride = math.ceil(max(_LEAST_SPACING, side / _NEEDLES_ALONG) / step)
    grid = slice(stride // 2, None, stride)
    angle = field.angle[grid, grid]
    votes = field._votes("auto", alpha).votes().reshape(field.shape)
    shown = (votes[grid, grid] >= _LEAST_VOTE) & np.isfinite(angle)
    centre = np.stack(np.meshgrid(field.x[grid], field.y[grid]), axis=-1)[shown]
    length = stride * step * (0.25 + 0.55 * field.coherence[grid, grid][shown])
    down, across = field.options["spacing"] or (1, 1)
    on_screen = np.arctan2(np.sin(angle[shown]), np.cos(angle[shown]) * (down / across))
    half = np.column_stack([np.cos(on_screen), -np.sin(on_screen)]) * length[:, None] / 2
    canvas = backdrop(image, zoom)
    width = max(1.5, side * zoom / 1000)
    draw_segments(
        canvas, np.hstack([centre - half, centre + half]), _YELLOW, width=width, zoom=zoom
    )
    return canvas
