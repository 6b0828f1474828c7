"""Batches: threads, resuming, a full disk and the progress bar."""

import errno
import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

import edgefold as ef
from bench import bulk
from tests.cli.test_cli import disc, edgefold, files_in, in_scratch_folder, save  # noqa: F401

# ruff: noqa: F811


def contents(folder):
    return {name: Path(folder, name).read_bytes() for name in files_in(folder)}


def save_stack(path="in/s.tif", resolution=(4, 4)):
    Path(path).parent.mkdir(exist_ok=True)
    stack = np.reshape([disc(radius) for radius in (12, 14, 16, 18)], (2, 2, 64, 80))
    metadata = {"axes": "ZCYX", "unit": "micron"}
    tifffile.imwrite(path, stack, imagej=True, resolution=resolution, metadata=metadata)


@pytest.mark.parametrize("command", ["edges", "measure", "sharpness", "orientation", "denoise"])
def test_threads_and_resuming_change_no_result(edgefold, command):
    save("in/a.png")
    save_stack()
    Path("in/bad.png").write_text("no image")
    words = (
        command,
        "in",
        *(("--zoom", "1", "--transfer", "linear") if command in ("edges", "measure") else ()),
    )
    status, rows, errors = edgefold(*words, "-o", "one", "--threads", "1")
    assert (status, len(rows), len(errors)) == (1, 5, 1)
    assert edgefold(*words, "-o", "three", "--threads", "3") == (status, rows, errors)
    assert contents("one") == contents("three")
    errors.append("edgefold: skipped 5 image(s) already done")
    assert edgefold(*words, "-o", "one", "--resume") == (status, rows, errors)


def test_resuming_redoes_whatever_has_changed(edgefold):
    for name in "abcde":
        save(f"in/{name}.png")
    words = ("edges", "in", "--no-overlay", "--resume", "-o")
    edgefold(*words, "out")
    save("in/a.png", radius=10)
    os.remove("out/b.png.edges.csv")
    os.truncate("out/c.png.edges.csv", 10)
    os.truncate("out/d.png.edges.json", 10)
    assert edgefold(*words, "out")[2] == ["edgefold: skipped 1 image(s) already done"]
    edgefold(*words, "fresh")
    assert contents("out") == contents("fresh")
    assert edgefold(*words, "out", "--noise", "3")[2] == []
    assert edgefold("edges", "in", "--resume")[0] == 2


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_run_is_resumed(edgefold, stop, status):
    np.save("s.npy", [disc()] * 150)
    words = ("edges", "s.npy", "--no-overlay", "--threads", "2", "-o", "out")
    with subprocess.Popen(
        [sys.executable, "-m", "edgefold", *words],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        assert run.stdout.readline().startswith(b"file")
        assert run.stdout.readline().startswith(b'"s.npy"')
        run.send_signal(stop)
        assert run.wait(20) == status
    status, rows, (skipped,) = edgefold(*words, "--resume")
    assert (status, len(rows), "skipped" in skipped) == (0, 150, True)
    assert len({path.read_bytes() for path in Path("out").glob("*.csv")}) == 1


def test_a_full_disk_stops_the_run(edgefold, monkeypatch):
    def no_room(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    for name in "abc":
        save(f"in/{name}.png")
    monkeypatch.setattr(Path, "write_bytes", no_room)
    status, rows, (cause, advice) = edgefold("edges", "in", "-o", "out", "--no-overlay")
    assert (status, rows, files_in("out")) == (1, [], [])
    assert "No space left" in cause
    assert "--resume" in advice


def test_planes_and_pixel_sizes_are_reported(edgefold):
    save_stack()
    _, rows, _ = edgefold("edges", "in", "-o", "out", "--npz", "--no-overlay")
    assert [row["plane"] for row in rows] == ["z0_c0", "z0_c1", "z1_c0", "z1_c1"]
    assert {(row["pixel_width_um"], row["pixel_height_um"]) for row in rows} == {("0.25", "0.25")}
    record = json.loads(Path("out/s.tif.page2_z1_c0.edges.json").read_text())
    assert (record["plane"], record["pixel_size_um"]) == ("z1_c0", [0.25, 0.25])
    with np.load(Path("out", *record["outputs"])) as saved:
        for name, column in ef.detect(disc(16)).to_dict().items():
            assert_array_equal(saved[name], column, strict=True)


def test_measure_takes_a_square_stored_pixel_size(edgefold):
    save("in/a.png")
    save_stack("in/oblong.tif", (4, 2))
    save_stack()
    words = "measure", "in", "--pixel-size", "file", "--transfer", "linear"
    _, rows, (absent, oblong) = edgefold(*words)
    assert float(rows[0]["diameter_mm"]) == pytest.approx(24 * 0.25e-3, rel=0.01)
    assert "no pixel size" in absent
    assert "0.25 x 0.5" in oblong


def test_a_terminal_gets_a_bar_that_stays_out_of_the_summary():
    save_stack()
    screen, terminal = pty.openpty()
    summary = subprocess.check_output(
        [sys.executable, "-m", "edgefold", "sharpness", "in"],
        stderr=terminal,
        env={**os.environ, "TERM": "xterm", "PYTHONUTF8": "1"},
    )
    assert b"100%" in os.read(screen, 1 << 16)
    assert (len(summary.splitlines()), b"\x1b" in summary) == (5, False)
    os.close(screen)
    os.close(terminal)


def test_the_benchmark_runs(capsys):
    save("a.png")
    bulk.main(["a.png", "--count", "3", "--megapixels", "0.01", "--blur", "1"])
    size, blur, *figures, _ = capsys.readouterr().out.splitlines()[-1].strip("| ").split("|")
    assert (float(size), float(blur)) == (0.01, 1)
    assert all(float(figure.split()[0]) > 0 for figure in figures)
