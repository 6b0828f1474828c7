"""detect with the caller's own manifold of steps."""

import pickle

import numpy as np
import pytest
from scipy.spatial import cKDTree

import edgefold as ef
from tests.scenes import Disc, Line, as_bytes, blobs, expose, inside, picture, rms, wrap


def flare(distance, blur):
    """A lens that spills light to the dark side: half the step is softer, and 1 px early."""
    return (np.tanh(distance / blur) + np.tanh((distance + 1) / (1.5 * blur))) / 4 + 0.5


@pytest.fixture(scope="module")
def lens():
    direction, position, blur = (
        np.random.default_rng(0).uniform((-np.pi, -1, 0.8), (np.pi, 1, 1.6), (6000, 3)).T[..., None]
    )
    y, x = np.mgrid[-4:5, -4:5].reshape(2, -1)
    patches = expose(
        lambda x, y: flare(x * np.cos(direction) - y * np.sin(direction) - position, blur), x, y
    )
    return ef.Manifold.fit(
        patches.reshape(-1, 9, 9),
        cells=48,
        parameters={"direction": direction[:, 0], "position": position[:, 0], "blur": blur[:, 0]},
        periods={"direction": 2 * np.pi},
        normalize=True,
    )


@pytest.mark.parametrize("direction", [0.3, 2.2, np.pi])
@pytest.mark.parametrize("colour", [[100], [120, -20, 122.5]])
def test_a_manifold_of_the_lens_removes_the_bias(lens, direction, colour):
    line = Line(direction)
    image = 30 + picture(lambda x, y: flare(line.distance(x, y), 1.2), 64)[..., None] * colour
    default, own = inside(ef.detect(image)), inside(ef.detect(image, manifold=lens))
    assert rms(line.distance(default.x, default.y)) > 0.3
    assert len(own) > 0.9 * len(default)
    assert rms(line.distance(own.x, own.y)) < 0.02
    assert rms(wrap(own.direction - direction)) < 0.01
    assert rms(own.blur - 1.2) < 0.03
    assert rms(own.contrast - 100) < 8


def test_the_manifold_is_an_option_like_the_others(lens):
    light = picture(lambda x, y: flare(Line(1).distance(x, y), 1.2), 64)
    edges = ef.detect(light, manifold=lens)
    assert as_bytes(ef.detect(light, **edges.options)) == as_bytes(edges)
    assert as_bytes(pickle.loads(pickle.dumps(ef.Detector(manifold=lens)))(light)) == as_bytes(
        edges
    )
    middle = float(np.median(edges.contrast))
    assert 0 < len(ef.detect(light, manifold=lens, min_contrast=middle)) < len(edges)
    coded = 1.055 * (0.1 + 0.8 * light) ** (1 / 2.4) - 0.055
    decoded = inside(ef.detect(coded, manifold=lens, transfer="srgb"))
    assert rms(Line(1).distance(decoded.x, decoded.y)) < 0.02
    assert len(ef.detect(np.zeros((9, 9)), manifold=lens)) == 0


@pytest.fixture(scope="module")
def steps():
    return ef.Manifold.from_model(ef.models.Step(), samples=25_000)


@pytest.mark.parametrize(("blur", "noise"), [(0.6, 3), (1.2, 1), (2, 3)])
def test_position_std_is_honest(rng, steps, blur, noise):
    scores = []
    for direction in rng.uniform(-np.pi, np.pi, 12):
        line = Line(direction, blur)
        edges = inside(
            ef.detect(100 * line.image() + rng.normal(0, noise, (64, 64)), manifold=steps)
        )
        scores.extend(line.distance(edges.x, edges.y) / edges.position_std)
    assert len(scores) > 550
    assert 0.6 < rms(scores) < 1.3


def test_no_point_is_doubled(rng, steps):
    image = blobs(rng, 200, 300)
    edges = ef.detect(image, manifold=steps, threads=1)
    points = np.column_stack([edges.x, edges.y])
    assert np.mean(cKDTree(points).query(points, 2)[0][:, 1] < 0.3) < 0.002
    assert len(edges) > 0.9 * len(ef.detect(image))
    assert as_bytes(ef.detect(image, manifold=steps, threads=2)) == as_bytes(edges)


def test_the_built_in_fit_stands_where_the_manifold_cannot_answer(lens):
    soft = Line(0.4, blur=4).image()
    assert as_bytes(ef.detect(soft, manifold=lens)) == as_bytes(ef.detect(soft))
    strip = Line(0.1).image()[28:36]  # lower than the window
    assert len(ef.detect(strip)) > 0
    assert as_bytes(ef.detect(strip, manifold=lens)) == as_bytes(ef.detect(strip))


def off_by(bias, model, **options):
    """A manifold whose positions are off by `bias` px, which shows the points that it measures."""
    patches, labels = model.sample(8000)
    labels["position"] = labels["position"] + bias
    return ef.Manifold.fit(
        patches,
        cells=64,
        components=len(labels),
        parameters=labels,
        periods=model.periods,
        window=model.window,
        normalize=True,
        **options,
    )


@pytest.mark.parametrize(
    ("blurs", "shape", "options"),
    [
        ((0.7, 1.3), {"window": np.ones((6, 10), bool)}, {}),
        ((0.7, 1.3), {"radius": 3.5}, {"lookup": "error"}),
        ((3, 5), {"radius": 11.5}, {}),
    ],
)
def test_any_window_lookup_and_softness(blurs, shape, options):
    manifold = off_by(0.3, ef.models.Step(blur=blurs, **shape), **options)
    for direction in (0.2, 1.9, -2.4):
        line = Line(direction, np.mean(blurs), size=128)
        edges = inside(ef.detect(line.image(), manifold=manifold), 24)
        assert len(edges) > 70
        assert rms(line.distance(edges.x, edges.y) - 0.3) < 0.03
        assert rms(edges.blur - line.blur) < 0.05
        assert rms(edges.contrast - 1) < 0.02


@pytest.mark.parametrize("sign", [1, -1])
def test_a_label_of_curvature_keeps_a_small_disc_its_size(sign):
    manifold = off_by(0.2, ef.models.Step(blur=(0.8, 1.2), curvature=(-0.2, 0.2)))
    disc = Disc(8)
    edges = ef.detect(sign * disc.image(), manifold=manifold)
    assert len(edges) > 40
    assert rms(disc.distance(edges.x, edges.y) + sign * 0.2) < 0.03
    assert rms(edges.curvature - sign / 8) < 0.01
