"""``Manifold.find``, on scenes whose features are known."""

import pickle

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.spatial import cKDTree
from scipy.special import ndtr

import edgefold as ef

PLACE = {"x0": (-1, 1), "y0": (-1, 1)}
PITCH, SIDE = 32, 6


def spot(x, y, x0, y0, size):
    return np.exp(-((x - x0) ** 2 + (y - y0) ** 2) / (2 * size**2))


def train(function=spot, normalize=True, radius=4.5, **ranges):
    model = ef.models.Model(function, {**PLACE, "size": (1, 2.5), **ranges}, radius=radius)
    return ef.Manifold.from_model(model, cells=32, samples=4000, normalize=normalize)


@pytest.fixture(scope="module")
def spots():
    return train()


def field(rng, heights, sizes):
    """An image of spots, and their places."""
    count = SIDE**2
    places = PITCH * (np.indices((SIDE, SIDE)).reshape(2, -1).T + 0.5) + rng.random((count, 2))
    y, x = np.indices((PITCH * SIDE,) * 2)
    each = zip(places, np.broadcast_to(heights, count), np.broadcast_to(sizes, count), strict=True)
    return sum(height * spot(x, y, *place, size) for place, height, size in each), places


def in_order(found, places, tolerance):
    """One match for each place, and no other."""
    at = np.column_stack([found.x + found.parameters["x0"], found.y + found.parameters["y0"]])
    distances, which = cKDTree(at).query(places)
    assert len(found) == len(places)
    assert distances.max() < tolerance
    return found[which]


@pytest.mark.parametrize("noise", [0, 2, "photons"])
def test_each_spot_is_measured_once(spots, noise, rng):
    heights, sizes = rng.uniform(300, 3000, SIDE**2), rng.uniform(1.05, 2.4, SIDE**2)
    light, places = field(rng, heights, sizes)
    image = rng.poisson(light + 20) if noise == "photons" else rng.normal(light + 20, noise)
    found = spots.find(image)
    assert np.all(np.diff(found.score) <= 0)
    slack = 4 if noise == "photons" else 1
    found = in_order(found, places, 0.06 * slack)
    np.testing.assert_allclose(found.amplitude, heights, rtol=0.03 * slack)
    np.testing.assert_allclose(found.parameters["size"], sizes, rtol=0.03 * slack)


def test_the_score_is_the_matched_filters_ratio_of_signal_to_noise(spots, rng):
    light, places = field(rng, 40, 1.5)
    y, x = np.mgrid[-4:5, -4:5]
    ratio = 40 * spot(x, y, 0.5, 0.5, 1.5)[spots.window].std() * np.sqrt(69) / 5
    image = rng.normal(light, 5)
    found = in_order(spots.find(image), places, 0.7)
    assert found.score.mean() == pytest.approx(ratio, rel=0.12)
    assert spots.find(image, noise=10).score.mean() == pytest.approx(ratio / 2, rel=0.12)
    assert spots.find(1e-20 * image + 1e-17).score == pytest.approx(
        np.sort(found.score)[::-1], rel=1e-3
    )


def test_faint_wide_spots_are_not_doubled(spots, rng):
    light, places = field(rng, 5, 2.2)
    in_order(spots.find(rng.normal(light, 1)), places, 1.5)


def test_noise_of_any_kind_has_none(spots, rng):
    white = rng.normal(size=(400, 400))
    photons = rng.poisson(np.linspace(5, 500, 400), white.shape)
    for image in white, gaussian_filter(white, 1.2), photons, np.ones((20, 20)):
        assert len(spots.find(image)) == 0
    assert 10 < len(spots.find(white, min_score=4)) < 200


def test_many_components_do_not_let_noise_in(rng):
    manifold = ef.Manifold.from_model(ef.models.Shading(), cells=8, samples=1500)
    assert len(manifold.find(rng.normal(0.5, 0.02, (300, 300)))) <= 1


@pytest.mark.parametrize("size", [0.5, 0.7, 3.2, 5])
def test_a_spot_outside_the_trained_range_scores_low(spots, size, rng):
    image = rng.normal(field(rng, 500, size)[0], 1)
    assert len(spots.find(image)) == 0
    assert len(spots.find(image, min_score=0.2)) >= SIDE**2


def test_other_features_are_not_spots(spots, rng):
    y, x = np.mgrid[:100, :100] - 50
    across = 0.9 * x + 0.43 * y
    for other in ndtr(across), np.exp(-(across**2) / 4), -spot(x, y, 0, 0, 1.5), across / 100:
        assert len(spots.find(rng.normal(100 * other, 1))) == 0


@pytest.mark.parametrize("normalize", [True, False])
def test_a_model_with_both_polarities_finds_both(normalize, rng):
    def either(x, y, sign, **rest):
        return np.sign(sign) * spot(x, y, **rest)

    signs = rng.choice([-1, 1], SIDE**2)
    light, places = field(rng, signs, 1.5)
    manifold = train(either, normalize, sign=(-1, 1), size=1.5)
    found = in_order(manifold.find(rng.normal(light, 0.01)), places, 0.1)
    assert np.array_equal(np.sign(found.parameters["sign"]), signs)
    np.testing.assert_allclose(found.amplitude, 1, rtol=0.12)


def test_a_wide_range_of_places_still_gives_each_once(rng):
    light, places = field(rng, 100, 1.2)
    model = ef.models.Model(spot, {"x0": (-3, 3), "y0": (-3, 3), "size": 1.2}, radius=5.5)
    manifold = ef.Manifold.from_model(model, cells=64, samples=5000, normalize=True)
    in_order(manifold.find(rng.normal(light, 1)), places, 0.15)


@pytest.mark.parametrize("noise", [0.5, 4])
def test_corners_are_found_and_their_sides_are_not(noise, rng):
    y, x = np.mgrid[:60, :70]
    box = ndtr((20 - abs(x - 34.3)) / 1.04) * ndtr((15 - abs(y - 30.4)) / 1.04)
    manifold = ef.Manifold.from_model(ef.models.Corner(opening=np.pi / 2), cells=48, samples=4000)
    corners = [(14.3, 15.4), (54.3, 15.4), (54.3, 45.4), (14.3, 45.4)]
    found = manifold.find(rng.normal(80 * box, noise))
    assert len(found) <= 6
    found = in_order(found[found.score > 12], corners, 0.3)
    assert np.degrees(found.parameters["direction"]) == pytest.approx([-45, -135, 135, 45], abs=4)


def test_a_straight_feature_is_found_all_along(rng):
    y, x = np.mgrid[:120, :60]
    across = (x - 10 - 0.3 * y) / np.hypot(1, 0.3)
    manifold = ef.Manifold.from_model(ef.models.Line(), cells=48, samples=4000)
    found = manifold.find(rng.normal(ndtr((across + 1) / 0.76) - ndtr((across - 1) / 0.76), 0.05))
    assert abs(across[found.y, found.x]).max() < 1.2
    assert np.diff([0, *np.sort(found.y), 120]).max() < 12


def test_examples_without_labels(rng):
    y, x = np.mgrid[-4:5, -4:5]
    examples = [spot(x, y, *rng.uniform(-0.6, 0.6, 2), 1.5) for _ in range(300)]
    light, places = field(rng, 70, 1.5)
    found = ef.Manifold.fit(examples, cells=4, normalize=True).find(rng.normal(light, 1))
    assert (len(found), found.parameters) == (len(places), {})
    np.testing.assert_allclose(found.amplitude, 70, rtol=0.08)


def test_masks_colour_stacks_and_threads(spots, rng):
    light, places = field(rng, 100, 1.5)
    image = rng.normal(light, 1)
    mask = np.ones(image.shape, bool)
    mask[:, : 2 * PITCH] = False
    in_order(spots.find(image, mask=mask), places[places[:, 0] > 2 * PITCH], 0.1)
    found = in_order(spots.find(np.dstack([image] * 3)), places, 0.1)
    np.testing.assert_allclose(found.amplitude, 100, rtol=0.05)
    assert [len(each) for each in ef.map(spots.find, np.stack([image, -image]))] == [SIDE**2, 0]
    np.testing.assert_equal(*(spots.find(image, threads=n).to_dict() for n in (1, 2)))


def test_a_file_keeps_what_find_needs_and_serves_without_it(spots, rng, tmp_path):
    light, places = field(rng, 100, 1.5)
    image = rng.normal(light, 1)
    spots.save(path := tmp_path / "spots.npz")
    np.testing.assert_equal(
        ef.Manifold.load(path).find(image).to_dict(), spots.find(image).to_dict()
    )
    with np.load(path) as file:
        arrays = {name: file[name] for name in file if name not in {"norms", "bounds"}}
    np.savez(path, **arrays)
    found = in_order(ef.Manifold.load(path).find(image), places, 0.1)
    np.testing.assert_allclose(found.amplitude, 95, rtol=0.1)  # the brightest pixel is off the peak
    np.savez(path, **arrays, norms=np.ones(3))
    with pytest.raises(ValueError, match="norms must be"):
        ef.Manifold.load(path)


def test_matches_pickle_and_keep_every_column(rng):
    manifold = train(lambda x, y, score, **rest: spot(x, y, **rest), score=(0, 1))
    found = pickle.loads(pickle.dumps(manifold.find(field(rng, 1, 1.5)[0])))
    assert list(found.to_dict()) == ["x", "y", "amplitude", "score", "x0", "y0", "size", "score_"]
    assert not found.parameters["size"].flags.writeable
    assert repr(found[:2]) == "<Matches: 2 in 192 x 192 px>"


def test_bad_arguments_are_named(spots, rng):
    image = np.zeros((9, 9))
    for name, value in ("min_score", -1), ("min_score", None), ("noise", np.inf):
        with pytest.raises((TypeError, ValueError), match=name):
            spots.find(image, **{name: value})
    with pytest.raises(ValueError, match="find needs a manifold with a window"):
        ef.Manifold.fit(rng.normal(size=(20, 5)), cells=2).find(image)
