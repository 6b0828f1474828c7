"""Builds the filters that ``denoise`` ships with: ``python -m training.filters``.

The steps of cpp/src/filtering/denoise.cpp are written again here, the first in a form that can be
differentiated. The reduced image's weights are fitted first, and those for full size then learn
what it leaves. Values are in units of the noise, as the coefficient (2, 2) of a patch sees it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import cv2
import numpy as np
import skimage.data
import torch
from numpy.typing import NDArray
from scipy.fft import dct
from torch.nn.functional import fold, relu, unfold

from edgefold._filtering.denoise import FILTERS
from training import world
from training.world import Array

# In scikit-image's wheel, and in the public domain or CC0. The first three count twice.
PHOTOGRAPHS = ("astronaut", "camera", "coffee") * 2 + (
    *("chelsea", "rocket", "grass", "gravel", "brick", "coins", "immunohistochemistry"),
)
SHARES = (0.67, 0.12, 0.18, 0.03)  # of photographs, piles of shapes, clouds, and weaves
SIDE = world.SIZE
NOISE = (6, 70)  # grey levels
MISJUDGED = 0.07  # the noise is this far from what the filters are told

TENT = np.float32([1, 3, 5, 7, 7, 5, 3, 1]) / 32  # reduces by 4
AFTER_TENT = np.float32([0.2113, 0.7887])  # correlates white noise as that does

COSINES = torch.tensor(np.kron(*[dct(np.eye(8), axis=0, norm="ortho")] * 2), dtype=torch.float32)
WINDOW = torch.tensor(np.outer(*[[0.5, 1, 1, 1, 1, 1, 1, 0.5]] * 2).reshape(64, 1) / 3.5**2).float()

MIDDLE = 2 * 8 + 2

ANGLES, COHERENCES, STRENGTHS = 16, (0.4, 0.7, 0.9), 10
CELLS = STRENGTHS * (len(COHERENCES) + 1) * ANGLES
ESTIMATE_REACH, NOISY_REACH = 17, 5  # squared px
RIDGE = 30  # a cell with few examples changes little
MARGIN = 12  # px of an example that lack some of their patches or taps
INNER = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]


@dataclass(frozen=True)
class Example:
    """A scene with and without noise, and the noise's sigma in each of a patch's coefficients."""

    clean: Array
    noisy: Array
    sigmas: Array

    def crop(self, y: int, x: int, side: int) -> "Example":
        """A square of both."""
        part = np.s_[y : y + side, x : x + side]
        return Example(self.clean[part], self.noisy[part], self.sigmas)


def sigmas_after(taps: Array) -> Array:
    """Of unit white noise that has been filtered both ways."""
    waves = dct(np.eye(8), axis=0, norm="ortho")
    gains = np.linalg.norm([np.convolve(wave, taps) for wave in waves], axis=1)
    return np.float32(np.outer(gains, gains).ravel())


class Examples:
    """Crops of photographs and of rendered scenes, with noise."""

    def __init__(self, rng: np.random.Generator, rendered: int) -> None:
        self.rng = rng
        originals = [np.atleast_3d(getattr(skimage.data, name)()) for name in PHOTOGRAPHS]
        self.photographs = [
            cv2.resize(image.mean(2, np.float32), None, fx=s, fy=s, interpolation=cv2.INTER_AREA)
            for image in originals
            for s in (1, 0.7, 0.5)
        ]
        self.rendered = [self._render() for _ in range(rendered)]

    def _render(self) -> Array:
        leaves = world.scatter(self.rng, self.rng.integers(4, 30), 1.5, 40, 0.3, (0.4, 0.4, 0.2))
        light = world.paint(self.rng, leaves, self.rng.choice([0, 0.05]))
        light = cv2.GaussianBlur(light, (0, 0), world.FINE * self.rng.uniform(0.2, 1.5))
        return np.float32(255) * cv2.resize(light, (world.SIZE,) * 2, interpolation=cv2.INTER_AREA)

    def _cloud(self) -> Array:
        """Texture with no edges, as of tissue or ground, where a threshold would do harm."""
        frequency = np.hypot(np.fft.fftfreq(SIDE)[:, None], np.fft.rfftfreq(SIDE))
        spectrum = (frequency + 0.02) ** -self.rng.uniform(1, 2.2)
        cloud = np.fft.irfft2(spectrum * np.fft.rfft2(self.rng.normal(size=(SIDE, SIDE))))
        return np.float32(cloud / cloud.std() * world.log_uniform(self.rng, 5, 40))

    def _weave(self) -> Array:
        """Waves of about 2 px, which gradients miss, so that flat cells learn to keep them."""
        y, x = np.indices((SIDE, SIDE))
        u, v = self.rng.choice([0, 1, 1], 2) * np.pi + self.rng.normal(0, 0.2, 2)
        return np.float32(np.cos(u * x + v * y) * world.log_uniform(self.rng, 10, 100))

    def _scene(self) -> Array:
        rng = self.rng
        kind = rng.choice(len(SHARES), p=SHARES)
        if kind < 2:
            scenes = (self.photographs, self.rendered)[kind]
            scene = scenes[rng.integers(len(scenes))]
        else:
            scene = self._cloud() if kind == 2 else self._weave()
        y, x = (rng.integers(size - SIDE + 1) for size in scene.shape)
        crop = np.rot90(scene[y : y + SIDE, x : x + SIDE], rng.integers(4))
        crop = (crop.T if rng.random() < 0.5 else crop) - crop.mean()
        return np.float32(crop * rng.choice([-1, 1]) / world.log_uniform(rng, *NOISE))

    def _with_noise(self, clean: Array, taps: Array, white: float) -> Example:
        coloured, plain = self.rng.standard_normal((2, SIDE, SIDE), np.float32)
        noise = cv2.sepFilter2D(coloured, -1, taps, taps) + white * plain
        sigmas = np.hypot(sigmas_after(taps), np.float32(white))
        noise *= np.exp(self.rng.normal(0, MISJUDGED)) / sigmas[MIDDLE]
        return Example(clean, clean + noise, sigmas / sigmas[MIDDLE])

    def white(self) -> Example:
        """As a sensor gives it."""
        return self._with_noise(self._scene(), np.ones(1, np.float32), 0)

    def correlated(self) -> Example:
        """By demosaicing or compression, which blur the scene too."""
        blur = self.rng.uniform(0.5, 1.1)
        clean = cv2.GaussianBlur(self._scene(), (0, 0), blur * self.rng.uniform(0.3, 1))
        taps = cv2.getGaussianKernel(9, blur, cv2.CV_32F)[:, 0]
        return self._with_noise(clean, taps, self.rng.uniform(0.04, 0.15))

    def reduced(self) -> Example:
        """A scene looks alike at any scale, and reducing it leaves a quarter of the noise."""
        return self._with_noise(4 * self._scene(), AFTER_TENT, 0)


Draw = Callable[[int], list[Example]]


def first_estimate(examples: list[Example], weights: torch.Tensor) -> torch.Tensor:
    """Shrink the cosines of every second patch, by the sizes of each and of those around it."""
    noisy = torch.tensor(np.array([example.noisy for example in examples]))[:, None]
    sigmas = torch.tensor(np.array([example.sigmas for example in examples]))[:, None]
    varying = torch.arange(64) > 0
    u, v = np.divmod(np.arange(64), 8)
    adjacent = torch.tensor(abs(u[:, None] - u) + abs(v[:, None] - v) == 1).float()

    coefficients = unfold(noisy, 8, stride=2).transpose(1, 2) @ COSINES.T * varying
    sizes = coefficients.abs() / sigmas
    own, beside, whole, bias = weights
    evidence = own * sizes + beside * (sizes @ adjacent) + whole * sizes.sum(2, keepdim=True) + bias
    lost = coefficients / (1 + relu(evidence).square().square())
    losses = (lost @ COSINES).transpose(1, 2) * WINDOW
    return (noisy - fold(losses, noisy.shape[2:], 8, stride=2))[:, 0]


def fit_shrinkage(draw: Draw, steps: int, rng: np.random.Generator) -> torch.Tensor:
    """The 4 x 64 weights of `first_estimate`, by Adam."""
    raw = torch.zeros(4, 8, 8, requires_grad=True)
    start = torch.tensor([0.25, 0.09, 0.004])[:, None]

    def weights() -> torch.Tensor:
        even = (raw + raw.transpose(1, 2)).reshape(4, 64) / 2  # neither axis is special
        return torch.cat([start * even[:3].exp(), even[3:] - 0.5])

    adam = torch.optim.Adam([raw])
    schedule = torch.optim.lr_scheduler.OneCycleLR(adam, 0.04, total_steps=steps, pct_start=0.1)
    for step in range(steps):
        if step % 12 == 0:
            pool = draw(48)
        corners = 2 * rng.integers((SIDE - 44) // 2, size=(12, 2))
        batch = [e.crop(y, x, 44) for e, (y, x) in zip(pool[step % 4 :: 4], corners, strict=True)]
        error = first_estimate(batch, weights()) - torch.tensor(np.array([e.clean for e in batch]))
        adam.zero_grad()
        # As PSNR is averaged, but so that a flat crop does not outweigh the rest.
        (error[:, 6:-6, 6:-6].square().mean((1, 2)) + 0.05).log().mean().backward()
        adam.step()
        schedule.step()
    return weights().detach()


def cells_of(estimate: Array) -> NDArray[np.intp]:
    """For each pixel, from the SVD of the gradients around its block of 2 x 2."""
    down, across = np.gradient(estimate)
    taps = np.array([1, 1, 2, 2, 1, 1]) / 8
    cosine, sine, energy = (
        cv2.sepFilter2D(product, -1, taps, taps, anchor=(2, 2))[::2, ::2]
        for product in (across**2 - down**2, 2 * across * down, across**2 + down**2)
    )
    angle = np.rint(np.arctan2(sine, cosine) * ANGLES / (2 * np.pi)).astype(int) % ANGLES
    coherence = np.digitize(np.hypot(cosine, sine) / (energy + 1e-20), COHERENCES)
    strength = np.clip(np.log2(energy + 1e-20) / 2 + 5.5, 0, STRENGTHS - 1).astype(int)
    cells = (strength * (len(COHERENCES) + 1) + coherence) * ANGLES + angle
    return np.asarray(cells.repeat(2, 0).repeat(2, 1))


def offsets_within(reach: int) -> list[tuple[int, int]]:
    """One (y, x) of each opposite pair, row by row."""
    return [
        (y, x) for y in range(5) for x in range(-4, 5) if (y, x) > (0, 0) and x * x + y * y <= reach
    ]


def taps_of(estimate: Array, noisy: Array) -> list[Array]:
    """Sums of opposite pixels, about the estimate at the centre. The last is the noisy centre."""

    def at(image: Array, y: int, x: int) -> Array:
        return image[MARGIN + y : y - MARGIN, MARGIN + x : x - MARGIN]

    centre = at(estimate, 0, 0)
    return [
        at(image, y, x) + at(image, -y, -x) - 2 * centre
        for image, reach in ((estimate, ESTIMATE_REACH), (noisy, NOISY_REACH))
        for y, x in offsets_within(reach)
    ] + [at(noisy, 0, 0) - centre]


def fit_filters(draw: Draw, shrinkage: torch.Tensor, batches: int) -> Array:
    """Each cell's least-squares correction. The last weight is of the estimate at the centre."""
    count = len(offsets_within(ESTIMATE_REACH) + offsets_within(NOISY_REACH)) + 1
    grams = np.zeros((CELLS, count + 1, count + 1))
    for _ in range(batches):
        batch = draw(24)
        pairs = list(zip(batch, first_estimate(batch, shrinkage).numpy(), strict=True))
        cells = np.concatenate([cells_of(estimate)[INNER].ravel() for _, estimate in pairs])
        columns = [[*taps_of(own, e.noisy), (e.clean - own)[INNER]] for e, own in pairs]
        rows = np.moveaxis(np.array(columns), 1, -1).reshape(-1, count + 1)[np.argsort(cells)]
        ends = np.bincount(cells, minlength=CELLS).cumsum()[:-1]
        for gram, members in zip(grams, np.split(rows, ends), strict=True):
            gram += members.T @ members
    weights = np.linalg.solve(grams[:, :-1, :-1] + RIDGE * np.eye(count), grams[:, :-1, -1:])[
        ..., 0
    ]
    # The strongest cells have no upper limit, so any filter would spoil some edge.
    weights[-CELLS // STRENGTHS :] = 0
    centre = -2 * weights[:, :-1].sum(1) - weights[:, -1]
    return np.column_stack([weights, centre]).astype(np.float32)


def without_blotches(examples: list[Example], shrinkage: torch.Tensor) -> list[Example]:
    """The examples as the reduced image's denoising leaves them."""
    after_tent = sigmas_after(AFTER_TENT)
    units = [e.sigmas[0] * after_tent[MIDDLE] / 4 for e in examples]
    small = []
    for example, unit in zip(examples, units, strict=True):
        pixels = cv2.sepFilter2D(example.noisy, -1, TENT, TENT, anchor=(2, 2))[::4, ::4] / unit
        pixels = np.pad(pixels, MARGIN, "symmetric")
        small.append(Example(pixels, pixels, after_tent / after_tent[MIDDLE]))
    results = []
    estimates = first_estimate(small, shrinkage).numpy()
    for example, unit, own, estimate in zip(examples, units, small, estimates, strict=True):
        change = cv2.resize(unit * (estimate - own.noisy)[INNER], (SIDE, SIDE))
        results.append(replace(example, noisy=example.noisy + change))
    return results


def train(steps: int = 1800, batches: int = 120, seed: int = 0) -> dict[str, NDArray[Any]]:
    """The arrays of the file."""
    # The work comes in pieces too small to share, and sums must not depend on the cores.
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    rng = np.random.default_rng(seed)
    source = Examples(rng, rendered=batches)

    def reduced(count: int) -> list[Example]:
        return [source.reduced() for _ in range(count)]

    coarse = fit_shrinkage(reduced, steps // 2, rng)

    def full_size(correlated_share: float, count: int) -> list[Example]:
        kinds = rng.random(count) < correlated_share
        examples = [source.correlated() if kind else source.white() for kind in kinds]
        return without_blotches(examples, coarse)

    fine = fit_shrinkage(partial(full_size, 0.3), steps, rng)
    banks = [fit_filters(partial(full_size, share), fine, batches) for share in (0, 1)]
    return {
        "shrinkage": np.ascontiguousarray([fine.numpy().T, coarse.numpy().T]),
        "filters": np.array(banks),
    }


if __name__ == "__main__":
    np.savez_compressed(FILTERS, **train())
