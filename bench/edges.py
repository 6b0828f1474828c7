"""Time and accuracy of edge detectors, side by side: python -m bench.edges [FOLDER]."""

import argparse
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from bench.edge_detectors import CANNY, DETECTORS, Detector, Points
from bench.photos import photographs
from bench.report import print_setting, print_table
from bench.scenes import Disc
from bench.timing import threshold_for, time_in_turns
from edgefold.cli._options import positive_integer

POINTS_PER_PIXEL = 100_000 / (1920 * 1080)
THRESHOLDS = (1.0, 1500.0)  # above any 8-bit image's Sobel gradient
SCENES = (Disc(blur=1, noise=0), Disc(blur=1, noise=3), Disc(blur=1, noise=10), Disc(2, noise=3))
HEADLINE_SCENE = SCENES[1]
NEAR = 1.5  # px; a point further from the true edge is a stray, not a measurement of it


class Timing(NamedTuple):
    photograph: str
    threads: int
    detector: str
    points: int
    seconds: float
    over_canny: float


class Accuracy(NamedTuple):
    """Errors are RMS, over the points near the edge; NaN for what a detector does not report."""

    found: float  # share of the true edge with a point near it
    strays: int
    position: float
    direction_deg: float
    blur: float


def time_detectors(
    name: str, image: np.ndarray, threads: Sequence[int], rounds: int
) -> Iterator[Timing]:
    """Time every detector at the threshold that gives it the same number of points."""
    counts = {d.name: partial(_count, d, image) for d in DETECTORS}
    reachable = min(count(THRESHOLDS[0]) for count in counts.values())
    wanted = min(round(POINTS_PER_PIXEL * image.size), reachable)
    thresholds = {key: threshold_for(count, wanted, *THRESHOLDS) for key, count in counts.items()}
    for n in threads:
        calls = {d.name: partial(d.run, image, thresholds[d.name], n) for d in DETECTORS}
        times = time_in_turns(calls, rounds)
        for key, seconds in times.items():
            points = counts[key](thresholds[key])
            yield Timing(name, n, key, points, seconds, seconds / times[CANNY.name])


def score(points: Points, scene: Disc) -> Accuracy:
    x, y, direction, blur = points[:4]
    offset = scene.distance(x, y)
    near = abs(offset) < NEAR
    gaps, _ = KDTree(np.column_stack([x, y])).query(scene.rim())
    turn = np.nan if direction is None else direction - scene.direction(x, y)
    errors = (
        offset,
        np.angle(np.exp(1j * turn), deg=True),
        np.nan if blur is None else blur - scene.blur,
    )
    rms = (_rms(np.broadcast_to(error, near.shape)[near]) for error in errors)
    return Accuracy(float(np.mean(gaps < NEAR)), int((~near).sum()), *rms)


def accuracy(detector: Detector, scene: Disc) -> Accuracy:
    # In each detector's own units, half the contrast is above the noise and below the edge.
    return score(detector.points(detector.run(scene.render(), scene.contrast / 2, 1)), scene)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.edges", description=__doc__)
    parser.add_argument("photos", nargs="*", type=Path, help="default: scikit-image's")
    parser.add_argument("--threads", nargs="+", type=positive_integer, default=[1, 2])
    parser.add_argument("--rounds", type=positive_integer, default=5)
    arguments = parser.parse_args(argv)
    try:
        images = dict(photographs(arguments.photos))
    except (OSError, ValueError) as error:
        parser.error(str(error))

    print_setting()
    timings = []
    for name, image in images.items():
        label = f"{name} {image.shape[1]}x{image.shape[0]}"
        timings += time_detectors(label, image, arguments.threads, arguments.rounds)
    _print_timings(timings)
    _print_accuracy()
    _print_summary(timings, arguments.threads)


_ERROR_HEADER = ("position, px", "direction, deg", "blur, px")


def _print_timings(timings: Sequence[Timing]) -> None:
    print_table(
        "Time at equal point counts (scikit-image always uses one thread)",
        ("photograph", "threads", "detector", "points", "ms", "/ Canny"),
        ((*t[:4], f"{1000 * t.seconds:.2f}", f"{t.over_canny:.2f}") for t in timings),
    )


def _print_accuracy() -> None:
    rows = []
    for scene in SCENES:
        for detector in DETECTORS:
            result = accuracy(detector, scene)
            found = (f"{result.found:.1%}", result.strays)
            rows.append((scene.blur, scene.noise, detector.name, *found, *_errors(result)))
    print_table(
        f"RMS error on a disc of radius {Disc.radius} and contrast {Disc.contrast}, in 8 bits",
        ("blur", "noise", "detector", "found", "strays", *_ERROR_HEADER),
        rows,
    )


def _print_summary(timings: Sequence[Timing], threads: Sequence[int]) -> None:
    def mean_ratio(detector: Detector, n: int) -> str:
        ratios = [t.over_canny for t in timings if (t.detector, t.threads) == (detector.name, n)]
        return f"{np.exp(np.mean(np.log(ratios))):.2f}"

    print_table(
        "Time over Canny's (geometric mean), and RMS error at "
        f"blur {HEADLINE_SCENE.blur} and noise {HEADLINE_SCENE.noise}",
        ("detector", *(f"time, {n} thread(s)" for n in threads), *_ERROR_HEADER),
        (
            (d.name, *(mean_ratio(d, n) for n in threads), *_errors(accuracy(d, HEADLINE_SCENE)))
            for d in DETECTORS
        ),
    )


def _errors(result: Accuracy) -> list[str]:
    errors = (result.position, result.direction_deg, result.blur)
    return ["-" if np.isnan(error) else f"{error:.3f}" for error in errors]


def _count(detector: Detector, image: np.ndarray, threshold: float) -> int:
    return len(detector.points(detector.run(image, threshold, 1)).x)


def _rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(values)))) if len(values) else np.nan


if __name__ == "__main__":
    main()
