"""The manifolds that the detector measures with: the built-in one, and the caller's."""

import functools

import numpy as np

from edgefold import _core
from edgefold._manifold.data import STEP_LABELS
from edgefold._manifold.manifold import Manifold
from edgefold._manifold.storage import SHIPPED


@functools.cache
def edge_manifold() -> _core.EdgeManifold:
    """The tables of ``Manifold.builtin("edges")``, without the cost of unfolding its cells."""
    with np.load(SHIPPED["edges"]) as arrays:
        return _core.EdgeManifold(dict(arrays))


def tables_for(manifold: Manifold | None) -> tuple[_core.EdgeManifold, _core.OwnSteps | None]:
    """What fits every peak, and what then measures those that it covers."""
    tables = None if manifold is None else manifold._for_detect
    return (tables, None) if isinstance(tables, _core.EdgeManifold) else (edge_manifold(), tables)


def check_step_manifold(manifold: object, scale: int) -> None:
    """Raise an error that says what the manifold lacks."""
    if not isinstance(manifold, Manifold):
        raise TypeError(f"manifold must be an ef.Manifold or None, got {manifold!r}")
    if manifold.window is None or not manifold.normalize:
        raise ValueError("detect needs a manifold fitted with a window and normalize=True")
    if missing := [name for name in STEP_LABELS[:3] if name not in manifold.parameter_names]:
        raise ValueError(
            "detect needs a manifold labelled with direction, position and blur; "
            f"this one lacks {', '.join(missing)}"
        )
    if not np.isclose(manifold.periods.get("direction", 0), 2 * np.pi):
        raise ValueError("detect needs the manifold's direction in radians, with a period of 2 pi")
    if scale != 1 and manifold._data.detector is None:
        raise ValueError(f"a manifold describes full-size pixels, so scale must be 1, got {scale}")
