"""The accuracy benchmark's scenes and scores agree with closed forms, and it runs."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from bench import accuracy, piles, versus_parabola
from bench.cameras import CAMERAS, Camera, gaussian
from bench.edge_detectors import Points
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


def test_scoring_recovers_planted_errors():
    along = np.arange(0, 20, 0.2)
    truth = Points(np.full(100, 5), along, np.full(100, np.pi))
    found = Points(np.array([5.3, 4.9, 8, 5]), np.full(4, 7.1), np.array([3, -3.1, np.pi, 0]))
    expected = [[0.3, 0.1, np.nan, np.nan], [np.pi - 3, np.pi - 3.1, np.nan, np.nan]]
    np.testing.assert_allclose(versus_parabola.errors(found, truth), expected)


def test_a_piles_outline_is_where_its_picture_has_edges():
    light, outline = piles.parts(0, 128)
    image = Camera(gaussian(0.5), noise=0).shoot(light, np.random.default_rng(0))
    found = versus_parabola.parabola(image, 1, 25)
    distance, turn = versus_parabola.errors(found, outline)
    assert np.isfinite(distance).mean() > 0.95
    assert np.nanmedian(distance) < 0.08  # the parabola's own bias, on curves and corners
    assert np.nanmedian(turn) < 0.03


def test_photographs_are_compared_in_the_same_frame():
    image = 200 * Disc(60, x=80.3, y=79.1, size=160).image()
    assert versus_parabola.against_full_size(image).own < 0.03
    assert versus_parabola.under_a_shift(image).own < 0.03


def test_it_prints_the_pages_tables_and_draws(tmp_path, monkeypatch, capsys):
    for name in ("DIRECTIONS", "NOISES", "RADII", "WIDTHS", "BLURS", "ADDED_BLURS"):
        monkeypatch.setattr(accuracy, name, getattr(accuracy, name)[:2])
    monkeypatch.setattr(accuracy, "PILES", 1)
    monkeypatch.setattr(accuracy, "PILE_SIZE", 64)
    monkeypatch.setattr(accuracy, "CAMERAS", {"phone": CAMERAS["phone"]})
    Image.fromarray((200 * Disc(60, x=80.3, y=79.1, size=160).image()).astype(np.uint8)).save(
        tmp_path / "disc.png"
    )
    docs, page = Path(__file__).parents[2] / "docs", tmp_path / "page.md"
    old = (docs / "accuracy.md").read_text("utf-8")
    page.write_text(old, "utf-8")
    accuracy.main([str(tmp_path / "disc.png"), "--pictures", str(tmp_path), "--pages", str(page)])

    printed, new = capsys.readouterr().out, page.read_text("utf-8")
    assert printed.count("| disc.png") == 2
    assert all(line in printed for line in new.splitlines() if line.startswith("|"))
    assert len(list(tmp_path.glob("accuracy-*.png"))) == 2

    def prose(text):
        return [line for line in text.splitlines() if not line.startswith("|")]

    assert prose(new) == prose(old)
