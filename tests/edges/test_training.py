"""The examples that the detector's manifold learns from, against their own geometry."""

import numpy as np
import pytest

pytest.importorskip("cv2")

from training.examples import draw_examples


@pytest.fixture(scope="module")
def examples():
    return draw_examples(scenes=6, seed=2)


def test_windows_are_folded_with_the_bright_side_ahead(examples):
    middle = examples["patch"].reshape(-1, 8, 8)[:, 3:5].sum(axis=1)
    assert np.mean(middle[:, 4] > middle[:, 3]) > 0.9
    assert abs(examples["offset"]).max() <= 0.5


def test_both_shots_of_a_scene_label_the_same_edge(examples):
    step = examples["sign"] * examples["true_distance"]
    with np.errstate(invalid="ignore"):
        true_place = examples["place"] + step[:, None] * examples["normal"]
    paired = (examples["has_truth"] * examples["steadiness_weight"]).reshape(-1, 2).all(axis=1)

    def gap(places):
        across = (places[::2] - places[1::2]) * examples["normal"][::2]
        return np.median(abs(across.sum(axis=1)[paired]))

    assert paired.sum() > 500
    assert gap(true_place) < 0.6 * gap(examples["place"])
