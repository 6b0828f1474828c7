"""The `edgefold` command.

Each subcommand is a module with `add_arguments(parser)` and `run(arguments) -> int`, listed in
`_COMMANDS`. The first line of its docstring is its help. Those that take files share `_batch`.
"""

import argparse
import logging
import os
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from edgefold import runtime
from edgefold.cli import (
    denoise,
    edges,
    info,
    measure,
    orientation,
    ridges,
    sharpness,
    smooth,
    train,
)
from edgefold.cli._errors import Exit, UsageError, describe, report

_COMMANDS = {
    "edges": edges,
    "orientation": orientation,
    "ridges": ridges,
    "sharpness": sharpness,
    "measure": measure,
    "denoise": denoise,
    "smooth": smooth,
    "train": train,
    "info": info,
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, by default the process's own, and return its exit status."""
    _quieten_decoders()
    try:
        arguments = _parser().parse_args(argv)
        status: int = _COMMANDS[arguments.command].run(arguments)
        sys.stdout.flush()
    except UsageError as error:
        report(str(error))
        return Exit.WRONG_CALL
    except KeyboardInterrupt:
        report("interrupted")
        return Exit.INTERRUPTED
    except OSError as error:  # a batch reports its own files' errors, so this one is stdout's
        if not isinstance(error, BrokenPipeError):
            report(f"cannot write to standard output: {describe(error)}")
        # Python would otherwise flush again at exit, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.SOME_FAILED
    return status


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help)")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="edgefold", description="Measure edges and orientation in images.")
    parser.add_argument("--version", action="version", version=f"edgefold {runtime()['version']}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in _COMMANDS.items():
        summary = (command.__doc__ or "").partition("\n")[0]
        command.add_arguments(subparsers.add_parser(name, help=summary, description=summary))
    return parser


def _quieten_decoders() -> None:
    """Drop remarks on metadata, which name no file. Unreadable pixels raise an error instead."""
    logging.getLogger("imagecodecs").setLevel(logging.ERROR)
    logging.getLogger("tifffile").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="PIL")
