"""Strokes against their geometry."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import edgefold as ef
from edgefold._draw.overlay import backdrop, draw_edges, draw_segments, edge_overlay


def coverage(ends, width=2.0, zoom=1):
    canvas = np.zeros((64, 80, 3), np.uint8)
    draw_segments(canvas, ends, (255, 255, 255), width=width, zoom=zoom)
    return canvas[..., 0] / 255


@pytest.mark.parametrize("angle", np.linspace(0, 2 * np.pi, 17))
@pytest.mark.parametrize("width", [1, 2.5, 6])
def test_a_stroke_has_the_area_and_centre_of_its_capsule(angle, width):
    centre, half = np.array([40.3, 31.8]), 20 * np.array([np.cos(angle), np.sin(angle)])
    ink = coverage([[*(centre - half), *(centre + half)]], width)
    y, x = np.indices(ink.shape)
    # On a diagonal, pixel centres are 0.71 px apart across the stroke: 0.12 px of its width.
    assert ink.sum() == pytest.approx(40 * width + np.pi * width**2 / 4, abs=40 * 0.12)
    assert_allclose([np.average(x, weights=ink), np.average(y, weights=ink)], centre, atol=0.15)


def test_a_hairline_is_faint_in_proportion():
    assert_allclose(coverage([[0, 10, 79, 10]], width=0.2).sum(axis=0), 0.2, atol=0.01)


def test_a_chain_of_segments_is_one_even_line():
    points = np.linspace((5.2, 7.1), (70.4, 50.9), 60)
    chain = coverage(np.hstack([points[:-1], points[1:]]))
    assert_allclose(chain, coverage([[*points[0], *points[-1]]]), atol=1.01 / 255)


def test_each_segment_has_its_colour_and_blends_with_the_canvas():
    canvas = np.full((8, 8, 3), 100, np.uint8)
    draw_segments(canvas, [[0, 1, 7, 1], [0, 4.5, 7, 4.5]], [(255, 0, 0), (0, 0, 200)], width=1)
    assert canvas[[0, 1, 4, 5], 3].tolist() == [[100] * 3, [255, 0, 0], *[[50, 50, 150]] * 2]


def test_strokes_are_clipped_and_missing_ones_skipped():
    lost = [[np.nan, 1, 2, 3], [0, 0, np.inf, 5], [1e300, 1e300, 1e300, 1e300], [-9, -9, -5, -9]]
    assert not coverage(lost).any()
    assert_array_equal(np.nonzero(coverage([[-1e9, 3, 1e9, 3]], width=1))[0], [3] * 80)


def test_bad_arguments_are_refused():
    with pytest.raises(ValueError, match="ends"):
        coverage([[1, 2, 3]])
    with pytest.raises(ValueError, match="width"):
        coverage([[1, 2, 3, 4]], width=np.nan)
    with pytest.raises(TypeError):
        draw_segments(np.zeros((8, 8, 3), np.uint8)[::2], [[1, 2, 3, 4]], (1, 2, 3), width=1)


def test_the_backdrop_follows_the_images_range_not_its_outliers():
    image = np.tile(np.arange(100.0), (100, 1))
    spoiled = 1e-9 * image + 5e-7
    spoiled[0, :3] = 1e6, np.nan, np.inf
    assert_allclose(backdrop(spoiled, 1)[1:], backdrop(image, 1)[1:].astype(int), atol=1)
    assert np.ptp(backdrop(image, 1)) > 100
    assert not backdrop(np.full((2, 2), np.nan), 3).any()


@pytest.mark.parametrize("zoom", [1, 2, 7])
def test_an_overlay_puts_an_unbroken_line_at_the_sub_pixel_position(zoom):
    image = np.tile(np.clip(np.arange(16) - 5.8, 0, 1), (12, 1))
    edges, picture = ef.detect(image), np.zeros((12 * zoom, 16 * zoom, 3), np.uint8)
    draw_edges(picture, edges, 0.5, zoom=zoom)
    red = picture[..., 0].astype(float)
    columns = (np.arange(16 * zoom) + 0.5) / zoom - 0.5
    assert_allclose(red @ columns / red.sum(axis=1), 6.3, atol=0.05)
    assert_allclose(red.sum(axis=1), red[6 * zoom].sum(), rtol=0.03)


def test_a_faint_edge_is_drawn_faintly():
    image = np.tile(np.repeat([0, 200, 210], 30), (40, 1)).astype(np.uint8)
    picture = edge_overlay(image, ef.detect(image, min_contrast=5), zoom=4)
    colour = np.ptp(picture[80], axis=1)
    assert 10 < colour[180:].max() < 0.3 * colour[:180].max()
