"""Through cameras and in scenes that the training never saw, the detector beats the parabola."""

import functools

import pytest
import skimage.data

from bench import piles, versus_parabola
from bench.cameras import CAMERAS
from bench.photos import grey


@functools.cache
def scenes(kind):
    return [getattr(piles, kind)(seed, 96) for seed in (100, 101, 102)]


@pytest.mark.parametrize("kind", ["parts", "clutter"])
@pytest.mark.parametrize(
    ("camera", "most"), [("sharp", 0.74), ("hazy lens", 0.8), ("defocused", 0.8), ("phone", 0.92)]
)
def test_rendered_edges_are_placed_better_and_honestly(kind, camera, most):
    score = versus_parabola.on_piles(scenes(kind), CAMERAS[camera])
    assert score.position.over[1] < most
    assert score.direction.over[1] < 0.85
    assert 0.84 < score.within_two_std < 0.995
    assert score.found > 0.95 * score.found_by_parabola


def test_a_binned_photograph_is_both_truer_and_steadier():
    # Less smoothing wins the first and loses the second, so only a better estimator wins both.
    image = grey(skimage.data.coffee())
    assert versus_parabola.against_full_size(image).over[1] < 0.78
    assert versus_parabola.under_a_shift(image).over[1] < 0.92
