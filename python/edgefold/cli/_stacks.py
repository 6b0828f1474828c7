"""The output of a command that writes all the planes of an input as one file."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing

from edgefold._io.files import Picture
from edgefold.cli._jobs import OpenSource
from edgefold.cli._outputs import OutputFolder


def needs_stack(file: OpenSource) -> bool:
    """Tell whether an input has what a PNG would lose: more planes, or a pixel size."""
    return file.pages > 1 or file.header().planes[0].pixel_size is not None


class StackOutput:
    """Grows under a temporary name, and appears with its record once the last plane is in."""

    def __init__(self, outputs: OutputFolder, file: OpenSource) -> None:
        from edgefold._io.stacks import StackWriter

        self._outputs, self._source = outputs, file.source
        self.summaries: list[Sequence[str]] = []  # of each plane so far
        with ExitStack() as held:
            staging = outputs.staging(file.source.name, file.source.path, ["tif"])
            self._staged = held.enter_context(staging)
            self._writer = StackWriter(self._staged["tif"], file.header())
            held.enter_context(closing(self._writer))
            self.close = held.pop_all().close  # which removes an unfinished file

    def add(self, picture: Picture, summary: Sequence[str]) -> None:
        """Append the next plane."""
        self._writer.add(picture)
        self.summaries.append(summary)

    def finish(self, details: Mapping[str, object]) -> None:
        """Put the file in its place."""
        self._writer.finish()
        details = {**details, "summaries": self.summaries}
        self._outputs.write(self._source.name, self._source.path, self._staged, details)
