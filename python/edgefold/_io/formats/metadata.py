"""Metadata that several formats share. As in a viewer, a damaged entry is ignored."""

import math
import struct
from contextlib import suppress
from functools import lru_cache
from typing import Any

import imagecodecs
import numpy as np
from PIL import ExifTags, Image

from edgefold._io import curves
from edgefold._io.appearance import Sides
from edgefold._io.curves import Curve

_ADOBE_RGB_GAMMA = 563 / 256
_PROFILE_SAMPLES = 4096
_DAMAGE = (SyntaxError, ValueError, TypeError, LookupError, ArithmeticError, struct.error)


def exif_orientation(image: Image.Image) -> int:
    """Return the EXIF orientation in an image's header, or 1 for upright."""
    try:
        # PNG's override of this method would decode all the pixels to look behind them.
        return int(Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1))
    except _DAMAGE:
        return 1


def density_sides(density: Any) -> Sides | None:
    """Return a pixel's shape from a scanner's dots per length, across and down, if they differ."""
    with suppress(*_DAMAGE):
        across, down = map(float, density)
        if across != down and 0 < across < math.inf and 0 < down < math.inf:
            return Sides(1.0, across / down)
    return None


def header_sides(image: Image.Image) -> Sides | None:
    """Likewise from a header, whose density may have no unit."""
    info = image.info
    return density_sides(info.get("jfif_density") or info.get("aspect") or info.get("dpi"))


def has_grey_palette(image: Image.Image) -> bool:
    """Tell, without decoding it, whether an image is indexed and all its colours are greys."""
    if image.mode != "P" or image.palette is None:
        return False
    table = bytes(image.palette.palette)
    step = len(image.palette.rawmode or image.palette.mode)
    return table[0::step] == table[1::step] == table[2::step]


def header_curve(image: Image.Image) -> Curve | None:
    """Return the curve that an image's ICC profile declares, or else its Exif."""
    if curve := profile_curve(image.info.get("icc_profile")):
        return curve
    with suppress(*_DAMAGE):
        exif = Image.Image.getexif(image)
        tags = exif.get_ifd(ExifTags.IFD.Exif)
        index = None
        if ExifTags.IFD.Interop in tags:
            index = exif.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex)
        gamma = float(tags.get(ExifTags.Base.Gamma, 0))
        return exif_curve(tags.get(ExifTags.Base.ColorSpace), index, gamma)
    return None


def exif_curve(colour_space: object, interoperability: object, gamma: float) -> Curve | None:
    """Exif names only sRGB. For Adobe RGB, cameras write DCF's option "R03"."""
    if colour_space == 1:
        return curves.SRGB
    return curves.power(_ADOBE_RGB_GAMMA if interoperability == "R03" else gamma)


@lru_cache(maxsize=8)
def profile_curve(icc_profile: bytes | None) -> Curve | None:
    """Return the curve of a grey or RGB ICC profile along its greys, as Little CMS finds it."""
    space = {b"GRAY": "gray", b"RGB ": "rgb"}.get(icc_profile[16:20]) if icc_profile else None
    if not (icc_profile and space):
        return None
    codes = np.linspace(0, 1, _PROFILE_SAMPLES, dtype=np.float32)[None]
    try:
        light = imagecodecs.cms_transform(
            codes if space == "gray" else np.dstack([codes] * 3),
            icc_profile,
            imagecodecs.cms_profile("gray", gamma=1.0),
            colorspace=space,
            outcolorspace="gray",
            outdtype=np.float32,
            intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
        )
    except imagecodecs.CmsError:
        return None
    return curves.from_samples(light.ravel())
