"""`edgefold ridges` on lines of known size."""

import csv
import io
import json

import numpy as np
import pytest
import tifffile
from PIL import Image

import edgefold as ef
from edgefold.cli import main
from tests.ridges.test_ridges import line, noisy


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def column(rows, name):
    return [float(row[name]) for row in rows]


@pytest.fixture
def stack(tmp_path, rng):
    """A T of widths 6 and 3, and then an empty plane."""
    tee = np.maximum(line(0.6, 6, start=-60, stop=60), line(2.2, 3, start=0, stop=40))
    planes = np.uint8(200 - 150 * noisy(np.stack([tee, 0 * tee]), rng, 0.01))
    tifffile.imwrite(tmp_path / "t.tif", planes, photometric="minisblack")
    return tmp_path / "t.tif"


def test_it_writes_points_paths_widths_and_a_picture(stack, tmp_path, capsys):
    out = tmp_path / "out"
    assert (
        main(["ridges", str(stack), "-o", str(out), "--polarity", "dark", "--zoom", "2", "--svg"])
        == 0
    )
    summary = table(capsys.readouterr().out)
    assert [(row["paths"], row["junctions"]) for row in summary] == [("2", "1"), ("0", "0")]

    def written(extension):
        return min(out.glob(f"*.ridges.{extension}"))

    paths = sorted(table(written("paths.csv").read_text()), key=lambda row: float(row["length_px"]))
    assert column(paths, "length_px") == pytest.approx([40, 120], abs=4)
    assert column(paths, "mean_width_px") == pytest.approx([3, 6], abs=0.4)
    points = table(written("csv").read_text())
    assert sum(row["path"] == paths[0]["path"] for row in points) == int(paths[0]["points"])
    widths = table(written("widths.csv").read_text())
    lengths = np.array(column(widths, "length_px"))
    assert lengths[np.array(column(widths, "width_px")) > 4.5].sum() == pytest.approx(120, abs=8)
    picture = np.asarray(Image.open(written("png")), int)
    assert picture.shape == (320, 320, 3)
    assert (picture[..., 2] > picture[..., 0] + 100).sum() > 200
    assert written("svg").read_text().count("<path") == 2
    options = json.loads(written("json").read_text())["options"]
    assert len(ef.ridges(ef.imread(stack, page=0), **options)) == len(points)


def test_short_paths_go_with_their_junctions(stack, capsys):
    assert main(["ridges", str(stack), "--polarity", "dark", "--min-length", "60"]) == 0
    row = table(capsys.readouterr().out)[0]
    assert (row["paths"], row["junctions"]) == ("1", "0")


@pytest.mark.parametrize("words", ["--widths 5 2", "--blur -1", "--min-length nan"])
def test_bad_options_are_refused_before_any_file_is_read(words, capsys):
    assert main(["ridges", "absent.png", *words.split()]) == 2
    assert words.split()[0][2:] in capsys.readouterr().err


def test_widths_without_an_upper_bound_leave_valid_json(stack, tmp_path):
    out = tmp_path / "out"
    assert main(["ridges", str(stack), "-o", str(out), "--widths", "4", "inf", "--no-overlay"]) == 0
    record = json.loads(min(out.glob("*.json")).read_text(), parse_constant=pytest.fail)
    assert record["options"]["widths"][1] > 1e300
