"""A command on a video: frames stream through to its files, so memory stays flat."""

import argparse
import json
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgefold._draw.overlay import MAX_ZOOM
from edgefold._edges.detect import first_curve_shown
from edgefold._edges.results import Edges
from edgefold._io.curves import SRGB, Encoding
from edgefold._io.files import Picture
from edgefold._io.video import Frame, VideoWriter, read_video
from edgefold._run.map import map as parallel_map
from edgefold.cli._batch import VideoRows
from edgefold.cli._errors import report
from edgefold.cli._inputs import Source
from edgefold.cli._options import limited_zoom
from edgefold.cli._outputs import OutputFolder
from edgefold.cli._summary import Row, transfer_cells

_WIDEST_ZOOMED = 1280  # px; small frames are enlarged up to 720p
_LARGEST_ZOOMED = 3840 * 2160  # pixels; the encoder holds tens of frames
_WITNESSES, _WITNESS_STEP = 4, 20  # frames that are asked for the curve, and how far apart


Draw = Callable[[NDArray[np.uint8], int], None]  # on a canvas, at a zoom


class Measured(NamedTuple):
    number: int
    frame: Frame
    edges: Edges
    rows: Sequence[Row]
    draw: Draw


Add = Callable[[Measured], None]
Writer = Callable[[Path], AbstractContextManager[Add]]


@dataclass(frozen=True)
class VideoCommand:
    """What a command does with each frame."""

    measure: Callable[[Picture], tuple[Edges, Sequence[Row], Draw]]
    columns: Sequence[str]  # of those rows
    number: type[float] | type[Decimal]  # of their fractions
    writers: Mapping[str, Writer]  # by extension, besides the table of frames and the overlay


def process_video(
    command: VideoCommand,
    arguments: argparse.Namespace,
    source: Source,
    outputs: OutputFolder | None,
    call: Mapping[str, object],
) -> VideoRows:
    """Yield each frame's rows, put the files in place, and report the speed."""
    if outputs and arguments.resume and outputs.finished(source.name, source.path, call):
        table = Path(f"{arguments.output / source.name}.{arguments.command}.frames.csv")
        yield from _earlier_rows(table, command.number)
        report(f"{source.path}: skipped, already done")
        return

    start = time.perf_counter()
    writers: dict[str, Writer] = {
        "frames.csv": partial(_frames_csv, command.columns),
        **command.writers,
    }
    if not arguments.no_overlay:
        writers["mp4"] = partial(_overlay, source.path, arguments.zoom)
    with ExitStack() as staging:
        paths = {}
        if outputs:
            paths = staging.enter_context(outputs.staging(source.name, source.path, [*writers]))
        encoding = _one_encoding(source.path, arguments)
        with ExitStack() as opened:
            adders = [opened.enter_context(writers[kind](path)) for kind, path in paths.items()]
            frames = opened.enter_context(closing(read_video(source.path, arguments.max_pixels)))
            results = parallel_map(
                partial(_measure, command, encoding), enumerate(frames), threads=arguments.threads
            )
            for measured in opened.enter_context(closing(results)):
                for add in adders:
                    add(measured)
                yield from ((measured.number, row) for row in measured.rows)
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


def _measure(command: VideoCommand, encoding: Encoding, numbered: tuple[int, Frame]) -> Measured:
    number, frame = numbered
    return Measured(number, frame, *command.measure(frame.picture.under(encoding)))


@contextmanager
def _frames_csv(columns: Sequence[str], path: Path) -> Iterator[Add]:
    def add(measured: Measured) -> None:
        for row in measured.rows:
            values = (row[column] for column in columns)
            cells = (
                "" if v is None or (isinstance(v, float) and math.isnan(v)) else v for v in values
            )
            print(measured.number, round(measured.frame.time, 6), *cells, sep=",", file=file)

    with path.open("x", encoding="ascii") as file:
        print("frame", "time_s", *columns, sep=",", file=file)
        yield add


def _earlier_rows(path: Path, number: Callable[[str], object]) -> Iterator[tuple[int, Row]]:
    with path.open(encoding="ascii") as file:
        names = file.readline().strip().split(",")
        for line in file:
            cells = [
                cell if cell[:1].isalpha() else json.loads(cell or "null", parse_float=number)
                for cell in line.strip().split(",")
            ]
            yield int(cells[0]), dict(zip(names, cells, strict=True))


@contextmanager
def _overlay(source: Path, wanted_zoom: int | None, path: Path) -> Iterator[Add]:
    def add(measured: Measured) -> None:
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
        measured.draw(canvas, zoom)
        video.add(canvas, frame.time, frame.rate)

    with path.open("xb") as file, VideoWriter(file) as video:
        yield add
