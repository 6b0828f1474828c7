"""Scenes of unit contrast with exact geometry, rendered without any of edgefold's code."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.special import chndtr, ndtr


def rms(values):
    return float(np.sqrt(np.mean(np.square(values, dtype=float))))


def wrap(angle, period=2 * np.pi):
    return (angle + period / 2) % period - period / 2


def srgb_encode(light):
    return np.where(light > 0.0031308, 1.055 * abs(light) ** (1 / 2.4) - 0.055, 12.92 * light)


def srgb_decode(code):
    return np.where(code > 0.04045, ((abs(code) + 0.055) / 1.055) ** 2.4, code / 12.92)


def expose(light, x, y):
    """The mean of light(x, y) over the unit pixels centred at (x, y)."""
    nodes, weights = np.polynomial.legendre.leggauss(4)
    taps = list(zip(nodes / 2, weights / 2, strict=True))
    return sum(a * b * light(x + dx, y + dy) for dx, a in taps for dy, b in taps)


def picture(light, size):
    y, x = np.mgrid[:size, :size]
    return expose(light, x, y)


@dataclass(frozen=True)
class Line:
    """A straight step, `offset` px along its normal from the image's centre."""

    direction: float
    blur: float = 1
    offset: float = 0.3
    size: int = 64

    def distance(self, x, y):
        middle = (self.size - 1) / 2
        normal = np.cos(self.direction), -np.sin(self.direction)
        return (x - middle) * normal[0] + (y - middle) * normal[1] - self.offset

    def image(self):
        return picture(lambda x, y: ndtr(self.distance(x, y) / self.blur), self.size)


@dataclass(frozen=True)
class Disc:
    radius: float
    blur: float = 1
    x: float = 47.7
    y: float = 48.2
    size: int = 96

    def distance(self, x, y):
        """How far outside the rim."""
        return np.hypot(x - self.x, y - self.y) - self.radius

    def image(self):
        r = np.linspace(max(self.radius - 8 * self.blur, 0), self.radius + 8 * self.blur, 2000)
        profile = chndtr((self.radius / self.blur) ** 2, 2, (r / self.blur) ** 2)
        return picture(
            lambda x, y: np.interp(self.distance(x, y) + self.radius, r, profile), self.size
        )


def blobs(rng, height, width):
    """An 8-bit stand-in for a photograph: curved edges of many contrasts, junctions and noise."""
    layers = [gaussian_filter(rng.normal(size=(height, width)), size) > 0 for size in (3, 6, 12)]
    light = gaussian_filter(30.0 + 25 * layers[0] + 60 * layers[1] + 100 * layers[2], 0.9)
    return (light + rng.normal(0, 1.5, light.shape)).round().astype(np.uint8)


def inside(edges, margin=6):
    """The points whose windows are complete."""
    height, width = edges.shape
    nearest = np.min([edges.x, edges.y, width - 1 - edges.x, height - 1 - edges.y], axis=0)
    return edges[nearest > margin]


def as_bytes(edges):
    return [column.tobytes() for column in edges.to_dict().values()]


def grid(size):
    """The pixels of a square image, as x + iy."""
    return np.arange(size) + 1j * np.arange(size)[:, None]


def part(rng, depth):
    """A noisy 8-bit picture of a bright part, whose pixels lie `depth` px inside its outline."""
    return np.uint8((40 + 160 * ndtr(depth / 0.85) + rng.normal(0, 2, depth.shape)).round())
