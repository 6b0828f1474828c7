"""From the samples that a file stores to the picture that a viewer shows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgefold._io.curves import SRGB, Curve, Encoding, undeclared

ColourModel = Literal["light", "min-is-white", "cmyk"]
PixelSize = tuple[float, float]  # width and height, in micrometres

# EXIF and TIFF orientation -> (transpose, then the step of rows, the step of columns).
UPRIGHT = {
    1: (False, 1, 1),
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


class Sides(NamedTuple):
    """The distances between stored columns, rows and slices, in any one unit."""

    width: float
    height: float
    depth: float | None = None


@dataclass(frozen=True)
class Stored:
    """Decoded samples, and what the file says about them."""

    colour: NDArray[Any]  # (H, W, channels)
    white: float  # the value of full scale, in colour and in alpha
    alpha: NDArray[Any] | None = None  # (H, W, 1)
    premultiplied: bool = False
    model: ColourModel = "light"
    orientation: int = 1
    curve: Curve | None = None  # if the file declares one
    likely_srgb: bool = False  # see `labelled`
    holes: NDArray[np.bool_] | None = None  # (H, W), where pixels are missing
    sides: Sides | None = None

    @property
    def spacing(self) -> tuple[float, float] | None:
        """Between the rows and between the columns of the upright picture."""
        if self.sides is None:
            return None
        width, height, _ = self.sides
        is_transposed = UPRIGHT.get(self.orientation, UPRIGHT[1])[0]
        return (width, height) if is_transposed else (height, width)

    def labelled(self, curve: Curve | None) -> "Stored":
        """Add the curve of a format whose encoders write sRGB on any picture unless told not to.

        That label is no declaration. It only makes deep colour, too, sRGB until the edges object.
        """
        return replace(self, likely_srgb=True) if curve == SRGB else replace(self, curve=curve)

    @cached_property
    def is_translucent(self) -> bool:
        return self.alpha is not None and bool((self.alpha != self.white).any())

    @classmethod
    def interleaved(cls, samples: NDArray[Any], white: float, **rest: Any) -> "Stored":
        """Take grey or RGB samples, with or without alpha after them."""
        samples = np.atleast_3d(samples)
        channels = samples.shape[2]
        if samples.ndim > 3 or channels > 4:
            raise ValueError(f"samples of shape {samples.shape} are neither grey nor RGB")
        alpha = samples[..., -1:] if channels in (2, 4) else None
        return cls(samples[..., : 1 if channels < 3 else 3], white, alpha, **rest)


@dataclass(frozen=True)
class Plane:
    """A plane known from its file's header, so that it can be refused before it is decoded."""

    width: int
    height: int
    decode: Callable[[], Stored]
    name: str = ""  # its place in a microscope's stack, such as "t3_z1_c0"
    pixel_size: PixelSize | None = None  # in the upright picture


def encoding_of(stored: Stored) -> Encoding:
    """Return the curve that is declared, or else the one to assume."""
    # Floats and wide integers are seldom scaled to their type, so their values tell their white.
    dtype = stored.colour.dtype
    white = stored.white if dtype.kind == "u" and dtype.itemsize <= 2 else None
    if stored.curve:
        return Encoding(stored.curve, "declared", white)
    return undeclared(stored.colour, white, stored.likely_srgb)


def as_shown(stored: Stored, curve: Curve) -> NDArray[Any]:
    """Return a contiguous (H, W) or (H, W, 3) array of the samples' own type, masked if need be."""
    pixels = _as_light(stored)
    if stored.is_translucent:
        pixels = _on_white(pixels, stored, curve)
    pixels = np.ascontiguousarray(upright(pixels, stored.orientation))
    if stored.holes is not None and stored.holes.any():
        holes = upright(stored.holes, stored.orientation)[..., None].repeat(pixels.shape[2], axis=2)
        pixels = np.ma.masked_array(pixels, holes)
    return pixels[..., 0] if pixels.shape[2] == 1 else pixels


def upright(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    """Return a view, turned and mirrored as an EXIF orientation asks."""
    # Viewers take a value outside the standard, such as the common 0, as upright.
    transpose, row_step, column_step = UPRIGHT.get(orientation, UPRIGHT[1])
    return (pixels.swapaxes(0, 1) if transpose else pixels)[::row_step, ::column_step]


def from_video_range(samples: NDArray[Any]) -> NDArray[Any]:
    """Stretch 8 or 16 bits from video's black and white, 16 and 235 of 256, to the whole type."""
    white = np.iinfo(samples.dtype).max
    table = _cast((np.arange(white + 1) * (256 / (white + 1)) - 16) * (white / 219), samples.dtype)
    return np.asarray(table[samples])


def check_fourth_channel(pixels: NDArray[Any]) -> None:
    """Refuse an array whose picture is all in the channel that is ignored."""
    if pixels.shape[2:] != (4,):
        return
    for part in (pixels[::16, ::16], pixels):  # the sample spares nearly every image the rest
        if (part[..., :3] != pixels[0, 0, :3]).any():
            return
    if np.fmin.reduce(pixels[..., 3], axis=None) < np.fmax.reduce(pixels[..., 3], axis=None):
        raise ValueError(
            "only the image's fourth channel varies, and that one is ignored; "
            "pass image[..., 3] to measure it"
        )


def _on_white(pixels: NDArray[Any], stored: Stored, curve: Curve) -> NDArray[Any]:
    """Opacity is the share of a pixel that is covered, so it mixes light and not codes."""
    assert stored.alpha is not None
    transfer, alpha = curve.transfer(stored.white), stored.alpha[..., 0]
    shown = pixels.copy()
    shown[alpha == 0] = stored.white
    mixed = (alpha != 0) & (alpha != stored.white)
    opacity, colour = alpha[mixed][:, None] / stored.white, pixels[mixed]
    covered = transfer.to_light(colour / opacity if stored.premultiplied else colour) * opacity
    paper = transfer.to_light(np.full(1, stored.white))
    shown[mixed] = _cast(transfer.to_stored(covered + paper * (1 - opacity)), pixels.dtype)
    return shown


def _as_light(stored: Stored) -> NDArray[Any]:
    if stored.model == "light":
        return stored.colour
    if stored.colour.dtype.kind == "i":
        inverse = ~stored.colour  # mirrors a signed range without overflow
    else:
        inverse = stored.colour.dtype.type(stored.white) - stored.colour
    if stored.model == "cmyk":
        return _cast(inverse[..., :3] * (inverse[..., 3:] / stored.white), inverse.dtype)
    return inverse


def _cast(values: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    if dtype.kind in "iu":
        values = np.rint(values).clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    return values.astype(dtype)
