"""Checks of option values, with errors that name the option and what was received."""

import math
import numbers
from collections.abc import Collection, Hashable, Sequence
from contextvars import ContextVar

MOST_THREADS = 1024

# What ``threads=None`` stands for. ``map`` sets it to each call's share.
default_threads = ContextVar("default_threads", default=0)


def whole_number(name: str, value: object, least: int, most: int | None = None) -> int:
    wanted = f"a whole number from {least} " + ("up" if most is None else f"to {most}")
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be {wanted}, got {value!r}")
    if int(value) < least or (most is not None and int(value) > most):
        raise ValueError(f"{name} must be {wanted}, got {value!r}")
    return int(value)


def amount(name: str, value: object) -> float | None:
    """A finite number that is not negative, or None."""
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number or None, got {value!r}")
    if not 0 <= float(value) < math.inf:
        raise ValueError(f"{name} must be finite and not negative, got {value!r}")
    return float(value)


def choice(name: str, value: object, choices: Sequence[object]) -> int:
    """The place of `value` among `choices`."""
    if not isinstance(value, Hashable) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")
    return choices.index(value)


def no_options_for_edges(has_edges: bool, options: Collection[str]) -> None:
    if has_edges and options:
        raise TypeError(f"{', '.join(options)} cannot apply to edges that are already detected")


def thread_request(threads: object) -> int:
    """The core's form of ``threads``, in which 0 stands for OpenMP's setting."""
    if threads is None:
        return default_threads.get()
    return whole_number("threads", threads, 1, MOST_THREADS)
