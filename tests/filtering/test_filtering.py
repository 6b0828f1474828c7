"""scan and denoise."""

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

import edgefold as ef
from edgefold._io.files import read_picture
from edgefold.cli import main
from tests.scenes import Disc, blobs, rms
from training.denoise import train


@pytest.mark.parametrize("lookup", ["centre", "error"])
@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize(("shape", "components"), [((5, 5), 3), ((4, 19), 0)])
def test_scan_is_project_at_every_pixel(isa, rng, lookup, normalize, shape, components):
    image = blobs(rng, 37, 71).astype(float)
    window = rng.random(shape) < 0.8
    some = sliding_window_view(image, shape).reshape(-1, *shape)[::3]
    options = {"window": window, "normalize": normalize, "lookup": lookup}
    labels = {"rise": some[:, 0, 0] - some[:, -1, -1]}
    manifold = ef.Manifold.fit(some, cells=5, components=components, parameters=labels, **options)
    image[20, 30] = np.nan
    padded = np.pad(image, [(n // 2, (n - 1) // 2) for n in shape], constant_values=np.nan)
    wanted = manifold.project(sliding_window_view(padded, shape).reshape(-1, *shape))
    found = manifold.scan(image, threads=2)
    same = found.cell.ravel() == wanted.cell
    assert same.mean() > 0.998
    for got, truth in [
        (found.distance, wanted.distance),
        (found.coordinates, wanted.coordinates),
        (found.parameters["rise"], wanted.parameters["rise"]),
    ]:
        np.testing.assert_allclose(got.reshape(truth.shape)[same], truth[same], atol=5e-3)
    assert found.distance.tobytes() == manifold.scan(image, threads=1).distance.tobytes()


def test_denoise_removes_noise_and_keeps_the_edge(isa, rng):
    clean = Disc(30).image()
    noisy = clean + rng.normal(0, 0.1, clean.shape)
    result = ef.denoise(noisy, threads=2)
    assert rms(result - clean) < 0.025
    assert rms((result - clean)[abs(clean - 0.5) < 0.45]) < 0.055
    assert result.tobytes() == ef.denoise(noisy, threads=1).tobytes()
    np.testing.assert_allclose(ef.denoise(1e6 + 4 * noisy), 1e6 + 4 * result, atol=0.02, rtol=0)


def test_denoise_keeps_clean_images_and_strong_texture(rng):
    clean = Disc(30).image()
    assert abs(ef.denoise(clean) - clean).max() < 0.002
    texture = rng.normal(0, 20, (64, 64))
    assert rms(ef.denoise(texture, noise=1) - texture) < 0.3


@pytest.mark.parametrize("dtype", ["u1", ">u2", "i8", "f2", "f4"])
def test_denoise_keeps_dtype_colour_and_alpha(rng, dtype):
    clean = 100 + Disc(30).image()[..., None] * [80, -50, 10, 0]
    noisy = (clean + rng.normal(0, 8, clean.shape)).round().astype(dtype)
    result = ef.denoise(noisy)
    assert result.dtype == noisy.dtype
    assert rms((result - clean)[..., :3]) < 2.5
    assert np.array_equal(result[..., 3], noisy[..., 3])


def test_denoise_leaves_missing_data_and_takes_tiny_images(rng):
    noisy = rng.normal(size=(70, 50))
    noisy[30, 30], noisy[10, 10] = np.nan, np.inf
    result = ef.denoise(noisy)
    assert np.array_equal(np.isfinite(result), np.isfinite(noisy))
    assert rms(result[np.isfinite(noisy)]) < 0.25
    assert ef.denoise(np.ma.masked_invalid(noisy)).mask.sum() == 2
    assert ef.denoise(np.full((1, 2), 7), noise=1).tolist() == [[7, 7]]


@pytest.mark.parametrize("normalize", [False, True])
def test_denoise_with_another_manifold(rng, normalize):
    clean = 50 + 100 * Disc(30).image()
    patches = sliding_window_view(clean, (5, 5)).reshape(-1, 5, 5)[::3]
    manifold = ef.Manifold.fit(patches, cells=20, components=2, normalize=normalize)
    noisy = clean + rng.normal(0, 10, clean.shape)
    assert rms(ef.denoise(noisy, manifold=manifold) - clean) < 3


def test_a_regenerated_manifold_denoises_as_well(rng):
    clean = blobs(rng, 96, 96)
    noisy = clean + rng.normal(0, 10, clean.shape)
    again = ef.denoise(noisy, manifold=train(samples=4000, seed=1))
    shipped = ef.denoise(noisy, manifold=ef.Manifold.builtin("denoise"))
    assert rms(again - clean) < 1.08 * rms(shipped - clean)


def test_the_command_keeps_depth_colour_and_transfer(rng, tmp_path):
    noisy = rng.normal([100, 130, 80], 8, (40, 48, 3))
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode((200 * noisy).astype("u2")))
    tifffile.imwrite(tmp_path / "b.tif", noisy[..., 0].astype("f4"))
    Image.fromarray(noisy.astype("u1")).save(tmp_path / "c.jpg")
    assert main(["denoise", str(tmp_path), "-o", str(tmp_path / "out")]) == 0
    for name, extension in [("a.png", "png"), ("b.tif", "tif"), ("c.jpg", "png")]:
        before = read_picture(tmp_path / name)
        after = read_picture(next((tmp_path / "out").rglob(f"{name}.denoise.{extension}")))
        assert (after.encoding, after.pixels.dtype) == (before.encoding, before.pixels.dtype)
        assert np.array_equal(after.pixels, ef.denoise(before.pixels))
    assert main(["denoise", str(tmp_path), "--noise", "-1"]) == 2


def test_a_colour_jpeg_that_comes_out_grey_keeps_its_curve(rng, tmp_path):
    Image.fromarray(rng.normal(100, 8, (40, 48, 3)).astype("u1")).save(tmp_path / "c.jpg")
    assert main(["denoise", str(tmp_path), "-o", str(tmp_path / "out")]) == 0
    before, after = map(read_picture, (tmp_path / "c.jpg", tmp_path / "out/c.jpg.denoise.png"))
    assert after.encoding.curve == before.encoding.curve


def test_unsuitable_manifolds_are_refused(rng):
    image, patches = np.zeros((9, 9)), rng.random((50, 3, 3))
    rows = ef.Manifold.fit(patches.reshape(50, 9), cells=2)
    for call in (ef.denoise, ef.detect, lambda image, manifold: manifold.scan(image)):
        with pytest.raises(ValueError, match="window"):
            call(image, manifold=rows)
    with pytest.raises(ValueError, match="lacks direction, position, blur"):
        ef.detect(image, manifold=ef.Manifold.fit(patches, cells=2, normalize=True))
