"""Feng and Milanfar's experiments, time beside other libraries, and corners beside OpenCV's.

python -m bench.orientation [--pictures DIR] [--only figures|corners|time]
"""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import skimage.data
import skimage.feature

import edgefold as ef
from bench.chessboard import Chessboard, score
from bench.report import print_setting, print_table
from bench.timing import time_in_turns
from edgefold._orientation.survey import _measure

BLOCK = 8  # px; the paper does not give its own
MARGIN = 16  # px left out of every error
VARIANCES = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
PERIODS = (8, 16, 32)
# The paper's five curves in its order, worst first, and then the default.
METHODS: dict[str, Callable[[np.ndarray], ef.Field]] = {
    "single, no overlap": partial(ef.orientation, method="single", window=BLOCK, step=BLOCK),
    "single, overlap": partial(ef.orientation, method="single", window=BLOCK),
    "Wilson, overlap": partial(_measure, method="wilson", window=BLOCK),
    "multiscale, no overlap": partial(
        ef.orientation, method="multiscale", window=BLOCK, step=BLOCK
    ),
    "multiscale, overlap": partial(ef.orientation, method="multiscale", window=BLOCK),
    "adaptive": ef.orientation,
}
HALF_NOISY_METHODS = ("single, overlap", "multiscale, overlap", "adaptive")
BOARDS = (
    Chessboard(8, 0.7, 2),
    Chessboard(12, 1, 5, slant=1),
    Chessboard(20, 0.4, 2, slant=0.5),
    Chessboard(20, 1.5, 15),
    Chessboard(36, 4, 3, slant=0.5, size=256),
)


def plane_wave(period: float, angle: float, size: int = 256) -> tuple[np.ndarray, np.ndarray]:
    """Return stripes of amplitude 1 and their angle at each pixel."""
    y, x = np.mgrid[:size, :size]
    image = np.cos(2 * np.pi * (x * np.sin(angle) + y * np.cos(angle)) / period)
    return image, np.full(image.shape, angle)


def half_noisy() -> tuple[np.ndarray, np.ndarray]:
    """Return rings whose contrast falls downwards, with noise on the right, and their angle."""
    y, x = np.mgrid[-127.5:128, -127.5:128]
    rings = (0.75 - y / 512) * np.cos(2 * np.pi * np.hypot(x, y) / 14)
    noise = np.random.default_rng(0).normal(0, 0.6**0.5, rings.shape)
    return rings + (x > 0) * noise, np.arctan2(x, y)


def errors(field: ef.Field, truth: np.ndarray) -> np.ndarray:
    """Return degrees off at each pixel away from the border, which takes its block's angle."""
    step = field.options["step"]
    off = field.angle.repeat(step, axis=0).repeat(step, axis=1) - truth
    return np.degrees(abs((off + np.pi / 2) % np.pi - np.pi / 2))[MARGIN:-MARGIN, MARGIN:-MARGIN]


def error_curves(period: float, variances: Sequence[float], trials: int) -> dict[str, np.ndarray]:
    """Return each method's mean error in degrees at each variance, over random angles."""
    rng = np.random.default_rng(0)
    curves = {name: np.zeros(len(variances)) for name in METHODS}
    for _ in range(trials):
        image, truth = plane_wave(period, rng.uniform(0, np.pi))
        for n, variance in enumerate(variances):
            noisy = image + rng.normal(0, variance**0.5, image.shape)
            for name, method in METHODS.items():
                curves[name][n] += errors(method(noisy), truth).mean() / trials
    return curves


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", choices=("figures", "corners", "time"))
    parser.add_argument("--pictures", type=Path, metavar="DIR", help="draw the figures here")
    parser.add_argument("--threads", type=int, default=1, help="for the timing")
    parser.add_argument("--rounds", type=int, default=8, help="of noise, and of timing")
    arguments = parser.parse_args(argv)
    print_setting()
    if arguments.only in (None, "figures"):
        _print_figures(arguments.rounds, arguments.pictures)
    if arguments.only in (None, "corners"):
        _print_corners()
    if arguments.only in (None, "time"):
        _print_times(arguments.threads, arguments.rounds)


def _print_figures(trials: int, folder: Path | None) -> None:
    curves = {period: error_curves(period, VARIANCES, trials) for period in PERIODS}
    print_table(
        f"Figure 3: mean error in degrees on stripes, at noise variance {VARIANCES[-1]}",
        ("method", *(f"period {period}" for period in PERIODS)),
        ((name, *(f"{curves[p][name][-1]:.2f}" for p in PERIODS)) for name in METHODS),
    )
    image, truth = half_noisy()
    fields = {name: METHODS[name](image) for name in HALF_NOISY_METHODS}
    halves = {name: np.hsplit(errors(field, truth), 2) for name, field in fields.items()}
    print_table(
        "Figures 4 to 6: mean error in degrees on the half-noisy image",
        ("method", "clean half", "noisy half"),
        ((name, *(f"{half.mean():.2f}" for half in both)) for name, both in halves.items()),
    )
    if folder is not None:
        from bench import orientation_pictures as pictures

        folder.mkdir(parents=True, exist_ok=True)
        pictures.draw_curves(VARIANCES, curves, folder / "orientation-noise.png")
        pictures.draw_needles(image, fields, folder / "orientation-half-noisy.png")


def _print_corners() -> None:
    rows = []
    for board in BOARDS:
        result = score(board)
        counts = result.corners, result.missed, result.extra
        both = f"{result.error:.3f}", f"{result.opencv_error:.3f}"
        rows.append((board.square, board.blur, board.noise, board.slant, *counts, *both))
    scene = "square", "blur", "noise", "slant"
    print_table(
        "RMS error in px on chessboards of contrast 150",
        (*scene, "corners", "missed", "extra", "edgefold", "cornerSubPix"),
        rows,
    )


def _print_times(threads: int, rounds: int) -> None:
    import diplib

    cv2.setNumThreads(threads)
    diplib.SetNumberOfThreads(threads)
    image = np.ascontiguousarray(np.tile(skimage.data.brick(), (3, 4))[:1080, :1920])

    def ours(method: str) -> object:
        field = ef.orientation(image, method=method, threads=threads)
        return field.angle, field.coherence

    def with_diplib() -> object:
        tensor = diplib.StructureTensor(image, gradientSigmas=[1.0], tensorSigmas=[2.0])
        return diplib.StructureTensorAnalysis(tensor, ["orientation", "anisotropy1"])

    calls = {f"edgefold {m}": partial(ours, m) for m in ("single", "multiscale", "adaptive")}
    calls["OpenCV"] = partial(_with_opencv, image)
    calls["scikit-image"] = partial(_with_skimage, image)
    calls["DIPlib"] = with_diplib
    seconds = time_in_turns(calls, rounds)
    print_table(
        f"Angle and coherence at 1080p on {threads} thread(s); DIPlib {diplib.__version__}",
        ("library", "ms", "/ OpenCV"),
        ((n, f"{1000 * t:.1f}", f"{t / seconds['OpenCV']:.2f}") for n, t in seconds.items()),
    )


def _with_opencv(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    gx, gy = cv2.Scharr(image, cv2.CV_32F, 1, 0), cv2.Scharr(image, cv2.CV_32F, 0, 1)
    xx, xy, yy = (cv2.GaussianBlur(t, (0, 0), 2) for t in (gx * gx, gx * gy, gy * gy))
    gap, doubled = cv2.cartToPolar(yy - xx, 2 * xy)
    return doubled / 2, gap / (xx + yy + 1e-20)


def _with_skimage(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    yy, xy, xx = skimage.feature.structure_tensor(image.astype(np.float32), sigma=2, order="rc")
    return np.arctan2(2 * xy, yy - xx) / 2, np.hypot(2 * xy, yy - xx) / (xx + yy + 1e-20)


if __name__ == "__main__":
    main()
