"""The inputs as planes, which threads decode and process in any order."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgefold._edges.detect import first_curve_shown
from edgefold._io.curves import Curve
from edgefold._io.files import ImageFile, Picture
from edgefold.cli._inputs import Source
from edgefold.cli._outputs import Stamp, stamp

FILE_ERRORS = (OSError, ValueError, MemoryError)

Opener = Callable[[Path], AbstractContextManager[ImageFile]]

# Planes wait while this many pixels are being worked on, so memory does not grow with the cores.
_PIXELS_AT_ONCE = 200_000_000
_WITNESSES = 4  # planes of a stack whose edges are asked for its curve


class OpenSource:
    """An input with its header read, or the error that this met."""

    def __init__(self, source: Source, opener: Opener) -> None:
        self.source = source
        self.stamp: Stamp | None = stamp(source.path)  # first, in case it changes while it is read
        self.failed = False
        self.notes: set[str] = set()  # that were printed
        self.record: dict[str, Any] | None = None  # of a run that wrote all its planes as one file
        self.file: ImageFile | Exception
        self._shown: list[Curve | None] = []  # by the stack's edges, once they were asked
        self._closing = ExitStack()
        self._turn = threading.Lock()  # the planes share one position in the file
        try:
            self.file = self._closing.enter_context(opener(source.path))
        except FILE_ERRORS as error:
            self.file = error
        self.pages = 1 if isinstance(self.file, Exception) else len(self.file)

    def header(self) -> ImageFile:
        """Return the file, or raise the error of opening it."""
        if isinstance(self.file, Exception):
            raise self.file
        return self.file

    def read(self, page: int, one_curve: bool) -> Picture:
        """Decode a plane, from any thread. With `one_curve`, a stack's edges are asked once."""
        with self._turn:
            picture = self.header().read(page)
            if not (one_curve and self.pages > 1 and picture.encoding.is_open):
                return picture
            if not self._shown:
                self._shown.append(first_curve_shown(self._witnesses()))
        return picture.under(picture.encoding.settled(*self._shown))

    def _witnesses(self) -> Iterator[Picture]:
        """Planes from the start to the end, as a stack's first is often blank or out of focus."""
        for page in sorted({n * self.pages // _WITNESSES for n in range(_WITNESSES)}):
            with suppress(ValueError):  # which is reported in that plane's own turn
                yield self.header().read(page)

    def close(self) -> None:
        """Let go of the file and of what its decoder holds."""
        self._closing.close()


@dataclass(frozen=True)
class Job:
    """One plane of one input."""

    input: OpenSource
    page: int

    @property
    def name(self) -> Path:
        """What its outputs are named for. A stack's planes sort in order."""
        name, pages = self.input.source.name, self.input.pages
        if pages == 1:
            return name
        plane = self.input.header().planes[self.page].name
        return Path(f"{name}.page{self.page:0{len(str(pages - 1))}}_{plane}".removesuffix("_"))


def jobs(sources: Sequence[Source], opener: Opener, opened: set[OpenSource]) -> Iterator[Job]:
    """Open each source in its turn, and add it to `opened`, for the caller to close."""
    for source in sources:
        file = OpenSource(source, opener)
        opened.add(file)
        yield from (Job(file, page) for page in range(file.pages))


class PixelBudget:
    """Holds back threads while others work on large planes."""

    def __init__(self) -> None:
        self._free = _PIXELS_AT_ONCE
        self._changed = threading.Condition()
        self._queue = threading.Lock()

    @contextmanager
    def taking(self, pixels: int) -> Iterator[None]:
        """Wait for room. A plane that is larger than the whole budget goes alone."""
        pixels = min(pixels, _PIXELS_AT_ONCE)
        with self._queue, self._changed:
            self._changed.wait_for(lambda: self._free >= pixels)
            self._free -= pixels
        try:
            yield
        finally:
            with self._changed:
                self._free += pixels
                self._changed.notify_all()
