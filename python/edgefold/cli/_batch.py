"""The loop that every command on image files shares.

A command supplies one function, from a `Picture` to a `Result`. Finding and reading the inputs,
writing the outputs, the summary, errors and the exit status are done here. Several threads call
that function at once, so it leaves `threads=` at its default, which is its share of the cores.
"""

import argparse
import errno
import itertools
import os
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from edgefold._io.files import ImageFile, Picture, open_image
from edgefold._run.map import map as parallel_map
from edgefold.cli._errors import Exit, UsageError, describe, report
from edgefold.cli._inputs import Source, find_inputs
from edgefold.cli._jobs import FILE_ERRORS, Job, Opener, OpenSource, PixelBudget, jobs
from edgefold.cli._outputs import OutputFolder, stamp
from edgefold.cli._progress import progress
from edgefold.cli._stacks import StackOutput, needs_stack
from edgefold.cli._summary import FAIL, VERDICT, Row, Summary

# Arguments that may differ between a run and its resumption.
_WITHOUT_EFFECT = {"command", "inputs", "output", "threads", "max_pixels", "resume"}


@dataclass(frozen=True)
class Result:
    """What a command made of one picture."""

    rows: Sequence[Row]  # for the summary
    options: Mapping[str, object]  # for the record; JSON values
    files: Mapping[str, Callable[[], bytes]]  # by extension; called only with -o
    details: Mapping[str, object] = field(default_factory=dict)  # more for the record
    notes: Sequence[str] = ()  # for standard error
    plane: Callable[[], Picture] | None = None  # stands in for `files` where the output is a stack


Process = Callable[[Picture], Result]
# Takes a video, where to write, and what its record must hold to be resumed. Yields rows, each with
# its frame's number.
VideoRows = Generator[tuple[int, Row], None, None]
ProcessVideo = Callable[[Source, OutputFolder | None, Mapping[str, object]], VideoRows]


def run_batch(
    arguments: argparse.Namespace,
    columns: Sequence[str],
    process: Process,
    video: ProcessVideo | None = None,
    stacks: bool = False,
    opener: Callable[..., AbstractContextManager[ImageFile]] = open_image,
) -> Exit:
    """Apply `process` to every plane of every input, and print `columns` of its rows.

    With `stacks`, the planes of one input are written as one file.
    """
    if arguments.resume and arguments.output is None:
        raise UsageError("--resume needs -o DIR, whose records tell what is done")
    inputs = find_inputs(arguments.inputs)
    outputs = _output_folder(arguments, inputs.sources)
    if inputs.passed_over:
        report(f"passed over {inputs.passed_over} file(s) with no image extension")
    for message in inputs.failures:
        report(message)

    batch = _Batch(
        arguments,
        process,
        outputs,
        Summary(columns),
        stacks,
        partial(opener, max_pixels=arguments.max_pixels),
    )
    for are_videos, sources in itertools.groupby(inputs.sources, lambda source: source.is_video):
        if batch.disk_is_full:
            break
        if are_videos and video:
            batch.run_videos(list(sources), video)
        else:
            batch.run(list(sources))
    if batch.disk_is_full:
        report("stopped: the disk is full; make room, and run again with --resume")
    if batch.skipped:
        report(f"skipped {batch.skipped} image(s) already done")
    if batch.failed or inputs.failures:
        return Exit.SOME_FAILED
    return Exit.OUT_OF_TOLERANCE if batch.rejected else Exit.DONE


def _output_folder(arguments: argparse.Namespace, sources: Sequence[Source]) -> OutputFolder | None:
    if arguments.output is None:
        return None
    try:
        arguments.output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot make the output folder {describe(error)}") from error
    return OutputFolder(arguments.output, arguments.command, (source.path for source in sources))


@dataclass(frozen=True)
class _Finished:
    """A plane that waits for its turn to be written."""

    summary: Sequence[str]
    files: Mapping[str, bytes] | None = None  # None if an earlier run wrote them
    details: Mapping[str, object] = field(default_factory=dict)
    notes: Sequence[str] = ()
    plane: Picture | None = None  # of a stack


class _Batch:
    """Threads decode, measure and encode. The caller's thread writes, in the inputs' order."""

    def __init__(
        self,
        arguments: argparse.Namespace,
        process: Process,
        outputs: OutputFolder | None,
        summary: Summary,
        stacks: bool,
        opener: Opener,
    ) -> None:
        self._arguments = arguments
        self._process = process
        self._outputs = outputs
        self._summary = summary
        self._opener = opener
        self._stacks = stacks and outputs is not None
        self._stack: StackOutput | None = None  # that is being written
        self._finds_curve = getattr(arguments, "transfer", "") in (None, "auto")
        self._budget = PixelBudget()
        self._settings = {
            name: [os.path.abspath(value), stamp(value)] if isinstance(value, Path) else value
            for name, value in vars(arguments).items()
            if name not in _WITHOUT_EFFECT
        }
        self.disk_is_full = False
        self.failed = False
        self.rejected = False
        self.skipped = 0

    def run(self, sources: Sequence[Source]) -> None:
        opened: set[OpenSource] = set()
        planes = jobs(sources, self._opener, opened)
        outcomes = parallel_map(self._attempt, planes, threads=self._arguments.threads)
        try:
            with closing(outcomes), progress(len(sources)) as advance:
                for job, outcome in outcomes:
                    if outcome is not None and not job.input.failed:
                        self._deliver(job, outcome)
                    del outcome  # the next plane can have its memory
                    if self.disk_is_full:
                        return
                    advance(1 / job.input.pages)
                    if job.page == job.input.pages - 1:
                        self._close_stack()
                        job.input.close()
                        opened.remove(job.input)
        finally:
            self._close_stack()
            for file in opened:
                file.close()

    def run_videos(self, sources: Sequence[Source], video: ProcessVideo) -> None:
        """A video's rows are printed as they come, and its files appear at its end."""
        for source in sources:
            call = {"source_stamp": stamp(source.path), "arguments": self._settings}
            with closing(video(source, self._outputs, call)) as rows:
                for frame, row in self._until_failure(source.path, rows):
                    self.rejected |= row.get(VERDICT) == FAIL
                    self._summary.add(source.path, frame, row)
            if self.disk_is_full:
                return

    def _until_failure(self, path: Path, rows: VideoRows) -> Iterator[tuple[int, Row]]:
        try:
            yield from rows
        except (*FILE_ERRORS, ImportError) as error:
            self._report(path, error)

    def _attempt(self, job: Job) -> tuple[Job, _Finished | Exception | None]:
        try:
            return job, None if job.input.failed else self._work(job)
        except FILE_ERRORS as error:
            return job, error.with_traceback(None)  # whose frames would hold the pixels

    def _work(self, job: Job) -> _Finished:
        plane, path = job.input.header().planes[job.page], job.input.source.path
        call = {"page": job.page, "source_stamp": job.input.stamp, "arguments": self._settings}
        is_stacked = self._stacks and needs_stack(job.input)
        if is_stacked:
            del call["page"]
        if self._outputs and self._arguments.resume:
            if is_stacked and job.input.record is None:  # one look serves all its planes
                job.input.record = self._outputs.finished(job.input.source.name, path, call)
            if job.input.record:
                return _Finished(job.input.record["summaries"][job.page])
            if not is_stacked and (record := self._outputs.finished(job.name, path, call)):
                return _Finished(record["summary"], details=record)
        with self._budget.taking(plane.width * plane.height):
            result = self._process(job.input.read(job.page, self._finds_curve))
            wanted = result.files if self._outputs and not is_stacked else {}
            files = {extension: make() for extension, make in wanted.items()}
            picture = result.plane() if is_stacked and result.plane else None
        lines = [self._summary.format(row, plane) for row in result.rows]
        about = {"plane": plane.name, "pixel_size_um": plane.pixel_size, "options": result.options}
        if is_stacked:
            del about["plane"]
            return _Finished(lines, files, {**call, **about}, plane=picture)
        details = {**call, **about, **result.details, "summary": lines}
        if any(row.get(VERDICT) == FAIL for row in result.rows):
            details[VERDICT] = FAIL
        return _Finished(lines, files, details, result.notes)

    def _deliver(self, job: Job, outcome: _Finished | Exception) -> None:
        """Print a plane's rows once its files are written."""
        path = job.input.source.path
        if isinstance(outcome, Exception):
            self._fail(job, outcome)
            return
        try:
            if outcome.files is None:
                self.skipped += 1
            elif self._outputs and outcome.plane:
                self._add_to_stack(self._outputs, job, outcome.plane, outcome)
                return
            elif self._outputs:
                self._outputs.write(job.name, path, outcome.files, outcome.details)
        except FILE_ERRORS as error:
            self._fail(job, error)
        else:
            self._summary.add_lines(path, job.page, outcome.summary)
            self.rejected |= outcome.details.get(VERDICT) == FAIL
            for note in outcome.notes:
                if note not in job.input.notes:  # once for a stack
                    job.input.notes.add(note)
                    report(f"{path}: {note}")

    def _add_to_stack(
        self, outputs: OutputFolder, job: Job, plane: Picture, outcome: _Finished
    ) -> None:
        self._stack = self._stack or StackOutput(outputs, job.input)
        self._stack.add(plane, outcome.summary)
        if job.page == job.input.pages - 1:
            self._stack.finish(outcome.details)
            for page, lines in enumerate(self._stack.summaries):
                self._summary.add_lines(job.input.source.path, page, lines)

    def _close_stack(self) -> None:
        stack, self._stack = self._stack, None
        if stack:
            with suppress(OSError):  # on a full disk, which was reported
                stack.close()

    def _fail(self, job: Job, error: Exception) -> None:
        """The first failure ends its file."""
        job.input.failed = True
        self._report(job.input.source.path, error)

    def _report(self, path: Path, error: Exception) -> None:
        report(f"{path}: {describe(error).removeprefix(f'{path}: ')}")
        self.failed = True
        self.disk_is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
