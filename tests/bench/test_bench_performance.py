"""The performance page says what was measured, and keeps what people wrote. No time is judged."""

import pytest

from bench import performance, timing, workloads
from bench.performance import BEGIN, END
from bench.workloads import FULL_HD, Comparison, Size


def test_only_missed_aims_are_losses():
    comparisons = [
        Comparison("detect", "a", 1, 0.9, 1),
        Comparison("detect", "a", 2, 0.9, 1),
        Comparison("detect", "b", 2, 1.2, 1),
        Comparison("single", "a", 1, 0.2, 1),
    ]
    variants = {"AVX2": {"detect": 1.6, "single": 1.4}, "two threads": {"detect": 0.55}}
    sizes = [Size(FULL_HD, 1, 1.0), Size((10, 20), 1, 1.1), Size((30, 40), 1, 2.0)]
    slower, short, avx2, size = performance.losses(comparisons, variants, sizes, 40e-6)
    assert "slower than OpenCV on two threads" in slower
    assert "1.20" in slower
    assert "misses its aim" in short
    assert "0.20" in short
    assert "AVX2" in avx2
    assert "1.60" in avx2
    assert "40×30" in size


def test_a_page_without_marks_is_refused_and_kept(tmp_path, capsys):
    (page := tmp_path / "performance.md").write_text("mine")
    with pytest.raises(SystemExit):
        performance.main(["--write", str(tmp_path)])
    assert BEGIN in capsys.readouterr().err
    assert page.read_text() == "mine"


def test_the_command_rewrites_only_its_part_of_the_page(tmp_path, monkeypatch):
    small = {"VGA": (60, 80), "FULL_HD": (120, 160), "SHAPES": [(120, 160)], "STREAM_FRAMES": 3}
    for name, value in small.items():
        monkeypatch.setattr(workloads, name, value)
    monkeypatch.setattr(performance, "MOST_PHOTOGRAPHS", 2)
    monkeypatch.setattr(timing, "SETTLE_SECONDS", 0)
    (page := tmp_path / "performance.md").write_text(f"head\n{BEGIN}\nstale\n{END}\ntail\n")
    performance.main(["--write", str(tmp_path), "--rounds", "1"])
    text = page.read_text("utf-8")
    assert text.startswith("head\n")
    assert text.endswith("\ntail\n")
    assert "stale" not in text
    assert text.count("`astronaut`") == 4 * 2 + 1  # calls times threads, and the point count
    assert (tmp_path / "performance.png").read_bytes().startswith(b"\x89PNG")
