"""``Manifold`` and the result of projecting on it."""

import functools
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefold import _core
from edgefold._io.images import ImageLike, as_image
from edgefold._manifold import pictures, storage
from edgefold._manifold.data import STEP_LABELS, ManifoldData
from edgefold._manifold.matches import Matches
from edgefold._manifold.training import Options, train
from edgefold._run import checks
from edgefold._run.patches import Window, as_patches, as_rows, as_window, less_offsets
from edgefold._run.results import ReadOnly, cached_property
from edgefold.models import Model

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SAMPLES_PER_CELL, LEAST_SAMPLES = 200, 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Projection(ReadOnly):
    """Where patches lie on a manifold, as read-only arrays with one entry a patch.

    A patch with NaN or inf in its window has cell -1, and NaN elsewhere.

    Attributes
    ----------
    cell
        The index of the patch's cell.
    coordinates
        Its place along each of the cell's components, in the last axis.
    distance
        The norm of the patch less its reconstruction, in the patch's units.
    parameters
        An array for each of the manifold's labels, by name. They are NaN for a flat patch if the
        manifold normalises.
    """

    cell: NDArray[np.int32]
    coordinates: NDArray[np.float32]
    distance: NDArray[np.float32]
    parameters: Mapping[str, NDArray[np.floating[Any]]]

    def __post_init__(self) -> None:
        super().__post_init__()
        for array in self.parameters.values():
            array.setflags(write=False)

    def __len__(self) -> int:
        return len(self.cell)

    def __repr__(self) -> str:
        names = f": {', '.join(self.parameters)}" if self.parameters else ""
        return f"<Projection of {' x '.join(map(str, self.cell.shape))} patches{names}>"


class Manifold:
    """A family of patches, as cells that each have a centre and a few principal components.

    This is the local PCA of Huggins and Zucker, "Representing Edge Models via Local Principal
    Component Analysis". Make one with `fit`, `from_model`, `load` or `builtin`. It is immutable,
    and pickles.
    """

    def __init__(self, data: ManifoldData) -> None:
        if not isinstance(data, ManifoldData):
            raise TypeError("make a Manifold with Manifold.fit, .from_model, .load or .builtin")
        self._data = data
        self._core = data.to_core()

    @classmethod
    def fit(
        cls,
        patches: ArrayLike,
        *,
        cells: int = 64,
        components: int | None = None,
        max_error: float | None = None,
        parameters: Mapping[str, ArrayLike] | None = None,
        periods: Mapping[str, float] | None = None,
        window: ArrayLike | None = None,
        normalize: bool = False,
        lookup: str = "centre",
        seed: int = 0,
        threads: int | None = None,
    ) -> "Manifold":
        """Learn a manifold from examples. A terminal shows the progress, and Ctrl-C stops it.

        Parameters
        ----------
        patches
            (n, h, w), or (n, pixels) in the row-major order of `window`. All must be finite.
        cells
            How many pieces the manifold has. With labels, allow 100 patches for each.
        components
            Principal components of a cell, up to 64: 3 by default, and 0 for vector quantisation.
        max_error
            Give each cell the fewest components that keep its RMS error within this share of its
            patches' RMS norm. `components` is then the most, and 16 by default.
        parameters
            Labels by name, one value a patch. `project` estimates them for other patches.
        periods
            The period of each label that has one, such as 2 pi for a direction.
        window
            A 2-D bool footprint of the pixels that count. By default, all of (h, w).
        normalize
            Take out each patch's mean and norm, so that offset and gain do not matter. Flat patches
            are then left out. Without it, the largest value must be from 1e-12 to 1e12.
        lookup
            A patch goes to the cell with the nearest "centre", or the least "error".
        seed
            Chooses the first centres. The result does not depend on `threads`.
        threads
            By default, OpenMP's setting.
        """
        options = Options(cells, components, max_error, normalize, lookup, seed)
        array = as_patches(patches)
        if window is None and array.ndim == 3:
            window = np.ones(array.shape[1:], bool)
        footprint = None if window is None else as_window(window)
        if normalize:
            array = less_offsets(array, footprint)[0]
        pixels = array.shape[1] if footprint is None else int(footprint.sum())
        rows, team = as_rows(array, footprint, pixels), checks.thread_request(threads)
        labels = {} if parameters is None else parameters
        return cls(train(rows, footprint, labels, periods or {}, options, team))

    @classmethod
    def from_model(
        cls,
        model: Model,
        *,
        cells: int | None = None,
        components: int | None = None,
        max_error: float | None = None,
        samples: int | None = None,
        noise: float = 0,
        normalize: bool | None = None,
        lookup: str | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> "Manifold":
        """Learn the manifold of a model, labelled with the parameters that vary.

        Parameters
        ----------
        model
            One of ``ef.models``, or your own ``ef.models.Model``.
        cells, components, normalize, lookup
            As in `fit`, but the model chooses the defaults: a component for each parameter that
            varies, and more cells for more parameters.
        max_error, seed, threads
            As in `fit`.
        samples
            How many patches to draw. By default 200 a cell, and at least 10,000.
        noise
            Sigma of the noise to add to them, in the model's units. Charts then suit such images.
        """
        if not isinstance(model, Model):
            raise TypeError(f"model must be an instance of ef.models.Model, got {model!r}")
        options = Options(
            model.cells if cells is None else cells,
            model.components if components is None and max_error is None else components,
            max_error,
            model.normalize if normalize is None else normalize,
            model.lookup if lookup is None else lookup,
            seed,
        )
        if samples is None:
            samples = max(LEAST_SAMPLES, SAMPLES_PER_CELL * options.cells)
        samples = checks.whole_number("samples", samples, 1)
        noise, team = checks.amount("noise", noise) or 0.0, checks.thread_request(threads)
        rows, labels = model.sample(samples, noise=noise, seed=seed)
        first_cells = model._first_cells(labels, options.cells)
        data = train(rows, model.window, labels, model.periods, options, team, first_cells)
        return cls(replace(data, options={**data.options, "samples": samples, "noise": noise}))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Manifold":
        """Read what `save` wrote, in this release or an earlier one.

        Raises ValueError for a file that is damaged, foreign, or of a later format.
        """
        try:
            return cls(storage.read(path))
        except ValueError as error:
            raise ValueError(f"cannot load {os.fspath(path)}: {error}") from error

    @classmethod
    def builtin(cls, name: str) -> "Manifold":
        """That of `detect` ("edges") or `ridges`, or one of overlapping steps for `denoise`."""
        if not isinstance(name, str) or name not in storage.SHIPPED:
            *others, last = map(repr, storage.SHIPPED)
            raise ValueError(
                f"the built-in manifolds are {', '.join(others)} and {last}, got {name!r}"
            )
        return cls.load(storage.SHIPPED[name])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an ``.npz`` file to exactly `path`, whole or not at all."""
        storage.write(path, self._data)

    def project(self, patches: ArrayLike, *, threads: int | None = None) -> Projection:
        """Find each patch's nearest point on the manifold, and the parameters there.

        `patches` is (n, h, w) or (n, pixels), as in `fit`.
        """
        rows, _ = self._rows(as_patches(patches))
        *found, values = self._core.project(rows, checks.thread_request(threads))
        cell, coordinates, distance = (np.asarray(array) for array in found)
        parameters = dict(zip(self.parameter_names, values.T.copy(), strict=True))
        return Projection(cell, coordinates, distance, parameters)

    def scan(
        self, image: ImageLike, *, mask: ArrayLike | None = None, threads: int | None = None
    ) -> Projection:
        """`project` the window at every pixel. Results are (H, W) planes.

        Pixel (y, x) is the window's ``(h // 2, w // 2)``. Where it leaves the image or meets
        missing data, the cell is -1 and the rest NaN. Colour is taken as luma.
        """
        window, team = self._window_for("scan"), checks.thread_request(threads)
        *found, values = _core.scan(as_image(image, mask).tile(), self._core, window, team)
        cell, coordinates, distance = (np.asarray(array) for array in found)
        parameters = dict(zip(self.parameter_names, values, strict=True))
        return Projection(cell, coordinates, distance, parameters)

    def find(
        self,
        image: ImageLike,
        *,
        min_score: float = 6,
        noise: float | None = None,
        mask: ArrayLike | None = None,
        threads: int | None = None,
    ) -> Matches:
        """List every occurrence of the feature once, with the highest score first.

        A window that leaves the image or meets missing data finds nothing. Colour is taken as luma.

        Parameters
        ----------
        min_score
            In standard deviations of the noise. Noise alone seldom reaches 6 in a megapixel.
        noise
            Sigma of the pixel noise, in the image's units. By default it is estimated.
        """
        if (least := checks.amount("min_score", min_score)) is None:
            raise TypeError("min_score must be a number, got None")
        sigma, team = checks.amount("noise", noise), checks.thread_request(threads)
        finder, checked = self._finder, as_image(image, mask)
        x, y, amplitude, score, *values = finder.find(checked.tile(), least, sigma, team)
        parameters = dict(zip(self.parameter_names, values, strict=True))
        return Matches(
            x.astype(np.intp), y.astype(np.intp), amplitude, score, parameters, checked.shape
        )

    def reconstruct(
        self, patches: ArrayLike, *, threads: int | None = None
    ) -> NDArray[np.floating[Any]]:
        """Each patch's nearest point on the manifold, in the shape and units of `patches`.

        Pixels outside the window stay as they are. A patch with NaN or inf inside becomes NaN.
        """
        array = as_patches(patches)
        rows, offsets = self._rows(array)
        rebuilt = self._core.reconstruct(rows, checks.thread_request(threads))
        rebuilt = rebuilt.astype(np.result_type(array, np.float32), copy=False)
        rebuilt += offsets
        if array.ndim == 2:
            return rebuilt
        whole = array.astype(rebuilt.dtype)
        whole[:, self.window] = rebuilt
        return whole

    def plot_filters(self, *, cells: ArrayLike | None = None) -> "Figure":
        """A sheet of filters: a row of centres, and a row below it for each component.

        `cells` lists those to show; by default up to 16, spread along the first label. The figure
        has ``savefig``. This needs a window, and ``pip install edgefold[plot]``.
        """
        return pictures.filters(self._data, cells)

    def plot_embedding(self, patches: ArrayLike | None = None) -> "Figure":
        """The centres and their first components, in the three directions that vary most.

        `patches` are drawn as dots among them. This needs ``pip install edgefold[plot]``.
        """
        rows = self.centres[:0] if patches is None else as_patches(patches)
        return pictures.embedding(self._data, self._rows(rows)[0])

    @property
    def cells(self) -> int:
        """The number of cells."""
        return len(self.centres)

    @property
    def components(self) -> int:
        """The most components that a cell may have."""
        return int(self.axes.shape[1])

    @property
    def dimensions(self) -> NDArray[np.intp]:
        """How many components each cell uses."""
        return np.asarray(self.axes.any(axis=2).sum(axis=1))

    @property
    def centres(self) -> NDArray[np.float32]:
        """(cells, pixels)."""
        return self._data.centres

    @property
    def axes(self) -> NDArray[np.float32]:
        """(cells, components, pixels): orthonormal within a cell, and zero where unused."""
        return self._data.axes

    @property
    def window(self) -> Window | None:
        """The footprint of a patch, or None if it was fitted to plain rows."""
        return self._data.window

    @property
    def normalize(self) -> bool:
        """Whether patches lose their mean and norm before they are projected."""
        return self._data.normalize

    @property
    def lookup(self) -> str:
        """How a patch finds its cell: "centre" or "error"."""
        return self._data.lookup

    @property
    def parameter_names(self) -> tuple[str, ...]:
        """The labels that `project` estimates."""
        return self._data.names

    @property
    def periods(self) -> dict[str, float]:
        """The period of each label that has one."""
        pairs = zip(self.parameter_names, self._data.periods.tolist(), strict=True)
        return {name: period for name, period in pairs if period}

    @property
    def options(self) -> dict[str, Any]:
        """The options that it was trained with, as keywords of `fit` or `from_model`."""
        return dict(self._data.options)

    @functools.cached_property
    def _for_detect(self) -> _core.EdgeManifold | _core.OwnSteps:
        """A whole detector's tables, or steps that follow the built-in ones."""
        if self._data.detector is not None:
            return _core.EdgeManifold(self._data.detector)
        assert self.window is not None
        names = self.parameter_names
        labels = [names.index(name) if name in names else -1 for name in STEP_LABELS]
        return _core.OwnSteps(self._core, self.window, labels)

    @cached_property
    def _finder(self) -> _core.Finder:
        known = self._data.norms, self._data.bounds
        norms, bounds = (np.empty((0, 0)) if array is None else array for array in known)
        return _core.Finder(self._core, self._window_for("find"), norms, bounds)

    def _window_for(self, call: str) -> Window:
        if self.window is None:
            raise ValueError(
                f"{call} needs a manifold with a window; give `window` to Manifold.fit"
            )
        return self.window

    def _rows(self, patches: NDArray[Any]) -> tuple[NDArray[np.float32], NDArray[Any]]:
        """What the core takes, and the offsets that were taken out of it."""
        offsets = np.zeros((), np.float32)
        if self.normalize:
            patches, offsets = less_offsets(patches, self.window)
        return as_rows(patches, self.window, self.centres.shape[1]), offsets

    def __reduce__(self) -> tuple[Any, ...]:
        return Manifold, (self._data,)

    def __repr__(self) -> str:
        names = f": {', '.join(self.parameter_names)}" if self.parameter_names else ""
        size = f"{self.cells} cells x {self.components} components"
        return f"<Manifold of {size} on {self.centres.shape[1]} px{names}>"
