"""``ridges``: its options, and the search in a whole image or in one tile."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edgefold import _core
from edgefold._edges.detect import settled_source
from edgefold._edges.search import join
from edgefold._edges.transfer import check_transfer
from edgefold._io import tiling
from edgefold._io.curves import Encoding
from edgefold._io.images import Image, ImageLike, usual_white
from edgefold._ridges.results import Ridges
from edgefold._run import checks

POLARITIES = ("both", "bright", "dark")

# A tile's working memory is about 15 bytes a pixel.
_TILES_WANTED = 15


def ridges(
    image: ImageLike,
    *,
    polarity: str = "both",
    widths: tuple[float, float] | None = None,
    blur: float | None = None,
    min_contrast: float | None = None,
    noise: float | None = None,
    transfer: str | None = None,
    mask: ArrayLike | None = None,
    threads: int | None = None,
) -> Ridges:
    """Find the centre lines of fibres, vessels, cracks and wires, and measure their widths.

    Crests on four octaves are linked into lines. The profile across a line is projected on a
    manifold of blurred bars with unequal sides, which gives its centre, width and blur.

    Parameters
    ----------
    image
        A path, or an array (H, W) or (H, W, 1|3|4) of any real dtype or bool. Colour is taken as
        luma. NaN, inf and the holes of a masked array are missing data.
    polarity
        "bright", "dark" or "both". The gap between two bright lines is a dark one.
    widths
        The least and the most width to report, in px. By default all, from under 1 to over 32.
    blur
        Sigma of the optics in px, if known. It settles the widths that are under two blurs.
    min_contrast
        The least contrast to report, in the image's units. The test against noise stays.
    noise
        Sigma of the pixel noise, in the image's units. By default it is estimated.
    transfer
        How values encode light, as for ``detect``. Widths are right only in light.
    mask
        (H, W), False where pixels are to count as missing. Its rim is no ridge.
    threads
        By default OpenMP's setting. The result does not depend on it.

    Examples
    --------
    >>> image = np.zeros((48, 64))
    >>> image[:, 30:36] = 1
    >>> found = ridges(image)
    >>> float(found.x.mean().round(1)), int(found.width.mean().round())
    (32.5, 6)
    """
    options = public_options(
        polarity=polarity,
        widths=widths,
        blur=blur,
        min_contrast=min_contrast,
        noise=noise,
        transfer=transfer,
    )
    request = checks.thread_request(threads)
    source = settled_source(image, transfer, mask)

    def search(statistics: _core.Statistics) -> Search:
        dtype = source.pixels.dtype
        return Search.of(source.shape, dtype, statistics, source.encoding, options, request)

    if tiling.is_large(source.shape):
        job = search(tiling.statistics_here(source, opponents=False)).job()
        return join(tiling.run_here(source, job))
    whole = source.read()
    return search(_core.measure_statistics(whole.tile())).within(whole, (-math.inf, math.inf) * 2)


def public_options(
    *,
    polarity: str = "both",
    widths: tuple[float, float] | None = None,
    blur: float | None = None,
    min_contrast: float | None = None,
    noise: float | None = None,
    transfer: str | None = None,
) -> dict[str, Any]:
    """The checked options that shape the result."""
    checks.choice("polarity", polarity, POLARITIES)
    check_transfer(transfer)
    return {
        "polarity": polarity,
        "widths": None if widths is None else _checked_widths(widths),
        "blur": checks.amount("blur", blur),
        "min_contrast": checks.amount("min_contrast", min_contrast),
        "noise": checks.amount("noise", noise),
        "transfer": transfer,
    }


def _checked_widths(widths: object) -> tuple[float, float]:
    pair = np.asarray(widths, object)
    if pair.shape != (2,) or np.asarray(widths).dtype.kind not in "uif":
        raise TypeError(f"widths must be two numbers, the least and the most, got {widths!r}")
    least, most = map(float, pair)
    if not 0 <= least < most:
        raise ValueError(f"widths must rise from 0 or more, got {widths!r}")
    return least, most


@dataclass(frozen=True)
class Search:
    """All that a tile needs to know of the whole image and the options. It pickles."""

    shape: tuple[int, int]
    statistics: _core.Statistics
    encoding: Encoding
    options: dict[str, Any]
    threads: int

    @classmethod
    def of(
        cls,
        shape: tuple[int, int],
        dtype: np.dtype[Any],
        statistics: _core.Statistics,
        encoding: Encoding,
        options: dict[str, Any],
        threads: int,
    ) -> "Search":
        if options["noise"] is not None:
            statistics.dictate_noise(options["noise"])
        encoding = replace(encoding, white=encoding.white or usual_white(dtype, statistics))
        return cls(
            shape, statistics, encoding, options | {"transfer": encoding.curve.option}, threads
        )

    def job(self) -> tiling.Job[Ridges]:
        return tiling.Job(self.in_tile, *tiling.cut(self.shape, _core.ridge_halo, _TILES_WANTED))

    def in_tile(self, image: Image, row: tiling.Span, column: tiling.Span) -> Ridges:
        return self.within(image, tiling.own_bounds(self.shape, row, column))

    def within(self, image: Image, bounds: Sequence[float]) -> Ridges:
        options, curve = self.options, self.encoding.curve
        columns = _core.find_ridges(
            image.tile(),
            self.statistics,
            options["polarity"] != "dark",
            options["polarity"] != "bright",
            options["widths"] or (0, math.inf),
            options["blur"],
            options["min_contrast"],
            curve.transfer(self.encoding.white or 1),
            self.threads,
            bounds,
        )
        return Ridges(
            **columns,
            noise=self.statistics.channel_noise(),
            shape=self.shape,
            _options=options,
            transfer=curve.name,
            transfer_reason=self.encoding.reason,
        )
