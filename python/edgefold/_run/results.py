"""What all results share: read-only arrays, pickling, and the selection of rows."""

import functools
import sys
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        """Without the lock that all instances share, which a fork could leave held."""

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))


@dataclass(frozen=True, eq=False, repr=False)
class ReadOnly:
    """A dataclass whose arrays cannot be written to, even after a pickle or a copy."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)

    def __reduce__(self) -> tuple[Any, ...]:
        # The constructor locks the arrays again, and cached properties are left behind.
        return type(self), tuple(getattr(self, field.name) for field in fields(self))


def as_index(which: ArrayLike | slice) -> NDArray[Any] | slice:
    """What selects some rows of a result."""
    if isinstance(which, slice):
        return which
    index = np.atleast_1d(which)
    if index.size == 0:
        return index.astype(np.intp)
    if index.ndim != 1 or index.dtype.kind not in "biu":
        raise IndexError("index with a 1-D bool array, integers or a slice")
    # NumPy would convert other integers for each column in turn.
    return index if index.dtype.kind == "b" else index.astype(np.intp, copy=False)
