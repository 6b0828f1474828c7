"""The benchmarks of manifolds, filtering, orientation and large images run, at a small size."""

import math
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import dask.distributed
import numpy as np
import pytest
import skimage.data

import edgefold as ef
from bench import filtering, gauging, large, manifold, orientation, scan


def printed_rows(capsys):
    """The cells of every table's rows, by the first of them. Later rows win."""
    lines = [line for line in capsys.readouterr().out.splitlines() if line.startswith("|")]
    rows = [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]
    return {name: cells for name, *cells in rows}


def test_scan(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(ef.Manifold, "from_model", partial(ef.Manifold.from_model, samples=1000))
    np.save(tmp_path / "photo.npy", skimage.data.camera()[100:164, 200:264])
    scan.main([tmp_path])
    assert {"69 px, 64 x 3", "489 px, 18 x 2"} < set(printed_rows(capsys))


def test_filtering(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(filtering, "FRAME", (64, 64))
    np.save(tmp_path / "photo.npy", skimage.data.camera()[100:164, 200:264])
    filtering.main([str(tmp_path)])
    rows = printed_rows(capsys)
    noisy = 20 * math.log10(255 / filtering.SIGMAS[0])
    assert min(float(rows[name][0]) for name in filtering.DENOISERS) > noisy + 2
    assert float(rows["`smooth_along`"][0]) > 0


def test_gauging(capsys):
    gauging.main(["--size", "200", "--rounds", "1"])
    robust, plain, _ = map(float, printed_rows(capsys)["a burr of 6 px"])
    assert robust < 0.03 < plain


def test_manifold(monkeypatch, capsys):
    monkeypatch.setattr(manifold, "MODELS", {"orientation": manifold.MODELS["orientation"]})
    monkeypatch.setattr(manifold, "TABLE_2", {"orientation": [(4, 1, 0)]})
    manifold.main(["--samples", "400", "--rounds", "1"])
    rows = printed_rows(capsys)
    assert float(rows["orientation"][2]) == pytest.approx(float(rows["orientation"][3]), rel=0.3)
    assert float(rows["18 centres, 1 component"][1]) < float(rows["nearest of 18 centres"][1])


def test_orientation(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(orientation, "PERIODS", (8, 16))
    monkeypatch.setattr(orientation, "VARIANCES", (0, 0.6))
    monkeypatch.setattr(orientation, "BOARDS", orientation.BOARDS[2:3])
    orientation.main(["--only", "figures", "--rounds", "1", "--pictures", str(tmp_path)])
    orientation.main(["--only", "corners"])
    rows = printed_rows(capsys)
    assert float(rows["adaptive"][1]) < float(rows["single, overlap"][1])
    assert float(rows["20"][-2]) < float(rows["20"][-1])
    assert len(list(tmp_path.glob("*.png"))) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_large(monkeypatch, capsys):
    # Threads stand in for its eight processes, whose start would take most of the time.
    monkeypatch.setattr(large, "ProcessPoolExecutor", lambda *_: ThreadPoolExecutor(1))
    in_process = partial(dask.distributed.Client, processes=False, protocol="tcp://")
    monkeypatch.setattr(dask.distributed, "Client", in_process)
    large.main(0.27)
    rows = printed_rows(capsys)
    assert int(rows["`ef.detect`"][2]) == int(rows["`detect_tiles`"][2]) > 0
    for name in "orientation", "denoise", "smooth_along":
        assert float(rows[f"`ef.{name}`"][1]) > 0
