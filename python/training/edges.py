"""Builds the manifold that ``detect`` ships with: ``python -m training.edges``."""

from typing import Any

import cv2
import torch
from numpy.typing import NDArray

from edgefold._manifold.storage import SHIPPED, write_detector
from training import clean_steps, real_edges
from training.examples import draw_examples


def train(scenes: int = 2800, steps: int = 30_000, seed: int = 1) -> dict[str, NDArray[Any]]:
    """The arrays of its file."""
    # The work comes in pieces too small to share, and sums must not depend on the cores.
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    return clean_steps.train(seed) | real_edges.train(draw_examples(scenes, seed), steps, seed)


if __name__ == "__main__":
    write_detector(SHIPPED["edges"], train())
