"""Show the version, instruction set and threads in use."""

import argparse

from edgefold._run.runtime import runtime
from edgefold.cli._errors import Exit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add nothing: the command has no options."""


def run(arguments: argparse.Namespace) -> int:
    """Print one `name: value` line for each fact."""
    for name, value in runtime().items():
        print(f"{name.replace('_', ' ')}: {value}")
    return Exit.DONE
