"""The detector's manifold as an ordinary one: its clean cells, in all eight octants."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefold import _core
from edgefold._manifold.data import STEP_LABELS, ManifoldData

SIDE = 8
CHART_ROWS = [1, 0, 7, 3]  # of clean_charts, for each of STEP_LABELS


def unfold(detector: Mapping[str, NDArray[Any]]) -> ManifoldData:
    """From the arrays of a version 2 file. Raises ValueError if they do not suit the detector."""
    for name, array in detector.items():
        if array.dtype.name != (dtype := "uint8" if name == "clean_lookup" else "float32"):
            raise ValueError(f"{name} must be {dtype}, got {array.dtype}")
    _core.EdgeManifold(dict(detector))

    filters = detector["clean_filters"].astype(np.float32)
    cells, components = len(filters), filters.shape[1] - 1
    octants, charts = [], []
    # Mirroring about the window's centre changes no label but the angle, from x toward y.
    for transposed, flip_x, flip_y in itertools.product((False, True), repeat=3):
        images, sign, offset = filters.reshape(cells, -1, SIDE, SIDE), 1, 0.0
        if transposed:
            images, sign, offset = images.swapaxes(2, 3), -sign, np.pi / 2 - offset
        if flip_x:
            images, sign, offset = images[..., ::-1], -sign, np.pi - offset
        if flip_y:
            images, sign, offset = images[..., ::-1, :], -sign, -offset
        chart = detector["clean_charts"][:, CHART_ROWS].swapaxes(1, 2).astype(np.float64)
        chart[..., 0] *= -sign  # a direction turns the other way, as y points down
        chart[:, 0, 0] -= offset
        octants.append(images.reshape(filters.shape))
        charts.append(chart)

    unfolded = np.concatenate(octants)
    return ManifoldData(
        centres=unfolded[:, 0].copy(),
        axes=unfolded[:, 1:].copy(),
        window=np.ones((SIDE, SIDE), bool),
        normalize=True,
        lookup="centre",
        names=STEP_LABELS,
        scales=np.tile(detector["clean_constants"][:, :components], (8, 1)).astype(np.float64),
        charts=np.concatenate(charts),
        periods=np.array([2 * np.pi, 0, 0, 0]),
        starts=np.array([-np.pi, 0, 0, 0]),
        detector=dict(detector),
    )
