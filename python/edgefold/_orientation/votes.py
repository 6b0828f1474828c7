"""Which of a field's blocks count in a summary, and how much."""

import math
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefold import _core

Weights: TypeAlias = Literal["auto", "coherence", "energy"] | ArrayLike | None

NAMED_WEIGHTS = ("auto", "coherence", "energy")

# The p-value ignores contrast, so on a noise-free background it passes the far tails of a fibre,
# whose angles are those of the filters' square rim. This floor is 3% of the strong gradients.
_STRONG_ENERGY, _LEAST_ENERGY_SHARE = 0.95, 1e-3
# A whole vote takes half of the strength at this quantile. With a higher one a scale bar outvotes
# the fibres, and with a lower one banding outvotes a lone fibre. A volume has no scale bar, and
# a fibre fills less of it.
_STRONG_STRENGTH = {2: 0.99, 3: 0.999}  # by the number of axes
_MOST_FLOAT = float(np.finfo(np.float32).max)
_SAMPLES, _FEWEST_SAMPLES = 20_000, 1_000


def ballot(
    coherence: NDArray[np.float32],
    energy: NDArray[np.float32],
    weights: Weights,
    least_coherence: ArrayLike | None,
    support: NDArray[np.uint8] | None = None,
) -> _core.Ballot:
    """`least_coherence` is one number, or one for each `support`. With None, all count alike."""
    plane, by_strength = _weighting(weights, {"coherence": coherence, "energy": energy})
    least = np.broadcast_to(
        np.asarray(0 if least_coherence is None else least_coherence, "f4"), 256
    )
    least_energy = full_strength = 0.0
    if least_coherence is not None:
        coherences, energies = _sample(coherence, energy, least, support)
        least_energy = _LEAST_ENERGY_SHARE * _quantile(energies, _STRONG_ENERGY)
        if by_strength:
            full_strength = _quantile(coherences * energies, _STRONG_STRENGTH[energy.ndim]) / 2
    return _core.Ballot(
        coherence, energy, support, plane, least.tolist(), least_energy, full_strength
    )


def are_counts(weights: Weights) -> bool:
    """Tell whether no block has more than one vote, so that totals are numbers of blocks."""
    return weights is None or (isinstance(weights, str) and weights == "auto")


def _weighting(
    weights: Weights, named: dict[str, NDArray[np.float32]]
) -> tuple[NDArray[Any] | None, bool]:
    """The plane that multiplies the votes, and whether they also follow the strength."""
    if are_counts(weights):
        return None, weights is not None
    if isinstance(weights, str):
        if weights not in named:
            raise ValueError(
                f"weights must be 'auto', 'coherence', 'energy', None or an array, got {weights!r}"
            )
        return named[weights], False
    values, shape = np.asarray(np.ma.filled(weights, 0)), named["energy"].shape  # type: ignore[arg-type]
    if values.dtype.kind not in "buif":
        raise TypeError(f"weights must hold real numbers or bool, got dtype {values.dtype}")
    if values.shape != shape:
        raise ValueError(f"weights must have the field's shape {shape}, got {values.shape}")
    with np.errstate(over="ignore"):
        plane = values.astype(np.float32, copy=False)
    if (plane < 0).any() or np.isinf(plane).any():
        raise ValueError("weights must not be negative, or infinite as float32")
    return plane, values.dtype.kind == "b"


def _sample(
    coherence: NDArray[np.float32],
    energy: NDArray[np.float32],
    least: NDArray[np.float32],
    support: NDArray[np.uint8] | None,
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The coherence and energy of some blocks that are coherent enough, from all over the field."""
    stride = 1 + energy.size // _SAMPLES
    while True:
        while math.gcd(stride, energy.size) > 1:  # or it would visit only some of the columns
            stride += 1
        coherences = coherence.ravel()[::stride].copy()
        chosen = coherences >= least.take(255 if support is None else support.ravel()[::stride])
        if stride == 1 or np.count_nonzero(chosen) >= _FEWEST_SAMPLES:
            return coherences[chosen], energy.ravel()[::stride][chosen]
        stride = 1 + stride // 16


def _quantile(values: NDArray[np.float32], share: float) -> float:
    """It is finite, or only the blocks whose energy has overflowed would count."""
    rank = int(share * (values.size - 1))
    return min(float(np.partition(values, rank)[rank]), _MOST_FLOAT) if values.size else 0.0
