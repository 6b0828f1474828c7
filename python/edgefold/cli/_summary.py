"""The CSV on standard output."""

import csv
import io
import math
import sys
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path

from edgefold._io.appearance import Plane

_ABOUT_THE_PLANE = ("plane", "pixel_width_um", "pixel_height_um")

Cell = str | int | float | Decimal | None  # a Decimal keeps all of its digits
Row = Mapping[str, Cell]

TRANSFER_COLUMNS = ("transfer", "transfer_reason")
VERDICT, PASS, FAIL = "verdict", "pass", "fail"  # a column that sets the exit status, and its cells


def transfer_cells(result: object) -> dict[str, str]:
    """Say which curve a result was measured under, and why, for the summary and the record."""
    return {name: getattr(result, name) for name in TRANSFER_COLUMNS}


class Summary:
    """Prints a header, then rows as they come, each led by its file and page."""

    def __init__(self, columns: Sequence[str]) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A name that is not UTF-8 goes out as the bytes that it came in as.
            sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
        self._columns = columns
        print("file", "page", *columns, *_ABOUT_THE_PLANE, sep=",")

    def format(self, row: Row, plane: Plane | None = None) -> str:
        """Return what follows file and page. Floats get five digits; NaN and None are empty."""
        size = plane and plane.pixel_size
        sizes = [float(f"{side:.7g}") for side in size] if size else [None, None]
        cells = [_rounded(row[column]) for column in self._columns]
        return _line([*cells, plane.name if plane else None, *sizes])

    def add(self, path: Path, page: int, row: Row) -> None:
        """Print a row."""
        self.add_lines(path, page, [self.format(row)])

    def add_lines(self, path: Path, page: int, lines: Sequence[str]) -> None:
        """Print rows that `format` made, in this run or an earlier one."""
        lead = _line([_as_text(path), page])
        sys.stdout.write("".join(f"{lead},{line}\n" for line in lines))
        sys.stdout.flush()


def _line(cells: Sequence[Cell]) -> str:
    text = io.StringIO()
    # Quotes keep a name in one cell even where a spreadsheet splits on semicolons.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="").writerow(cells)
    return text.getvalue()


def _as_text(path: Path) -> str:
    """Spell a path so that no spreadsheet takes it for a formula, a number or a date."""
    text = str(path)
    return text if path.is_absolute() or text[0].isalpha() or text[:3] == "../" else f"./{text}"


def _rounded(value: Cell) -> Cell:
    if isinstance(value, float):
        return None if math.isnan(value) else float(f"{value:.5g}")
    return value
