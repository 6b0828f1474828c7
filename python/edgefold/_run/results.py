"""What all results share: read-only arrays, pickling, and the selection of rows."""

import functools
import sys
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from typing_extensions import Self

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


@dataclass(frozen=True, eq=False, repr=False)
class Table(ReadOnly):
    """A result whose fields in `_COLUMNS` have a row for each thing that was found."""

    _COLUMNS: ClassVar[tuple[str, ...]]

    def __len__(self) -> int:
        return len(getattr(self, self._COLUMNS[0]))

    def __getitem__(self, which: ArrayLike | slice) -> "Self":
        return replace(self, **self._rows(as_index(which)))

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        # A row is a table too, so NumPy would otherwise descend until it ran out of axes.
        raise TypeError(f"{type(self).__name__} is not an array; take its columns, or to_dict()")

    def _rows(self, which: NDArray[Any] | slice) -> dict[str, Any]:
        return {name: getattr(self, name)[which] for name in self._COLUMNS}

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """The columns by name, without copying: ``pandas.DataFrame(found.to_dict())``."""
        return {name: getattr(self, name) for name in self._COLUMNS}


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
