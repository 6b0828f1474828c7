"""What a person reads off an orientation field: a histogram, a mean and a colour picture."""

import math
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefold import _core
from edgefold._io.images import ImageLike, as_image
from edgefold._run import checks

Weights: TypeAlias = Literal["coherence", "energy"] | ArrayLike | None

ALPHA = 0.01
MOST_BINS = 36_000
NAMED_WEIGHTS = ("coherence", "energy")

# The p-value ignores contrast, so on a noise-free background it passes the far tails of a fibre,
# whose angles are those of the filters' square rim. This floor is 3% of the strong gradients.
_STRONG_PERCENTILE, _LEAST_ENERGY_SHARE = 95, 1e-3
_ENERGY_SAMPLES = 100_000


class Planes(Protocol):
    """What the summaries read of a ``Field``."""

    @property
    def angle(self) -> NDArray[np.float32]: ...
    @property
    def coherence(self) -> NDArray[np.float32]: ...
    @property
    def energy(self) -> NDArray[np.float32]: ...
    @property
    def p_value(self) -> NDArray[np.float32]: ...
    @property
    def x(self) -> NDArray[np.float64]: ...
    @property
    def y(self) -> NDArray[np.float64]: ...
    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def image_shape(self) -> tuple[int, int]: ...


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
    field: Planes, bins: int, weights: Weights, alpha: float
) -> tuple[NDArray[Any], NDArray[np.float64]]:
    bins = checks.whole_number("bins", bins, 1, MOST_BINS)
    totals = _core.angle_histogram(
        field.angle, significant(field, alpha), _weights(field, weights), bins
    )
    bin_edges = np.linspace(-np.pi / 2, np.pi / 2, bins + 1)
    return (totals.astype(np.int64) if weights is None else totals), bin_edges


def dominant(field: Planes, weights: Weights, alpha: float) -> Dominant:
    cos, sin, weight, count = _core.angle_resultant(
        field.angle, significant(field, alpha), _weights(field, weights)
    )
    if count == 0:
        return Dominant(math.nan, math.nan, math.nan, 0.0)
    angle = math.atan2(sin, cos) / 2
    if angle < 1e-7 - math.pi / 2:  # float32's pi/2 lies just past the end of the range
        angle = math.pi / 2
    order = min(math.hypot(cos, sin) / weight, 1.0)
    spread = math.sqrt(math.log(1 / order) / 2) if order else math.inf
    return Dominant(angle, spread, order, count / field.angle.size)


def to_rgb(field: Planes, image: ImageLike | None) -> NDArray[np.uint8]:
    checked = as_image(np.ones(field.image_shape, np.uint8) if image is None else image)
    if checked.shape != field.image_shape:
        raise ValueError(
            f"image must have the measured shape {field.image_shape}, got {checked.shape}"
        )
    rows, columns = map(_nearest_blocks, (field.y, field.x), field.image_shape)
    return _core.paint_field(field.angle, field.coherence, rows, columns, checked.tile())


def significant(field: Planes, alpha: float) -> NDArray[np.bool_]:
    """The blocks that are more coherent than noise and not negligibly faint; all, if alpha is 1."""
    if check_alpha(alpha) == 1:
        return np.ones(field.shape, bool)
    coherent = field.p_value <= alpha
    energies = field.energy[coherent]
    if energies.size == 0:
        return coherent
    sample = energies[:: 1 + energies.size // _ENERGY_SAMPLES]
    strong = np.percentile(sample, _STRONG_PERCENTILE, method="lower")
    return np.asarray(coherent & (field.energy >= _LEAST_ENERGY_SHARE * strong))


def check_alpha(alpha: float) -> float:
    level = checks.amount("alpha", alpha)
    if level is None or not 0 < level <= 1:
        raise ValueError(f"alpha must be above 0 and at most 1, got {alpha!r}")
    return level


def _nearest_blocks(centres: NDArray[Any], pixels: int) -> NDArray[np.intp]:
    return np.searchsorted((centres[:-1] + centres[1:]) / 2, np.arange(pixels))


def _weights(field: Planes, weights: Weights) -> NDArray[np.float64] | None:
    if weights is None:
        return None
    if isinstance(weights, str):
        if weights not in NAMED_WEIGHTS:
            raise ValueError(f"weights must be 'coherence', 'energy' or an array, got {weights!r}")
        weights = getattr(field, weights)
    values = np.asarray(np.ma.filled(weights, 0))
    if values.dtype.kind not in "buif":
        raise TypeError(f"weights must hold real numbers or bool, got dtype {values.dtype}")
    if values.shape != field.shape:
        raise ValueError(f"weights must have the field's shape {field.shape}, got {values.shape}")
    if (values < 0).any() or np.isinf(values).any():
        raise ValueError("weights must not be negative or infinite")
    return np.asarray(values, np.float64)
