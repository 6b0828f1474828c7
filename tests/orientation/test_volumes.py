"""`orientation3d` against fibres of known direction, from arrays, files, Dask and the command."""

import csv
import io
import pickle

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

import edgefold as ef
from edgefold._orientation import survey3d
from edgefold.cli import main

AXIS, ACROSS, OTHER = np.array([[2, -3, 6], [3, 6, 2], [-6, 2, 3]]) / 7
CORE = (slice(6, -6),) * 3


def points(shape, spacing=(1, 1, 1)):
    centred = np.moveaxis(np.indices(shape), 0, -1) - (np.array(shape) - 1) / 2
    return (centred * spacing)[..., ::-1]


def rods(shape=(36, 40, 44), period=8, spacing=(1, 1, 1)):
    phase = points(shape, spacing) * 2 * np.pi / period
    return np.float32(np.cos(phase @ ACROSS) + np.cos(phase @ OTHER))


def degrees_off(vector, truth=AXIS):
    return np.degrees(np.arcsin(np.linalg.norm(np.cross(vector, truth), axis=-1).clip(0, 1)))


def as_bytes(field):
    return [array.tobytes() for array in (field.vector, field.coherence, field.energy)]


def tensor_direction(volume, sigma, rho):
    gradient = np.stack([gaussian_filter(volume, sigma, o) for o in np.eye(3, dtype=int)[::-1]], -1)
    tensor = gaussian_filter(gradient[..., None] * gradient[..., None, :], (rho, rho, rho, 0, 0))
    return np.linalg.eigh(tensor[CORE][::2, ::2, ::2])[1][..., 0]


@pytest.mark.parametrize("period", [6, 14])
def test_clean_rods(isa, period):
    field = ef.orientation3d(rods(period=period))
    assert degrees_off(field.vector[CORE]).mean() < 0.2
    np.testing.assert_allclose(np.linalg.norm(field.vector, axis=-1), 1, atol=1e-5)
    assert np.median(field.coherence) > 0.85
    mean = field.dominant()
    np.testing.assert_allclose(mean.tensor, np.outer(AXIS, AXIS), atol=0.005)
    assert [*mean.vector, mean.order] == pytest.approx([*AXIS, 1], abs=0.005)


@pytest.mark.parametrize("period", [6, 14])
def test_noisy_rods_beat_every_fixed_scale(rng, period):
    noisy = rods(period=period) + rng.normal(0, 1.4, (36, 40, 44))
    fixed = [degrees_off(tensor_direction(noisy, s, r)).mean() for s in (0.7, 1.5) for r in (2, 4)]
    assert degrees_off(ef.orientation3d(noisy).vector[CORE]).mean() < min(fixed)


def test_fibres_that_pass_close_by_keep_their_own_directions(rng):
    at = points((40, 40, 40))
    first = np.hypot(at @ ACROSS, at @ OTHER - 3.5)
    second = np.hypot(at @ AXIS, at @ OTHER + 3.5)
    volume = np.exp(-(first**2) / 4) + np.exp(-(second**2) / 4) + rng.normal(0, 0.02, first.shape)
    vector = ef.orientation3d(volume).vector
    assert degrees_off(vector[first < 1.5]).mean() < 3
    assert degrees_off(vector[second < 1.5], ACROSS).mean() < 3


def test_a_thick_thresholded_fibre_has_a_direction_at_its_core():
    at = points((48, 48, 48))
    inside = np.hypot(at @ ACROSS, at @ OTHER) < 8
    field = ef.orientation3d(inside)
    assert degrees_off(field.vector[inside]).mean() < 3
    assert np.median(field.coherence[inside]) > 0.7


def test_faint_banding_does_not_outvote_a_lone_fibre(rng):
    at = points((80, 80, 80))
    fibre = 100 * np.exp(-((at @ ACROSS) ** 2 + (at @ OTHER) ** 2) / 6)
    volume = fibre + rng.normal(0, 3, fibre.shape) + rng.normal(0, 2, (80, 80, 1))
    assert degrees_off(ef.orientation3d(volume, step=2).dominant().vector) < 5


def test_sheets_and_noise_are_not_line_like(rng):
    sheets = ef.orientation3d(np.cos(points((32, 32, 32)) @ AXIS))
    assert sheets.coherence.max() < 0.05
    assert degrees_off(sheets.vector).min() > 88
    noise = ef.orientation3d(rng.normal(size=(48, 48, 48)))
    assert noise.coherence.mean() < 0.05
    assert noise.dominant().order < 0.4
    flat = ef.orientation3d(np.full((9, 9, 9), 0.3))
    assert np.isnan([*flat.vector.flat, flat.dominant().order]).all()
    assert not flat.coherence.any()


def test_energy_is_the_squared_slope_up_to_the_border():
    field = ef.orientation3d(700 * points((12, 13, 37)) @ AXIS)
    np.testing.assert_allclose(field.energy, 700**2, rtol=1e-3)


@pytest.mark.parametrize("spacing", [(2, 1, 1), (0.7, 1.6, 1), (1, 1, 2.5)])
def test_directions_are_the_specimens(spacing):
    field = ef.orientation3d(rods(period=16, spacing=spacing), spacing=spacing)
    assert degrees_off(field.vector[CORE]).mean() < 0.5


@pytest.mark.parametrize("step", [1, 2, 3, 5])
def test_spaced_blocks_sit_where_x_y_and_z_say(step):
    x, y, z = np.moveaxis(points((30, 31, 90)), -1, 0)
    field = ef.orientation3d((x + 60) ** 2 + (y + 30) ** 2 + (z + 30) ** 2, step=step)
    table = field.to_dict()
    slopes = 2 * np.array([table["x"] + 15.5, table["y"] + 15, table["z"] + 15.5])
    assert np.median(abs(table["energy"] / (slopes**2).sum(0) - 1)) < 0.004


def test_the_rim_of_missing_data_is_no_structure():
    ball = np.linalg.norm(points((36, 40, 44)), axis=-1) < 15
    volume = np.where(ball, rods(), 50)
    field = ef.orientation3d(volume, mask=ball)
    assert np.percentile(degrees_off(field.vector[ball]), 99) < 1
    assert np.isnan(field.vector[~ball]).all()
    assert not field.energy[~ball].any()
    for same in (np.where(ball, volume, np.inf), np.ma.array(volume, mask=~ball)):
        assert as_bytes(ef.orientation3d(same)) == as_bytes(field)


def test_threads_layout_units_and_pickling_leave_no_trace(rng, tmp_path):
    volume = rng.integers(0, 999, (7, 270, 260), np.uint16)
    field = ef.orientation3d(volume, threads=1)
    np.save(tmp_path / "a.npy", volume)
    for same in (np.asfortranarray(volume), volume.astype(">u2"), tmp_path / "a.npy"):
        assert as_bytes(ef.orientation3d(same, threads=3)) == as_bytes(field)
    copy = pickle.loads(pickle.dumps(field))
    assert as_bytes(copy) == as_bytes(field)
    assert not copy.vector.flags.writeable
    tiny = ef.orientation3d(rods().astype(float) * 1e-15)
    assert degrees_off(tiny.dominant().vector) < 0.2


@settings(max_examples=30)
@given(
    shape=st.tuples(st.integers(3, 20), st.integers(3, 20), st.integers(3, 70)),
    window=st.sampled_from([2, 4, 9, 40]),
    levels=st.integers(1, 5),
    step=st.sampled_from([1, 1, 2, 3, 4096]),
    spacing=st.sampled_from([None, (1, 2.5, 1), (100, 1, 1)]),
    wild=st.sampled_from([0, np.nan, np.inf, 1e300, 1e-300]),
)
def test_any_shape_and_options_give_arrays_in_range(shape, window, levels, step, spacing, wild):
    volume = np.random.default_rng(0).normal(size=shape)
    volume[::5, ::11, ::13] = wild
    field = ef.orientation3d(volume, window=window, levels=levels, step=step, spacing=spacing)
    assert field.shape == field.energy.shape == tuple(-(-side // step) for side in shape)
    assert ((field.coherence >= 0) & (field.coherence <= 1) & (field.energy >= 0)).all()
    lengths = np.linalg.norm(field.vector[field.energy > 0], axis=-1)
    np.testing.assert_allclose(lengths, 1, atol=1e-5)


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((9, 10, 420), {}),
        ((9, 170, 20), {"levels": 2, "window": 9, "step": 3}),
        ((150, 12, 150), {"levels": 1, "spacing": (1, 2.5, 1)}),
    ],
)
def test_boxes_give_the_whole_volumes_bytes(rng, monkeypatch, tmp_path, shape, options):
    zarr, efd = pytest.importorskip("zarr"), pytest.importorskip("edgefold.dask")
    volume = gaussian_filter(rng.normal(size=shape), 1).astype(np.float32)
    options = {**options, "mask": rng.random(shape) > 0.002}
    expected = as_bytes(ef.orientation3d(volume, **options))
    stored = zarr.array(volume, chunks=(40, 50, 130), store=tmp_path / "a.zarr")
    monkeypatch.setattr(survey3d, "_SIDE_HERE", 1)
    monkeypatch.setattr(survey3d, "_SIDE_ON_A_WORKER", 1)
    assert as_bytes(ef.orientation3d(stored, **options)) == expected
    assert as_bytes(efd.orientation3d(stored, **options)) == expected
    lazy = efd.orientation3d_arrays(stored, **options)["vector"]
    assert lazy.npartitions > 2
    assert lazy.compute().tobytes() == expected[0]


def test_dask_measures_each_volume_of_a_series(rng):
    efd = pytest.importorskip("edgefold.dask")
    series = rng.normal(size=(2, 1, 8, 9, 10))
    fields, lazy = efd.orientation3d(series), efd.orientation3d_arrays(series)
    assert as_bytes(fields[1, 0]) == as_bytes(ef.orientation3d(series[1, 0]))
    np.testing.assert_array_equal(lazy["energy"][1, 0], fields[1, 0].energy)


STACKS = {
    "imagej.tif": {
        "imagej": True,
        "resolution": (2, 2),
        "metadata": {"axes": "ZCYX", "unit": "um", "spacing": 1500, "zunit": "nm"},
    },
    "a.ome.tif": {
        "metadata": {
            "axes": "ZCYX",
            "PhysicalSizeZ": 1.5,
            "PhysicalSizeY": 0.5,
            "PhysicalSizeX": 0.5,
        }
    },
}


@pytest.mark.parametrize("name", STACKS)
def test_the_command_measures_each_channel_with_the_files_spacing(name, tmp_path, capsys):
    thick, path = rods((20, 60, 64), 20, (3, 1, 1)), tmp_path / name
    tifffile.imwrite(path, np.stack([thick, thick[..., ::-1]], 1), **STACKS[name])
    assert main(["orientation", str(path), "--volume", "--maps", "-o", str(tmp_path)]) == 0
    first, mirrored = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert (first["plane"], first["depth"], first["spacing_z"]) == ("c0", "20", "1.5")
    for row, truth in ((first, AXIS), (mirrored, AXIS * [1, -1, -1])):
        assert [float(row[f"vector_{axis}"]) for axis in "xyz"] == pytest.approx(truth, abs=0.01)
    angles = [float(first[column]) for column in ("angle_deg", "elevation_deg")]
    assert angles == pytest.approx(np.degrees([np.arctan2(3, 2), np.arcsin(6 / 7)]), abs=0.5)
    stem = f"{path}.page0_c0.orientation"
    assert degrees_off(tifffile.imread(f"{stem}.vector.tif")[10, :, 30, 30]) < 1
    colour = ef.imread(f"{stem}.png")[:60, :64].mean((0, 1))
    assert degrees_off(colour / np.linalg.norm(colour), abs(AXIS)) < 2
    with pytest.raises(ValueError, match="2 volumes"):
        ef.orientation3d(path)


def test_a_stack_without_its_spacing_says_so_and_one_plane_is_refused(tmp_path, capsys):
    tifffile.imwrite(tmp_path / "a.tif", rods(period=14)[::2], imagej=True)  # as "channels"
    tifffile.imwrite(tmp_path / "b.tif", rods()[0])
    assert main(["orientation", str(tmp_path), "--volume"]) == 1
    errors = capsys.readouterr().err
    assert "give --spacing" in errors
    assert "b.tif: volume must have shape" in errors
    assert (
        degrees_off(ef.orientation3d(tmp_path / "a.tif", spacing=(2, 1, 1)).dominant().vector) < 1
    )


@pytest.mark.parametrize(
    "options",
    [
        {"volume": np.ones((8, 8))},
        {"volume": np.ones((2, 8, 8))},
        {"volume": np.ones((48, 64, 3))},
        {"volume": np.ones((8, 8, 8), complex)},
        {"mask": np.ones((8, 8), bool)},
        {"spacing": (1, 1)},
        {"levels": 6},
    ],
)
def test_bad_input_is_named(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        ef.orientation3d(**{"volume": np.ones((8, 8, 8)), **options})
