"""Piles of ellipses and polygons, with their visible outlines. The training never sees these."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates
from skimage.measure import find_contours

from bench.edge_detectors import Points

FINE = 5  # samples of light in a pixel, each way
LEAST_STEP = 0.1  # of light across an outline, for it to count

Depth = Callable[[np.ndarray, np.ndarray], np.ndarray]  # px inside a shape, of x and y


class Pile(NamedTuple):
    light: np.ndarray  # from 0 to 1, on the fine grid
    outline: Points  # several to a pixel


def parts(seed: int, size: int) -> Pile:
    """Return a few large, plain shapes, as on a conveyor."""
    return _pile(np.random.default_rng([seed, 0]), size, size**2 // 1400, (8, 30), 0)


def clutter(seed: int, size: int) -> Pile:
    """Return many small shapes with shading and grain, as in a photograph."""
    return _pile(np.random.default_rng([seed, 1]), size, size**2 // 220, (3, 18), 0.04)


def _shape(rng: np.random.Generator, radius: float) -> Depth:
    """Return an ellipse or a convex polygon, around the origin and within that radius."""
    squash, turn = rng.uniform(0.3, 1), rng.uniform(0, 2 * np.pi)
    if rng.random() < 0.4:

        def ellipse(x: np.ndarray, y: np.ndarray) -> np.ndarray:
            z = (x + 1j * y) * np.exp(-1j * turn)
            size = np.hypot(z.real, z.imag / squash)
            return (radius - size) * size / np.hypot(z.real, z.imag / squash**2)

        return ellipse
    count = rng.integers(3, 7)
    around = (np.arange(count) + rng.uniform(-0.2, 0.2, count)) * 2 * np.pi / count
    corners = radius * (np.cos(around) + 1j * squash * np.sin(around)) * np.exp(1j * turn)
    sides = np.exp(-1j * np.angle(np.roll(corners, -1) - corners))
    return lambda x, y: (((x + 1j * y)[..., None] - corners) * sides).imag.min(-1)


def _pile(
    rng: np.random.Generator, size: int, count: int, radii: tuple[float, float], texture: float
) -> Pile:
    places = (np.arange(size * FINE) + 0.5) / FINE - 0.5
    grain = gaussian_filter(rng.normal(size=(size * FINE,) * 2), 0.8 * FINE)
    grain /= grain.std()
    light = np.full(grain.shape, rng.uniform(0.2, 0.8))
    outline = np.empty((4, 0))  # x, y, and the inward normal's
    for radius in np.sort(np.exp(rng.uniform(*np.log(radii), count)))[::-1]:
        depth, (cx, cy) = _shape(rng, radius), rng.uniform(0, size, 2)
        rows, columns = (np.flatnonzero(abs(places - c) < radius + 1) for c in (cy, cx))
        box, x, y = np.ix_(rows, columns), places[columns] - cx, places[rows, None] - cy
        inside = depth(x, y)
        slopes = rng.normal(0, 0.1, 2)
        shade = rng.uniform(0.05, 0.9) * (
            1 + texture * (grain[box] + slopes[0] * x + slopes[1] * y)
        )
        light[box] += np.clip(0.5 + FINE * inside, 0, 1) * (shade - light[box])

        v, u = np.vstack([np.empty((0, 2)), *find_contours(inside, 0)]).T / FINE
        u, v, h = u + x[0], v + y[0], 1e-3
        normal = np.array([depth(u + h, v) - depth(u - h, v), depth(u, v + h) - depth(u, v - h)])
        outline = outline[:, depth(outline[0] - cx, outline[1] - cy) < 0]
        outline = np.hstack([outline, [u + cx, v + cy, *normal / np.hypot(*normal)]])

    x, y, nx, ny = outline
    inner, outer = (
        map_coordinates(light, (np.array([y + t * ny, x + t * nx]) + 0.5) * FINE - 0.5, order=1)
        for t in (0.4, -0.4)
    )
    step = inner - outer
    shown = abs(step) > LEAST_STEP
    return Pile(light, Points(x[shown], y[shown], np.arctan2(-ny * step, nx * step)[shown]))
