"""Metadata that several formats share. As in a viewer, a damaged entry is ignored."""

import io
import struct
from functools import lru_cache

from PIL import ExifTags, Image, ImageCms

from edgefold._io.appearance import Transfer

# Code 128 is code 128 in sRGB if it is sRGB already, and code 188 if it is linear.
_MID_GREY_BETWEEN_SRGB_AND_LINEAR = (128 + 188) / 2


def exif_orientation(image: Image.Image) -> int:
    """Return the EXIF orientation in an image's header, or 1 for upright."""
    try:
        # PNG's override of this method would decode all the pixels to look behind them.
        return int(Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1))
    except (SyntaxError, ValueError, TypeError, struct.error):
        return 1


def has_grey_palette(image: Image.Image) -> bool:
    """Tell, without decoding it, whether an image is indexed and all its colours are greys."""
    if image.mode != "P" or image.palette is None:
        return False
    table = bytes(image.palette.palette)
    step = len(image.palette.rawmode or image.palette.mode)
    return table[0::step] == table[1::step] == table[2::step]


@lru_cache(maxsize=8)
def profile_transfer(icc_profile: bytes | None) -> Transfer | None:
    """Return the transfer nearer to a grey or RGB ICC profile's, judged by its mid-grey."""
    if not icc_profile:
        return None
    try:
        profile = ImageCms.ImageCmsProfile(io.BytesIO(icc_profile))
        grey = Image.new("L", (1, 1), 128)
        if profile.profile.xcolor_space.strip() != "GRAY":
            grey = grey.convert("RGB")
        srgb = ImageCms.createProfile("sRGB")
        shown = ImageCms.buildTransform(profile, srgb, grey.mode, "RGB").apply(grey)
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None
    return "srgb" if shown.tobytes()[1] < _MID_GREY_BETWEEN_SRGB_AND_LINEAR else "linear"
