"""What the colours of pictures mean, and a field's histogram in those colours."""

import colorsys
import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from edgefold import _core

# In units of the text's height.
_KEY_WIDTH, _KEY_HEIGHT, _MARGIN = 22, 4, 2
_LEAST_TEXT, _TEXTS_ALONG = 11, 70  # px, and to a picture's longer side
_INK, _DISC = (230, 230, 230), (110, 110, 110)


def with_angle_key(picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return the picture with a scale of hues below it. Its pixels keep their places."""
    sheet = _Sheet(picture)
    sheet.draw_scale(_KEY_WIDTH * sheet.unit)
    return np.array(sheet.image)


def with_edge_key(picture: NDArray[np.uint8], full_contrast: float) -> NDArray[np.uint8]:
    """Return an overlay of edges with a bright disc's rim and a ramp of contrast below it."""
    sheet = _Sheet(np.zeros((0, picture.shape[1], 3), np.uint8))
    unit, zoom = sheet.unit, max(2, sheet.unit // 4)
    x, y, radius, ramp = 2.5 * unit, 2 * unit, 1.4 * unit, (12 * unit, 20 * unit)
    sheet.pen.circle((x, y), radius, _DISC)
    sheet.write(x + radius + unit / 2, y, "bright inside", "lm")
    for place, text in zip(ramp, ("0", f"{full_contrast:.3g}"), strict=True):
        sheet.write(place, y + 0.9 * unit, text, "mm")
    sheet.write(sum(ramp) / 2, y - unit, "contrast", "mm")

    turn, share = np.linspace(-np.pi, np.pi, 4 * unit), np.linspace(0, 1, 8 * unit)
    rim = [x - radius * np.cos(turn), y + radius * np.sin(turn), turn, np.ones_like(turn)]
    line = [np.interp(share, (0, 1), ramp), np.full_like(share, y), 0 * share + np.pi / 2, share]
    xs, ys, direction, contrast = np.hstack([rim, line])
    key = np.array(sheet.image)
    _core.draw_edges(
        key, (xs + 0.5) / zoom - 0.5, (ys + 0.5) / zoom - 0.5, direction, contrast, 1, zoom
    )
    if spare := key.shape[1] - picture.shape[1]:
        picture = np.pad(picture, ((0, 0), (0, spare), (0, 0)))
    return np.vstack([picture, key])


def histogram_chart(totals: NDArray[Any], title: str) -> NDArray[np.uint8]:
    """Return a bar for each of the equal bins from -90 to 90 degrees, over the scale of hues."""
    width, height = 980, 500
    sheet = _Sheet(np.zeros((height, width, 3), np.uint8))
    margin, shares = _MARGIN * sheet.unit, totals / (totals.sum() or 1)
    rises = ((height - 2 * margin) * shares / (shares.max() or 1)).tolist()
    for x, place in _columns(margin, width - margin):
        if rise := rises[int(place * len(rises))]:
            sheet.pen.line((x, height - rise, x, height), _hue(place))
    sheet.write(margin, sheet.unit / 2, f"{title}; the highest bin has {shares.max():.1%}", "la")
    sheet.draw_scale(width)
    return np.array(sheet.image)


def with_axes_key(picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return a picture in which red, green and blue are x, y and z, with that said below it."""
    sheet = _Sheet(picture)
    unit, top = sheet.unit, sheet.top + 1.5 * sheet.unit
    for n, axis in enumerate("xyz"):
        left = (_MARGIN + 6 * n) * unit
        colour = tuple(255 * (k == n) for k in range(3))
        sheet.pen.rectangle((left, top, left + unit, top + unit), colour)
        sheet.write(left + 1.3 * unit, top + unit / 2, f"along {axis}", "lm")
    return np.array(sheet.image)


class _Sheet:
    """A picture at the top left of a black canvas that has room for a key below."""

    def __init__(self, picture: NDArray[np.uint8]) -> None:
        self.top, width = picture.shape[:2]
        self.unit = max(_LEAST_TEXT, min(max(self.top, width) // _TEXTS_ALONG, width // _KEY_WIDTH))
        size = max(width, _KEY_WIDTH * self.unit), self.top + _KEY_HEIGHT * self.unit
        self.image = Image.new("RGB", size)
        self.image.paste(Image.fromarray(picture))
        self.pen = ImageDraw.Draw(self.image)
        self._font = ImageFont.load_default(self.unit)

    def write(self, x: float, y: float, text: str, anchor: str) -> None:
        self.pen.text((x, y), text, _INK, self._font, anchor)

    def draw_scale(self, width: int) -> None:
        """A bar of hues. Under it, every 45 degrees, are a stroke at that angle and its number."""
        unit, top = self.unit, self.top + 0.3 * self.unit
        left, right = _MARGIN * unit, width - _MARGIN * unit
        for column, place in _columns(left, right):
            self.pen.line((column, top, column, top + 0.8 * unit), _hue(place))
        for degrees in range(-90, 91, 45):
            place, turn = degrees / 180 + 0.5, math.radians(degrees)
            x, y = left + place * (right - left), top + 1.6 * unit
            dx, dy = 0.55 * unit * math.cos(turn), -0.55 * unit * math.sin(turn)
            self.pen.line((x - dx, y - dy, x + dx, y + dy), _hue(place), max(2, unit // 6))
            self.write(x, top + 2.9 * unit, f"{degrees}°", "mm")


def _columns(left: int, right: int) -> list[tuple[int, float]]:
    """Each column of pixels, and how far along it lies, from 0 to 1."""
    return [(x, (x + 0.5 - left) / (right - left)) for x in range(left, right)]


@lru_cache(maxsize=4096)  # the pictures of a batch have the same scales
def _hue(place: float) -> tuple[int, ...]:
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(place, 1, 1))
