"""Seeded sweeps of shapes, strides, dtypes and extreme values through every public function."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import calls
from tests.calls import CALLS, FILTERS, result_bytes, tiles

DTYPES = "?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "g"
# Either side of the vector widths, the window and the octaves' sizes.
SIDES = st.sampled_from([1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 33, 47, 64, 65, 70])
every_call = pytest.mark.parametrize("call", CALLS)


def extremes(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return np.array([limits.min, limits.min + 1, 0, 1, limits.max - 1, limits.max], dtype)
    limits = np.finfo(dtype)
    finite = [limits.min, limits.max, limits.tiny, limits.smallest_subnormal, limits.eps]
    return np.array([*finite, np.sqrt(limits.max), -0.0, 0, 1, np.nan, np.inf, -np.inf], dtype)


@st.composite
def images(draw):
    """A chessboard of ordinary or extreme levels, with more or less extreme dust on it."""
    dtype = np.dtype(draw(st.sampled_from(DTYPES)))
    shape = draw(SIDES), draw(SIDES), *draw(st.sampled_from([(), (1,), (3,), (4,)]))
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    board = tiles(*shape[:2]).reshape(shape[:2] + (1,) * len(shape[2:])) // 2
    if dtype.kind == "b" or draw(st.booleans()):
        board = np.where(board > 50, *rng.choice(extremes(dtype), 2, replace=False))
    image = np.broadcast_to(board, shape).astype(dtype, order="C")
    dust = rng.random(shape) < draw(st.sampled_from([0, 0.002, 0.05, 1]))
    image[dust] = rng.choice(extremes(dtype), dust.sum())
    if shape[2:] == (4,) and (image[..., :3] == image[0, 0, :3]).all():
        image[..., 3] = 0  # a picture in the fourth channel alone is refused
    return image


def unaligned(image):
    record = np.zeros(image.shape, [("pad", "u1"), ("value", image.dtype)])
    record["value"] = image
    return record["value"]


LAYOUTS = (
    np.asfortranarray,
    unaligned,
    lambda image: np.flip(np.flip(image).copy()),
    lambda image: image.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    lambda image: np.moveaxis(np.moveaxis(image, -1, 0).copy(), 0, -1),
    lambda image: image.astype(image.dtype.newbyteorder()),
    lambda image: np.broadcast_to(image, image.shape),  # read-only
)


def assert_in_range(call, image, found):
    height, width = image.shape[:2]
    if call in (calls.detect, calls.contours, calls.corners, calls.caliper, calls.fits):
        # Columns in the image's units are float32, and a step may be higher than that can hold.
        huge = image.dtype.kind == "f" and np.any(abs(image[np.isfinite(image)]) > np.float64(1e38))
        unbounded = {name for name, column in found.items() if not np.isfinite(column).all()}
        assert unbounded <= ({"contrast", "residual"} if huge else set())
    if call in (calls.detect, calls.corners):
        assert np.all(abs(found["x"] - (width - 1) / 2) <= width / 2 + 1)
        assert np.all(abs(found["y"] - (height - 1) / 2) <= height / 2 + 1)
    if call is calls.segments:
        assert all(np.isfinite(found[name]).all() for name in found if name != "contrast")
    if call is calls.orientation:
        assert found["angle"].shape == found["rgb"].shape[:2] == (height, width)
        assert not np.any(abs(found["angle"]) > np.float32(np.pi / 2))
        for name in "coherence", "dominance", "p_value":
            assert not np.any((found[name] < 0) | (found[name] > 1))
    if call in FILTERS:
        assert found["pixels"].dtype == image.dtype
        assert np.array_equal(np.isfinite(found["pixels"]), np.isfinite(image))
    if call is calls.scan:
        assert np.array_equal(found["cell"] < 0, np.isnan(found["distance"]))
    if call is calls.find:
        assert np.all(np.isfinite(found["score"]) & (found["score"] >= 6))
    if call is calls.sharpness:
        blur = found["sharpness"][0]
        assert 0 <= blur < max(height, width) if found["points"] else np.isnan(blur)


@every_call
@given(image=images())
def test_any_values_give_results_in_range(call, image):
    before = image.tobytes()
    assert_in_range(call, image, call(image, threads=1))
    assert image.tobytes() == before


@pytest.mark.parametrize("call", [calls.detect, calls.sharpness])
@given(image=images())
def test_any_values_can_be_read_as_srgb(call, image):
    assert_in_range(call, image, call(image, transfer="srgb", threads=1))


@every_call
@settings(max_examples=30)
@given(image=images(), layout=st.sampled_from(LAYOUTS), masked=st.booleans())
def test_memory_layout_changes_nothing(call, image, layout, masked):
    mask = tiles(*image.shape[:2])[::-1] % 64 != 0 if masked else None
    found, expected = (
        call(pixels, mask=present, threads=1)
        for pixels, present in [(layout(image), layout(mask) if masked else None), (image, mask)]
    )
    np.testing.assert_equal(found, expected)


@every_call
def test_a_broadcast_row_is_read_as_its_copy(call):
    image = np.broadcast_to(tiles(1, 70), (40, 70))
    assert result_bytes(call, image) == result_bytes(call, image.copy())


@pytest.mark.parametrize("call", [call for call in CALLS if call is not calls.caliper])
def test_dlpack_is_read_as_its_array(call):
    image = tiles(40, 70)

    class Tensor:
        __dlpack__, __dlpack_device__ = image.__dlpack__, image.__dlpack_device__

    assert result_bytes(call, Tensor()) == result_bytes(call, image)


@pytest.mark.parametrize("call", [call for call in CALLS if call not in FILTERS])
def test_what_lies_under_a_mask_changes_nothing(call, rng):
    image, holes = tiles(64, 70).astype("f4"), np.zeros((64, 70), bool)
    holes[20:31, 25:40] = True
    spoilt = np.where(holes, rng.choice(extremes(image.dtype), holes.shape), image)
    found, expected = (
        result_bytes(call, np.ma.array(each, mask=holes)) for each in (spoilt, image)
    )
    assert found == expected
