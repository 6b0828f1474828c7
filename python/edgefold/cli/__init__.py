"""The `edgefold` command.

Each subcommand is a module with `add_arguments(parser)` and `run(arguments) -> int`, listed in
`_COMMANDS`. The first line of its docstring is its help. Those that take files share `_batch`.
"""

import argparse
import gc
import importlib
import logging
import os
import sys
import warnings
from collections.abc import Sequence
from types import ModuleType
from typing import NoReturn

from edgefold._run.runtime import __version__
from edgefold.cli._errors import Exit, UsageError, describe, report

_COMMANDS = (
    *("edges", "orientation", "ridges", "sharpness", "measure"),
    *("denoise", "smooth", "train", "info"),
)

# Once glibc has freed a block of some size, up to 32 MB, it keeps smaller ones for reuse.
_LARGEST_KEPT_BYTES = 31 << 20


def as_process() -> int:
    """Run `main` in a process that does nothing else, and so can be tuned for it."""
    bytes(_LARGEST_KEPT_BYTES)  # or each image would wait for fresh pages
    # Modules hold no garbage, and searching them for it would take as long as an image does.
    gc.disable()
    for name in _commands_for(sys.argv[1:]):
        _module_of(name)
    gc.freeze()
    gc.enable()
    status = main()
    gc.freeze()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, by default the process's own, and return its exit status."""
    argv = sys.argv[1:] if argv is None else argv
    _quieten_decoders()
    try:
        arguments = _parser(_commands_for(argv)).parse_args(argv)
        status: int = _module_of(arguments.command).run(arguments)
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


def _commands_for(argv: Sequence[str]) -> Sequence[str]:
    """A line that starts with a command has no use for the other commands' modules."""
    return argv[:1] if argv and argv[0] in _COMMANDS else _COMMANDS


def _module_of(command: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{command}")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help)")


def _parser(commands: Sequence[str]) -> argparse.ArgumentParser:
    parser = _Parser(prog="edgefold", description="Measure edges and orientation in images.")
    parser.add_argument("--version", action="version", version=f"edgefold {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in commands:
        command = _module_of(name)
        summary = (command.__doc__ or "").partition("\n")[0]
        command.add_arguments(subparsers.add_parser(name, help=summary, description=summary))
    return parser


def _quieten_decoders() -> None:
    """Drop remarks on metadata, which name no file. Unreadable pixels raise an error instead."""
    logging.getLogger("imagecodecs").setLevel(logging.ERROR)
    logging.getLogger("tifffile").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="PIL")
