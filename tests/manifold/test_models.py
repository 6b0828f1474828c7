"""The built-in models against shapes that are drawn finely, blurred and binned."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import edgefold as ef
from edgefold.models import Corner, Line, Model, Parabola, Shading, Step

FINE, SQUARE = 24, np.ones((9, 9), bool)
Y, X = (np.indices((21 * FINE, 21 * FINE)) + 0.5) / FINE - 10.5
ALONG, ACROSS = X * np.sin(0.7) + Y * np.cos(0.7), X * np.cos(0.7) - Y * np.sin(0.7)
FIXED = dict(direction=0.7, blur=1, window=SQUARE)


def photograph(light):
    blurred = gaussian_filter(light.astype(float), FINE)
    return blurred.reshape(21, FINE, 21, FINE).mean(axis=(1, 3))[6:-6, 6:-6].ravel()


def wedge(opening):
    return abs(np.angle((X - 0.4 - 1j * (Y + 0.3)) * np.exp(-0.7j))) < opening / 2


@pytest.mark.parametrize(
    ("model", "light", "tolerance"),
    [
        (Step(position=0.4, **FIXED), ACROSS > 0.4, 0.001),
        (Line(position=0.4, width=2, **FIXED), abs(ACROSS - 0.4) < 1, 0.001),
        (Parabola(curvature=0.16, **FIXED), ACROSS > 0.08 * ALONG**2, 0.01),
        *((Corner(x0=0.4, y0=-0.3, opening=a, **FIXED), wedge(a), 0.002) for a in (0.5, 2, 3.1, 4)),
    ],
)
def test_a_model_is_its_blurred_shape(model, light, tolerance):
    np.testing.assert_allclose(model.render()[0], photograph(light), atol=tolerance)


def test_shading_is_two_blurred_quadratics(rng):
    model, terms, t, a = Shading(**FIXED), rng.uniform(-1, 1, (2, 6)), ALONG / 4, ACROSS / 4
    front, back = np.tensordot(terms, [t**0, t, a, t * t, t * a, a * a], 1)
    patch = model.render(**dict(zip(list(model.ranges)[2:], terms.ravel(), strict=True)))[0]
    np.testing.assert_allclose(patch, photograph(np.where(a > 0, front, back)), atol=0.002)


def test_shading_takes_components_and_not_cells():
    patches = Shading().sample(300, seed=1)[0]
    manifold = ef.Manifold.from_model(Shading(), cells=16, samples=2000)
    by_centre = ef.Manifold.fit(Shading().sample(2000)[0], cells=16, components=12)
    assert (
        manifold.project(patches).distance.mean() < 0.5 * by_centre.project(patches).distance.mean()
    )


@pytest.mark.parametrize("kind", [Step, Parabola, Line, Corner])
def test_a_models_manifold_recovers_its_labels(kind):
    model = kind(blur=1, radius=3.5)
    patches, truth = model.sample(200, seed=1)
    found = ef.Manifold.from_model(model, cells=80, samples=5000).project(50 * patches + 9)
    for name, values in truth.items():
        period = model.periods.get(name, 100)
        assert np.std((found.parameters[name] - values + period / 2) % period - period / 2) < 0.02


def test_a_lines_labels_are_its_nearest_point():
    manifold = ef.Manifold.from_model(Line(width=2, blur=1, window=SQUARE), cells=32, samples=2000)
    found = manifold.project([photograph(abs(ACROSS - 0.4) < 1)]).parameters
    expected = [0.7, 0.4 * np.cos(0.7), -0.4 * np.sin(0.7)]
    assert [found[name][0] for name in ("direction", "x0", "y0")] == pytest.approx(
        expected, abs=0.005
    )


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Step(blur=(2, 1)), "blur must be a finite number or a range"),
        (lambda: Step(blur=-1), "must not be negative"),
        (lambda: Step(radius=1e6), "radius must be"),
        (lambda: Corner(opening=90), "opening must be"),
        (lambda: Model(max, {"x": 1}), "try 'x0'"),
        (lambda: Model(lambda x, y, a: a, {"a": (0, 1)}).sample(5), r"of shape \(5, 69\)"),
        (lambda: Step(direction=0, position=0, blur=1).sample(5), "no parameter"),
    ],
)
def test_a_bad_model_is_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()
