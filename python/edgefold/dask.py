"""``detect`` and ``orientation`` on chunked arrays, with the whole image's answer.

The work runs on Dask's current scheduler, such as that of a ``dask.distributed.Client``. Every
function first reads a sample of the image, for the noise and range that all tiles share.
"""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from edgefold import _core
from edgefold._edges.detect import Detector
from edgefold._edges.results import Edges
from edgefold._edges.search import join
from edgefold._io import tiling
from edgefold._io.curves import Encoding, named
from edgefold._io.images import Image, Source, check_mask, check_pixels
from edgefold._io.tiling import Job, Span
from edgefold._orientation.field import Field
from edgefold._orientation.survey import Survey, public_options
from edgefold._run import checks

try:
    import dask
    import dask.array as da
except ImportError as error:
    raise ImportError('edgefold.dask needs Dask: pip install "edgefold[dask]"') from error

__all__ = ["detect", "detect_tiles", "orientation", "orientation_planes"]

T = TypeVar("T")


def detect(image: Any, *, mask: Any = None, threads: int | None = 1, **options: Any) -> Edges:
    """Compute ``ef.detect`` of a chunked image: the same bytes, whatever the chunks.

    Parameters
    ----------
    image
        A Dask, Zarr or xarray array, (H, W) or (H, W, 1|3|4).
    mask
        (H, W), False where pixels are to count as missing. It may have other chunks.
    threads
        For each task. Dask already runs a task on each core.
    **options
        Those of ``ef.detect``.

    Examples
    --------
    >>> image = da.concatenate([da.zeros((48, 32)), da.ones((48, 32))], axis=1)
    >>> float(detect(image).x.mean().round(2))
    31.5
    """
    parts = list(dask.compute(*detect_tiles(image, mask=mask, threads=threads, **options)))
    # Each part is let go once it is copied.
    return join(parts.pop(0) for _ in range(len(parts)))


def detect_tiles(
    image: Any, *, mask: Any = None, threads: int | None = 1, **options: Any
) -> list[Any]:
    """``detect`` as a ``dask.delayed`` ``Edges`` for each tile, for more points than memory holds.

    Positions are in the whole image, and each point is in exactly one tile.
    """
    detector = Detector(threads=threads, **options)
    transfer = detector.options["transfer"]
    if transfer == "auto":
        raise ValueError(
            "a chunked image needs its transfer named; ef.detect(part, transfer='auto').transfer "
            "asks the edges of a part"
        )
    encoding = Encoding(named(transfer), "given") if transfer else Encoding()
    chunked = _Chunked(image, mask)
    statistics = chunked.statistics(opponents=True)
    search = detector._search(chunked.shape, chunked.pixels.dtype, statistics, encoding)
    return chunked.delay(search.job())


def orientation(image: Any, *, mask: Any = None, threads: int | None = 1, **options: Any) -> Field:
    """Compute ``ef.orientation`` of a chunked image: the same bytes, whatever the chunks.

    The arguments are as for ``detect``, with the options of ``ef.orientation``.
    """
    survey, chunked = _survey(image, mask, threads, options)
    return survey.join(dask.compute(*chunked.delay(survey.job())))


def orientation_planes(
    image: Any, *, mask: Any = None, threads: int | None = 1, **options: Any
) -> dict[str, Any]:
    """``orientation`` as lazy Dask arrays, for planes larger than memory.

    The keys are ``angle``, ``coherence``, ``energy``, ``dominance`` and ``p_value``. Compute or
    store those you want in one call, and they share the work.
    """
    survey, chunked = _survey(image, mask, threads, options)
    job = survey.job()
    tiles = chunked.delay(job)

    def plane(name: str) -> Any:
        fields = iter(tiles)
        return da.block(
            [
                [
                    da.from_delayed(getattr(next(fields), name), survey.shape_of(row, column), "f4")
                    for column in job.columns
                ]
                for row in job.rows
            ]
        )

    return {name: plane(name) for name in ("angle", "coherence", "energy", "dominance", "p_value")}


def _survey(
    image: Any, mask: Any, threads: int | None, options: dict[str, Any]
) -> tuple[Survey, "_Chunked"]:
    options = public_options(**options)
    request = checks.thread_request(threads)
    chunked = _Chunked(image, mask)
    statistics = chunked.statistics(opponents=False)
    return Survey(chunked.shape, statistics, options, request), chunked


class _Chunked:
    """An image and its mask as checked Dask arrays, which runs the jobs of ``tiling``."""

    def __init__(self, image: Any, mask: Any) -> None:
        self.pixels = da.asanyarray(image)
        if np.isnan(self.pixels.shape).any():
            raise ValueError("image has chunks of unknown size; call its compute_chunk_sizes()")
        check_pixels(self.pixels)
        self.shape: tuple[int, int] = self.pixels.shape[:2]
        self.mask = None if mask is None else check_mask(da.asanyarray(mask), self.shape)

    def statistics(self, opponents: bool) -> _core.Statistics:
        starts = [list(itertools.accumulate(sizes)) for sizes in self.pixels.chunks[:2]]
        return tiling.gather_statistics(
            self.shape, starts, opponents, lambda job: dask.compute(*self.delay(job))
        )

    def delay(self, job: Job[Any]) -> list[Any]:
        pixels = _pieces(self.pixels, job)
        masks = itertools.repeat(None) if self.mask is None else _pieces(self.mask, job)
        task = dask.delayed(partial(_run, job.work))
        places = itertools.product(job.rows, job.columns)
        return [
            task(piece, mask, dask.delayed(place, traverse=False))
            for piece, mask, place in zip(pixels, masks, places, strict=False)
        ]


def _pieces(array: Any, job: Job[Any]) -> Iterable[Any]:
    """What each tile reads. Cutting an axis at a time keeps the graph linear in the tiles."""
    array = da.concatenate([array[row.read] for row in job.rows], axis=0)
    array = da.concatenate([array[:, column.read] for column in job.columns], axis=1)
    sizes = [
        tuple(span.read.stop - span.read.start for span in spans)
        for spans in (job.rows, job.columns)
    ]
    return list(array.rechunk((*sizes, *array.shape[2:]), method="tasks").to_delayed().flat)


def _run(
    work: Callable[[Image, Span, Span], T], pixels: Any, mask: Any, place: tuple[Span, Span]
) -> T:
    row, column = place
    image = Source.of(pixels, mask, whole=False).read()
    return work(replace(image, top=row.read.start, left=column.read.start), row, column)
