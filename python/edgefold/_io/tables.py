"""Tables of numbers as CSV."""

import io
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from edgefold import _core

_MAX_DIGITS = 15  # all that a float64 holds
_ROWS_AT_ONCE = 2048  # their copies stay in the cache


class Column(NamedTuple):
    """Numbers, and how many decimals of them to write.

    With `significant`, `digits` counts significant digits. That suits values in the image's
    units, which may be of any size.
    """

    values: ArrayLike
    digits: int
    significant: bool = False


def encode_csv(columns: Mapping[str, Column]) -> bytes:
    """Return a header of the names, which must need no quoting, and a line for each row."""
    arrays = [(np.asarray(c.values), c.digits, c.significant) for c in columns.values()]
    shapes = {values.shape for values, _, _ in arrays}
    if len(shapes) != 1 or arrays[0][0].ndim != 1:
        raise ValueError(f"columns must be 1-D and of one length, got shapes {sorted(shapes)}")
    if not all(0 <= digits <= _MAX_DIGITS for _, digits, _ in arrays):
        raise ValueError(f"digits must be from 0 to {_MAX_DIGITS}")
    text = io.BytesIO()
    text.write(",".join(columns).encode() + b"\n")
    for first in range(0, len(arrays[0][0]), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        part = [(values[rows], digits, significant) for values, digits, significant in arrays]
        text.write(_core.format_csv(part, len(part[0][0])))
    return text.getvalue()
