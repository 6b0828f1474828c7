"""From the files and folders on a command line to a list of images."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from edgefold.cli._errors import describe
from edgefold.cli._outputs import records_of

_VIDEO_EXTENSIONS = {*"3gp avi flv m2ts m4v mkv mov mp4 mpeg mpg mts ogv ts webm wmv y4m".split()}  # noqa: SIM905
_FILTERS = ("denoise", "smooth")  # commands whose outputs are images like any other


@dataclass(frozen=True)
class Source:
    """An input file."""

    path: Path  # as the user would type it
    name: Path  # below the deepest folder that holds every input; outputs mirror it

    @property
    def is_video(self) -> bool:
        """Whether it has a video's extension. Folders are not searched for these."""
        return self.path.suffix.lower()[1:] in _VIDEO_EXTENSIONS


@dataclass
class Inputs:
    """What a command line names."""

    sources: list[Source] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    passed_over: int = 0  # files in folders, with no image's extension


def find_inputs(paths: Sequence[Path]) -> Inputs:
    """List the files in the order given, each folder's sorted by name, and each file once."""
    inputs = Inputs()
    files: dict[Path, Path] = {}
    folders = []
    originals: dict[Path, Path] = {}  # of the filtered images in folders
    for path in paths:
        if os.path.isdir(path):
            folders.append(path)
            found = list(_images_under(path, inputs, originals))
            if not found:
                inputs.failures.append(f"{path}: no image files in this folder")
        else:
            folders.append(path.parent)
            found = [path]
        for file in found:
            files.setdefault(Path(os.path.abspath(file)), file)
    # A picture counts once, so a run that wrote into its own input folder can be repeated.
    for copy in [copy for copy, original in originals.items() if original in files]:
        if files[copy] not in paths:
            del files[copy]
    root = os.path.commonpath([os.path.abspath(folder) for folder in folders])
    inputs.sources = [Source(path, absolute.relative_to(root)) for absolute, path in files.items()]
    return inputs


def _images_under(top: Path, inputs: Inputs, originals: dict[Path, Path]) -> Iterator[Path]:
    """Walk a folder, past hidden entries and the overlays and maps that an earlier run wrote."""
    from edgefold._io.formats import FORMATS

    suffixes = {suffix for kind in FORMATS for suffix in kind.suffixes}
    for folder, subfolders, names in os.walk(
        top, onerror=lambda error: inputs.failures.append(describe(error))
    ):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for name in sorted(names):
            path = Path(folder, name)
            if name.startswith("."):
                continue
            if records := records_of(path):
                record = records[-1]  # with the longest name, so of the last command in a chain
                if record.get("command") in _FILTERS and name in record.get("outputs", ()):
                    originals[Path(os.path.abspath(path))] = Path(str(record.get("source")))
                    yield path
            elif path.suffix.lower() in suffixes:
                yield path
            else:
                inputs.passed_over += 1
