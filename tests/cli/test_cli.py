"""The command line, on discs whose true edges are known."""

import csv
import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose
from PIL import Image
from scipy.special import ndtr

import edgefold as ef
from edgefold.cli import main

CENTRE = (40.3, 30.6)


def disc(radius=20):
    y, x = np.mgrid[:64, :80]
    distance = np.hypot(x - CENTRE[0], y - CENTRE[1])
    return np.rint(50 + 150 * ndtr(radius - distance)).astype(np.uint8)


def save(path, radius=20):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(disc(radius)).save(path, "PNG")


def points(path):
    return np.genfromtxt(path, delimiter=",", names=True)


def radii(path):
    table = points(path)
    return np.hypot(table["x"] - CENTRE[0], table["y"] - CENTRE[1])


def files_in(folder):
    return sorted(str(p.relative_to(folder)) for p in Path(folder).rglob("*") if p.is_file())


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def edgefold(capsys):
    """Run a command; return its status, the summary's rows and the lines of stderr."""

    def run(*words):
        status = main(words)
        out, err = capsys.readouterr()
        return status, list(csv.DictReader(out.splitlines(keepends=True))), err.splitlines()

    return run


def test_the_table_measures_the_disc(edgefold):
    save("a.png")
    status, (row,), errors = edgefold("edges", "a.png", "-o", "out")
    assert (status, errors) == (0, [])
    assert files_in("out") == ["a.png.edges.csv", "a.png.edges.json", "a.png.edges.png"]

    table = points("out/a.png.edges.csv")
    assert 100 < len(table) == int(row["points"]) < 140
    assert (row["file"], row["page"], row["width"], row["height"]) == ("a.png", "0", "80", "64")
    assert float(row["median_contrast"]) == pytest.approx(150, rel=0.03)
    assert_allclose(radii("out/a.png.edges.csv"), 20, atol=0.2)
    inward = np.degrees(np.arctan2(table["y"] - CENTRE[1], CENTRE[0] - table["x"]))
    assert_allclose((table["direction_deg"] - inward + 180) % 360, 180, atol=2)
    assert_allclose(table["blur_px"], np.sqrt(1 - 1 / 12), atol=0.1)
    assert_allclose(np.median(table["curvature_per_px"]), 1 / 20, rtol=0.3)


def test_the_overlay_draws_the_whole_rim_and_nothing_else(edgefold):
    save("a.png")
    edgefold("edges", "a.png", "-o", "out", "--zoom", "5")
    picture = np.asarray(Image.open("out/a.png.edges.png"))
    picture, key = picture[: 5 * 64], picture[5 * 64 :]
    assert picture.shape == (5 * 64, 5 * 80, 3)
    assert np.ptp(key, axis=2).max() > 150
    y, x = (np.array(np.nonzero(np.ptp(picture, axis=2) > 60)) + 0.5) / 5 - 0.5
    assert_allclose(np.hypot(x - CENTRE[0], y - CENTRE[1]), 20, atol=0.5)
    angles = np.sort(np.arctan2(y - CENTRE[1], x - CENTRE[0]))
    assert 20 * np.diff(angles).max() < 1


def test_the_record_reproduces_the_table(edgefold):
    save("a.png")
    edgefold("edges", "a.png", "-o", "out", "--min-contrast", "30", "--noise", "2", "--no-overlay")
    record = json.loads(Path("out/a.png.edges.json").read_text())
    assert (record["options"]["min_contrast"], record["options"]["noise"]) == (30, 2)
    assert files_in("out") == [*record["outputs"], "a.png.edges.json"]
    again = ef.detect(record["source"], **record["options"])
    assert_allclose(points("out/a.png.edges.csv")["x"], again.x, atol=1e-4)


def test_without_an_output_folder_nothing_is_written(edgefold):
    save("a.png")
    status, rows, _ = edgefold("edges", "a.png", "./a.png", ".")
    assert (status, len(rows), files_in(".")) == (0, 1, ["a.png"])


def test_an_image_without_edges_is_no_error(edgefold):
    Image.new("L", (20, 20), 9).save("flat.png")
    status, (row,), _ = edgefold("edges", "flat.png", "-o", "out")
    assert (status, row["points"], row["median_blur_px"]) == (0, "0", "")
    assert len(Path("out/flat.png.edges.csv").read_text().splitlines()) == 1


def test_folders_are_mirrored_and_bad_files_named(edgefold):
    save("my scans/é 1.PNG", radius=10)
    save("my scans/b/é 1.PNG", radius=15)
    for name in ("cut.tif", "notes.txt", "._é 1.PNG"):
        Path("my scans", name).write_bytes(b"II*\0")
    status, rows, errors = edgefold("edges", "my scans", "my scans/absent.png", "-o", "out")
    assert status == 1
    assert [row["file"] for row in rows] == ["my scans/é 1.PNG", "my scans/b/é 1.PNG"]
    assert_allclose(radii("out/é 1.PNG.edges.csv"), 10, atol=0.3)
    assert_allclose(radii("out/b/é 1.PNG.edges.csv"), 15, atol=0.3)
    passed_over, cut, absent = errors
    assert "passed over 1 file" in passed_over
    assert cut.startswith("edgefold: my scans/cut.tif: ")
    assert absent == "edgefold: my scans/absent.png: No such file or directory"


def test_files_of_one_name_stay_apart_within_and_across_runs(edgefold):
    save("a/x.png", radius=10)
    save("b/x.png", radius=15)
    assert edgefold("edges", "a/x.png", "b/x.png", "-o", "both")[0] == 0
    assert {"a/x.png.edges.csv", "b/x.png.edges.csv"} < set(files_in("both"))

    assert edgefold("edges", "a/x.png", "-o", "out")[0] == 0
    status, rows, (error,) = edgefold("edges", "b/x.png", "-o", "out")
    assert (status, rows) == (1, [])
    assert "a/x.png" in error
    assert_allclose(radii("out/x.png.edges.csv"), 10, atol=0.3)


def test_an_input_is_never_overwritten(edgefold):
    save("in/a.png")
    save("in/a.png.edges.png", radius=10)
    before = Path("in/a.png.edges.png").read_bytes()
    status, rows, (error,) = edgefold("edges", "in", "-o", "in")
    assert (status, len(rows)) == (1, 1)
    assert "a.png.edges.png is an input" in error
    assert Path("in/a.png.edges.png").read_bytes() == before


@pytest.mark.parametrize("output", ["in", "in/out"])
def test_a_rerun_does_not_read_its_own_overlays(edgefold, output):
    save("in/a.png")
    first = edgefold("edges", "in", "-o", output)
    assert edgefold("edges", "in", "-o", output) == first
    assert len(files_in("in")) == 4


def test_a_stack_is_done_plane_by_plane(edgefold):
    tifffile.imwrite("s.tif", [disc(10), disc(15), disc(20)], photometric="minisblack")
    status, rows, _ = edgefold("edges", "s.tif", "-o", "out", "--no-overlay")
    assert (status, [row["page"] for row in rows]) == (0, ["0", "1", "2"])
    for page, radius in enumerate((10, 15, 20)):
        assert_allclose(radii(f"out/s.tif.page{page}.edges.csv"), radius, atol=0.3)


def test_a_result_never_replaces_another(edgefold):
    tifffile.imwrite("s.tif", [disc(10), disc(15)])
    save("s.tif.page0")
    status, _, (error,) = edgefold("edges", "s.tif", "s.tif.page0", "-o", "out", "--no-overlay")
    assert status == 1
    assert "another input's result" in error
    assert_allclose(radii("out/s.tif.page0.edges.csv"), 10, atol=0.3)


@pytest.mark.parametrize("name", ["=1+1.png", "+1.png", "-1.png", "@a.png", "\t=1.png", "007"])
def test_names_stay_text_and_stay_paths(edgefold, name):
    save(name)
    _, (row,), _ = edgefold("edges", f"./{name}")
    assert row["file"] == f"./{name}"


def test_quotes_and_line_breaks_in_names(edgefold):
    name = 'a,"b";\nc.png'
    save(name)
    _, (row,), errors = edgefold("edges", name, "absent\n\x1b.png")
    assert row["file"] == name
    assert errors == [r"edgefold: absent\n\x1b.png: No such file or directory"]


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ((), "COMMAND"),
        (("edges",), "PATH"),
        (("edges", "a.png", "--colour"), "--colour"),
        (("edges", "a.png", "--min-contrast", "-1"), "min_contrast"),
        (("edges", "a.png", "--noise", "nan"), "noise"),
        (("edges", "a.png", "--scale", "0"), "scale"),
        (("edges", "a.png", "--threads", "0"), "--threads"),
        (("edges", "a.png", "--zoom", "99"), "--zoom"),
        (("edges", "a.png", "-o", "a.png"), "output folder a.png"),
    ],
)
def test_a_wrong_call_gets_one_line_and_status_2(edgefold, words, named):
    save("a.png")
    status, rows, (error,) = edgefold(*words)
    assert (status, rows) == (2, [])
    assert named in error


def test_an_empty_folder_and_an_oversized_image_fail(edgefold):
    os.mkdir("empty")
    save("a.png")
    status, rows, (empty, oversized) = edgefold("edges", "empty", "a.png", "--max-pixels", "100")
    assert (status, rows) == (1, [])
    assert "empty: no image files" in empty
    assert "a.png: 80 x 64 is over the limit of 100 pixels" in oversized


def test_a_failed_write_leaves_the_earlier_outputs_whole(edgefold):
    save("a.png")
    edgefold("edges", "a.png", "-o", "out")
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    save("a.png", radius=10)
    done = subprocess.run(
        [sys.executable, "-m", "edgefold", "edges", "a.png", "-o", "out"],
        capture_output=True,
        text=True,
        # Room for the table but not for the overlay, as on a disk that fills up.
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000)),
    )
    assert done.returncode == 1
    assert done.stderr == "edgefold: a.png: out/a.png.edges.png: File too large\n"
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


def test_a_closed_pipe_ends_the_run_quietly():
    save("a.png")
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "edgefold", "edges", "a.png"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_info_reports_the_environments_choices():
    output = subprocess.check_output(
        [sys.executable, "-m", "edgefold", "info"],
        env={**os.environ, "EDGEFOLD_ISA": "baseline", "OMP_NUM_THREADS": "1"},
        text=True,
    )
    facts = dict(line.split(": ") for line in output.splitlines())
    assert facts["version"] == ef.runtime()["version"]
    assert (facts["instruction set"], facts["threads"]) == ("baseline", "1")


def test_a_denoised_folder_feeds_the_other_commands(edgefold):
    save("in/a.png")
    edgefold("denoise", "in", "-o", "clean")
    for _ in range(2):  # the second run meets the first one's overlay
        status, rows, errors = edgefold("edges", "clean", "-o", "clean", "--zoom", "1")
        assert (status, [row["file"] for row in rows], errors) == (
            0,
            ["clean/a.png.denoise.png"],
            [],
        )
    assert_allclose(radii("clean/a.png.denoise.png.edges.csv"), 20, atol=0.1)


def test_a_denoised_copy_does_not_count_beside_its_original(edgefold):
    save("in/a.png")
    for _ in range(2):
        assert [row["file"] for row in edgefold("denoise", "in", "-o", "in/clean")[1]] == [
            "in/a.png"
        ]
    assert len(edgefold("edges", "in", "in/clean/a.png.denoise.png")[1]) == 2


def test_a_rerun_removes_its_stale_outputs_and_no_other_file(edgefold):
    save("a.png")
    edgefold("edges", "a.png", "-o", "out", "--svg", "--geojson", "--zoom", "1")
    Path("out/a.png.edges.svg").write_text("edited")
    Path("out/a.png.edges.txt").write_text("notes")
    edgefold("edges", "a.png", "-o", "out", "--npz", "--no-overlay")
    assert files_in("out") == [f"a.png.edges.{kind}" for kind in ("json", "npz", "svg", "txt")]


@pytest.mark.parametrize("command", ["edges", "measure"])
def test_the_canvas_has_a_limit(edgefold, command, monkeypatch):
    monkeypatch.setattr("edgefold.cli._options.limited_zoom.__defaults__", (64 * 80 * 10,))
    save("a.png")
    status, _, errors = edgefold(command, "a.png", "-o", "out", "--zoom", "16")
    assert status == 0
    assert_allclose(ef.imread(f"out/a.png.{command}.png").shape, (192, 240, 3), atol=44)  # the key
    assert "a.png: drawn at --zoom 3" in errors[0]


@pytest.mark.parametrize(("origin", "shift"), [("centre", 0), ("corner", 0.5)])
def test_geojson_has_either_origin_and_says_which(edgefold, origin, shift):
    save("a.png")
    edgefold("edges", "a.png", "-o", "out", "--no-overlay", "--geojson", "--geojson-origin", origin)
    collection = json.loads(Path("out/a.png.edges.geojson").read_text())
    ring = np.array(collection["features"][0]["geometry"]["coordinates"])
    assert collection["pixel_origin"] == origin
    assert_allclose(np.hypot(*(ring - shift - CENTRE).T), 20, atol=0.05)


def test_a_picture_in_the_fourth_channel_is_not_passed_over(edgefold):
    image = np.dstack([np.zeros((64, 80, 3), np.uint8), disc()])
    with pytest.raises(ValueError, match="fourth channel"):
        ef.detect(image)
    np.save("a.npy", image)
    status, _, errors = edgefold("orientation", "a.npy")
    assert (status, "fourth channel" in errors[0]) == (1, True)
    image[..., 3] = 255
    assert len(ef.detect(image)) == 0
