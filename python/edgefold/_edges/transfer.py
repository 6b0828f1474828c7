"""Which transfer curve an image is measured under."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from edgefold import _core
from edgefold._edges.results import Edges
from edgefold._io import curves
from edgefold._io.curves import Curve, Encoding
from edgefold._io.images import Source

_LEAST_CONTRAST = 0.15  # of white; a curve is nearly straight over less

_CELLS = 24
_CELL = 64  # px
_GAP = 8  # px of missing data between cells
_STEP = 8  # px between the values that tell a cell's span


def check_transfer(option: str | None) -> None:
    if option is not None and option != "auto":
        curves.named(option)


def with_option(source: Source, option: str | None) -> Source:
    """Apply the caller's `transfer`. "auto" treats an array as a file that declares nothing."""
    if option == "auto" and source.picture is None:
        return source.under(curves.undeclared(source.pixels, white=None))
    if option is None or option == "auto":
        return source
    return source.under(Encoding(curves.named(option), "given", source.encoding.white))


def curve_shown(source: Source, find: Callable[[Source, float], Edges]) -> Curve | None:
    """Return linear or sRGB, if the source's edges are clean enough to tell.

    `find` detects down to a contrast. It is given a sample, as linear values, so the answer costs
    little and is the same whatever is to be measured afterwards.
    """
    white = source.white()
    sample = _strong_cells(source, _LEAST_CONTRAST * white)
    if sample is None:
        return None
    edges = find(sample, _LEAST_CONTRAST * white)
    sites = edges.x, edges.y, edges.direction, edges.blur, edges.curvature
    name = _core.which_curve(sample.read().tile(), white, *sites)
    return Curve(name) if name else None


def _strong_cells(source: Source, contrast: float) -> Source | None:
    """Lay some of the cells that span `contrast` side by side; or return all of a small image."""
    height, width = source.shape
    if height * width <= _CELLS * _CELL**2:
        return replace(source, encoding=Encoding())
    overview = source.read(slice(0, None, _STEP), slice(0, None, _STEP))
    channels = np.atleast_3d(overview.pixels)
    green = channels[..., min(1, channels.shape[2] - 1)].astype(np.float64)
    green[np.isinf(green) if overview.mask is None else np.isinf(green) | ~overview.mask] = np.nan
    rows, columns = (np.arange(0, size, _CELL // _STEP) for size in green.shape)
    high, low = (f.reduceat(f.reduceat(green, rows), columns, 1) for f in (np.fmax, np.fmin))
    strong = np.argwhere(high - contrast >= low) * _CELL
    if not len(strong):
        return None

    chosen = strong[sorted({n * len(strong) // _CELLS for n in range(_CELLS)})]
    shape = _CELL, len(chosen) * (_CELL + _GAP)
    pixels, mask = (
        np.zeros(shape + overview.pixels.shape[2:], overview.pixels.dtype),
        np.zeros(shape, bool),
    )
    for number, (top, left) in enumerate(chosen.tolist()):
        cell = source.read(slice(top, top + _CELL), slice(left, left + _CELL))
        start = number * (_CELL + _GAP)
        place = np.s_[: cell.shape[0], start : start + cell.shape[1]]
        pixels[place], mask[place] = cell.pixels, True if cell.mask is None else cell.mask
    return Source(pixels, mask, holes=None)
