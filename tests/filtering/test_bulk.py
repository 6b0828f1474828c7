"""The filters in tiles, through Dask, and on stacks in files."""

import functools

import dask.array as da
import numpy as np
import pytest
import tifffile

import edgefold as ef
import edgefold.dask
from edgefold._io import tiling
from edgefold.cli import main

CASES = [
    ("denoise", {}),
    ("denoise", {"manifold": ef.Manifold.builtin("denoise")}),
    ("smooth_along", {"length": 7}),
]


def scene(rng, shape):
    y, x = np.indices(shape[:2])
    light = 60 + 50 * np.sin(np.hypot(x - 200, y - 300) / 3) * (x % 200 < 120) + y / 8
    return rng.poisson(light.reshape(shape[:2] + (1,) * len(shape[2:])), shape).astype(np.uint16)


@pytest.mark.parametrize(("name", "options"), CASES)
@pytest.mark.parametrize("shape", [(603, 521), (41, 1001, 3)])
def test_tiles_and_dask_give_the_whole_answer(rng, monkeypatch, tmp_path, name, options, shape):
    image, mask = scene(rng, shape), rng.random(shape[:2]) > 0.01
    mask[20:320, 250:300] = False
    options = {**options, "mask": mask, "dtype": np.float32}
    whole = getattr(ef, name)(image, threads=2, **options)
    monkeypatch.setattr(tiling, "MOST_WHOLE_PIXELS", 0)
    monkeypatch.setattr(tiling, "SMALLEST_SIDE", 100)
    np.save(tmp_path / "image.npy", image)
    mapped = np.load(tmp_path / "image.npy", mmap_mode="r")
    np.testing.assert_array_equal(getattr(ef, name)(mapped, threads=1, **options), whole)
    lazy = getattr(edgefold.dask, name)(
        da.from_array(image, (250, 333, 2)[: image.ndim]), **options
    )
    assert lazy.npartitions > 1
    np.testing.assert_array_equal(lazy.compute(scheduler="sync"), whole)


@pytest.mark.parametrize("name", ["denoise", "smooth_along"])
def test_dask_filters_each_plane_of_a_stack(rng, name):
    stack = rng.poisson([[[5]], [[500]]], (2, 70, 90)).astype(np.uint16)
    lazy = getattr(edgefold.dask, name)(da.from_array(stack, (1, 40, 40)))
    assert lazy.dtype == stack.dtype
    np.testing.assert_array_equal(lazy.compute(), [*map(getattr(ef, name), stack)])


def each_plane(function, stack):
    return np.reshape([*map(function, stack.reshape(-1, *stack.shape[-2:]))], stack.shape)


@pytest.mark.parametrize(
    ("axes", "written"),
    [
        ("ZCYX", {"imagej": True, "resolution": (4, 4), "metadata": {"unit": "um", "spacing": 2}}),
        ("TZYX", {"ome": True, "metadata": {"PhysicalSizeX": 0.2, "PhysicalSizeY": 0.3}}),
        ("CZYX", {"ome": True, "metadata": {"PhysicalSizeZ": 2.0}}),
        ("TZYX", {"metadata": {}, "resolution": (5e3, 5e3), "resolutionunit": "CENTIMETER"}),
    ],
)
def test_a_stack_stays_a_stack(rng, tmp_path, axes, written):
    stack, source = rng.poisson(50, (3, 2, 32, 40)).astype(np.uint16), tmp_path / "a.tif"
    tifffile.imwrite(source, stack, **written | {"metadata": written["metadata"] | {"axes": axes}})
    assert main(["denoise", str(source), "-o", str(tmp_path / "out")]) == 0
    (result,) = (tmp_path / "out").glob("*.tif")
    assert ef.planes(result) == ef.planes(source)
    with tifffile.TiffFile(result) as tiff:
        assert tiff.series[0].axes == axes
        np.testing.assert_array_equal(tiff.asarray(), each_plane(ef.denoise, stack))
        assert not tiff.is_imagej or tiff.imagej_metadata["spacing"] == 2
        assert axes != "CZYX" or 'PhysicalSizeZ="2.0"' in tiff.ome_metadata


def test_the_smooth_command_writes_floats_and_resumes(rng, tmp_path, capsys):
    stack = rng.poisson(50, (5, 32, 40)).astype(np.uint8)
    np.save(tmp_path / "a.npy", stack)
    command = ["smooth", str(tmp_path / "a.npy"), "-o", str(tmp_path / "out"), "--float"]
    assert main([*command, "--length", "3"]) == 0
    result, summary = tmp_path / "out/a.npy.smooth.tif", capsys.readouterr().out
    smooth = functools.partial(ef.smooth_along, length=3, dtype=np.float32)
    np.testing.assert_array_equal(tifffile.imread(result), each_plane(smooth, stack))
    written = result.stat().st_mtime_ns
    assert main([*command, "--length", "3", "--resume"]) == 0
    assert (result.stat().st_mtime_ns, capsys.readouterr().out) == (written, summary)
    assert main([*command, "--length", "99"]) == 2


def test_a_stack_with_a_broken_plane_leaves_no_output(rng, tmp_path):
    source = tmp_path / "a.tif"
    tifffile.imwrite(source, rng.poisson(50, (5, 32, 40)).astype(np.uint16), compression="zlib")
    with tifffile.TiffFile(source) as tiff:
        offset = tiff.pages[3].dataoffsets[0]
    with source.open("r+b") as file:
        file.seek(offset)
        file.write(bytes(40))
    assert main(["denoise", str(source), "-o", str(tmp_path / "out")]) == 1
    assert not [*(tmp_path / "out").rglob("*tif*")]
