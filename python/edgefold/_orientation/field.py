"""The result of measuring orientation."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefold import _core
from edgefold._io.images import ImageLike, as_image
from edgefold._orientation import summary
from edgefold._orientation.summary import ALPHA, Dominant
from edgefold._orientation.votes import Weights, are_counts, ballot
from edgefold._run.results import ReadOnly, cached_property

PLANES = ("angle", "coherence", "energy", "dominance", "p_value")


def _read_only(plane: NDArray[np.float32]) -> NDArray[np.float32]:
    plane.setflags(write=False)
    return plane


@dataclass(frozen=True, eq=False, repr=False)
class Field(ReadOnly):
    """Local orientation, as read-only planes with one sample for each block.

    Only ``angle`` combines scales. The other planes describe the finest: the gradients of the
    full-size image within one ``window``. For the adaptive method that window is a bell as wide
    as the block, of sigma about 2.5 px by default.

    Attributes
    ----------
    angle
        Along the structure, in radians counter-clockwise as displayed with the true ``spacing``, in
        (-pi/2, pi/2]. NaN where the window holds no gradient at all, and with ``step=1`` on
        missing pixels.
    coherence
        (l1 - l2) / (l1 + l2) of the structure tensor's eigenvalues, from 0 to 1.
    energy
        The window's mean squared gradient, in (image units / px) squared.
    x, y
        The centres of the blocks along each axis, in px.
    image_shape
        The image's (height, width).
    """

    angle: NDArray[np.float32]
    coherence: NDArray[np.float32]
    energy: NDArray[np.float32]
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    image_shape: tuple[int, int]
    _support: NDArray[np.uint8]  # the share of each window that held data, in 255ths
    _options: Mapping[str, Any]
    _independence: float  # of the noise's gradients; 1 if it is white

    def __repr__(self) -> str:
        height, width = self.shape
        return f"<Field: {width} x {height} samples, {self._options['method']}>"

    @property
    def shape(self) -> tuple[int, int]:
        """Of the planes: ``(len(y), len(x))``."""
        return len(self.y), len(self.x)

    @property
    def options(self) -> dict[str, Any]:
        """The options that made this field: ``ef.orientation(image, **field.options)``."""
        return dict(self._options)

    @cached_property
    def dominance(self) -> NDArray[np.float32]:
        """Feng and Milanfar's R = (s1 - s2) / (s1 + s2) of the gradients' singular values."""
        return _read_only(_core.dominance(self.coherence))

    @cached_property
    def p_value(self) -> NDArray[np.float32]:
        """The chance that the image's noise alone gives this much coherence."""
        options = _core.OrientationOptions(**self._options)
        return _read_only(_core.p_value(self.coherence, self._support, options, self._independence))

    def histogram(
        self, *, bins: int = 180, weights: Weights = "auto", alpha: float = ALPHA
    ) -> tuple[NDArray[Any], NDArray[np.float64]]:
        """Counts of angles, and the bins' edges in radians from -pi/2 to pi/2.

        Blocks count if their p-value is at most `alpha` and their gradient is not negligible beside
        the image's strong ones. With ``weights="auto"`` strong structure has one vote a block, and
        faint structure a part of one; a bool plane does the same within a region. Other `weights`
        are None for one vote each, ``"coherence"``, ``"energy"`` or a plane of numbers.
        ``alpha=1`` counts all blocks, and ``"auto"`` then gives each one vote.
        """
        return summary.histogram(self._votes(weights, alpha), self.angle, bins, are_counts(weights))

    def dominant(self, *, weights: Weights = "auto", alpha: float = ALPHA) -> Dominant:
        """The mean ``angle``, ``spread`` and ``order`` of the blocks that ``histogram`` counts."""
        return summary.dominant(self._votes(weights, alpha), self.angle)

    def by_region(
        self, labels: ImageLike, *, weights: Weights = "auto", alpha: float = ALPHA
    ) -> dict[str, NDArray[Any]]:
        """``dominant`` for each region, as the columns label, angle, spread, order and share.

        `labels` is a path or an array of whole numbers, in the image's shape or the field's. Each
        pixel votes as the block in which it lies. The label 0 is background, and has no row.
        """
        numbers = summary.as_labels(labels)
        if numbers.shape not in (self.image_shape, self.shape):
            raise ValueError(
                f"labels must have the image's shape {self.image_shape}, got {numbers.shape}"
            )
        step = self._options["step"] if numbers.shape == self.image_shape else 1
        return summary.by_region(self._votes(weights, alpha), self.angle, numbers, step)

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """Columns by name, with a row for each block: its `x` and `y`, and all the planes."""
        x, y = np.meshgrid(self.x, self.y)
        columns = {"x": x, "y": y} | {name: getattr(self, name) for name in PLANES}
        return {name: values.ravel() for name, values in columns.items()}

    def to_rgb(self, image: ImageLike | None = None, *, key: bool = False) -> NDArray[np.uint8]:
        """An (H, W, 3) picture: hue for angle, saturation for coherence, brightness from `image`.

        Level structure is cyan and upright structure red. Without `image` the brightness is full.
        `key` adds a scale of the hues below the picture.
        """
        checked = as_image(np.ones(self.image_shape, np.uint8) if image is None else image)
        if checked.shape != self.image_shape:
            raise ValueError(
                f"image must have the measured shape {self.image_shape}, got {checked.shape}"
            )
        rgb = _core.paint_field(self.angle, self.coherence, self._options["step"], checked.tile())
        if not key:
            return rgb
        from edgefold._draw.keys import with_angle_key  # which loads Pillow

        return with_angle_key(rgb)

    def _votes(self, weights: Weights, alpha: float) -> _core.Ballot:
        least = None
        if summary.check_alpha(alpha) < 1:
            options = _core.OrientationOptions(**self._options)
            least = _core.least_coherence(options, self._independence, alpha)
        return ballot(self.coherence, self.energy, weights, least, self._support)
