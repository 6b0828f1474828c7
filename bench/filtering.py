"""`denoise` and `smooth_along` beside their peers: `python -m bench.filtering [PATH...]`.

The paths are clean photographs, such as BSD68; by default scikit-image's, on some of which
`denoise` was trained. Peers are told the noise's sigma, and `denoise` is not.
"""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import skimage.data
from skimage import restoration
from threadpoolctl import threadpool_limits

import edgefold as ef
from bench.photos import photographs
from bench.report import print_setting, print_table

SIGMAS = (15, 25, 50)
FRAME = (1080, 1920)


def to_bytes(image: np.ndarray) -> np.ndarray:
    return image if image.dtype == np.uint8 else image.round().clip(0, 255).astype(np.uint8)


def total_variation(image: np.ndarray, sigma: float) -> np.ndarray:
    options = {"weight": 0.8 * sigma, "channel_axis": -1 if image.ndim == 3 else None}
    return restoration.denoise_tv_chambolle(image.astype(np.float32), **options)


DENOISERS: dict[str, Callable[[np.ndarray, float], np.ndarray]] = {
    "`ef.denoise`": lambda image, _: ef.denoise(image, threads=1),
    "OpenCV, bilateral, 5 px": lambda image, sigma: cv2.bilateralFilter(image, 5, 3 * sigma, 2),
    "OpenCV, non-local means": lambda image, sigma: cv2.fastNlMeansDenoising(
        to_bytes(image), None, 0.9 * sigma
    ),
    "scikit-image, total variation": total_variation,
}


def psnr(image: np.ndarray, truth: np.ndarray) -> float:
    return float(10 * np.log10(255**2 / np.mean((image.clip(0, 255) - truth.astype(float)) ** 2)))


def least_seconds(calls: list[Callable[[], object]]) -> np.ndarray:
    """Processor time. The calls take turns, and one that has had a second has no more."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(9):
        for call, own in zip(calls, times, strict=True):
            if sum(own) < 1:
                start = time.thread_time()
                call()
                own.append(time.thread_time() - start)
    return np.array([min(own) for own in times])


def frames(rng: np.random.Generator) -> list[np.ndarray]:
    """A grey and a colour one, with noise of sigma 10."""
    tiled = np.tile(skimage.data.coffee(), (3, 4, 1))[: FRAME[0], : FRAME[1]]
    colour = to_bytes(tiled + rng.normal(0, 10, tiled.shape))
    return [colour[..., 1].copy(), colour]


def print_white_noise(clean: list[np.ndarray], rng: np.random.Generator) -> None:
    columns = []
    for sigma in SIGMAS:
        pairs = [(np.float32(c + rng.normal(0, sigma, c.shape)), c) for c in clean]
        scores = [np.mean([psnr(f(a, sigma), c) for a, c in pairs]) for f in DENOISERS.values()]
        columns.append([f"{score:.2f}" for score in scores])
    for frame in frames(rng):
        seconds = least_seconds([partial(call, frame, 10) for call in DENOISERS.values()])
        columns.append([f"{own / seconds[1]:.1f} ({1e3 * own:.0f} ms)" for own in seconds])
    header = ["Method", *(f"dB at sigma {sigma}" for sigma in SIGMAS), "Time, grey", "Colour"]
    print_table("White noise", header, zip(DENOISERS, *columns, strict=True))


def print_real_noise(paths: list[Path]) -> None:
    """Each shot is followed by its truth, such as the mean of many."""
    gains = []
    for shot, truth in zip(map(ef.imread, paths[::2]), map(ef.imread, paths[1::2]), strict=True):
        blurred = max(psnr(cv2.GaussianBlur(shot, (0, 0), s), truth) for s in (0.7, 1, 1.5, 2, 3))
        gains.append(np.subtract([psnr(ef.denoise(shot), truth), blurred], psnr(shot, truth)))
    rows = zip(["`denoise`", "The best Gaussian blur"], np.mean(gains, 0).round(2), strict=True)
    print_table("Real noise", ["Method", "dB gained"], rows)


def print_smoothing(rng: np.random.Generator) -> None:
    ratios = []
    for frame in frames(rng):
        calls = [partial(call, frame, threads=1) for call in (ef.smooth_along, ef.orientation)]
        ratios.append(f"{np.divide(*least_seconds(calls)):.2f}")
    print_table(
        "Time over orientation's", ["Call", "Grey", "Colour"], [["`smooth_along`", *ratios]]
    )


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument(
        "--pairs", nargs="+", type=Path, help="only these: SHOT TRUTH ..., of 8 bits"
    )
    options = parser.parse_args(arguments)
    print_setting()
    cv2.setNumThreads(1)
    if options.pairs:
        print_real_noise(options.pairs)
        return
    rng = np.random.default_rng(0)
    with threadpool_limits(1):
        print_white_noise([image for _, image in photographs(options.paths)], rng)
        print_smoothing(rng)


if __name__ == "__main__":
    main(sys.argv[1:])
