"""The built-in manifolds, and version 2 of the file."""

import json
import pickle

import numpy as np
import pytest

import edgefold as ef
from edgefold._manifold.storage import SHIPPED
from tests.scenes import Line, as_bytes, blobs, rms, wrap


@pytest.fixture(scope="module")
def builtin():
    return ef.Manifold.builtin("edges")


def contents(path):
    with np.load(path) as file:
        return dict(file)


def test_it_projects_steps_of_every_direction(builtin):
    model = ef.models.Step(
        position=(-0.4, 0.4), blur=(0.5, 2), curvature=(-0.1, 0.1), window=builtin.window
    )
    patches, truth = model.sample(500)
    found = builtin.project(3 * patches + 1).parameters
    for name, limit in {
        "direction": 0.002,
        "position": 0.01,
        "blur": 0.03,
        "curvature": 0.002,
    }.items():
        assert rms(wrap(found[name] - truth[name])) < limit
    assert rms(builtin.reconstruct(patches) - patches) < 0.01


def test_it_scans_and_plots(builtin):
    found = builtin.scan(Line(0, offset=0.2, size=16).image())
    assert found.parameters["position"][8, 8] == pytest.approx(0.2, abs=0.02)
    assert builtin.plot_filters().axes[0].images[0].get_array().shape == (50, 160)


@pytest.mark.parametrize("scale", [1, 2, 4])
def test_it_gives_the_defaults_bytes(rng, builtin, tmp_path, scale):
    image = blobs(rng, 120, 150)
    builtin.save(tmp_path / "copy")
    for manifold in (
        builtin,
        ef.Manifold.load(tmp_path / "copy"),
        pickle.loads(pickle.dumps(builtin)),
    ):
        edges = ef.detect(image, manifold=manifold, scale=scale)
        assert len(edges) > 100
        assert as_bytes(edges) == as_bytes(ef.detect(image, scale=scale))


def test_each_manifold_is_saved_in_the_oldest_version_that_holds_it(tmp_path):
    for name, version in [("edges", 2), ("denoise", 1)]:
        ef.Manifold.builtin(name).save(tmp_path / name)
        saved = contents(tmp_path / name)
        assert json.loads(str(saved["header"]))["version"] == version
        np.testing.assert_equal(saved, contents(SHIPPED[name]))


def test_detect_reads_the_arrays_of_the_file(tmp_path):
    arrays = contents(SHIPPED["edges"])
    arrays["clean_charts"][:, 4] *= 1.25  # the gain
    np.savez(tmp_path / "louder.npz", **arrays)
    edges = ef.detect(Line(0.3).image(), manifold=ef.Manifold.load(tmp_path / "louder.npz"))
    assert np.median(edges.contrast) == pytest.approx(1.25, abs=0.02)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("last_layer", None, "has no last_layer"),
        ("first_layer", lambda a: a[1:], "first_layer has the wrong shape"),
        ("clean_charts", lambda a: np.nan * a, "clean_charts holds NaN"),
        ("clean_bounds", lambda a: a.astype(str), "clean_bounds must be float32"),
        ("clean_filters", lambda a: a / 2, "not orthonormal"),
    ],
)
def test_a_wrong_version_2_is_refused(tmp_path, name, change, message):
    arrays = contents(SHIPPED["edges"])
    old = arrays.pop(name)
    np.savez(tmp_path / "bad.npz", **arrays, **({name: change(old)} if change else {}))
    with pytest.raises(ValueError, match=f"cannot load .*{message}"):
        ef.Manifold.load(tmp_path / "bad.npz")


def test_the_denoisers_and_unknown_names(rng):
    clean = blobs(rng, 64, 64)
    noisy = clean + rng.normal(0, 10, clean.shape)
    assert (ef.denoise(noisy, manifold=ef.Manifold.builtin("denoise")) - clean).std() < 5
    for name in ("edge", None, ["edges"]):
        with pytest.raises(ValueError, match="'edges' and 'denoise', got"):
            ef.Manifold.builtin(name)


@pytest.mark.parametrize("gain", [1e-36, 1e-20, 1e-13, 1e14, 1e20, 1e36])
def test_projection_holds_over_the_range_of_a_float(builtin, gain):
    patches = ef.models.Step(window=builtin.window).sample(40, noise=0.05)[0]
    plain, scaled = builtin.project(patches), builtin.project(gain * patches)
    np.testing.assert_allclose(scaled.coordinates, plain.coordinates, atol=1e-5)
    np.testing.assert_allclose(scaled.distance / gain, plain.distance, rtol=1e-4)
