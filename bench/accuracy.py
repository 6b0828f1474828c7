"""Errors beside the parabola, and against noise, radius, bar width and blur."""

import argparse
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter

import edgefold as ef
from bench import piles, versus_parabola
from bench.cameras import CAMERAS
from bench.edge_detectors import CANNY, DETECTORS, Points, parabola
from bench.orientation_pictures import save_figure
from bench.photos import photographs
from bench.report import markdown, print_setting
from bench.step_scenes import across, bar, cramer_rao, disc, expose, step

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
SMOOTHER = {f"Parabola, σ = {sigma}": sigma for sigma in (2, 3)}
PILES, PILE_SIZE = 6, 128


class Sweep(NamedTuple):
    title: str
    variable: str
    values: Sequence[float]
    curves: dict[str, Sequence[float]]
    digits: int = 2


def find(name: str, light: np.ndarray, noise: float, rng: np.random.Generator) -> Points:
    """Run edgefold with its defaults, or a peer, in 8 bits. Positions are from the centre."""
    light = light + rng.normal(0, noise, light.shape)
    image = np.rint(DARK + CONTRAST * light).clip(0, 255).astype(np.uint8)
    if name in PEERS:
        points = PEERS[name].points(PEERS[name].run(image, CONTRAST / 2, 1))
    elif name in SMOOTHER:
        points = parabola(image, SMOOTHER[name], CONTRAST / 2)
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
        for name in ("edgefold", *PEERS, *SMOOTHER)
    }
    rms[BOUND] = np.outer(np.hypot(NOISES, np.sqrt(1 / 12) / CONTRAST), cramer_rao(1))
    for k, title in enumerate(("position, px", "direction, rad", "blur, px")):
        curves = {name: e[:, k] for name, e in rms.items() if np.isfinite(e[:, k]).all()}
        yield Sweep(f"RMS error of {title}", "noise / contrast", NOISES, curves, 4)


def against_shape() -> Iterator[Sweep]:
    def curves(bias: Callable[[str, float, float], float], values: Sequence[float]) -> dict:
        cases = {"edgefold": ("edgefold", 1), "edgefold, blur 2": ("edgefold", 2)}
        cases |= {name: (name, 1) for name in (PARABOLA, *SMOOTHER)}
        return {key: [bias(name, v, blur) for v in values] for key, (name, blur) in cases.items()}

    yield Sweep("Bias of a disc's radius, px", "radius, px", RADII, curves(radius_bias, RADII))
    yield Sweep("Bias of a bar's width, px", "width, px", WIDTHS, curves(width_bias, WIDTHS))
    ratios = [1 + _mean(step_errors("edgefold", b, LOW_NOISE, 2 * SIZE)[2]) / b for b in BLURS]
    yield Sweep("Blur read / true blur", "blur, px", BLURS, {"edgefold": ratios})


def parabola_tables(images: dict[str, np.ndarray]) -> Iterator[str]:
    """A summary of the errors beside the parabola's, and then each camera's and photograph's."""
    groups: dict[str, dict[str, versus_parabola.Ratios]] = {}
    shares = {}
    for scene in (piles.parts, piles.clutter):
        some, kind = [scene(seed, PILE_SIZE) for seed in range(PILES)], scene.__name__.title()
        scores = {name: versus_parabola.on_piles(some, camera) for name, camera in CAMERAS.items()}
        groups[f"{kind}: position, px"] = {name: s.position for name, s in scores.items()}
        groups[f"{kind}: direction, rad"] = {name: s.direction for name, s in scores.items()}
        shares[kind] = np.mean([s[2:] for s in scores.values()], axis=0)
    for title, score in (
        ("Photographs: against full size, px", versus_parabola.against_full_size),
        ("Photographs: under a shift, px", versus_parabola.under_a_shift),
    ):
        groups[title] = {name: score(image) for name, image in images.items()}

    def figures(scores: dict[str, versus_parabola.Ratios]) -> dict[str, tuple[float, ...]]:
        return {name: (s.own, s.over[1], s.over[s.best_sigma]) for name, s in scores.items()}

    means = {t: np.exp(np.log([*figures(s).values()]).mean(0)) for t, s in groups.items()}
    yield _ratio_table("Geometric means", means)
    yield markdown(
        ("Shares", "Within two `position_std`", "Outline found", "By the parabola"),
        ((kind, *(f"{share:.0%}" for share in row)) for kind, row in shares.items()),
    )
    yield from (_ratio_table(f"Each of {t.lower()}", figures(s)) for t, s in groups.items())


def sharpness_table(images: dict[str, np.ndarray]) -> str:
    ratios = np.array([sharpness_ratios(image) for image in images.values()])
    return markdown(
        ("Added blur, px", *map(str, ADDED_BLURS)),
        (
            (name, *(f"{r:.2f}" for r in extreme(ratios, axis=0)))
            for name, extreme in {"Least": np.min, "Most": np.max}.items()
        ),
    )


def sweep_table(sweep: Sweep) -> str:
    def cell(value: float) -> str:
        rounded = round(value, sweep.digits) + 0.0  # which is never -0
        return f"{rounded:.{sweep.digits}f}" if np.isfinite(value) else "none"

    return markdown(
        (f"{sweep.title}, at {sweep.variable.removesuffix(', px')}", *map(str, sweep.values)),
        ((name, *(cell(value) for value in curve)) for name, curve in sweep.curves.items()),
    )


def pasted(table: str, page: str) -> str:
    """Return the page with the table in place of any that has the same first cell."""
    first_cell = re.escape(table.split("|")[1].strip())
    return re.sub(rf"(?m)^\| {first_cell} +\|.*(\n\|.*)+", lambda _: table, page)


def sharpness_ratios(image: np.ndarray) -> list[float]:
    """Return the blur that `sharpness` reads over the image's own and the added, in quadrature."""
    own = ef.sharpness(image).blur
    soft = (np.rint(gaussian_filter(image.astype(float), added)) for added in ADDED_BLURS)
    return [ef.sharpness(s).blur / np.hypot(own, a) for s, a in zip(soft, ADDED_BLURS, strict=True)]


def draw(sweeps: Sequence[Sweep], path: Path, *, log_errors: bool) -> None:
    styles = {"edgefold": "C0o-", "edgefold, blur 2": "C0.:", PARABOLA: "C1s-", BOUND: "k--"}
    styles |= dict(zip(SMOOTHER, ("C1.--", "C1.:"), strict=True))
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
    parser.add_argument(
        "--pages",
        type=Path,
        nargs="+",
        default=[],
        metavar="FILE",
        help="renew the tables in these",
    )
    arguments = parser.parse_args(argv)
    try:
        images = dict(photographs(arguments.photos))
        pages = {path: path.read_text("utf-8") for path in arguments.pages}
        if arguments.pictures:
            arguments.pictures.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError) as error:
        parser.error(str(error))

    print_setting()
    tables = [*parabola_tables(images), sharpness_table(images)]
    for name, sweeps in {"noise": list(against_noise()), "bias": list(against_shape())}.items():
        tables += map(sweep_table, sweeps)
        if arguments.pictures:
            draw(sweeps, arguments.pictures / f"accuracy-{name}.png", log_errors=name == "noise")
    for table in tables:
        print(f"\n{table}")
        pages = {path: pasted(table, page) for path, page in pages.items()}
    for path, page in pages.items():
        path.write_text(page, "utf-8")


def _ratio_table(title: str, rows: Mapping[str, Iterable[float]]) -> str:
    return markdown(
        (title, "Error", "Over the parabola's at σ = 1", "At its best σ"),
        (
            (name, f"{own:.3f}", f"{usual:.2f}", f"{best:.2f}")
            for name, (own, usual, best) in rows.items()
        ),
    )


def _mean(values: Sequence[float]) -> float:
    return float(np.mean(values)) if len(values) else np.nan


if __name__ == "__main__":
    main()
