"""What a person reads off an orientation field: a histogram, and means of all or of regions."""

import math
import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefold import _core
from edgefold._io.files import imread
from edgefold._io.images import ImageLike, as_array
from edgefold._run import checks

ALPHA = 0.01
MOST_BINS = 36_000


@dataclass(frozen=True, repr=False)
class Dominant:
    """The mean of a field's significant angles, taken on the doubled angle.

    All but `share` are NaN when no block counts.

    Attributes
    ----------
    angle
        In radians, in (-pi/2, pi/2]. It means little when `order` is near 0.
    spread
        The circular standard deviation, sqrt(-2 ln order) / 2, in radians.
    order
        The mean of cos 2(block's angle - `angle`): 1 if all are parallel, 0 if isotropic.
    share
        The part of all blocks that counted.
    """

    angle: float
    spread: float
    order: float
    share: float

    def __repr__(self) -> str:
        angle, spread = math.degrees(self.angle), math.degrees(self.spread)
        return f"<Dominant: {angle:.2f} deg, spread {spread:.2f} deg, order {self.order:.3f}>"


def histogram(
    votes: _core.Ballot, angle: NDArray[np.float32], bins: int, whole: bool
) -> tuple[NDArray[Any], NDArray[np.float64]]:
    bins = checks.whole_number("bins", bins, 1, MOST_BINS)
    totals = votes.histogram(angle, bins)
    bin_edges = np.linspace(-np.pi / 2, np.pi / 2, bins + 1)
    return (np.rint(totals).astype(np.int64) if whole else totals), bin_edges


def dominant(votes: _core.Ballot, angle: NDArray[np.float32]) -> Dominant:
    means = _means(np.array(votes.resultant(angle)))
    return Dominant(**{name: float(value) for name, value in means.items()})


def by_region(
    votes: _core.Ballot, angle: NDArray[np.float32], labels: NDArray[Any], step: int
) -> dict[str, NDArray[Any]]:
    """Each of `labels` lies in a block of `step` px."""
    found, sums = votes.resultants_by_label(angle, step, _core.Tile(labels))
    return {"label": found, **_means(sums.T)}


def _means(sums: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
    """The attributes of ``Dominant``, from the core's sums."""
    cos, sin, votes, counted, blocks = sums
    angle = np.where(counted > 0, np.arctan2(sin, cos) / 2, np.nan)
    with np.errstate(invalid="ignore", divide="ignore"):
        order = np.minimum(np.hypot(cos, sin) / votes, 1)
        spread = np.sqrt(np.log(1 / order) / 2)
    # float32's pi/2 lies just past the end of the range.
    angle = np.where(angle < 1e-6 - np.pi / 2, np.pi / 2, angle)
    return {"angle": angle, "spread": spread, "order": order, "share": counted / blocks}


def as_labels(labels: ImageLike) -> NDArray[Any]:
    """Native integers, from an array or a file. A colour stands for the number 0xRRGGBB."""
    given = imread(labels) if isinstance(labels, str | os.PathLike) else labels
    values = np.ma.filled(given, 0) if isinstance(given, np.ma.MaskedArray) else as_array(given)
    if values.ndim == 3 and values.shape[2] == 3 and values.dtype == np.uint8:
        return np.asarray(values @ np.array([1 << 16, 1 << 8, 1], np.int32))
    if values.dtype.kind in "iu":
        return values.astype(values.dtype.newbyteorder("="), copy=False)
    if values.dtype.kind not in "bf":
        raise TypeError(f"labels must hold whole numbers or bool, got dtype {values.dtype}")
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.uint8 if values.dtype.kind == "b" else np.int64)
    if (whole != values).any():
        raise ValueError("labels must be whole numbers")
    return whole


def check_alpha(alpha: float) -> float:
    level = checks.amount("alpha", alpha)
    if level is None or not 0 < level <= 1:
        raise ValueError(f"alpha must be above 0 and at most 1, got {alpha!r}")
    return level
