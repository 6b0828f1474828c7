from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

version: str

# cpp/bindings/threads.cpp

def thread_count(requested: int, /) -> int: ...
def become_main_thread() -> None: ...
def stop_if_interrupted() -> None: ...

class Crew:
    @property
    def stopped(self) -> bool: ...
    def run(self, work: Callable[[], None]) -> None: ...
    def stop(self) -> None: ...

# cpp/bindings/image.cpp

instruction_sets: tuple[str, ...]

class Tile:
    def __init__(
        self,
        pixels: NDArray[Any],
        mask: NDArray[np.uint8] | None = None,
        top: int = 0,
        left: int = 0,
    ) -> None: ...

class Transfer:
    def __init__(self) -> None: ...
    @staticmethod
    def srgb(white: float, /) -> Transfer: ...
    @staticmethod
    def power(gamma: float, white: float, /) -> Transfer: ...
    @staticmethod
    def bt709(white: float, /) -> Transfer: ...
    @staticmethod
    def pq(white: float, /) -> Transfer: ...
    @staticmethod
    def hlg(white: float, /) -> Transfer: ...
    @staticmethod
    def sampled(light: Sequence[float], white: float, /) -> Transfer: ...
    def to_light(self, stored: NDArray[Any], /) -> NDArray[np.float64]: ...
    def to_stored(self, light: NDArray[Any], /) -> NDArray[np.float64]: ...

def which_curve(
    image: Tile,
    white: float,
    x: NDArray[np.float64],
    y: NDArray[np.float64],
    direction: NDArray[np.float32],
    blur: NDArray[np.float32],
    curvature: NDArray[np.float32],
    /,
) -> str: ...

class Statistics:
    offset: float
    gain: float
    noise: float
    range: float
    step: float
    independence: float
    def channel_noise(self) -> float: ...
    def dictate_noise(self, sigma: float, /) -> None: ...

class Lattice:
    tops: list[int]
    lefts: list[int]

class Sample:
    def add(self, tile: Tile, tops: list[int], lefts: list[int], opponents: bool, /) -> None: ...
    def merge(self, other: Sample, /) -> None: ...
    def is_enough(self) -> bool: ...
    def statistics(self, lattice: Lattice, /) -> Statistics: ...

cell_side: int

def sample_lattice(height: int, width: int, round: int, /) -> Lattice | None: ...
def measure_statistics(image: Tile, opponents: bool = False) -> Statistics: ...
def best_isa() -> int: ...
def active_isa() -> int: ...
def cap_isa(cap: int, /) -> None: ...

# cpp/bindings/manifold.cpp

class LocalPca:
    @property
    def centres(self) -> NDArray[np.float32]: ...
    @property
    def axes(self) -> NDArray[np.float32]: ...

def fit_local_pca(
    patches: NDArray[np.float32],
    cells: int,
    components: int,
    iterations: int,
    seed: int,
    threads: int,
    /,
) -> LocalPca: ...
def partition(
    manifold: LocalPca, patches: NDArray[np.float32], threads: int, /
) -> tuple[NDArray[np.int32], NDArray[np.float32]]: ...

class Lookup:
    nearest_centre: ClassVar[Lookup]
    least_error: ClassVar[Lookup]

def fit_cells(
    patches: NDArray[np.float32],
    cells: int,
    components: int,
    lookup: Lookup,
    first_cells: NDArray[np.int32],
    seed: int,
    threads: int,
    on_round: object,
    /,
) -> LocalPca: ...

class Manifold:
    def __init__(
        self,
        centres: NDArray[np.float32],
        axes: NDArray[np.float32],
        normalize: bool,
        lookup: Lookup,
        scales: NDArray[np.float64],
        charts: NDArray[np.float64],
        periods: NDArray[np.float64],
        starts: NDArray[np.float64],
        /,
    ) -> None: ...
    def project(
        self, patches: NDArray[np.float32], threads: int, /
    ) -> tuple[
        NDArray[np.int32], NDArray[np.float32], NDArray[np.float32], NDArray[np.float64]
    ]: ...
    def reconstruct(self, patches: NDArray[np.float32], threads: int, /) -> NDArray[np.float32]: ...

def normalize_patches(patches: NDArray[np.float32], /) -> NDArray[np.float32]: ...
def normal_cdf(z: NDArray[np.float64], /) -> NDArray[np.float64]: ...
def render_steps(
    steps: NDArray[np.float64], pixels: NDArray[np.float64], threads: int, /
) -> NDArray[np.float64]: ...
def monomials(coordinates: NDArray[np.float64], terms: int, /) -> NDArray[np.float64]: ...
def fit_chart(
    coordinates: NDArray[np.float64],
    parameters: NDArray[np.float64],
    weights: NDArray[np.float64],
    terms: int,
    /,
) -> NDArray[np.float64]: ...

# cpp/bindings/edges.cpp

def trace_contours(
    x: NDArray[np.float64],
    y: NDArray[np.float64],
    direction: NDArray[np.float32],
    blur: NDArray[np.float32],
    scale: int,
    threads: int,
    /,
) -> tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.bool_]]: ...
def draw_contours(
    x: NDArray[np.float64],
    y: NDArray[np.float64],
    indices: NDArray[np.int32],
    offsets: NDArray[np.int64],
    closed: NDArray[np.bool_],
    mask: NDArray[np.bool_],
    all_gaps: bool,
    /,
) -> None: ...

ridge_halo: int

def find_ridges(
    image: Tile,
    statistics: Statistics,
    bright: bool,
    dark: bool,
    widths: tuple[float, float],
    blur: float | None,
    min_contrast: float | None,
    transfer: Transfer,
    threads: int,
    bounds: Sequence[float],
    /,
) -> dict[str, Any]: ...
def trace_paths(
    x: NDArray[np.float64],
    y: NDArray[np.float64],
    angle: NDArray[np.float32],
    width: NDArray[np.float32],
    contrast: NDArray[np.float32],
    /,
) -> dict[str, Any]: ...

class EdgeManifold:
    def __init__(self, arrays: dict[str, NDArray[Any]]) -> None: ...

class OwnSteps:
    def __init__(
        self, manifold: Manifold, window: NDArray[np.bool_], labels: list[int]
    ) -> None: ...

class Detector:
    longest_side: ClassVar[int]
    halo: ClassVar[int]
    def bytes(self) -> int: ...
    def detect(
        self,
        tile: Tile,
        statistics: Statistics,
        manifold: EdgeManifold,
        min_contrast: float | None,
        scale: int,
        transfer: Transfer,
        threads: int,
        top_bottom_left_right: Sequence[float],
        own_steps: OwnSteps | None,
        /,
    ) -> dict[str, NDArray[Any]]: ...

# cpp/bindings/training.cpp
real_cell_layout: dict[str, Any]

def list_peaks(image: Tile, noise: float, floor: float, /) -> NDArray[np.float32]: ...

# cpp/bindings/orientation.cpp

class OrientationOptions:
    def __init__(
        self,
        method: str,
        window: int,
        levels: int,
        step: int,
        spacing: Sequence[float] | None = None,
    ) -> None: ...
    def halo(self) -> int: ...

most_reduction: float

def least_coherence(
    options: OrientationOptions, independence: float, alpha: float, /
) -> list[float]: ...
def measure_orientation(
    tile: Tile, statistics: Statistics, options: OrientationOptions, threads: int, /
) -> tuple[NDArray[np.float32], NDArray[np.uint8]]: ...
def dominance(coherence: NDArray[np.float32], /) -> NDArray[np.float32]: ...
def p_value(
    coherence: NDArray[np.float32],
    support: NDArray[np.uint8],
    options: OrientationOptions,
    independence: float,
    /,
) -> NDArray[np.float32]: ...

# cpp/bindings/volume.cpp

class VolumeOptions:
    def __init__(
        self, window: int, levels: int, step: int, spacing: Sequence[float] | None
    ) -> None: ...
    def halo(self) -> list[int]: ...

def volume_statistics(slice_at: Callable[[int], Tile], size: Sequence[int], /) -> Statistics: ...
def measure_volume(
    slice_at: Callable[[int], Tile],
    start: Sequence[int],
    size: Sequence[int],
    may_miss: bool,
    statistics: Statistics,
    options: VolumeOptions,
    threads: int,
    first_cell: Sequence[int],
    /,
    *arrays: NDArray[np.float32],
) -> None: ...

# cpp/bindings/output.cpp

def format_csv(columns: list[tuple[NDArray[Any], int, bool]], rows: int) -> bytes: ...
def paint_backdrop(image: Tile, zoom: int, /) -> NDArray[np.uint8]: ...
def draw_edges(
    canvas: NDArray[np.uint8],
    x: NDArray[np.float64],
    y: NDArray[np.float64],
    direction: NDArray[np.float32],
    contrast: NDArray[np.float32],
    full_contrast: float,
    zoom: int,
) -> None: ...
def draw_segments(
    canvas: NDArray[np.uint8], ends: NDArray[np.float64], colours: NDArray[np.uint8], width: float
) -> None: ...
def find_corners(image: Tile, statistics: Statistics, threads: int, /) -> NDArray[np.float64]: ...
def find_segments(
    x: NDArray[np.float64],
    y: NDArray[np.float64],
    direction: NDArray[np.float32],
    blur: NDArray[np.float32],
    contrast: NDArray[np.float32],
    position_std: NDArray[np.float32],
    scale: int,
    pixel_size: float,
    min_length: float,
    threads: int,
) -> NDArray[np.float64]: ...
def min_contrast_of_segments(statistics: Statistics) -> float: ...
def refine_corners(
    image: Tile, statistics: Statistics, points: NDArray[np.float64], threads: int, /
) -> NDArray[np.float64]: ...

class Ballot:
    def __init__(
        self,
        coherence: NDArray[np.float32],
        energy: NDArray[np.float32],
        support: NDArray[np.uint8] | None,
        weights: NDArray[np.float32] | None,
        least_coherence: list[float],
        least_energy: float,
        full_strength: float,
        /,
    ) -> None: ...
    def votes(self) -> NDArray[np.float32]: ...
    def histogram(self, angle: NDArray[np.float32], bins: int, /) -> NDArray[np.float64]: ...
    def resultant(self, angle: NDArray[np.float32], /) -> list[float]: ...
    def resultants_by_label(
        self, angle: NDArray[np.float32], step: int, labels: Tile, /
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]: ...
    def scatter(self, vectors: NDArray[np.float32], /) -> tuple[list[float], float]: ...

def paint_field(
    angle: NDArray[np.float32], coherence: NDArray[np.float32], step: int, image: Tile, /
) -> NDArray[np.uint8]: ...

# `edges` is an Edges, `points` that or (n, 2), and a fit is the fields of its result, in order.
def fit_line(
    points: object, method: int, cutoff: float | None, upr: float | None, /
) -> tuple[Any, ...]: ...
def fit_circle(
    points: object, method: int, cutoff: float | None, upr: float | None, /
) -> tuple[Any, ...]: ...
def fit_ellipse(
    points: object, method: int, cutoff: float | None, upr: float | None, /
) -> tuple[Any, ...]: ...
def transformed(edges: object, mapping: object, /) -> dict[str, Any]: ...
def shapes(
    edges: object, threads: int, /
) -> list[tuple[int, tuple[Any, ...], NDArray[np.int32], float, float, float]]: ...
def caliper(
    edges: object,
    x0: float,
    y0: float,
    x1: float,
    y1: float,
    width: float,
    polarity: int,
    pick: int,
    /,
) -> list[tuple[float, float, int, float, float, float]]: ...
def sharpness(
    image: Tile, manifold: EdgeManifold, transfer: Transfer, threads: int, /
) -> tuple[float, int]: ...
def mtf50(blur: float, /) -> float: ...

class NoiseProfile:
    turned: bool
    sigma: float
    def with_white_noise(self, sigma: float, /) -> NoiseProfile: ...

class NoiseSample:
    def add(self, tile: Tile, tops: list[int], lefts: list[int], may_turn: bool, /) -> None: ...
    def merge(self, other: NoiseSample, /) -> None: ...
    def is_enough(self) -> bool: ...
    def statistics(self, lattice: Lattice, /) -> NoiseProfile: ...

denoise_halo: int
filter_tile_step: int
fill_depth: int
smoothing_lengths: tuple[float, float]

def measure_profile(image: Tile, may_turn: bool, /) -> NoiseProfile: ...
def denoise(
    image: Tile,
    profile: NoiseProfile,
    shrinkage: NDArray[np.float32],
    banks: NDArray[np.float32],
    threads: int,
    copy: Tile,
    /,
) -> None: ...
def reconstruct(
    image: Tile,
    profile: NoiseProfile,
    manifold: Manifold,
    window: NDArray[np.bool_],
    threads: int,
    copy: Tile,
    /,
) -> None: ...
def smoothing_halo(length: float, /) -> int: ...
def smooth_along(
    image: Tile, statistics: Statistics, length: float, threads: int, copy: Tile, /
) -> None: ...

class Finder:
    def __init__(
        self,
        manifold: Manifold,
        window: NDArray[np.bool_],
        norms: NDArray[np.float64],
        bounds: NDArray[np.float64],
    ) -> None: ...
    def find(
        self, image: Tile, min_score: float, noise: float | None, threads: int
    ) -> NDArray[np.float64]: ...

def scan(
    image: Tile, manifold: Manifold, window: NDArray[np.bool_], threads: int
) -> tuple[NDArray[np.int32], NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]: ...
