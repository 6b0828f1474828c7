"""Time beside OpenCV, and what changes it: python -m bench.performance [FOLDER] [--write PAGE]."""

import argparse
import contextlib
import io
import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bench import workloads
from bench.photos import originals
from bench.report import print_setting, print_table
from bench.workloads import Frame
from edgefold.cli._options import positive_integer

BEGIN, END = "<!-- bench.performance writes from here -->", "<!-- to here -->"
MOST_PHOTOGRAPHS = 8  # keeps a run to a few minutes


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.performance", description=__doc__)
    parser.add_argument(
        "photos",
        nargs="*",
        type=Path,
        help=f"the first {MOST_PHOTOGRAPHS} are timed; default: scikit-image's",
    )
    parser.add_argument("--write", type=Path, metavar="PAGE", help="renew the figures in it")
    parser.add_argument("--rounds", type=positive_integer, default=3)
    arguments = parser.parse_args(argv)
    try:
        if arguments.write:
            rewritten(arguments.write.read_text("utf-8"), "")  # fail before the wait
        chosen = itertools.islice(originals(arguments.photos), MOST_PHOTOGRAPHS)
        frames = [Frame.of(image) for _, image in chosen]
    except (OSError, ValueError) as error:
        parser.error(str(error))

    with contextlib.redirect_stdout(io.StringIO()) as figures:
        print_setting()
        _print_default_calls(frames, arguments.rounds)
        _print_equal_counts(frames, arguments.rounds)
        _print_sizes(frames[0], arguments.rounds)
    print(figures.getvalue())
    if page := arguments.write:
        page.write_text(rewritten(page.read_text("utf-8"), figures.getvalue()), "utf-8")


def rewritten(page: str, figures: str) -> str:
    """Return the page with new figures between its marks."""
    before, _, rest = page.partition(BEGIN)
    _, found, after = rest.partition(END)
    if not found:
        raise ValueError(f"the page must hold the line {BEGIN} and then the line {END}")
    return f"{before}{BEGIN}\n\n{figures}\n{END}{after}"


def _print_default_calls(frames: Sequence[Frame], rounds: int) -> None:
    timed = [workloads.default_calls(frame, rounds) for frame in frames]
    _print_ratios("Default calls of `detect`", timed)


def _print_equal_counts(frames: Sequence[Frame], rounds: int) -> None:
    _print_ratios("Grey, at 100,000 points", [workloads.equal_counts(f, rounds) for f in frames])


def _print_ratios(title: str, timed: Sequence[dict[str, workloads.Ratios]]) -> None:
    rows = []
    for name in timed[0]:
        ratios = np.array([of_frame[name] for of_frame in timed])
        seconds, one, two, avx2 = np.median(ratios, axis=0)
        cells = (f"{ratio:.2f}" for ratio in (one, ratios[:, 1].max(), two, avx2))
        rows.append((name, f"{1e3 * seconds:.1f}", *cells))
    print_table(title, ("Call", "ms", "Over OpenCV", "Worst", "Two threads", "AVX2"), rows)


def _print_sizes(frame: Frame, rounds: int) -> None:
    sizes = workloads.sizes(frame, rounds)
    print_table(
        "Image size",
        ("Size", *(f"{width}×{height}" for height, width in sizes)),
        [("`detect`, ns/px", *(f"{1e9 * seconds:.1f}" for seconds in sizes.values()))],
    )
    median, rare = 1e3 * np.percentile(workloads.latencies(frame), [50, 99])
    print(
        f"\nA 64×64 call takes {1e6 * workloads.small_call(frame):.0f} µs. Of "
        f"{workloads.STREAM_FRAMES} calls of a `Detector` in a row at 1080p, the median takes "
        f"{median:.1f} ms and the 99th percentile {rare:.1f} ms."
    )


if __name__ == "__main__":
    main()
