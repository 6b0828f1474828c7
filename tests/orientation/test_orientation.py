import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

import edgefold as ef
from tests.scenes import blobs, wrap

METHODS = ["adaptive", "multiscale", "single"]
PLANES = ["angle", "coherence", "dominance", "energy", "p_value"]
each_method = pytest.mark.parametrize("method", METHODS)


def stripes(degrees, period, shape=(96, 128)):
    y, x = np.indices(shape)
    turn = np.radians(degrees)
    return np.cos(2 * np.pi * (x * np.sin(turn) + y * np.cos(turn)) / period)


def degrees_off(angle, degrees):
    return abs(wrap(np.degrees(angle) - degrees, 180))


def inner_error(angle, degrees):
    return degrees_off(angle, degrees)[16:-16, 16:-16].mean()


def as_bytes(field):
    return [getattr(field, name).tobytes() for name in PLANES]


@pytest.mark.parametrize("period", [4, 8, 24])
def test_clean_stripes(period):
    for degrees in (0, 22.5, 45, 90, -60):
        field = ef.orientation(stripes(degrees, period))
        assert inner_error(field.angle, degrees) < 0.05
        assert degrees_off(field.angle, degrees).max() < 1
        assert np.median(field.coherence) > 0.999
        assert (abs(field.angle.astype(float)) <= np.pi / 2).all()


@each_method
def test_energy_is_the_squared_slope_up_to_the_border(method):
    y, x = np.mgrid[:40, :50]
    field = ef.orientation(300 * x + 400 * y, method=method)
    np.testing.assert_allclose(field.energy, 500**2, rtol=1e-3)


def test_each_method_beats_the_last_in_noise(rng):
    noisy = 0.5 * stripes(30, 8, (192, 192)) + rng.normal(0, 0.6**0.5, (192, 192))
    adaptive, multiscale, single = (
        inner_error(ef.orientation(noisy, method=method).angle, 30) for method in METHODS
    )
    assert adaptive < 0.3 * multiscale < 0.15 * single


def test_uneven_lighting_does_not_turn_a_texture(rng):
    noisy = 0.5 * stripes(30, 8, (192, 192)) + rng.normal(0, 0.2, (192, 192))
    assert inner_error(ef.orientation(noisy + np.arange(192) / 64).angle, 30) < 0.3


def test_adaptive_beats_every_fixed_scale_on_a_half_noisy_image(rng):
    y, x = np.mgrid[:128, :384]
    clean = x < 192
    image = np.where(clean, np.cos(np.pi / 4 * (x + 3 * np.sin(y / 4))), stripes(30, 8, x.shape))
    image += ~clean * rng.normal(0, 1.5, x.shape)
    truth = np.where(clean, np.degrees(np.arctan2(1, 0.75 * np.cos(y / 4))), 30)
    fixed = []
    for sigma in (0.7, 1.2, 2):
        gx, gy = (gaussian_filter(image, sigma, order) for order in ((0, 1), (1, 0)))
        for window in (1, 2, 4, 8):
            doubled = gaussian_filter((gy + 1j * gx) ** 2, window)
            fixed.append(inner_error(np.angle(doubled) / 2, truth))
    assert inner_error(ef.orientation(image).angle, truth) < 0.7 * min(fixed)


@each_method
@pytest.mark.parametrize("options", [{}, {"window": 7}, {"window": 8, "step": 2}])
def test_false_alarms_come_at_their_nominal_rate(rng, method, options):
    p = ef.orientation(rng.normal(size=(700, 700)), method=method, **options).p_value
    for level in (0.1, 0.01):
        assert 0.7 * level < np.mean(p < level) < 1.25 * level


def test_noisy_stripes_are_significant(rng):
    field = ef.orientation(stripes(30, 8) + rng.normal(0, 0.5, (96, 128)))
    assert np.mean(field.p_value < 0.01) > 0.97


@each_method
def test_the_rim_of_missing_data_is_no_structure(method):
    y, x = np.mgrid[:96, :128]
    disc = np.hypot(x - 60, y - 50) < 30
    image = np.where(disc, stripes(30, 12), 50)
    field = ef.orientation(image, method=method, mask=disc)
    assert degrees_off(field.angle[disc], 30).max() < 1
    assert np.isnan(field.angle[~disc]).all()
    assert (field.p_value[~disc] == 1).all()
    assert not field.energy[~disc].any()
    for same in (np.where(disc, image, np.inf), np.ma.array(image, mask=~disc)):
        assert as_bytes(ef.orientation(same, method=method)) == as_bytes(field)


def test_scattered_dead_pixels_leave_the_rest_measured(rng):
    alive = rng.random((96, 128)) > 0.05
    errors = degrees_off(ef.orientation(stripes(30, 12), mask=alive).angle[alive], 30)
    assert np.mean(errors < 0.5) > 0.99


@each_method
def test_a_flat_image_has_no_angle(method):
    field = ef.orientation(np.full((40, 40), 0.3), method=method)
    assert np.isnan(field.angle).all()
    assert not field.coherence.any()
    assert (field.p_value == 1).all()


@each_method
def test_gain_and_offset_change_only_the_energy(rng, method):
    image = blobs(rng, 64, 80)
    field = ef.orientation(image, method=method)
    for gain in (2.0**-30, 2.0**30):
        scaled = ef.orientation((image + 1000.0) * gain, method=method)
        np.testing.assert_array_equal(scaled.angle, field.angle)
        np.testing.assert_allclose(scaled.energy, field.energy * gain**2, rtol=1e-6)


@each_method
def test_a_wild_pixel_stays_local(method):
    image = stripes(30, 8)
    image[48, 20] = 1e30
    field = ef.orientation(image, method=method)
    assert np.isfinite(field.angle).all()
    assert np.median(degrees_off(field.angle[:, 90:], 30)) < 0.2
    if method == "adaptive":
        assert degrees_off(field.angle[:, 40:], 30).max() < 1


@each_method
def test_threads_and_layout_leave_no_trace(rng, method):
    image = blobs(rng, 301, 403)
    expected = as_bytes(ef.orientation(image, method=method, threads=1))
    views = image, np.asfortranarray(image), image.astype(">u2")
    with ThreadPoolExecutor(3) as pool:
        fields = pool.map(
            lambda v, n: ef.orientation(v, method=method, threads=n), views, (2, 3, 7)
        )
    assert all(as_bytes(field) == expected for field in fields)


@pytest.mark.parametrize("step", [2, 3, 4, 8])
def test_spaced_blocks_sit_where_x_and_y_say(step):
    y, x = np.mgrid[:96, :128]
    field = ef.orientation(np.hypot(x + 20, y + 20), step=step)
    truth = np.degrees(np.arctan2(field.x + 20, field.y[:, None] + 20))
    assert field.x[0] == field.y[0] == (step - 1) / 2
    assert np.median(degrees_off(field.angle, truth)) < 0.05


@given(
    method=st.sampled_from(METHODS),
    shape=st.tuples(st.integers(1, 70), st.integers(1, 70)),
    window=st.sampled_from([2, 3, 9, 16, 40, 255]),
    levels=st.integers(1, 8),
    step=st.sampled_from([1, 1, 2, 3, 16, 4096]),
    wild=st.sampled_from([0, np.nan, np.inf, 1e300, 1e-300]),
)
def test_any_shape_and_options_give_planes_in_range(method, shape, window, levels, step, wild):
    image = np.random.default_rng(0).normal(size=shape)
    image[::11, ::13] = wild
    levels = 1 if method == "single" else levels
    field = ef.orientation(image, method=method, window=window, levels=levels, step=step)
    assert field.shape == field.angle.shape == tuple(-(-side // step) for side in shape)
    np.testing.assert_array_equal(np.isnan(field.angle), field.energy == 0)
    for plane in (field.coherence, field.dominance, field.p_value):
        assert ((plane >= 0) & (plane <= 1)).all()


def test_a_field_is_immutable_pickles_and_outlives_its_frame(rng):
    image = blobs(rng, 40, 50)
    field = ef.orientation(image, window=7, step=2)
    expected = as_bytes(ef.orientation(image, **field.options))
    image[:] = 0
    assert repr(field) == "<Field: 25 x 20 samples, adaptive>"
    for copy in (field, pickle.loads(pickle.dumps(field))):
        assert as_bytes(copy) == expected
        assert not any(getattr(copy, name).flags.writeable for name in [*PLANES, "x", "y"])
    with pytest.raises(AttributeError):
        field.p_value = None


@pytest.mark.parametrize(
    "options",
    [
        {"method": "wilson"},
        {"window": 1},
        {"window": 2.5},
        {"levels": 9},
        {"levels": 2, "method": "single"},
        {"step": 0},
        {"mask": np.ones((2, 2), bool)},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        ef.orientation(np.zeros((8, 8)), **options)


def test_the_summary_survives_energy_that_overflows_in_places():
    y, x = np.mgrid[:96, :120]
    image = 120 * (np.hypot(x - 40, y - 45) < 22) + 90 * np.exp(-((x - 85) ** 2) / 4)
    field, plain = ef.orientation(1e18 * image), ef.orientation(image)
    assert 0.05 < np.isinf(field.energy).mean() < 0.2
    assert field.dominant().order == pytest.approx(plain.dominant().order, abs=0.1)
