"""`edgefold edges` on a video: frames stream through to its files, so memory stays flat."""

import argparse
import json
import math
import shutil
import tempfile
import time
import zipfile
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import edgefold
from edgefold._draw.overlay import MAX_ZOOM, draw_edges
from edgefold._edges.detect import first_curve_shown
from edgefold._io.curves import SRGB, Encoding
from edgefold._io.files import Picture
from edgefold._io.tables import Column, encode_csv
from edgefold._io.video import Frame, VideoWriter, read_video
from edgefold.cli._edge_tables import summary_row, table_columns
from edgefold.cli._errors import report
from edgefold.cli._inputs import Source
from edgefold.cli._options import detect_with, limited_zoom
from edgefold.cli._outputs import OutputFolder
from edgefold.cli._summary import Row, transfer_cells

_WIDEST_ZOOMED = 1280  # px; small frames are enlarged up to 720p
_LARGEST_ZOOMED = 3840 * 2160  # pixels; the encoder holds tens of frames
_WITNESSES, _WITNESS_STEP = 4, 20  # frames that are asked for the curve, and how far apart


class _Measured(NamedTuple):
    number: int
    frame: Frame
    edges: edgefold.Edges
    row: Row


Add = Callable[[_Measured], None]


def process_video(
    arguments: argparse.Namespace,
    source: Source,
    outputs: OutputFolder | None,
    call: Mapping[str, object],
) -> Generator[Row, None, None]:
    """Yield each frame's summary, put the files in place, and report the speed."""
    if arguments.svg or arguments.geojson:
        raise ValueError("--svg and --geojson are for images, not for video")
    if outputs and arguments.resume and outputs.finished(source.name, source.path, call):
        yield from _earlier_rows(Path(f"{arguments.output / source.name}.edges.frames.csv"))
        report(f"{source.path}: skipped, already done")
        return

    start, writers = time.perf_counter(), _writers(arguments, source.path)
    with ExitStack() as staging:
        paths = {}
        if outputs:
            paths = staging.enter_context(outputs.staging(source.name, source.path, [*writers]))
        encoding = _one_encoding(source.path, arguments)
        with ExitStack() as opened:
            adders = [opened.enter_context(writers[kind](path)) for kind, path in paths.items()]
            frames = opened.enter_context(closing(read_video(source.path, arguments.max_pixels)))
            results = edgefold.map(
                partial(_measure, arguments, encoding), enumerate(frames), threads=arguments.threads
            )
            for measured in opened.enter_context(closing(results)):
                for add in adders:
                    add(measured)
                yield measured.row
        count = measured.number + 1
        if outputs:
            details = {**call, "frames": count, "options": measured.edges.options}
            details |= transfer_cells(measured.edges)
            outputs.write(source.name, source.path, paths, details)
    seconds = time.perf_counter() - start
    report(
        f"{source.path}: {count} frames in {seconds:.1f} s, {count / seconds:.1f} frames a second"
    )


def _one_encoding(path: Path, arguments: argparse.Namespace) -> Encoding:
    """Settle the curve for the whole video from its start, so that sizes never jump."""
    seen: list[Encoding] = []

    def witnesses(frames: Iterator[Frame]) -> Iterator[Picture]:
        with suppress(ValueError):  # damage is reported when the frames are measured
            for frame in islice(frames, 0, _WITNESS_STEP * _WITNESSES, _WITNESS_STEP):
                seen.append(frame.picture.encoding)
                if not seen[-1].is_open or arguments.transfer not in (None, "auto"):
                    return
                yield frame.picture

    with closing(read_video(path, arguments.max_pixels)) as frames:
        shown = first_curve_shown(witnesses(frames))
    # One frame in colour makes a colour video, which may open with black.
    return max(seen, key=lambda encoding: encoding.curve == SRGB, default=Encoding()).settled(shown)


def _measure(
    arguments: argparse.Namespace, encoding: Encoding, numbered: tuple[int, Frame]
) -> _Measured:
    number, frame = numbered
    edges = detect_with(frame.picture.under(encoding), arguments)
    return _Measured(number, frame, edges, summary_row(edges))


def _writers(
    arguments: argparse.Namespace, source: Path
) -> dict[str, Callable[[Path], AbstractContextManager[Add]]]:
    points = {"npz": _points_npz} if arguments.npz else {"csv": _points_csv}
    overlay = {} if arguments.no_overlay else {"mp4": partial(_overlay, source, arguments.zoom)}
    return {"frames.csv": _frames_csv, **points, **overlay}


@contextmanager
def _frames_csv(path: Path) -> Iterator[Add]:
    def add(measured: _Measured) -> None:
        row = {"frame": measured.number, "time_s": round(measured.frame.time, 6), **measured.row}
        if measured.number == 0:
            print(*row, sep=",", file=file)
        cells = ("" if isinstance(v, float) and math.isnan(v) else v for v in row.values())
        print(*cells, sep=",", file=file)

    with path.open("x", encoding="ascii") as file:
        yield add


def _earlier_rows(path: Path) -> Iterator[Row]:
    with path.open(encoding="ascii") as file:
        names = file.readline().strip().split(",")
        for line in file:
            cells = (
                cell if cell[:1].isalpha() else json.loads(cell or "null")
                for cell in line.strip().split(",")
            )
            yield dict(zip(names, cells, strict=True))


@contextmanager
def _points_csv(path: Path) -> Iterator[Add]:
    def add(measured: _Measured) -> None:
        numbers = Column(np.full(len(measured.edges), measured.number), 0)
        text = encode_csv({"frame": numbers, **table_columns(measured.edges)})
        file.write(text.partition(b"\n")[2] if measured.number else text)

    with path.open("xb") as file:
        yield add


@contextmanager
def _points_npz(path: Path) -> Iterator[Add]:
    """An archive's members lie one after another, so each column waits in a file of its own."""
    spools: dict[str, tuple[np.dtype[Any], Any]] = {}

    def add(measured: _Measured) -> None:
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


@contextmanager
def _overlay(source: Path, wanted_zoom: int | None, path: Path) -> Iterator[Add]:
    def add(measured: _Measured) -> None:
        frame, edges = measured.frame, measured.edges
        zoom = wanted_zoom or min(MAX_ZOOM, max(1, _WIDEST_ZOOMED // max(edges.shape)))
        zoom, notes = limited_zoom(zoom, edges.shape, _LARGEST_ZOOMED)
        if notes and measured.number == 0:
            report(f"{source}: {notes[0]}")
        # Half of the green channel. A backdrop stretched to each frame's range would flicker.
        pixels = frame.picture.pixels
        green = pixels[..., 1] if pixels.ndim == 3 else pixels
        dimmed = (green >> (8 * green.itemsize - 7)).astype(np.uint8)
        rows = dimmed.repeat(3 * zoom, axis=1).repeat(zoom, axis=0)
        canvas = rows.reshape(len(rows), -1, 3)
        draw_edges(canvas, edges.x, edges.y, edges.direction, zoom=zoom)
        video.add(canvas, frame.time, frame.rate)

    with path.open("xb") as file, VideoWriter(file) as video:
        yield add
