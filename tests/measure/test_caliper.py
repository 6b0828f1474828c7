"""Calipers, against exact geometry."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.special import ndtr

import edgefold as ef
from tests.scenes import Disc, Line, grid, part, srgb_encode


@pytest.mark.parametrize(("radius", "width"), [(6, 15), (30, 3), (30, 15), (30, 40)])
def test_a_caliper_follows_curved_edges(radius, width):
    found = ef.caliper(Disc(radius).image(), (5, 48.2), (90, 48.2), width=width)
    assert found.widths == pytest.approx([2 * radius], abs=0.03)
    assert found.x == pytest.approx([47.7 - radius, 47.7 + radius], abs=0.02)
    assert found.polarity.tolist() == [1, -1]


def test_a_caliper_crosses_a_slanted_bar_and_ignores_a_speck():
    bar = Line(0.6, offset=-10, size=96).image() - Line(0.6, offset=10, size=96).image()
    image = srgb_encode(0.1 + 0.8 * (bar + Disc(2, x=15, y=53).image()))
    found = ef.caliper(image, (90, 47.5), (5, 47.5), transfer="srgb")
    assert found.widths == pytest.approx([20 / np.cos(0.6)], abs=0.03)
    assert len(ef.caliper(image, (40, 47.5), (55, 47.5))) == 0


@pytest.mark.parametrize(
    ("end", "width", "message"),
    [((1, 1), 9, "differ"), ((1, np.nan), 9, "end must"), ((5, 5), 1, "width")],
)
def test_a_wrong_caliper_is_refused(end, width, message):
    with pytest.raises(ValueError, match=message):
        ef.caliper(np.zeros((9, 9)), (1, 1), end, width=width)


@pytest.mark.parametrize("width", [5, 15, 30])
@pytest.mark.parametrize(("row", "across"), [(60, 100), (70, 100 - 15 * 3**0.5), (80, 56.8)])
def test_a_thread_has_one_crossing_on_each_side(rng, width, row, across):
    z = grid(120)
    from_crest = abs((z.imag / 40 % 1) - 0.5) * 40
    bolt = part(rng, 50 - np.clip((from_crest - 2.5) * 3**0.5, 0, 21.6) - abs(z.real - 60.25))
    found = ef.caliper(bolt, (2, row), (117, row), width=width)
    assert found.widths == pytest.approx([across], abs=0.7)


@pytest.mark.parametrize("blur", [0.5, 1, 2])
@pytest.mark.parametrize("opening", [60, 90, 120])
def test_the_doubt_covers_what_blur_takes_off_sharp_tips(rng, opening, blur):
    y, x = (np.mgrid[:240, :640] + 0.5) / 4 - 0.5
    half = np.radians(opening / 2)
    depth = (60 - abs(x - 80.3)) * np.sin(half) - abs(y - 30.2) * np.cos(half)
    light = gaussian_filter((4 * depth + 0.5).clip(0, 1), 4 * blur)
    image = light.reshape(60, 4, 160, 4).mean(axis=(1, 3)) + rng.normal(0, 0.005, (60, 160))
    found = ef.caliper(image, (5, 30.2), (155, 30.2))
    assert 0.5 < (120 - found.widths[0]) / found.width_std[0] < 2.5


@pytest.mark.parametrize("radius", [6, 12, 20, 40])
def test_a_round_end_is_not_doubted_as_a_tip(rng, radius):
    disc = part(rng, radius - abs(grid(96) - 47.7 - 48.2j))
    assert ef.caliper(disc, (2, 48.2), (93, 48.2)).width_std < [0.1]


def test_crossings_have_contrast_and_can_be_picked():
    levels = np.diff([50, 90, 20, 200, 170])
    image = 50 + sum(rise * Line(0, offset=15 * k - 20).image() for k, rise in enumerate(levels))

    def places(**options):
        return pytest.approx(ef.caliper(image, (0, 30), (63, 30), **options).x.tolist(), abs=0.02)

    assert ef.caliper(image, (0, 30), (63, 30)).contrast == pytest.approx(abs(levels), rel=0.03)
    assert places(pick="first") == [11.5]
    assert places(pick="last") == [56.5]
    assert places(pick="strongest") == [41.5]
    assert places(polarity=-1) == [26.5, 56.5]
    assert places(polarity=-1, pick="strongest") == [26.5]
    assert len(ef.caliper(image, (0, 30), (5, 30), pick="first")) == 0
    with pytest.raises(ValueError, match="pick must be one of"):
        places(pick="best")


@pytest.mark.parametrize("blur", [0.7, 1.2, 2.5])
@pytest.mark.parametrize("blurs_wide", [0.6, 1.5, 2.5, 7])
def test_a_width_that_pixels_do_not_determine_says_so(rng, blur, blurs_wide):
    across, half = ((grid(64) - 31.3 - 32j) * np.exp(0.1j)).real / blur, blurs_wide / 2
    wire = 200 - 160 * (ndtr(across + half) - ndtr(across - half)) + rng.normal(0, 1, (64, 64))
    found = ef.caliper(wire, (5, 32), (58, 32))
    width = blur * blurs_wide / np.cos(0.1)
    assert found.widths == pytest.approx([width], abs=3 * found.width_std[0] + 0.1)
    assert blurs_wide < 7 or found.width_std[0] < 0.2


@pytest.mark.parametrize("scale", [1, 2])
def test_a_caliper_in_a_large_image_agrees_with_the_whole_images_edges(rng, scale):
    image = part(rng, 30 - abs(grid(400) - 301.2 - 257.7j))
    segment = (250, 240), (350, 275)
    whole = ef.caliper(ef.detect(image, scale=scale), *segment)
    assert len(whole) == 2
    assert ef.caliper(image, *segment, scale=scale).x == pytest.approx(whole.x, abs=0.005)
    assert len(ef.caliper(image, (-900, 5), (-800, 5))) == 0
