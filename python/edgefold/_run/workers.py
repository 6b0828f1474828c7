"""The threads of one ``map``.

A ``ThreadPoolExecutor`` would finish every item before it let the interpreter exit, and Ctrl-C
can break the lock of a ``Future`` that is being waited for.
"""

import atexit
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar, cast

from edgefold import _core

Outcome = TypeVar("Outcome")
# Gets one item when its task ends: the result, or the error.
Reply = SimpleQueue[tuple[Outcome, None] | tuple[None, BaseException]]

_WAIT_SECONDS = 0.05


class Workers:
    """Threads whose calls of edgefold raise ``KeyboardInterrupt`` once they are closed."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._crew = _core.Crew()
        self._threads: list[threading.Thread] = []
        self._tasks: SimpleQueue[tuple[Callable[[], Any], Reply[Any]] | None]
        self._tasks = SimpleQueue()
        atexit.register(self.close)

    def submit(self, task: Callable[[], Outcome]) -> Reply[Outcome]:
        if len(self._threads) < self._most:
            name = f"edgefold_{len(self._threads)}"
            thread = threading.Thread(None, self._crew.run, name, [self._serve], daemon=True)
            thread.start()
            self._threads.append(thread)
        reply: Reply[Outcome] = SimpleQueue()
        self._tasks.put((task, reply))
        return reply

    def close(self) -> None:
        """Drop the tasks that wait, stop those that run, and wait for the threads to end."""
        self._crew.stop()
        self._tasks.put(None)
        for thread in self._threads:
            if thread is not threading.current_thread():  # any thread may collect a generator
                thread.join()
        atexit.unregister(self.close)

    def _serve(self) -> None:
        while self._do_next():
            pass
        self._tasks.put(None)  # for the next thread

    def _do_next(self) -> bool:
        entry = self._tasks.get()
        if entry is None:
            return False
        task, reply = entry
        try:
            if self._crew.stopped:
                raise KeyboardInterrupt
            reply.put((task(), None))
        except BaseException as error:
            reply.put((None, error))
            del entry, task, reply  # the traceback holds this frame, and so would make a cycle
        return True


def result_of(reply: Reply[Outcome]) -> Outcome:
    """Wait in short spells, since no signal ends a wait on Windows or in an outer map's worker."""
    while True:
        with suppress(Empty):
            outcome, error = reply.get(timeout=_WAIT_SECONDS)
            break
        _core.stop_if_interrupted()
    try:
        if error is not None:
            raise error
        return cast(Outcome, outcome)
    finally:
        del error  # as above
