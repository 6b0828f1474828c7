"""The accuracy benchmark's scenes and scores agree with closed forms, and it runs."""

import numpy as np
import pytest
from PIL import Image

from bench import accuracy
from bench.step_scenes import bar, cramer_rao, disc, expose
from tests.scenes import Disc


def test_scenes_have_their_areas():
    assert expose(disc(4, np.array([0.3, -0.2]), 1), 32).sum() == pytest.approx(16 * np.pi, 1e-3)
    assert expose(bar(2.5, 0, 1), 32).sum() == pytest.approx(2.5 * 32)


def test_the_bound_is_a_little_above_that_with_position_alone_unknown():
    # Each of the window's nine rows holds 1 / (2 sqrt(pi) width) of information at most.
    alone = np.sqrt(2 * np.sqrt(np.pi) * np.sqrt(0.5**2 + 1 / 12) / 9)
    assert alone < cramer_rao(0.5)[0] < 1.4 * alone


def test_the_parabola_shrinks_a_disc_as_theory_says():
    variance = 1 + 1 + 1 / 12 + 3 / 8  # optics, smoothing, pixel and Scharr's filter
    assert accuracy.radius_bias(accuracy.PARABOLA, 20, 1) == pytest.approx(-variance / 40, rel=0.1)


def test_a_clean_step_is_not_blended():
    assert accuracy.blend_shares(Disc(30).image()) == pytest.approx([1, 0, 0, 0], abs=0.02)


def test_it_prints_tables_and_draws(tmp_path, monkeypatch, capsys):
    for name in ("DIRECTIONS", "NOISES", "RADII", "WIDTHS", "BLURS", "ADDED_BLURS"):
        monkeypatch.setattr(accuracy, name, getattr(accuracy, name)[:2])
    Image.fromarray((200 * Disc(30).image()).astype(np.uint8)).save(tmp_path / "disc.png")
    accuracy.main([str(tmp_path / "disc.png"), "--pictures", str(tmp_path / "plots")])
    assert capsys.readouterr().out.count("| disc.png") == 2
    assert len(list(tmp_path.glob("plots/*.png"))) == 2
