"""The process that children are forked from, so that they share what it has imported.

The host runs this module with a socket as its input. It first gets the names of the
heavy components that this home's sandboxes use. After that it gets only descriptors,
which it passes on unread. So it holds no secret and no integration's code.
"""

from collections.abc import Iterable
from contextlib import suppress
import gc
from importlib import import_module
import mimetypes
import os
import platform
from random import Random
import signal
import socket
import ssl
import sys
from typing import NoReturn

from sandbox_protocol.messages.keeper_pb2 import Report
from sandbox_protocol.seams import intercept
from sandbox_protocol.tables import preloads
from sandbox_protocol.wire.urls import STDIO

from .. import confinement
from ..runtime import process
from .child import import_runtime, serve
from .keeper import Lifeline
from .sharing import prepare_to_fork


def main() -> None:
    """Say when ready, then fork a keeper for each request, until main goes away."""
    gc.disable()
    # While this process is small, its rehearsals fork quickly.
    with suppress(OSError):
        confinement.choose(sys.argv[1] if sys.argv[1:] else "")
    preload()
    requests = socket.socket(fileno=0)
    import_components(preloads.ON_REQUEST & {*requests.recv(4096).decode().split()})
    generators = _instances(Random)
    prepare_to_fork()
    _require_one_thread()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    requests.send(b"1")
    while descriptors := socket.recv_fds(requests, 1, 4)[1]:
        _require_one_thread()
        if not os.fork():
            requests.detach()
            _reseed(generators)
            _keep(*descriptors)
        for each in descriptors:
            os.close(each)


def preload() -> None:
    """Do what every child would, as far as that leaves no state of its own."""
    import_runtime()
    import_module("sandbox_client.ha").verify()
    import_module("sandbox_client.runtime.runtime").own_codec()
    import_components(preloads.ALWAYS)
    for name in preloads.MODULES:
        _try_import(name)
    # Home Assistant does these as it starts. One runs a program, and one fills a table.
    platform.processor()
    mimetypes.init()
    intercept(mimetypes, "init", lambda init, files=None: files and init(files))


def import_components(domains: Iterable[str]) -> None:
    """Import those of Home Assistant's components that can be."""
    for domain in sorted(domains):
        _try_import(f"homeassistant.components.{domain}")


def _try_import(name: str) -> None:
    from ..ha.imports.deferred import deferring  # noqa: PLC0415

    # An older release lacks some, and a child installs what one requires. Any other
    # error is for the child that needs the module to meet.
    with deferring(), suppress(Exception):
        import_module(name)


def _instances[T](kind: type[T]) -> list[T]:
    """Return all objects of a class, far sooner than by testing each that there is."""
    kinds = [kind]
    for each in kinds:
        kinds += each.__subclasses__()
    return [each for each in gc.get_referrers(*kinds) if isinstance(each, kind)]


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
