"""Families of patches, for ``Manifold.from_model``.

Each parameter is a number, which fixes it, or a range ``(low, high)``, which is sampled uniformly.
Lengths are px from the window's centre, with x to the right and y down. Angles are radians,
counter-clockwise as displayed.
"""

from edgefold.models._features import Corner, Line, Parabola, Shading, Step
from edgefold.models._model import Model

__all__ = ["Corner", "Line", "Model", "Parabola", "Shading", "Step"]

for _name in __all__:
    globals()[_name].__module__ = __name__
