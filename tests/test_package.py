"""The package's shape: where its public classes seem to live, and which way its imports point."""

import ast
import graphlib
import inspect
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import edgefold as ef

PACKAGE = Path(ef.__file__).parent


@pytest.mark.parametrize("home", [ef, ef.models], ids=lambda home: home.__name__)
def test_public_classes_report_their_public_module(home):
    classes = [kind for name in home.__all__ if inspect.isclass(kind := getattr(home, name))]
    assert {kind.__module__ for kind in classes} == {home.__name__}


def module_name(file):
    return ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
        ".__init__"
    )


def imported_modules(file, modules):
    """Also those within functions, or only for type checkers, which would hide a cycle."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in modules else node.module for name in names)


def test_imports_have_no_cycles():
    files = {module_name(file): file for file in PACKAGE.rglob("*.py")}
    modules = {*files, "edgefold._core"}
    graph = {name: set(imported_modules(file, modules)) for name, file in files.items()}
    assert "edgefold._edges.detect" in graph["edgefold._public"]
    graphlib.TopologicalSorter(graph).prepare()  # raises CycleError, which lists the cycle


def printed_by(program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    return set(done.stdout.decode().split())


@pytest.mark.parametrize("names", ["dir(edgefold)", "exec('from edgefold import *') or globals()"])
def test_the_public_names_are_there_before_any_is_used(names):
    assert printed_by(f"import edgefold; print(*({names}))") >= {*ef.__all__}


def test_dasks_results_have_their_public_names():
    pytest.importorskip("dask")
    result = "edgefold.dask.detect(dask.array.zeros((9, 9)))"
    program = f"import dask.array, edgefold.dask; print(type({result}).__module__)"
    assert printed_by(program) == {"edgefold"}


def test_a_patched_name_stays_patched(monkeypatch):
    monkeypatch.setattr(ef, "detect", None)
    assert not hasattr(ef, "no_such_name")
    assert "detect" in dir(ef)
    assert ef.detect is None


def test_a_command_loads_no_other_command_or_format(tmp_path):
    Image.new("L", (32, 32)).save(path := tmp_path / "a.jpg")
    run = f"from edgefold.cli import main; main(['edges', {str(path)!r}])"
    loaded = printed_by(f"{run}; import sys; print(*sys.modules)")
    assert "edgefold._io.formats.jpeg" in loaded
    assert not loaded & {"edgefold._public", "edgefold.cli.measure", "tifffile"}
