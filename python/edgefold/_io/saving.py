"""Pictures as files that read back with the same values, curve and missing pixels."""

import io
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefold._io.curves import LINEAR, SRGB, undeclared
from edgefold._io.files import Picture
from edgefold._io.png_encoder import encode_png

_PROFILE_SAMPLES = 4096
# sRGB's, as chromaticity and luminance. Only the curve of the original is known here.
_WHITE_POINT = (0.3127, 0.329, 1.0)
_PRIMARIES = (0.64, 0.33, 1.0, 0.3, 0.6, 1.0, 0.15, 0.06, 1.0)


def fits_png(pixels: NDArray[Any]) -> bool:
    return pixels.dtype.name in {"uint8", "uint16"} and not np.ma.is_masked(pixels)


def as_png(picture: Picture) -> bytes:
    metadata = {}
    if profile := _profile(picture):
        if picture.encoding.curve == SRGB and _headroom(picture) == 1:
            metadata[b"sRGB"] = b"\0"
        else:
            metadata[b"iCCP"] = b"edgefold\0\0" + zlib.compress(profile)
    return encode_png(np.asarray(picture.pixels), metadata)


def as_tiff(picture: Picture) -> bytes:
    import tifffile

    file = io.BytesIO()
    tifffile.imwrite(file, **tiff_page(picture))
    return file.getvalue()


def tiff_page(picture: Picture) -> dict[str, Any]:
    """The arguments with which tifffile writes it."""
    pixels = np.asarray(picture.pixels)
    holes = pixels[np.ma.getmaskarray(picture.pixels)]  # which keep the value that marked them
    return {
        "data": pixels,
        "photometric": "rgb" if pixels.ndim == 3 else "minisblack",
        "iccprofile": _profile(picture),
        "extratags": [("GDAL_NODATA", "s", 0, str(holes[0].item()), True)] if holes.size else None,
    }


def map_as_tiff(values: NDArray[np.float32], axes: str = "YX") -> bytes:
    """Return measurements as a file that ImageJ opens with these axes."""
    import tifffile

    file = io.BytesIO()
    tifffile.imwrite(
        file, values, photometric="minisblack", imagej=axes != "YX", metadata={"axes": axes}
    )
    return file.getvalue()


def _headroom(picture: Picture) -> float:
    """The type's largest value over white, such as 16 for 12 bits."""
    white = picture.encoding.white
    return np.iinfo(picture.pixels.dtype).max / white if white else 1


def _profile(picture: Picture) -> bytes | None:
    """Return an ICC profile of the curve. A guess that a reader would repeat stays a guess."""
    import imagecodecs

    pixels, curve = np.asarray(picture.pixels), picture.encoding.curve
    if picture.encoding.reason == "assumed" and curve == undeclared(pixels, None).curve:
        return None
    codes = np.linspace(0, 1, _PROFILE_SAMPLES)
    if curve != LINEAR:
        codes = np.minimum(codes * _headroom(picture), 1)
    profile = imagecodecs.cms_profile(
        "rgb" if pixels.ndim == 3 else "gray",
        whitepoint=_WHITE_POINT,
        primaries=_PRIMARIES,
        transferfunction=np.rint(65535 * curve.transfer(1).to_light(codes)).astype(np.uint16),
    )
    # Without its time of making, the same input gives the same bytes.
    return profile[:24] + bytes.fromhex("07d000010001000000000000") + profile[36:]
