"""edgefold in someone else's process: their threads, forks, limits and imports."""

import os
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import edgefold as ef
from edgefold import _core
from tests.calls import CALLS, all_results, result_bytes, tiles

PRELUDE = "import os, sys\nat_start = {*sys.modules}\nfrom tests.calls import *\n"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
needs_openmp = pytest.mark.skipif(
    sys.platform != "linux" or b"omp_get_max_threads" not in Path(_core.__file__).read_bytes(),
    reason="needs a build with OpenMP, on Linux",
)


def run(program, prelude=PRELUDE, **environment):
    """The words that a fresh interpreter prints."""
    done = subprocess.run(
        [sys.executable, "-c", prelude + program],
        cwd=Path(__file__).parents[2],
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1", **environment},
        capture_output=True,
        text=True,
        timeout=100,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.parametrize("call", CALLS)
def test_threads_and_concurrent_callers_give_the_same_bytes(call):
    images = [tiles(270, 90), tiles(140, 150)]
    expected = [result_bytes(call, image, threads=1) for image in images]
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda n: result_bytes(call, images[n % 2], threads=n + 1), range(6))
    assert list(found) == expected * 3


def test_callers_can_share_a_detector_and_a_field():
    images, detector = [tiles(100 + 9 * n, 90) for n in range(8)], ef.Detector()
    field = ef.orientation(images[0])
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda image: detector(image).x.tobytes(), images))
        planes = set(pool.map(lambda _: field.p_value.tobytes(), images))
    assert found == [ef.detect(image).x.tobytes() for image in images]
    assert planes == {ef.orientation(images[0]).p_value.tobytes()}


@linux_only
def test_a_child_forked_after_threaded_calls_has_threads_and_gives_the_same_bytes():
    program = """
import signal
image = tiles(270, 90)
expected = all_results(image, threads=2)
if os.fork() == 0:
    signal.alarm(60)
    os._exit(all_results(image, threads=2) != expected or len(os.listdir("/proc/self/task")) != 2)
print(os.wait()[1], all_results(image, threads=2) == expected)
"""
    assert run(program) == ["0", "True"]


@linux_only
def test_a_child_can_use_what_another_thread_was_using_at_the_fork():
    program = """
import signal, threading
image, detector = tiles(270, 90), ef.Detector()
expected, field = detector(image).x.tobytes(), ef.orientation(image)
inside = threading.Semaphore(0)
def stall(*_, **__):
    inside.release()
    threading.Event().wait()
class Stalling:
    __array__ = stall
dominance, ef._core.dominance = ef._core.dominance, stall
for use in lambda: detector(Stalling()), lambda: field.dominance:
    threading.Thread(target=use, daemon=True).start()
    assert inside.acquire(timeout=10)
ef._core.dominance = dominance
if os.fork() == 0:
    signal.alarm(20)
    os._exit(detector(image).x.tobytes() != expected or not field.dominance.any())
print(os.wait()[1])
"""
    assert run(program) == ["0"]


@linux_only
def test_a_child_forked_while_another_thread_first_uses_a_name_can_use_it():
    program = """
import os, signal, sys, threading, time
import edgefold as ef
inside = threading.Event()
def dawdle(frame, *_):
    if frame.f_globals.get("__name__") == "edgefold._public":
        sys.setprofile(None)
        inside.set()
        time.sleep(0.2)
threading.setprofile(dawdle)
threading.Thread(target=lambda: ef.detect).start()
assert inside.wait(10)
if os.fork() == 0:
    signal.alarm(10)
    os._exit(not ef.detect)
print(os.wait()[1])
"""
    assert run(program, prelude="") == ["0"]


@needs_openmp
def test_a_child_forked_after_another_librarys_openmp_team_has_threads():
    program = """
import ctypes, os, signal
idle = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
ctypes.CDLL("libgomp.so.1").GOMP_parallel(idle, None, 2, 0)
if os.fork() == 0:
    signal.alarm(60)
    from tests.calls import *
    all_results(tiles(270, 90), threads=2)
    os._exit(len(os.listdir("/proc/self/task")))
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert run(program, prelude="") == ["2"]


@needs_openmp
def test_omp_proc_bind_pins_neither_helpers_nor_the_workers_of_map():
    program = """
import time
print(*ef.map(lambda _: len(os.sched_getaffinity(0)), range(2), threads=2))
before = {*os.listdir("/proc/self/task")}
ef.denoise(tiles(270, 90), threads=2)
(helper,) = {*os.listdir("/proc/self/task")} - before
while "sleeping" not in open(f"/proc/self/task/{helper}/status").read():
    time.sleep(0.01)
print(len(os.sched_getaffinity(int(helper))))
"""
    assert run(program, OMP_PROC_BIND="true") == [str(len(os.sched_getaffinity(0)))] * 3


@linux_only
@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="ASan needs address space")
def test_a_call_does_without_threads_that_the_system_refuses():
    program = """
import resource
image = tiles(270, 90)
expected = result_bytes(denoise, image, threads=1)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 1_500_000, -1))  # too little for a stack
print(result_bytes(denoise, image, threads=4) == expected, len(os.listdir("/proc/self/task")))
"""
    assert run(program) == ["True", "1"]


@needs_openmp
def test_threadpoolctl_limits_the_threads_that_start():
    program = """
from threadpoolctl import threadpool_limits
for limit in 1, 3:
    with threadpool_limits(limit, "openmp"):
        all_results(tiles(400, 90))
        ef.detect(tiles(2000, 90))
        print(ef.runtime()["threads"], len(os.listdir("/proc/self/task")))
"""
    assert run(program, OMP_NUM_THREADS="8") == ["1", "1", "3", "3"]


@linux_only
@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="ASan's `new` never throws")
@pytest.mark.parametrize("threads", [1, 2])
def test_running_out_of_memory_is_a_memory_error_and_harms_no_later_call(threads):
    # The allowance grows until the call succeeds, so each of its stages gets to fail. The image is
    # wide, so that the threads' own buffers are a large part of what it needs.
    program = f"""
import resource
image, unlimited = tiles(130, 1000), resource.getrlimit(resource.RLIMIT_AS)
all_results(tiles(270, 40), threads={threads})
for call in CALLS:
    failures, found = 0, None
    while found is None:
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + int(5e4 * 2**failures), unlimited[1]))
        try:
            found = result_bytes(call, image, threads={threads})
        except MemoryError:
            failures += 1
        resource.setrlimit(resource.RLIMIT_AS, unlimited)
    assert found == result_bytes(call, image, threads=1), call
    print(failures)
"""
    # glibc would otherwise serve requests from address space that it has already reserved.
    failures = run(program, MALLOC_ARENA_MAX="1", MALLOC_MMAP_THRESHOLD_="16384")
    assert len(failures) == len(CALLS)
    assert sum(map(int, failures)) > len(CALLS)


def test_importing_and_calling_load_nothing_but_numpy():
    program = """
all_results(tiles(64, 64))
print(*{name.partition(".")[0] for name in sys.modules.keys() - at_start} - sys.stdlib_module_names)
"""
    loaded = {name for name in run(program) if not name.startswith(("_", "cython"))}
    assert loaded == {"edgefold", "numpy", "tests"}


def test_pictures_without_matplotlib_say_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(ImportError, match=r"pip install 'edgefold\[plot\]'"):
        ef.Manifold.builtin("denoise").plot_filters()


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free threading")
def test_free_threaded_python_keeps_its_lock_off():
    assert all_results(tiles(64, 64))
    assert run("print(sys._is_gil_enabled())") == ["False"]
