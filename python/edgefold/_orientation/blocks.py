"""What the fields of images and of volumes share: their blocks, and the shape of a pixel."""

import math
import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefold import _core
from edgefold._run import checks

LARGEST_WINDOW, LARGEST_STEP = 255, 4096


def check_blocks(window: object, step: object) -> dict[str, int]:
    return {
        "window": checks.whole_number("window", window, 2, LARGEST_WINDOW),
        "step": checks.whole_number("step", step, 1, LARGEST_STEP),
    }


def check_spacing(spacing: object, axes: int) -> tuple[float, ...] | None:
    if spacing is None:
        return None
    wanted = f"spacing must be the distances ({', '.join(['dz', 'dy', 'dx'][-axes:])})"
    given: list[Any] = list(spacing) if isinstance(spacing, Iterable) else [None]
    if not all(isinstance(side, numbers.Real) for side in given):
        raise TypeError(f"{wanted}, got {spacing!r}")
    sides = tuple(map(float, given))
    if len(sides) != axes or not all(0 < side < math.inf for side in sides):
        raise ValueError(f"{wanted}, each positive and finite, got {sides}")
    if max(sides) > _core.most_reduction * min(sides):
        raise ValueError(
            f"{wanted}, within {_core.most_reduction:g} times of each other, got {sides}; "
            "if a file says so wrongly, give the true spacing"
        )
    return sides


def centres(count: int, step: int) -> NDArray[np.float64]:
    return np.arange(count, dtype=np.float64) * step + (step - 1) / 2
