"""``corners`` and its result."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefold import _core
from edgefold._io.images import ImageLike, as_image
from edgefold._measure.positions import as_positions
from edgefold._run import checks
from edgefold._run.results import Table


@dataclass(frozen=True, eq=False, repr=False)
class Corners(Table):
    """Corners as read-only columns: strongest first, or in the order of ``near``.

    Index with a bool array, integers or a slice to get some of them: ``corners[:100]``.

    Attributes
    ----------
    x, y
        Where the two edges cross, in px. The centre of the top-left pixel is (0, 0).
    scale
        Sigma of the corner's blur in px, the pixel's own aperture included.
    strength
        The second singular value: the RMS gradient in its weakest direction, in the image's units
        for each pixel of the octave that found the corner.
    shape
        The image's (height, width).
    """

    x: NDArray[np.float64]
    y: NDArray[np.float64]
    scale: NDArray[np.float64]
    strength: NDArray[np.float64]
    shape: tuple[int, int]

    _COLUMNS: ClassVar = ("x", "y", "scale", "strength")

    def __repr__(self) -> str:
        return f"<Corners: {len(self)} in {self.shape[1]} x {self.shape[0]} px>"


def corners(
    image: ImageLike,
    *,
    near: Table | ArrayLike | None = None,
    mask: ArrayLike | None = None,
    threads: int | None = None,
) -> Corners:
    """Find where two edges meet or cross, to a fraction of a pixel.

    Peaks of the gradients' second singular value, on four octaves, are the candidates (Feng and
    Milanfar). Two blurred straight edges are fitted around each, which covers L, T and X
    junctions. A candidate is kept if they explain it, and do so better than one smooth arc.

    Parameters
    ----------
    image
        A path, or an array (H, W) or (H, W, 1|3|4) of any real dtype or bool. Colour is read as
        luma. NaN, inf and the holes of a masked array are missing data.
    near
        Rough corners to refine, in place of a search: (n, 2) as (x, y), or OpenCV's (n, 1, 2).
        Each gives one row, in order: the corner within 3 px plus its own blur, or NaN.
    mask
        (H, W), False where pixels are to count as missing. Its rim has no corners.
    threads
        By default OpenMP's setting. The result does not depend on it.

    Examples
    --------
    >>> image = np.zeros((48, 64))
    >>> image[20:, 32:] = 1
    >>> found = corners(image)
    >>> found.x.round(1).tolist(), found.y.round(1).tolist()
    ([31.5], [19.5])
    >>> corners(image, near=[(30, 21), (50, 40)]).x.round(1).tolist()
    [31.5, nan]
    """
    request = checks.thread_request(threads)
    points = None if near is None else as_positions("near", near, "an array of (x, y) numbers")
    checked = as_image(image, mask)
    tile = checked.tile()
    statistics = _core.measure_statistics(tile)
    if points is None:
        x, y, scale, strength = _core.find_corners(tile, statistics, request)
    else:
        x, y, scale, strength = _core.refine_corners(tile, statistics, points, request)
    return Corners(x, y, scale, strength, checked.shape)
