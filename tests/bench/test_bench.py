"""The benchmark's scene and scoring are right, and it runs. Its times are not judged."""

import numpy as np
import pytest
import skimage.data
from PIL import Image

from bench import edges, find, segments, video
from bench.edge_detectors import CANNY, DETECTORS, Points
from bench.scenes import Disc


def test_the_rendered_disc_has_its_area_and_centre():
    scene = Disc(blur=1.5, noise=0)
    light = (scene.render() - scene.dark) / scene.contrast
    y, x = np.indices(light.shape)
    assert light.sum() == pytest.approx(np.pi * scene.radius**2, rel=1e-4)
    centre = np.average(x, weights=light), np.average(y, weights=light)
    assert centre == pytest.approx(scene.centre, abs=0.005)


def test_scoring_recovers_planted_errors():
    scene = Disc(blur=1, noise=0, centre=(0, 0))
    angle = np.linspace(0, np.pi, 400)  # half of the rim, counter-clockwise as displayed
    radius = np.r_[np.full(399, scene.radius + 0.25), 0]
    points = Points(
        radius * np.cos(angle), -radius * np.sin(angle), angle + np.radians(182), np.full(400, 1.1)
    )
    assert edges.score(points, scene) == pytest.approx((0.5, 1, 0.25, 2, 0.1), rel=0.01)


def test_whole_pixels_score_as_rounding_predicts():
    result = edges.accuracy(CANNY, Disc(blur=1, noise=0))
    assert result.found == 1
    assert result.position == pytest.approx(np.sqrt(1 / 12), rel=0.25)


def test_every_detector_is_timed_at_about_the_same_count(tmp_path, capsys):
    Image.fromarray(skimage.data.camera()[64:320, 128:384]).save(tmp_path / "photo.png")
    edges.main([str(tmp_path), "--threads", "1", "--rounds", "1"])
    lines = capsys.readouterr().out.splitlines()
    rows = [line.split("|") for line in lines if "photo.png" in line]
    assert [row[3].strip() for row in rows] == [detector.name for detector in DETECTORS]
    counts = [int(row[4]) for row in rows]
    assert counts == pytest.approx([np.median(counts)] * len(counts), rel=0.1)


def test_the_stream_is_timed_at_about_the_same_count_and_its_memory_is_followed(capsys):
    video.main(["--size", "320", "240", "--frames", "5", "--memory-frames", "20", "--threads", "1"])
    lines = capsys.readouterr().out.splitlines()
    rows = [line.strip("| ").split("|") for line in lines if line.startswith("|")]
    assert int(rows[2][1]) == pytest.approx(int(rows[3][1]), rel=0.1)
    assert [int(row[0]) for row in rows[6:]] == list(range(2, 21, 2))


def test_segments_are_paired_once_and_only_if_they_overlap():
    first = np.array([[0, 0, 40, 0], [0, 20, 40, 20], [0, 40, 40, 40.0]]).reshape(-1, 2, 2)
    second = np.array([[5, 0.5, 45, 0.5], [0, 1, 40, 1], [30, 20, 70, 20]]).reshape(-1, 2, 2)
    assert segments.paired_distances(first, second) == pytest.approx([0.5])


def test_segments_are_set_beside_their_peers(tmp_path, capsys):
    Image.fromarray(skimage.data.camera()[256:, 200:456]).save(tmp_path / "photo.png")
    segments.main([str(tmp_path), "--views", "1", "--rounds", "1"])
    rows = [line.split("|") for line in capsys.readouterr().out.splitlines() if "photo.png" in line]
    assert [row[2].strip() for row in rows] == list(segments.FINDERS)
    assert all(float(row[4]) > 0.8 and float(row[5]) > 0.4 for row in rows)


def test_each_finder_of_spots_is_set_to_find_them_all(capsys):
    find.main(side=4)
    rows = [line.split("|") for line in capsys.readouterr().out.splitlines()[-3:]]
    assert [int(row[2]) for row in rows] == [16] * 3
    assert all(float(row[3]) < 0.6 for row in rows)
