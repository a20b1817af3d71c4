"""The process that children are forked from, so that they share what it has imported.

The host runs this as `python -m sandbox_client.template`, with a socket as its input.
All that it ever gets is descriptors, which it passes on unread. So it holds no secret
and no integration's code, and no child finds a trace of another in its memory.
"""

from contextlib import suppress
import gc
from importlib import import_module
import os
from pkgutil import resolve_name
from random import Random
import signal
import socket
import ssl
import sys
from typing import NoReturn

from sandbox_protocol.messages.keeper_pb2 import Report
from sandbox_protocol.tables.classes import home_assistant_codec
from sandbox_protocol.tables.entities import ENTITY_DOMAINS
from sandbox_protocol.urls import STDIO

from . import confinement, process
from .child import serve
from .keeper import Lifeline

# It imports NumPy, which starts threads.
_NOT_PRELOADED = {"camera"}


def main() -> None:
    """Say when ready, then fork a keeper for each request, until main goes away."""
    gc.disable()
    _preload()
    generators = [each for each in gc.get_objects() if isinstance(each, Random)]
    # A collection would write to every object, and so copy its page.
    gc.freeze()
    _require_one_thread()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    requests = socket.socket(fileno=0)
    requests.send(b"1")
    while descriptors := socket.recv_fds(requests, 1, 4)[1]:
        _require_one_thread()
        if not os.fork():
            requests.detach()
            _reseed(generators)
            _keep(*descriptors)
        for each in descriptors:
            os.close(each)


def _preload() -> None:
    """Do what every child would, as far as that leaves no state of its own."""
    # While this process is small, its rehearsals fork quickly.
    with suppress(OSError):
        confinement.choose(sys.argv[1] if sys.argv[1:] else "")
    import_module(f"{__package__}.runtime")
    import_module(f"{__package__}._seams").verify()
    import_module(f"{__package__}.optional").survey()
    home_assistant_codec(resolve_name)
    for domain in sorted(ENTITY_DOMAINS.keys() - _NOT_PRELOADED):
        # An older release lacks some, and a child installs what one requires.
        with suppress(ImportError):
            import_module(f"homeassistant.components.{domain}")


def _require_one_thread() -> None:
    """Exit if a child could inherit a lock that is held. Main then starts cold."""
    if (threads := len(os.listdir("/proc/self/task"))) > 1:  # noqa: PTH208
        sys.exit(f"it has {threads} threads")


def _reseed(generators: list[Random]) -> None:
    """Python reseeds only its own generator, and OpenSSL goes by process ids."""
    for each in generators:
        each.seed()
    ssl.RAND_add(os.urandom(32), 32)


def _keep(line: int, stdio: int, printed: int, dumps: int) -> NoReturn:
    """Become what a cold start would have made, and go on as that does."""
    lifeline, code = Lifeline(line), 1
    try:
        os.setsid()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for number, each in enumerate((stdio, stdio, printed)):
            os.dup2(each, number)
        os.close(stdio)
        os.close(printed)
        lifeline.report(Report(keeper=os.getpid()))
        if (policy := lifeline.policy).url != STDIO:
            os.dup2(2, 1)
        serve(policy.group, policy.url, lifeline, dumps)
    except BaseException as err:  # noqa: BLE001
        code = process.exit_code(err)
    finally:
        lifeline.report(Report(exit_code=code))
        process.exit_now(code)


if __name__ == "__main__":
    main()
