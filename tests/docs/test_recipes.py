"""The recipes run as they are printed, and what they say of other libraries is true."""

import re
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import cv2
import matplotlib.pyplot as plt
import numpy as np
import pytest
from skimage import feature, measure

import edgefold as ef
from tests.scenes import Line, wrap

DOCS = Path(__file__).parents[2] / "docs"
START, *SECTIONS = (DOCS / "recipes.md").read_text(encoding="utf-8").split("\n## ")
BORE = 0.2 * 108  # the radius that docs/make_pictures.py draws, around (135, 135)


@pytest.fixture(autouse=True)
def _in_a_clone(tmp_path, monkeypatch):
    (tmp_path / "docs").mkdir()
    shutil.copy(DOCS / "sample.png", tmp_path / "docs")
    monkeypatch.chdir(tmp_path)


def follow(title):
    (section,) = (text for text in SECTIONS if text.startswith(title))
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", START + section, re.DOTALL)), names)
    return SimpleNamespace(**names)


def share_near(mask, other):
    return cv2.dilate(np.uint8(other), np.ones((3, 3)))[mask > 0].astype(bool).mean()


@pytest.mark.parametrize("direction", [0.4, 2.0, -1.1])
def test_the_table_of_angles(direction):
    line = Line(direction)
    image = line.image()
    phase = cv2.phase(*(cv2.Scharr(image, -1, *order) for order in [(1, 0), (0, 1)]))[32, 32]
    assert wrap(np.median(ef.detect(image).direction) + phase) == pytest.approx(0, abs=0.02)
    y, x = np.indices(image.shape)
    bar = (abs(line.distance(x, y)) < 3) & (np.hypot(x - 31.5, y - 31.5) < 28)
    (region,) = measure.regionprops(bar.astype(int))
    error = ef.orientation(image).dominant().angle - (region.orientation + np.pi / 2)
    assert wrap(error, np.pi) == pytest.approx(0, abs=0.02)


def test_from_canny():
    made = follow("From `cv2.Canny`")
    assert made.mask.dtype == made.canny.dtype
    assert min(share_near(made.canny, made.mask), share_near(made.mask, made.canny)) > 0.9
    assert pytest.approx(np.pi * BORE**2, rel=0.01) in made.areas


def test_from_scikit_image():
    made = follow("From scikit-image")
    assert made.bore.radius == pytest.approx(BORE, abs=0.1)
    rows, columns = np.concatenate(made.paths).round().astype(int).T
    drawn = np.zeros(made.image.shape, bool)
    drawn[rows, columns] = True
    assert share_near(drawn, feature.canny(made.image, sigma=1)) > 0.9


def test_from_orientationj():
    made = follow("From OrientationJ")
    found = made.dominant, np.median(made.degrees), np.degrees(np.median(made.vectors.angle))
    assert found == pytest.approx([30] * 3, abs=0.2)
    assert np.degrees(made.bin_edges[made.counts.argmax()]) == pytest.approx(30, abs=1.01)


@pytest.mark.parametrize("sigma", [2, 4])
def test_the_window_that_matches_a_gaussian(rng, sigma):
    image = cv2.GaussianBlur(rng.normal(size=(128, 128)), (0, 0), 1.5)
    gx, gy = (cv2.Scharr(image, -1, *order) / 32 for order in [(1, 0), (0, 1)])
    energy = cv2.GaussianBlur(gx**2 + gy**2, (0, 0), sigma)
    misfit = {
        window: np.std(ef.orientation(image, method="single", window=window).energy - energy)
        for window in range(3, 20)
    }
    assert min(misfit, key=misfit.get) == pytest.approx(3.5 * sigma, rel=0.15)


def test_into_pandas():
    made = follow("Into pandas")
    expected = [(len(contour), np.median(contour.blur)) for contour in made.contours]
    assert made.by_contour.to_numpy() == pytest.approx(np.array(expected))


def test_into_matplotlib():
    plt.switch_backend("agg")
    made = follow("Into matplotlib")
    plt.close(made.figure)
    picture = ef.imread("edges.png")
    assert (picture[..., :3] == (255, 0, 0)).all(axis=2).sum() > len(made.few)


def test_into_napari(monkeypatch):
    """With napari's own layers where it is installed, but never with a window."""
    try:
        from napari.components import ViewerModel

        viewer = Mock(wraps=ViewerModel())
    except ImportError:
        viewer = Mock()
    monkeypatch.setitem(sys.modules, "napari", Mock(Viewer=lambda: viewer))
    y, x = np.mgrid[:96, :160]
    fibre = 40 + 150 * np.exp(-((0.8 * y + 0.6 * x - 80) ** 2) / 12)
    cv2.imwrite("docs/sample.png", np.uint8(fibre))
    follow("Into napari")
    points, (line,), needles = (
        add.call_args.args[0] for add in (viewer.add_points, viewer.add_shapes, viewer.add_vectors)
    )
    across = np.array([0.8, 0.6])  # as (row, column)
    assert np.median(abs(points @ across - 80)) == pytest.approx(6**0.5, abs=0.7)
    assert np.median(abs(line @ across - 80)) < 0.05
    assert np.median(abs(needles[:, 1] @ across)) < 0.1
    assert np.mean(needles[:, 0] + needles[:, 1] / 2, axis=0) @ across == pytest.approx(80, abs=1)


def test_a_live_loop():
    video = cv2.VideoWriter("clip.mp4", cv2.VideoWriter.fourcc(*"mp4v"), 10, (64, 48))
    for width in range(20, 25):
        frame = np.full((48, 64, 3), 40, np.uint8)
        frame[:, 16 : 16 + width] = 200
        video.write(frame)
    video.release()
    assert follow("A live loop").widths == pytest.approx(range(20, 25), abs=0.2)
