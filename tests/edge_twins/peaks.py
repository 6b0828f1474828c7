from types import SimpleNamespace

import numpy as np
from scipy.ndimage import correlate

from tests.edge_twins import PAD, SHARPEST, WIDEST
from tests.scenes import srgb_encode

GRADIENT_VARIANCE = 4 / 3
BINOMIAL = np.array([1, 4, 6, 4, 1]) / 16
DERIVATIVE = np.convolve(BINOMIAL, [0.5, 0, -0.5])
GRADIENT_NOISE = np.linalg.norm(BINOMIAL) * np.linalg.norm(DERIVATIVE)
BEND_NOISE = np.linalg.norm(BINOMIAL) * np.linalg.norm(np.convolve(DERIVATIVE, [1, -2, 1]))
OPPONENTS = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[1], [2 / 3], [2]])
LUMA = OPPONENTS @ [0.299, 0.587, 0.114]


def differentiate(pixels):
    """Planes are (H, W, channels)."""
    pixels = np.pad(pixels, [[PAD], [PAD], [0]], constant_values=np.nan)
    taps = np.outer(BINOMIAL, BINOMIAL)[..., None]
    with np.errstate(invalid="ignore"):
        smooth = correlate(np.nan_to_num(pixels), taps) / correlate(1.0 * np.isfinite(pixels), taps)
    gradient = np.stack(np.gradient(smooth, axis=(0, 1)), axis=2)
    tensor = gradient @ gradient.swapaxes(2, 3)
    largest = np.linalg.eigvalsh(np.nan_to_num(tensor))[..., 1] + 0 * tensor[..., 0, 1]
    energy = largest * np.where(tensor[..., 0, 0] > tensor[..., 1, 1], -1, 1)
    return SimpleNamespace(pixels=pixels, smooth=smooth, gradient=gradient, energy=energy)


def mixed(planes, candidate):
    return planes @ [candidate.mix0, candidate.mix1, candidate.mix2][: planes.shape[-1]]


def find(planes, noise, contrast, codes):
    softest = np.sqrt(2 * np.pi * (WIDEST**2 + GRADIENT_VARIANCE))
    least = max(2.5 * GRADIENT_NOISE * noise, contrast / softest) ** 2
    if codes:
        least = least / codes**2 * np.clip(planes.smooth[..., 0], 0.004, 1)
    height, steep = abs(planes.energy), planes.energy < 0
    in_column, in_row = (
        (height > np.roll(height, 1, axis)) & (height >= np.roll(height, -1, axis))
        for axis in (0, 1)
    )
    left, right = np.roll(planes.energy, 1, 1), np.roll(planes.energy, -1, 1)
    beside = np.where(abs(left) > abs(right), left, right)
    peak = np.where(
        steep, in_column, in_row | (in_column & (beside < 0) & (height > 0.8 * abs(beside)))
    )
    return np.argwhere((peak & (height > least))[PAD:-PAD, PAD:-PAD])


def codes_per_light(planes, at, u, far):
    samples = np.array(
        [planes.pixels[tuple(at + k * u)] for k in (-far, 1 - far, -1, 1, far - 1, far)]
    )
    light = samples @ OPPONENTS if samples.shape[1] == 3 else samples
    low, high = np.nanmin(light, axis=0), np.nanmax(light, axis=0)
    return np.linalg.norm(srgb_encode(high) - srgb_encode(low)) / np.linalg.norm(high - low)


def describe(planes, peak, noise, contrast, codes):
    at = np.array([peak.row, peak.column], int) + PAD
    if np.isnan(planes.pixels[tuple(at)][0]):
        return None
    steep = planes.energy[tuple(at)] < 0
    u, v = np.eye(2, dtype=int) if steep else np.eye(2, dtype=int)[::-1]
    gradient = planes.gradient[tuple(at)]
    mix = gradient.T @ gradient @ (u @ gradient)
    mix *= np.sign(mix @ LUMA[: len(mix)]) / np.linalg.norm(mix)

    gu, gv = u @ gradient @ mix, v @ gradient @ mix
    tangent = np.clip(gv / gu, -1, 1)
    before, here, after = (np.sqrt(abs(planes.energy[tuple(at + k * u)])) for k in (-1, 0, 1))
    before, after = np.maximum([before, after], here * 0.1**0.5)
    half_bend, tilt, _ = np.polyfit([-1, 0, 1], np.log([before, here, after]), 2)
    half_bend = min(half_bend, -5e-7)
    shift, angle = np.clip(-tilt / (2 * half_bend), -0.75, 0.75), np.arctan(tangent)
    variance = np.clip(
        np.cos(angle) ** 2 / (-2 * half_bend) - GRADIENT_VARIANCE, SHARPEST**2, WIDEST**2
    )
    width = np.sqrt(variance)
    far = int(np.clip(1.5 + 3 * width / np.cos(angle), 2, 6))
    units = codes * codes_per_light(planes, at, u, far) if codes else 1
    step = (
        units
        * here
        * (1 - half_bend * shift**2)
        * np.sqrt(2 * np.pi * (variance + GRADIENT_VARIANCE))
    )

    away = 4 * u + int(np.floor(3 * tangent + 0.5)) * v
    flanks = np.nan_to_num([u @ planes.gradient[tuple(at + k * away)] @ mix / gu for k in (-1, 1)])
    narrowness, prominence = 2 * here - before - after, 1 - max(0, *flanks)
    significance = (
        units * max(0.8 * narrowness / BEND_NOISE, prominence * here / GRADIENT_NOISE) / noise
    )
    if not (
        significance > 2.5
        and max(4 * narrowness / here, prominence) > 0.2
        and step > 0.8 * contrast
    ):
        return None
    if flanks.min() < (-2.5 if width > 1.1 else -4.5):
        return None
    one_sided = abs(flanks).min() < 0.07 + 0.05 * variance < abs(flanks).max()
    if not one_sided and step <= (0.97 - 2 / significance) * contrast:
        return None
    one_sided &= significance > 15

    around = planes.smooth[at[0] - 1 : at[0] + 2, at[1] - 1 : at[1] + 2] @ mix
    cross = np.gradient(np.gradient(around, axis=0), axis=1)[1, 1]
    hessian = np.array([[np.diff(around[:, 1], 2)[0], cross], [cross, np.diff(around[1], 2)[0]]])
    level_line = (gv * u - gu * v) / np.hypot(gu, gv)
    bend = -level_line @ hessian @ level_line
    return (
        dict(row=peak.row, column=peak.column)
        | {f"mix{k}": units * weight for k, weight in enumerate(mix)}
        | dict(
            steep=steep,
            sign=np.sign(gu),
            noise=noise,
            level=units * around[1, 1],
            unit=np.clip(noise / 3, step / 2048, step / 128),
            shift=shift,
            angle=angle,
            width=min(width, 2.2),
            curvature=np.sign(gu) * bend / here * (units * abs(bend) > 2.5 * 0.173 * noise),
            peak_shift=shift,
            peak_angle=angle,
            peak_width=width,
            peak_contrast=step,
            significance=significance,
            flanked=one_sided * (1 + (flanks.min() < -0.15 and width > 1.1)),
        )
    )
