"""Piles of shapes whose boundaries are known exactly, as light on a grid finer than the pixels."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates
from scipy.special import ndtr

Array = NDArray[np.float32]
Shares = tuple[float, float, float]  # of discs, boxes and bars

SIZE = 112  # px
FINE = 4  # samples a pixel, each way


def log_uniform(rng: np.random.Generator, low: float, high: float, count: int = 1) -> Array:
    """Sizes with no preferred scale."""
    return np.exp(rng.uniform(np.log(low), np.log(high), count)).astype(np.float32)


@dataclass(frozen=True)
class Leaves:
    """Shapes from back to front, an entry for each. Lengths are in px.

    A leaf is a box of half-sides `a` and `b`, narrowed by `taper` to a wedge, bent by `bend`, and
    grown by `rounding`. That covers discs, polygons' corners and tips, bars, arcs and thin lines.
    """

    x: Array
    y: Array
    turn: Array
    a: Array
    b: Array
    taper: Array
    bend: Array
    rounding: Array
    softness: Array  # sigma of its own blur, as of a shadow or out of the plane of focus

    def __getitem__(self, which: object) -> "Leaves":
        return Leaves(**{name: values[which] for name, values in vars(self).items()})

    def distance(self, x: Array, y: Array) -> Array:
        """To the outline, negative inside. It is exact near the outline, and broadcasts."""
        cos, sin = np.cos(self.turn), np.sin(self.turn)
        u, v = (x - self.x) * cos + (y - self.y) * sin, (y - self.y) * cos - (x - self.x) * sin
        stretch = np.hypot(self.bend * u, 1 - self.bend * v)
        v = (2 * v - self.bend * (u * u + v * v)) / (1 + stretch)
        along, across = abs(u) - self.a, abs(v) - self.b + self.taper * u
        outside = np.hypot(np.maximum(along, 0), np.maximum(across, 0))
        return outside + np.minimum(np.maximum(along, across), 0) - self.rounding


def scatter(
    rng: np.random.Generator,
    count: int,
    smallest: float,
    largest: float,
    soft_share: float,
    shares: Shares,
) -> Leaves:
    """Discs, boxes and bars down to a half-width of `smallest`, roughly the largest at the back."""
    kind = rng.choice(3, count, p=shares)
    disc, bar = kind == 0, kind == 2
    # The more there are, the more of them are small, as in a photograph.
    size = smallest * (largest / smallest) ** (rng.random(count) ** (1 + count / 120))
    b = np.where(bar, smallest * log_uniform(rng, 0.8, 2.6, count), size) * ~disc
    a = np.where(bar, 10 + 1.5 * size, size * log_uniform(rng, 1, 3, count)) * ~disc
    rounded = (kind == 1) & (rng.random(count) < 0.3)
    bent, tapered = (~disc & (rng.random(count) < share) for share in (0.35, 0.2))
    leaves = Leaves(
        *np.float32(
            [
                *rng.uniform(0, SIZE, (2, count)),
                # Parts and buildings are often nearly level or upright.
                np.where(
                    rng.random(count) < 0.22,
                    rng.integers(4, size=count) * np.pi / 2 + rng.normal(0, 0.015, count),
                    rng.uniform(0, 2 * np.pi, count),
                ),
                a,
                b,
                tapered * rng.random(count) * b / np.maximum(a, 1),
                bent * ~tapered * rng.uniform(0, 0.7, count) / (a + b + 1),
                np.where(disc, 1.3 * size, rounded * log_uniform(rng, 0.5, 6, count)),
                (rng.random(count) < soft_share) * log_uniform(rng, 0.2, 1.5, count),
            ]
        )
    )
    area = (leaves.a + leaves.rounding) * (leaves.b + leaves.rounding)
    return leaves[np.argsort(-area * log_uniform(rng, 0.15, 6, count))]


def with_rims(rng: np.random.Generator, leaves: Leaves, share: float, narrowest: float) -> Leaves:
    """Behind that share of leaves lies a larger copy, as a chamfer or a wall's thickness shows."""
    order = np.repeat(np.arange(len(leaves.x)), 1 + (rng.random(len(leaves.x)) < share))
    is_rim = np.append(order[:-1] == order[1:], False)
    widths = narrowest * log_uniform(rng, 1, 2.8, len(order))
    return replace(leaves[order], rounding=leaves.rounding[order] + is_rim * widths)


def paint(rng: np.random.Generator, leaves: Leaves, texture: float) -> Array:
    """Light from 0 to about 1. `texture` gives each leaf shading and grain."""
    side = SIZE * FINE
    places = ((np.arange(side) + 0.5) / FINE - 0.5).astype(np.float32)
    pitches, slope = np.array([1, 2, 4, 8]), rng.uniform(0, 0.8)
    weights = pitches**slope / np.linalg.norm(pitches**slope)
    grain = sum(
        cv2.resize(
            np.float32(w * rng.normal(size=(SIZE // p,) * 2)),
            (side, side),
            interpolation=cv2.INTER_CUBIC,
        )
        for p, w in zip(pitches, weights, strict=True)
    )
    light = np.full((side, side), rng.uniform(0.1, 0.8), np.float32)
    for leaf in (leaves[k] for k in range(len(leaves.x))):
        grown = leaf.rounding + 3 * leaf.softness + 1
        half_width = leaf.b + leaf.taper * leaf.a + leaf.bend * leaf.a**2
        cos, sin = abs(np.cos(leaf.turn)), abs(np.sin(leaf.turn))
        rows, columns = (
            slice(*np.searchsorted(places, [middle - reach - grown, middle + reach + grown]))
            for middle, reach in (
                (leaf.y, leaf.a * sin + half_width * cos),
                (leaf.x, leaf.a * cos + half_width * sin),
            )
        )
        x, y = places[columns], places[rows, None]
        depth = -leaf.distance(x, y)
        cover = ndtr(depth / leaf.softness) if leaf.softness else np.clip(0.5 + FINE * depth, 0, 1)
        shade = np.float32(rng.uniform(0.03, 0.9))
        if texture:
            gx, gy, rough = np.float32(rng.normal(0, texture * np.array([0.15, 0.15, 1])))
            shading = gx * (x - leaf.x) + gy * (y - leaf.y) + rough * grain[rows, columns]
            shade = shade * np.exp(shading.clip(-0.8, 0.4))
        light[rows, columns] += cover * (shade - light[rows, columns])
    return light


def sample(light: Array, x: Array, y: Array) -> Array:
    """The light at places in px."""
    places = [(place + 0.5) * FINE - 0.5 for place in (y, x)]
    return map_coordinates(light, places, order=1, mode="nearest")


def boundaries(
    leaves: Leaves, light: Array, x: Array, y: Array, nx: Array, ny: Array, blur: float
) -> dict[str, Array]:
    """The visible boundary that most likely made each peak, whose gradient is along (nx, ny).

    Gives the `distance` to it along its normal (`nx`, `ny`), its `curvature` and `softness`, and
    the light on its `dark` and `bright` sides. All are NaN where there is none.
    """
    # A line shows its area but not its width below this half-width, so it is labelled that wide.
    thinnest, reach = float(np.hypot(0.7, 0.65 * blur)), 1.3 + 0.4 * blur
    shown = replace(leaves, rounding=np.maximum(leaves.rounding, thinnest - leaves.b))
    every = shown[:, None].distance(x, y)
    leaf, peak = np.nonzero(abs(every) < reach)
    own, d, step = shown[leaf], every[leaf, peak], 0.02
    gx, gy = (
        own.distance(x[peak] + dx, y[peak] + dy) - own.distance(x[peak] - dx, y[peak] - dy)
        for dx, dy in ((step, 0), (0, step))
    )
    slope = np.hypot(gx, gy) + 1e-9
    facing = (gx * nx[peak] + gy * ny[peak]) / slope
    side = np.sign(facing)
    gx, gy, d = side * gx / slope, side * gy / slope, -side * d * 2 * step / slope
    fx, fy = x[peak] + d * gx, y[peak] + d * gy

    # The light is read beside the true outline, which a thin line has inside the labelled one.
    grown = own.rounding - leaves.rounding[leaf]
    away = 0.35 + 2 * own.softness
    inward = np.minimum(away + grown, thinnest + 2 * own.softness)
    inner, outer = (sample(light, fx + t * side * gx, fy + t * side * gy) for t in (-inward, away))
    inner = outer + (inner - outer) * (1 - grown / thinnest)
    dark, bright = np.where(side > 0, [inner, outer], [outer, inner])
    above = np.arange(len(leaves.x))[:, None] > leaf
    # Only a leaf that nearly covers the peak can cover its foot on the boundary.
    cover, pair = np.nonzero(above & (every[:, peak] < reach))
    hidden = np.bincount(pair, leaves[cover].distance(fx[pair], fy[pair]) < 0, len(leaf)) > 0
    score = (bright - dark) * np.exp(-2 * (d / reach) ** 2) * (abs(facing) > 0.75) * ~hidden
    # A disc much smaller than this is a spot, whose rim no picture can place.
    score *= (own.a > 0) | (own.rounding > 1.6 * blur)

    sag = sum(own.distance(fx - t * gy, fy + t * gx) for t in (-1, 1)) - 2 * own.distance(fx, fy)
    columns = {"distance": d, "nx": gx, "ny": gy, "curvature": -side * sag}
    columns |= {"softness": own.softness, "dark": dark, "bright": bright}
    order = np.argsort(score)[np.sum(score <= 0) :]  # the best comes last, and stays
    found = {name: np.full(len(x), np.nan, np.float32) for name in columns}
    for name, values in columns.items():
        found[name][peak[order]] = values[order]
    return found
