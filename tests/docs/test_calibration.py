"""The recipes of docs/calibration.md run as printed, on rendered photographs of known parts."""

import csv
import io
import re
import shlex
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.special import erf, ndtr

from edgefold.cli import main
from tests.scenes import Disc, grid, srgb_encode

PAGE = (Path(__file__).parents[2] / "docs/calibration.md").read_text(encoding="utf-8")
ONE_GAUGE, TWO_GAUGES, TILTED_PLANE = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def follow(*blocks):
    exec("".join(blocks), names := {})
    return names


def save(name, light):
    Image.fromarray(np.uint8(255 * srgb_encode(light.clip(0, 1)) + 0.5)).save(name, quality=95)


def backlit(name, outer, inner, exposure=0.8, vignette=999):
    """A washer at 0.1 mm a pixel, in a round field of view."""
    ring = (
        Disc(outer / 0.2, 1, 150.2, 149.6, 300).image()
        - Disc(inner / 0.2, 1, 150, 150, 300).image()
    )
    field = ndtr((vignette - abs(grid(300) - 150 - 150j)) / 1.5)
    save(name, exposure * (1 - 0.94 * ring) * (0.05 + 0.95 * field))


@pytest.mark.parametrize("vignette", [999, 140])
def test_one_gauge(capsys, vignette):
    backlit("gauge.jpg", 20, 1, vignette=vignette)
    backlit("part.jpg", 23.6, 12, vignette=vignette)
    assert follow(ONE_GAUGE)["diameter"] == pytest.approx(23.6, abs=0.003)
    capsys.readouterr()
    assert main(shlex.split(re.search(r"^edgefold (measure .*)", PAGE, re.MULTILINE)[1])) == 0
    rows = csv.DictReader(io.StringIO(capsys.readouterr().out))
    diameters = [float(row["diameter_mm"]) for row in rows if row["verdict"] == "pass"]
    assert diameters == pytest.approx([23.6, 12], abs=0.005)


def test_two_gauges_take_out_the_offset_of_overexposure():
    for name, outer in ("gauge.jpg", 20), ("small.jpg", 8), ("part.jpg", 12.7):
        backlit(name, outer, 2, exposure=2)
    assert abs(follow(ONE_GAUGE)["diameter"] - 12.7) > 0.02
    made = follow(ONE_GAUGE, TWO_GAUGES)
    assert (made["diameter"], 100 * made["pixel_size"]) == pytest.approx((12.7, 10), abs=0.005)


def test_a_tilted_plane_through_a_distorting_lens(rng):
    camera, lens = (
        np.array([[420, 0, 236], [0, 420, 183], [0, 0, 1.0]]),
        np.array([-0.2, 0.05, 0, 0]),
    )
    pixels = np.float32(np.mgrid[:360, :480][::-1].reshape(2, -1).T)
    rays = np.column_stack(
        [cv2.undistortPoints(pixels, camera, lens).reshape(-1, 2), np.ones(len(pixels))]
    )

    def photograph(name, turn, shift, inside):
        """`inside` gives fields of (x, y) in mm, whose product is positive where it is dark."""
        plane = np.column_stack([cv2.Rodrigues(np.array(turn))[0][:, :2], shift])
        x, y, w = (rays @ np.linalg.inv(plane).T).T.reshape(3, 360, 480)
        dark = inside(x / w, y / w, lambda f: erf(f / (1.3 * np.hypot(*np.gradient(f)) + 1e-9)))
        save(name, 0.7 - 0.3 * (dark + 1) + rng.normal(0, 0.003, dark.shape))

    def board(x, y, sign):
        squares = sign(np.sin(np.pi * x / 25)) * sign(np.cos(np.pi * y / 25))
        return (squares + 1) * (sign(125 - abs(x)) + 1) * (sign(87.5 - abs(y)) + 1) / 4 - 1

    Path("boards").mkdir()
    views = [(0.4, 0, 0.1), (-0.4, 0.2, 0), (0, 0.45, -0.1), (0.2, -0.4, 0.2)]
    for k, turn in enumerate(views):
        photograph(f"boards/{k}.jpg", turn, (25 * (-1) ** k, 30 * (k // 2) - 15, 340), board)
    table = (0.5, 0.2, 0.1), (0, 0, 370)
    photograph("plane.jpg", *table, board)
    photograph("part.jpg", *table, lambda x, y, sign: sign(100 - np.hypot(x - 10, y + 5)))
    disc = follow(ONE_GAUGE.partition("\n\n\npixel_size")[0], "\n", TILTED_PLANE)["disc"]
    assert disc.diameter == pytest.approx(200, abs=0.1)
    assert disc.roundness < 0.4
