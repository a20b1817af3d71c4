"""The child as a process: its descriptors, and how it ends."""

from contextlib import suppress
import fcntl
import os
import select
import signal
import sys
from threading import Thread
from typing import NoReturn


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


def die_with_main(lifeline: int) -> None:
    """Have the process group killed when main's end of this pipe closes."""
    os.set_inheritable(lifeline, False)
    if hasattr(fcntl, "F_SETSIG"):
        # The kernel sends the signal itself, so this works in a process that hangs.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
        _kill_group_if_cut(lifeline, timeout=0)
    else:
        Thread(target=_kill_group_if_cut, args=(lifeline, None), daemon=True).start()


def _kill_group_if_cut(lifeline: int, timeout: float | None) -> None:
    poller = select.poll()
    poller.register(lifeline, select.POLLIN)
    if poller.poll(timeout):
        os.killpg(0, signal.SIGKILL)


def exit_now(code: int) -> NoReturn:
    """End the process without waiting for an integration's threads."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(code)
