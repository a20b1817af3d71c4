"""Writes where the child was when it crashed or hung, for main to name the cause.

Everything is in `faulthandler`'s format.
"""

from contextlib import suppress
import faulthandler
import os
import signal
from traceback import walk_tb
from typing import NoReturn


def report_to(descriptor: int) -> None:
    """Dump stacks on a fatal signal, on SIGUSR1 and before `os._exit`."""
    faulthandler.enable(descriptor)
    faulthandler.register(signal.SIGUSR1, descriptor)
    child, real_exit = os.getpid(), os._exit

    def exit_with_stack(status: int) -> NoReturn:
        # It is also how every forked process ends.
        if os.getpid() == child:
            with suppress(OSError):
                faulthandler.dump_traceback(descriptor, all_threads=False)
        real_exit(status)

    os._exit = exit_with_stack


def report_error(descriptor: int, error: BaseException) -> None:
    """Write where the exception that ends the process was raised."""
    frames = [
        f'  File "{frame.f_code.co_filename}", line {line} in {frame.f_code.co_name}\n'
        for frame, line in walk_tb(error.__traceback__)
    ]
    text = "".join(["Stack (most recent call first):\n", *reversed(frames)])
    with suppress(OSError):
        os.write(descriptor, text.encode(errors="replace"))
