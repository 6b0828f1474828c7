"""Ctrl-C in long calls, and in the workers of `map`."""

import itertools
import signal
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest

import edgefold as ef
from tests.calls import tiles
from tests.run.test_guest import run

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs interval timers")


def crowded_arc(count, radius=300):
    """So many points to a pixel that a fit would take seconds."""
    rng = np.random.default_rng(0)
    turn, distance = rng.uniform(-1, 1, count), rng.normal(radius, 0.3, count)
    some = ef.detect(tiles(64, 64))[np.zeros(count, int)]
    return replace(some, x=distance * np.cos(turn), y=distance * np.sin(turn), direction=-turn)


def endless_call(started, stopped):
    """Calls that only an interrupt ends."""
    image = tiles(200, 200)
    try:
        started.release()
        while True:
            ef.corners(image)
    except KeyboardInterrupt:
        stopped.append(True)
        raise


@pytest.mark.parametrize("fit", [ef.fit_line, ef.fit_circle, ef.fit_ellipse])
def test_the_core_itself_stops_a_fit(fit):
    points, failed = crowded_arc(400_000), []

    def watch(frame, event, called):
        if getattr(called, "__name__", "") == fit.__name__:
            if event == "c_call":
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
            failed.append(event == "c_exception")

    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    sys.setprofile(watch)
    try:
        with pytest.raises(KeyboardInterrupt):
            fit(points)
    finally:
        sys.setprofile(None)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    assert failed == [False, True]


@pytest.mark.parametrize("nested", [False, True])
def test_ctrl_c_reaches_the_workers_of_map(nested):
    started, stopped, workers = threading.Semaphore(0), [], 4 if nested else 2

    def work(_):
        endless_call(started, stopped)

    def press_ctrl_c():
        for _ in range(workers):
            started.acquire()
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    function = (lambda _: list(ef.map(work, range(9), threads=2))) if nested else work
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press_ctrl_c).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            list(ef.map(function, itertools.count(), threads=2))
    finally:
        signal.signal(signal.SIGINT, previous)
    assert len(stopped) >= workers
    assert all(ef.map(lambda image: len(ef.corners(image)), [tiles(64, 64)] * 4, threads=2))


def test_a_map_that_was_left_open_does_not_delay_the_exit():
    program = """
def work(number):
    while number:
        ef.corners(tiles(200, 200))
    return number
results = ef.map(work, range(9), threads=2)
print(next(results))
"""
    assert run(program) == ["0"]
