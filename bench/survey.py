"""Every function and command beside a peer or a floor, worst first: python -m bench.survey."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import skimage.data
from scipy.ndimage import gaussian_filter

import edgefold as ef
from bench.orientation import _with_opencv as structure_tensor
from bench.report import print_setting, print_table
from bench.timing import time_in_turns
from bench.workloads import mirrored
from edgefold.cli._options import positive_integer

SHAPES = ((240, 320), (1080, 1920))
COMMANDS = ("edges", "measure", "ridges", "orientation", "sharpness", "denoise", "smooth")
COPIES = 4  # of the file, for each run of a command
SCRIPT = """import sys, cv2
cv2.setNumThreads(1)
for path in sys.argv[1:]:
    cv2.imwrite(path + ".png", cv2.Canny(cv2.GaussianBlur(cv2.imread(path, 0), (5, 5), 1), 40, 100))
"""

Call = Callable[[], object]
Pairs = dict[tuple[str, str], tuple[Call, Call]]  # by the names of ours and of the peer


def functions(path: Path) -> Pairs:
    image = np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE))
    edges, field = ef.detect(image), ef.orientation(image)
    longest = max(edges.contours(), key=len)
    xy, middle = np.float32([longest.x, longest.y]).T.copy(), len(image) // 2
    volume = image.ravel()[: image.size // 64**2 * 64**2].reshape(-1, 64, 64)
    lines = cv2.ximgproc.createEdgeDrawing()

    def of_image(name: str) -> Call:
        return partial(getattr(ef, name), image, threads=1)

    def canny() -> np.ndarray:
        return cv2.Canny(cv2.GaussianBlur(image, (5, 5), 1), 40, 100, L2gradient=True)

    def corners() -> object:
        found = cv2.goodFeaturesToTrack(image, 0, 0.01, 5)
        return cv2.cornerSubPix(image, found, (5, 5), (-1, -1), (3, 30, 0.01))

    def edlines() -> object:
        lines.detectEdges(image)
        return lines.detectLines()

    def summaries() -> object:
        return field.dominant(), field.histogram(), field.to_rgb(image)

    detect, tensor = of_image("detect"), partial(structure_tensor, image)
    bilateral = partial(cv2.bilateralFilter, image, 5, 30, 2)
    pairs: Pairs = {
        ("`imread`", "imread"): (partial(ef.imread, path), partial(cv2.imread, str(path))),
        ("`detect`", "blur + Canny"): (detect, canny),
        ("`ridges`", "blur + Canny"): (of_image("ridges"), canny),
        ("`segments`", "EDLines"): (of_image("segments"), edlines),
        ("`corners`", "Shi-Tomasi + cornerSubPix"): (of_image("corners"), corners),
        ("`sharpness`", "Laplacian's variance"): (
            of_image("sharpness"),
            lambda: cv2.meanStdDev(cv2.Laplacian(image, cv2.CV_32F)),
        ),
        ("`denoise`", "bilateral"): (of_image("denoise"), bilateral),
        ("`smooth_along`", "`orientation`"): (of_image("smooth_along"), of_image("orientation")),
        ("`orientation`", "structure tensor"): (of_image("orientation"), tensor),
        ("a field's summaries and picture", "`orientation`"): (summaries, of_image("orientation")),
        ("`orientation3d`", "one Gaussian blur"): (
            partial(ef.orientation3d, volume, threads=1),
            partial(gaussian_filter, volume, 2),
        ),
        ("`shapes`", "`detect`"): (of_image("shapes"), detect),
        ("`caliper`", "`detect`"): (partial(ef.caliper, image, (9, middle), (99, middle)), detect),
        ("iterating over contours", "`detect`"): (lambda: list(edges.contours(threads=1)), detect),
        ("`to_mask`", "`detect`"): (edges.to_mask, detect),
    }
    for name in ("fit_line", "fit_circle", "fit_ellipse"):
        pairs[f"`{name}`", "`detect`"] = partial(_fit, getattr(ef, name), xy), detect
    return pairs


def commands(path: Path) -> Pairs:
    copies = [path.with_stem(f"copy{k}") for k in range(COPIES)]
    for copy in copies:
        copy.write_bytes(path.read_bytes())

    def python(*words: object) -> Call:
        return partial(subprocess.run, [sys.executable, *words], check=True, capture_output=True)

    options = *copies, "-o", path.parent / "out", "--threads", "1"
    return {
        (f"`edgefold {words}`", "read, Canny, save"): (
            python("-m", "edgefold", *words.split(), *options),
            python("-c", SCRIPT, *copies),
        )
        for words in (*COMMANDS, "edges --npz --no-overlay")
    }


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.survey", description=__doc__)
    parser.add_argument("photo", nargs="?", type=Path, help="default: one of scikit-image's")
    parser.add_argument("--rounds", type=positive_integer, default=2)
    parser.add_argument("--no-commands", action="store_true")
    arguments = parser.parse_args(argv)
    colour = cv2.imread(str(arguments.photo)) if arguments.photo else skimage.data.coffee()
    if colour is None:
        parser.error(f"cannot read {arguments.photo}")

    cv2.setNumThreads(1)
    ratios: dict[tuple[str, str], list[float]] = {}
    for shape in SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "photo.jpg")
            top, left = (max(0, a - b) // 2 for a, b in zip(colour.shape, shape, strict=False))
            cv2.imwrite(str(path), mirrored(colour[top:, left:], shape))
            pairs = functions(path) | ({} if arguments.no_commands else commands(path))
            for names, calls in pairs.items():
                ours, theirs = time_in_turns(
                    dict(zip("ab", calls, strict=True)), arguments.rounds
                ).values()
                ratios.setdefault(names, []).append(ours / theirs)
    print_setting()
    print_table(
        "Time over the peer's, on one thread",
        ("Call", "Peer", *(f"{width}×{height}" for height, width in SHAPES)),
        (
            (*names, *(f"{ratio:.2f}" for ratio in row))
            for names, row in sorted(ratios.items(), key=lambda item: -item[1][-1])
        ),
    )


def _fit(fit: Callable[[np.ndarray], object], xy: np.ndarray) -> object:
    """A photograph's longest contour may be no such shape, and finding that out takes time too."""
    try:
        return fit(xy)
    except ValueError as error:
        return error


if __name__ == "__main__":
    main()
