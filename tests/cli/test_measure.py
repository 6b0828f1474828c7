"""`edgefold measure` on parts of known size."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from edgefold.cli import main


@pytest.fixture
def measure(tmp_path, capsys, rng):
    """Run the command on a picture of inside(x + iy), about the centre (80.3, 79.6) with y up."""

    def run(inside, *options, status=0):
        y, x = (np.indices((960, 960)) + 0.5) / 6 - 0.5
        part = inside(x - 80.3 - 1j * (y - 79.6)).reshape(160, 6, 160, 6).mean((1, 3))
        pixels = 30 + 180 * gaussian_filter(part, 0.9) + rng.normal(0, 2, part.shape)
        Image.fromarray(np.uint8(pixels.round())).save(tmp_path / "part.tif")
        words = ["measure", str(tmp_path / "part.tif"), "--transfer", "linear", *options]
        assert main(words) == status
        return list(csv.DictReader(io.StringIO(capsys.readouterr().out)))

    return run


def column(rows, name):
    return [float(row[name]) for row in rows if row[name]]


def polygon(z, sides, apothem, turn=0.2):
    normals = np.exp(-1j * (turn + 2 * np.pi * np.arange(sides) / sides))
    return np.all([(z * normal).real < apothem for normal in normals], axis=0)


@pytest.mark.parametrize(("sides", "apothem"), [(3, 32), (4, 45), (6, 60), (12, 68)])
def test_a_nut_is_its_sides_and_its_bore(measure, sides, apothem):
    rows = measure(lambda z: polygon(z, sides, apothem) & (abs(z) > 20))
    assert [row["shape"] for row in rows] == ["line"] * sides + ["circle"]
    side = 2 * apothem * np.tan(np.pi / sides)
    assert column(rows, "length_px") == pytest.approx([side] * sides, abs=0.3)
    angles = np.degrees(0.2 + 2 * np.pi * np.arange(sides) / sides) % 180 - 90
    assert sorted(column(rows, "angle_deg")) == pytest.approx(sorted(angles), abs=0.15)
    assert column(rows, "diameter_px") == pytest.approx([40], abs=0.03)


def test_a_slot_is_two_sides_and_two_arcs(measure):
    def slot(z):
        z = z * np.exp(-0.4j)
        return abs(z - z.real.clip(-40, 40)) < 25

    rows = measure(slot)
    assert sorted(row["shape"] for row in rows) == ["arc", "arc", "line", "line"]
    assert column(rows, "diameter_px") == pytest.approx([50, 50], abs=0.1)


def test_a_burr_does_not_split_a_side(measure):
    rows = measure(lambda z: polygon(z, 4, 50, 0) | (abs(z - 49 - 9j) < 4))
    assert column(rows, "length_px") == pytest.approx([100] * 4, abs=0.3)


def test_an_ellipse_in_millimetres_with_its_files(measure, tmp_path):
    def oval(z):
        z = z * np.exp(-0.5j)
        return np.hypot(z.real / 60, z.imag / 35) < 1

    (row,) = measure(oval, "--pixel-size", "0.1", "-o", str(tmp_path / "out"), "--zoom", "4")
    names = "major_axis_mm", "minor_axis_mm", "angle_deg", "x_px", "y_px"
    assert [float(row[name]) for name in names] == pytest.approx(
        [12, 7, np.degrees(0.5), 80.3, 79.6], rel=1e-3
    )
    stem = tmp_path / "out" / "part.tif.measure"
    (saved,) = csv.DictReader(Path(f"{stem}.csv").read_text().splitlines())
    assert saved.items() <= row.items()
    assert json.loads(Path(f"{stem}.json").read_text())["pixel_size_mm"] == 0.1
    tip = (80.8 + 80.1j + 60 * np.exp(-0.5j)) * 4
    with Image.open(f"{stem}.png") as picture:
        red, _, blue = picture.getpixel((int(tip.real), int(tip.imag)))
    assert red > blue + 80


@pytest.mark.parametrize(
    "inside", [lambda z: z == 999, lambda z: abs(z) < 55 + 6 * np.sin(14 * np.angle(z))]
)
def test_neither_noise_nor_a_wavy_outline_is_a_shape(measure, inside, tmp_path):
    assert measure(inside, "-o", str(tmp_path / "out"), "--zoom", "1") == []


@pytest.mark.parametrize("size", ["0", "-1", "nan", "1mm"])
def test_a_wrong_pixel_size_is_refused(size, capsys):
    assert main(["measure", "part.png", "--pixel-size", size]) == 2
    assert "positive number of millimetres" in capsys.readouterr().err


def washer(z):
    return (abs(z) < 60) & (abs(z) > 20)


def test_a_region_holds_only_its_own_shapes(measure):
    (row,) = measure(washer, "--roi", "50,50,60,60")
    assert (float(row["x_px"]), float(row["diameter_px"])) == pytest.approx((80.3, 40), abs=0.04)
    assert measure(washer, "--roi", "160,0,9,9", status=1) == []


@pytest.mark.parametrize(
    ("tolerances", "verdicts"),
    [
        (["diameter=11.9:12.1", "diameter=3.9:4.1,form_error=0:0.05"], ["pass", "pass"]),
        (["diameter=4.01:4.1"], ["", "fail"]),
        (["diameter=11.9:12.1,x=0:50"], ["fail", ""]),
        (["diameter=3.9:4.1"] * 2, ["fail", "pass"]),
        (["length=1:9"], ["", "", "fail"]),
    ],
)
def test_tolerances_set_the_verdicts_and_the_status(measure, tolerances, verdicts):
    options = [f"--tolerance={text}" for text in tolerances]
    rows = measure(washer, "--pixel-size", "0.1", *options, status=3 * ("fail" in verdicts))
    assert [row["verdict"] for row in rows] == verdicts


@pytest.mark.parametrize(("limits", "status"), [("97:103", 0), ("99:103", 3)])
def test_both_axes_of_an_oval_bore_are_its_diameter(measure, limits, status):
    def oval(z):
        return np.hypot(z.real / 51, z.imag / 49) > 1

    (row,) = measure(oval, f"--tolerance=diameter={limits}", status=status)
    assert (row["shape"], row["tolerance"]) == ("ellipse", "1")


def test_an_empty_picture_fails_and_still_does_when_resumed(measure, tmp_path, capsys):
    options = "--tolerance=diameter=1:2", "-o", str(tmp_path / "out"), "--zoom", "1"
    (row,) = measure(lambda z: z == 999, *options, status=3)
    assert (row["shape"], row["verdict"]) == ("missing", "fail")
    again = ["measure", str(tmp_path / "part.tif"), "--transfer", "linear", "--resume", *options]
    assert main(again) == 3
    assert "skipped 1" in capsys.readouterr().err


@pytest.mark.parametrize(
    "option",
    [
        "--roi=1,2,3",
        "--roi=1,2,0,4",
        "--tolerance=radius=1:2",
        "--tolerance=x=2:1",
        "--tolerance=x=nan:1",
        "--tolerance=x",
    ],
)
def test_a_wrong_region_or_tolerance_is_refused(option, capsys):
    assert main(["measure", "part.png", option]) == 2
    assert option.partition("=")[0] in capsys.readouterr().err
