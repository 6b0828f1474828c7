"""Ridges beside Sato's filter and Steger's method: python -m bench.ridges [PATH...].

It measures rendered bars and vessels, and times the given photographs, or else scikit-image's.
Steger's method is included if the package `ridge-detector` is installed.
"""

import argparse
import importlib.util
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from scipy.special import ndtr
from skimage.filters import sato
from skimage.measure import label
from skimage.morphology import skeletonize

import edgefold as ef
from bench import vessels
from bench.photos import photographs
from bench.report import print_setting, print_table
from bench.timing import time_in_turns

BARS = ((1, 1), (2, 0.7), (4, 1), (8, 1.5), (16, 1), (32, 2))  # width and blur, px
SIZE = 192
SATO_THRESHOLDS = (1, 1.5, 2.2, 3.3, 5)
LEAST_AREA = 40  # px of a region that Sato's skeleton is taken from

# From an image of a bright bar and its true width, to rows of x, y and width.
Measurer = Callable[[np.ndarray, float], np.ndarray]


def ours(image: np.ndarray, _: float, blur: float | None = None) -> np.ndarray:
    found = ef.ridges(image, polarity="bright", blur=blur)
    return np.column_stack([found.x, found.y, found.width])


def steger(image: np.ndarray, width: float) -> np.ndarray:
    from ridge_detector import RidgeDetector

    detector = RidgeDetector([width], 10, 30, dark_line=False, correct_pos=True)
    detector.detect_lines(image)
    rows = [np.c_[c.col, c.row, np.add(c.width_l, c.width_r)] for c in detector.contours]
    return np.vstack([np.empty((0, 3)), *rows])


def bar_errors(measure: Measurer, width: float, blur: float, count: int) -> tuple[float, float]:
    """Return the RMS errors of centre and width, at a contrast of 150 and a noise of 3."""
    rng, errors = np.random.default_rng(0), []
    y, x = np.indices((SIZE, SIZE))
    sigma = np.hypot(blur, 12**-0.5)
    for turn in np.exp(1j * rng.uniform(0, np.pi, count)):
        centre = complex(*rng.uniform(0, 8, 2) + SIZE / 2)
        across = ((x + 1j * y - centre) * turn).imag
        bar = ndtr((across + width / 2) / sigma) - ndtr((across - width / 2) / sigma)
        points = measure(np.rint(rng.normal(50 + 150 * bar, 3)).astype(np.uint8), width)
        place = (points[:, 0] + 1j * points[:, 1] - centre) * turn
        on_it = (abs(place.real) < 50) & (abs(place.imag) < 1)
        errors.append(np.c_[place.imag, points[:, 2] - width][on_it])
    every = np.vstack(errors)
    centre_error, width_error = np.sqrt(np.mean(every**2, axis=0)) if len(every) else [np.nan] * 2
    return centre_error, width_error


def sato_skeleton(response: np.ndarray, threshold: float) -> np.ndarray:
    regions = label(response > threshold, connectivity=1)
    is_large = np.bincount(regions.ravel()) > LEAST_AREA
    return np.asarray(skeletonize(is_large[regions] & (regions > 0)))


def vessel_scores(count: int, noise: float) -> tuple[float, float]:
    """Return the F-measures of the defaults, and of Sato's filter at its best threshold."""
    own, theirs = np.zeros(4), np.zeros((len(SATO_THRESHOLDS), 4))
    for seed in range(count):
        image, truth = vessels.render(seed, noise=noise)
        own += vessels.counts(ef.ridges(image, polarity="dark").to_mask(), truth)
        response = sato(image.astype(float), sigmas=(1, 2, 3))
        theirs += [vessels.counts(sato_skeleton(response, t), truth) for t in SATO_THRESHOLDS]
    return vessels.f_measure(own), max(map(vessels.f_measure, theirs))


def time_row(name: str, image: np.ndarray, has_steger: bool, rounds: int) -> list[object]:
    calls = {
        "canny": lambda: cv2.Canny(cv2.GaussianBlur(image, (5, 5), 1), 40, 100, L2gradient=True),
        "points": lambda: ef.ridges(image, threads=1),
        "paths": lambda: ef.ridges(image, threads=1).contours(),
    }
    seconds = list(time_in_turns(calls, rounds).values())
    slow = [partial(sato, image, sigmas=(1, 2, 3)), *[partial(steger, image, 3)] * has_steger]
    for call in slow:
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return [name, len(ef.ridges(image)), *(f"{each / seconds[0]:.1f}" for each in seconds[1:])]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument("--scenes", type=int, default=6)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args(arguments)
    print_setting()
    cv2.setNumThreads(1)
    has_steger = importlib.util.find_spec("ridge_detector") is not None

    rows: list[list[object]] = []
    for width, blur in BARS:
        measurers: list[Measurer] = [ours, partial(ours, blur=blur), *[steger] * has_steger]
        errors = (bar_errors(each, width, blur, options.scenes) for each in measurers)
        rows.append([width, blur, *("{:.3f}, {:.2f}".format(*pair) for pair in errors)])
    header = ["Width", "Blur", "edgefold", "Told the blur", *["Steger"] * has_steger]
    print_table("Bars: RMS errors of centre and width, px", header, rows)

    scores = {noise: vessel_scores(options.scenes, noise) for noise in (1.5, 4)}
    rows = [[noise, *(f"{score:.2f}" for score in pair)] for noise, pair in scores.items()]
    print_table("Vessels: F-measure within 2 px", ["Noise", "edgefold", "Sato, tuned"], rows)

    header = ["Image", "Points", "edgefold", "With paths", "Sato", *["Steger"] * has_steger]
    rows = [time_row(*each, has_steger, options.rounds) for each in photographs(options.paths)]
    print_table("Time over blur + Canny, on one thread", header, rows)


if __name__ == "__main__":
    main()
