"""What the real kernels make of an image, decoded and put together from its blocks."""

from collections import defaultdict
from types import SimpleNamespace

import numpy as np

from edgefold import _core
from edgefold._edges.search import step_manifold

# fmt: off
CANDIDATE = [
    "pixel", "steep", "sign", "noise", "level", "unit", "mix0", "mix1", "mix2",
    "shift", "angle", "width", "curvature",
    "contrast", "residual", "trust", "shift_std", "curvature_std", "shift_slope", "angle_slope",
    "cell", "centre", "strength", "dot0", "dot1", "dot2", "dot3", "leftover", "inflation", "chosen",
    "peak_shift", "peak_angle", "peak_width", "peak_contrast", "significance",
    "flanked", "pair_trust", "pair_std",
]
POINT = np.dtype([
    ("x", "i4"), ("y", "i4"), ("direction", "f4"), ("width", "f4"), ("contrast", "f4"),
    ("position_std", "u2"), ("misfit", "u2"), ("curvature", "i2"), ("curvature_std", "u2"),
    ("direction_slope", "i2"), ("shift_slope", "i2"),
])
# fmt: on
INDEX, SILENT = 2**25 - 1, 2**30


def records(table):
    rows = zip(*(values.tolist() for values in table.values()), strict=True)
    return [SimpleNamespace(**dict(zip(table, row, strict=True))) for row in rows]


def _joined(tables):
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def _candidates(columns, block, stride):
    table = dict(zip(CANDIDATE, columns, strict=True))
    row, column = np.divmod(table.pop("pixel").view("i4"), stride)
    cell = table["cell"].view("i4")
    with np.errstate(all="ignore"):  # a column holds anything until its stage
        for name in ("strength", "dot0", "dot1", "dot2", "dot3", "leftover"):
            table[name] = table[name] * table["unit"] ** (2 if name == "leftover" else 1)
    return table | dict(row=row + block.top, column=column + block.left, cell=cell)


def _points(raw, block):
    def magnitude(bits):
        return 2.0 ** (bits // 2048 - 20.0) * (1 + bits % 2048 / 2048)

    index = np.arange(block.first, block.first + block.count)
    points, keys = np.frombuffer(raw.points, POINT)[index], raw.keys[index]
    return {name: points[name] for name in ("direction", "width", "contrast")} | dict(
        index=index,
        x=points["x"] / 2**15,
        y=points["y"] / 2**15,
        column=(keys >> 6 & 1023) - 2 + block.left,
        row=(keys >> 16 & 511) - 2 + block.top,
        heading=keys & 31,
        steep=points["direction_slope"] & 1,
        strength=keys >> 25 & 63,
        moved=keys < 0,
        position_std=magnitude(points["position_std"]),
        residual=magnitude(points["misfit"]) * points["contrast"],
        curvature=points["curvature"] / 2**15,
        curvature_std=magnitude(points["curvature_std"]),
        direction_slope=(points["direction_slope"] & ~1) / 2**9,
        shift_slope=points["shift_slope"] / 2**9,
        luma=raw.lumas[index] if len(raw.lumas) else np.ones(block.count),
    )


def run(image, noise, contrast, srgb_white=0, origin=(0, 0)):
    """The thresholds are normalised. `origin` shifts the cuts between blocks."""
    tile = _core.Tile(image, None, *origin)
    statistics = _core.measure_statistics(tile, opponents=True)
    raw = _core.edge_stages(tile, statistics, step_manifold(), noise, contrast, srgb_white)
    raw = SimpleNamespace(**raw)
    blocks = [SimpleNamespace(**block) for block in raw.blocks]
    pixels, smooth = np.empty((2, *image.shape[:2], len(blocks[0].pixels)))
    tables = defaultdict(list)
    for block in blocks:
        height, width = block.pixels[0].shape
        area = np.s_[block.top : block.top + height, block.left : block.left + width]
        pixels[area], smooth[area] = np.dstack(block.pixels), np.dstack(block.smooth)
        for stage, columns in block.batches:
            tables[stage].append(_candidates(columns, block, raw.stride))
        tables["settled"].append(_points(raw, block))
    return SimpleNamespace(
        **{stage: _joined(parts) for stage, parts in tables.items()},
        raw=raw,
        pixels=pixels,
        smooth=smooth,
        statistics=statistics,
        codes=srgb_white * statistics.gain,
    )
