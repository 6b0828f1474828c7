"""`Manifold.find` beside scikit-image and OpenCV on spots: python -m bench.find."""

from functools import partial

import cv2
import numpy as np
from scipy.spatial import cKDTree
from skimage.feature import blob_log, peak_local_max

import edgefold as ef
from bench.report import print_setting, print_table
from bench.timing import time_in_turns

PITCH, SIZES = 24, (1.2, 2.2)


def spot(x, y, x0, y0, size):
    return np.exp(-((x - x0) ** 2 + (y - y0) ** 2) / (2 * size**2))


def scene(side: int) -> tuple[np.ndarray, np.ndarray]:
    """Spots of 60 to 600 photons on a background of 20, and their places as (x, y)."""
    rng, light = np.random.default_rng(0), np.full((side * PITCH,) * 2, 20.0)
    y, x = np.indices((PITCH, PITCH))
    corners = PITCH * np.indices((side, side)).reshape(2, -1).T
    places = rng.uniform(9, 15, corners.shape)
    for (left, top), place in zip(corners, places, strict=True):
        shape = spot(x, y, *place, rng.uniform(*SIZES))
        light[top : top + PITCH, left : left + PITCH] += rng.uniform(60, 600) * shape
    return rng.poisson(light).astype(np.float32), corners + places


def by_manifold(manifold: ef.Manifold, image: np.ndarray) -> np.ndarray:
    found = manifold.find(image, threads=1)
    return np.column_stack([found.x + found.parameters["x0"], found.y + found.parameters["y0"]])


def by_laplacian(image: np.ndarray) -> np.ndarray:
    return blob_log(image, *SIZES, num_sigma=3, threshold=12)[:, 1::-1]


def by_template(image: np.ndarray) -> np.ndarray:
    template = np.float32(spot(*np.indices((9, 9)), 4, 4, np.mean(SIZES)))
    likeness = cv2.matchTemplate(image, template, cv2.TM_CCOEFF_NORMED)
    return peak_local_max(likeness, min_distance=3, threshold_abs=0.7)[:, ::-1] + 4


def main(side: int = 40) -> None:
    print_setting()
    cv2.setNumThreads(1)
    image, places = scene(side)
    model = ef.models.Model(spot, {"x0": (-1, 1), "y0": (-1, 1), "size": (1, 2.5)})
    manifold = ef.Manifold.from_model(model, cells=32, normalize=True)
    calls = {
        "Manifold.find": partial(by_manifold, manifold, image),
        "blob_log": partial(by_laplacian, image),
        "matchTemplate, peak_local_max": partial(by_template, image),
    }
    rows = []
    for name, seconds in time_in_turns(calls, rounds=1).items():
        found = calls[name]()
        error = np.median(cKDTree(found).query(places)[0])
        rows.append([name, len(found), f"{error:.3f}", f"{1e3 * seconds:.0f}"])
    print_table(f"{len(places)} spots", ["Finder", "Found", "Median error, px", "ms"], rows)


if __name__ == "__main__":
    main()
