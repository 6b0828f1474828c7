"""`edgefold edges` on videos of a step that moves one pixel a frame."""

import json
import sys
import tracemalloc
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from edgefold.cli import main


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def film(name, times=range(6), codec="ffv1", pixels="gray", size=(47, 63), **options):
    """Frame n is shown at times[n] tenths of a second, and has its edge at x = 19.5 + n % 20."""
    with av.open(name, "w", options=options) as container:
        stream = container.add_stream(codec, 10)
        (stream.height, stream.width), stream.pix_fmt = size, pixels
        for n, time in enumerate(times):
            image = np.full(size, 40, np.uint8)
            image[:, 20 + n % 20 :] = 200
            frame = av.VideoFrame.from_ndarray(image, "gray")
            frame.pts, frame.time_base = time, Fraction(1, 10)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return name


def edges(*words):
    return main(["edges", "-o", "out", *words])


def written():
    return sorted(path.name for path in Path("out").iterdir())


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "size", "contrast"),
    [
        ("clip.mkv", "ffv1", "gray", (47, 63), 160),
        ("deep.mkv", "ffv1", "gray16le", (48, 64), 160 * 257),
        ("ten bits.mkv", "ffv1", "yuv444p10le", (48, 64), 160 * 257),
        ("été: 1.MP4", "h264", "yuv420p", (48, 64), 160),
        ("clip.avi", "mjpeg", "yuvj420p", (48, 64), 160),
    ],
)
def test_every_frame_is_measured(name, codec, pixels, size, contrast, capsys):
    film(f"./{name}", codec=codec, pixels=pixels, size=size)
    assert edges(name, "--zoom", "1", "--min-contrast", "20") == 0  # above JPEG's ringing
    points = pd.read_csv(f"out/{name}.edges.csv").groupby("frame").median()
    assert points.x.tolist() == pytest.approx(19.5 + np.arange(6), abs=0.1)
    assert points.contrast.tolist() == pytest.approx([contrast] * 6, rel=0.05)
    assert json.loads(Path(f"out/{name}.edges.json").read_text())["frames"] == 6
    out, err = capsys.readouterr()
    assert [line.split(",")[1] for line in out.splitlines()[1:]] == list("012345")
    assert "6 frames in" in err


def test_the_overlay_follows_the_edge_and_keeps_uneven_times():
    times = [0, 1, 2, 7, 8, 20]
    assert edges(film("clip.mkv", times), "--zoom", "3") == 0
    with av.open("out/clip.mkv.edges.mp4") as container:
        frames = list(container.decode())
    assert [10 * frame.time for frame in frames] == pytest.approx(times)
    assert (10 * pd.read_csv("out/clip.mkv.edges.frames.csv").time_s).tolist() == times
    for n, frame in enumerate(frames):
        red, green, _ = frame.to_ndarray(format="rgb24")[70].astype(int).T
        assert np.argmax(red - green) == pytest.approx(3 * (20 + n) - 0.5, abs=1.5)


def test_reordered_frames_in_an_avi_are_timed_in_order():
    assert edges(film("clip.avi", range(12), "h264", "yuv420p", (48, 64)), "--no-overlay") == 0
    times = pd.read_csv("out/clip.avi.edges.frames.csv").time_s
    assert times.tolist() == pytest.approx(np.arange(12) / 10)


def test_a_phone_video_is_turned_upright():
    data = Path(film("clip.mp4", codec="h264", pixels="yuv420p", size=(48, 64))).read_bytes()
    at = data.index(b"tkhd") + 44  # the track's matrix; this one turns it clockwise
    matrix = np.array([0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30], ">i4").tobytes()
    Path("clip.mp4").write_bytes(data[:at] + matrix + data[at + 36 :])
    assert edges("clip.mp4", "--no-overlay") == 0
    first = pd.read_csv("out/clip.mp4.edges.csv").query("frame == 0").median()
    assert (first.y, first.direction_deg) == pytest.approx((19.5, -90), abs=0.2)


def test_npz_holds_the_same_points():
    assert edges(film("clip.mkv"), "--no-overlay") == 0
    table = pd.read_csv("out/clip.mkv.edges.csv")
    assert edges("clip.mkv", "--npz", "--no-overlay") == 0
    assert "clip.mkv.edges.csv" not in written()
    with np.load("out/clip.mkv.edges.npz") as arrays:
        assert arrays["frame"].tolist() == table.frame.tolist()
        assert arrays["x"] == pytest.approx(table.x, abs=1e-4)
        assert arrays["blur"] == pytest.approx(table.blur_px, abs=1e-4)


def test_resuming_prints_the_same_rows_and_writes_nothing(capsys):
    assert edges(film("clip.mkv"), "--zoom", "1") == 0
    rows, inode = capsys.readouterr().out, Path("out/clip.mkv.edges.mp4").stat().st_ino
    assert edges("clip.mkv", "--zoom", "1", "--resume") == 0
    assert capsys.readouterr().out == rows
    assert Path("out/clip.mkv.edges.mp4").stat().st_ino == inode


@pytest.mark.parametrize("name", ["cut.mkv", "cut.mp4", "text.mp4", "list.mp4", "absent.mp4"])
def test_a_bad_video_is_named_leaves_nothing_and_spares_the_rest(name, capsys):
    film("cut.mkv", range(100))
    film("cut.mp4", range(100), "h264", "yuv420p", (48, 64), movflags="faststart")
    for path in Path().glob("cut.*"):
        path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    Path("text.mp4").write_text("not a video")
    Path("list.mp4").write_text(f"ffconcat version 1.0\nfile {film('other.mkv')}\n")
    Image.new("L", (8, 8)).save("still.png")
    assert edges(name, "still.png", "--zoom", "1") == 1
    assert f"edgefold: {name}: " in capsys.readouterr().err
    assert written() == [f"still.png.edges.{kind}" for kind in ("csv", "json", "png")]


def test_an_input_is_never_overwritten(capsys):
    Path("out").mkdir()
    precious = Path(film("out/a.mkv.edges.mp4", codec="h264", pixels="yuv420p", size=(48, 64)))
    before = precious.read_bytes()
    assert edges(film("out/a.mkv"), str(precious)) == 1
    assert "is an input" in capsys.readouterr().err
    assert precious.read_bytes() == before


def test_large_frames_are_refused(capsys):
    assert edges(film("clip.mkv"), "--max-pixels", "100") == 1
    assert "63 x 47" in capsys.readouterr().err


def test_frames_are_not_kept():
    film("long.mkv", range(150), size=(240, 320))
    assert edges(film("warm.mkv"), "--zoom", "1") == 0
    tracemalloc.start()
    assert edges("long.mkv", "--zoom", "1", "--threads", "2") == 0
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150 * 240 * 320 / 4


def test_a_missing_extra_says_what_to_install(monkeypatch, capsys):
    film("clip.mkv")
    monkeypatch.setitem(sys.modules, "av", None)
    for name in "edgefold._io.video", "edgefold.cli._video", "edgefold.cli._edges_video":
        monkeypatch.delitem(sys.modules, name, raising=False)
    assert edges("clip.mkv") == 1
    assert "pip install 'edgefold[video]'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("a", "b", "c", "d"),
    [(-1, 0, 0, 1), (1, 0, 0, -1), (0, 1, 1, 0), (0, -1, -1, 0), (0, -1, 1, 0)],
)
def test_a_mirrored_video_is_mirrored(a, b, c, d):
    image = np.full((48, 64), 40, np.uint8)
    image[10:20, 12:22] = 200
    with av.open("clip.mp4", "w") as container:
        stream = container.add_stream("h264", 10, width=64, height=48)
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(image, "gray")), *stream.encode()])
    data = Path("clip.mp4").read_bytes()
    at = data.index(b"tkhd") + 44
    matrix = np.array([a, b, 0, c, d, 0, 0, 0, 1 << 14]) << 16
    Path("clip.mp4").write_bytes(data[:at] + matrix.astype(">i4").tobytes() + data[at + 36 :])
    assert edges("clip.mp4", "--no-overlay", "--min-contrast", "50") == 0
    points = pd.read_csv("out/clip.mp4.edges.csv")[["x", "y"]]
    middle = np.array([31.5, 23.5])
    expected = ((16.5, 14.5) - middle) @ [[a, b], [c, d]] + (middle if a else middle[::-1])
    assert ((points.min() + points.max()) / 2).tolist() == pytest.approx(expected, abs=0.5)


def test_measure_judges_each_frame_and_resumes(capsys):
    words = ["measure", film("clip.mkv", range(3)), "-o", "out", "--tolerance", "x=19:21"]
    assert main(words) == 3
    printed = capsys.readouterr().out
    table = pd.read_csv("out/clip.mkv.measure.frames.csv")
    assert table.x_px.tolist() == pytest.approx([19.5, 20.5, 21.5], abs=0.02)
    assert table.verdict.tolist() == ["pass", "pass", "fail"]
    with av.open("out/clip.mkv.measure.mp4") as overlay:
        assert len(list(overlay.decode(video=0))) == 3
    assert main([*words, "--resume"]) == 3
    assert capsys.readouterr().out == printed
