"""``detect`` and ``Detector``."""

import functools
import math
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edgefold import _core
from edgefold._edges.manifolds import check_step_manifold
from edgefold._edges.results import Edges
from edgefold._edges.search import Search, join
from edgefold._edges.transfer import check_transfer, curve_shown, with_option
from edgefold._io import tiling
from edgefold._io.curves import Curve, Encoding
from edgefold._io.images import ImageLike, Source, usual_white
from edgefold._manifold.manifold import Manifold
from edgefold._run import checks
from edgefold._run.forks import PerProcess

SCALES = (1, 2, 4)

# Fresh pages would cost detect() a third of its time, so each thread keeps its buffers, unless an
# unusually large image has grown them past this.
_MOST_KEPT_BYTES = 64 << 20
_one_shot = threading.local()

# A thread's rows of a tile take a few MB, which this keeps small beside a large image.
_LEAST_PIXELS_PER_THREAD = 16_000_000


class Detector:
    """``detect`` for a stream of frames: it takes the options once and keeps its buffers.

    Frames may differ in size and dtype. Each result depends on its own frame alone. Threads that
    share a detector take turns.
    """

    def __init__(
        self,
        *,
        min_contrast: float | None = None,
        noise: float | None = None,
        scale: int = 1,
        transfer: str | None = None,
        manifold: Manifold | None = None,
        mask: ArrayLike | None = None,
        threads: int | None = None,
    ) -> None:
        if isinstance(scale, bool) or scale not in SCALES:
            raise ValueError(f"scale must be 1, 2 or 4, got {scale!r}")
        check_transfer(transfer)
        self._options: dict[str, Any] = {
            "min_contrast": checks.amount("min_contrast", min_contrast),
            "noise": checks.amount("noise", noise),
            "scale": int(scale),
            "transfer": transfer,
        }
        if manifold is not None:
            check_step_manifold(manifold, scale)
            self._options["manifold"] = manifold
        self._mask = mask
        self._floor: Callable[[_core.Statistics], float] | None = None
        self._threads = checks.thread_request(threads)
        self._workplace = PerProcess(lambda: (threading.Lock(), _core.Detector()))

    @property
    def options(self) -> dict[str, Any]:
        """The options that shape the result, other than the mask."""
        return dict(self._options)

    def __repr__(self) -> str:
        return f"Detector({', '.join(f'{k}={v!r}' for k, v in self._options.items())})"

    def __reduce__(self) -> tuple[Any, ...]:
        threads = self._threads or None
        return functools.partial(Detector, **self._options, mask=self._mask, threads=threads), ()

    def __call__(self, frame: ImageLike) -> Edges:
        turn, buffers = self._workplace.get()
        with turn:
            return self._run(frame, buffers)

    def _run(self, frame: ImageLike, buffers: _core.Detector) -> Edges:
        source = with_option(Source.of(frame, self._mask), self._options["transfer"])
        return self._measure(_settled(source, buffers), buffers)

    def _measure(self, source: Source, buffers: _core.Detector) -> Edges:
        shape, dtype = source.shape, source.pixels.dtype
        if not tiling.is_large(shape):
            image = source.read()
            statistics = _core.measure_statistics(image.tile(), opponents=True)
            return self._search(shape, dtype, statistics, source.encoding).in_whole(image, buffers)
        statistics = tiling.statistics_here(source, opponents=True)
        search = self._search(shape, dtype, statistics, source.encoding)
        affordable = max(math.prod(shape) // _LEAST_PIXELS_PER_THREAD, 4)
        search = replace(search, threads=min(_core.thread_count(self._threads), affordable))
        return join(tiling.run_here(source, search.job(buffers)))

    def _search(
        self,
        shape: tuple[int, int],
        dtype: np.dtype[Any],
        statistics: _core.Statistics,
        encoding: Encoding,
    ) -> Search:
        options = self.options
        options["transfer"] = encoding.curve.option
        if options["noise"] is not None:
            statistics.dictate_noise(options["noise"])
        if options["min_contrast"] is None and self._floor:
            options["min_contrast"] = self._floor(statistics)
        encoding = replace(encoding, white=encoding.white or usual_white(dtype, statistics))
        return Search(shape, statistics, encoding, options, self._threads)


def detect(
    image: ImageLike,
    *,
    min_contrast: float | None = None,
    noise: float | None = None,
    scale: int = 1,
    transfer: str | None = None,
    manifold: Manifold | None = None,
    mask: ArrayLike | None = None,
    threads: int | None = None,
) -> Edges:
    """Find an image's edges and measure each to a fraction of a pixel.

    Peaks of the gradient are the candidates. The 8 x 8 patch around each is projected on a local
    PCA of blurred, curved steps (Huggins and Zucker), whose charts give the parameters.

    Parameters
    ----------
    image
        A path, or an array (H, W) or (H, W, 1|3|4) of any real dtype or bool. NaN, inf and the
        holes of a masked array are missing data.
    min_contrast
        The least contrast to report, in the image's units. It replaces the default, which is 5% of
        the range nearby; the test against noise stays.
    noise
        Sigma of the pixel noise, in the image's units. By default it is estimated.
    scale
        2 or 4 ignores detail finer than that many pixels.
    transfer
        How values encode light: "linear", "srgb", "bt709", "pq", "hlg", or a power such as
        "gamma2.2". By default an array is linear, and a file is as it declares. For a file that
        does not, or an array with "auto", clean edges decide between linear and sRGB; if they
        cannot, 8-bit colour is sRGB and the rest is linear. Thresholds and contrast stay in stored
        units.
    manifold
        Your own step edges, to measure the points with. It must be normalised, have a window, and
        be labelled with direction, position and blur, as ``ef.models.Step`` is. The default is
        ``Manifold.builtin("edges")``.
    mask
        (H, W), False where pixels are to count as missing. Its rim is no edge.
    threads
        By default OpenMP's setting. The result does not depend on it.

    Examples
    --------
    >>> image = np.zeros((48, 64))
    >>> image[:, 32:] = 1
    >>> float(detect(image).x.mean().round(2))
    31.5
    """
    detector = Detector(
        min_contrast=min_contrast,
        noise=noise,
        scale=scale,
        transfer=transfer,
        manifold=manifold,
        mask=mask,
        threads=threads,
    )
    with _threads_buffers() as buffers:
        return detector._run(image, buffers)


def detect_with_floor(
    image: ImageLike, floor: Callable[[_core.Statistics], float], **options: Any
) -> Edges:
    """`detect`, with a default `min_contrast` that is a function of the image's statistics."""
    detector = Detector(**options)
    detector._floor = floor
    with _threads_buffers() as buffers:
        return detector._run(image, buffers)


def settled_source(
    image: ImageLike, transfer: str | None = None, mask: ArrayLike | None = None
) -> Source:
    """An image under the curve that `detect` would use for it."""
    with _threads_buffers() as buffers:
        return _settled(with_option(Source.of(image, mask), transfer), buffers)


def first_curve_shown(images: Iterable[ImageLike]) -> Curve | None:
    """Ask the edges of these views of one scene in turn."""
    encodings = (settled_source(image).encoding for image in images)
    return next((encoding.curve for encoding in encodings if encoding.reason == "edges"), None)


def _settled(source: Source, buffers: _core.Detector) -> Source:
    def find(sample: Source, contrast: float) -> Edges:
        return Detector(min_contrast=contrast, threads=1)._measure(sample, buffers)

    if not source.encoding.is_open:
        return source
    return source.under(source.encoding.settled(curve_shown(source, find)))


@contextmanager
def _threads_buffers() -> Iterator[_core.Detector]:
    buffers = vars(_one_shot).pop("buffers", None) or _core.Detector()
    yield buffers
    if buffers.bytes() <= _MOST_KEPT_BYTES:
        _one_shot.buffers = buffers
