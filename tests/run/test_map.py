"""`ef.map`: order, laziness and the sharing of threads."""

import itertools
import threading

import numpy as np
import pytest

import edgefold as ef


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_results_are_those_of_a_loop(rng, threads):
    stack = rng.normal(size=(7, 40, 40))
    for place, image in enumerate(stack, 15):
        image[:, place:] += 50
    for image, edges in zip(stack, ef.map(ef.detect, stack, threads=threads), strict=True):
        assert len(edges) > 20
        assert edges.x.tobytes() == ef.detect(image).x.tobytes()


def test_a_slow_item_keeps_its_place_while_the_next_runs():
    second_is_done = threading.Event()

    def work(number):
        assert second_is_done.wait(10) if number == 0 else not second_is_done.set()
        return number

    assert list(ef.map(work, range(5), threads=2)) == [0, 1, 2, 3, 4]


def test_it_looks_only_a_little_ahead_and_leaves_no_threads():
    source, before = itertools.count(), threading.active_count()
    results = ef.map(str, source, threads=3)
    assert next(source) == 0
    assert next(results) == "1"
    results.close()
    assert next(source) <= 7
    assert threading.active_count() == before


@pytest.mark.parametrize(("count", "each"), [(0, 0), (1, 4), (2, 2), (9, 1)])
def test_calls_share_the_threads(count, each):
    outside = ef.runtime()["threads"]
    seen = ef.map(lambda _: ef.runtime()["threads"], range(count), threads=4)
    assert list(seen) == [each] * count
    assert ef.runtime()["threads"] == outside


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("in_source", [False, True])
def test_an_error_comes_in_its_turn(threads, in_source):
    function, items = (lambda n: 2 // n), [2, 1, 0, 1]
    if in_source:
        function, items = np.abs, map(function, items)
    results = ef.map(function, items, threads=threads)
    assert [next(results), next(results)] == [1, 2]
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_a_wrong_call_fails_at_once():
    with pytest.raises(TypeError, match="one string"):
        ef.map(ef.detect, "a.png")
    with pytest.raises(ValueError, match="threads"):
        ef.map(ef.detect, [], threads=0)
