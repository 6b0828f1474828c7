"""The public names, which `edgefold` takes from here."""

import edgefold.models as models
from edgefold._edges.detect import Detector, detect
from edgefold._edges.results import Contour, Contours, Edges
from edgefold._filtering.denoise import denoise
from edgefold._filtering.smooth_along import smooth_along
from edgefold._io.files import PlaneInfo, frames, imread, planes
from edgefold._manifold.manifold import Manifold, Projection
from edgefold._manifold.matches import Matches
from edgefold._measure.caliper import Crossings, caliper
from edgefold._measure.corners import Corners, corners
from edgefold._measure.fits import CircleFit, EllipseFit, LineFit, fit_circle, fit_ellipse, fit_line
from edgefold._measure.segments import Segments, segments
from edgefold._measure.shapes import Shapes, shapes
from edgefold._measure.sharpness import Sharpness, sharpness
from edgefold._orientation.field import Field
from edgefold._orientation.field3d import Dominant3D, Field3D
from edgefold._orientation.summary import Dominant
from edgefold._orientation.survey import orientation
from edgefold._orientation.survey3d import orientation3d
from edgefold._ridges.results import RidgePath, RidgePaths, Ridges
from edgefold._ridges.search import ridges
from edgefold._run.map import map as map
from edgefold._run.runtime import __version__, runtime

# `map` is left out, so that `import *` does not hide the built-in.
__all__ = [
    "CircleFit",
    "Contour",
    "Contours",
    "Corners",
    "Crossings",
    "Detector",
    "Dominant",
    "Dominant3D",
    "Edges",
    "EllipseFit",
    "Field",
    "Field3D",
    "LineFit",
    "Manifold",
    "Matches",
    "PlaneInfo",
    "Projection",
    "RidgePath",
    "RidgePaths",
    "Ridges",
    "Segments",
    "Shapes",
    "Sharpness",
    "__version__",
    "caliper",
    "corners",
    "denoise",
    "detect",
    "fit_circle",
    "fit_ellipse",
    "fit_line",
    "frames",
    "imread",
    "models",
    "orientation",
    "orientation3d",
    "planes",
    "ridges",
    "runtime",
    "segments",
    "shapes",
    "sharpness",
    "smooth_along",
]

# Pickles and messages then name the public home of a class, wherever its code lies.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = "edgefold"
