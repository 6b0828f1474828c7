"""Writing a command's files: whole or not at all, and never over an input or another result."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from edgefold._io.writing import staging_path
from edgefold._run.runtime import runtime

Stamp = tuple[int, int, int]


def stamp(path: Path) -> Stamp | None:
    """Return what changes with a file: its size, and its times of writing and of any change."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


class OutputFolder:
    """Writes `NAME.COMMAND.EXT` files, each set with its record `NAME.COMMAND.json`."""

    def __init__(self, folder: Path, command: str, inputs: Iterable[Path]) -> None:
        self._folder = folder
        self._command = command
        # Files are told apart by inode, which sees through links and case-blind file systems.
        self._taken = {identity: "an input" for path in inputs if (identity := _identity(path))}

    def finished(self, name: Path, source: Path, call: Mapping[str, object]) -> dict[str, Any]:
        """Return the record of an earlier `write`, if it holds `call` and its files are whole."""
        path = Path(f"{self._folder / name}.{self._command}.json")
        record = _read_record(path)
        wanted = {"edgefold": runtime()["version"], "source": os.path.abspath(source), **call}
        with suppress(OSError, KeyError, TypeError, ValueError):
            sizes = [path.with_name(output).stat().st_size for output in record["outputs"]]
            wanted["output_bytes"] = sizes
            if json.dumps({key: record[key] for key in wanted}) == json.dumps(wanted):
                return record
        return {}

    @contextmanager
    def staging(
        self, name: Path, source: Path, extensions: Sequence[str]
    ) -> Iterator[dict[str, Path]]:
        """Yield temporary paths for files too large to hold, once `write` is sure to take them."""
        stem = f"{self._folder / name}.{self._command}"
        targets = {extension: Path(f"{stem}.{extension}") for extension in [*extensions, "json"]}
        self._refuse_to_overwrite(targets.values(), targets["json"], source)
        targets["json"].parent.mkdir(parents=True, exist_ok=True)
        staged = {extension: staging_path(targets[extension]) for extension in extensions}
        try:
            yield staged
        finally:
            for path in staged.values():
                path.unlink(missing_ok=True)

    def write(
        self,
        name: Path,
        source: Path,
        files: Mapping[str, bytes | Path],
        details: Mapping[str, object],
    ) -> None:
        """Write `files`, keyed by extension, then a record of `source` and `details`.

        A file is its bytes, or a path from `staging`.
        The record is removed first and put back last, so one that exists describes its files.
        Those of an earlier run that this one does not write are removed with it.
        """
        stem = f"{self._folder / name}.{self._command}"
        record_path = Path(f"{stem}.json")
        contents = {Path(f"{stem}.{extension}"): data for extension, data in files.items()}
        record = {
            "edgefold": runtime()["version"],
            "command": self._command,
            "source": os.path.abspath(source),
            **details,
            "outputs": [path.name for path in contents],
            "output_bytes": [
                data.stat().st_size if isinstance(data, Path) else len(data)
                for data in contents.values()
            ],
        }
        contents[record_path] = json.dumps(record, indent=2).encode() + b"\n"

        self._refuse_to_overwrite(contents, record_path, source)
        record_path.parent.mkdir(parents=True, exist_ok=True)
        outdated = [path for path in self._earlier_outputs(record_path) if path not in contents]
        _write_together(contents, [record_path, *outdated])
        for path in contents:
            if identity := _identity(path):
                self._taken[identity] = "another input's result"

    def _earlier_outputs(self, record_path: Path) -> Iterator[Path]:
        """Yield the files that a record lists, but for any that was edited or is now an input."""
        record, stem = _read_record(record_path), record_path.name.removesuffix("json")
        with suppress(KeyError, TypeError, ValueError):
            for name, size in zip(record["outputs"], record["output_bytes"], strict=True):
                path = record_path.with_name(name)
                with suppress(OSError):
                    is_intact = name.startswith(stem) and path.stat().st_size == size
                    if is_intact and _identity(path) not in self._taken:
                        yield path

    def _refuse_to_overwrite(self, paths: Iterable[Path], record_path: Path, source: Path) -> None:
        for path in paths:
            if (identity := _identity(path)) and identity in self._taken:
                raise ValueError(f"{path} is {self._taken[identity]}; choose another -o")
        earlier = _read_record(record_path).get("source")
        if isinstance(earlier, str) and _identity(Path(earlier)) != _identity(source):
            raise ValueError(
                f"{record_path} records a result of {earlier}; delete it or choose another -o"
            )


def records_of(path: Path) -> list[dict[str, Any]]:
    """Return the records beside `path` that it is named for. An ordinary image has none."""
    parts = path.name.split(".")
    # NAME and EXT may both hold dots, so any dot after the first part may end the command.
    names = (".".join([*parts[:end], "json"]) for end in range(2, len(parts)))
    return [record for name in names if (record := _read_record(path.with_name(name)))]


def _write_together(contents: Mapping[Path, bytes | Path], outdated: Iterable[Path]) -> None:
    """Stage every file before renaming any, so that a full disk leaves the old set whole."""
    staged = {path: staging_path(path) for path in contents}
    try:
        for path, temporary in staged.items():
            if isinstance(data := contents[path], Path):
                data.replace(temporary)
            else:
                temporary.write_bytes(data)
        for path in outdated:
            path.unlink(missing_ok=True)
        for path, temporary in staged.items():
            temporary.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        for temporary in staged.values():
            with suppress(OSError):
                temporary.unlink()


def _read_record(path: Path) -> dict[str, Any]:
    """Return the record at `path`, or nothing if what is there is not one of ours."""
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) and "edgefold" in record else {}


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
