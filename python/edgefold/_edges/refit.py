"""``detect(manifold=...)``: the built-in detector's points, measured on the caller's manifold."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefold import _core
from edgefold._manifold.manifold import Manifold

LABELS = ("direction", "position", "blur")

# Of `min_contrast`, for the built-in fit, which underrates an edge with heavy tails.
CANDIDATE_SHARE = 0.5


def check_step_manifold(manifold: object, scale: int) -> None:
    """Raise an error that says what the manifold lacks."""
    if not isinstance(manifold, Manifold):
        raise TypeError(f"manifold must be an ef.Manifold or None, got {manifold!r}")
    if manifold.window is None or not manifold.normalize:
        raise ValueError("detect needs a manifold fitted with a window and normalize=True")
    if missing := [name for name in LABELS if name not in manifold.parameter_names]:
        raise ValueError(
            "detect needs a manifold labelled with direction, position and blur; "
            f"this one lacks {', '.join(missing)}"
        )
    if not np.isclose(manifold.periods.get("direction", 0), 2 * np.pi):
        raise ValueError("detect needs the manifold's direction in radians, with a period of 2 pi")
    if scale != 1:
        raise ValueError(f"a manifold describes full-size pixels, so scale must be 1, got {scale}")


def refit(
    columns: Mapping[str, NDArray[Any]],
    tile: _core.Tile,
    manifold: Manifold,
    min_contrast: float | None,
    transfer: _core.Transfer,
    threads: int,
) -> dict[str, NDArray[Any]]:
    """Replace what the manifold measures, and drop the points that it cannot."""
    assert manifold.window is not None
    points = np.column_stack([columns["x"], columns["y"], columns["direction"]])
    labels = [manifold.parameter_names.index(name) for name in LABELS]
    fits = _core.refit(tile, manifold._core, manifold.window, points, labels, transfer, threads)
    names = ("x", "y", "direction", "blur", "contrast", "residual")
    new = {**columns, **dict(zip(names, fits.T, strict=True))}
    kept = new["contrast"] >= (min_contrast or 0)  # False for NaN
    return {name: new[name][kept].astype(old.dtype) for name, old in columns.items()}
