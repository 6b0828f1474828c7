"""Which transfer curve an image is measured under."""

from edgefold import _core
from edgefold._edges.results import Edges
from edgefold._io import curves
from edgefold._io.curves import Curve, Encoding
from edgefold._io.images import Source


def check_transfer(option: str | None) -> None:
    if option is not None and option != "auto":
        curves.named(option)


def with_option(source: Source, option: str | None) -> Source:
    """Apply the caller's `transfer`. "auto" treats an array as a file that declares nothing."""
    if option == "auto" and source.picture is None:
        return source.under(curves.undeclared(source.pixels, white=None))
    if option is None or option == "auto":
        return source
    return source.under(Encoding(curves.named(option), "given", source.encoding.white))


def curve_shown(source: Source, edges: Edges) -> Curve | None:
    """Return linear or sRGB, if these edges of the source are clean enough to tell."""
    sites = edges.x, edges.y, edges.direction, edges.blur, edges.contrast, edges.curvature
    name = _core.which_curve(source.read().tile(), source.white(), *sites)
    return Curve(name) if name else None
