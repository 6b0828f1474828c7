"""What a forked child must not take over from its parent."""

import os
from collections.abc import Callable
from typing import Generic, TypeVar

from edgefold import _core

Value = TypeVar("Value")

_generation = 0  # forks between the first process and this one


class PerProcess(Generic[Value]):
    """A value that each process makes for itself, such as a lock and what it guards.

    At a fork, a thread that the child will not have may be in the middle of using the parent's.
    """

    def __init__(self, make: Callable[[], Value]) -> None:
        self._make = make
        self._made: dict[int, Value] = {}

    def get(self) -> Value:
        if _generation not in self._made:
            self._made.setdefault(_generation, self._make())
        return self._made[_generation]


def _begin_child() -> None:
    global _generation
    _generation += 1
    _core.become_main_thread()  # whichever thread forked now gets the signals


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_begin_child)
