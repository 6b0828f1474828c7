"""``smooth_along``."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from edgefold import _core
from edgefold._filtering.filter import Filter, result_dtype
from edgefold._io import tiling
from edgefold._io.images import ImageLike, Source
from edgefold._run import checks

DEFAULT_LENGTH = 5.0


def smooth_along(
    image: ImageLike,
    *,
    length: float | None = None,
    dtype: DTypeLike | None = None,
    mask: ArrayLike | None = None,
    threads: int | None = None,
) -> NDArray[Any]:
    """Smooth along the local orientation, and not across it.

    This closes gaps in fingerprints, fibres and tree rings. Where nothing is oriented, the
    smoothing is round, with a sigma of ``sqrt(length) / 2``.

    Parameters
    ----------
    image
        A path, or an array (H, W) or (H, W, 1|3|4) of any real dtype or bool. Colour is steered by
        its luma. Missing data and a fourth channel come back as they are.
    length
        The sigma of the smoothing along the structure, from 0.5 to 32 px; 5 by default.
    dtype
        A float dtype for the result. By default it has the image's.
    mask
        (H, W), False where pixels are to count as missing.
    threads
        By default OpenMP's setting. The result does not depend on it.

    Returns
    -------
    ndarray
        Of the image's shape. Integers are dithered.

    Examples
    --------
    >>> ridges = np.tile(np.sin(np.arange(64)), (64, 1))
    >>> noisy = ridges + np.random.default_rng(0).normal(0, 0.5, ridges.shape)
    >>> bool((smooth_along(noisy) - ridges).std() < 0.2)
    True
    """
    source = Source.of(image, mask)
    plan = Smoothing.of(source.pixels, length=length, dtype=dtype, threads=threads)
    if tiling.is_large(source.shape):
        statistics = tiling.statistics_here(source, opponents=False)
    else:
        statistics = _core.measure_statistics(source.read().tile())
    return plan.filter(statistics).apply(source)


@dataclass(frozen=True)
class Smoothing:
    """The checked options of one call."""

    shape: tuple[int, int]
    length: float
    dtype: np.dtype[Any]
    threads: int

    @classmethod
    def of(
        cls,
        pixels: NDArray[Any],
        *,
        length: float | None = None,
        dtype: DTypeLike | None = None,
        threads: int | None = None,
    ) -> "Smoothing":
        sigma = checks.amount("length", length)
        sigma = DEFAULT_LENGTH if sigma is None else sigma
        least, most = _core.smoothing_lengths
        if not least <= sigma <= most:
            raise ValueError(f"length must be from {least:g} to {most:g} px, got {length!r}")
        shape = pixels.shape[0], pixels.shape[1]
        return cls(shape, sigma, result_dtype(pixels.dtype, dtype), checks.thread_request(threads))

    def filter(self, statistics: _core.Statistics) -> Filter:
        change = functools.partial(self._change, statistics)
        return Filter(change, _core.smoothing_halo(self.length), self.shape, self.dtype)

    def _change(self, statistics: _core.Statistics, image: _core.Tile, copy: _core.Tile) -> None:
        _core.smooth_along(image, statistics, self.length, self.threads, copy)
