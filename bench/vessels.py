"""A branching tree of dark vessels on a mottled ground, and how well centre lines are found."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

SIZE = 384
TOLERANCE = 2  # px


def _branches(rng: np.random.Generator, size: int) -> Iterator[tuple[float, float, float]]:
    """Yield x, y and width every half pixel. Vessels wander, thin out and fork."""
    tips = [(size / 2 * (1 + 1j), turn, 6.5) for turn in rng.uniform(0, 1, 4) + np.arange(4) * 1.6]
    while tips:
        place, heading, width = tips.pop()
        bend = 0.0
        while width > 0.85 and 0 < place.real < size and 0 < place.imag < size:
            yield place.real, place.imag, width
            bend = 0.93 * bend + rng.normal(0, 0.006)
            heading, width = heading + bend, 0.996 * width if width < 2 else 0.9985 * width
            place += 0.5 * np.exp(1j * heading)
            if rng.random() < 0.003 * min(width, 3):
                turn = rng.choice([-1, 1]) * rng.uniform(0.5, 1.4)
                tips.append((place, heading + turn, width * rng.uniform(0.3, 0.7)))


def render(seed: int, noise: float = 1.5) -> tuple[np.ndarray, np.ndarray]:
    """Return an 8-bit image like a fundus photograph's green, and the vessels' mask."""
    rng, size = np.random.default_rng(seed), SIZE
    points = np.array(list(_branches(rng, size)))
    y, x = (np.indices((2 * size, 2 * size)) - 0.5) / 2
    distance, nearest = KDTree(points[:, :2]).query(np.dstack([x, y]), distance_upper_bound=4)
    radius = np.append(points[:, 2], 0)[nearest] / 2
    depth = gaussian_filter(2 * np.sqrt((radius**2 - distance**2).clip(0)), 1.4)
    shade = 8 * depth.reshape(size, 2, size, 2).mean(axis=(1, 3))
    mottle = sum(2.5 * s * gaussian_filter(rng.normal(size=shade.shape), s) for s in (0.8, 2, 5))
    image = 120 - shade + mottle + rng.normal(0, noise, shade.shape)
    return np.rint(image).astype(np.uint8), (distance < radius.clip(0.6))[::2, ::2]


def counts(marked: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Return how many marks are on a line, of how many; and the same for the lines' middles."""
    middle = skeletonize(truth)
    near_marked = distance_transform_edt(~marked) <= TOLERANCE if marked.any() else marked
    right = (distance_transform_edt(~truth) <= TOLERANCE)[marked]
    return np.array([right.sum(), marked.sum(), near_marked[middle].sum(), middle.sum()])


def f_measure(total: np.ndarray) -> float:
    right, marked, found, wanted = total
    return float(2 / (marked / right + wanted / found)) if right and found else 0
