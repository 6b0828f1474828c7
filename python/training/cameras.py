"""Random cameras: optics, a sensor, and the processing between it and the file."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import erfinv

from training.world import FINE, SIZE, Array, log_uniform

WHITE = 255
PIXELS = SIZE - 1  # along a picture's side, which leaves room to shift it
DIRECTIONS = np.linspace(0, np.pi, 13)


def _bell(square: Array, sigma: float) -> Array:
    weights = np.exp(-square / (2 * sigma**2))
    return weights / weights.sum()


def _optics(rng: np.random.Generator, blur: float, gaussian_share: float) -> Array:
    """A point's spread on the fine grid."""
    reach = int(FINE * min(2 + 8 * blur, 7 + 3 * blur))
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1] / FINE
    square = x * x + y * y
    if rng.random() < gaussian_share:
        return _bell(square, blur)
    kind = rng.choice(["skirt", "defocus", "shake", "enlarged"], p=[0.53, 0.27, 0.1, 0.1])
    if kind == "skirt":
        share, wider = rng.uniform(0.05, 0.45), rng.uniform(2, 4.5)
        return (1 - share) * _bell(square, 0.8 * blur) + share * _bell(square, 0.8 * blur * wider)
    if kind == "defocus":
        spread = np.clip(0.5 - (np.sqrt(square) - 2 * blur) * FINE, 0, 1)
    elif kind == "shake":
        turn = rng.uniform(0, np.pi)
        along, across = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)
        spread = np.clip(0.5 - (abs(along) - 2.2 * blur) * FINE, 0, 1) * np.exp(-16 * across**2)
    else:  # by Lanczos's filter, which rings
        steps, lobes = x[0] / max(2.4 * blur, 1), rng.integers(2, 5)
        taps = np.sinc(steps) * np.sinc(steps / lobes) * (abs(steps) < lobes)
        spread = np.outer(taps, taps)
    spread = cv2.GaussianBlur(spread, (0, 0), FINE * rng.uniform(0.05, 0.6))
    return spread / spread.sum()


@dataclass(frozen=True)
class Camera:
    """Its pictures are linear in light, and run from 0 to WHITE."""

    nominal_blur: float
    optics: Array
    gain: float  # above WHITE, bright parts are clipped
    read_noise: float
    photon_noise: float  # at white
    demosaiced: bool
    sharpening: float
    sharpening_radius: float
    quality: int  # of JPEG, or 0

    @classmethod
    def draw(
        cls, rng: np.random.Generator, blur: float, noise: float, plain_share: float
    ) -> "Camera":
        """One with about that blur in px, and that noise as a share of white.

        A plain one has Gaussian optics, and neither clips nor processes.
        """
        plain, photons = rng.random() < plain_share, rng.random()
        processed = not plain and rng.random() < 0.5
        return cls(
            blur,
            _optics(rng, blur, 1 if plain else 0.3).astype(np.float32),
            WHITE * float(rng.uniform(1.2, 2.5) if not plain and rng.random() < 0.08 else 0.7),
            WHITE * noise * (1 - photons) ** 0.5,
            WHITE * noise * (2 * photons) ** 0.5,
            processed and rng.random() < 0.3,
            rng.uniform(0.2, 1.5) * (processed and rng.random() < 0.7),
            float(log_uniform(rng, 0.7, 2)[0]),
            int(rng.integers(65, 98)) * (processed and rng.random() < 0.6),
        )

    @property
    def noise(self) -> float:
        """Its sigma at middling light, in grey levels."""
        return float(np.hypot(self.read_noise, self.photon_noise / 2**0.5)) * (1 + self.sharpening)

    def level(self, light: Array) -> Array:
        """The stored value of an even light."""
        return np.minimum(20 + self.gain * light, WHITE)

    def focus(self, light: Array) -> Array:
        """The light on the sensor, still on the fine grid."""
        return cv2.filter2D(light, -1, self.optics)

    def expose(self, focused: Array, left: int = 0, top: int = 0) -> Array:
        """The mean over each pixel, of a grid that starts so many fine samples in."""
        part = focused[top : top + FINE * PIXELS, left : left + FINE * PIXELS]
        return cv2.resize(part, (PIXELS, PIXELS), interpolation=cv2.INTER_AREA)

    def develop(self, rng: np.random.Generator, exposed: Array) -> Array:
        """With noise and processing."""
        sigma = np.sqrt(self.read_noise**2 + self.photon_noise**2 * exposed.clip(0))
        image = np.float32(20 + self.gain * exposed + sigma * rng.normal(size=exposed.shape))
        image = np.minimum(image, WHITE)
        if self.demosaiced:
            mosaic = np.uint16(image.clip(0) * 256)
            image = cv2.cvtColor(mosaic, cv2.COLOR_BayerRG2RGB_EA).mean(2, np.float32) / 256
        image += self.sharpening * (image - cv2.GaussianBlur(image, (0, 0), self.sharpening_radius))
        if not self.quality:
            return image
        stored = np.uint8(np.rint(image).clip(0, WHITE))
        file = cv2.imencode(".jpg", stored, [cv2.IMWRITE_JPEG_QUALITY, self.quality])[1]
        return np.float32(cv2.imdecode(file, cv2.IMREAD_GRAYSCALE))

    def blur(self, direction: Array) -> Array:
        """Sigma of the Gaussian that makes an edge facing that way as steep as this camera does."""
        spread = np.pad(self.optics, 5 * FINE * bool(self.sharpening))
        if self.demosaiced:
            spread = cv2.GaussianBlur(spread, (0, 0), 0.45 * FINE)
        if self.sharpening:
            wide = cv2.GaussianBlur(spread, (0, 0), self.sharpening_radius * FINE)
            spread = spread + self.sharpening * (spread - wide)
        steps = np.arange(len(spread), dtype=np.float32) - len(spread) // 2
        # The share of the spread within a strip one pixel wide, whose soft sides add a little blur.
        shares = [
            np.sum(spread * np.clip((FINE + 1) / 2 - abs(steps * c + steps[:, None] * s), 0, 1))
            for c, s in np.float32([np.cos(DIRECTIONS), np.sin(DIRECTIONS)]).T
        ]
        sigma = 0.5 / (2**0.5 * erfinv(np.clip(shares, 0, 1)))
        return np.interp(direction % np.pi, DIRECTIONS, sigma).astype(np.float32)
