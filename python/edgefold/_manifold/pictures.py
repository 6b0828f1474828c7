"""Pictures of a manifold, after Figures 1, 3, 5 and 7 of Huggins and Zucker."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefold import _core
from edgefold._manifold.data import ManifoldData

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHOWN_CELLS = 16
INCHES_PER_FILTER = 0.6


def filters(data: ManifoldData, cells: ArrayLike | None) -> "Figure":
    if data.window is None:
        raise ValueError("the filters have no shape: fit with window=, or on (n, h, w) patches")
    shown = _spread_cells(data) if cells is None else np.atleast_1d(cells)
    count = len(data.centres)
    whole = shown.ndim == 1 and shown.size and shown.dtype.kind in "iu"
    if not (whole and 0 <= shown.min() <= shown.max() < count):
        raise ValueError(f"cells must list whole numbers from 0 to {count - 1}, got {cells!r}")

    # Centres share one grey scale. Each component has its own, about zero.
    centres, axes = data.centres[shown], data.axes[shown].transpose(1, 0, 2)
    peaks = abs(axes).max(axis=2, keepdims=True)
    grey = [(centres - centres.min()) / (np.ptp(centres) or 1)]
    grey.extend(0.5 + 0.5 * axes / np.where(peaks > 0, peaks, np.nan))
    tiles = np.full((len(grey), len(shown), *data.window.shape), np.nan)
    tiles[:, :, data.window] = grey
    tiles = np.pad(tiles, [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=np.nan)
    rows, columns, height, width = tiles.shape

    figure = _figure(
        1.2 + INCHES_PER_FILTER * columns, 0.6 + INCHES_PER_FILTER * rows * height / width
    )
    plot = figure.add_subplot(frame_on=False, xlabel="cell")
    sheet = tiles.transpose(0, 2, 1, 3).reshape(rows * height, columns * width)
    plot.imshow(sheet, cmap="gray", vmin=0, vmax=1.08, interpolation="nearest")  # white is paper
    plot.set_xticks((np.arange(columns) + 0.5) * width - 0.5, [str(cell) for cell in shown])
    names = ["centre", *(f"axis {k}" for k in range(1, rows))]
    plot.set_yticks((np.arange(rows) + 0.5) * height - 0.5, names)
    plot.tick_params(length=0)
    return figure


def embedding(data: ManifoldData, rows: NDArray[np.float32]) -> "Figure":
    rows = rows[np.isfinite(rows).all(axis=1)]
    rows = _core.normalize_patches(rows) if data.normalize else rows
    origin = data.centres.mean(axis=0)
    directions = np.linalg.svd(data.centres - origin, full_matrices=False)[2][:3]
    basis = np.pad(directions, [(0, 3 - len(directions)), (0, 0)]).T
    centres = (data.centres - origin) @ basis

    figure = _figure(6, 5)
    plot = figure.add_subplot(projection="3d", xlabel="PC 1", ylabel="PC 2", zlabel="PC 3")
    plot.plot(*((rows - origin) @ basis).T, ".", color="0.7", markersize=1)
    if data.axes.shape[1] and len(centres) > 1:
        # Each tangent reaches about half-way to the nearest centre.
        gaps = [np.partition(np.linalg.norm(data.centres - c, axis=1), 1)[1] for c in data.centres]
        reach = 0.45 * np.array(gaps)[:, None] * (data.axes[:, 0] @ basis)
        ends = np.stack([centres - reach, centres + reach, np.nan * centres], axis=1)
        plot.plot(*ends.reshape(-1, 3).T, color="black", linewidth=1)
    if data.names:
        colours = "twilight" if data.periods[0] else "viridis"
        dots = plot.scatter(*centres.T, c=_first_label(data), cmap=colours, edgecolors="0.3")
        figure.colorbar(dots, shrink=0.6, pad=0.1).set_label(data.names[0], parse_math=False)
    else:
        plot.scatter(*centres.T)
    plot.locator_params(nbins=4)
    return figure


def _first_label(data: ManifoldData) -> NDArray[np.float64]:
    """Its value at each centre, which is the chart's constant."""
    values, period, start = data.charts[:, 0, 0], data.periods[0], data.starts[0]
    return np.asarray(start + (values - start) % period if period else values)


def _spread_cells(data: ManifoldData) -> NDArray[np.intp]:
    order = np.argsort(_first_label(data)) if data.names else np.arange(len(data.centres))
    count = min(SHOWN_CELLS, len(order))
    return order[np.arange(count) * len(order) // count]


def _figure(width: float, height: float) -> "Figure":
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise ImportError("pictures need matplotlib: pip install 'edgefold[plot]'") from error
    return Figure(figsize=(width, height), layout="constrained")
