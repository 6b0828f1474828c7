"""Results as Markdown, ready for the docs."""

import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import skimage

import edgefold as ef


def print_setting() -> None:
    """Print the hardware and the versions, which belong beside any figure."""
    runtime = ef.runtime()
    print(
        f"{_processor()}; edgefold {runtime['version']} ({runtime['instruction_set']}), "
        f"OpenCV {cv2.__version__}, scikit-image {skimage.__version__}"
    )


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n## {title}\n\n{markdown(header, rows)}", flush=True)


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    return model[1] if model else platform.machine()
