"""The performance page says what was measured, and keeps what people wrote. No time is judged."""

import inspect

import pytest

import edgefold as ef
from bench import performance, survey, timing, workloads
from bench.performance import BEGIN, END


def test_a_page_without_marks_is_refused_and_kept(tmp_path, capsys):
    (page := tmp_path / "performance.md").write_text("mine")
    with pytest.raises(SystemExit):
        performance.main(["--write", str(page)])
    assert BEGIN in capsys.readouterr().err
    assert page.read_text() == "mine"


def test_the_command_rewrites_only_its_part_of_the_page(tmp_path, monkeypatch):
    small = {"VGA": (60, 80), "FULL_HD": (120, 160), "SHAPES": [(120, 160)], "STREAM_FRAMES": 3}
    for name, value in small.items():
        monkeypatch.setattr(workloads, name, value)
    monkeypatch.setattr(performance, "MOST_PHOTOGRAPHS", 2)
    monkeypatch.setattr(timing, "SETTLE_SECONDS", 0)
    (page := tmp_path / "performance.md").write_text(f"head\n{BEGIN}\nstale\n{END}\ntail\n")
    performance.main(["--write", str(page), "--rounds", "1"])
    text = page.read_text("utf-8")
    assert text.startswith("head\n")
    assert text.endswith("\ntail\n")
    assert "stale" not in text
    assert all(f"| {name} " in text for name in ("Colour, sRGB", "Adaptive `orientation`"))


def test_the_survey_times_every_function_that_takes_an_image(monkeypatch, capsys):
    monkeypatch.setattr(survey, "SHAPES", [(96, 128)])
    monkeypatch.setattr(timing, "SETTLE_SECONDS", 0)
    monkeypatch.setattr(timing, "CALLS_PER_ROUND", 1)
    survey.main(["--rounds", "1", "--no-commands"])
    printed = capsys.readouterr().out
    functions = {name for name in ef.__all__ if inspect.isfunction(getattr(ef, name))}
    assert {name for name in functions if f"`{name}`" not in printed} == {
        "frames",
        "planes",
        "runtime",
    }
