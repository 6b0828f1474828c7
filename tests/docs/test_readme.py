"""The README and the guide run as they are printed, and give what they say."""

import re
import shlex
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from edgefold.cli import main

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text(encoding="utf-8")


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    monkeypatch.chdir(tmp_path)


def assert_finds_the_large_gears_bore(x, y):
    radius = np.hypot(x - 135, y - 135)  # as docs/make_pictures.py draws it
    bore = radius[radius < 30]
    assert len(bore) > 110
    assert bore.mean() == pytest.approx(0.2 * 108, abs=0.1)


def test_the_first_command(checkout):
    main_job = re.search(r"\.venv/bin/edgefold (.*)", README)[1]
    assert main(shlex.split(main_job)) == 0
    table = np.genfromtxt("out/sample.png.edges.csv", delimiter=",", names=True)
    assert_finds_the_large_gears_bore(table["x"], table["y"])


def test_the_python_example(checkout, capsys):
    names = {}
    exec(re.search(r"```python\n(.*?)```", README, re.DOTALL)[1], names)
    assert_finds_the_large_gears_bore(names["edges"].x, names["edges"].y)
    assert 0 < len(names["sharp"]) < len(names["edges"])
    width = float(capsys.readouterr().out.splitlines()[-1].strip("[]"))
    assert width == pytest.approx(43.2, abs=0.05)


def test_the_guide(checkout):
    names, guide = {}, Path("docs/guide.md").read_text(encoding="utf-8")
    exec("".join(re.findall(r"```python\n(.*?)```", guide, re.DOTALL)), names)
    made = SimpleNamespace(**names)
    assert np.median(np.hypot(made.soft.x - 411, made.soft.y - 199)) < 56
    assert [made.bore.diameter, *made.across.widths] == pytest.approx([43.2] * 2, abs=0.05)
    assert np.degrees(made.field.dominant().angle) == pytest.approx(45, abs=0.1)
    assert [*made.corners.x, *made.corners.y] == pytest.approx([31.5] * 2, abs=0.05)
    assert made.focus.blur == pytest.approx(0.7, abs=0.05)
    assert made.counts == pytest.approx([len(made.edges)] * 3, rel=0.01)
