"""The child as a process: its descriptors, and how it ends."""

from contextlib import suppress
import os
from os import _exit
import sys
import traceback
from typing import NoReturn

# The exit code of an external client's child that main will not work with.
REFUSED = os.EX_CONFIG


def take_stdio() -> tuple[int, int]:
    """Return private copies of descriptors 0 and 1, and point those elsewhere.

    After this, an integration that reads its input gets nothing, and what it
    prints goes to standard error.
    """
    reader, writer = os.dup(0), os.dup(1)
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    return reader, writer


def exit_code(error: BaseException) -> int:
    """Print what Python would of an exception that ends it, and return its code."""
    if not isinstance(error, SystemExit):
        traceback.print_exception(error)
    elif error.code is None or isinstance(error.code, int):
        return (error.code or 0) & 0xFF
    else:
        print(error.code, file=sys.stderr)  # noqa: T201
    return 1


def exit_now(code: int) -> NoReturn:
    """End the process without waiting for an integration's threads."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    _exit(code)
