"""The clean cells of the detector's manifold: lone Gaussian steps, with cubic charts.

They cover normals from u to a little past the diagonal. Parameters are rows of
(angle, position, width, curvature), with the layouts of cpp/src/edges/fit/tables.hpp.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefold import _core

Array = NDArray[np.float64]

CELLS = 256  # a byte names one
COMPONENTS = 4
TERMS = 32  # a cubic in four coordinates, less three terms: two AVX-512 vectors
SAMPLES = 160_000

SHARPEST = 12**-0.5  # the width of a pixel's aperture
BOUNDS = np.array([(0, 1), (-0.6, 0.6), (0.25, 5.25), (-0.36, 0.36)])
BINS = (22, 10, 50, 13)

# How far off the first estimate is, for each pixel of width. Charts also learn the patches
# that such errors send them, because a cubic extrapolates badly.
LOOKUP_ERROR = np.array([0.02, 0.07, 0.05, 0.015])
RIM_WEIGHT = 0.15

_PIXELS = np.mgrid[:8, :8][::-1].reshape(2, -1).T - 3.5


def draw_parameters(rng: np.random.Generator, count: int) -> Array:
    """Steps, densest where precision is most often wanted: nearly straight and in focus."""

    def either(share: float, first: Array, second: Array) -> Array:
        return np.where(rng.random(count) < share, first, second)

    angle = either(0.9, rng.uniform(-0.03, 0.83, count), rng.uniform(0.8, 1, count))
    position = rng.uniform(-0.6, 0.6, count) * np.cos(angle)
    width = either(0.4, rng.uniform(0.45, 2.2, count), np.geomspace(0.27, 3.4, count))
    tightest = np.minimum(0.34, 0.35 / width)
    # Small soft discs are too tight for the coarse octave, so this one must reach them.
    small_and_soft = rng.random(count) < 0.06
    width = np.where(small_and_soft, rng.uniform(2.5, 5.2, count), width)
    curvature = either(
        0.5,
        rng.normal(0, 0.015, count),
        rng.triangular(-1.25, 0, 1.25, count).clip(-1, 1) * tightest,
    )
    curvature = np.where(small_and_soft, rng.uniform(-0.6, 0.6, count) / width, curvature)
    steps = np.column_stack([angle, position, np.maximum(width, SHARPEST), curvature])
    # Drawings are full of level, perfectly sharp edges, which lie in a corner of the manifold.
    steps[::40, [0, 2, 3]] = 0, SHARPEST, 0
    steps[::120, 1] = np.resize([0, 0.5, 0, -0.5], len(steps[::120]))
    # Their slightly blurred neighbours keep the charts there right for cameras too.
    steps[1::60, [0, 3]] = 0
    steps[1::60, 2] = rng.uniform(0.4, 0.8, len(steps[1::60]))
    return steps


def render(parameters: Array) -> Array:
    """Patches of unit contrast, less their mean."""
    angle, position, width, curvature = parameters.T
    blur = np.sqrt(np.maximum(width**2 - SHARPEST**2, 0))
    patches = _core.render_steps(np.column_stack([-angle, position, blur, curvature]), _PIXELS, 0)
    patches -= patches.mean(axis=1, keepdims=True)
    return patches


def _normalised(patches: Array) -> NDArray[np.float32]:
    return np.asarray(patches / np.linalg.norm(patches, axis=1, keepdims=True), np.float32)


def covariance(parameters: Array, patches: Array) -> Array:
    """The Cramer-Rao bound of each step's four parameters, for unit contrast and unit noise."""
    slopes = [(render(parameters + step) - patches) / 0.01 for step in 0.01 * np.eye(4)]
    jacobian = np.stack([*slopes, patches], axis=1)
    # The ridge is for the width of a sharp level edge, which its pixels do not determine.
    information = jacobian @ jacobian.transpose(0, 2, 1) + 1e-3 * np.eye(5)
    return np.linalg.inv(information)[:, :4, :4]


def fit_cell(
    filters: Array, parameters: Array, patches: Array, bound: Array, weights: Array
) -> tuple[Array, Array]:
    """One cell's charts and constants, from the samples that the lookup sends to it."""
    dots = patches @ filters.T
    norm = np.linalg.norm(dots, axis=1)
    coordinates = dots[:, 1:] / norm[:, None]
    scales = 1 / np.quantile(abs(coordinates), 0.99, axis=0)

    # Once the chain has fixed the curvature, the other parameters follow it by these slopes.
    slopes = bound[:, :, 3] / bound[:, 3:, 3]
    variance = bound.diagonal(axis1=1, axis2=2) - slopes * bound[:, :, 3]
    position_noise = np.sqrt(variance[:, 1] + 0.25 * variance[:, 0])  # reported 0.5 px along
    floor = np.linalg.norm(patches - dots @ filters, axis=1) / norm
    blur = np.sqrt(np.maximum(parameters[:, 2] ** 2 - SHARPEST**2, 0))

    outputs = np.column_stack([parameters[:, [1, 0, 2, 3]], 1 / norm, floor, position_noise, blur])
    charts = _core.fit_chart(coordinates * scales, outputs, weights, TERMS).T
    typical = np.median([slopes[:, 1], slopes[:, 0], np.sqrt(bound[:, 3, 3])], axis=1)
    return charts, np.concatenate([scales, typical])


def train(seed: int) -> dict[str, NDArray[Any]]:
    """Their arrays in the manifold's file."""
    rng = np.random.default_rng(seed)
    parameters = draw_parameters(rng, SAMPLES)
    patches = render(parameters)
    # Soft patches differ little and would get few cells, yet their charts are the most sensitive.
    drawn = rng.random(SAMPLES) < 0.2 + (parameters[:, 2] / 2) ** 3 * (parameters[:, 2] < 3.4)
    # Level edges get close cells of their own: half a window, at the border, magnifies any gap.
    level = patches[parameters[:, 0] == 0].repeat(4, axis=0)
    manifold = _core.fit_local_pca(
        _normalised(np.concatenate([patches[drawn], level])), CELLS, COMPONENTS, 4, seed, 0
    )

    bin_widths = np.diff(BOUNDS)[:, 0] / BINS
    middles = BOUNDS[:, 0] + bin_widths * (np.indices(BINS).reshape(4, -1).T + 0.5)
    lookup = _core.partition(manifold, _normalised(render(middles)), 0)[0].reshape(BINS)

    def look_up(estimates: Array) -> NDArray[np.int32]:
        bins = np.clip((estimates - BOUNDS[:, 0]) / bin_widths, 0, np.subtract(BINS, 1))
        return np.asarray(lookup[tuple(bins.astype(int).T)])

    error = rng.normal(size=parameters.shape) * LOOKUP_ERROR * np.maximum(parameters[:, 2:3], 0.7)
    home, visited = look_up(parameters), look_up(parameters + error)

    axes = manifold.axes.reshape(CELLS, COMPONENTS, -1)
    spans = np.concatenate([manifold.centres[:, None], axes], axis=1).astype(np.float64)
    orthonormal, triangle = np.linalg.qr(spans.transpose(0, 2, 1))
    filters = (
        orthonormal.transpose(0, 2, 1) * np.sign(triangle.diagonal(axis1=1, axis2=2))[..., None]
    )

    bound = covariance(parameters, patches)
    fitted = []
    for cell in range(CELLS):
        weights = (home == cell) + RIM_WEIGHT * (visited == cell)
        some = np.flatnonzero(weights)
        fitted.append(
            fit_cell(filters[cell], parameters[some], patches[some], bound[some], weights[some])
        )
    charts, constants = zip(*fitted, strict=True)
    return {
        "clean_filters": np.ascontiguousarray(filters, np.float32),
        "clean_charts": np.ascontiguousarray(charts, np.float32),
        "clean_constants": np.array(constants, np.float32),
        "clean_lookup": lookup.astype(np.uint8),
        "clean_bounds": BOUNDS.astype(np.float32),
    }
