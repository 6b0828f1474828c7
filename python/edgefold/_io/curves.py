"""Transfer curves by name, and what an image says about its own."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from edgefold import _core

# Why a curve is used: the caller named it, the file did, its edges showed it, or none of these.
Reason = Literal["given", "declared", "edges", "assumed"]

TABLE = "table"  # the name of any curve that has no other
_STANDARDS = ("srgb", "bt709", "pq", "hlg")  # each is a function of _core.Transfer
_LEAST_GAMMA, _MOST_GAMMA = 0.1, 10
# Samples this near a named curve are that curve. sRGB and a power of 2.2 differ by 0.008.
_SAME_LIGHT = 3e-4
# Lossy formats leave the channels of a grey picture this far apart.
_GREY_SPREAD = 2


@dataclass(frozen=True)
class Curve:
    """How stored values encode light."""

    name: str  # as `transfer=` takes it, or TABLE
    table: bytes = field(default=b"", repr=False)  # float64 light at evenly spaced codes

    @property
    def option(self) -> str | None:
        """The `transfer` that asks for it again. Only its own file can give a table."""
        return None if self.table else self.name

    def transfer(self, white: float) -> _core.Transfer:
        """Return the core's form, for values that reach `white`."""
        return _transfer(self, white)


LINEAR, SRGB = Curve("linear"), Curve("srgb")


@dataclass(frozen=True)
class Encoding:
    """An image's curve, as far as it is known."""

    curve: Curve = LINEAR
    reason: Reason = "assumed"
    white: float | None = None  # the stored value, if the file's depth gives it
    is_open: bool = False  # the edges are still to be asked

    def settled(self, shown: Curve | None) -> "Encoding":
        """Close an open encoding, with the curve that edges showed, if they showed one."""
        if not self.is_open:
            return self
        return Encoding(shown or self.curve, "edges" if shown else self.reason, self.white)


@lru_cache(maxsize=32)
def _transfer(curve: Curve, white: float) -> _core.Transfer:
    if curve.table:
        return _core.Transfer.sampled(np.frombuffer(curve.table).tolist(), white)
    if curve.name in _STANDARDS:
        make: Callable[[float], _core.Transfer] = getattr(_core.Transfer, curve.name)
        return make(white)
    if curve == LINEAR:
        return _core.Transfer()
    return _core.Transfer.power(float(curve.name.removeprefix("gamma")), white)


def named(name: object) -> Curve:
    """Return the curve that a caller names."""
    if isinstance(name, str):
        if name == LINEAR.name or name in _STANDARDS:
            return Curve(name)
        if (match := re.fullmatch(r"gamma(\d+\.?\d*)", name)) and (curve := power(float(match[1]))):
            return curve
    raise ValueError(
        "transfer must be 'auto', 'linear', 'srgb', 'bt709', 'pq', 'hlg' or a power from "
        f"{_LEAST_GAMMA} to {_MOST_GAMMA} such as 'gamma2.2', got {name!r}"
    )


def power(gamma: float) -> Curve | None:
    """Return light = code ** gamma, unless that is no credible curve."""
    if not _LEAST_GAMMA <= gamma <= _MOST_GAMMA:
        return None
    digits = f"{gamma:.4g}"  # PNG's 45455 is 2.2
    return LINEAR if digits == "1" else Curve(f"gamma{digits}")


def from_samples(light: NDArray[Any]) -> Curve | None:
    """Return the curve through the light at evenly spaced codes, by name if it has one."""
    light = np.asarray(light, np.float64)
    if not (np.isfinite(light).all() and light[0] < light[-1]):
        return None
    light, codes = (light - light[0]) / (light[-1] - light[0]), np.linspace(0, 1, len(light))
    half = float(np.interp(0.5, codes, light))
    for curve in (LINEAR, *map(Curve, _STANDARDS), power(-math.log2(half)) if half > 0 else None):
        if curve and np.abs(curve.transfer(1).to_light(codes) - light).max() < _SAME_LIGHT:
            return curve
    return Curve(TABLE, light.tobytes())


def from_code_point(number: int) -> Curve | None:
    """Return the curve of a TransferCharacteristics in ITU-T H.273, which video and PNG use."""
    if number in (9, 10):  # logarithms over 2 and 2.5 decades
        return from_samples(np.logspace(-2 if number == 9 else -2.5, 0, 1024))
    # SMPTE 240M, number 7, is within 0.4% of BT.709.
    names = dict.fromkeys((1, 6, 7, 11, 12, 14, 15), "bt709")
    names |= {4: "gamma2.2", 5: "gamma2.8", 8: "linear", 13: "srgb"}
    names |= {16: "pq", 17: "gamma2.6", 18: "hlg"}
    return Curve(names[number]) if number in names else None


def undeclared(pixels: NDArray[Any], white: float | None, likely_srgb: bool = False) -> Encoding:
    """Apply the one rule for all formats: 8-bit colour is sRGB, and the rest is linear."""
    is_srgb = (pixels.dtype == np.uint8 or likely_srgb) and _is_colour(pixels)
    return Encoding(SRGB if is_srgb else LINEAR, "assumed", white, is_open=True)


def _is_colour(pixels: NDArray[Any]) -> bool:
    """Grey stays grey in three channels, which are all that WebP and most video have."""
    if pixels.ndim < 3 or pixels.shape[2] < 3:
        return False
    spread = _GREY_SPREAD if pixels.dtype.kind in "iu" else 0
    for step in (16, 2):  # the first settles nearly every colour picture
        red, green, blue = (pixels[::step, ::step, n] for n in range(3))
        for other in (red, blue):
            if (np.maximum(green, other) - np.minimum(green, other) > spread).any():
                return True
    return False
