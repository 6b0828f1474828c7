"""The result of measuring orientation in a volume."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefold._orientation.votes import Weights, ballot
from edgefold._run.results import ReadOnly

# Below this a block is a sheet, in which any direction would do.
_LEAST_COHERENCE = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class Dominant3D(ReadOnly):
    """How a volume's directions are distributed. All but `share` are NaN when no block counts.

    Attributes
    ----------
    tensor
        The orientation tensor: the 3 x 3 mean of v v^T, in the order x, y, z. Its trace is 1.
    vector
        The mean direction, which is the tensor's main axis. Its largest part is positive.
    order
        (3 l - 1) / 2 of the tensor's largest eigenvalue: 1 if all are parallel, 0 if isotropic.
    share
        The part of all blocks that counted.
    """

    tensor: NDArray[np.float64]
    vector: NDArray[np.float64]
    order: float
    share: float

    def __repr__(self) -> str:
        x, y, z = self.vector
        return f"<Dominant3D: ({x:.3f}, {y:.3f}, {z:.3f}), order {self.order:.3f}>"


@dataclass(frozen=True, eq=False, repr=False)
class Field3D(ReadOnly):
    """Local orientation in a volume, as read-only arrays with one sample for each block.

    Attributes
    ----------
    vector
        (D, H, W, 3): a unit vector along the fibre in the specimen, as (x, y, z), with y down the
        rows. Its sign means nothing. NaN where no scale has any gradient, and with ``step=1``
        on missing voxels.
    coherence
        How line-like the surroundings are, at the scale at which they are most so: 2 (l2 - l3) /
        (l1 + l2 + l3) of the structure tensor's eigenvalues, less what chance gives. It is 1 in and
        around a round fibre, and near 0 for a sheet or noise.
    energy
        The finest window's mean squared gradient, in (image units / voxel) squared.
    x, y, z
        The centres of the blocks along each axis, in voxels.
    volume_shape
        The volume's (depth, height, width).
    """

    vector: NDArray[np.float32]
    coherence: NDArray[np.float32]
    energy: NDArray[np.float32]
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    z: NDArray[np.float64]
    volume_shape: tuple[int, int, int]
    _options: Mapping[str, Any]

    def __repr__(self) -> str:
        depth, height, width = self.shape
        return f"<Field3D: {width} x {height} x {depth} samples>"

    @property
    def shape(self) -> tuple[int, int, int]:
        """``(len(z), len(y), len(x))``."""
        return len(self.z), len(self.y), len(self.x)

    @property
    def options(self) -> dict[str, Any]:
        """The options that made this field: ``ef.orientation3d(volume, **field.options)``."""
        return dict(self._options)

    def dominant(self, *, weights: Weights = "auto") -> Dominant3D:
        """The mean direction and the orientation tensor. `weights` is as for a ``Field``."""
        votes = ballot(self.coherence, self.energy, weights, _LEAST_COHERENCE)
        sums, counted = votes.scatter(self.vector)
        if counted == 0:
            return Dominant3D(np.full((3, 3), math.nan), np.full(3, math.nan), math.nan, 0.0)
        tensor = np.reshape(sums, (3, 3)) / sum(sums[::4])
        values, axes = np.linalg.eigh(tensor)
        vector = axes[:, -1] * np.sign(max(axes[:, -1], key=abs))
        order = float(np.clip((3 * values[-1] - 1) / 2, 0, 1))
        return Dominant3D(tensor, vector, order, counted / self.energy.size)

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """Columns by name, with a row for each block. The vector is `vx`, `vy` and `vz`."""
        z, y, x = np.meshgrid(self.z, self.y, self.x, indexing="ij")
        vx, vy, vz = self.vector.reshape(-1, 3).T
        columns: dict[str, NDArray[Any]] = {"x": x, "y": y, "z": z, "vx": vx, "vy": vy, "vz": vz}
        columns |= {"coherence": self.coherence, "energy": self.energy}
        return {name: values.reshape(-1) for name, values in columns.items()}
