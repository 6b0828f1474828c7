"""Exit statuses and one-line messages."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum


class Exit(IntEnum):
    """What the process returns."""

    DONE = 0
    SOME_FAILED = 1
    WRONG_CALL = 2
    OUT_OF_TOLERANCE = 3
    INTERRUPTED = 130  # 128 + SIGINT, as shells report it


class UsageError(Exception):
    """The call itself is wrong, so no input is tried."""


@contextmanager
def checking_the_call() -> Iterator[None]:
    """The library is the one judge of its options. Ask it here, before any input is read."""
    try:
        yield
    except (OSError, ValueError) as error:
        raise UsageError(describe(error)) from error


def describe(error: Exception) -> str:
    """Return an error's cause, without Python's errno and quotes."""
    if isinstance(error, MemoryError):
        return "not enough memory"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def report(message: str) -> None:
    """Print one line to stderr. A file's name cannot break the line or steer the terminal."""
    line = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in message)
    print(f"edgefold: {line}", file=sys.stderr)
