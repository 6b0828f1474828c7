"""Summaries of a field against NumPy, SciPy and colorsys, their command and their benchmark."""

import colorsys
import csv
import io
import json

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.stats import circmean, circstd

import edgefold as ef
from bench import orientation as bench
from edgefold.cli import main
from tests.scenes import blobs, wrap


def stripes(degrees, size=64):
    return bench.plane_wave(8, np.radians(degrees), size)[0]


@pytest.fixture
def field(rng):
    return ef.orientation(blobs(rng, 70, 90))


@pytest.mark.parametrize("weights", [None, "coherence", "energy"])
def test_the_histogram_is_numpys_over_significant_blocks(field, weights):
    counted = field.p_value <= 0.01
    counted &= field.energy >= np.percentile(field.energy[counted], 95) / 1000
    assert 0 < counted.mean() < 1
    expected, expected_edges = np.histogram(
        field.angle[counted].astype(float),
        180,
        (-np.pi / 2, np.pi / 2),
        weights=weights and getattr(field, weights)[counted].astype(float),
    )
    totals, bin_edges = field.histogram(weights=weights)
    assert totals == pytest.approx(expected)
    assert bin_edges == pytest.approx(expected_edges)


def test_the_dominant_angle_is_the_circular_mean_of_a_region(field):
    region = np.broadcast_to(field.x < 30, field.shape)
    angles = field.angle[region].astype(float)
    mean = field.dominant(weights=region, alpha=1)
    assert mean.angle == pytest.approx(circmean(angles, np.pi / 2, -np.pi / 2))
    assert mean.spread == pytest.approx(circstd(angles, np.pi / 2, -np.pi / 2))
    assert mean.order == pytest.approx(np.cos(2 * (angles - mean.angle)).mean())
    assert mean.share == pytest.approx(1 / 3)


@pytest.mark.parametrize("noise", [0, 0.1])
def test_upright_stripes_do_not_cancel_across_the_ends_of_the_range(noise, rng):
    field = ef.orientation(stripes(90) + rng.normal(0, noise, (64, 64)))
    mean, counts = field.dominant(), field.histogram(bins=18)[0]
    assert -np.pi / 2 < mean.angle <= np.pi / 2
    assert wrap(mean.angle - np.pi / 2, np.pi) == pytest.approx(0, abs=0.005)
    assert counts[0] + counts[-1] == counts.sum() > 0.9 * 64**2


@pytest.mark.parametrize("hot_pixel", [0, 1e4])
def test_the_faint_surroundings_of_a_fibre_do_not_count(hot_pixel):
    y, x = np.mgrid[-150:150, -150:150]
    along, across = 0.8 * x - 0.6 * y, 0.6 * x + 0.8 * y
    fibre = np.exp(-(across**2) / 8 - (along / 120) ** 8)
    image = fibre + 1e-3 * np.cos(x)
    image[0, 0] += hot_pixel
    mean = ef.orientation(image).dominant()
    assert mean.angle == pytest.approx(np.arctan2(0.6, 0.8), abs=0.02)


@pytest.mark.parametrize(("size", "places"), [(256, (-70, 0, 60)), (700, (0,))])
def test_faint_banding_does_not_outvote_clear_fibres(rng, size, places):
    y, x = np.mgrid[:size, :size] - size / 2
    fibres = sum(np.exp(-((0.5 * x + 0.75**0.5 * y - at) ** 2) / 4.5) for at in places)
    field = ef.orientation(100 * fibres + rng.normal(0, 3, x.shape) + rng.normal(0, 2, (size, 1)))
    assert np.degrees(field.dominant(weights=None).angle) < 25
    assert np.degrees(field.dominant().angle) == pytest.approx(30, abs=0.7)
    assert field.histogram(bins=18)[0].argmax() in (11, 12)
    assert np.degrees(field.by_region(x < 0)["angle"]) == pytest.approx([30], abs=0.7)


@pytest.mark.parametrize("degrees", [5, -3, 86])
@pytest.mark.parametrize("thickness", [2, 10])
def test_a_binary_page_reads_its_skew(degrees, thickness):
    y, x = np.mgrid[:300, :300]
    page = (x * np.sin(np.radians(degrees)) + y * np.cos(np.radians(degrees))) % 24 > thickness
    assert np.degrees(ef.orientation(page).dominant().angle) == pytest.approx(degrees, abs=0.2)


@pytest.mark.parametrize("step", [1, 4])
def test_a_region_has_the_circular_mean_of_its_pixels(rng, step):
    field = ef.orientation(blobs(rng, 70, 90), step=step)
    labels = rng.choice([0, -2, 5, 2**40], (10, 9)).repeat(7, 0).repeat(10, 1)
    table = field.by_region(labels.astype(">i8"), alpha=1)
    assert list(table) == ["label", "angle", "spread", "order", "share"]
    assert list(table["label"]) == [-2, 5, 2**40]
    at_pixels = field.angle.repeat(step, 0).repeat(step, 1)[:70, :90].astype(float)
    for label, angle, spread in zip(table["label"], table["angle"], table["spread"], strict=True):
        own = at_pixels[labels == label], np.pi / 2, -np.pi / 2
        assert (angle, spread) == pytest.approx((circmean(*own), circstd(*own)), abs=1e-5)
    half = np.broadcast_to(field.x < 30, field.shape)
    assert field.by_region(half)["angle"] == pytest.approx([field.dominant(weights=half).angle])
    assert not len(field.by_region(0.0 * labels)["angle"])


@pytest.mark.parametrize(
    "labels", [np.ones((3, 3), int), np.full((70, 90), 0.5), np.full((70, 90), 1j)]
)
def test_bad_labels_are_named(field, labels):
    with pytest.raises((TypeError, ValueError), match="labels"):
        field.by_region(labels)


def test_the_table_has_a_row_for_each_block(rng):
    field = ef.orientation(blobs(rng, 70, 90), step=10)
    row = {name: column[2 * 9 + 5] for name, column in field.to_dict().items()}
    assert (row.pop("x"), row.pop("y"), len(row)) == (54.5, 24.5, 5)
    assert row == {name: getattr(field, name)[2, 5] for name in row}


def test_the_command_prints_regions_and_squares(tmp_path, capsys):
    image, labels = str(tmp_path / "a.tif"), str(tmp_path / "labels.png")
    tifffile.imwrite(image, np.hstack([stripes(20), stripes(-50), np.zeros((64, 40))]))
    numbers = np.uint16([300, 7, 0]).repeat([64, 64, 40])
    Image.fromarray(np.tile(numbers, (64, 1))).save(labels)

    def columns(*options):
        assert main(["orientation", image, "--step", "2", "-o", str(tmp_path), *options]) == 0
        rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
        return {
            name: [float(row.get(name) or "nan") for row in rows]
            for name in ("label", "x", "angle_deg")
        }

    found = columns("--regions", labels)
    assert (found["label"], found["angle_deg"]) == ([7, 300], pytest.approx([-50, 20], abs=2))
    found = columns("--grid", "64")
    assert (found["label"], found["x"]) == ([1, 2, 3], [31.5, 95.5, 147.5])
    table = np.genfromtxt(f"{image}.orientation.regions.csv", delimiter=",", names=True)
    assert table["angle_deg"][:2] == pytest.approx([20, -50], abs=2)
    Image.new("L", (5, 5)).save(labels)
    assert main(["orientation", image, "--regions", labels]) == 1
    assert "--regions (5, 5)" in capsys.readouterr().err


def test_a_flat_image_has_nothing_to_count_and_no_colour():
    field = ef.orientation(np.ones((20, 20)))
    assert not field.histogram(alpha=1)[0].any()
    assert np.isnan(field.dominant().angle)
    assert (field.to_rgb() == 255).all()


@pytest.mark.parametrize("step", [1, 4])
def test_colours_are_hsv_of_angle_coherence_and_brightness(step, rng):
    field = ef.orientation(blobs(rng, 30, 41), step=step)
    brightness = rng.integers(0, 5, (30, 41)) / 4
    brightness[3, 3], brightness[9, 9] = 1e6, np.nan
    rgb = field.to_rgb(brightness)
    for (y, x), value in np.ndenumerate(np.nan_to_num(brightness).clip(0, 1)):
        block = y // step, x // step
        expected = colorsys.hsv_to_rgb(field.angle[block] / np.pi + 0.5, field.coherence[block], 1)
        assert abs(rgb[y, x] - 255 * value * np.array(expected)).max() < 0.51


@pytest.mark.parametrize(
    "options",
    [
        dict(bins=0),
        dict(alpha=0),
        dict(alpha=5),
        dict(weights="angle"),
        dict(weights=np.ones(3)),
        dict(weights=-np.ones((70, 90))),
    ],
)
def test_a_bad_option_is_named(field, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        field.histogram(**options)


def test_another_images_shape_is_refused(field):
    with pytest.raises(ValueError, match="shape"):
        field.to_rgb(np.ones((90, 70)))


def test_the_command_writes_its_summary_pictures_and_maps(tmp_path, capsys):
    tifffile.imwrite(tmp_path / "a.tif", stripes(30.5))
    tifffile.imwrite(tmp_path / "flat.tif", np.zeros((1, 5), np.uint8))
    for _ in range(2):  # the second run does not take the first one's outputs for inputs
        assert main(["orientation", str(tmp_path), "-o", str(tmp_path), "--maps"]) == 0
        row, flat = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert float(row["angle_deg"]) == pytest.approx(30.5, abs=0.1)
    assert (flat["angle_deg"], float(flat["significant_share"])) == ("", 0)

    stem = f"{tmp_path}/a.tif.orientation"
    table = np.genfromtxt(f"{stem}.csv", delimiter=",", names=True)
    assert table["angle_deg"][table["count"].argmax()] == 30.5
    record = json.loads((tmp_path / "a.tif.orientation.json").read_text())
    again = ef.orientation(record["source"], **record["options"])
    assert (again.histogram(**record["counting"])[0] == table["count"]).all()
    assert (tifffile.imread(f"{stem}.angle_deg.tif") == np.degrees(again.angle)).all()
    assert (ef.imread(f"{stem}.png") == again.to_rgb(stripes(30.5), key=True)).all()
    assert (ef.imread(f"{stem}.png")[:64, :64] == again.to_rgb(stripes(30.5))).all()
    chart = ef.imread(f"{stem}.histogram.png")
    bar = chart[len(chart) // 4]  # which only the highest reaches
    assert colorsys.rgb_to_hsv(*bar[bar.any(1)][0] / 255)[0] == pytest.approx(120 / 180, abs=0.01)
    with Image.open(f"{stem}.needles.png") as picture:
        red, _, blue = np.asarray(picture, float).transpose(2, 0, 1)
    needles = ef.orientation(red - blue).dominant(weights="energy")
    assert np.degrees(needles.angle) == pytest.approx(30.5, abs=1)


@pytest.mark.parametrize(
    "option",
    [
        ["--alpha", "2"],
        ["--window", "1"],
        ["--maps"],
        ["--spacing", "1"],
        ["--alpha", "1", "--volume"],
    ],
)
def test_a_wrong_call_reads_no_input(option, capsys):
    assert main(["orientation", "absent.png", *option]) == 2
    assert option[0][2:] in capsys.readouterr().err


def test_the_benchmark_ranks_fusion_above_one_scale():
    curves = bench.error_curves(period=16, variances=[0.6], trials=1)
    assert curves["adaptive"] < curves["multiscale, overlap"] < curves["single, overlap"]


def test_the_benchmarks_rings_have_the_angle_that_it_scores_against():
    image, truth = bench.half_noisy()
    clean, noisy = np.hsplit(bench.errors(ef.orientation(image, method="single"), truth), 2)
    assert clean.mean() < 2 < noisy.mean()
