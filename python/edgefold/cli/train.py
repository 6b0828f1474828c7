"""Build a manifold from a named model or a .npy file of patches."""

import argparse
import csv
import inspect
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import edgefold.models as models
from edgefold._manifold.manifold import Manifold
from edgefold._manifold.training import Options, check_periods
from edgefold._run.checks import thread_request
from edgefold.cli._errors import Exit, UsageError, describe, report

_MODELS = {name.lower(): getattr(models, name) for name in models.__all__ if name != "Model"}
_OPTIONS = ("cells", "components", "max_error", "normalize", "lookup", "seed")
_SHARED = (*_OPTIONS, "threads")
_FOR_MODELS, _FOR_PATCHES = ("set", "samples", "noise"), ("label", "period", "window")


class _InputError(Exception):
    """An input file is at fault, and not the call."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the source, the output and the options of `Manifold.fit` and `from_model`."""
    add = parser.add_argument
    add("source", metavar="SOURCE", help=f"{', '.join(_MODELS)}, or a .npy file of patches")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="the .npz file to write")
    add("--cells", type=int, metavar="N", help="pieces of the manifold")
    add("--components", type=int, metavar="N", help="principal components of a cell")
    add("--max-error", type=float, metavar="SHARE", help="choose components from this RMS error")
    add("--normalize", action=argparse.BooleanOptionalAction, help="ignore offset and gain")
    add("--lookup", choices=["centre", "error"], help="how a patch finds its cell")
    add("--seed", type=int, metavar="N", help="of the random choices (default 0)")
    add("--threads", type=int, metavar="N", help="default: all cores, or OMP_NUM_THREADS")

    add = parser.add_argument_group("for a model").add_argument
    add(
        "--set",
        action="append",
        metavar="NAME=LOW[:HIGH]",
        help="a parameter, in px or radians, or radius",
    )
    add("--samples", type=int, metavar="N", help="patches to draw")
    add("--noise", type=float, metavar="SIGMA", help="to add to them, at a contrast of 1")

    add = parser.add_argument_group("for patches").add_argument
    add("--label", action="append", metavar="NAME=FILE", help="a .npy with a value for each patch")
    add("--period", action="append", metavar="NAME=VALUE", help="of a periodic label")
    add("--window", metavar="FILE", help="a .npy of the 2-D bool footprint")


def run(arguments: argparse.Namespace) -> int:
    """Train, save, and print the manifold's size as CSV."""
    _check_output(arguments.output)
    try:
        thread_request(arguments.threads)
        Options(**_given(arguments, _OPTIONS))
        with warnings.catch_warnings(record=True) as remarks:
            warnings.simplefilter("always")
            manifold = (_from_model if arguments.source in _MODELS else _from_patches)(arguments)
        for remark in remarks:
            report(str(remark.message))
        arguments.output.parent.mkdir(parents=True, exist_ok=True)
        manifold.save(arguments.output)
    except (_InputError, OSError, MemoryError) as error:
        report(describe(error))
        return Exit.SOME_FAILED
    except (TypeError, ValueError) as error:
        raise UsageError(str(error)) from error
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["cells", "components", "pixels", "labels"])
    table.writerow([*manifold.axes.shape, len(manifold.parameter_names)])
    return Exit.DONE


def _check_output(path: Path) -> None:
    """Only a manifold may be replaced, so that a slip cannot cost the patches."""
    try:
        Manifold.load(path)
    except FileNotFoundError:
        pass
    except ValueError as error:
        raise UsageError(f"{path} exists and is not a manifold; choose another -o") from error
    except OSError as error:
        raise UsageError(describe(error)) from error


def _from_model(arguments: argparse.Namespace) -> Manifold:
    _refuse(arguments, _FOR_PATCHES, "a model")
    model = _MODELS[arguments.source]
    known = [name for name in inspect.signature(model).parameters if name != "window"]
    settings = {}
    for name, text in _pairs("--set", arguments.set).items():
        if name not in known:
            raise UsageError(f"{arguments.source} has no {name!r}, only {', '.join(known)}")
        ends = tuple(_number(name, end) for end in text.split(":"))
        settings[name] = ends[0] if len(ends) == 1 else ends
    return Manifold.from_model(
        model(**settings), **_given(arguments, (*_SHARED, "samples", "noise"))
    )


def _from_patches(arguments: argparse.Namespace) -> Manifold:
    if not arguments.source.lower().endswith(".npy"):
        raise UsageError(f"{arguments.source!r} is not a .npy file or one of {', '.join(_MODELS)}")
    _refuse(arguments, _FOR_MODELS, "a file of patches")
    labels, options = _pairs("--label", arguments.label), _given(arguments, _SHARED)
    periods = {n: _number(n, text) for n, text in _pairs("--period", arguments.period).items()}
    check_periods(periods, labels)
    patches, parameters = _read(arguments.source), {n: _read(path) for n, path in labels.items()}
    window = None if arguments.window is None else _read(arguments.window)
    try:
        return Manifold.fit(
            patches, parameters=parameters, periods=periods, window=window, **options
        )
    except (TypeError, ValueError) as error:
        raise _InputError(f"{arguments.source}: {error}") from error


def _given(arguments: argparse.Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def _refuse(arguments: argparse.Namespace, names: tuple[str, ...], source: str) -> None:
    if wrong := _given(arguments, names):
        raise UsageError(f"--{next(iter(wrong))} does not apply to {source}")


def _pairs(option: str, items: list[str] | None) -> dict[str, str]:
    pairs = {}
    for item in items or []:
        name, _, value = item.partition("=")
        if not name or not value or name in pairs:
            raise UsageError(f"{option} takes NAME=VALUE, each name once, got {item!r}")
        pairs[name] = value
    return pairs


def _number(name: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise UsageError(f"{name} must be a number, got {text!r}") from None


def _read(path: str) -> NDArray[Any]:
    with open(path, "rb") as file:
        try:
            return np.asarray(np.lib.format.read_array(file, allow_pickle=False))
        except Exception as error:  # NumPy's header parser raises several kinds
            raise _InputError(f"{path}: not a readable .npy file: {error}") from error
