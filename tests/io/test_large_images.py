"""Tiles, Dask and Ctrl-C. The truth is the same image done in one piece."""

import pickle
import re
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pytest
import zarr
from dask.distributed import Client, LocalCluster
from scipy.ndimage import gaussian_filter
from threadpoolctl import threadpool_limits

import edgefold as ef
import edgefold.dask as efd
from edgefold import _core
from edgefold._io import tiling

PLANES = ("angle", "coherence", "energy", "dominance", "p_value")
STATISTICS = ("offset", "gain", "noise", "range", "step")


@pytest.fixture(autouse=True)
def _one_core():
    with dask.config.set(scheduler="synchronous"), threadpool_limits(1):
        yield


@pytest.fixture
def use_small_tiles(monkeypatch):
    def use():
        monkeypatch.setattr(tiling, "MOST_WHOLE_PIXELS", 0)
        monkeypatch.setattr(tiling, "SMALLEST_SIDE", 100)

    return use


def scene(rng, shape):
    """Blobs with sharp and soft rims, in noise."""
    height, width, *channels = shape
    coarse = rng.normal(size=(height // 4 + 1, width // 4 + 1, *channels)).astype(np.float32)
    smooth = gaussian_filter(coarse.repeat(4, 0).repeat(4, 1), 8, axes=(0, 1))[:height, :width]
    softness = np.geomspace(0.005, 0.1, height).reshape(-1, *[1] * (len(shape) - 1))
    return (128 + 80 * np.tanh(smooth / softness) + rng.normal(0, 2, shape)).astype(np.uint8)


def rows_of(edges):
    return np.column_stack(list(edges.to_dict().values()))


def in_reading_order(edges):
    return rows_of(edges[np.lexsort((edges.direction, edges.x, edges.y))])


def assert_same_field(found, expected):
    for name in (*PLANES, "x", "y"):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name))


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((1200, 1201), {}),
        ((150, 2500, 3), {"transfer": "srgb", "noise": 3}),
        ((2501, 150), {"scale": 2, "min_contrast": 30}),
    ],
)
def test_tiles_find_each_point_of_the_whole_image_once(rng, use_small_tiles, shape, options):
    image = np.ma.array(scene(rng, shape), mask=False)
    image[60:90, 100:900] = np.ma.masked
    options = {**options, "mask": np.ones(shape[:2], np.int16)}
    options["mask"][20:, 30:40] = 0
    whole = ef.detect(image, **options)
    use_small_tiles()
    tiled = ef.detect(image, **options)
    assert len(whole) > 3000
    assert max(map(len, tiling.cut(shape[:2], 384 * options.get("scale", 1), 10))) > 1
    np.testing.assert_array_equal(in_reading_order(tiled), in_reading_order(whole))
    assert (tiled.noise, tiled.shape, tiled.options) == (whole.noise, whole.shape, whole.options)
    chunked = efd.detect(da.from_array(image, (700, 611, 2)[: len(shape)]), **options)
    np.testing.assert_array_equal(rows_of(chunked), rows_of(tiled))


def test_tiles_refit_on_the_callers_manifold(rng, use_small_tiles):
    labels = rng.uniform((-np.pi, -1, 0.5), (np.pi, 1, 3), (2000, 3)).T
    direction, position, blur = labels[..., None, None]
    y, x = np.mgrid[-3:4, -3:4]
    manifold = ef.Manifold.fit(
        np.tanh((x * np.cos(direction) - y * np.sin(direction) - position) / blur),
        cells=16,
        parameters=dict(zip(("direction", "position", "blur"), labels, strict=True)),
        periods={"direction": 2 * np.pi},
        normalize=True,
    )
    image = scene(rng, (60, 1300))
    whole = ef.detect(image, manifold=manifold)
    use_small_tiles()
    tiled = efd.detect(da.from_array(image, 500), manifold=manifold)
    assert whole.x.max() > 1200
    np.testing.assert_array_equal(in_reading_order(tiled), in_reading_order(whole))


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((70, 3001), {}),
        ((333, 450, 3), {"method": "multiscale", "step": 7}),
        ((230, 301), {"method": "single", "window": 16, "step": 16}),
        ((500, 460), {"levels": 3, "step": 3}),
        ((420, 460), {"levels": 2, "spacing": (1.7, 1)}),
        ((330, 301), {"method": "multiscale", "levels": 2, "step": 2, "spacing": (1, 2)}),
    ],
)
def test_tiles_give_the_whole_field(rng, use_small_tiles, shape, options):
    image = scene(rng, shape).astype(np.float16)
    image[40:50, 90:260] = np.nan
    whole = ef.orientation(image, **options)
    use_small_tiles()
    assert_same_field(ef.orientation(image, **options), whole)
    chunked = da.from_array(image, 257)
    assert_same_field(efd.orientation(chunked, **options), whole)
    (planes,) = dask.compute(efd.orientation_planes(chunked, **options))
    for name in PLANES:
        np.testing.assert_array_equal(planes[name], getattr(whole, name))


@pytest.mark.parametrize("channels", [(), (3,)])
def test_each_plane_of_a_stack_is_measured_on_its_own(rng, use_small_tiles, channels):
    stack = np.stack([scene(rng, (60, 230, *channels)) >> dimming for dimming in range(4)])
    stack[3, :, 20:] = 0  # needs a denser sample than the others
    stack = stack.reshape(2, 1, 2, *stack.shape[1:])
    mask = rng.random(stack.shape[:5] if channels else stack.shape[3:5]) > 0.001
    chunked = da.from_array(stack, (1, 1, 2, 50, 100, *channels))
    use_small_tiles()
    options = {"method": "single", "step": 3}
    edges, fields = efd.detect(chunked, mask=mask), efd.orientation(chunked, mask=mask, **options)
    angles = efd.orientation_planes(chunked, mask=mask, **options)["angle"].compute()
    assert edges.shape == fields.shape == efd.detect_tiles(chunked).shape == (2, 1, 2)
    for at in np.ndindex(2, 1, 2):
        own = mask[at] if channels else mask
        np.testing.assert_array_equal(rows_of(edges[at]), rows_of(ef.detect(stack[at], mask=own)))
        assert_same_field(fields[at], ef.orientation(stack[at], mask=own, **options))
        np.testing.assert_array_equal(angles[at], fields[at].angle)


@pytest.mark.parametrize(("side", "least"), [(3100, 4), (8000, 16)])
def test_an_image_that_one_process_does_whole_is_spread_over_workers(rng, side, least):
    image = da.from_array(
        np.broadcast_to(rng.integers(0, 9, side, np.uint8), (side, side)), name=False
    )
    assert len(efd.detect_tiles(image)) >= least
    assert efd.orientation_planes(image)["angle"].npartitions >= least


@pytest.mark.parametrize("shape", [(1, 1), (5, 300), (200, 310, 3), (400, 400)])
@pytest.mark.parametrize("busy", [0, 30, 400])
def test_statistics_do_not_depend_on_chunks(rng, shape, busy):
    image = np.full(shape, 7, np.uint8)
    image[:busy, :busy] = scene(rng, shape)[:busy, :busy]
    expected = _core.measure_statistics(_core.Tile(image), opponents=True)
    (found,) = efd._Chunked(da.from_array(image, 149), None).statistics(opponents=True)
    assert [getattr(found, n) for n in STATISTICS] == [getattr(expected, n) for n in STATISTICS]


def test_tiles_share_the_noisier_regions(rng, use_small_tiles):
    y, x = np.mgrid[:300, :1300]
    image = 40 * (np.hypot(x % 150 - 75, y % 150 - 75) < 30) + np.where(x < 640, 2, 8) * rng.normal(
        size=x.shape
    )
    whole = ef.detect(image)
    assert len(whole) < 3200
    statistics = _core.measure_statistics(_core.Tile(image))
    assert pickle.loads(pickle.dumps(statistics)).__getstate__() == statistics.__getstate__()
    use_small_tiles()
    tiled = efd.detect(da.from_array(image, 149))
    np.testing.assert_array_equal(in_reading_order(tiled), in_reading_order(whole))


def test_a_memory_map_is_read_past_two_gigabytes(tmp_path, rng):
    patch = scene(rng, (40, 17000))
    # The file is sparse: only these rows take room.
    rows = np.memmap(tmp_path / "sparse", np.uint8, "w+", shape=(40, 2**27))[:, -17000:]
    rows[:] = patch
    np.testing.assert_array_equal(rows_of(ef.detect(rows)), rows_of(ef.detect(patch)))


@pytest.mark.parametrize("kind", ["float16", "bool", "masked"])
def test_only_a_tile_is_converted(kind):
    shape = (100, 100_000)
    image = {
        "float16": lambda: np.ones(shape, np.float16),
        "bool": lambda: np.full(shape, 255, np.uint8).view(bool),
        "masked": lambda: np.ma.array(np.ones(shape, np.uint8), mask=False),
    }[kind]()
    ef.detect(image[:, :100])
    tracemalloc.start()
    ef.detect(image)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < image.size / 2


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (da.zeros(40), {}, "shape"),
        (da.zeros((0, 40, 40)), {}, "empty"),
        (da.zeros((5, 40, 40)), {"mask": da.ones((2, 40, 40), dtype=bool)}, "mask must have"),
        (da.zeros((40, 40)), {"mask": da.ones((4, 4), dtype=bool)}, "mask must have"),
        (da.ones((9, 9))[da.ones(9) > 0], {}, "compute_chunk_sizes"),
        (da.zeros((40, 40)), {"threads": -1}, "threads"),
    ],
)
def test_bad_chunked_input_is_named(image, options, message):
    for function in (efd.detect, efd.orientation):
        with pytest.raises(ValueError, match=message):
            function(image, **options)


def test_a_missing_dask_says_what_to_install():
    program = "import sys; sys.modules['dask'] = None; import edgefold.dask"
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert 'pip install "edgefold[dask]"' in run.stderr


def test_the_cluster_recipe_runs_on_two_worker_processes(rng, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    image = scene(rng, (48, 17000))
    da.from_array(image, (48, 3000)).to_zarr("slide.zarr")
    page = (Path(__file__).parents[2] / "docs" / "bulk.md").read_text(encoding="utf-8")
    _, *recipes = re.findall(r"```python\n(.*?)```", page[page.index("## A cluster") :], re.DOTALL)
    names = {}
    with (
        dask.config.set(scheduler=None),
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        Client(cluster) as client,
    ):
        exec("\n".join(recipes), names)
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    edges, field = ef.detect(image), ef.orientation(image, step=16)
    np.testing.assert_array_equal(rows_of(names["edges"]), rows_of(edges))
    assert_same_field(names["field"], field)
    saved = [np.load(path)["x"] for path in sorted(tmp_path.glob("points-*.npz"))]
    np.testing.assert_array_equal(np.concatenate(saved), edges.x)
    np.testing.assert_array_equal(zarr.open("angle.zarr")[:], ef.orientation(image).angle)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("function", [ef.detect, ef.orientation, ef.corners])
def test_ctrl_c_stops_the_core_and_leaves_it_sound(rng, monkeypatch, function, threads):
    monkeypatch.setattr(tiling, "MOST_WHOLE_PIXELS", 2**40)
    line = rng.integers(0, 3, 20_001, np.uint8)
    # Colour that is not interleaved is the slowest to read, so that no call can finish first.
    huge = np.lib.stride_tricks.as_strided(line, (10_000, 10_000, 3), (1, 1, 1))
    small = scene(rng, (64, 64))
    before = function(small).x
    failed = []

    def note(frame, event, called):
        if event == "c_exception":
            failed.append(called.__name__)

    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
    sys.setprofile(note)
    try:
        with pytest.raises(KeyboardInterrupt):
            function(huge, threads=threads)
    finally:
        sys.setprofile(None)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    # Raised by the core itself, and not by Python once the core had finished.
    assert {"detect", "measure_orientation", "find_corners"} & set(failed)
    np.testing.assert_array_equal(function(small).x, before)
