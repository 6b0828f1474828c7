"""``denoise``."""

import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefold import _core
from edgefold._io.images import ImageLike, as_image
from edgefold._manifold.manifold import Manifold
from edgefold._run import checks


@functools.cache
def _default_manifold() -> Manifold:
    return Manifold.builtin("denoise")


def denoise(
    image: ImageLike,
    *,
    manifold: Manifold | None = None,
    noise: float | None = None,
    mask: ArrayLike | None = None,
    threads: int | None = None,
) -> NDArray[Any]:
    """Rebuild an image from the projections of its overlapping patches.

    What the manifold does not explain is kept where it exceeds the noise, so texture survives.

    Parameters
    ----------
    image
        A path, or an array (H, W) or (H, W, 1|3|4) of any real dtype or bool. Missing data and a
        fourth channel come back as they are.
    manifold
        Any manifold with a window. By default, one of overlapping edges in 8 x 8 px.
    noise
        Sigma of the white noise in each channel, in the image's units. By default it is estimated.
    mask
        (H, W), False where pixels are to count as missing.
    threads
        By default OpenMP's setting. The result does not depend on it.

    Returns
    -------
    ndarray
        Of the image's shape and dtype. Integers are rounded and clipped.

    Examples
    --------
    >>> noisy = np.random.default_rng(0).normal(size=(64, 64))
    >>> bool(denoise(noisy).std() < 0.25)
    True
    """
    return denoise_and_measure(image, manifold, noise, mask, threads)[0]


def denoise_and_measure(
    image: ImageLike,
    manifold: Manifold | None,
    noise: float | None,
    mask: ArrayLike | None,
    threads: int | None,
) -> tuple[NDArray[Any], float]:
    """Do what `denoise` does, and also return the sigma of the noise."""
    manifold = _default_manifold() if manifold is None else manifold
    if not isinstance(manifold, Manifold):
        raise TypeError(f"manifold must be an ef.Manifold or None, got {manifold!r}")
    if manifold.window is None:
        raise ValueError("denoise needs a manifold with a window; give `window` to Manifold.fit")
    noise, team = checks.amount("noise", noise), checks.thread_request(threads)
    checked = as_image(image, mask)
    result = checked.pixels.astype(checked.pixels.dtype.newbyteorder("="), order="C")
    sigma = _core.denoise(checked.tile(), manifold._core, manifold.window, noise, team, result)
    if isinstance(image, np.ndarray):
        result = result.astype(image.dtype, copy=False)
        if image.itemsize > checked.pixels.itemsize:  # long doubles past float64 were missing
            np.copyto(result, image, where=np.isinf(result))
        if hasattr(image, "mask"):
            result = np.ma.masked_array(result, np.copy(image.mask))
    return result, sigma
