"""From patches and labels to a manifold: cells, then their dimensions, then charts."""

import math
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefold import _core
from edgefold._manifold.data import LOOKUPS, MOST_COMPONENTS, MOST_TERMS, ManifoldData
from edgefold._run import checks
from edgefold._run.patches import Window

Array = NDArray[np.float64]

COMPONENTS, COMPONENTS_UNDER_A_BUDGET = 3, 16  # the defaults
SMALLEST, LARGEST = 1e-12, 1e12  # sums of their squares must stay within a float32
DEGREE = 3  # of a chart, at most
# Charts are fitted to coordinates shaken by this share of the cell's radius. They would otherwise
# lean on components that hardly vary, and magnify the noise along them.
SHAKE = 0.003


@dataclass(frozen=True)
class Options:
    """The checked options of ``Manifold.fit``."""

    cells: int = 64
    components: int | None = None
    max_error: float | None = None
    normalize: bool = False
    lookup: str = "centre"
    seed: int = 0

    def __post_init__(self) -> None:
        if self.lookup not in LOOKUPS:
            raise ValueError(f"lookup must be 'centre' or 'error', got {self.lookup!r}")
        if not isinstance(self.normalize, bool | np.bool_):
            raise TypeError(f"normalize must be True or False, got {self.normalize!r}")
        default = COMPONENTS if self.max_error is None else COMPONENTS_UNDER_A_BUDGET
        components = default if self.components is None else self.components
        self.__dict__.update(
            cells=checks.whole_number("cells", self.cells, 1, 2**16),
            components=checks.whole_number("components", components, 0, MOST_COMPONENTS),
            max_error=checks.amount("max_error", self.max_error),
            normalize=bool(self.normalize),
            seed=checks.whole_number("seed", self.seed, 0, 2**64 - 1),
        )


def train(
    rows: NDArray[np.float32],
    window: Window | None,
    parameters: Mapping[str, ArrayLike],
    periods: Mapping[str, float],
    options: Options,
    threads: int,
    first_cells: NDArray[np.int32] | None = None,
    degree: int = DEGREE,
) -> ManifoldData:
    labels, period_of = _labels(parameters, len(rows)), check_periods(periods, parameters)
    given = rows
    rows, kept = _usable(rows, options)
    norms = _norms(given)[kept] if options.normalize and window is not None else None
    labels = labels[kept]
    start = np.empty(0, np.int32) if first_cells is None else first_cells[kept]
    data = _fit_cells(rows, start, options, threads)
    if options.max_error is not None:
        data = _drop_components(data, rows, options.max_error, threads)
    if parameters or window is not None:  # `find` needs the cells' scales, even without labels
        data = _with_charts(data, rows, labels, period_of, norms, degree, threads)
    return replace(data, names=tuple(parameters), window=window, normalize=options.normalize)


def _with_charts(
    data: ManifoldData,
    rows: NDArray[np.float32],
    labels: Array,
    periods: Array,
    norms: Array | None,
    degree: int,
    threads: int,
) -> ManifoldData:
    """`norms` are what normalisation took out of the patches. Their chart gives amplitudes."""
    cell, coordinates, distance, _ = data.to_core().project(rows, threads)
    starts = np.array([_start(*each) for each in zip(labels.T, periods, strict=True)])
    bounds = np.column_stack([labels.min(axis=0), labels.max(axis=0)])
    data = replace(data, periods=periods, starts=starts, bounds=bounds)
    if norms is None:
        scales, charts = _fit_charts(data, rows, cell, coordinates, labels, periods, degree)
        return replace(data, scales=scales, charts=charts)
    # What lies off the manifold is noise, and no part of the model's norm.
    labels = np.column_stack([labels, norms * np.sqrt(np.maximum(1 - distance**2, 0))])
    scales, charts = _fit_charts(
        data, rows, cell, coordinates, labels, np.append(periods, 0), degree
    )
    return replace(
        data, scales=scales, charts=charts[..., :-1].copy(), norms=charts[..., -1].copy()
    )


def _labels(parameters: Mapping[str, ArrayLike], count: int) -> Array:
    if not isinstance(parameters, Mapping) or not all(isinstance(n, str) for n in parameters):
        raise TypeError("parameters must be a dict from names to one value for each patch")
    labels = np.empty((count, len(parameters)))
    for column, (name, values) in zip(labels.T, parameters.items(), strict=True):
        array = np.asarray(values)
        if array.shape != (count,) or array.dtype.kind not in "buif":
            raise ValueError(
                f"parameter {name!r} must be {count} numbers, one for each patch, "
                f"got {array.dtype} of shape {array.shape}"
            )
        if not np.isfinite(array).all():
            raise ValueError(f"parameter {name!r} holds NaN or inf")
        column[:] = array
    return labels


def check_periods(periods: Mapping[str, float], parameters: Mapping[str, object]) -> Array:
    """The period of each parameter, or 0."""
    for name, period in periods.items():
        if name not in parameters:
            raise ValueError(f"periods names {name!r}, which is not among {list(parameters)}")
        if not checks.amount(f"the period of {name!r}", period):
            raise ValueError(f"the period of {name!r} must be positive, got {period!r}")
    return np.array([periods.get(name, 0) for name in parameters], np.float64)


def _usable(rows: NDArray[np.float32], options: Options) -> tuple[NDArray[np.float32], Any]:
    """The patches to train on, normalised if need be, and their index among all."""
    kept: Any = slice(None)
    largest = max(rows.max(initial=0), -rows.min(initial=0))
    if not np.isfinite(largest):
        bad = np.flatnonzero(~np.isfinite(rows).all(axis=1))
        raise ValueError(f"{len(bad)} patches hold NaN or inf; the first is number {bad[0]}")
    if options.normalize:
        rows = _core.normalize_patches(rows)
        kept = rows.any(axis=1)  # a flat patch has no shape to learn
        rows = rows[kept]
    elif largest and not SMALLEST <= largest <= LARGEST:
        raise ValueError(
            f"the largest value must be from {SMALLEST:g} to {LARGEST:g}, got {largest:g}; "
            "scale the patches, or use normalize=True"
        )
    if len(rows) < options.cells:
        which = " that are not flat" if options.normalize else ""
        raise ValueError(f"{options.cells} cells need as many patches{which}, got {len(rows)}")
    return rows, kept


def _norms(rows: NDArray[np.float32]) -> Array:
    """Of each patch less its mean, in blocks that keep the copy in doubles small."""
    blocks = np.array_split(rows, rows.size // 2**20 + 1)
    stds = [block.std(axis=1, dtype=np.float64) for block in blocks]
    return np.asarray(np.concatenate(stds) * math.sqrt(rows.shape[1]))


def _fit_cells(
    rows: NDArray[np.float32], first_cells: NDArray[np.int32], options: Options, threads: int
) -> ManifoldData:
    cells, components, lookup = options.cells, options.components or 0, LOOKUPS[options.lookup]
    with _progress(f"Fitting {cells} cells") as on_round:
        pca = _core.fit_cells(
            rows, cells, components, lookup, first_cells, options.seed, threads, on_round
        )
    return ManifoldData(
        centres=pca.centres.copy(),
        axes=pca.axes.reshape(cells, components, rows.shape[1]).copy(),
        window=None,
        normalize=False,
        lookup=options.lookup,
        names=(),
        scales=np.zeros((cells, components)),
        charts=np.zeros((cells, 1, 0)),
        periods=np.zeros(0),
        starts=np.zeros(0),
        options=asdict(options),
    )


@contextmanager
def _progress(title: str) -> Iterator[Callable[[], None]]:
    """On a terminal, a count of the rounds that goes when the fit ends."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    columns = title + ": round {task.completed}", TimeElapsedColumn()
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(title, total=None)
        yield lambda: bar.advance(task)


def _drop_components(
    data: ManifoldData, rows: NDArray[np.float32], max_error: float, threads: int
) -> ManifoldData:
    """Leave each cell the fewest components with which it keeps within the budget."""
    cell, coordinates, distance, _ = data.to_core().project(rows, threads)
    cells, components = data.scales.shape
    energy = np.zeros((cells, components + 1))
    np.add.at(energy, cell, np.column_stack([coordinates, distance]).astype(np.float64) ** 2)
    error_with = energy[:, ::-1].cumsum(axis=1)[:, ::-1]  # column k: with k components
    budget = max_error**2 * np.bincount(cell, np.einsum("ij,ij->i", rows, rows), cells)
    over = error_with > budget[:, None]
    if missed := over[:, -1].sum():
        warnings.warn(
            f"{missed} of {cells} cells exceed max_error={max_error:g} with all {components} "
            "components; give more cells or components",
            stacklevel=4,
        )
    most = over[:, :-1].sum(axis=1).max()
    return replace(
        data, axes=data.axes[:, :most] * over[:, :most, None], scales=data.scales[:, :most]
    )


def _fit_charts(
    data: ManifoldData,
    rows: NDArray[np.float32],
    cell: NDArray[np.int32],
    coordinates: NDArray[np.float32],
    labels: Array,
    periods: Array,
    degree: int,
) -> tuple[Array, Array]:
    """Each cell's scales and polynomial, from the patches that the lookup sends to it."""
    cells, components = data.scales.shape
    # Whole degrees only: a constant, linear, quadratic or cubic.
    sizes = [n for d in range(degree + 1) if (n := math.comb(components + d, d)) <= MOST_TERMS]
    scales, charts = np.zeros((cells, components)), np.zeros((cells, sizes[-1], len(periods)))
    rng = np.random.default_rng(0)
    for index in range(cells):
        members = np.flatnonzero(cell == index)
        if len(members) == 0:
            charts[index, 0] = labels[np.linalg.norm(rows - data.centres[index], axis=1).argmin()]
            continue
        here = coordinates[members].astype(np.float64)
        reach = abs(here).max(axis=0)
        shake = SHAKE * reach.max(initial=0) * (reach > 0)
        np.divide(1, reach + 3 * shake, out=scales[index], where=reach > 0)
        if labels.size == 0:
            continue
        # Opposite shakes cancel in the fit, and leave only a penalty on its slopes.
        shakes = shake * rng.normal(size=here.shape)
        shaken = np.concatenate([here + shakes, here - shakes]) * scales[index]
        charts[index] = _fit_chart(shaken, _unwrapped(labels[members], periods), sizes)
    return scales, charts


def _fit_chart(shaken: Array, labels: Array, sizes: list[int]) -> Array:
    """For each label, the polynomial whose degree best predicts a patch that is left out.

    `shaken` has two rows for each patch. Noisy or scarce examples get a low degree.
    """
    middle = labels.mean(axis=0)
    values, powers = np.tile(labels - middle, (2, 1)), _core.monomials(shaken, sizes[-1])
    chart, least = np.zeros((sizes[-1], len(middle))), np.full(len(middle), np.inf)
    for terms in (size for size in sizes if size < len(labels)):
        fitted, some = (
            _core.fit_chart(shaken, values, np.ones(len(values)), terms),
            powers[:, :terms],
        )
        normal = some.T @ some
        inverse = np.linalg.inv(normal + 1e-12 * normal.trace() * np.eye(terms))  # as in fit_chart
        leverage = np.tile(
            ((some @ inverse) * some).reshape(2, len(labels), terms).sum(axis=(0, 2)), 2
        )
        # Leaving a patch out multiplies its residual by 1 / (1 - leverage).
        left_out = (values - some @ fitted) / np.maximum(1 - leverage, 1e-6)[:, None]
        error = abs(left_out).mean(axis=0)
        chart[:terms, error < least] = fitted[:, error < least]
        least = np.minimum(least, error)
    chart[0] += middle
    return chart


def _unwrapped(labels: Array, periods: Array) -> Array:
    """Periodic labels moved to within half a period of their circular mean."""
    for column, period in zip(labels.T, periods, strict=True):
        if period:
            middle = np.angle(np.exp(2j * np.pi * column / period).sum()) * period / (2 * np.pi)
            column -= period * np.round((column - middle) / period)
    return labels


def _start(values: Array, period: float) -> float:
    """Where the period that the labels use begins: at 0, at minus a half, or at their least."""
    for start in (0.0, -period / 2):
        if start - 1e-6 * period <= values.min() and values.max() <= start + (1 + 1e-6) * period:
            return start
    return float(values.min()) if period else 0.0
