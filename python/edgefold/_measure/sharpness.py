"""``sharpness``: the blur of an image's steepest edges."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefold import _core
from edgefold._edges.detect import Detector, detect
from edgefold._edges.results import Edges
from edgefold._io.images import Image, ImageLike, as_image, srgb_white

# Only the steepest cells are searched. A strip of missing pixels keeps them apart.
_CELL = 48
_CELLS = 24
_GAP = 8
_RIM = 3  # px; a point nearer to missing pixels has only part of its window

# Blocking, banding and ringing are sharp but faint. Edges must pass these floors on contrast.
_LEAST_SHARE = 0.08  # of the image's range
_LEAST_SIGMAS = 5  # of the octave's noise: the steepest cells of pure noise hold chance edges
_LEAST_STEPS = 5  # of quantisation
# Below this many steps they may still be JPEG's, and yield to clearly stronger, softer edges.
_SURE_STEPS = 24
_CLEARLY_STRONGER = 1.5
_COARSEST_STEP = 1 / 64  # of the brightness; levels further apart are a drawing's, not rounding's

_FEWEST_POINTS = 8  # fewer are a speck
_VOTERS = 200  # the outline of a subject 50 px across
_GOOD_MISFIT = 0.03  # residual over contrast at which a point has half a vote
_POOR_MISFIT = 0.1  # and from which it is likelier a thin line or texture than a step
_WIDEST_BLUR = 2.6  # px of an octave; softer edges overflow the detector's window
_SMALLEST_OCTAVE = 12  # px


@dataclass(frozen=True)
class Sharpness:
    """How blurred an image's sharp edges are.

    Attributes
    ----------
    blur
        Sigma in px of the Gaussian before the pixel's aperture. NaN if there are no edges.
    points
        How many edge points the figure rests on.
    """

    blur: float
    points: int

    @property
    def mtf50(self) -> float:
        """Cycles per px at which that Gaussian and a square pixel pass half the contrast."""
        if math.isnan(self.blur):
            return math.nan
        low, high = 0.0, 1.0
        for _ in range(40):
            middle = (low + high) / 2
            phase = math.pi * middle
            passed = math.exp(-2 * (phase * self.blur) ** 2) * math.sin(phase) / phase
            low, high = (middle, high) if passed > 0.5 else (low, middle)
        return low

    def __repr__(self) -> str:
        if not self.points:
            return "Sharpness(no edges)"
        return f"Sharpness(blur={self.blur:.3g} px, mtf50={self.mtf50:.3g}, points={self.points})"


class _Octave(NamedTuple):
    image: Image
    statistics: _core.Statistics
    reduction: int
    zero: float  # the original's stored value is zero + unit * the octave's
    unit: float

    def full_size_blur(self, blur: float) -> float:
        """Take out the variance that halving with [1 3 3 1] / 8 adds beyond the wider pixel's."""
        return math.sqrt(max((blur * self.reduction) ** 2 - (self.reduction**2 - 1) / 6, 0))


def sharpness(
    image: ImageLike,
    *,
    transfer: str | None = None,
    mask: ArrayLike | None = None,
    threads: int | None = None,
) -> Sharpness:
    """Measure how blurred an image is, in pixels, whatever its content or contrast.

    The steepest edges of its luma vote, each by how well a lone step fits it, so a sharp subject
    before a soft background is sharp. The image is halved until they fit the detector's window.

    Parameters
    ----------
    image, transfer, mask, threads
        As for ``detect``. A mask confines the measurement to a region.

    Examples
    --------
    >>> row = np.array([math.erf(x / (2 * math.sqrt(2))) for x in range(-32, 32)])
    >>> round(sharpness(np.tile(row, (64, 1))).blur, 1)
    2.0
    >>> sharpness(np.zeros((64, 64)))
    Sharpness(no edges)
    """
    Detector(transfer=transfer, threads=threads)  # checks them, even if the image is blank
    source = as_image(image, mask)
    statistics = _core.measure_statistics(source.tile())
    is_srgb = (transfer or source.transfer) == "srgb"
    white = srgb_white(source.pixels.dtype, statistics) if is_srgb else None
    step = _rounding_step(source, statistics)
    floor = max(_LEAST_SHARE * statistics.range, _LEAST_STEPS * step)

    result, to_beat = Sharpness(math.nan, 0), 0.0
    for octave in _octaves(source, statistics):
        voters, unit = _steep_edges(octave, floor, white, threads)
        if len(voters) < _FEWEST_POINTS:
            continue
        blur, contrast = _vote(voters), unit * float(np.median(voters.contrast))
        if contrast < to_beat:
            continue
        result = Sharpness(octave.full_size_blur(blur), len(voters))
        fits = blur <= _WIDEST_BLUR
        if fits and contrast >= _SURE_STEPS * step:
            break
        to_beat = _CLEARLY_STRONGER * contrast if fits else 0
    return result


def _rounding_step(image: Image, statistics: _core.Statistics) -> float:
    """Integers have a step even where, as in a blank JPEG, clean patches pass for a drawing."""
    step = max(statistics.step, 0 if image.pixels.dtype.kind == "f" else 1)
    return min(step, _COARSEST_STEP * (abs(statistics.offset) + statistics.range))


def _octaves(image: Image, statistics: _core.Statistics) -> Iterator[_Octave]:
    reduction, zero, unit = 1, 0.0, 1.0
    while True:
        yield _Octave(image, statistics, reduction, zero, unit)
        if min(image.shape) < 2 * _SMALLEST_OCTAVE:
            return
        image = Image(_core.reduced(image.tile(), statistics, 2), None)
        zero, unit = zero + unit * statistics.offset, unit / statistics.gain
        reduction, statistics = 2 * reduction, _core.measure_statistics(image.tile())


def _steep_edges(
    octave: _Octave, floor: float, white: float | None, threads: int | None
) -> tuple[Edges, float]:
    """Find the voters in the steepest cells' luma, and the stored value of a unit of contrast."""
    statistics = octave.statistics
    luma = _core.reduced(_steepest_cells(octave.image, statistics).tile(), statistics, 1)
    unit = octave.unit / statistics.gain  # one of luma's, in stored values
    if white:
        zero = octave.zero + octave.unit * statistics.offset
        luma, unit = luma * (unit / white) + zero / white, white
    noise = statistics.noise * octave.unit / unit
    edges = detect(
        luma,
        min_contrast=max(floor / unit, _LEAST_SIGMAS * noise),
        noise=noise,
        transfer="srgb" if white else "linear",
        threads=threads,
    )
    return _steepest(edges, _is_clear(edges, luma)), unit


def _steepest_cells(image: Image, statistics: _core.Statistics) -> Image:
    """Lay them side by side; or return an image that is no larger than that."""
    if math.prod(image.shape) <= _CELLS * _CELL * (_CELL + _GAP):
        return image
    steepness = _core.measure_steepness(image.tile(), statistics, _CELL)
    chosen = np.argsort(-steepness, axis=None, kind="stable")[:_CELLS]
    shape = (_CELL, len(chosen) * (_CELL + _GAP))
    pixels = np.zeros(shape + image.pixels.shape[2:], image.pixels.dtype)
    present = np.zeros(shape, bool)
    for place, index in enumerate(chosen.tolist()):
        row, column = divmod(index, steepness.shape[1])
        cell = np.s_[row * _CELL : (row + 1) * _CELL, column * _CELL : (column + 1) * _CELL]
        part, left = image.pixels[cell], place * (_CELL + _GAP)
        slot = np.s_[: part.shape[0], left : left + part.shape[1]]
        pixels[slot] = part
        present[slot] = True if image.mask is None else image.mask[cell]
    return Image(pixels, present)


def _is_clear(edges: Edges, luma: NDArray[Any]) -> NDArray[np.bool_]:
    """Tell which points have pixels at all four corners of the square within their rim."""
    margin, span = _RIM + 1, 2 * _RIM
    height, width = luma.shape
    present = np.zeros((height + 2 * margin, width + 2 * margin), bool)
    np.isfinite(luma, out=present[margin:-margin, margin:-margin])
    pairs = present[span:] & present[:-span]
    clear = pairs[:, span:] & pairs[:, :-span]
    places = (np.rint(edges.y) + 1) * (width + 2) + np.rint(edges.x) + 1
    return np.asarray(clear.take(places.astype(np.intp)))


def _steepest(edges: Edges, eligible: NDArray[np.bool_]) -> Edges:
    """Rank by steepness, but so that chance errors in a small blur do not choose the voters."""
    width, misfit = np.sqrt(edges.blur**2 + 4), edges.residual / edges.contrast
    steepness = edges.contrast / np.sqrt(width * width * width * (_POOR_MISFIT**2 + misfit**2))
    chosen = np.flatnonzero(eligible)
    if len(chosen) > _VOTERS:  # sorting them all would cost a tenth of the whole
        least = np.partition(steepness[chosen], -_VOTERS)[-_VOTERS]
        chosen = chosen[steepness[chosen] >= least]
    return edges[chosen[np.argsort(-steepness[chosen], kind="stable")[:_VOTERS]]]


def _vote(voters: Edges) -> float:
    """The median blur, weighted by how little of each point's residual exceeds the noise."""
    misfit = np.maximum(voters.residual**2 - voters.noise**2, 0) / voters.contrast**2
    order = np.argsort(voters.blur, kind="stable")
    votes = np.cumsum(1 / (_GOOD_MISFIT**2 + misfit[order]))
    return float(voters.blur[order[np.searchsorted(votes, votes[-1] / 2)]])
