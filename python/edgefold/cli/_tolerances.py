"""`--tolerance`: which shape each one is about, and whether it passes."""

import argparse
import math
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

from edgefold.cli._summary import FAIL, PASS, VERDICT, Cell, Row

_DIAMETERS = ("diameter", "major_axis", "minor_axis")
SIZES = (*_DIAMETERS, "length")
OTHERS = ("x", "y", "angle", "arc", "rms", "form_error")
COLUMNS = ("tolerance", VERDICT)


class Limit(NamedTuple):
    name: str
    low: Decimal
    high: Decimal

    @property
    def middle(self) -> Decimal:
        return (self.low + self.high) / 2

    def values_in(self, row: Row) -> list[Decimal]:
        """Both axes of an ellipse are diameters. An angle is taken by half turns to the limits."""
        names = _DIAMETERS if self.name == "diameter" else [self.name]
        cells = (row.get(f"{name}_{unit}") for name in names for unit in ("px", "mm", "deg"))
        values = [cell for cell in cells if isinstance(cell, Decimal)]
        if self.name == "angle":
            return [value + 180 * round((self.middle - value) / 180) for value in values]
        return values

    def holds_for(self, row: Row) -> bool:
        values = self.values_in(row)
        return bool(values) and self.low <= min(values) and max(values) <= self.high


def checked(text: str) -> str:
    """For argparse. The text is kept, as the record holds it."""
    _limits(text)
    return text


def judged(rows: Sequence[Row], tolerances: Sequence[str]) -> list[Row]:
    """The rows with `COLUMNS`, and one more for each tolerance that finds no shape.

    Each tolerance takes the shape nearest the middle of its first limit, and no two take the same.
    """
    limits = [_limits(text) for text in tolerances]
    pairs = sorted(
        (max(abs(value - first.middle) for value in values), number, place)
        for number, (first, *_) in enumerate(limits)
        for place, row in enumerate(rows)
        if (values := first.values_in(row))
    )
    left = set(range(len(limits)))
    verdicts: dict[int, dict[str, Cell]] = {}
    for _, number, place in pairs:
        if number in left and place not in verdicts:
            left.remove(number)
            passes = all(limit.holds_for(rows[place]) for limit in limits[number])
            verdicts[place] = {"tolerance": number + 1, VERDICT: PASS if passes else FAIL}
    missing: list[Row] = [
        {"shape": "missing", "tolerance": number + 1, VERDICT: FAIL} for number in sorted(left)
    ]
    return [{**row, **verdicts.get(place, {})} for place, row in enumerate(rows)] + missing


def _limits(text: str) -> list[Limit]:
    return [_limit(part) for part in text.split(",")]


def _limit(text: str) -> Limit:
    name, _, span = text.strip().partition("=")
    if name not in SIZES + OTHERS:
        raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(SIZES + OTHERS)}")
    try:
        low, high = map(Decimal, span.split(":"))
        if -math.inf < float(low) <= float(high) < math.inf:
            return Limit(name, low, high)
    except (ValueError, InvalidOperation):
        pass
    raise argparse.ArgumentTypeError(f"must be {name}=LOW:HIGH with LOW <= HIGH, got {text!r}")
