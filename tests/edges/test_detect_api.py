"""Inputs, options, tiles, threads and the Edges type."""

import dataclasses
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy.ndimage import gaussian_filter

import edgefold as ef
from edgefold import _core
from edgefold._edges import manifolds
from tests.scenes import Line, as_bytes, blobs


@pytest.fixture
def image(rng):
    return blobs(rng, 150, 203)


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "g"])
def test_dtype_strides_and_byte_order_change_nothing(isa, image, dtype):
    expected = as_bytes(ef.detect(image))
    plain = image.astype(dtype)
    plain.flags.writeable = False
    unaligned = np.frombuffer(b"\0" + plain.tobytes(), dtype, offset=1).reshape(plain.shape)
    forms = [
        plain,
        plain.T.copy().T,
        plain[::-1, ::-1].copy()[::-1, ::-1],
        unaligned,
        plain[..., None],
    ]
    forms += [plain.astype(plain.dtype.newbyteorder())]
    assert all(as_bytes(ef.detect(form)) == expected for form in forms)


def test_channel_layout_and_a_fourth_channel_change_nothing(isa, image):
    planes = np.stack([image, image[::-1], image[:, ::-1], image // 2])
    expected = as_bytes(ef.detect(np.dstack(planes[:3])))
    assert as_bytes(ef.detect(np.dstack(planes))) == expected
    assert as_bytes(ef.detect(planes.transpose(1, 2, 0))) == expected


def test_lists_bools_and_dlpack(image):
    class Tensor:
        __dlpack__, __dlpack_device__ = image.__dlpack__, image.__dlpack_device__

    assert (
        as_bytes(ef.detect(Tensor()))
        == as_bytes(ef.detect(image.tolist()))
        == as_bytes(ef.detect(image))
    )
    assert np.median(ef.detect(image > 128).contrast) == pytest.approx(1, abs=0.1)


@given(
    arrays.arrays(
        st.sampled_from([np.uint8, np.int64, np.float32, np.float64, bool]),
        st.tuples(st.integers(1, 40), st.integers(1, 40)),
    ),
    st.sampled_from([1, 2, 4]),
    st.integers(1, 5),
)
def test_any_array_gives_points_in_range(pixels, scale, zoom):
    pixels = pixels.repeat(zoom, 0).repeat(zoom, 1)
    edges = ef.detect(pixels, scale=scale)
    in_image_units = {"contrast", "residual"}  # these overflow float32 when the pixels do
    assert all(np.isfinite(v).all() for k, v in edges.to_dict().items() if k not in in_image_units)
    assert ((edges.x >= -0.5) & (edges.x <= pixels.shape[1] - 0.5)).all()
    assert ((edges.y >= -0.5) & (edges.y <= pixels.shape[0] - 0.5)).all()
    assert (abs(edges.direction.astype(float)) <= np.pi).all()


@pytest.mark.parametrize("form", ["nan", "inf", "mask", "masked array"])
def test_missing_pixels_are_no_edge_and_spare_their_neighbours(rng, form):
    line = Line(0.3)
    missing = rng.random((64, 64)) < 0.03
    missing[40:55, 3:15] = True
    image = np.where(missing, {"nan": np.nan, "inf": np.inf}.get(form, 50), line.image())
    if form == "masked array":
        image = np.ma.array(image, mask=missing)
    edges = ef.detect(image, mask=~missing if form == "mask" else None)
    assert len(edges) > 55
    assert abs(line.distance(edges.x, edges.y)).max() < 0.05


@pytest.mark.parametrize("scale", [1, 4])
def test_threads_and_concurrent_callers_give_the_same_bytes(image, scale):
    def run(threads):
        return as_bytes(ef.detect(image, scale=scale, threads=threads))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, [2, 3, 7, 1] * 3)) == [run(1)] * 12


@pytest.mark.parametrize("scale", [1, 2])
def test_a_tile_with_its_halo_gives_the_whole_image_answer(rng, scale):
    halo, top, left = _core.Detector.halo * scale, 37, 51
    image = blobs(rng, 250, 250).astype(np.float32)
    image[:, 100:150] = gaussian_filter(image, 4 * scale)[:, 100:150]
    image = np.pad(image, halo, "symmetric")
    statistics = _core.measure_statistics(_core.Tile(image))

    def rows_of(tile, bounds):
        manifold, linear = manifolds.edge_manifold(), _core.Transfer()
        found = _core.Detector().detect(
            tile, statistics, manifold, None, scale, linear, 1, bounds, None
        )
        return np.unique(np.column_stack(list(found.values())), axis=0)

    bounds = np.add([top, top + 100, left, left + 100], halo - 0.5)
    whole = rows_of(_core.Tile(image), [-np.inf, np.inf] * 2)
    whole = whole[((whole[:, :2] >= bounds[2::-2]) & (whole[:, :2] < bounds[3::-2])).all(axis=1)]
    assert len(whole) > 300
    part = image[top : top + 2 * halo + 100, left : left + 2 * halo + 100]
    np.testing.assert_array_equal(rows_of(_core.Tile(part, None, top, left), bounds), whole)


def test_detector_keeps_nothing_but_buffers(image):
    frames = [image, image[:40, :77].astype(float), image.T, image]
    detector = pickle.loads(pickle.dumps(ef.Detector(min_contrast=20)))
    results = [detector(frame) for frame in frames]
    assert [as_bytes(e) for e in results] == [
        as_bytes(ef.detect(f, min_contrast=20)) for f in frames
    ]


def test_edges_select_pickle_and_stay_immutable(image):
    edges = ef.detect(image, min_contrast=20, scale=2)
    assert as_bytes(ef.detect(image, **edges.options)) == as_bytes(edges)
    some = pickle.loads(pickle.dumps(edges[edges.contrast > 50]))
    np.testing.assert_array_equal(some.x, edges.x[edges.contrast > 50])
    assert (some.noise, some.shape, some.options) == (edges.noise, (150, 203), edges.options)
    assert [len(edges[which]) for which in (3, [], slice(5), [1, 2])] == [1, 0, 5, 2]
    with pytest.raises(ValueError, match="read-only"):
        some.x[0] = 0
    with pytest.raises(dataclasses.FrozenInstanceError):
        edges.x = some.x


def test_mask_marks_the_nearest_pixel():
    mask = ef.detect(Line(0, offset=0.3).image()).to_mask()
    assert mask[:, 32].all()
    assert mask.sum() == 64


@pytest.mark.parametrize(
    ("pixels", "options", "error", "words"),
    [
        (np.zeros((0, 5)), {}, ValueError, "empty"),
        (np.zeros((5, 5), complex), {}, TypeError, "complex"),
        (np.zeros((5, 5, 5)), {}, ValueError, r"\(5, 5, 5\)"),
        (np.zeros(5), {}, ValueError, "shape"),
        (np.broadcast_to(0, (2, 2**20 + 1)), {}, ValueError, "limited"),
        ("no such file.png", {}, FileNotFoundError, "no such file.png"),
        (np.eye(5), {"min_contrast": -1}, ValueError, "min_contrast.*-1"),
        (np.eye(5), {"noise": np.nan}, ValueError, "noise.*nan"),
        (np.eye(5), {"noise": "low"}, TypeError, "noise.*low"),
        (np.eye(5), {"scale": 3}, ValueError, "scale.*3"),
        (np.eye(5), {"threads": 0}, ValueError, "threads.*0"),
        (np.eye(5), {"mask": np.ones((4, 5), bool)}, ValueError, r"mask.*\(4, 5\)"),
    ],
)
def test_bad_input_is_named_in_one_line(pixels, options, error, words):
    with pytest.raises(error, match=words) as caught:
        ef.detect(pixels, **options)
    assert "\n" not in str(caught.value)


def test_environment_caps_the_instruction_set():
    program = "import edgefold; print(edgefold.runtime()['instruction_set'])"
    done = subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | {"EDGEFOLD_ISA": "baseline"},
        capture_output=True,
        text=True,
    )
    assert done.stdout.strip() == "baseline"


@pytest.mark.parametrize("scale", [1, 2])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "regions", [[np.s_[130:333, 275:460]], [np.s_[:90, :70], np.s_[400:, 650:]], [np.s_[0:0]]]
)
def test_a_small_mask_gives_what_holes_in_its_place_do(rng, scale, order, regions):
    y, x = np.mgrid[:500, :760]
    image = np.tanh(np.sin(x / 19) * np.cos(y / 23) * (2 + x / 40)) + rng.normal(0, 0.01, x.shape)
    mask = np.zeros(image.shape, bool, order)
    for region in regions:
        mask[region] = True
    masked = ef.detect(image, mask=mask, scale=scale)
    holed = ef.detect(np.where(mask, image, np.nan), scale=scale)
    assert (len(masked) > 300) == mask.any()
    assert masked.noise == holed.noise
    for name, column in masked.to_dict().items():
        np.testing.assert_allclose(column, getattr(holed, name), atol=1e-6)
