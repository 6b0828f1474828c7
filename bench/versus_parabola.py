"""edgefold's errors over those of the parabola on the gradient, where both find an edge."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_gradient_magnitude, maximum_filter
from scipy.spatial import KDTree

import edgefold as ef
from bench.cameras import Camera, binned
from bench.edge_detectors import Points, parabola
from bench.piles import Pile
from bench.step_scenes import across

SIGMAS = (0.3, 0.5, 0.7, 1, 1.5, 2, 3)  # px, of the parabola's smoothing
LEAST_CONTRAST = 10  # grey levels, for both
NEAR = 1.2  # px from a place on an edge to a point that has found it
MOST_TURN = np.radians(45)  # between their directions
BORDER = 8  # px that are not scored
BIN = 4
SHIFT = (2, 1)  # full-size px in x and y, between two binnings


class Ratios(NamedTuple):
    """edgefold's error, and that over the parabola's at each sigma."""

    own: float
    over: dict[float, float]

    @property
    def best_sigma(self) -> float:
        """The one at which the parabola does best beside edgefold."""
        return max(self.over, key=self.over.__getitem__)


class Rendered(NamedTuple):
    position: Ratios  # of means, in px
    direction: Ratios  # of medians, in radians
    within_two_std: float
    found: float  # shares of the outline
    found_by_parabola: float  # at a sigma of 1


def detected(image: np.ndarray) -> Points:
    return Points(*map(ef.detect(image, min_contrast=LEAST_CONTRAST).to_dict().get, Points._fields))


FINDERS: tuple[Callable[[np.ndarray], Points], ...] = (
    detected,
    *(partial(parabola, sigma=sigma, least_contrast=LEAST_CONTRAST) for sigma in SIGMAS),
)


def errors(found: Points, truth: Points) -> np.ndarray:
    """Return each point's distance and turn from the true edge, or NaN if none is near."""
    nearest = _partners(found, truth)
    x, y, direction = (_pick(column, nearest) for column in truth[:3])
    return abs(
        np.array([across(found.x - x, found.y - y, direction), _turn(found.direction - direction)])
    )


def on_piles(piles: Iterable[Pile], camera: Camera, seed: int = 0) -> Rendered:
    """Score each place on the outlines by the point nearest to it."""
    rng, scores, doubts = np.random.default_rng(seed), [], []
    for light, outline in piles:
        image = camera.shoot(light, rng)
        places = _inner(outline, image.shape)
        found = [find(image) for find in FINDERS]
        partners = [_partners(places, points) for points in found]
        scores.append([_pick(errors(f, outline), p) for f, p in zip(found, partners, strict=True)])
        doubts.append(_pick(found[0].position_std, partners[0]))
    position, direction = np.concatenate(scores, axis=-1).swapaxes(0, 1)
    is_found = np.isfinite(position)
    return Rendered(
        _ratios(position, np.mean),
        _ratios(direction, np.median),
        float(np.mean((position[0] < 2 * np.concatenate(doubts))[is_found[0]])),
        is_found[0].mean(),
        is_found[1 + SIGMAS.index(1)].mean(),
    )


def against_full_size(image: np.ndarray) -> Ratios:
    """Compare median distances, in the binned picture, from the full-size one's dominant edges."""
    image = image.astype(np.float32)
    edges, steepness = (
        parabola(image, 1.5, 3 * LEAST_CONTRAST),
        gaussian_gradient_magnitude(image, 1.5),
    )
    dominant = steepness > 0.8 * maximum_filter(steepness, 2 * BIN + 1)
    kept = dominant[np.rint(edges.y).astype(int), np.rint(edges.x).astype(int)]
    x, y = ((place[kept] - (BIN - 1) / 2) / BIN for place in (edges.x, edges.y))
    truth, small = Points(x, y, edges.direction[kept]), binned(image, BIN)
    places, found = _inner(truth, small.shape), [find(small) for find in FINDERS]
    return _ratios([_pick(errors(f, truth)[0], _partners(places, f)) for f in found], np.median)


def under_a_shift(image: np.ndarray) -> Ratios:
    """Compare median distances between the edges of two binnings, once their shift is taken off."""
    (dx, dy), image = SHIFT, image.astype(np.float32)
    first, second = binned(image, BIN), binned(image[dy:, dx:], BIN)
    places, scores = _inner(detected(first), first.shape), []
    for find in FINDERS:
        found, again = find(first), find(second)
        again = again._replace(x=again.x + dx / BIN, y=again.y + dy / BIN)
        scores.append(_pick(errors(found, again)[0], _partners(places, found)))
    return _ratios(scores, np.median)


def _ratios(scores: Sequence[np.ndarray], average: Callable[[np.ndarray], float]) -> Ratios:
    """Take each of FINDERS' errors at the same places."""

    def typical(values: np.ndarray, rival: np.ndarray) -> float:
        both = np.isfinite(values + rival)
        return float(average(values[both])) if both.any() else np.nan

    ours, *theirs = scores
    ratios = (np.divide(typical(ours, rival), typical(rival, ours)) for rival in theirs)
    return Ratios(typical(ours, ours), dict(zip(SIGMAS, ratios, strict=True)))


def _partners(points: Points, others: Points) -> np.ndarray:
    """Return the index of each point's nearest other, or -1 if that is far or faces another way."""
    tree = KDTree(np.column_stack(others[:2]))
    nearest = tree.query(np.column_stack(points[:2]), distance_upper_bound=NEAR)[1]
    turn = _turn(points.direction - _pick(others.direction, nearest))
    return np.where(abs(turn) < MOST_TURN, nearest, -1)


def _pick(values: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Return those of the last axis, with NaN for -1 and for one past the end."""
    return np.concatenate([values, np.full((*values.shape[:-1], 1), np.nan)], -1)[..., indices]


def _turn(angle: np.ndarray) -> np.ndarray:
    return (angle + np.pi) % (2 * np.pi) - np.pi


def _inner(points: Points, shape: tuple[int, ...]) -> Points:
    x, y = points[:2]
    margin = np.min([x, y, shape[1] - 1 - x, shape[0] - 1 - y], axis=0)
    return Points(*(column[margin > BORDER] for column in points[:3]))
