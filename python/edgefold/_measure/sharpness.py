"""``sharpness``: the blur of an image's steepest edges."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from edgefold import _core
from edgefold._edges.detect import settled_source
from edgefold._edges.manifolds import edge_manifold
from edgefold._io.images import ImageLike
from edgefold._run import checks


@dataclass(frozen=True)
class Sharpness:
    """How blurred an image's sharp edges are.

    Attributes
    ----------
    blur
        Sigma in px of the Gaussian before the pixel's aperture. NaN if there are no edges.
    points
        How many edge points the figure rests on.
    transfer, transfer_reason
        The curve that it was measured under, and why, as for `Edges`.
    """

    blur: float
    points: int
    transfer: str = "linear"
    transfer_reason: str = "assumed"

    @property
    def mtf50(self) -> float:
        """Cycles per px at which that Gaussian and a square pixel pass half the contrast."""
        return _core.mtf50(self.blur)

    def __repr__(self) -> str:
        if not self.points:
            return "Sharpness(no edges)"
        return f"Sharpness(blur={self.blur:.3g} px, mtf50={self.mtf50:.3g}, points={self.points})"


def sharpness(
    image: ImageLike,
    *,
    transfer: str | None = None,
    mask: ArrayLike | None = None,
    threads: int | None = None,
) -> Sharpness:
    """Measure how blurred an image is, in pixels, whatever its content or contrast.

    The steepest edges of its luma vote, each by how well a lone step fits it, so a sharp subject
    before a soft background is sharp. The image is halved until they fit the detector's window.

    Parameters
    ----------
    image, transfer, mask, threads
        As for ``detect``. A mask confines the measurement to a region.

    Examples
    --------
    >>> import math
    >>> row = np.array([math.erf(x / (2 * math.sqrt(2))) for x in range(-32, 32)])
    >>> round(sharpness(np.tile(row, (64, 1))).blur, 1)
    2.0
    >>> sharpness(np.zeros((64, 64)))
    Sharpness(no edges)
    """
    request = checks.thread_request(threads)
    source = settled_source(image, transfer, mask)
    curve, reason = source.encoding.curve, source.encoding.reason
    found = _core.sharpness(
        source.read().tile(), edge_manifold(), curve.transfer(source.white()), request
    )
    return Sharpness(*found, curve.name, reason)
