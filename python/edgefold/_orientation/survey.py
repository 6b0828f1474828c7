"""``orientation``."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefold import _core
from edgefold._io import tiling
from edgefold._io.images import Image, ImageLike, Source
from edgefold._orientation.blocks import centres, check_blocks, check_spacing
from edgefold._orientation.field import Field
from edgefold._run import checks

METHODS = ("adaptive", "multiscale", "single")
DEFAULT_WINDOW = 9
DEFAULT_LEVELS = {"adaptive": 5, "multiscale": 4, "wilson": 4, "single": 1}
MOST_LEVELS = 8


def orientation(
    image: ImageLike,
    *,
    method: str = "adaptive",
    window: int | None = None,
    levels: int | None = None,
    step: int = 1,
    spacing: Sequence[float] | None = None,
    mask: ArrayLike | None = None,
    threads: int | None = None,
) -> Field:
    """Measure which way an image's structure runs at each pixel, and how clearly.

    The first principal component of a block's gradients lies across the structure (Feng and
    Milanfar, "Multiscale principal components analysis for image local orientation estimation").

    Parameters
    ----------
    image
        A path, or an array (H, W) or (H, W, 1|3|4) of any real dtype or bool. Colour is measured
        on luma. NaN, inf and the holes of a masked array are missing data.
    method
        ``"adaptive"`` chooses the scales of the gradient and of the window at each place, with a
        Kalman filter from coarse to fine. ``"multiscale"`` is the paper's fixed rule on a pyramid
        of gradients, and ``"single"`` its estimate from one block.
    window
        The side of the finest block, from 2 to 255 px; 9 by default. Coherence, dominance, energy
        and p-value are taken at this scale, whatever the method.
    levels
        How many scales to combine, each twice the last, from 1 to 8. By default 5 for
        ``"adaptive"`` and 4 for ``"multiscale"``.
    step
        The spacing of blocks, in px. With ``step=window`` they do not overlap. The planes have
        ``ceil(H / step)`` rows and ``ceil(W / step)`` columns.
    spacing
        The distances (dy, dx) between rows and between columns, in any one unit. By default a
        file's own, or equal. Angles are those in the specimen. ``window`` and ``energy`` count in
        the longer of the two, and finer detail than that is not used.
    mask
        (H, W), False where pixels are to count as missing. Its rim is no structure.
    threads
        By default OpenMP's setting. The result does not depend on it.

    Examples
    --------
    >>> y, x = np.mgrid[:48, :64]
    >>> field = orientation(np.sin((x + y) / 2))
    >>> round(float(np.degrees(field.angle[24, 32])))
    45
    """
    options = public_options(
        method=method, window=window, levels=levels, step=step, spacing=spacing
    )
    return _measure(image, **options, mask=mask, threads=threads)


def public_options(
    *,
    method: str = "adaptive",
    window: object = None,
    levels: object = None,
    step: object = 1,
    spacing: object = None,
) -> dict[str, Any]:
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(map(repr, METHODS))}, got {method!r}")
    return _check_options(method, window, levels, step, spacing)


def _measure(
    image: ImageLike,
    *,
    method: str,
    window: int | None = None,
    levels: int | None = None,
    step: int = 1,
    spacing: Sequence[float] | None = None,
    mask: ArrayLike | None = None,
    threads: int | None = None,
) -> Field:
    """``orientation``, with also ``method="wilson"``: the paper's rule weighted by energy."""
    options = _check_options(method, window, levels, step, spacing)
    request = checks.thread_request(threads)
    source = Source.of(image, mask)
    if spacing is None and source.picture:
        options["spacing"] = check_spacing(source.picture.spacing, 2)
    if not tiling.is_large(source.shape):
        whole = source.read()
        statistics = _core.measure_statistics(whole.tile())
        return Survey(source.shape, statistics, options, request).in_whole(whole)
    survey = Survey(source.shape, tiling.statistics_here(source, opponents=False), options, request)
    return survey.join(tiling.run_here(source, survey.job()))


@dataclass(frozen=True)
class Survey:
    """All that a tile needs to know of the whole image and the options. It pickles."""

    shape: tuple[int, int]
    statistics: _core.Statistics
    options: dict[str, Any]
    threads: int

    def job(self) -> tiling.Job[Field]:
        halo = _core.OrientationOptions(**self.options).halo()
        # A tile takes up to 30 bytes a pixel, so 40 keep that under one a pixel of the image.
        return tiling.Job(self.in_tile, *tiling.cut(self.shape, halo, 40, self.options["step"]))

    def in_whole(self, image: Image) -> Field:
        return self._field(*self._planes(image))

    def in_tile(self, image: Image, row: tiling.Span, column: tiling.Span) -> Field:
        planes, support = self._planes(image)
        step = self.options["step"]
        rows, columns = row.cells(step, image.top), column.cells(step, image.left)
        own = planes[:, rows, columns], support[rows, columns]
        return self._field(*own, row.own.start, column.own.start)

    def join(self, tiles: Iterable[Field]) -> Field:
        """The results of ``job``, in turn."""
        step = self.options["step"]
        shape = [-(-size // step) for size in self.shape]
        planes, support = np.empty((3, *shape), np.float32), np.empty(shape, np.uint8)
        job, parts = self.job(), iter(tiles)
        for row, column in itertools.product(job.rows, job.columns):
            part, at = next(parts), (row.cells(step), column.cells(step))
            planes[0][at], planes[1][at], planes[2][at] = part.angle, part.coherence, part.energy
            support[at] = part._support
            del part  # before the next is made
        return self._field(planes, support)

    def _planes(self, image: Image) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
        plan = _core.OrientationOptions(**self.options)
        return _core.measure_orientation(image.tile(), self.statistics, plan, self.threads)

    def _field(
        self, planes: NDArray[np.float32], support: NDArray[np.uint8], top: int = 0, left: int = 0
    ) -> Field:
        planes.setflags(write=False)
        angle, coherence, energy = planes
        y, x = (centres(count, self.options["step"]) for count in support.shape)
        hidden = support, self.options, self.statistics.independence
        return Field(angle, coherence, energy, x + left, y + top, self.shape, *hidden)


def _check_options(
    method: str, window: object, levels: object, step: object, spacing: object
) -> dict[str, Any]:
    levels = DEFAULT_LEVELS[method] if levels is None else levels
    if method == "single" and levels != 1:
        raise ValueError(f"method 'single' has one level, got levels={levels!r}")
    return {
        "method": method,
        **check_blocks(DEFAULT_WINDOW if window is None else window, step),
        "levels": checks.whole_number("levels", levels, 1, MOST_LEVELS),
        "spacing": check_spacing(spacing, 2),
    }
