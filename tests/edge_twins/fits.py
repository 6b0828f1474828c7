import itertools
from types import SimpleNamespace

import numpy as np

from edgefold._edges.search import STEP_MANIFOLD
from tests.edge_twins import PAD, SHARPEST, WIDEST
from tests.edge_twins.peaks import LUMA, mixed

with np.load(STEP_MANIFOLD) as arrays:
    TABLE = SimpleNamespace(**arrays)


def evaluate_chart(chart, coordinates):
    held = np.clip(coordinates, -1.1, 1.1)
    terms = [1, *coordinates]
    for degree in (2, 3):
        choices = itertools.combinations_with_replacement(range(4), degree)
        terms += [held[list(choice)].prod() for choice in sorted(choices, key=lambda c: c[::-1])]
    return chart @ terms[: chart.shape[1]]


def flips(c):
    return (1, 1) if c.angle >= 0 else (-1, 1) if c.steep else (1, -1)


def beyond_noise(variance, noise):
    return np.sqrt(max(variance - 1.7 * noise**2, 0))


def project(planes, c):
    centre = np.floor(c.shift - np.tan(c.angle) / 2) + 0.5
    flip_u, flip_v = flips(c)
    v, u = np.mgrid[:8, :8].reshape(2, -1) - 3.5
    u, v = centre + flip_u * u, 0.5 + flip_v * v
    y, x = (u, v) if c.steep else (v, u)
    patch = mixed(planes.pixels[(c.row + y + PAD).astype(int), (c.column + x + PAD).astype(int)], c)

    position = flip_u * ((c.shift - centre) * np.cos(c.angle) - np.sin(c.angle) / 2)
    low, high = TABLE.bounds.T
    bins = (np.array([abs(c.angle), position, c.width, flip_u * c.curvature]) - low) / (high - low)
    shape = np.array(TABLE.lookup.shape)
    cell = TABLE.lookup[tuple(np.clip(bins * shape, 0, shape - 1).astype(int))]

    present = np.isfinite(patch)
    if np.nanmax(abs(patch - c.level)) < 5000 * c.unit:  # otherwise the unit is too small to matter
        patch = c.unit * np.round(patch / c.unit)
    basis = np.column_stack([np.ones(64), *TABLE.filters[cell]])[present]
    gram = basis.T @ basis + np.diag([0, 0, 1, 1, 1, 1]) * 1e-4 * (not present.all())
    weights = np.linalg.solve(gram, basis.T @ patch[present])
    variance = (patch[present] - basis @ weights) @ patch[present] / (present.sum() - 6)
    return {f"dot{k}": weights[2 + k] for k in range(4)} | dict(
        cell=cell,
        centre=centre,
        strength=weights[1],
        leftover=58 * variance,
        inflation=1 / max(np.linalg.cholesky(gram).diagonal().min(), 0.05),
        residual=np.sqrt(variance),
        chosen=beyond_noise(variance, c.noise)
        < 0.05
        * (1 + 3 * min(abs(c.curvature), 0.3) + (not present.all()))
        * weights[1]
        * flip_u
        * c.sign
        / 3.3,
        trust=0,
    )


def read_charts(c):
    (flip_u, flip_v), cell, variance = flips(c), int(c.cell), c.leftover / 58
    *scales, position_slope, angle_slope, curvature_noise = TABLE.constants[cell]
    if c.inflation != 1:
        position_slope = angle_slope = 0
    coordinates = np.clip(np.array([c.dot0, c.dot1, c.dot2, c.dot3]) / c.strength * scales, -4, 4)
    position, angle, width, own, gain, floor, position_noise = evaluate_chart(
        TABLE.charts[cell], coordinates
    )
    contrast, known = abs(c.strength) * max(gain, 0.2), (c.strength * floor) ** 2 / 58
    unexplained = max(variance - 2 * known - (0.15 * own * contrast) ** 2, 0)
    disturbance = min(
        c.inflation
        * max(
            np.sqrt(unexplained) / contrast,
            c.noise / contrast,
            0.0015 * (c.inflation + 30 * abs(own)),
        ),
        1,
    )
    own = np.clip(own, -0.5, 0.5)
    curvature = own * max(1 - (2.5 * disturbance * curvature_noise / own) ** 2, 0)
    position += position_slope * (curvature - own)
    angle += angle_slope * (curvature - own)

    v = -flip_v / 2
    straight = (position - v * np.sin(angle)) / np.cos(angle)
    along = v * np.cos(angle) - straight * np.sin(angle)
    along -= curvature * along**2 * np.tan(angle) / 2
    sag = along**2 / (2 * np.cos(angle))
    shift, reach = (
        np.clip(c.centre + flip_u * (straight + curvature * sag), -2, 2),
        abs(coordinates).max(),
    )
    shift_std = disturbance * np.clip(position_noise, 0.4, 8)
    good = np.interp(beyond_noise(unexplained, c.noise) / contrast, [0.01, 0.035], [1, 0])
    return dict(
        shift=shift,
        angle=flip_u * flip_v * (angle - curvature * along),
        width=np.clip(width, SHARPEST, 2 * WIDEST),
        curvature=flip_u * curvature,
        contrast=contrast,
        residual=np.sqrt(max(variance - known, 0)),
        trust=good * np.clip(3 - reach, 0, 1) * (abs(shift) < 2),
        chosen=reach + 1.5 * (shift_std + c.inflation - 1) > 1 or (c.inflation > 1 and good < 1),
        shift_std=shift_std,
        curvature_std=disturbance * curvature_noise,
        shift_slope=(position_slope - along * angle_slope) / np.cos(angle) + sag,
        angle_slope=flip_v * (angle_slope - along),
    )


def separate(planes, c):
    unchanged = dict(pair_trust=0, pair_std=0)
    unchanged |= {name: getattr(c, name) for name in ("peak_shift", "peak_width", "peak_contrast")}
    if c.flanked <= c.trust or abs(c.curvature) >= 0.12:
        return unchanged
    k = np.arange(-6, 7)
    at = (int(c.row) + PAD + k * int(c.steep), int(c.column) + PAD + k * int(1 - c.steep))
    cos = np.cos(c.peak_angle)

    def narrowness_of(width):
        return 0.5 / ((width**2 + 1) / cos**2 + 1 / 12)

    narrowness = narrowness_of(max(c.peak_width, 0.6))
    height = c.peak_contrast * np.sqrt(narrowness / np.pi)
    x, slopes = (
        k[1:] - 0.5,
        np.nan_to_num(np.diff(mixed(planes.smooth[at], c)) * c.sign / height).clip(-9, 9),
    )
    rest = slopes - np.exp(-narrowness * (x - c.peak_shift) ** 2)
    side = 1 if (np.sign(x) * rest**2)[1:-1].sum() > 0 else -1
    x, slopes, rest = x[2:], slopes[::side][2:], rest[::side][2:]
    largest = np.argmax(abs(rest) * (x > 2))
    start = np.array([rest[largest], x[largest], 1, narrowness, side * c.peak_shift])

    def model(fit, cumulant=0):
        heights, centres, precision = fit[[0, 2], None], fit[[1, 4], None], 2 * fit[3]
        z2 = precision * (x - centres) ** 2
        return (
            heights * np.exp(-z2 / 2) * (1 + cumulant * precision**2 / 24 * (z2**2 - 6 * z2 + 3))
        ).sum(0)

    fit, leftover = start, 0.21 * c.noise / height
    prior = (leftover**2 + 0.003**2) * np.diag([1, 1, 1, 30, 3])
    for hopeless in (0.07, 0.03, 0.02, np.inf):
        jacobian = np.column_stack(
            [(model(fit + h) - model(fit - h)) / 2e-6 for h in 1e-6 * np.eye(5)]
        )
        error = slopes - model(fit, -0.51 * (1 + np.tan(c.peak_angle) ** 4))
        normal = jacobian.T @ jacobian + prior + 1e-5 * np.eye(5)
        pull = jacobian.T @ error + prior @ (start - fit)
        step = np.linalg.solve(normal, pull)
        if (error @ error - pull @ step) / 5 - leftover**2 >= hopeless**2:
            return unchanged
        fit = fit + step.clip(-0.8, 0.8)
        fit[3] = np.clip(fit[3], narrowness_of(WIDEST), narrowness_of(SHARPEST))
        fit[4] = np.clip(fit[4], start[4] - 1.25, start[4] + 1.25)
        fit[1] = np.clip(fit[1], fit[4] + 1.5 / cos, 8)

    variance = error @ error / 5
    trust = np.interp(np.sqrt(max(variance - leftover**2, 0)), [0.005, 0.015], [1, 0]) * (
        fit[2] > 0.3
    )
    if trust == 0:
        return unchanged
    std = cos * np.sqrt(max(variance, (0.3 * c.noise / height) ** 2) * np.linalg.inv(normal)[4, 4])
    pair = dict(
        peak_shift=side * fit[4],
        peak_width=np.sqrt((0.5 / fit[3] - 1 / 12) * cos**2 - 1),
        peak_contrast=height * fit[2] * np.sqrt(np.pi / fit[3]),
    )
    blended = {name: trust * value + (1 - trust) * getattr(c, name) for name, value in pair.items()}
    return blended | dict(pair_trust=trust, pair_std=min(std, 1))


def doubtful_luma(c, contrast):
    mix = np.array([c.mix0, c.mix1, c.mix2]) / np.linalg.norm([c.mix0, c.mix1, c.mix2])
    return (
        min(mix @ LUMA + 0.005 * mix[1], 0.5) if mix @ LUMA < 0.02 + 4 * c.noise / contrast else 1
    )


def settle(planes, c, least):
    trust = c.trust * (1 - c.pair_trust)
    if trust == 0:
        c.shift_std = c.curvature_std = c.shift_slope = c.angle_slope = 0
    peak_std = max(c.residual, c.noise) * (0.5 + 0.45 * c.peak_width**2) / c.peak_contrast
    peak_std = max(peak_std, 0.3 if c.inflation > 1 else 0.02)
    peak_std += c.pair_trust * (c.pair_std - peak_std)
    shift, angle, width, contrast = (
        trust * getattr(c, name) + (1 - trust) * getattr(c, f"peak_{name}")
        for name in ("shift", "angle", "width", "contrast")
    )
    if contrast < least:
        return None
    whole, u, v = np.floor(shift + 0.5), c.sign * np.cos(angle), c.sign * np.sin(angle)
    if np.isnan(
        planes.pixels[
            int(c.row + whole * c.steep) + PAD, int(c.column + whole * (1 - c.steep)) + PAD, 0
        ]
    ):
        return None
    strength = min(contrast / least, c.significance / 3.6, 9) * (
        width < WIDEST and c.inflation < 19
    )
    direction = np.arctan2(-u, v) if c.steep else np.arctan2(-v, u)
    return dict(
        column=c.column + whole * (1 - c.steep),
        row=c.row + whole * c.steep,
        x=c.column + shift * (1 - c.steep),
        y=c.row + shift * c.steep,
        steep=c.steep,
        moved=whole != 0,
        strength=round(7 * strength) * (strength >= 1),
        heading=round(direction * 16 / np.pi) % 32,
        direction=direction,
        width=width,
        contrast=contrast,
        curvature=trust * c.sign * c.curvature,
        residual=c.residual,
        position_std=np.clip(trust * c.shift_std + (1 - trust) * peak_std, 1e-3, 1),
        curvature_std=c.curvature_std + 1 - trust,
        shift_slope=c.sign
        * (
            trust * c.shift_slope
            - (1 - trust if c.contrast > 0 else c.pair_trust) * (width**2 + 1) / 2 / np.cos(angle)
        ),
        luma=doubtful_luma(c, contrast) if planes.pixels.shape[2] > 1 else 1,
        direction_slope=trust * c.sign * (2 * c.steep - 1) * c.angle_slope,
    )
