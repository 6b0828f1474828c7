"""The real cells of the detector's manifold, and the network that is their chart.

Each cell has a local PCA. Its first components are those of the lone steps that fall in it, and the
rest those of what the steps leave of its examples. The filters that follow the steps' are mixtures
of all of them, learnt together with the chart. The layouts are in cpp/src/edges/fit/tables.hpp.
"""

import numpy as np
import torch
from torch import Tensor

from edgefold import _core
from training import clean_steps
from training.examples import Examples
from training.optimiser import Optimiser
from training.world import Array

LAYOUT = _core.real_cell_layout
CELLS = LAYOUT["angles"] * LAYOUT["offsets"] * (len(LAYOUT["width_bounds"]) + 1)
STEP_FILTERS = 1 + clean_steps.COMPONENTS
COMPONENTS = 28  # of each cell, that its filters may mix
PAIRS_PER_STEP = 1024
LARGEST_WEIGHT = 63  # of the first layer
LEARNING_RATE = 0.005
RIDGE = 0.1

# The network's outputs times these are the kernel's, so that all learn at a like pace.
OUTPUT_UNITS = np.float32([0.3, 0.2, 0.6, 0.6, 1.4, 0.1, 2])
OUTPUT_ORIGINS = np.float32([0, 0, 0, 0, -3.3, 0, 3])
# A position's error has heavy tails. With this sigma for its mean size, about 95% lie within two.
SIGMA_OVER_MEAN = 1.65
# Errors count in proportion to their expected size to this power. Clear edges then matter more than
# hopeless ones, but not to the exclusion of those.
EMPHASIS = -0.6


def cell_of(tangent: Array, offset: Array, width: Array) -> Array:
    """From the figures of a peak."""
    angle, place = (
        np.clip(share * bins, 0, bins - 1).astype(np.intp)
        for share, bins in ((tangent, LAYOUT["angles"]), (offset + 0.5, LAYOUT["offsets"]))
    )
    bounds = LAYOUT["width_bounds"]
    return (angle * LAYOUT["offsets"] + place) * (len(bounds) + 1) + np.searchsorted(bounds, width)


def _unit(rows: Array) -> Array:
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True).clip(1e-12)


def _components(rows: Array, count: int) -> Array:
    return np.linalg.eigh(np.float64(rows.T @ rows))[1].T[::-1][:count]


def _turned_toward(basis: Array, target: Array) -> Array:
    """The orthonormal basis of the same span that is nearest, so that one chart suits all cells."""
    left, _, right = np.linalg.svd(target @ basis.T)
    return left @ right @ basis


def local_pca(rng: np.random.Generator, patches: Array, cells: Array) -> Array:
    """(cells, components, pixels), orthonormal in each cell."""
    steps = clean_steps.draw_parameters(rng, 1000 * CELLS)
    rendered = _unit(clean_steps.render(steps))
    angle, position, width, _ = (steps + rng.normal(size=steps.shape) * [0.02, 0.03, 0.1, 0]).T
    step_cells = cell_of(np.tan(angle), position / np.cos(angle), width)
    bases = []
    for cell in range(CELLS):
        own, parameters = rendered[step_cells == cell], steps[step_cells == cell]
        span = _components(own, STEP_FILTERS)
        slopes = (parameters - parameters.mean(axis=0)).T @ own
        span = _turned_toward(
            span, _unit(np.vstack([own.mean(axis=0), slopes])) * [[9], [1], [1], [1], [1]]
        )
        examples = patches[np.flatnonzero(cells == cell)[:20_000]]
        rest = _components(examples - examples @ span.T @ span, COMPONENTS - STEP_FILTERS)
        bases.append(np.vstack([span, rest]))
    typical = bases[cell_of(*np.float32([0.4, 0.1, 1]))][STEP_FILTERS:].copy()
    for basis in bases:
        basis[STEP_FILTERS:] = _turned_toward(basis[STEP_FILTERS:], typical)
    return np.float32(bases)


def _figures(examples: Examples, norm: Array, coordinates: Array) -> Array:
    """RealCells::Input, from kTangent on."""
    leftover = np.maximum(1 - (coordinates[:, :STEP_FILTERS] ** 2).sum(axis=1), 0)
    geometry = [
        examples["tangent"],
        examples["offset"],
        examples["shift"],
        examples["width"] ** 0.5,
    ]
    slope, flanks = examples["slope"] / norm, examples["flanks"] / norm[:, None]
    return np.column_stack([*geometry, slope.clip(0, 1), leftover**0.25, flanks.clip(-0.5, 0.5)])


def _targets(examples: Examples) -> dict[str, Array]:
    """What the outputs should be. A peak without a true edge should stay as it is."""
    known, peak_angle = examples["has_truth"] > 0, np.arctan(examples["tangent"])
    with np.errstate(invalid="ignore", divide="ignore"):
        changes = {
            "distance": examples["true_distance"],
            "angle": examples["true_angle"] - peak_angle,
            "width": np.log2(examples["true_width"] / examples["width"]),
            "contrast": np.log2(examples["true_contrast"] / examples["contrast"]),
            "curvature": examples["true_curvature"].clip(-0.35, 0.35),
        }
    targets = {name: np.where(known, values, 0) for name, values in changes.items()}
    normal = examples["normal"].reshape(-1, 2, 2).mean(axis=1).repeat(2, axis=0)
    return targets | {
        "cosine": np.cos(peak_angle + targets["angle"]),
        "known": known,
        "is_real": examples["is_real"],
        "truth_weight": examples["truth_weight"] * np.where(known, 1, 0.15),
        "steadiness_weight": examples["steadiness_weight"],
        # Across the edge of the pair: the peak's place, and how far a unit of shift moves it.
        "place": (examples["place"] * normal).sum(axis=1),
        "lever": (examples["u"] * normal).sum(axis=1),
    }


class Chart(torch.nn.Module):
    """The cells' mixtures of components, and the network."""

    def __init__(self, fixed: Array) -> None:
        super().__init__()
        learnt, hidden = LAYOUT["filters"] - STEP_FILTERS, LAYOUT["hidden"]
        # The figures say much the same as the first coordinates; what matters is how they differ.
        spread = fixed.std(axis=0)
        variances, axes = np.linalg.eigh(np.corrcoef(fixed[:100_000].T))
        whitening = axes / np.sqrt(variances + RIDGE) @ axes.T / spread[:, None]
        self.mean, self.whitening = (
            torch.tensor(fixed.mean(axis=0)),
            torch.tensor(whitening).float(),
        )
        # Each cell's mixtures are small changes to those of all, so that neighbouring cells agree.
        self.shared = torch.nn.Parameter(0.3 * torch.eye(COMPONENTS)[STEP_FILTERS:][:learnt])
        self.changes = torch.nn.Parameter(torch.zeros(CELLS, learnt * COMPONENTS))
        sizes = learnt + fixed.shape[1], *hidden, len(OUTPUT_UNITS)
        self.layers = torch.nn.ModuleList(map(torch.nn.Linear, sizes[:-1], sizes[1:]))
        self.layers[-1].weight.data *= 0.1

    def mixtures(self) -> Tensor:
        """Of each cell's components, into its learnt filters."""
        return 16 * (self.shared.ravel() + 0.15 * self.changes)

    def forward(self, cells: Tensor, coordinates: Tensor, figures: Tensor) -> Tensor:
        """RealCells::Output, one to a row."""
        mixtures = self.mixtures().index_select(0, cells).view(len(cells), -1, COMPONENTS)
        learnt = (mixtures * coordinates[:, None]).sum(dim=2)
        fixed = (
            torch.cat([coordinates[:, :STEP_FILTERS], figures], 1) - self.mean
        ) @ self.whitening
        first, second, last = self.layers
        outputs = last(second(first(torch.cat([learnt, fixed], 1)).relu()).relu())
        return (outputs * torch.tensor(OUTPUT_UNITS) + torch.tensor(OUTPUT_ORIGINS)).T.contiguous()

    def arrays(self, bases: Array) -> dict[str, Array]:
        """For the manifold's file, with every scale folded into the layers."""
        learnt = self.mixtures().detach().numpy().reshape(CELLS, -1, COMPONENTS) @ bases
        norms = np.linalg.norm(learnt, axis=2).max(axis=0)
        first, second, last = (
            np.vstack([layer.weight.detach().numpy().T, layer.bias.detach().numpy()])
            for layer in self.layers
        )
        of_learnt, of_fixed = first[: len(norms)] * norms[:, None], first[len(norms) : -1]
        of_fixed = self.whitening.numpy() @ of_fixed
        bias = first[-1] - self.mean.numpy() @ of_fixed
        first = np.vstack([of_fixed[:STEP_FILTERS], of_learnt, of_fixed[STEP_FILTERS:], bias])
        # A rectified unit's scale is free, so it can keep its weights within the kernel's integers.
        excess = np.maximum(abs(first[:-1]).max(axis=0) / LARGEST_WEIGHT, 1)
        second[:-1] *= excess[:, None]
        last = last * OUTPUT_UNITS
        last[-1] += OUTPUT_ORIGINS
        last[-1, 4] += np.log2(SIGMA_OVER_MEAN)
        return {
            "real_filters": np.concatenate([bases[:, :STEP_FILTERS], learnt / norms[:, None]], 1),
            "first_layer": first / excess,
            "second_layer": second,
            "last_layer": last,
        }


def _loss(outputs: Tensor, target: dict[str, Tensor]) -> Tensor:
    shift, angle, width, contrast, doubt, curvature, reality = outputs
    position = (shift * target["cosine"] - target["distance"]).abs()
    errors = position + 0.6 * (angle - target["angle"]).abs()
    errors += 0.22 * (width - target["width"]).abs()
    errors += 0.15 * (contrast - target["contrast"]).abs()
    errors += (curvature - target["curvature"]).square()  # its median would always be 0
    expected = doubt.exp2()
    emphasis = (10 * expected.detach().clamp(0.008, 0.7)) ** EMPHASIS

    # The root makes this the typical gap, which a few hopeless pairs cannot outweigh.
    gap = (target["place"] + shift * target["lever"]).view(-1, 2).diff().abs()[:, 0]
    steadiness = (target["steadiness_weight"] * emphasis.clamp(max=1.8))[::2] * (gap + 0.01).sqrt()
    honesty = target["known"] * (expected.log() + position.detach() / expected)
    artefacts = torch.nn.functional.binary_cross_entropy_with_logits(reality, target["is_real"])
    accuracy = target["truth_weight"] * emphasis * errors
    return accuracy.mean() + 0.32 * steadiness.mean() + 0.02 * honesty.mean() + 0.12 * artefacts


def train(examples: Examples, steps: int, seed: int) -> dict[str, Array]:
    """Their arrays in the manifold's file."""
    torch.manual_seed(seed)
    norm, patches = np.linalg.norm(examples["patch"], axis=1), _unit(examples["patch"])
    cells = cell_of(examples["tangent"], examples["offset"], examples["width"])
    bases = local_pca(np.random.default_rng(seed), patches, cells)
    coordinates = np.empty((len(cells), COMPONENTS), np.float32)
    for cell, basis in enumerate(bases):
        coordinates[cells == cell] = patches[cells == cell] @ basis.T
    figures, targets = _figures(examples, norm, coordinates), _targets(examples)

    columns = [cells[:, None], coordinates, figures, np.column_stack(list(targets.values()))]
    table = torch.tensor(np.hstack(columns, dtype=np.float32)).view(len(cells) // 2, -1)
    chart = Chart(np.hstack([coordinates[:, :STEP_FILTERS], figures], dtype=np.float32))
    optimiser = Optimiser(chart.parameters(), LEARNING_RATE, steps)
    for _ in range(steps):
        batch = table[torch.randint(len(table), (PAIRS_PER_STEP,))].view(2 * PAIRS_PER_STEP, -1)
        cell, *inputs, wanted = batch.split([column.shape[1] for column in columns], dim=1)
        outputs = chart(cell[:, 0].long(), *inputs)
        chart.zero_grad()
        _loss(outputs, dict(zip(targets, wanted.T.contiguous(), strict=True))).backward()
        optimiser.step()
    return {
        name: np.ascontiguousarray(array, np.float32) for name, array in chart.arrays(bases).items()
    }
