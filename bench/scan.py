"""`Manifold.scan` beside NumPy: `python -m bench.scan [PATH...]`."""

import sys
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from threadpoolctl import threadpool_limits

import edgefold as ef
from bench.photos import photographs
from bench.report import print_setting, print_table
from bench.timing import time_in_turns

SIDE = 512  # photographs are cut to this


def numpy_scan(manifold: ef.Manifold, image: np.ndarray) -> np.ndarray:
    """Cells, coordinates and distances in float32, by BLAS. It evaluates no charts."""
    window = np.asarray(manifold.window)
    patches = sliding_window_view(image, window.shape)[..., window].reshape(-1, window.sum())
    patches -= patches.mean(axis=1, keepdims=True)
    norm = np.sqrt(np.einsum("ij,ij->i", patches, patches))
    patches /= np.maximum(norm, 1e-20)[:, None]
    centres = manifold.centres
    cell = (patches @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
    patches -= centres[cell]
    coordinates = np.empty((len(cell), manifold.components), np.float32)
    for index, axes in enumerate(manifold.axes):
        members = np.flatnonzero(cell == index)
        coordinates[members] = patches[members] @ axes.T
    left = np.einsum("ij,ij->i", patches, patches) - (coordinates**2).sum(axis=1)
    return np.asarray(norm * np.sqrt(np.maximum(left, 0)))


def peak_megabytes(call: Callable[[], object]) -> float:
    """Of NumPy's arrays, results included. The band that C++ holds is under 0.2 MB here."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def scan_row(image: np.ndarray, radius: int, cells: int, components: int) -> list[str]:
    model = ef.models.Step(radius=radius + 0.5)
    manifold = ef.Manifold.from_model(model, cells=cells, components=components)
    calls = {"ours": partial(manifold.scan, image), "numpy": partial(numpy_scan, manifold, image)}
    ours = manifold.scan(image).distance[radius:-radius, radius:-radius].ravel()
    assert np.median(abs(ours - numpy_scan(manifold, image))) < 0.01
    seconds = time_in_turns(calls, rounds=1)
    return [
        f"{manifold.centres.shape[1]} px, {cells} x {components}",
        *(f"{1e3 * value:.0f}" for value in seconds.values()),
        *(f"{peak_megabytes(call):.0f}" for call in calls.values()),
    ]


def main(paths: list[Path]) -> None:
    print_setting()
    first = next(photographs(paths))[1][:SIDE, :SIDE].astype(np.float32)
    with threadpool_limits(1):
        header = ["Manifold", "scan, ms", "NumPy, ms", "scan, MB", "NumPy, MB"]
        print_table("Scan", header, [scan_row(first, 4, 64, 3), scan_row(first, 12, 18, 2)])


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
