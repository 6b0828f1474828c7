"""Saving, loading and `edgefold train`."""

import errno
import itertools
import json
import os
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import edgefold as ef
from edgefold._manifold import storage
from edgefold.cli import main

# Never regenerate this: it stands for the files that users keep. It is the manifold of MODEL.
VERSION_1 = Path(__file__).parents[1] / "data/manifold-v1.npz"
MODEL = ef.models.Step(position=(-0.5, 0.5), blur=(0.8, 1.2), radius=2.5)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(path):
    with np.load(path) as file:
        return dict(file)


def test_version_1_opens_whole():
    manifold, (patches, truth) = ef.Manifold.load(VERSION_1), MODEL.sample(100, seed=1)
    assert (manifold.normalize, manifold.lookup) == (True, "centre")
    assert (manifold.periods, manifold.options["seed"]) == ({"direction": 2 * np.pi}, 7)
    assert np.array_equal(manifold.window, MODEL.window)
    found = manifold.project(9 * patches + 2).parameters
    assert list(found) == list(truth)
    for name in truth:
        assert np.median(abs(found[name] - truth[name])) < 0.01


def test_version_1_means_what_the_manual_says():
    file, patches = contents(VERSION_1), MODEL.sample(50, noise=0.2)[0].astype(float)
    found = ef.Manifold.load(VERSION_1).project(patches).parameters
    products = [itertools.combinations_with_replacement(range(3), degree) for degree in range(4)]
    order = [term for terms in products for term in sorted(terms, key=lambda t: t[::-1])]
    for patch, *values in zip(patches, *found.values(), strict=True):
        offsets = (patch - patch.mean()) / np.linalg.norm(patch - patch.mean()) - file["centres"]
        cell = np.linalg.norm(offsets, axis=1).argmin()
        scaled = np.clip(file["axes"][cell] @ offsets[cell] * file["scales"][cell], -1.5, 1.5)
        labels = [scaled[list(term)].prod() for term in order] @ file["charts"][cell]
        labels[0] = file["starts"][0] + (labels[0] - file["starts"][0]) % file["periods"][0]
        np.testing.assert_allclose(values, labels, atol=1e-4)


@pytest.mark.parametrize("shape", [(60, 12), (60, 3, 4)])
@pytest.mark.parametrize(("components", "names"), [(0, []), (0, ["a"]), (2, ["größe\0", "file"])])
def test_a_round_trip_changes_nothing(rng, shape, components, names):
    patches, labels = rng.random(shape), {name: rng.random(60) for name in names}
    saved = ef.Manifold.fit(
        patches, cells=3, components=components, parameters=labels, lookup="error"
    )
    saved.save("plain")
    loaded = ef.Manifold.load("plain")
    assert os.listdir() == ["plain"]
    assert loaded.options == saved.options
    np.testing.assert_equal(vars(loaded.project(patches)), vars(saved.project(patches)))


def test_a_full_disk_leaves_the_old_file(monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("old.npz").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match=r"old\.npz"):
        ef.Manifold.load(VERSION_1).save("old.npz")
    assert (os.listdir(), Path("old.npz").read_bytes()) == (["old.npz"], b"old")


def header(**changes):
    return lambda text: json.dumps(json.loads(str(text)) | changes)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("header", header(version=3), "version 3.*upgrade"),
        ("header", header(format="other"), "not an edgefold manifold"),
        ("header", None, "not an edgefold manifold"),
        ("header", header(names=["a"]), "charts must be"),
        ("header", header(lookup=[]), "lookup must be"),
        ("window", None, "has no window"),
        ("window", np.ones_like, "window has 25 pixels"),
        ("centres", lambda a: a[1:], "centres must be"),
        ("centres", lambda a: a.astype(object), "centres array is damaged"),
        ("axes", lambda a: 2 * a, "not orthonormal"),
        ("charts", lambda a: a[:, :0], "out of range"),
        ("scales", lambda a: np.nan * a, "scales holds NaN"),
        ("periods", np.negative, "negative"),
    ],
)
def test_a_wrong_file_is_refused(name, change, message):
    arrays = contents(VERSION_1)
    old = arrays.pop(name)
    np.savez("bad.npz", **arrays, **({name: change(old)} if change else {}))
    with pytest.raises(ValueError, match=f"cannot load bad.npz: .*{message}"):
        ef.Manifold.load("bad.npz")


def test_a_damaged_file_is_refused_or_unharmed(rng):
    whole, expected = VERSION_1.read_bytes(), vars(ef.Manifold.load(VERSION_1)._data)
    for at in [0, *rng.integers(0, len(whole), 20), *range(len(whole) - 130, len(whole))]:
        Path("cut").write_bytes(whole[:at])
        with pytest.raises(ValueError, match="cannot load"):
            ef.Manifold.load("cut")
        Path("flipped").write_bytes(whole[:at] + bytes([whole[at] ^ 255]) + whole[at + 1 :])
        try:
            loaded = ef.Manifold.load("flipped")
        except ValueError:
            continue
        np.testing.assert_equal(vars(loaded._data), expected)


def test_a_recompressed_big_endian_file_opens_within_the_limit(monkeypatch):
    swapped = {n: a.astype(a.dtype.newbyteorder(">")) for n, a in contents(VERSION_1).items()}
    np.savez_compressed("other.npz", **swapped)
    patches = MODEL.sample(5)[0]
    first, second = (ef.Manifold.load(path).project(patches) for path in ("other.npz", VERSION_1))
    np.testing.assert_equal(vars(first), vars(second))
    monkeypatch.setattr(storage, "MOST_BYTES", 1000)
    with pytest.raises(ValueError, match="limited to 1000 bytes"):
        ef.Manifold.load("other.npz")


def test_the_manuals_commands(capsys):
    patches, labels = ef.models.Step(position=0, blur=1).sample(2000)
    np.save("patches.npy", patches)
    np.save("angles.npy", labels["direction"])
    page = (Path(__file__).parents[2] / "docs/cli.md").read_text(encoding="utf-8")
    for command in re.findall(r"^edgefold (train .*)", page, re.MULTILINE):
        assert main(shlex.split(command)) == 0
    assert capsys.readouterr().out.split()[1::2] == ["48,3,37,3", "64,3,69,1"]
    found = ef.Manifold.load("own.npz").project(3 * patches).parameters["angle"]
    assert abs(np.sin(found - labels["direction"])).max() < 0.005


@pytest.mark.parametrize(
    ("call", "status", "message"),
    [
        ("blob -o m", 2, "not a .npy file or one of"),
        ("step --set size=1 -o m", 2, "step has no 'size'"),
        ("step --set blur=a -o m", 2, "blur must be a number"),
        ("p.npy --noise 1 -o m", 2, "--noise does not apply"),
        ("p.npy --cells 0 -o m", 2, "cells must be"),
        ("p.npy --cells 2 -o p.npy", 2, "is not a manifold"),
        ("p.npy -o m", 1, "p.npy: 64 cells need as many patches"),
        ("gone.npy -o m", 1, "gone.npy: No such file"),
    ],
)
def test_train_names_the_fault_and_writes_nothing(capsys, call, status, message):
    np.save("p.npy", np.eye(5))
    assert main(["train", *call.split()]) == status
    assert message in capsys.readouterr().err
    assert os.listdir() == ["p.npy"]
    assert np.array_equal(np.load("p.npy"), np.eye(5))
