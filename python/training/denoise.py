"""Regenerates ``Manifold.builtin("denoise")``: ``python -m training.denoise``."""

import numpy as np

from edgefold import _core
from edgefold._manifold.manifold import Manifold
from edgefold._manifold.storage import SHIPPED

SIDE = 8

# The steps of a patch: sigmas of each one's contrast, and of its turn from a common direction.
# Photographs are mostly edges that run together, with a weaker one across them.
STEPS = ((1.0, 0.0), (0.4, 0.1), (0.2, 0.3), (0.15, 3.0))


def train(samples: int = 40_000, seed: int = 0) -> Manifold:
    """Fit 64 cells of 15 components, which with the centre fill the widest vector."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:SIDE, :SIDE].reshape(2, -1) - (SIDE - 1) / 2
    direction = rng.uniform(-np.pi, np.pi, samples)
    blur = np.exp(rng.uniform(np.log(0.3), np.log(2), samples))
    patches = np.zeros((samples, SIDE * SIDE))
    for contrast, turn in STEPS:
        position, curvature = rng.uniform(-4, 4, samples), rng.normal(0, 0.05, samples)
        steps = np.column_stack([rng.normal(direction, turn), position, blur, curvature])
        rendered = _core.render_steps(steps, np.column_stack([x, y]), 0)
        patches += rng.normal(0, contrast, (samples, 1)) * rendered
    return Manifold.fit(
        patches.reshape(-1, SIDE, SIDE), cells=64, components=15, normalize=True, seed=seed
    )


if __name__ == "__main__":
    train().save(SHIPPED["denoise"])
