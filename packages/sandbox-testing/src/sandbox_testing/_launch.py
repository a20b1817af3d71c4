"""`python -m homeassistant`, less the costs that are of no use to a test.

It runs as a script, in an interpreter that may not have this package. With
`--fork-on FD` it imports first, and then forks a home for each request on that socket.
"""

import atexit
from contextlib import suppress
import gc
from importlib import import_module
import json
import os
import runpy
import signal
import socket
import sys

import bcrypt

# Of Home Assistant, only what it has imported before it looks at a config folder. The
# rest are the largest libraries of its default integrations.
_IN_EVERY_HOME = ("homeassistant.runner", "aiohasupervisor", "hassil", "numpy")
_MAX_REQUEST_BYTES = 1 << 20
_NETWORK = "/proc/self/ns/net"
_gensalt = bcrypt.gensalt


def _cheapest_salt(rounds: int = 4, prefix: bytes = b"2b") -> bytes:
    """Spare each new user, and each sign-in, a quarter of a second."""
    return _gensalt(4, prefix)


def _fork_on(requests: socket.socket) -> None:
    """Return in each new home. The process that called exits when the socket closes."""
    for name in _IN_EVERY_HOME:
        with suppress(ImportError):
            import_module(name)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with requests:
        while True:
            request, fds, *_ = socket.recv_fds(requests, _MAX_REQUEST_BYTES, 4)
            if not request:
                sys.exit()
            if not os.fork():
                break
            for each in fds:
                os.close(each)

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    stdin, console, status, network = fds
    if pid := os.fork():
        # Only a parent learns an exit code, so this one stays to pass it on.
        with suppress(BrokenPipeError):
            os.write(status, b"%d\n" % pid)
            os.write(status, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        os._exit(0)
    os.setsid()
    # Entering a namespace takes a privilege, even if it is the present one.
    if not os.path.sameopenfile(network, own := os.open(_NETWORK, os.O_RDONLY)):
        os.setns(network, os.CLONE_NEWNET)
    for standard, each in enumerate((stdin, console, console)):
        os.dup2(each, standard)
    for each in (*fds, own):
        os.close(each)
    sys.argv[1:], env = json.loads(request)
    os.environ.clear()
    os.environ.update(env)


if __name__ == "__main__":
    if sys.argv[1] == "--fork-on":
        _fork_on(socket.socket(fileno=int(sys.argv[2])))
    bcrypt.gensalt = _cheapest_salt
    # Otherwise Python spends a second on collecting garbage, once all has stopped.
    atexit.register(gc.freeze)
    runpy.run_module("homeassistant", run_name="__main__", alter_sys=True)
