"""The detector's own peaks in rendered pictures, each with its window and its truth.

Every scene is shot twice, a fraction of a pixel apart, and peaks come in pairs from the two shots.
Geometry is folded as in cpp/src/edges/fit/windows.simd.hpp.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import cKDTree

from edgefold import _core
from training import world
from training.cameras import PIXELS, Camera
from training.world import FINE, Array, log_uniform

Examples = dict[str, Array]
Range = tuple[float, float]

MARGIN = 6  # px; nearer the border, a window or a flank is incomplete
FAINTEST = 5  # grey levels


@dataclass(frozen=True)
class Kind:
    """A kind of scene. Each range is drawn from with no preferred scale."""

    share: float
    leaves: Range
    smallest: Range  # half-width of a leaf, in px
    blur: Range
    noise: Range
    texture: Range = (0, 0)
    soft_share: float = 0
    shares: world.Shares = (0.3, 0.35, 0.35)
    largest: float = 45
    rimmed_share: float = 0.1
    plain_share: float = 0.12
    truth_weight: float = 1  # in the loss, of meeting the labels
    steadiness_weight: float = 0.4  # and of giving both shots the same answer


# Lines about twice as wide as their blur, whose sides are told apart by small differences.
_LINES = {"shares": (0.05, 0.05, 0.9), "plain_share": 0.7}
_RIMS = {"rimmed_share": 1, "plain_share": 0.7}
_SPOTS = {"shares": (0.85, 0.15, 0), "plain_share": 0.9, "rimmed_share": 0}

KINDS = (
    # Parts, in focus and out of it
    Kind(0.13, (4, 16), (0.8, 2.5), (0.15, 1.5), (0.001, 0.03)),
    Kind(0.05, (4, 16), (0.8, 2.5), (0.2, 1.5), (0.001, 0.02), (0.005, 0.05)),
    Kind(0.06, (3, 9), (2, 6), (1.3, 4.5), (0.0007, 0.03), plain_share=0.4),
    # Clutter
    Kind(0.14, (20, 60), (0.8, 2), (0.15, 1.5), (0.001, 0.015), (0.015, 0.1), 0.03),
    Kind(0.15, (4, 9), (0.8, 2), (0.5, 1.3), (0.0007, 0.008), truth_weight=1.8, **_LINES),
    Kind(0.08, (3, 6), (3, 6), (0.5, 1.2), (0.0007, 0.008), truth_weight=1.8, **_RIMS),
    Kind(0.2, (4, 8), (1.0, 1.9), (1.4, 2.4), (0.0005, 0.003), truth_weight=2, **_LINES),
    # Soft discs and spots, and the same as the coarse octave sees them
    Kind(0.1, (4, 8), (3, 6), (2.2, 7), (0.0005, 0.006), largest=10, steadiness_weight=3, **_SPOTS),
    Kind(
        0.06,
        (15, 30),
        (1, 2),
        (0.6, 1.8),
        (0.0005, 0.005),
        largest=4,
        steadiness_weight=2,
        **_SPOTS,
    ),
    # Detail of every size, as in a reduced photograph. Much of it is too fine to have a true edge.
    Kind(
        0.1,
        leaves=(80, 300),
        smallest=(0.2, 0.6),
        blur=(0.08, 0.4),
        noise=(0.0007, 0.005),
        texture=(0.04, 0.25),
        soft_share=0.4,
        plain_share=1,
        truth_weight=0.2,
        steadiness_weight=8,
    ),
)


def find_peaks(image: Array, noise: float) -> Examples:
    """The peaks, their folded axes in the image, and their windows less the mean."""
    rows = _core.list_peaks(_core.Tile(image), noise, FAINTEST)
    inside = ((rows[:, :2] >= MARGIN) & (rows[:, 1::-1] < np.subtract(image.shape, MARGIN))).all(1)
    x, y, steep, shift, tangent, width, contrast, slope, *flanks = rows[inside].T
    flip_u, flip_v = (np.where((tangent < 0) & (steep == axis), -1, 1) for axis in (1, 0))
    u = flip_u[:, None] * np.column_stack([1 - steep, steep])
    v = flip_v[:, None] * np.column_stack([steep, 1 - steep])
    sign, shift, tangent = np.sign(slope) * flip_u, shift * flip_u, abs(tangent)
    centre = np.floor(shift - tangent / 2) + 0.5

    steps, strides = np.arange(8), [1, image.shape[1]]
    along = (u @ strides)[:, None] * (centre[:, None] - 3.5 + steps)
    down = (v @ strides)[:, None] * (steps - 3)
    places = (y * image.shape[1] + x)[:, None, None] + down[:, :, None] + along[:, None]
    patch = image.ravel()[places.astype(np.intp)].reshape(-1, 64)
    return {
        "pixel": np.column_stack([x, y]),
        "u": u,
        "v": v,
        "sign": sign,
        "patch": sign[:, None] * (patch - patch.mean(axis=1, keepdims=True)),
        "tangent": tangent,
        "offset": shift - tangent / 2 - centre,
        "shift": shift,
        "width": width,
        "contrast": contrast,
        "slope": abs(slope),
        "flanks": (sign * np.where(flip_u > 0, flanks, flanks[::-1])).T,
    }


def _shoot(
    rng: np.random.Generator,
    leaves: world.Leaves,
    light: Array,
    camera: Camera,
    focused: Array,
    plain: Array,
    origin: Array,
) -> Examples:
    peaks = find_peaks(camera.develop(rng, camera.expose(focused, *origin)), camera.noise)
    u, v, sign, tangent = (peaks[name] for name in ("u", "v", "sign", "tangent"))
    place = np.float32(peaks["pixel"] + peaks["shift"][:, None] * u + origin / FINE)
    normal = np.float32((u + tangent[:, None] * v) * (sign / np.hypot(1, tangent))[:, None])
    truth = world.boundaries(leaves, light, *place.T, *normal.T, camera.nominal_blur)
    true_normal = sign[:, None] * np.column_stack([truth["nx"], truth["ny"]])
    contrast = camera.level(truth["bright"]) - camera.level(truth["dark"])
    blur = np.hypot(camera.blur(np.arctan2(normal[:, 1], normal[:, 0])), truth["softness"])

    # A halo or a ripple is a peak that a plain camera would not have given.
    gy, gx = np.gradient(cv2.GaussianBlur(camera.level(camera.expose(plain, *origin)), (5, 5), 1))
    column, row = peaks["pixel"].astype(np.intp).T
    plain_slope = gx[row, column] * normal[:, 0] + gy[row, column] * normal[:, 1]
    return peaks | {
        "place": place,
        "normal": normal,
        "is_real": plain_slope > 0.3 * peaks["slope"],
        "has_truth": contrast > 0.3 * peaks["contrast"],
        "true_distance": sign * truth["distance"],
        "true_angle": np.arctan2((true_normal * v).sum(axis=1), (true_normal * u).sum(axis=1)),
        "true_width": np.sqrt(blur**2 + 1 / 12),
        "true_contrast": contrast,
        "true_curvature": sign * truth["curvature"],
    }


def _scene(rng: np.random.Generator, kind: Kind) -> Iterator[Examples]:
    def draw(bounds: Range) -> float:
        return float(log_uniform(rng, *bounds)[0]) if bounds[1] else 0

    count = round(draw(kind.leaves))
    leaves = world.scatter(
        rng, count, draw(kind.smallest), kind.largest, kind.soft_share, kind.shares
    )
    leaves = world.with_rims(rng, leaves, kind.rimmed_share, 2 * kind.blur[1])
    light = world.paint(rng, leaves, draw(kind.texture))
    for _ in range(1 if count > 60 else 2):
        camera = Camera.draw(rng, draw(kind.blur), draw(kind.noise), kind.plain_share)
        focused = camera.focus(light)
        plain = cv2.GaussianBlur(light, (0, 0), FINE * camera.nominal_blur)
        origins = np.zeros(2, int), rng.integers(0, FINE * (world.SIZE - PIXELS), 2)
        first, second = (_shoot(rng, leaves, light, camera, focused, plain, at) for at in origins)
        if min(len(first["sign"]), len(second["sign"])) == 0:
            continue
        gap, partner = cKDTree(second["place"]).query(first["place"])
        paired = (gap < 1.2) & ((first["normal"] * second["normal"][partner]).sum(axis=1) > 0.7)
        partner = np.where(paired, partner, rng.integers(len(second["sign"]), size=len(gap)))
        # Neighbours along an edge say much the same, so more scenes beat all of their peaks.
        kept = rng.random(len(gap)) < 0.7
        pairs = {name: np.stack([first[name], second[name][partner]], 1) for name in first}
        pairs["truth_weight"] = np.full((len(gap), 2), kind.truth_weight)
        pairs["steadiness_weight"] = np.repeat(kind.steadiness_weight * paired[:, None], 2, 1)
        yield {name: np.float32(values[kept]) for name, values in pairs.items()}


def draw_examples(scenes: int, seed: int) -> Examples:
    """Columns by name, with a row for each peak. Rows 2i and 2i + 1 are a pair."""
    rng = np.random.default_rng(seed)
    shares = np.array([kind.share for kind in KINDS])
    kinds = rng.choice(len(KINDS), scenes, p=shares / shares.sum())
    shots = [shot for kind in kinds for shot in _scene(rng, KINDS[kind])]
    joined = {name: np.concatenate([shot.pop(name) for shot in shots]) for name in list(shots[0])}
    return {name: values.reshape(-1, *values.shape[2:]) for name, values in joined.items()}
