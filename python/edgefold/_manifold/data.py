"""What a manifold consists of, and the checks that it passes on its way to the core."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefold import _core
from edgefold._run.patches import Window

LOOKUPS = {"centre": _core.Lookup.nearest_centre, "error": _core.Lookup.least_error}
MOST_COMPONENTS, MOST_TERMS = 64, 256
STEP_LABELS = ("direction", "position", "blur", "curvature")  # as in ef.models.Step


@dataclass(frozen=True, eq=False)
class ManifoldData:
    """The fields are those of the file format, in docs/manifolds.md."""

    centres: NDArray[np.float32]
    axes: NDArray[np.float32]
    window: Window | None
    normalize: bool
    lookup: str
    names: tuple[str, ...]
    scales: NDArray[np.float64]
    charts: NDArray[np.float64]
    periods: NDArray[np.float64]
    starts: NDArray[np.float64]
    options: dict[str, Any] = field(default_factory=dict)
    detector: dict[str, NDArray[Any]] | None = None  # the arrays of version 2, which give the rest
    norms: NDArray[np.float64] | None = None
    bounds: NDArray[np.float64] | None = None

    def to_core(self) -> _core.Manifold:
        """Check the arrays, make them read-only, and copy them to C++."""
        self._check_shapes()
        self._check_values()
        cells, components, pixels = self.axes.shape
        return _core.Manifold(
            self.centres,
            self.axes.reshape(cells * components, pixels),
            self.normalize,
            LOOKUPS[self.lookup],
            self.scales,
            self.charts.reshape(cells * self.charts.shape[1], len(self.names)),
            self.periods,
            self.starts,
        )

    def _check_shapes(self) -> None:
        if self.axes.ndim != 3 or self.charts.ndim != 3:
            raise ValueError("axes and charts must have three dimensions")
        (cells, components, pixels), terms = self.axes.shape, self.charts.shape[1]
        if not (cells and pixels and components <= MOST_COMPONENTS and 0 < terms <= MOST_TERMS):
            raise ValueError(
                f"axes {self.axes.shape} or charts {self.charts.shape} is out of range"
            )
        for name, shape, dtype in [
            ("centres", (cells, pixels), "float32"),
            ("axes", (cells, components, pixels), "float32"),
            ("scales", (cells, components), "float64"),
            ("charts", (cells, terms, len(self.names)), "float64"),
            ("periods", (len(self.names),), "float64"),
            ("starts", (len(self.names),), "float64"),
            ("norms", (cells, terms), "float64"),
            ("bounds", (len(self.names), 2), "float64"),
        ]:
            if (array := getattr(self, name)) is None:
                continue
            if array.shape != shape or array.dtype.name != dtype:
                raise ValueError(f"{name} must be {dtype} {shape}, got {array.dtype} {array.shape}")
            if not np.isfinite(array).all():
                raise ValueError(f"{name} holds NaN or inf")
            array.setflags(write=False)
        if self.window is not None:
            if self.window.sum() != pixels:
                raise ValueError(f"window has {self.window.sum()} pixels, and centres {pixels}")
            self.window.setflags(write=False)

    def _check_values(self) -> None:
        if self.lookup not in LOOKUPS:
            raise ValueError(f"lookup must be 'centre' or 'error', got {self.lookup!r}")
        if len(set(self.names)) < len(self.names):
            raise ValueError(f"parameter names repeat: {self.names}")
        if (self.periods < 0).any():
            raise ValueError("a period is negative")
        axes = self.axes.astype(np.float64)
        unit = axes.any(axis=2, keepdims=True) * np.eye(axes.shape[1])
        if not np.allclose(axes @ axes.transpose(0, 2, 1), unit, atol=1e-3):
            raise ValueError("the axes of a cell are not orthonormal")
