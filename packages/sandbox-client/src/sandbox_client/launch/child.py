"""From a process that has just started to a child that serves main."""

from collections.abc import Callable
from functools import cache, partial
import gc
import os
import socket
import sys
from typing import NoReturn

from sandbox_protocol.messages.lifecycle.core_pb2 import Start
from sandbox_protocol.wire.urls import socket_path

from ..runtime import process, stacks
from .keeper import Lifeline, become_child

# With the usual 2,000, the live states of a burst are searched again and again.
_YOUNG_OBJECTS = 10_000

type _Run = Callable[[str, int, int, Start | None], int]


def serve(
    group: str, url: str, lifeline: Lifeline | None, dumps: int | None
) -> NoReturn:
    """Connect to main, and serve it until it says stop or goes away."""
    if (path := socket_path(url)) is None:
        reader, writer = process.take_stdio()
    else:
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.connect(path)
        except OSError as err:
            sys.exit(f"Cannot connect to {url}: {err.strerror or err}")
        reader = writer = connection.detach()

    give_way = become_child(lifeline, private=(reader, writer)) if lifeline else None
    dumps = os.dup(2) if dumps is None else dumps
    os.set_inheritable(dumps, False)
    stacks.report_to(dumps)
    run = load_runtime()
    if give_way:
        give_way()
    run_to_end(partial(run, group, reader, writer, None), dumps)


def load_runtime() -> _Run:
    """Return what serves main, with the collector set for that."""
    # None of it is garbage, and looking for some would take a fifth of the time.
    gc.disable()
    run = import_runtime()
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS)
    gc.enable()
    return run


@cache
def import_runtime() -> _Run:
    """Import Home Assistant, which takes a second that a mistake need not wait for."""
    from ..ha.imports.certificates import import_contexts  # noqa: PLC0415
    from ..ha.imports.deferred import deferring  # noqa: PLC0415

    import_contexts()
    with deferring():
        from ..runtime.optional import survey  # noqa: PLC0415
        from ..runtime.runtime import run  # noqa: PLC0415

        survey()
    return run


def run_to_end(run: Callable[[], int], dumps: int) -> NoReturn:
    """End the process with what `run` returns, or with the stack of what it raises."""
    code = 1
    try:
        code = run()
    except BaseException as err:  # noqa: BLE001
        stacks.report_error(dumps, err)
        code = process.exit_code(err)
    finally:
        process.exit_now(code)
