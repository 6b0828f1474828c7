"""Every public function of an image, each as a call that gives a dict of arrays."""

import dataclasses
import functools

import numpy as np

import edgefold as ef

builtin = functools.cache(ef.Manifold.builtin)


def detect(image, **options):
    return ef.detect(image, **options).to_dict()


def contours(image, threads=None, **options):
    edges = ef.detect(image, threads=threads, **options)
    found = edges.contours(threads=threads)
    assert found.lengths.sum() == len(edges)
    return {"lengths": found.lengths, **found.points.to_dict()}


def orientation(image, **options):
    field = ef.orientation(image, **options)
    names = "angle", "coherence", "dominance", "energy", "p_value"
    planes = {name: getattr(field, name) for name in names}
    return {**planes, "histogram": field.histogram()[0], "rgb": field.to_rgb(image)}


def corners(image, **options):
    return ef.corners(image, **options).to_dict()


def segments(image, **options):
    return ef.segments(image, **options).to_dict()


def ridges(image, **options):
    found = ef.ridges(image, **options)
    paths = found.contours()
    return {"lengths": paths.lengths, "junctions": paths.junctions, **found.to_dict()}


def denoise(image, **options):
    return {"pixels": np.asarray(ef.denoise(image, **options))}


def smooth_along(image, **options):
    return {"pixels": np.asarray(ef.smooth_along(image, **options))}


def scan(image, **options):
    found = builtin("denoise").scan(image, **options)
    return {"cell": found.cell, "coordinates": found.coordinates, "distance": found.distance}


def find(image, **options):
    return builtin("denoise").find(image, **options).to_dict()


def sharpness(image, **options):
    found = ef.sharpness(image, **options)
    return {"sharpness": np.array([found.blur, found.mtf50]), "points": np.array(found.points)}


def caliper(image, **options):
    height, width = np.shape(image)[:2]
    return vars(ef.caliper(image, (-1, height / 2), (width, height / 2), **options))


def shapes(image, **options):
    return {name: a for name, a in ef.shapes(image, **options).to_dict().items() if name != "shape"}


def fits(image, **options):
    edges, found = ef.detect(image, **options)[:300], {}
    for fit in ef.fit_line, ef.fit_circle, ef.fit_ellipse:
        try:
            fields = dataclasses.asdict(fit(edges))
        except ValueError as error:
            if "needs at least" not in str(error) and "do not determine" not in str(error):
                raise
        else:
            found |= {f"{fit.__name__}.{name}": np.array(value) for name, value in fields.items()}
    return found


FILTERS = denoise, smooth_along
FEATURES = detect, contours, corners, ridges, segments
CALLS = *FEATURES, orientation, *FILTERS, scan, find, sharpness, caliper, shapes, fits


def result_bytes(call, image, **options):
    """In native byte order, which `denoise` otherwise takes from its input."""
    arrays = call(image, **options).items()
    return {name: array.astype(array.dtype.newbyteorder("=")).tobytes() for name, array in arrays}


def all_results(image, **options):
    return [result_bytes(call, image, **options) for call in CALLS]


def tiles(height, width):
    """An 8-bit chessboard with noise. It needs only NumPy, so a subprocess stays light."""
    y, x = np.ogrid[:height, :width]
    board = (x + y // 8) // 23 % 2 != y // 19 % 2
    return (40 + 150 * board + np.random.default_rng(0).integers(0, 6, board.shape)).astype("u1")
