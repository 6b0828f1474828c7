"""Fits, calipers and shapes beside their peers: time, and error on rendered and real parts."""

import argparse
import csv
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import skimage.data
from scipy.special import ndtr
from skimage.measure import CircleModel, ransac

import edgefold as ef
from bench.report import print_setting, print_table
from bench.timing import time_in_turns

BOARD, SQUARE = (9, 6), 25.0  # inner corners, and mm
FLAWS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "none": lambda t: 0 * t,
    "oval by 2%": lambda t: 2 * np.cos(2 * t),
    "a burr of 6 px": lambda t: 6 * np.exp(-((np.sin(t / 2) / 0.03) ** 2)),
}


def washer(
    rng: np.random.Generator, radius: float, size: int, flaw: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Backlit, at a random turn, about the image's centre."""
    z = np.arange(size) + 1j * np.arange(size)[:, None] - (size - 1) / 2 * (1 + 1j)
    rim = radius + flaw(np.angle(z) + 7 * rng.random())
    depth = np.minimum(rim - abs(z), abs(z) - radius / 2)
    return np.rint(200 - 160 * ndtr(depth / 0.85) + rng.normal(0, 2, z.shape)).astype(np.uint8)


def rims(image: np.ndarray | Path) -> list[ef.Contour]:
    """The inner and the outer."""
    return sorted((c for c in ef.detect(image).contours() if c.closed), key=len)[-2:]


def by_ransac(xy: np.ndarray) -> float:
    return float(ransac(xy, CircleModel, 3, 0.5, rng=0)[0].radius)


def errors(rng: np.random.Generator, count: int) -> Iterator[list[str]]:
    for name, flaw in FLAWS.items():
        radii = []
        for _ in range(count):
            rim = rims(washer(rng, 100, 240, flaw))[1]
            ours = (ef.fit_circle(rim, method=m).radius for m in ("robust", "least_squares"))
            radii.append([*ours, by_ransac(np.column_stack([rim.x, rim.y]))])
        yield [name, *(f"{e:.3f}" for e in np.sqrt(np.mean((np.array(radii) - 100) ** 2, axis=0)))]


def times(rng: np.random.Generator, size: int, rounds: int) -> Iterator[list[str]]:
    image, photo = washer(rng, 0.44 * size, size, FLAWS["none"]), skimage.data.coffee()
    rim, edges = rims(image)[1], ef.detect(photo)
    xy = np.column_stack([rim.x, rim.y]).astype(np.float32)
    across = (0, size / 2), (size / 8, size / 2)
    for calls in (
        {
            "detect, a washer": lambda: ef.detect(image, threads=1),
            "fit_circle": lambda: ef.fit_circle(rim),
            "fit_circle, least squares": lambda: ef.fit_circle(rim, method="least_squares"),
            "fit_circle, minimum zone": lambda: ef.fit_circle(rim, method="minimum_zone"),
            "fit_ellipse": lambda: ef.fit_ellipse(rim),
            "caliper, from the image": lambda: ef.caliper(image, *across, threads=1),
            "scikit-image's ransac, a circle": lambda: by_ransac(xy),
            "cv2.fitEllipse, not robust": lambda: cv2.fitEllipse(xy),
        },
        {
            "detect, a photograph": lambda: ef.detect(photo, threads=1),
            "shapes, from its edges": lambda: ef.shapes(edges, threads=1),
        },
    ):
        seconds = time_in_turns(calls, rounds)
        detecting = next(iter(seconds.values()))
        yield from ([name, f"{1e3 * s:.2f}", f"{s / detecting:.2f}"] for name, s in seconds.items())


def real_washers(folder: Path) -> Iterator[list[str]]:
    """One scale is fitted to each diameter. Roundness is the outer rim's median."""
    with (folder / "cmm.csv").open() as file:
        truth = {int(row["id"]): (row["inner_d"], row["outer_d"]) for row in csv.DictReader(file)}
    paths = sorted(folder.glob("*.bmp"))
    um = 1000 * np.array([truth[int(path.stem)] for path in paths], float)
    pairs = [rims(path) for path in paths]
    for method in "robust", "least_squares", "minimum_zone":
        px = np.array([[ef.fit_circle(r, method=method).diameter for r in pair] for pair in pairs])
        scale = um.sum(axis=0) / px.sum(axis=0)
        roundness = [
            np.median(
                [ef.fit_circle(outer, method=method, upr=upr).roundness for _, outer in pairs]
            )
            for upr in (None, 50)
        ]
        figures = *np.std(um - scale * px, axis=0), *(scale[1] * np.array(roundness))
        yield [method, *(f"{figure:.1f}" for figure in figures)]


def real_boards(folder: Path) -> Iterator[list[str]]:
    """Each board's own rows of 200 mm, through a camera that the other boards calibrate."""
    board = np.array([(x, y, 0) for y in range(BOARD[1]) for x in range(BOARD[0])], "f4") * SQUARE
    seen = []
    for path in sorted(folder.glob("*.jpg")):
        grey = np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE))
        corners = ef.corners(path, near=cv2.findChessboardCorners(grey, BOARD)[1].reshape(-1, 2))
        seen.append(np.column_stack([corners.x, corners.y]).astype(np.float32))
    ends = np.isin(board[:, 0], (0, 200))
    lengths: dict[str, list[np.ndarray]] = {"one pixel size": [], "a camera and a plane": []}
    for k, xy in enumerate(seen):
        others = seen[:k] + seen[k + 1 :]
        solved = cv2.calibrateCamera([board] * len(others), others, grey.shape[::-1], None, None)  # type: ignore[call-overload]
        rays = cv2.undistortPoints(xy[:, None], *solved[1:3])
        # The rows' ends take no part in placing the plane.
        mm = cv2.perspectiveTransform(rays, cv2.findHomography(rays[~ends], board[~ends, :2])[0])
        in_px, in_mm = (np.hypot(*np.diff(p[ends].reshape(-1, 2, 2), axis=1).T) for p in (xy, mm))
        lengths["one pixel size"].append(in_px * 200 / in_px.mean())
        lengths["a camera and a plane"].append(in_mm)
    for name, found in lengths.items():
        yield [name, f"{np.sqrt(np.mean((np.array(found) - 200) ** 2)):.2f}"]


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1536, help="of the timed image")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--washers", type=Path, help="N.bmp, and cmm.csv with id, inner_d, outer_d")
    parser.add_argument("--boards", type=Path, help="JPEGs of a chessboard of 9 x 6 inner corners")
    arguments, rng = parser.parse_args(words), np.random.default_rng(0)
    cv2.setNumThreads(1)
    print_setting()
    header = ["Flaw", "robust", "least_squares", "scikit-image's ransac"]
    print_table("RMS error in px of a radius of 100", header, errors(rng, 2 * arguments.rounds))
    header = ["Call", "ms", "Over detect's"]
    print_table("Time on one thread", header, times(rng, arguments.size, arguments.rounds))
    if arguments.washers:
        columns = "Method", "Inner scatter", "Outer scatter", "Roundness", "At 50 upr"
        print_table("Washers against a CMM, in um", columns, real_washers(arguments.washers))
    if arguments.boards:
        print_table("200 mm", ("Calibration", "RMS error in mm"), real_boards(arguments.boards))


if __name__ == "__main__":
    main()
