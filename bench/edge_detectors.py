"""edgefold and its peers behind one interface. Each of DETECTORS' peers smooths by 1 px."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
import skimage.feature

import edgefold as ef

LOW_OVER_HIGH = 0.4  # Canny advised a ratio of hysteresis thresholds between 1/3 and 1/2


class Points(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    direction: np.ndarray | None = None
    blur: np.ndarray | None = None
    position_std: np.ndarray | None = None


@dataclass(frozen=True)
class Detector:
    """Only `run` is timed, so no peer pays for turning its own kind of result into points."""

    name: str
    run: Callable[[np.ndarray, float, int], Any]  # image, threshold, threads
    points: Callable[[Any], Points]


def _edgefold(image: np.ndarray, threshold: float, threads: int) -> dict[str, np.ndarray]:
    return ef.detect(image, min_contrast=threshold, threads=threads).to_dict()


def _smooth(image: np.ndarray, threads: int) -> np.ndarray:
    cv2.setNumThreads(threads)
    return cv2.GaussianBlur(image, (5, 5), 1)


def _canny(image: np.ndarray, threshold: float, threads: int) -> np.ndarray:
    return cv2.Canny(_smooth(image, threads), LOW_OVER_HIGH * threshold, threshold, L2gradient=True)


def _canny_with_parabola(image: np.ndarray, threshold: float, threads: int) -> Points:
    """Refine Canny's pixels as is usual: to the top of a parabola through the gradient's norm."""
    y, x = np.nonzero(_canny(image, threshold, threads)[1:-1, 1:-1])
    smooth = _smooth(image.astype(np.float32), threads)
    gx, gy = cv2.Scharr(smooth, -1, 1, 0), cv2.Scharr(smooth, -1, 0, 1)
    return _tops(gx, gy, cv2.magnitude(gx, gy), y + 1, x + 1)


def parabola(image: np.ndarray, sigma: float, least_contrast: float) -> Points:
    """Refine every peak of the gradient in the same way, after smoothing by any sigma."""
    smooth = cv2.GaussianBlur(image.astype(np.float32), (0, 0), sigma)
    gx, gy = (cv2.Scharr(smooth, -1, dx, 1 - dx, scale=1 / 32) for dx in (1, 0))
    norm = cv2.magnitude(gx, gy)
    own, steep = norm[1:-1, 1:-1], (abs(gy) > abs(gx))[1:-1, 1:-1]
    before = np.where(steep, norm[:-2, 1:-1], norm[1:-1, :-2])
    after = np.where(steep, norm[2:, 1:-1], norm[1:-1, 2:])
    least = least_contrast / np.sqrt(2 * np.pi * (1 + sigma**2))  # for a step of blur 1
    y, x = np.nonzero((own > before) & (own >= after) & (own > least))
    return _tops(gx, gy, norm, y + 1, x + 1)


def _tops(gx: np.ndarray, gy: np.ndarray, norm: np.ndarray, y: np.ndarray, x: np.ndarray) -> Points:
    gx, gy = gx[y, x], gy[y, x]
    dx = (abs(gx) >= abs(gy)).astype(int)
    dy = 1 - dx
    before, peak, after = norm[y - dy, x - dx], norm[y, x], norm[y + dy, x + dx]
    shift = ((after - before) / (2 * np.maximum(2 * peak - before - after, 1e-6))).clip(-1, 1)
    return Points(x + shift * dx, y + shift * dy, np.arctan2(-gy, gx))


def _edge_drawing(image: np.ndarray, threshold: float, threads: int) -> np.ndarray:
    cv2.setNumThreads(threads)
    detector, options = cv2.ximgproc.createEdgeDrawing(), cv2.ximgproc.EdgeDrawing.Params()
    options.GradientThresholdValue = round(threshold)
    detector.setParams(options)
    detector.detectEdges(image)
    return detector.getEdgeImage()


def _scikit_image(image: np.ndarray, threshold: float, threads: int) -> np.ndarray:
    """Run on one thread whatever `threads` is: the library has no others."""
    return skimage.feature.canny(image, 1, LOW_OVER_HIGH * threshold, threshold, mode="nearest")


def _marked(mask: np.ndarray) -> Points:
    y, x = np.nonzero(mask)
    return Points(x, y)


CANNY = Detector("OpenCV blur + Canny", _canny, _marked)
DETECTORS = (
    Detector("edgefold", _edgefold, lambda table: Points(*map(table.get, Points._fields))),
    CANNY,
    Detector("Canny + NumPy parabola", _canny_with_parabola, lambda points: points),
    Detector("OpenCV EdgeDrawing", _edge_drawing, _marked),
    Detector("scikit-image Canny", _scikit_image, _marked),
)
