"""Checks of option values, with errors that name the option and what was received."""

import math
import numbers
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


def thread_request(threads: object) -> int:
    """The core's form of ``threads``, in which 0 stands for OpenMP's setting."""
    if threads is None:
        return default_threads.get()
    return whole_number("threads", threads, 1, MOST_THREADS)
