"""The `hass-sandbox` command.

Importing Home Assistant takes a small board seconds. So this module imports none of
it until progress can be shown.
"""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from .progress import Progress

if TYPE_CHECKING:
    from .commands import *  # noqa: F403


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return the exit code."""
    with Progress(is_wanted=argv is None) as progress:
        from .arguments import run  # noqa: PLC0415

        return run(argv, progress)


def __getattr__(name: str) -> Any:
    """Import a command's function on first use."""
    commands = import_module(f"{__name__}.commands")
    if name not in commands.__all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(commands, name)
