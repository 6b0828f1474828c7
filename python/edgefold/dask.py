"""edgefold's functions on chunked arrays, with the whole image's answer.

The work runs on Dask's current scheduler, such as that of a ``dask.distributed.Client``. Every
function first reads a sample of the image, for the noise and range that all tiles share.

Axes before the image's, such as OME-Zarr's time, channel and depth, are a stack, and each plane is
measured on its own. Lazy arrays keep those axes. Other results come in a NumPy array of objects
with that shape. A last axis of 1, 3 or 4 is colour.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from edgefold import _core, _public  # noqa: F401  # the second gives results their public names
from edgefold._edges.detect import Detector
from edgefold._edges.search import join
from edgefold._filtering.denoise import Denoising
from edgefold._filtering.filter import Filter
from edgefold._filtering.smooth_along import Smoothing
from edgefold._io import tiling
from edgefold._io.curves import Encoding, named
from edgefold._io.images import Image, Source, check_mask, check_pixels
from edgefold._io.tiling import Job, Span
from edgefold._io.volumes import Volume
from edgefold._orientation.field import PLANES
from edgefold._orientation.survey import Survey, public_options
from edgefold._orientation.survey3d import Survey3D, check_options
from edgefold._ridges import search as ridge_search
from edgefold._run import checks

try:
    import dask
    import dask.array as da
except ImportError as error:
    raise ImportError('edgefold.dask needs Dask: pip install "edgefold[dask]"') from error

__all__ = [
    "denoise",
    "detect",
    "detect_tiles",
    "orientation",
    "orientation3d",
    "orientation3d_arrays",
    "orientation_planes",
    "ridges",
    "smooth_along",
]

T = TypeVar("T")


def detect(image: Any, *, mask: Any = None, threads: int | None = 1, **options: Any) -> Any:
    """Compute ``ef.detect`` of a chunked image: the same ``Edges``, whatever the chunks.

    From 9 to 64 megapixels the points come in another order, since only Dask cuts such an image.

    Parameters
    ----------
    image
        A Dask, Zarr or xarray array, (..., H, W) or (..., H, W, 1|3|4).
    mask
        (H, W) or (..., H, W), False where pixels are to count as missing. It may have other chunks.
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
    chunked = _Chunked(image, mask)
    return _joined(chunked, _edge_tiles(chunked, threads, options))


def detect_tiles(image: Any, *, mask: Any = None, threads: int | None = 1, **options: Any) -> Any:
    """``detect`` as a list of ``dask.delayed`` ``Edges``, for more points than memory holds.

    Positions are in the whole image, and each point is in exactly one tile.
    """
    chunked = _Chunked(image, mask)
    return chunked.stacked(_edge_tiles(chunked, threads, options))


def _edge_tiles(
    chunked: "_Chunked", threads: int | None, options: dict[str, Any]
) -> list[list[Any]]:
    detector = Detector(threads=threads, **options)
    encoding = _encoding(detector.options["transfer"])
    return chunked.delay(
        [
            detector._search(chunked.shape, chunked.pixels.dtype, statistics, encoding).job()
            for statistics in chunked.statistics(opponents=True)
        ]
    )


def ridges(image: Any, *, mask: Any = None, threads: int | None = 1, **options: Any) -> Any:
    """Compute ``ef.ridges`` of a chunked image: the same ``Ridges``, whatever the chunks.

    The arguments are as for ``detect``, with the options of ``ef.ridges``.
    """
    chunked = _Chunked(image, mask)
    options = ridge_search.public_options(**options)
    encoding, request = _encoding(options["transfer"]), checks.thread_request(threads)
    search = partial(ridge_search.Search.of, chunked.shape, chunked.pixels.dtype)
    jobs = [
        search(statistics, encoding, options, request).job()
        for statistics in chunked.statistics(opponents=False)
    ]
    return _joined(chunked, chunked.delay(jobs))


def _encoding(transfer: str | None) -> Encoding:
    if transfer == "auto":
        raise ValueError(
            "a chunked image needs its transfer named; ef.detect(part, transfer='auto').transfer "
            "asks the edges of a part"
        )
    return Encoding(named(transfer), "given") if transfer else Encoding()


def _joined(chunked: "_Chunked", tiles: list[list[Any]]) -> Any:
    planes = dask.compute(*tiles)
    # Each part is let go once it is copied.
    return chunked.stacked(join(parts.pop(0) for _ in range(len(parts))) for parts in planes)


def orientation(image: Any, *, mask: Any = None, threads: int | None = 1, **options: Any) -> Any:
    """Compute ``ef.orientation`` of a chunked image: the same ``Field``, whatever the chunks.

    The arguments are as for ``detect``, with the options of ``ef.orientation``.
    """
    chunked = _Chunked(image, mask)
    surveys = _surveys(chunked, threads, options)
    planes = dask.compute(*chunked.delay([survey.job() for survey in surveys]))
    return chunked.stacked(map(Survey.join, surveys, planes))


def orientation_planes(
    image: Any, *, mask: Any = None, threads: int | None = 1, **options: Any
) -> dict[str, Any]:
    """``orientation`` as lazy Dask arrays, for planes larger than memory.

    The keys are ``angle``, ``coherence``, ``energy``, ``dominance`` and ``p_value``. Compute or
    store those you want in one call, and they share the work.
    """
    chunked = _Chunked(image, mask)
    surveys = _surveys(chunked, threads, options)
    jobs = [survey.job() for survey in surveys]
    planes = chunked.delay(jobs)
    return {
        name: chunked.lazy(
            [[getattr(field, name) for field in tiles] for tiles in planes],
            jobs[0],
            np.float32,
            step=surveys[0].options["step"],
        )
        for name in PLANES
    }


def _surveys(chunked: "_Chunked", threads: int | None, options: dict[str, Any]) -> list[Survey]:
    options = public_options(**options)
    request = checks.thread_request(threads)
    return [
        Survey(chunked.shape, statistics, options, request)
        for statistics in chunked.statistics(opponents=False)
    ]


def denoise(image: Any, *, mask: Any = None, threads: int | None = 1, **options: Any) -> Any:
    """``ef.denoise`` of a chunked image, as a lazy Dask array: the same bytes, whatever the chunks.

    The arguments are as for ``detect``, with the options of ``ef.denoise``.
    """
    chunked = _Chunked(image, mask)
    plan = Denoising.of(chunked._first, threads=threads, **options)
    profiles = chunked.statistics(plan.may_turn, _core.NoiseSample)
    return _filtered(chunked, [plan.filter(profile) for profile in profiles])


def smooth_along(image: Any, *, mask: Any = None, threads: int | None = 1, **options: Any) -> Any:
    """``ef.smooth_along`` of a chunked image, in the manner of ``denoise``."""
    chunked = _Chunked(image, mask)
    plan = Smoothing.of(chunked._first, threads=threads, **options)
    return _filtered(chunked, [plan.filter(each) for each in chunked.statistics(opponents=False)])


def _filtered(chunked: "_Chunked", filters: list[Filter]) -> Any:
    jobs, pixels = [each.job() for each in filters], chunked.pixels
    channels = chunked._first.shape[2:]
    result = chunked.lazy(chunked.delay(jobs), jobs[0], filters[0].dtype, channels=channels)
    if isinstance(da.utils.meta_from_array(pixels), np.ma.MaskedArray):
        return da.ma.masked_array(result, da.ma.getmaskarray(pixels).rechunk(result.chunks))
    return result


def orientation3d(volume: Any, *, mask: Any = None, threads: int | None = 1, **options: Any) -> Any:
    """Compute ``ef.orientation3d`` of a chunked volume: the same ``Field3D``, whatever the chunks.

    `volume` is (..., D, H, W), and `mask` that or (D, H, W). The other arguments are as for
    ``detect``, with the options of ``ef.orientation3d``.
    """
    surveys, boxes = _volume_boxes(volume, mask, threads, options)
    volumes = dask.compute(*(list(own) for own in boxes.reshape(len(surveys), -1)))
    fields = map(Survey3D.join, surveys, volumes)
    return np.fromiter(fields, object).reshape(boxes.shape[:-1])[()]


def orientation3d_arrays(
    volume: Any, *, mask: Any = None, threads: int | None = 1, **options: Any
) -> dict[str, Any]:
    """``orientation3d`` as lazy Dask arrays, for fields larger than memory.

    The keys are ``vector``, ``coherence`` and ``energy``. Compute or store those you want in one
    call, and they share the work.
    """
    (survey, *_), boxes = _volume_boxes(volume, mask, threads, options)
    sizes = [[len(span.own[:: survey.options["step"]]) for span in axis] for axis in survey.spans()]
    last_axes = {"vector": [[3]], "coherence": [], "energy": []}
    return {
        name: _from_tiles([box[n] for box in boxes.flat], boxes.shape[:-1], sizes + last, "f4")
        for n, (name, last) in enumerate(last_axes.items())
    }


def _volume_boxes(
    volume: Any, mask: Any, threads: int | None, options: dict[str, Any]
) -> tuple[list[Survey3D], Any]:
    """Each volume's survey, and the delayed results of its boxes, on an axis after the leading."""
    options, request = check_options(**options), checks.thread_request(threads)
    voxels = _chunked_array("volume", volume)
    leading = voxels.shape[:-3]
    if 0 in leading:
        raise ValueError(f"volume is empty: its shape is {voxels.shape}")
    if mask is not None:
        mask = _chunked_array("mask", mask)
        check_mask(mask, voxels.shape[-3:] if mask.ndim <= 3 else voxels.shape)
        mask = da.broadcast_to(mask, voxels.shape)
    surveys = [
        Survey3D.of(Volume.of(voxels[at], None if mask is None else mask[at]), options, request)
        for at in np.ndindex(leading)
    ]
    spans = surveys[0].spans()
    places = [dask.delayed(box, traverse=False) for box in itertools.product(*spans)]
    pieces = _cut(voxels, len(leading), spans)
    masks = [None] * len(pieces) if mask is None else _cut(mask, len(leading), spans)
    tasks = itertools.product([dask.delayed(survey.in_box) for survey in surveys], places)
    boxes = (
        work(piece, present, box)
        for (work, box), piece, present in zip(tasks, pieces, masks, strict=True)
    )
    return surveys, np.fromiter(boxes, object).reshape(*leading, -1)


class _Chunked:
    """A stack of images and its mask as checked Dask arrays, which runs the jobs of ``tiling``.

    Its lists have an item for each plane, in row-major order. A lone image is one plane.
    """

    def __init__(self, image: Any, mask: Any) -> None:
        self.pixels = _chunked_array("image", image)
        is_colour = self.pixels.ndim > 2 and self.pixels.shape[-1] in {1, 3, 4}
        self.leading: tuple[int, ...] = self.pixels.shape[: -3 if is_colour else -2]
        if 0 in self.leading:
            raise ValueError(f"image is empty: its shape is {self.pixels.shape}")
        self._first: Any = check_pixels(self.pixels[(0,) * len(self.leading)])
        self.shape: tuple[int, int] = self._first.shape[:2]
        self.mask = None
        if mask is not None:
            given, whole = _chunked_array("mask", mask), self.leading + self.shape
            check_mask(given, self.shape if given.ndim <= 2 else whole)
            self.mask = da.broadcast_to(given, whole)

    def statistics(self, opponents: bool, kind: Any = _core.Sample) -> list[Any]:
        starts = [list(itertools.accumulate(sizes)) for sizes in self._first.chunks[:2]]

        def run(job: Job[Any], planes: list[int]) -> Any:
            return dask.compute(*self.delay([job] * len(planes), planes))

        count = math.prod(self.leading)
        return tiling.gather_statistics(self.shape, count, starts, opponents, run, kind)

    def delay(self, jobs: Sequence[Job[Any]], planes: Iterable[int] = ()) -> list[list[Any]]:
        """The delayed tiles of each plane, or of those numbered. The jobs must be cut alike."""
        pixels = self._pieces(self.pixels, jobs[0])
        masks = np.full(pixels.shape, None)
        if self.mask is not None:
            masks = self._pieces(self.mask, jobs[0])
        places = [
            dask.delayed(place, traverse=False)
            for place in itertools.product(jobs[0].rows, jobs[0].columns)
        ]
        return [
            list(map(dask.delayed(partial(_run, job.work)), pixels[plane], masks[plane], places))
            for plane, job in zip(planes or range(len(pixels)), jobs, strict=True)
        ]

    def stacked(self, results: Iterable[Any]) -> Any:
        """The result of a lone image, or those of a stack as an array of objects."""
        return np.fromiter(results, object).reshape(self.leading)[()]

    def lazy(
        self,
        planes: list[list[Any]],
        job: Job[Any],
        dtype: Any,
        *,
        step: int = 1,
        channels: tuple[int, ...] = (),
    ) -> Any:
        """One array from delayed tiles, each an array of its own pixels at this `step`."""
        sizes = [[len(span.own[::step]) for span in spans] for spans in (job.rows, job.columns)]
        tiles = [tile for plane in planes for tile in plane]
        return _from_tiles(tiles, self.leading, [*sizes, *([size] for size in channels)], dtype)

    def _pieces(self, array: Any, job: Job[Any]) -> Any:
        """What each tile reads, as delayed arrays by plane and tile."""
        pieces = _cut(array, len(self.leading), (job.rows, job.columns))
        return pieces.reshape(math.prod(self.leading), -1)


def _chunked_array(name: str, data: Any) -> Any:
    array = da.asanyarray(data)
    if np.isnan(array.shape).any():
        raise ValueError(f"{name} has chunks of unknown size; call its compute_chunk_sizes()")
    return array


def _cut(array: Any, leading: int, spans: Sequence[Sequence[Span]]) -> Any:
    """Delayed blocks: one place on each leading axis, what a span reads on the next, all the rest.

    Cutting an axis at a time keeps the graph linear in the tiles.
    """
    for axis, along in enumerate(spans, leading):
        before = (slice(None),) * axis
        array = da.concatenate([array[(*before, span.read)] for span in along], axis=axis)
    sizes = [tuple(span.read.stop - span.read.start for span in along) for along in spans]
    array = array.rechunk(
        (*[1] * leading, *sizes, *array.shape[leading + len(spans) :]), method="tasks"
    )
    blocks = array.to_delayed().flat
    return np.fromiter((block[(0,) * leading] for block in blocks) if leading else blocks, object)


def _from_tiles(
    tiles: Sequence[Any], leading: tuple[int, ...], sizes: Sequence[Sequence[int]], dtype: Any
) -> Any:
    """One array from delayed ones in row-major order, which have these `sizes` along each axis."""
    blocks = np.empty((*leading, *map(len, sizes)), object)
    for tile, index in zip(tiles, np.ndindex(blocks.shape), strict=True):
        shape = [along[k] for along, k in zip(sizes, index[len(leading) :], strict=True)]
        blocks[index] = da.from_delayed(tile, shape, dtype)
    return da.block(blocks.tolist())


def _run(
    work: Callable[[Image, Span, Span], T], pixels: Any, mask: Any, place: tuple[Span, Span]
) -> T:
    row, column = place
    image = Source.of(pixels, mask, whole=False).read()
    return work(replace(image, top=row.read.start, left=column.read.start), row, column)
