"""What `edgefold edges` does with a video's frames."""

import argparse
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefold._draw.overlay import draw_edges
from edgefold._edges.results import Edges
from edgefold._io.files import Picture
from edgefold._io.tables import Column, encode_csv
from edgefold.cli._edge_tables import SUMMARY, summary_row, table_columns
from edgefold.cli._options import detect_with
from edgefold.cli._summary import Row
from edgefold.cli._video import Add, Draw, Measured, VideoCommand

# Of white. A scale that followed each frame's own edges would flicker.
_OPAQUE_SHARE = 0.3


def edges_command(arguments: argparse.Namespace) -> VideoCommand:
    """A row for each frame, and a file of all the points."""
    if arguments.svg or arguments.geojson:
        raise ValueError("--svg and --geojson are for images, not for video")
    points = {"npz": _points_npz} if arguments.npz else {"csv": _points_csv}
    return VideoCommand(partial(_measure, arguments), SUMMARY, float, points)


def _measure(arguments: argparse.Namespace, picture: Picture) -> tuple[Edges, Sequence[Row], Draw]:
    def draw(canvas: NDArray[np.uint8], zoom: int) -> None:
        draw_edges(canvas, edges, _OPAQUE_SHARE * np.iinfo(picture.pixels.dtype).max, zoom=zoom)

    edges = detect_with(picture, arguments)
    return edges, [summary_row(edges)], draw


@contextmanager
def _points_csv(path: Path) -> Iterator[Add]:
    def add(measured: Measured) -> None:
        numbers = Column(np.full(len(measured.edges), measured.number), 0)
        text = encode_csv({"frame": numbers, **table_columns(measured.edges)})
        file.write(text.partition(b"\n")[2] if measured.number else text)

    with path.open("xb") as file:
        yield add


@contextmanager
def _points_npz(path: Path) -> Iterator[Add]:
    """An archive's members lie one after another, so each column waits in a file of its own."""
    spools: dict[str, tuple[np.dtype[Any], Any]] = {}

    def add(measured: Measured) -> None:
        numbers = np.full(len(measured.edges), measured.number, np.int32)
        for name, column in {"frame": numbers, **measured.edges.to_dict()}.items():
            if name not in spools:
                spool = opened.enter_context(tempfile.TemporaryFile(dir=path.parent))  # noqa: SIM115
                spools[name] = column.dtype, spool
            spools[name][1].write(column.tobytes())

    with ExitStack() as opened:
        yield add
        with zipfile.ZipFile(path, "x") as archive:
            for name, (dtype, spool) in spools.items():
                shape = (spool.tell() // dtype.itemsize,)
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member, spool:
                    header = {"descr": dtype.str, "fortran_order": False, "shape": shape}
                    np.lib.format.write_array_header_1_0(member, header)
                    spool.seek(0)
                    shutil.copyfileobj(spool, member)
