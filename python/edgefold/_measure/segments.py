"""``segments`` and its result."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefold import _core
from edgefold._edges.detect import detect_with_floor
from edgefold._edges.results import Edges
from edgefold._io.images import ImageLike
from edgefold._run import checks
from edgefold._run.results import Table


@dataclass(frozen=True, eq=False, repr=False)
class Segments(Table):
    """Straight segments as read-only columns, longest first.

    Lengths are in px, or in the unit of edges that were transformed. Index with a bool array,
    integers or a slice to get some of them: ``found[found.rms < 0.1]``.

    Attributes
    ----------
    x0, y0, x1, y1
        The ends. From the first to the second, the bright side is on the left as displayed.
    length
        From end to end.
    angle
        From the first end to the second, in radians counter-clockwise as displayed, from -pi to pi.
    contrast
        The mean of its points', in the image's units.
    rms
        Of their distances from it.
    shape
        The image's (height, width).
    """

    x0: NDArray[np.float64]
    y0: NDArray[np.float64]
    x1: NDArray[np.float64]
    y1: NDArray[np.float64]
    length: NDArray[np.float64]
    angle: NDArray[np.float64]
    contrast: NDArray[np.float64]
    rms: NDArray[np.float64]
    shape: tuple[int, int]

    _COLUMNS: ClassVar = ("x0", "y0", "x1", "y1", "length", "angle", "contrast", "rms")

    def __repr__(self) -> str:
        return f"<Segments: {len(self)} in {self.shape[1]} x {self.shape[0]} px>"


def segments(
    image: ImageLike | Edges,
    *,
    min_length: float = 15,
    min_contrast: float | None = None,
    transfer: str | None = None,
    mask: ArrayLike | None = None,
    threads: int | None = None,
) -> Segments:
    """Find the straight stretches of an image's edges, to a fraction of a pixel.

    Chains of edge points are cut where they bend, and pieces in line are merged. An end that meets
    another segment is put where their lines cross. A gentle curve comes as chords.

    Parameters
    ----------
    image
        An image or a path, as for `detect`; or `Edges`, for its other options or chosen points.
    min_length
        The shortest to report, in px even for transformed edges. It only selects.
    min_contrast
        As for `detect`, but by default 12 steps of quantisation, within 5% to 10% of the whole
        image's range.
    transfer, mask, threads
        As for `detect`.

    Examples
    --------
    >>> image = np.zeros((48, 64))
    >>> image[10:30, 8:48] = 1
    >>> segments(image).length.round(1)
    array([40., 40., 20., 20.])
    """
    if min_length is None:
        raise TypeError("min_length must be a number, got None")
    shortest, request = checks.amount("min_length", min_length), checks.thread_request(threads)
    options = {"min_contrast": min_contrast, "transfer": transfer, "mask": mask}
    given = {name: value for name, value in options.items() if value is not None}
    checks.no_options_for_edges(isinstance(image, Edges), given)
    if isinstance(image, Edges):
        edges = image
    else:
        edges = detect_with_floor(image, _core.min_contrast_of_segments, **given, threads=threads)
    points = edges.x, edges.y, edges.direction, edges.blur, edges.contrast, edges.position_std
    scale = edges.options.get("scale", 1)
    rows = _core.find_segments(*points, scale, edges.pixel_size, shortest or 0, request)
    return Segments(**dict(zip(Segments._COLUMNS, rows.T.copy(), strict=True)), shape=edges.shape)
