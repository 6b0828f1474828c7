"""A quantile of a result's column."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def quantile(values: NDArray[Any], share: float) -> float:
    """As ``np.quantile`` for some values without NaN, in a fifth of its time.

    That one partitions at several ranks, for which NumPy has no vector code.
    """
    rank, between = divmod(share * (len(values) - 1), 1)
    parted = np.partition(values, int(rank))
    low = float(parted[int(rank)])
    if not between:
        return low
    return (1 - between) * low + between * float(parted[int(rank) + 1 :].min())
