"""What the library runs on."""

import os
from typing import TypedDict

from edgefold import _core
from edgefold._run import checks

__version__ = _core.version


class Runtime(TypedDict):
    version: str
    instruction_set: str
    threads: int


def runtime() -> Runtime:
    """The version, the instruction set of the kernels in use, and the default thread count."""
    return {
        "version": __version__,
        "instruction_set": _core.instruction_sets[_core.active_isa()],
        "threads": _core.thread_count(checks.thread_request(None)),
    }


if _cap := os.environ.get("EDGEFOLD_ISA"):
    if _cap.lower() not in _core.instruction_sets:
        raise ValueError(
            f"EDGEFOLD_ISA must be one of {', '.join(_core.instruction_sets)}, got {_cap!r}"
        )
    _core.cap_isa(_core.instruction_sets.index(_cap.lower()))
