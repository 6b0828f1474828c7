"""What the commands that write filtered images share."""

import argparse
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from numpy.typing import NDArray

from edgefold._edges.detect import settled_source
from edgefold._io.curves import Encoding
from edgefold._io.files import Picture
from edgefold._io.saving import as_png, as_tiff, fits_png
from edgefold.cli._batch import Result
from edgefold.cli._options import add_batch_arguments


def add_filter_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of a batch, and --float."""
    add_batch_arguments(parser)
    parser.set_defaults(transfer=None)  # the planes of a stack get one curve, as in `edges`
    parser.add_argument(
        "--float",
        dest="dtype",
        action="store_const",
        const="float32",
        help="write 32-bit floats, which keep fractions of a level (default: the input's depth)",
    )


def filtered(
    original: Picture, pixels: NDArray[Any], row: Mapping[str, float], options: Mapping[str, object]
) -> Result:
    """Return the result of a filter that made `pixels`, with `row` after their size."""

    def copy() -> Picture:
        """It is to be measured under the original's curve, though its edges may tell less."""
        encoding = settled_source(original).encoding
        if pixels.dtype != original.pixels.dtype:  # floats have no white but their values
            encoding = Encoding(encoding.curve, encoding.reason)
        return Picture(pixels, encoding)

    extension, encode = ("png", as_png) if fits_png(pixels) else ("tif", as_tiff)
    rows = [{"width": pixels.shape[1], "height": pixels.shape[0], **row}]
    return Result(rows, options, {extension: partial(_encoded, encode, copy)}, plane=copy)


def _encoded(encode: Callable[[Picture], bytes], copy: Callable[[], Picture]) -> bytes:
    return encode(copy())
