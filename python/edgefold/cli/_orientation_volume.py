"""`edgefold orientation --volume`: a row and a picture for each z-stack."""

import argparse
import itertools
import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefold._io.files import Picture
from edgefold._io.png_encoder import encode_png
from edgefold._io.saving import map_as_tiff
from edgefold._io.volumes import Stack
from edgefold._orientation.field3d import Field3D
from edgefold._orientation.survey3d import orientation3d
from edgefold.cli._batch import Result

_TENSOR = {
    f"tensor_{'xyz'[i]}{'xyz'[j]}": (i, j)
    for i, j in itertools.combinations_with_replacement(range(3), 2)
}
SUMMARY = (
    *("width", "height", "depth", "vector_x", "vector_y", "vector_z"),
    *("angle_deg", "elevation_deg", "order", "significant_share", *_TENSOR),
    *("spacing_z", "spacing_y", "spacing_x"),
)
_MOST_BLOCKS = 32_000_000  # by default; 640 MB


def process(arguments: argparse.Namespace, weights: Any, stack: Picture) -> Result:
    """Measure one volume of a file."""
    assert isinstance(stack, Stack)
    shape = stack.depth, *stack.pixels.shape[:2]
    field = orientation3d(
        stack,
        spacing=arguments.spacing,
        window=arguments.window,
        levels=arguments.levels,
        step=arguments.step or math.ceil((math.prod(shape) / _MOST_BLOCKS) ** (1 / 3)),
    )
    mean = field.dominant(weights=weights)
    x, y, z = map(float, mean.vector * math.copysign(1, mean.vector[0]))
    degrees = map(math.degrees, (math.atan2(-y, x), math.atan2(z, math.hypot(x, y))))
    cells = (
        *(*shape[::-1], x, y, z, *degrees, mean.order, mean.share),
        *(float(mean.tensor[at]) for at in _TENSOR.values()),
        *(field.options["spacing"] or [None] * 3),
    )
    files = {"png": lambda: encode_png(_projection(field))}
    if arguments.maps:
        files["vector.tif"] = partial(map_as_tiff, np.moveaxis(field.vector, 3, 1), "ZCYX")
        for name in ("coherence", "energy"):
            files[f"{name}.tif"] = partial(map_as_tiff, getattr(field, name), "ZYX")
    notes = []
    if not (arguments.spacing or stack.slice_spacing):
        notes.append("slices are taken to be as far apart as columns; if not, give --spacing")
    row = dict(zip(SUMMARY, cells, strict=True))
    return Result([row], field.options, files, {"counting": {"weights": weights}}, notes)


def _projection(field: Field3D) -> NDArray[np.uint8]:
    """Along z, the strongest fibre, with its direction as red, green and blue."""
    from edgefold._draw.keys import with_axes_key

    strength = field.coherence * np.minimum(field.energy, np.finfo(np.float32).max)
    best = (strength.argmax(axis=0), *np.indices(field.shape[1:]))
    contrast = np.sqrt(strength[best])
    brightness = (contrast / (np.percentile(contrast, 99) or 1)).clip(0, 1)
    colours = np.nan_to_num(abs(field.vector[best])) * brightness[..., None]
    return with_axes_key(np.rint(255 * colours).astype(np.uint8))
