"""The benchmark of ridges scores rightly, and runs. Its times are not judged."""

import numpy as np
import pytest
import skimage.data
from PIL import Image

from bench import ridges, vessels


def test_half_of_a_line_scores_two_thirds():
    truth = np.zeros((20, 400), bool)
    truth[9:12] = True
    marked = np.zeros_like(truth)
    marked[11, :198] = True
    assert vessels.f_measure(vessels.counts(marked, truth)) == pytest.approx(2 / 3, abs=0.01)


def test_it_runs(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(vessels, "SIZE", 128)
    Image.fromarray(skimage.data.camera()[:128, 200:328]).save(tmp_path / "photo.png")
    ridges.main([str(tmp_path), "--scenes", "1", "--rounds", "1"])
    rows = [line.strip("| ").split("|") for line in capsys.readouterr().out.splitlines()]
    cells = {row[0].strip(): row[1:] for row in rows}
    assert max(map(float, cells["8"][1].split(","))) < 0.1
    assert float(cells["1.5"][0]) > 0.8
    assert int(cells["photo.png"][0]) > 0
