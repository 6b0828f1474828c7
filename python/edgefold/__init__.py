"""Real-time sub-pixel edges and orientation on a CPU."""

import os as _os
import threading as _threading
from typing import TYPE_CHECKING

from edgefold._run.runtime import __version__ as __version__

if TYPE_CHECKING:
    from edgefold._public import *  # noqa: F403
    from edgefold._public import map as map
else:
    # The names arrive together when one is first used. So a command, which takes what it needs from
    # the private modules, does not wait for the rest.

    # A fork waits for them, or the child would wait for a thread that it does not have.
    _loading = _threading.RLock()
    if hasattr(_os, "register_at_fork"):
        _os.register_at_fork(
            before=_loading.acquire,
            after_in_parent=_loading.release,
            after_in_child=_loading.release,
        )

    def _load() -> None:
        with _loading:
            from edgefold import _public

        for name in (*_public.__all__, "__all__", "map"):
            globals().setdefault(name, getattr(_public, name))

    def __getattr__(name: str) -> object:
        if name == "__all__" or not name.startswith("_"):
            _load()
        if name not in globals():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        _load()
        return list(globals())
