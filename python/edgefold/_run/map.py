"""``map``: one function over many images, an image to a core."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from contextvars import copy_context
from functools import partial
from itertools import chain, islice
from typing import TypeVar

from edgefold import _core
from edgefold._run import checks
from edgefold._run.workers import Reply, Workers, result_of

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# One item in hand and one waiting keep a worker busy while the caller takes a result.
_ITEMS_PER_WORKER = 2


def map(
    function: Callable[[Item], Outcome], items: Iterable[Item], *, threads: int | None = None
) -> Generator[Outcome, None, None]:
    """Apply a function to each item on all cores, and yield the results in order.

    It is lazy: at most two items for each thread are taken ahead of the results, so the items may
    be endless. Calls of edgefold inside `function` share the threads, usually one each. If the
    iteration ends early, as on Ctrl-C, those that still run raise ``KeyboardInterrupt``.

    Parameters
    ----------
    function
        Such as ``ef.detect``, or ``functools.partial(ef.detect, scale=2)``. Several threads call
        it at once. An error is raised in its item's turn, and ends the iteration.
    items
        Paths, arrays, a stack or ``ef.frames(path)``. Paths are decoded in parallel too. A source
        that refills one buffer must yield copies.
    threads
        How many to use in all. By default OpenMP's setting.

    Examples
    --------
    >>> list(map(np.sum, np.ones((3, 2, 2), int))) == [4, 4, 4]
    True
    """
    if not callable(function):
        raise TypeError(f"function must be callable, got {type(function).__name__}")
    if isinstance(items, str | bytes):
        raise TypeError(f"items must be several images or paths, got the one string {items!r}")
    total = checks.thread_request(threads) or _core.thread_count(0)
    return _in_order(function, iter(items), total)


def _in_order(
    function: Callable[[Item], Outcome], items: Iterator[Item], threads: int
) -> Generator[Outcome, None, None]:
    failures: list[Exception] = []
    items = _until_failure(items, failures)
    first = deque(islice(items, threads))
    workers = len(first)
    items = chain((first.popleft() for _ in range(workers)), items)

    def call(item: Item) -> Outcome:
        checks.default_threads.set(threads // workers)
        return function(item)

    if workers <= 1:
        yield from (copy_context().run(call, item) for item in items)
    else:
        yield from _from_pool(call, items, workers)
    if failures:
        raise failures[0]


def _until_failure(items: Iterator[Item], failures: list[Exception]) -> Iterator[Item]:
    """Hold back the source's own error, so that the items before it still give their results."""
    try:
        yield from items
    except Exception as error:
        failures.append(error)


def _from_pool(
    call: Callable[[Item], Outcome], items: Iterator[Item], workers: int
) -> Iterator[Outcome]:
    pending: deque[Reply[Outcome]] = deque()
    with closing(Workers(workers)) as pool:
        for item in items:
            pending.append(pool.submit(partial(copy_context().run, call, item)))
            if len(pending) == _ITEMS_PER_WORKER * workers:
                yield result_of(pending.popleft())
        while pending:
            yield result_of(pending.popleft())
