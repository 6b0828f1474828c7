"""``denoise``."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from edgefold import _core
from edgefold._filtering.filter import Filter, result_dtype
from edgefold._io import tiling
from edgefold._io.images import ImageLike, Source
from edgefold._manifold.manifold import Manifold
from edgefold._manifold.storage import SHIPPED
from edgefold._run import checks

FILTERS = SHIPPED["denoise"].with_name("denoise_filters.npz")


def denoise(
    image: ImageLike,
    *,
    manifold: Manifold | None = None,
    noise: float | None = None,
    dtype: DTypeLike | None = None,
    mask: ArrayLike | None = None,
    threads: int | None = None,
) -> NDArray[Any]:
    """Remove noise, and keep edges and texture.

    The noise is measured: how it is correlated, and how it varies with brightness, channel and
    place. Overlapping patches lose what it could explain. Then the SVD of each block's gradients
    chooses a cell, whose filter corrects that estimate.

    Parameters
    ----------
    image
        A path, or an array (H, W) or (H, W, 1|3|4) of any real dtype or bool. Missing data and a
        fourth channel come back as they are.
    manifold
        Any manifold with a window. The image is then rebuilt from its patches' projections on that
        (Huggins and Zucker), which is slower, and removes only the white part of the noise.
    noise
        Sigma of white noise in each channel, in the image's units, in place of what is measured.
    dtype
        A float dtype for the result. By default it has the image's.
    mask
        (H, W), False where pixels are to count as missing.
    threads
        By default OpenMP's setting. The result does not depend on it.

    Returns
    -------
    ndarray
        Of the image's shape. Integers are dithered, which keeps the total light, and clipped.

    Examples
    --------
    >>> noisy = np.random.default_rng(0).normal(size=(64, 64))
    >>> bool(denoise(noisy).std() < 0.25)
    True
    """
    options = {"manifold": manifold, "noise": noise, "dtype": dtype, "threads": threads}
    return denoise_and_measure(Source.of(image, mask), **options)[0]


def denoise_and_measure(source: Source, **options: Any) -> tuple[NDArray[Any], float]:
    """Do what `denoise` does, and also return the sigma of a typical pixel's noise."""
    plan = Denoising.of(source.pixels, **options)
    if tiling.is_large(source.shape):
        profile = tiling.statistics_here(source, plan.may_turn, _core.NoiseSample)
    else:
        profile = _core.measure_profile(source.read().tile(), plan.may_turn)
    return plan.filter(profile).apply(source), profile.sigma if plan.noise is None else plan.noise


@dataclass(frozen=True)
class Denoising:
    """The checked options of one call."""

    shape: tuple[int, int]
    manifold: Manifold | None
    noise: float | None
    dtype: np.dtype[Any]
    threads: int

    @classmethod
    def of(
        cls,
        pixels: NDArray[Any],
        *,
        manifold: Manifold | None = None,
        noise: float | None = None,
        dtype: DTypeLike | None = None,
        threads: int | None = None,
    ) -> "Denoising":
        if not isinstance(manifold, Manifold | None):
            raise TypeError(f"manifold must be an ef.Manifold or None, got {manifold!r}")
        if manifold is not None and manifold.window is None:
            raise ValueError(
                "denoise needs a manifold with a window; give `window` to Manifold.fit"
            )
        noise, threads = checks.amount("noise", noise), checks.thread_request(threads)
        shape = pixels.shape[0], pixels.shape[1]
        return cls(shape, manifold, noise, result_dtype(pixels.dtype, dtype), threads)

    @property
    def may_turn(self) -> bool:
        """Whether colour may be filtered as brightness and two differences."""
        return self.manifold is None or self.manifold.normalize

    def filter(self, profile: _core.NoiseProfile) -> Filter:
        if self.noise is not None:
            profile = profile.with_white_noise(self.noise)
        window = None if self.manifold is None else self.manifold.window
        halo = _core.denoise_halo if window is None else max(window.shape) + _core.fill_depth
        change = functools.partial(self._change, profile)
        return Filter(change, halo, self.shape, self.dtype)

    def _change(self, profile: _core.NoiseProfile, image: _core.Tile, copy: _core.Tile) -> None:
        if self.manifold is None:
            _core.denoise(image, profile, *_filters(), self.threads, copy)
        else:
            own = self.manifold._core, np.asarray(self.manifold.window)
            _core.reconstruct(image, profile, *own, self.threads, copy)


@functools.cache
def _filters() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    with np.load(FILTERS) as file:
        return file["shrinkage"], file["filters"]
