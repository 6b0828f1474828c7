"""The calls that bench.performance times."""

import timeit
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np

import edgefold as ef
from bench.edge_detectors import CANNY
from bench.edges import POINTS_PER_PIXEL, THRESHOLDS
from bench.orientation import _with_opencv as structure_tensor
from bench.photos import grey
from bench.timing import threshold_for, time_in_turns
from edgefold import _core

VGA, FULL_HD = (480, 640), (1080, 1920)
SHAPES = (VGA, FULL_HD, (2160, 3840), (4000, 6000), (10_000, 10_000))
SMALL_SIDE = 64
STREAM_FRAMES = 500

Call = Callable[[int], object]  # takes a number of threads


@dataclass(frozen=True)
class Frame:
    """A photograph at 1080p, and the contrast that gives 100,000 points in it."""

    image: np.ndarray
    colour: np.ndarray
    contrast: float

    @classmethod
    def of(cls, original: np.ndarray) -> "Frame":
        if original.ndim == 3:
            original = original[..., :3] if original.shape[2] > 2 else original[..., 0]
        if original.shape[0] > original.shape[1]:
            original = original.swapaxes(0, 1)
        original = mirrored(original, FULL_HD)
        image = grey(original)
        is_rgb = original.ndim == 3 and original.dtype == np.uint8
        return cls(image, original if is_rgb else np.dstack([image] * 3), _contrast_for(image))

    def canny(self, points: int) -> Callable[..., np.ndarray]:
        """Return blur + Canny, set to mark so many pixels. It takes colour too."""

        def mark(threshold: float, threads: int, image: np.ndarray = self.image) -> np.ndarray:
            plane = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image
            return CANNY.run(plane, threshold, threads)

        high = threshold_for(lambda t: np.count_nonzero(mark(t, 1)), points, *THRESHOLDS)
        return partial(mark, high)


class Ratios(NamedTuple):
    """Our time on one thread, and then over the peer's."""

    seconds: float
    one_thread: float
    two_threads: float
    avx2: float


def mirrored(image: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Crop to `shape`, or mirror up to it, which adds no edge."""
    image = image[: shape[0], : shape[1]]
    lacking = [(0, want - have) for want, have in zip(shape, image.shape, strict=False)]
    return np.ascontiguousarray(np.pad(image, lacking + [(0, 0)] * (image.ndim - 2), "symmetric"))


def detect(image: np.ndarray, threads: int = 1, linked: bool = False, **options: Any) -> object:
    """Read the results too, so that no work is left for later."""
    edges = ef.detect(image, threads=threads, **options)
    return edges.to_dict(), linked and len(edges.contours(threads=threads))


def beside(ours: Call, theirs: Call, rounds: int) -> Ratios:
    def peer(threads: int) -> object:
        cv2.setNumThreads(threads)
        return theirs(threads)

    calls = {"ours": partial(ours, 1), "AVX2": partial(_on_avx2, ours), "peer": partial(peer, 1)}
    one, avx2, their_one = time_in_turns(calls, rounds).values()
    calls = {"ours": partial(ours, 2), "peer": partial(peer, 2)}
    two, their_two = time_in_turns(calls, rounds).values()
    return Ratios(one, one / their_one, two / their_two, avx2 / their_one)


def default_calls(frame: Frame, rounds: int) -> dict[str, Ratios]:
    """Canny marks as many pixels as `detect` gives points."""
    timed = {}
    for kind, image in {"Grey": frame.image, "Colour": frame.colour}.items():
        for name, transfer in {kind: None, f"{kind}, sRGB": "srgb"}.items():
            mark = partial(frame.canny(len(ef.detect(image, transfer=transfer))), image=image)
            timed[name] = beside(partial(detect, image, transfer=transfer), mark, rounds)
    return timed


def equal_counts(frame: Frame, rounds: int) -> dict[str, Ratios]:
    mark = frame.canny(len(ef.detect(frame.image, min_contrast=frame.contrast)))
    ours = partial(detect, min_contrast=frame.contrast)

    def link(threads: int) -> object:
        return cv2.findContours(mark(threads), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)

    def field(method: Any, threads: int) -> object:
        found = ef.orientation(frame.image, method=method, threads=threads)
        return found.angle, found.coherence

    def tensor(_: int) -> object:
        return structure_tensor(frame.image)

    pairs: dict[str, tuple[Call, Call]] = {
        "`detect`": (partial(ours, frame.image), mark),
        "`detect` of float32": (partial(ours, frame.image.astype(np.float32)), mark),
        "`detect` + `contours`": (partial(ours, frame.image, linked=True), link),
        "Single `orientation`": (partial(field, "single"), tensor),
        "Adaptive `orientation`": (partial(field, "adaptive"), tensor),
    }
    return {name: beside(*pair, rounds) for name, pair in pairs.items()}


def sizes(frame: Frame, rounds: int) -> dict[tuple[int, int], float]:
    """Return seconds a pixel. Every size repeats one VGA crop, so points are as dense."""
    top, left = ((whole - part) // 2 for whole, part in zip(FULL_HD, VGA, strict=True))
    crop = mirrored(frame.image[top:, left:], VGA)
    ours = partial(detect, min_contrast=_contrast_for(crop))
    seconds = time_in_turns({str(s): partial(ours, mirrored(crop, s)) for s in SHAPES}, rounds)
    return {shape: seconds[str(shape)] / np.prod(shape) for shape in SHAPES}


def small_call(frame: Frame) -> float:
    """Return the median seconds of `detect` over crops from all over the frame."""
    tops, lefts = (range(0, side - SMALL_SIDE, 3 * SMALL_SIDE) for side in FULL_HD)
    crops = (mirrored(frame.image[y:, x:], (SMALL_SIDE, SMALL_SIDE)) for y in tops for x in lefts)
    calls = (partial(detect, crop, min_contrast=frame.contrast) for crop in crops)
    return float(np.median([min(timeit.repeat(call, number=1, repeat=20)) for call in calls]))


def latencies(frame: Frame) -> np.ndarray:
    """Return the seconds of each call in a stream, after the one that makes the buffers."""
    detector = ef.Detector(min_contrast=frame.contrast, threads=1)
    seconds = timeit.repeat(
        lambda: detector(frame.image).to_dict(), "gc.enable()", number=1, repeat=1 + STREAM_FRAMES
    )
    return np.array(seconds[1:])


def _on_avx2(call: Call) -> object:
    before = _core.active_isa()
    _core.cap_isa(min(before, _core.instruction_sets.index("avx2")))
    try:
        return call(1)
    finally:
        _core.cap_isa(before)


def _contrast_for(image: np.ndarray) -> float:
    wanted = round(POINTS_PER_PIXEL * image.shape[0] * image.shape[1])
    return threshold_for(lambda c: len(ef.detect(image, min_contrast=c)), wanted, *THRESHOLDS)
