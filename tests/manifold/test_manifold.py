"""Fitting and projecting, against NumPy and known labels."""

import pickle
import re
import signal
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr

import edgefold as ef
from bench import manifold as bench
from edgefold._manifold import training

Y, X = np.mgrid[-3:4, -3:4]
WINDOW = np.hypot(X, Y) < 3.5
fit = ef.Manifold.fit


def edges(angles):
    angles = np.asarray(angles)[:, None, None]
    return ndtr((X * np.cos(angles) - Y * np.sin(angles)) / 1.5)


@pytest.fixture
def angles(rng):
    return rng.uniform(-np.pi, np.pi, 1000)


def labelled(angles, **options):
    labels = dict(parameters={"angle": angles}, periods={"angle": 2 * np.pi})
    return fit(edges(angles), **dict(cells=12, components=1, window=WINDOW) | labels | options)


@pytest.mark.parametrize("lookup", ["centre", "error"])
@settings(max_examples=15)
@given(st.integers(1, 90), st.integers(0, 3), st.integers(4, 40), st.integers(1, 110))
def test_projection_is_the_papers_formula(isa, lookup, cells, components, pixels, count):
    rng = np.random.default_rng(count)
    manifold = fit(
        rng.normal(size=(200, pixels)), cells=cells, components=components, lookup=lookup
    )
    patches = rng.normal(size=(count, pixels))
    offsets = patches[:, None] - manifold.centres
    coordinates = np.einsum("ncp,ckp->nck", offsets, manifold.axes)
    residuals = offsets - np.einsum("nck,ckp->ncp", coordinates, manifold.axes)
    cost = ((offsets if lookup == "centre" else residuals) ** 2).sum(axis=2)

    found = manifold.project(patches)
    chosen = np.arange(count), found.cell
    np.testing.assert_allclose(cost[chosen], cost.min(axis=1), atol=1e-4)
    np.testing.assert_allclose(found.coordinates, coordinates[chosen], atol=1e-4)
    np.testing.assert_allclose(found.distance, np.linalg.norm(residuals[chosen], axis=1), atol=1e-4)
    np.testing.assert_allclose(
        manifold.reconstruct(patches), patches - residuals[chosen], atol=1e-4
    )


@pytest.mark.parametrize("scale", [1e-10, 1, 1e10])
def test_iterated_axes_are_the_singular_vectors(isa, rng, scale):
    patches = scale * rng.normal(size=(500, 100)) * 0.85 ** np.arange(100)
    expected = np.linalg.svd(patches - patches.mean(axis=0), full_matrices=False)[2][:5]
    axes = fit(patches, cells=1, components=5).axes[0]
    np.testing.assert_allclose(abs(axes @ expected.T), np.eye(5), atol=0.01)


@pytest.mark.parametrize("start", [-np.pi, 0, 5])
def test_a_periodic_label_has_no_seam_and_keeps_its_interval(angles, start):
    truth = start + np.linspace(0.02, 2 * np.pi - 0.001, 300)
    found = labelled(angles + np.pi + start).project(edges(truth)).parameters["angle"]
    np.testing.assert_allclose(found, truth, atol=1e-3)


def test_spare_components_do_not_magnify_noise(angles, rng):
    noisy = edges(angles) + rng.normal(0, 0.02, (1000, 7, 7))
    plain, spare = (
        np.sin(labelled(angles, components=k).project(noisy).parameters["angle"] - angles).std()
        for k in (1, 4)
    )
    assert spare < 1.2 * plain


def test_scarce_noisy_labels_are_not_overfitted(rng):
    patches, unseen = rng.normal(size=(2, 400, 3))
    labels = patches[:, 0] + rng.normal(0, 0.2, 400)
    found = fit(patches, cells=8, parameters={"a": labels}).project(unseen).parameters["a"]
    assert (found - unseen[:, 0]).std() < 0.15


@pytest.mark.parametrize(("gain", "offset"), [(200, 30), (1e-25, 0), (1e25, 0), (1, 1e9)])
def test_a_normalised_manifold_ignores_gain_and_offset(angles, gain, offset):
    manifold, patches = labelled(angles, normalize=True, components=2), edges([0.3, 2])
    moved = gain * patches + offset
    np.testing.assert_allclose(manifold.project(moved).parameters["angle"], [0.3, 2], atol=1e-3)
    np.testing.assert_allclose((manifold.reconstruct(moved) - offset) / gain, patches, atol=0.005)
    distance = np.linalg.norm((manifold.reconstruct(moved) - moved) / gain, axis=(1, 2))
    np.testing.assert_allclose(manifold.project(moved).distance / gain, distance, atol=1e-5)


def test_missing_and_flat_patches(angles):
    manifold, patches = labelled(angles, normalize=True), np.ma.array(edges(np.ones(5)))
    patches[0, 0, 0] = patches[1, 3, 3] = np.nan  # the first is outside the window
    patches[2, 3, 3], patches[3, 3, 3], patches[4] = np.inf, np.ma.masked, 0.1
    found = manifold.project(patches)
    np.testing.assert_allclose(found.parameters["angle"], [1, *4 * [np.nan]], atol=1e-3)
    assert list(found.cell[1:4]) == [-1] * 3
    assert found.distance[4] == 0
    assert (manifold.reconstruct(patches)[4] == 0.1).all()
    assert len(manifold.project(patches[:0])) == 0


def test_an_error_budget_finds_each_cells_dimension(rng):
    line, solid = np.zeros((2, 300, 10))
    line[:, 0], solid[:, 1:4] = rng.normal(size=300), rng.normal(size=(300, 3))
    patches = np.vstack([line + 5, solid - 5]) + rng.normal(0, 0.01, (600, 10))
    assert sorted(fit(patches, cells=2, max_error=0.01).dimensions) == [1, 3]
    assert fit(patches, cells=2, max_error=0.5).components == 0
    with pytest.warns(UserWarning, match="1 of 2 cells exceed max_error"):
        fit(patches, cells=2, components=2, max_error=0.01)


@pytest.mark.parametrize("lookup", ["centre", "error"])
def test_duplicates_leave_cells_empty_and_labels_right(lookup):
    truth = np.tile([0.0, 1, 2], 10)
    manifold = labelled(truth, components=3, lookup=lookup)
    np.testing.assert_allclose(manifold.project(edges(truth)).parameters["angle"], truth, atol=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (dict(cells=11), "11 cells need as many patches, got 10"),
        (dict(patches=np.ones((9, 4)), normalize=True), "not flat, got 0"),
        (dict(patches=[[1, 2], [3, np.nan]]), "the first is number 1"),
        (dict(patches=np.full((9, 4), 1e20)), "scale the patches"),
        (dict(patches=np.ones(9)), "must have shape"),
        (dict(window=WINDOW), r"\(n, 7, 7\) or \(n, 37\)"),
        (dict(window=np.zeros((2, 5))), "no pixel"),
        (dict(components=65), "components must be"),
        (dict(lookup="best"), "lookup must be"),
        (dict(parameters={"a": [1]}), "'a' must be 10 numbers"),
        (dict(parameters={"a": [np.nan] * 10}), "'a' holds NaN"),
        (dict(periods={"a": 1}), "periods names 'a'"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        fit(**dict(patches=np.eye(10), cells=2) | options)


def test_ctrl_c_stops_a_fit(angles, monkeypatch):
    rounds = []

    def interrupt():
        rounds.append(1)
        signal.default_int_handler(signal.SIGINT, None)

    monkeypatch.setattr(training, "_progress", lambda title: nullcontext(interrupt))
    with pytest.raises(KeyboardInterrupt):
        labelled(angles)
    assert rounds == [1]


def test_threads_options_and_pickles_give_the_same_bytes(angles):
    manifold = labelled(angles, threads=1, seed=4)
    expected = pickle.dumps(manifold.project(edges(angles), threads=1))
    for other in (
        labelled(angles, threads=3, **manifold.options),
        pickle.loads(pickle.dumps(manifold)),
    ):
        assert pickle.dumps(other.project(edges(angles), threads=3)) == expected
        assert not other.centres.flags.writeable
    assert not pickle.loads(expected).parameters["angle"].flags.writeable


def test_the_sheet_shows_the_filters(angles):
    manifold = labelled(angles)
    sheet = manifold.plot_filters(cells=[5, 2]).axes[0].images[0].get_array()
    tiles = sheet.reshape(2, 9, 2, 9)[:, 1:-1, 1, 1:-1]
    for tile, expected in zip(tiles, [manifold.centres[2], manifold.axes[2, 0]], strict=True):
        assert np.corrcoef(tile[WINDOW], expected)[0, 1] > 0.9999
    with pytest.raises(ValueError, match="from 0 to 11"):
        manifold.plot_filters(cells=[12])


def test_the_embedding_of_a_turning_edge_is_a_loop(angles):
    figure = labelled(angles).plot_embedding(edges(angles))
    x, y, _ = figure.axes[0].lines[0].get_data_3d()
    radius = np.hypot(x - (x.min() + x.max()) / 2, y - (y.min() + y.max()) / 2)
    assert len(radius) == len(angles)
    assert radius.std() < 0.05 * radius.mean()


def test_the_walk_through(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs/manifolds.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    printed = [float(number) for number in re.findall(r"[\d.]+", capsys.readouterr().out)]
    assert printed == pytest.approx([31.3, 17.6, 1.8], abs=0.02)


def test_the_benchmark_matches_the_paper_and_its_peer(monkeypatch):
    monkeypatch.setattr(bench, "MODELS", {"orientation": bench.MODELS["orientation"]})
    rows = bench.table_2(samples=1000, rounds=1)
    ours, theirs = np.array([row[3:5] for row in rows], float).T
    assert ours == pytest.approx(theirs, rel=0.15)
    assert ours[1] == pytest.approx(0.69, rel=0.15)
