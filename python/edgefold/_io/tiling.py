"""How a large image is cut into tiles.

The cuts depend on the image's shape and the options alone, so results and their order are the same
whatever the chunks, workers or threads.
"""

import bisect
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeAlias, TypeVar

from edgefold import _core
from edgefold._io.images import Image, Source

# Up to here one process does an image whole, and spends no time on halos. Width counts because each
# thread holds some rows, and height because `detect` has places in fixed point.
MOST_WHOLE_PIXELS, MOST_WHOLE_SIDE = 64_000_000, 16384

# Smaller tiles than these would be mostly halo; larger ones gain little.
SMALLEST_SIDE, LARGEST_SIDE = 1536, 4096

T = TypeVar("T")


@dataclass(frozen=True)
class Span:
    """Along one axis, the pixels that a tile answers for, and those that it reads."""

    own: range
    read: slice

    def cells(self, step: int, origin: int = 0) -> slice:
        """Its own blocks of `step` px, in an array that begins at the pixel `origin`."""
        first = self.own.start // step - origin // step
        return slice(first, first + len(self.own[::step]))


@dataclass(frozen=True)
class Job(Generic[T]):
    """``work(pixels, row, column)`` for each pairing of a row and a column, in row-major order."""

    work: Callable[[Image, Span, Span], T]
    rows: Sequence[Span]
    columns: Sequence[Span]


# Does a job on each of the planes with these numbers.
SampleRunner: TypeAlias = Callable[[Job[Any], list[int]], Iterable[Iterable[Any]]]


def is_large(shape: tuple[int, int]) -> bool:
    return math.prod(shape) > MOST_WHOLE_PIXELS or max(shape) > MOST_WHOLE_SIDE


def cut(
    shape: tuple[int, int], halo: int, wanted: int, step: int = 1
) -> tuple[list[Span], list[Span]]:
    """The rows and columns of tiles, which meet at multiples of `step`.

    With its halo, a tile has about one part in `wanted` of the image. An image that is not large is
    cut too, for Dask's workers, if it has the pixels of four tiles.
    """
    side = max(shape)
    if is_large(shape) or math.prod(shape) >= 4 * SMALLEST_SIDE**2:
        side = math.isqrt(math.prod(shape) // wanted) - 2 * halo
        side = max(min(side, LARGEST_SIDE), SMALLEST_SIDE, 3 * halo)
    return spans(shape[0], side, halo, step), spans(shape[1], side, halo, step)


def spans(size: int, side: int, halo: int, step: int) -> list[Span]:
    """Nearly equal parts of an axis, of up to about `side`, which meet at multiples of `step`."""
    length = step * math.ceil(size / math.ceil(size / side) / step)
    return [
        Span(
            range(start, min(start + length, size)),
            slice(max(start - halo, 0), min(start + length + halo, size)),
        )
        for start in range(0, size, length)
    ]


def own_bounds(shape: tuple[int, int], row: Span, column: Span) -> list[float]:
    """Top, bottom, left and right of the places whose nearest pixel is a tile's own."""
    bounds = []
    for span, size in zip((row, column), shape, strict=True):
        bounds.append(span.own.start - 0.5 if span.own.start > 0 else -math.inf)
        bounds.append(span.own.stop - 0.5 if span.own.stop < size else math.inf)
    return bounds


def run_here(source: Source, job: Job[T]) -> Iterable[T]:
    """Do one tile at a time, as the results are asked for."""
    for row, column in itertools.product(job.rows, job.columns):
        yield job.work(source.read(row.read, column.read), row, column)


def statistics_here(source: Source, opponents: bool, kind: Any = _core.Sample) -> Any:
    starts = [range(0, size, SMALLEST_SIDE) for size in source.shape]
    (statistics,) = gather_statistics(
        source.shape, 1, starts, opponents, lambda job, _: [run_here(source, job)], kind
    )
    return statistics


def gather_statistics(
    shape: tuple[int, int],
    planes: int,
    starts: Sequence[Sequence[int]],
    opponents: bool,
    run: SampleRunner,
    kind: Any = _core.Sample,
) -> list[Any]:
    """``_core.measure_statistics`` of each plane, from chunks with these `starts` on each axis.

    With ``_core.NoiseSample`` as the `kind`, it is ``_core.measure_profile``.
    """
    found = {}
    for attempt in itertools.count():
        waiting = [plane for plane in range(planes) if plane not in found]
        lattice = _core.sample_lattice(*shape, attempt)
        if lattice is None or not waiting:
            break
        is_densest = _core.sample_lattice(*shape, attempt + 1) is None
        places = lattice.tops, lattice.lefts
        rows, columns = map(_around_cells, places, starts, shape)
        job = Job(partial(_sample_part, places, opponents, kind), rows, columns)
        for plane, parts in zip(waiting, run(job, waiting), strict=True):
            sample = kind()
            for part in parts:
                sample.merge(part)
            if is_densest or sample.is_enough():
                found[plane] = sample.statistics(lattice)
    return [found[plane] for plane in range(planes)]


def _around_cells(places: list[int], starts: Sequence[int], size: int) -> list[Span]:
    """A span for each chunk in which cells begin."""
    groups = [list(group) for _, group in itertools.groupby(places, partial(bisect.bisect, starts))]
    return [
        Span(range(first, last + 1), slice(first, min(last + _core.cell_side, size)))
        for first, last in ((group[0], group[-1]) for group in groups)
    ]


def _sample_part(
    places: tuple[list[int], list[int]],
    opponents: bool,
    kind: Any,
    image: Image,
    row: Span,
    column: Span,
) -> Any:
    tops, lefts = (
        along[bisect.bisect_left(along, span.own.start) : bisect.bisect_left(along, span.own.stop)]
        for along, span in zip(places, (row, column), strict=True)
    )
    sample = kind()
    sample.add(image.tile(), tops, lefts, opponents)
    return sample
