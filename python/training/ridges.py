"""Regenerates the manifold of ``ridges``, in a few seconds: ``python -m training.ridges``.

Its patches and labels are those of cpp/src/ridges/bar_kernels.hpp.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import convolve1d
from scipy.special import ndtr

from edgefold._manifold import storage, training
from edgefold._manifold.data import ManifoldData

Array = NDArray[np.float64]

REACH = 6


def draw_profiles(rng: np.random.Generator, count: int) -> tuple[Array, dict[str, Array]]:
    """Bright bars with unequal sides, neighbours and noise, whose crests lie at the middle."""
    x = np.arange(-REACH, REACH + 1)

    def between(low: float, high: float) -> Array:
        return rng.uniform(low, high, (count, 1))

    def bar(centre: Array, width: Array) -> Array:
        left, right = (ndtr((x - centre + side * width) / blur) for side in (0.5, -0.5))
        return np.asarray((left - right) / (2 * ndtr(width / 2 / blur) - 1))

    blur = 0.45 * (2.4 / 0.45) ** between(0, 1) ** 1.3
    width = np.hypot(9 * between(0, 1) ** 1.5, 0.8 * blur)
    centre = between(-1, 1) * np.maximum(0.7, width / 2 - 2)
    step = ndtr((x - centre + width / 2) / blur) + ndtr((x - centre - width / 2) / blur)
    profiles = bar(centre, width) + (between(0, 1) < 0.4) * between(-1, 1) ** 3 * step
    is_crowded = between(0, 1) < 0.3
    for side in (-1, 1):
        other = np.hypot(6 * between(0, 1) ** 2, 0.8 * blur)
        place = centre + side * ((width + other) / 2 + 2 * blur + between(0.3, 4))
        profiles += is_crowded * (between(0, 1) < 0.7) * between(-0.7, 1.3) * bar(place, other)
    profiles += 0.08 * between(0, 1) ** 2 * rng.normal(size=profiles.shape)

    smooth = convolve1d(profiles, [1, 4, 6, 4, 1])[:, REACH - 1 : REACH + 2]
    labels = {"centre": centre, "spread": np.hypot(width / 12**0.5, blur), "blur": blur}
    is_seen = (smooth.argmax(axis=1) == 1) & (labels["spread"][:, 0] < REACH / 2)
    return profiles[is_seen], {name: values[is_seen, 0] for name, values in labels.items()}


def train(samples: int = 200_000, seed: int = 0) -> ManifoldData:
    """Few cells and linear charts are quick, and near enough for the tangent plane to finish."""
    profiles, labels = draw_profiles(np.random.default_rng(seed), samples)
    options = training.Options(cells=48, components=4, normalize=True, seed=seed)
    window = np.ones((1, 2 * REACH + 1), bool)
    return training.train(profiles.astype(np.float32), window, labels, {}, options, 1, degree=1)


if __name__ == "__main__":
    storage.write(storage.SHIPPED["ridges"], train())
