"""The overlay of ridges."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefold._draw.overlay import backdrop, draw_segments
from edgefold._ridges.results import RidgePaths

_BRIGHT, _DARK, _JUNCTION = (255, 170, 30), (60, 210, 255), (255, 60, 200)
_SIDE_SHADE = 0.7


def ridge_overlay(image: NDArray[Any], paths: RidgePaths, *, zoom: int) -> NDArray[np.uint8]:
    """Return the paths, their sides and their junctions, drawn on the image's `backdrop`."""
    canvas, points = backdrop(image, zoom), paths.points
    centre = np.column_stack([points.x, points.y])
    following = np.arange(1, len(points) + 1)
    last = paths.offsets[1:] - 1
    following[last] = np.where(paths.closed, paths.offsets[:-1], last)
    colours = np.where(points.contrast[:, None] < 0, _DARK, _BRIGHT)

    half = points.width[:, None] / 2 * np.column_stack([np.sin(points.angle), np.cos(points.angle)])
    # A normal flips where the angle wraps, and a side must not cross over there.
    next_half = half[following] * np.sign((half * half[following]).sum(axis=1, keepdims=True))
    for side in (-1, 1):
        ends = np.hstack([centre + side * half, centre[following] + side * next_half])
        draw_segments(canvas, ends, _SIDE_SHADE * colours, width=0.4 + 0.1 * zoom, zoom=zoom)
    meets = paths.ends_at >= 0
    tips = np.column_stack([paths.offsets[:-1], last])[meets]
    starts = np.concatenate([np.arange(len(points)), tips])
    ends = np.hstack(
        [centre[starts], np.vstack([centre[following], paths.junctions[paths.ends_at[meets]]])]
    )
    draw_segments(canvas, ends, colours[starts], width=0.75 + 0.25 * zoom, zoom=zoom)
    draw_segments(canvas, np.tile(paths.junctions, 2), _JUNCTION, width=3 + zoom, zoom=zoom)
    return canvas
