"""Errors against noise, radius, bar width and blur: python -m bench.accuracy [--pictures DIR]."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter
from tests.edge_twins import stages

import edgefold as ef
from bench.edge_detectors import CANNY, DETECTORS, Points
from bench.orientation_pictures import save_figure
from bench.photos import photographs
from bench.report import print_setting, print_table
from bench.step_scenes import across, bar, cramer_rao, disc, expose, step
from edgefold import _core

DARK, CONTRAST = 64, 128  # grey levels
SIZE = 96
BORDER = 12  # px that are not scored
NEAR = 1.5  # px
DIRECTIONS = np.radians(np.arange(7, 360, 23))
NOISES = (0.005, 0.01, 0.02, 0.05, 0.1)
LOW_NOISE = 0.01
RADII = (2, 2.5, 3, 4, 6, 10, 20)
WIDTHS = (1.5, 2, 2.5, 3, 4, 5, 6, 8)
BLURS = (0.3, 0.5, 1, 2, 2.5, 3, 4, 6, 8, 10, 12, 13, 14)
ADDED_BLURS = (1, 1.5, 3, 5, 8, 11, 15)
BOUND, PARABOLA = "Cramér-Rao bound", "Canny + NumPy parabola"
PEERS = {d.name: d for d in DETECTORS if d.name in {PARABOLA, CANNY.name}}


class Sweep(NamedTuple):
    title: str
    variable: str
    values: Sequence[float]
    curves: dict[str, Sequence[float]]


def find(name: str, light: np.ndarray, noise: float, rng: np.random.Generator) -> Points:
    """Run edgefold with its defaults, or a peer, in 8 bits. Positions are from the centre."""
    light = light + rng.normal(0, noise, light.shape)
    image = np.rint(DARK + CONTRAST * light).clip(0, 255).astype(np.uint8)
    if name in PEERS:
        points = PEERS[name].points(PEERS[name].run(image, CONTRAST / 2, 1))
    else:
        points = Points(*map(ef.detect(image).to_dict().get, Points._fields))
    middle = (len(light) - 1) / 2
    points = points._replace(x=points.x - middle, y=points.y - middle)
    inner = np.maximum(abs(points.x), abs(points.y)) < middle - BORDER
    return Points(*(np.full(inner.sum(), np.nan) if c is None else c[inner] for c in points))


def step_errors(name: str, blur: float, noise: float, size: int = SIZE) -> np.ndarray:
    """Return rows of position, direction and blur errors, for the points near straight steps."""
    rng, errors = np.random.default_rng(0), []
    for direction in DIRECTIONS:
        found = find(name, expose(step(0.3, direction, blur), size), noise, rng)
        offset = across(found.x, found.y, direction) - 0.3
        turn = np.angle(np.exp(1j * (found.direction - direction)))
        errors.append(np.array([offset, turn, found.blur - blur])[:, abs(offset) < NEAR])
    return np.hstack(errors)


def radius_bias(name: str, radius: float, blur: float) -> float:
    rng, errors = np.random.default_rng(0), []
    for centre in rng.uniform(-0.5, 0.5, (8, 2)):
        found = find(name, expose(disc(radius, centre, blur), SIZE), LOW_NOISE, rng)
        errors += list(np.hypot(found.x - centre[0], found.y - centre[1]) - radius)
    return _mean(errors)


def width_bias(name: str, width: float, blur: float) -> float:
    rng, errors = np.random.default_rng(0), []
    for direction in DIRECTIONS[:8]:
        found = find(name, expose(bar(width, direction, blur), SIZE), LOW_NOISE, rng)
        errors += list(2 * abs(across(found.x, found.y, direction)) - width)
    return _mean(errors)


def against_noise() -> Iterator[Sweep]:
    rms = {
        name: np.array([np.sqrt(np.mean(step_errors(name, 1, n) ** 2, axis=1)) for n in NOISES])
        for name in ("edgefold", *PEERS)
    }
    rms[BOUND] = np.outer(np.hypot(NOISES, np.sqrt(1 / 12) / CONTRAST), cramer_rao(1))
    for k, title in enumerate(("position, px", "direction, rad", "blur, px")):
        curves = {name: e[:, k] for name, e in rms.items() if np.isfinite(e[:, k]).all()}
        yield Sweep(f"RMS error of {title}", "noise / contrast", NOISES, curves)


def against_shape() -> Iterator[Sweep]:
    def curves(bias: Callable[[str, float, float], float], values: Sequence[float]) -> dict:
        cases = {"edgefold": ("edgefold", 1), "edgefold, blur 2": ("edgefold", 2)}
        cases[PARABOLA] = (PARABOLA, 1)
        return {key: [bias(name, v, blur) for v in values] for key, (name, blur) in cases.items()}

    yield Sweep("Bias of a disc's radius, px", "radius, px", RADII, curves(radius_bias, RADII))
    yield Sweep("Bias of a bar's width, px", "width, px", WIDTHS, curves(width_bias, WIDTHS))
    ratios = [1 + _mean(step_errors("edgefold", b, LOW_NOISE, 2 * SIZE)[2]) / b for b in BLURS]
    yield Sweep("Blur read / true blur", "blur, px", BLURS, {"edgefold": ratios})


def blend_shares(image: np.ndarray) -> np.ndarray:
    """Return the shares of full-size points that are: fitted, paired, blended, and the peak."""
    tile = _core.Tile(image)
    statistics = _core.measure_statistics(tile, opponents=True)
    noise, floor = statistics.noise * statistics.gain, 0.04 * statistics.range * statistics.gain
    table = stages.run(image, noise, floor).separated
    # Most candidates are dropped later. Count those at whose pixels `detect` has a point.
    kept = ef.detect(image).to_mask()[table["row"], table["column"]]
    paired = table["pair_trust"][kept]
    fitted = table["trust"][kept] * (1 - paired)
    peak = 1 - paired - fitted
    model = peak < 0.1
    kinds = (
        model & (fitted >= paired),
        model & (fitted < paired),
        ~model & (peak <= 0.9),
        peak > 0.9,
    )
    return np.mean(kinds, axis=1)


def sharpness_ratios(image: np.ndarray) -> list[float]:
    """Return the blur that `sharpness` reads over the image's own and the added, in quadrature."""
    own = ef.sharpness(image).blur
    soft = (np.rint(gaussian_filter(image.astype(float), added)) for added in ADDED_BLURS)
    return [ef.sharpness(s).blur / np.hypot(own, a) for s, a in zip(soft, ADDED_BLURS, strict=True)]


def draw(sweeps: Sequence[Sweep], path: Path, *, log_errors: bool) -> None:
    styles = {"edgefold": "C0o-", "edgefold, blur 2": "C0.:", PARABOLA: "C1s-", BOUND: "k--"}
    figure = Figure(figsize=(10, 3.5), layout="constrained")
    for panel, sweep in zip(figure.subplots(1, len(sweeps)), sweeps, strict=True):
        for name, curve in sweep.curves.items():
            panel.plot(sweep.values, curve, styles.get(name, "C2^-"), label=name, markersize=4)
        panel.set(title=sweep.title, xlabel=sweep.variable)
        panel.grid(color="0.9")
        if log_errors:
            panel.loglog()
    figure.legend(handles=figure.axes[0].lines, frameon=False, loc="outside lower center", ncols=4)
    save_figure(figure, path)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.accuracy", description=__doc__)
    parser.add_argument("photos", nargs="*", type=Path, help="default: scikit-image's")
    parser.add_argument("--pictures", type=Path, metavar="DIR", help="draw the plots here")
    arguments = parser.parse_args(argv)
    try:
        images = dict(photographs(arguments.photos))
        if arguments.pictures:
            arguments.pictures.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError) as error:
        parser.error(str(error))

    print_setting()
    for name, sweeps in {"noise": list(against_noise()), "bias": list(against_shape())}.items():
        for sweep in sweeps:
            rows = ((key, *(f"{v:.4f}" for v in curve)) for key, curve in sweep.curves.items())
            print_table(sweep.title, (sweep.variable, *map(str, sweep.values)), rows)
        if arguments.pictures:
            draw(sweeps, arguments.pictures / f"accuracy-{name}.png", log_errors=name == "noise")
    print_table(
        "What measures the points on photographs",
        ("photograph", "step", "pair", "blend", "peak"),
        ((name, *(f"{s:.0%}" for s in blend_shares(image))) for name, image in images.items()),
    )
    print_table(
        "Sharpness: blur read / expected",
        ("added blur, px", *map(str, ADDED_BLURS)),
        ((name, *(f"{r:.2f}" for r in sharpness_ratios(image))) for name, image in images.items()),
    )


def _mean(values: Sequence[float]) -> float:
    return float(np.mean(values)) if len(values) else np.nan


if __name__ == "__main__":
    main()
