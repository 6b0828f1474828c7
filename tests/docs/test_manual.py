"""The manual keeps up with the code: links, names, signatures, options, folders and examples."""

import argparse
import doctest
import importlib
import inspect
import re
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest

import edgefold as ef
import edgefold.dask
from edgefold.cli import _COMMANDS, _module_of

ROOT = Path(__file__).parents[2]
PAGES = {
    page: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
API = PAGES[ROOT / "docs/api.md"]
PUBLIC = [
    *ef.__all__,
    "map",
    *(f"models.{name}" for name in ef.models.__all__),
    *(f"dask.{name}" for name in edgefold.dask.__all__),
]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", PAGES[page], re.MULTILINE)
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    listed = PAGES[ROOT / "README.md"]
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in listed] == []


@pytest.mark.parametrize("name", [name for name in PUBLIC if name != "models"])
def test_the_api_page_has_each_name_and_its_members(name):
    lines = "".join(re.findall(rf".*`{name}[`(.].*", API))
    assert lines
    if inspect.isclass(kind := attrgetter(name)(ef)):
        members = [*vars(kind), *inspect.get_annotations(kind)]
        own = [member for member in members if not member.startswith("_")]
        is_built_in_model = name.startswith("models.") and name != "models.Model"
        assert is_built_in_model or [m for m in own if not re.search(rf"[`.]{m}[`(]", lines)] == []


def test_the_api_page_has_the_true_signatures():
    calls = re.findall(r"^\| `([\w.]+)(\(.*?\))` \|", API, re.MULTILINE)
    assert len(calls) > 30
    for name, printed in calls:
        parameters = inspect.signature(attrgetter(name)(ef)).parameters.values()
        bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
        assert name + printed == name + str(inspect.Signature(bare))


@pytest.mark.parametrize("name", _COMMANDS)
def test_the_command_line_page_has_each_option(name):
    _module_of(name).add_arguments(parser := argparse.ArgumentParser(add_help=False))
    options = re.findall(r"[\[ ](--?[a-z][\w-]*)", parser.format_usage())
    page = PAGES[ROOT / "docs/cli.md"]
    assert [word for word in [f"`{name}`", *options] if word not in page] == []


def test_the_architecture_page_has_each_folder_and_no_other():
    named = set(re.findall(r"`([\w.]+/[\w./]*)`", PAGES[ROOT / "docs/architecture.md"]))
    assert [path for path in named if not (ROOT / path).exists()] == []
    sources = [*ROOT.glob("cpp/**/*.?pp"), *ROOT.glob("python/**/*.py")]
    assert {f"{file.parent.relative_to(ROOT).as_posix()}/" for file in sources} <= named


@pytest.mark.parametrize(
    "name",
    [
        ".".join(file.relative_to(ROOT / "python").with_suffix("").parts)
        for file in ROOT.glob("python/edgefold/**/*.py")
        if b">>>" in file.read_bytes()
    ],
)
def test_docstring_examples(name):
    module = importlib.import_module(name)
    failed, tried = doctest.testmod(module, extraglobs={"np": np, "ef": ef})
    assert (failed, tried > 0) == (0, True)
