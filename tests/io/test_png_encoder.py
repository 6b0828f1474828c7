"""Our PNG files as libpng and Pillow read them."""

import io

import imagecodecs
import numpy as np
import pytest
from isal import isal_zlib
from numpy.testing import assert_array_equal
from PIL import Image

from edgefold._io.png_encoder import encode_png


@pytest.mark.parametrize("dtype", ["u1", "<u2", ">u2"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 5, 3), (7, 1), (700, 401, 3), (3, 600_000)])
def test_libpng_reads_the_same_pixels(shape, dtype):
    pixels = np.random.default_rng(0).integers(0, 1 << 16, shape).astype(dtype)
    for view in (pixels, pixels[::-1, ::2]):
        assert_array_equal(imagecodecs.png_decode(encode_png(view)), view)


def test_pillow_accepts_the_checksums_and_finds_the_metadata():
    with Image.open(io.BytesIO(encode_png(np.eye(9, dtype="u1"), {b"sRGB": b"\0"}))) as image:
        assert image.info["srgb"] == 0
        image.verify()


def test_the_bytes_do_not_depend_on_where_the_compressor_lies_in_memory(monkeypatch):
    create, alive = isal_zlib.compressobj, []

    def at_a_new_address(**options):
        alive.append(create(**options))
        return alive[-1]

    monkeypatch.setattr(isal_zlib, "compressobj", at_a_new_address)
    # About one address in 2,000 makes a difference to ISA-L's vector loop, by the picture.
    for pixels in np.random.default_rng(0).integers(0, 4, (80, 96, 96)).cumsum(1).astype("u1"):
        assert len({encode_png(pixels) for _ in range(100)}) == 1
    alive.clear()
