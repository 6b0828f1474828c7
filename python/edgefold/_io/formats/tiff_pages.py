"""Which of a TIFF's pages are its pictures, and whether all of them are there."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from numpy.typing import NDArray
from tifffile import TiffFile, TiffPage, TiffPageSeries

from edgefold import _core
from edgefold._run import checks

RAW_PHOTO = "it is a camera's raw photo; develop it, and save it as a linear 16-bit TIFF"

# tifffile's names for the pictures that a slide scanner stores beside the slide.
_BESIDE_A_SLIDE = {"thumbnail", "label", "macro", "map"}
_PADDING = 16  # bytes that a writer may leave after its last pixel


class Page(NamedTuple):
    """A picture's tags, and a way to its samples."""

    tags: TiffPage
    load: Callable[[], NDArray[Any]]
    axes: str = ""  # of its series, in tifffile's letters


def pictures(tiff: TiffFile) -> tuple[dict[int, Page], bool]:
    """Return the pictures by their number in the file, and whether later ones were cut off."""
    pages = [page.aspage() for page in tiff.pages]
    if not pages:
        return {}, False
    if pages[0].is_dng or _is_canon_raw(tiff):
        raise ValueError(RAW_PHOTO)
    is_cut = _points_to_a_lost_page(tiff)
    series = [] if is_cut else tiff.series
    axes = series[0].axes if series else ""
    if len(pages) == 1 and (count := _count_under_one_header(tiff, pages[0], series)) > 1:
        tags = pages[0]
        present = min(count, (tiff.filehandle.size - tags.dataoffsets[0]) // tags.nbytes)
        stack = {n: Page(tags, partial(_load_next, tags, n), axes) for n in range(present)}
        return stack, present < count

    lesser = {page.offset for part in _lesser(series) for page in part.pages if page}
    found = {}
    for number, page in enumerate(pages):
        # In TIFF/EP, as most raw photos are, a thumbnail comes first and its picture is a SubIFD.
        versions = [page, *(page.pages or ())] if page.is_reduced else [page]
        for tags in (version.aspage() for version in versions):
            if not (tags.is_reduced or tags.is_mask or tags.offset in lesser):
                found[number] = Page(tags, partial(_load, tags), axes)
                break
    if not found and not pages[0].subifds:  # a level that was taken out of its pyramid
        found[0] = Page(pages[0], partial(_load, pages[0]), axes)
    return found, is_cut


def _lesser(all_series: list[TiffPageSeries]) -> Iterator[TiffPageSeries]:
    """Yield the lower levels of pyramids, and a slide's thumbnail, label and overview."""
    for series in all_series:
        # In a plain file, tifffile takes any page of half the size for a level. Levels are tiled.
        if series.kind != "generic" or series.keyframe.is_tiled:
            yield from series.levels[1:]
        if series.kind != "shaped" and series.name.lower() in _BESIDE_A_SLIDE:
            yield series


def _is_canon_raw(tiff: TiffFile) -> bool:
    """A CR2 file starts with a preview that is not marked as one."""
    tiff.filehandle.seek(8)
    return tiff.filehandle.read(4) == b"CR\2\0"


def _points_to_a_lost_page(tiff: TiffFile) -> bool:
    """Tell whether the last page points to another. tifffile only logs that, and stops there."""
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    return any(tiff.filehandle.read(tiff.tiff.offsetsize))


def _count_under_one_header(tiff: TiffFile, page: TiffPage, series: list[TiffPageSeries]) -> int:
    """ImageJ's stacks over 4 GB, and MetaMorph's, have their pages one after another."""
    if not page.is_final or page.is_ome:  # whose ImageJ description is of a whole set of files
        return 1
    if series and series[0].is_truncated:
        return series[0].size // page.size
    # tifffile drops ImageJ's description if the file is too short for it. So it is for a page that
    # another program took out of a stack, but that has no pixels of a second page after its own.
    start = page.dataoffsets[0]
    goes_on = page.offset < start and tiff.filehandle.size > start + page.nbytes + _PADDING
    is_dropped = not series or series[0].kind != "imagej"
    return int((tiff.imagej_metadata or {}).get("images", 1)) if goes_on and is_dropped else 1


def _load(page: TiffPage) -> NDArray[Any]:
    """Keep tifffile's own threads within this call's share of the cores."""
    threads = _core.thread_count(checks.thread_request(None))
    return page.asarray(maxworkers=max(1, min(threads, page.maxworkers)))


def _load_next(first: TiffPage, number: int) -> NDArray[Any]:
    assert first.dtype
    tiff, start = first.parent, first.dataoffsets[0] + number * first.nbytes
    tiff.filehandle.seek(start)
    return tiff.filehandle.read_array(tiff.byteorder + first.dtype.char, first.size)
