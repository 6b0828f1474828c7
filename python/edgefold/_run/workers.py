"""The threads of one ``map``.

A ``ThreadPoolExecutor`` would finish every item before it let the interpreter exit.
"""

import atexit
import threading
from collections.abc import Callable
from concurrent import futures
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from edgefold import _core

Outcome = TypeVar("Outcome")

_WAIT_SECONDS = 0.05


class Workers:
    """Threads whose calls of edgefold raise ``KeyboardInterrupt`` once they are closed."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._crew = _core.Crew()
        self._threads: list[threading.Thread] = []
        self._tasks: SimpleQueue[tuple[Callable[[], Any], futures.Future[Any]] | None]
        self._tasks = SimpleQueue()
        atexit.register(self.close)

    def submit(self, task: Callable[[], Outcome]) -> futures.Future[Outcome]:
        if len(self._threads) < self._most:
            name = f"edgefold_{len(self._threads)}"
            thread = threading.Thread(None, self._crew.run, name, [self._serve], daemon=True)
            thread.start()
            self._threads.append(thread)
        future: futures.Future[Outcome] = futures.Future()
        self._tasks.put((task, future))
        return future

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
        task, future = entry
        try:
            if self._crew.stopped:
                raise futures.CancelledError
            future.set_result(task())
        except BaseException as error:
            future.set_exception(error)
            del entry, task, future  # the traceback holds this frame, and so would make a cycle
        return True


def result_of(future: futures.Future[Outcome]) -> Outcome:
    """Wait in short spells, since no signal ends a wait on Windows or in an outer map's worker."""
    while not future.done():
        _core.stop_if_interrupted()
        with suppress(futures.TimeoutError):
            future.exception(_WAIT_SECONDS)
    try:
        return future.result()
    finally:
        del future  # as above
