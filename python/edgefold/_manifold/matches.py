"""The result of ``Manifold.find``."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from edgefold._run.results import Table


@dataclass(frozen=True, eq=False, repr=False)
class Matches(Table):
    """The occurrences of a feature, as read-only columns with the highest score first.

    Index with a bool array, integers or a slice to get some of them: ``matches[:10]``.

    Attributes
    ----------
    x, y
        The pixel at ``(h // 2, w // 2)`` of the window. Add the feature's own place, if it is
        among the parameters.
    amplitude
        Its multiple of the model, if the manifold normalises. Otherwise, or if the manifold's file
        has no norms, the fitted patch's maximum less its minimum.
    score
        In standard deviations of the noise. It is less for a poor likeness, and for a feature
        outside the trained range.
    parameters
        An array for each of the manifold's labels, by name.
    shape
        The image's (height, width).
    """

    x: NDArray[np.intp]
    y: NDArray[np.intp]
    amplitude: NDArray[np.float64]
    score: NDArray[np.float64]
    parameters: Mapping[str, NDArray[np.float64]]
    shape: tuple[int, int]

    def __post_init__(self) -> None:
        super().__post_init__()
        for array in self.parameters.values():
            array.setflags(write=False)

    _COLUMNS: ClassVar = ("x", "y", "amplitude", "score")

    def __repr__(self) -> str:
        return f"<Matches: {len(self)} in {self.shape[1]} x {self.shape[0]} px>"

    def _rows(self, which: NDArray[Any] | slice) -> dict[str, Any]:
        parameters = {name: values[which] for name, values in self.parameters.items()}
        return super()._rows(which) | {"parameters": parameters}

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """The columns and then the parameters by name. One whose name is taken gains a "_"."""
        columns = super().to_dict()
        for name, values in self.parameters.items():
            while name in columns:
                name += "_"
            columns[name] = values
        return columns
