"""Contours as SVG and GeoJSON text."""

import os
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from edgefold._io.tables import Column, encode_csv
from edgefold._io.writing import replacing

_DECIMALS = 4

# Where (0, 0) lies in the top-left pixel -> what that adds to our coordinates.
ORIGINS = {"centre": 0.0, "corner": 0.5}


def origin_shift(origin: str) -> float:
    if origin not in ORIGINS:
        raise ValueError(f"origin must be 'centre' or 'corner', got {origin!r}")
    return ORIGINS[origin]


def paths(
    x: NDArray[np.float64],
    y: NDArray[np.float64],
    offsets: NDArray[np.int64],
    are_closed: NDArray[np.bool_],
) -> Iterator[tuple[str, bool]]:
    """For each contour, an "x,y" line for each point, and whether it is closed."""
    table = encode_csv({"x": Column(x, _DECIMALS), "y": Column(y, _DECIMALS)})
    breaks = np.flatnonzero(np.frombuffer(table, np.uint8) == ord("\n"))[offsets]
    for (start, end), closed in zip(pairwise(breaks.tolist()), are_closed.tolist(), strict=True):
        yield table[start + 1 : end].decode(), closed


def svg(contours: Iterable[tuple[str, bool]], shape: tuple[int, int]) -> str:
    height, width = shape
    # Pixel centres are whole numbers, so the image's corner is at -0.5.
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="-0.5 -0.5 {width} {height}" fill="none" stroke="red" stroke-width="0.5" '
        'stroke-linecap="round" stroke-linejoin="round">'
    )
    elements = (
        '<path d="M{}{}"/>'.format(lines.replace("\n", " "), "Z" * (closed or "\n" not in lines))
        for lines, closed in contours
    )
    return "\n".join([head, *elements, "</svg>\n"])


def geojson(contours: Iterable[tuple[str, bool]], origin: str) -> str:
    features = []
    for lines, closed in contours:
        first, more, _ = lines.partition("\n")
        places = "[" + lines.replace("\n", "],[") + "]" + f",[{first}]" * closed
        kind, coordinates = ("LineString", f"[{places}]") if more else ("Point", places)
        features.append(
            f'{{"type":"Feature","properties":{{"closed":{str(closed).lower()}}},'
            f'"geometry":{{"type":"{kind}","coordinates":{coordinates}}}}}'
        )
    # RFC 7946, section 6.1, allows members of our own.
    head = f'{{"type":"FeatureCollection","pixel_origin":"{origin}","features":[\n'
    return head + ",\n".join(features) + "\n]}\n"


def deliver(text: str, path: str | os.PathLike[str] | None) -> str:
    if path is not None:
        with replacing(path) as file:
            file.write(text.encode())
    return text
