"""Each edge kernel against its twin, on each instruction set, from the previous kernel's output."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from edgefold import _core
from tests.edge_twins import PAD, chains, fits, peaks
from tests.edge_twins import stages as kernels
from tests.edge_twins.stages import INDEX, SILENT, records
from tests.scenes import blobs, srgb_encode

NOISE, CONTRAST = 0.012, 0.1
ACROSS_FOUR_BLOCKS = (105, 230)


def run(image, srgb_white=0, origin=(0, 0)):
    return kernels.run(image, NOISE, CONTRAST, srgb_white, origin)


@pytest.fixture(params=["grey", "sRGB colour"])
def stages(request, isa, rng):
    image = blobs(rng, 50, 61) + rng.normal(0, 0.1, (50, 61))  # no ties
    image[30:36, 40:47] = image[10, 20] = np.nan
    white = 0 if request.param == "grey" else 255
    if white:
        image = np.dstack([image, 0.5 * image + 0.3 * blobs(rng, 50, 61), 240 - image])
    stages = run(image, white, ACROSS_FOUR_BLOCKS)
    assert len(stages.raw.blocks) == 4
    stages.planes = peaks.differentiate(stages.pixels)
    return stages


def assert_alike(table, twin_records, tolerance):
    twin_records = [record for record in twin_records if record is not None]
    assert len(twin_records) > 20
    for name in twin_records[0]:
        theirs = [record[name] for record in twin_records]
        np.testing.assert_allclose(table[name], theirs, tolerance, tolerance, err_msg=name)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, np.float64])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_conversion_at_every_small_width(isa, rng, dtype, channels):
    for width in range(3, 70):
        image = rng.uniform(0, 255, (3, width, channels)).astype(dtype)
        stages = run(image)
        expected = (
            image[..., :3].astype(float) - stages.statistics.offset
        ) * stages.statistics.gain
        planes = stages.pixels
        np.testing.assert_allclose(
            planes @ peaks.OPPONENTS if channels > 1 else planes, expected, rtol=1e-5, atol=1e-5
        )
        luma = _core.reduced(_core.Tile(image), stages.statistics, 1)
        np.testing.assert_allclose(
            luma, expected @ ([0.299, 0.587, 0.114] if channels > 1 else [1]), rtol=1e-5, atol=1e-5
        )


def test_srgb_decoding(isa):
    codes = np.arange(256, dtype=np.uint8)
    for width in (256, 37, 3):
        light = run(np.tile(codes[-width:], (3, 1)), 255).pixels[0, :, 0]
        np.testing.assert_allclose(255 * srgb_encode(light), codes[-width:], atol=0.01)


@pytest.mark.parametrize("scale", [2, 4, 8, 16])
def test_reduction(isa, rng, scale):
    image = rng.normal(size=(5 * scale, 23 * scale + 1))
    statistics = _core.measure_statistics(_core.Tile(image))
    tent = np.repeat(1 / scale, scale)
    tent = np.convolve(np.convolve(tent, tent), [0.5, 0.5])
    padded = np.pad(
        (image - statistics.offset) * statistics.gain, scale // 2, constant_values=np.nan
    )
    windows = np.lib.stride_tricks.sliding_window_view(padded, (2 * scale, 2 * scale))[
        ::scale, ::scale
    ]
    np.testing.assert_allclose(
        _core.reduced(_core.Tile(image), statistics, scale), windows @ tent @ tent, atol=1e-5
    )


@pytest.mark.parametrize("origin", [(0, 0), ACROSS_FOUR_BLOCKS])
@pytest.mark.parametrize("width", [23, 64, 331])
def test_blocks_reduce_as_whole_rows_do(isa, rng, origin, width):
    image = rng.normal(size=(50, width))
    image[20, 10] = np.nan
    stages = run(image, origin=origin)
    expected = _core.reduced(_core.Tile(image, None, *origin), stages.statistics, 4)
    np.testing.assert_allclose(stages.raw.reduced[0], expected, atol=1e-6)


@pytest.mark.parametrize("channels", [1, 3])
def test_pixel_passes_at_every_small_width(isa, rng, channels):
    for width in range(3, 40):
        image = gaussian_filter(rng.normal(size=(12, width, channels)), (1, 1, 0))
        image[rng.random(image.shape) < 0.02] = np.nan
        stages = run(image)
        planes = peaks.differentiate(stages.pixels)
        np.testing.assert_allclose(stages.smooth, planes.smooth[PAD:-PAD, PAD:-PAD], atol=1e-6)
        assert_same_peaks(stages, planes)


def assert_same_peaks(stages, planes):
    def present(found):  # peaks on missing pixels are dropped later
        return sorted(at for at in map(tuple, found) if np.isfinite(stages.pixels[at][0]))

    found = np.column_stack([stages.found["row"], stages.found["column"]])
    assert present(found) == present(peaks.find(planes, NOISE, CONTRAST, stages.codes))


def test_find(stages):
    assert len(stages.found["row"]) > 100
    assert_same_peaks(stages, stages.planes)


def test_describe(stages):
    expected = [
        peaks.describe(stages.planes, peak, NOISE, CONTRAST, stages.codes)
        for peak in records(stages.found)
    ]
    assert_alike(stages.described, expected, 2e-3)


def test_project(stages):
    expected = [fits.project(stages.planes, c) for c in records(stages.described)]
    assert_alike(stages.projected, expected, 3e-3)


def test_patches_too_large_for_their_unit(isa, rng):
    image = blobs(rng, 50, 61) + rng.normal(0, 0.1, (50, 61))
    image[::9, ::9] = 3000
    stages = kernels.run(image, 1e-6, 1e-2)
    planes, described = peaks.differentiate(stages.pixels), records(stages.described)
    expected = [fits.project(planes, c) for c in described]
    # One hot pixel is nearly 8 times the residual, and shorts must stay below 8192.
    assert sum(e["residual"] > 2048 * c.unit for e, c in zip(expected, described, strict=True)) > 3
    for name in ("residual", "inflation"):
        np.testing.assert_allclose(stages.projected[name], [e[name] for e in expected], 0.01, 1e-3)


@pytest.mark.parametrize("origin", [(0, 0), (3, 1), ACROSS_FOUR_BLOCKS, (126, 251)])
def test_integer_blocks_give_the_bits_of_float_ones(isa, rng, origin):
    for shape in [(9, 11), (17, 40), (50, 61), (135, 29), (31, 277), (300, 560)]:
        image = gaussian_filter(rng.normal(size=shape), 1.5)
        image = (
            (127 + 140 * np.tanh(4 * image) + rng.normal(size=shape)).clip(0, 255).astype(np.uint8)
        )
        integers, floats = run(image, 0, origin), run(image.astype(np.float32), 0, origin)
        assert all(block["integers"] for block in integers.raw.blocks)
        assert not any(block["integers"] for block in floats.raw.blocks)
        np.testing.assert_array_equal(integers.smooth, floats.smooth)
        np.testing.assert_array_equal(integers.raw.reduced, floats.raw.reduced)
        for name in ("strength", "dot0", "dot3", "leftover", "inflation"):
            np.testing.assert_array_equal(integers.projected[name], floats.projected[name])
        assert len(integers.settled["x"]) > 0
        for name, column in floats.raw.finished.items():
            np.testing.assert_array_equal(integers.raw.finished[name], column)


def test_read_charts(stages):
    expected = [fits.read_charts(c) for c in records(stages.projected) if c.chosen]
    assert_alike(stages.charted, expected, 3e-3)


def test_only_the_chosen_fits_are_replaced(stages):
    chosen, settled = stages.projected["chosen"] == 1, stages.charted["chosen"] == 0
    for name in ("shift", "angle", "width", "contrast", "trust", "angle_slope"):
        fitted = stages.fitted[name]
        np.testing.assert_array_equal(fitted[~chosen], stages.projected[name][~chosen])
        np.testing.assert_array_equal(fitted[chosen][settled], stages.charted[name][settled])


def test_separate(stages):
    assert np.count_nonzero(stages.separated["pair_trust"]) > 10
    expected = [fits.separate(stages.planes, c) for c in records(stages.fitted)]
    assert_alike(stages.separated, expected, 5e-3)


def test_settle(stages):
    expected = [fits.settle(stages.planes, c, CONTRAST) for c in records(stages.separated)]
    expected = [point for point in expected if point]
    for name in ("shift_slope", "direction_slope"):
        np.testing.assert_allclose(stages.settled[name], [p.pop(name) for p in expected], atol=4e-3)
    assert_alike(stages.settled, expected, 2e-4)


def links_of(stages):
    """Each point's next and previous, by its place in `settled`."""
    index = stages.settled["index"]
    following = np.searchsorted(index, stages.raw.nodes[index] & INDEX)
    preceding = np.arange(len(index))
    linked = np.flatnonzero(following != preceding)
    preceding[following[linked]] = linked
    return following, preceding


def spoken_of(stages):
    entries = np.concatenate(stages.raw.paths)
    return np.searchsorted(stages.settled["index"], entries[entries & SILENT == 0] & INDEX)


def test_link(stages):
    np.testing.assert_array_equal(links_of(stages)[0], chains.link(records(stages.settled)))


@pytest.fixture
def faint_chains(isa, rng):
    """Loops and open chains, with weak stretches."""
    y, x = np.mgrid[:100, :120]
    image = (np.cos(x / 4) + np.cos(y / 5) + 0.2 * np.sin(x / 17) > 0.5) * 1.0
    image = gaussian_filter(image, 1) * (1.1 + np.sin(x / 3 + y / 7)) + rng.normal(0, 0.05, x.shape)
    return kernels.run(image, 0.2, 0.05, origin=ACROSS_FOUR_BLOCKS)


def test_select(faint_chains):
    points, spoken = records(faint_chains.settled), spoken_of(faint_chains)
    kept = chains.select(points, *links_of(faint_chains))
    np.testing.assert_array_equal(np.sort(spoken), np.flatnonzero(kept))
    assert any(points[i].strength == 0 for i in spoken)
    assert any(p.strength > 0 and not keep for p, keep in zip(points, kept, strict=True))
    assert any(np.concatenate(faint_chains.raw.paths) & SILENT)


def test_finish(stages):
    points, spoken = records(stages.settled), spoken_of(stages)
    own = np.arange(len(points))
    links = [np.where(np.isin(way, spoken), way, own) for way in links_of(stages)]
    assert_alike(stages.raw.finished, [chains.finish(points, *links, i) for i in spoken], 2e-3)


def test_meet(stages, rng):
    points, path = records(stages.settled), stages.settled["index"].astype(np.int32)
    owners = rng.permutation(13 * 16).reshape(13, 16).astype(np.int32) - 20
    y, x = np.unravel_index(owners.argsort(axis=None)[20:], owners.shape)
    soft = dict(x=4 * x + 1.5, y=4 * y + 1.5, direction=rng.uniform(-3.1, 3.1, len(x)))
    for name, most in dict(blur=6, contrast=5, position_std=0.05).items():
        soft[name] = rng.uniform(0.1 * most, most, len(x))
    soft |= {name: rng.random(len(x)) < 0.2 for name in ("fits_badly", "yields")}
    words = np.column_stack(list(soft.values())).astype(np.float32)
    words.view(np.int32)[:, :2] = words[:, :2] * 2**15
    soft = records(soft)

    overruled, repeats = [], []
    for place, p in enumerate(points):
        owner = owners[int(p.y + 0.5) // 4, int(p.x + 0.5) // 4]
        if owner >= 0 and (overrules := chains.meet(p, soft[owner])) is not None:
            overruled.append(owner) if overrules else repeats.append((place, owner))
    assert overruled
    assert repeats
    found = _core.edge_meetings(stages.raw.points, path, owners, words)
    assert found[0].tolist() == overruled
    assert list(zip(*found[1:], strict=True)) == repeats
