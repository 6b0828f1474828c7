"""Files that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


def staging_path(target: Path) -> Path:
    """A name beside `target`, so that renaming one to the other is atomic."""
    return target.with_name(f".edgefold-{os.urandom(8).hex()}.part")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` once the block has ended without an error."""
    target = Path(os.path.realpath(path))  # a link stays a link
    staged = staging_path(target)
    try:
        with staged.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, staged)
            yield file
            file.flush()
            os.fsync(file.fileno())
        staged.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        with suppress(OSError):
            staged.unlink()
