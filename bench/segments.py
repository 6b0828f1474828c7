"""Segments beside OpenCV's LSD and EDLines: python -m bench.segments [FILES OR FOLDERS]."""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

import edgefold as ef
from bench.photos import photographs
from bench.report import print_setting, print_table
from bench.timing import time_in_turns

MIN_LENGTH, FARTHEST = 15, 3  # px
Finder = Callable[[np.ndarray], np.ndarray]  # from an image to ends (n, 2, 2)


def _long(lines: np.ndarray | None) -> np.ndarray:
    ends = np.reshape([] if lines is None else lines, (-1, 2, 2)).astype(float)
    return ends[np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1) >= MIN_LENGTH]


def _ours(image: np.ndarray) -> np.ndarray:
    found = ef.segments(image, min_length=MIN_LENGTH, threads=1)
    return np.column_stack([found.x0, found.y0, found.x1, found.y1]).reshape(-1, 2, 2)


def _edlines(image: np.ndarray) -> np.ndarray:
    _EDGE_DRAWING.detectEdges(image)
    return _long(_EDGE_DRAWING.detectLines())


_EDGE_DRAWING, _LSD = cv2.ximgproc.createEdgeDrawing(), cv2.createLineSegmentDetector()
FINDERS: dict[str, Finder] = {
    "edgefold": _ours,
    "LSD": lambda image: _long(_LSD.detect(image)[0]),
    "EDLines": _edlines,
}


def paired_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each pair that overlap by half, the mean distance of their ends from the other's line."""

    def seen_from(lines: np.ndarray, others: np.ndarray) -> np.ndarray:
        start, end = (lines @ [1, 1j]).T[:, :, None, None]
        places = (others @ [1, 1j] - start) / (end - start)
        overlap = np.ptp(places.real.clip(0, 1), axis=2)
        return np.where(overlap < 0.5, np.inf, abs(places.imag * abs(end - start)).mean(axis=2))

    distances = (seen_from(first, second) + seen_from(second, first).T) / 2
    chosen = distances[linear_sum_assignment(np.where(distances < FARTHEST, distances, 1e3))]
    return chosen[chosen < FARTHEST]


def found_again(find: Finder, image: np.ndarray, seed: int) -> tuple[float, float]:
    """In a turned, zoomed and noisier view: the share that are paired, and their distance."""
    rng, size = np.random.default_rng(seed), np.array(image.shape[::-1])
    there = cv2.getRotationMatrix2D(size / 2, rng.uniform(-30, 30), rng.uniform(0.8, 1.2))
    back = cv2.invertAffineTransform(there)
    view = cv2.warpAffine(image, there, size, None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
    view = (view + rng.normal(0, 2, view.shape)).round().clip(0, 255).astype(np.uint8)

    def moved(lines: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        return lines @ matrix[:, :2].T + matrix[:, 2]

    def in_frame(lines: np.ndarray) -> np.ndarray:
        return ((lines >= 0) & (lines <= size - 1)).all(axis=(1, 2))

    first, second = find(image), moved(find(view), back)
    first, second = first[in_frame(moved(first, there))], second[in_frame(second)]
    distances = paired_distances(first, second)
    return 2 * len(distances) / (len(first) + len(second)), distances.mean()


def rows_for(name: str, image: np.ndarray, views: int, rounds: int) -> list[list[object]]:
    def drawn(lines: np.ndarray, thickness: int) -> np.ndarray:
        canvas = np.zeros(image.shape, np.uint8)
        return cv2.polylines(canvas, lines.round().astype(np.int32), False, 1, thickness) > 0

    found = {label: find(image) for label, find in FINDERS.items()}
    agreed = drawn(found["LSD"], 1) & drawn(found["EDLines"], 3)
    seconds = time_in_turns({label: partial(f, image) for label, f in FINDERS.items()}, rounds)
    rows: list[list[object]] = []
    for label, find in FINDERS.items():
        share, distance = np.mean([found_again(find, image, seed) for seed in range(views)], axis=0)
        covered, time = drawn(found[label], 3)[agreed].mean(), seconds[label] / seconds["EDLines"]
        figures = [f"{figure:.2f}" for figure in (covered, share, distance, time)]
        rows.append([name, label, len(found[label]), *figures])
    return rows


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument("--views", type=int, default=8)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args(arguments)
    print_setting()
    cv2.setNumThreads(1)
    header = ["Image", "Finder", "Segments", "Covered", "Found again", "Apart, px", "Time"]
    tables = (rows_for(*each, options.views, options.rounds) for each in photographs(options.paths))
    print_table("Segments", header, [row for rows in tables for row in rows])


if __name__ == "__main__":
    main()
