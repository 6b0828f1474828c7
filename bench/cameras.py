"""Kinds of camera, from a pile's light to 8 bits."""

import io
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy.ndimage import convolve, gaussian_filter
from scipy.signal import fftconvolve
from scipy.special import j1

from bench.piles import FINE

BLACK, GAIN = 25, 200  # grey levels
REACH = 8  # px of a point's spread

Spread = Callable[[np.ndarray], np.ndarray]  # of the distance in px


def gaussian(sigma: float) -> Spread:
    return lambda r: np.exp(-((r / sigma) ** 2) / 2)


def airy(first_zero: float) -> Spread:
    return lambda r: (j1(3.8317 * (r + 1e-9) / first_zero) / (r + 1e-9)) ** 2


def moffat(core: float) -> Spread:
    return lambda r: (1 + (r / core) ** 2) ** -2


def defocus(radius: float) -> Spread:
    return lambda r: np.clip(0.5 + (radius - r) * FINE, 0, 1)


@dataclass(frozen=True)
class Camera:
    spread: Spread
    noise: float = 1.5  # grey levels at middling light; half its variance is the photons'
    demosaiced: bool = False
    sharpening: float = 0
    quality: int | None = None  # of JPEG

    def shoot(self, light: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        steps = np.arange(-REACH * FINE, REACH * FINE + 1) / FINE
        spread = self.spread(np.hypot(steps, steps[:, None]))
        focused = fftconvolve(np.pad(light, REACH * FINE, "edge"), spread / spread.sum(), "valid")
        exposed = binned(focused, FINE)
        image = BLACK + GAIN * exposed + rng.normal(0, self.noise * np.sqrt(0.5 + exposed))
        if self.demosaiced:  # the green plane, bilinearly
            green = np.indices(image.shape).sum(0) % 2
            image = convolve(image * green, [[0, 1, 0], [1, 4, 1], [0, 1, 0]], mode="mirror") / 4
        image += self.sharpening * (image - gaussian_filter(image, 1.2))
        stored = np.rint(image).clip(0, 255).astype(np.uint8)
        if self.quality is None:
            return stored
        file = io.BytesIO()
        Image.fromarray(stored).save(file, "JPEG", quality=self.quality)
        return np.asarray(Image.open(file))


def binned(image: np.ndarray, side: int) -> np.ndarray:
    """Return the means of whole squares of that side."""
    rows, columns = (length // side for length in image.shape)
    return image[: rows * side, : columns * side].reshape(rows, side, columns, side).mean((1, 3))


CAMERAS = {
    "sharp": Camera(gaussian(0.5)),
    "soft": Camera(gaussian(1.4)),
    "diffraction": Camera(airy(2)),
    "hazy lens": Camera(moffat(1)),
    "defocused": Camera(defocus(2)),
    "noisy": Camera(gaussian(0.8), noise=6),
    "phone": Camera(moffat(0.8), noise=2, demosaiced=True, sharpening=0.8, quality=85),
}
