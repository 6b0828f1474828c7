"""The calls that bench.performance times."""

import timeit
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath
from typing import NamedTuple

import cv2
import numpy as np

import edgefold as ef
from bench.edge_detectors import CANNY
from bench.edges import POINTS_PER_PIXEL, THRESHOLDS
from bench.orientation import _with_opencv as structure_tensor
from bench.photos import grey
from bench.timing import threshold_for, time_in_turns
from edgefold import _core

THREADS = (1, 2)
VGA, FULL_HD = (480, 640), (1080, 1920)
SHAPES = (VGA, FULL_HD, (2160, 3840), (4000, 6000), (10_000, 10_000))
SMALL_SIDE = 64
STREAM_FRAMES = 500
VARIED_TASKS = ("detect", "single", "adaptive")


@dataclass(frozen=True)
class Frame:
    """A photograph at 1080p, and the thresholds that give each detector 100,000 points in it."""

    name: str
    image: np.ndarray
    colour: np.ndarray | None
    contrast: float
    points: int
    canny_threshold: float
    canny_points: int

    @classmethod
    def of(cls, name: str, original: np.ndarray) -> "Frame":
        if original.ndim == 3:
            original = original[..., :3] if original.shape[2] > 2 else original[..., 0]
        if original.shape[0] > original.shape[1]:
            original = original.swapaxes(0, 1)
        original = mirrored(original, FULL_HD)
        image = grey(original)
        colour = original if original.ndim == 3 and original.dtype == np.uint8 else None

        def marked(threshold: float) -> int:
            return np.count_nonzero(CANNY.run(image, threshold, 1))

        contrast = _contrast_for(image)
        points = len(ef.detect(image, min_contrast=contrast))
        high = threshold_for(marked, round(POINTS_PER_PIXEL * image.size), *THRESHOLDS)
        return cls(PurePath(name).stem, image, colour, contrast, points, high, marked(high))


class Comparison(NamedTuple):
    task: str
    photograph: str
    threads: int
    ours: float  # s
    theirs: float


class Size(NamedTuple):
    shape: tuple[int, int]
    points: int
    per_pixel: float  # s


def mirrored(image: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Crop to `shape`, or mirror up to it, which adds no edge."""
    image = image[: shape[0], : shape[1]]
    lacking = [(0, want - have) for want, have in zip(shape, image.shape, strict=False)]
    return np.ascontiguousarray(np.pad(image, lacking + [(0, 0)] * (image.ndim - 2), "symmetric"))


def run(task: str, image: np.ndarray, contrast: float, threads: int = 1) -> object:
    """Read the results too, so that no work is left for later."""
    if task in ("single", "adaptive"):
        field = ef.orientation(image, method=task, threads=threads)
        return field.angle, field.coherence
    edges = ef.detect(image, min_contrast=contrast, threads=threads)
    return edges.to_dict(), task == "detect + contours" and len(edges.contours())


def beside_opencv(frame: Frame, rounds: int) -> Iterator[Comparison]:
    peers = {
        "detect": "mark",
        "detect + contours": "link",
        "single": "tensor",
        "adaptive": "tensor",
    }
    for threads in THREADS:
        cv2.setNumThreads(threads)
        mark = partial(CANNY.run, frame.image, frame.canny_threshold, threads)
        calls = {task: partial(run, task, frame.image, frame.contrast, threads) for task in peers}
        calls["mark"], calls["link"] = mark, partial(_link, mark)
        calls["tensor"] = partial(structure_tensor, frame.image)
        seconds = time_in_turns(calls, rounds)
        for task, peer in peers.items():
            yield Comparison(task, frame.name, threads, seconds[task], seconds[peer])


def variants(frames: Sequence[Frame], rounds: int) -> dict[str, dict[str, float]]:
    """Return each variant's time over the plain call's, by task: the mean over the frames."""
    ratios: dict[str, dict[str, list[float]]] = {}
    for frame in frames:
        runners = _variants_of(frame)
        for task in VARIED_TASKS:
            seconds = time_in_turns({n: partial(r, task) for n, r in runners.items()}, rounds)
            plain = seconds.pop("plain")
            for name, taken in seconds.items():
                ratios.setdefault(name, {}).setdefault(task, []).append(taken / plain)
    return {n: {task: float(np.mean(r)) for task, r in row.items()} for n, row in ratios.items()}


def sizes(frame: Frame, rounds: int) -> Iterator[Size]:
    """Every size repeats one VGA crop, so that it has about as many points for each pixel."""
    top, left = ((whole - part) // 2 for whole, part in zip(FULL_HD, VGA, strict=True))
    crop = mirrored(frame.image[top:, left:], VGA)
    contrast = _contrast_for(crop)
    images = [mirrored(crop, shape) for shape in SHAPES]
    calls = {str(image.shape): partial(run, "detect", image, contrast) for image in images}
    for image, seconds in zip(images, time_in_turns(calls, rounds).values(), strict=True):
        yield Size(image.shape, len(ef.detect(image, min_contrast=contrast)), seconds / image.size)


def small_call(frame: Frame) -> float:
    """Return the median seconds of `detect` over crops from all over the frame."""
    tops, lefts = (range(0, side - SMALL_SIDE, 3 * SMALL_SIDE) for side in FULL_HD)
    crops = (mirrored(frame.image[y:, x:], (SMALL_SIDE, SMALL_SIDE)) for y in tops for x in lefts)
    calls = (partial(run, "detect", crop, frame.contrast) for crop in crops)
    return float(np.median([min(timeit.repeat(call, number=1, repeat=20)) for call in calls]))


def latencies(frame: Frame, threads: int) -> np.ndarray:
    """Return the seconds of each call in a stream, after the one that makes the buffers."""
    detector = ef.Detector(min_contrast=frame.contrast, threads=threads)
    seconds = timeit.repeat(
        lambda: detector(frame.image).to_dict(), "gc.enable()", number=1, repeat=1 + STREAM_FRAMES
    )
    return np.array(seconds[1:])


def _variants_of(frame: Frame) -> dict[str, Callable[[str], object]]:
    plain = partial(run, image=frame.image, contrast=frame.contrast)
    runners: dict[str, Callable[[str], object]] = {"plain": plain}
    if ef.runtime()["instruction_set"] == "avx512":
        runners["AVX2"] = partial(_on_avx2, plain)
    runners["uint16"] = partial(
        run, image=frame.image.astype(np.uint16) * 257, contrast=257 * frame.contrast
    )
    runners["float32"] = partial(plain, image=frame.image.astype(np.float32))
    if frame.colour is not None:
        runners["8-bit RGB"] = partial(
            run, image=frame.colour, contrast=_contrast_for(frame.colour)
        )
    return runners | {"two threads": partial(plain, threads=2)}


def _on_avx2(runner: Callable[[str], object], task: str) -> object:
    before = _core.active_isa()
    _core.cap_isa(_core.instruction_sets.index("avx2"))
    try:
        return runner(task)
    finally:
        _core.cap_isa(before)


def _link(mark: Callable[[], np.ndarray]) -> object:
    return cv2.findContours(mark(), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)


def _contrast_for(image: np.ndarray) -> float:
    wanted = round(POINTS_PER_PIXEL * image.shape[0] * image.shape[1])
    return threshold_for(lambda c: len(ef.detect(image, min_contrast=c)), wanted, *THRESHOLDS)
