"""The client of an external group: it waits for main, and comes back after each end.

Home Assistant cannot run twice in one process, so each connection gets a new one. This
one runs no integration's code, and kills a child that lingers after main has hung up.
"""

from contextlib import suppress
from functools import partial
import os
from pathlib import Path
import select
import signal
import socket
import sys
import tempfile
from time import sleep
from typing import NoReturn

import psutil

from sandbox_protocol.messages.lifecycle.core_pb2 import Start

from ..confinement import linux
from ..runtime import process, stacks
from .child import load_runtime, run_to_end

_POLL_SECONDS = 0.25
# One that main turns away need not keep a core busy.
_REDIAL_SECONDS = 1
# For a child's last writes. Docker kills a container 10 s after asking it to stop.
_STOP_SECONDS = 8
_HUNG_SECONDS = 2


def serve_for_good(group: str, path: Path) -> NoReturn:
    """Serve main until this is told to stop, or main refuses its handshake."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(prefix="sandbox-") as scratch,
    ):
        while _serve_once(group, path, Path(scratch)) != process.REFUSED:
            sleep(_REDIAL_SECONDS)
        sys.exit(1)
    sys.exit(0)


def _serve_once(group: str, path: Path, scratch: Path) -> int | None:
    """Run one child to its end, and return its exit code."""
    with (
        socket.socket(socket.AF_UNIX) as connection,
        tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as temp,
    ):
        if not (pid := os.fork()):
            run_to_end(partial(_be_child, group, path, connection, Path(temp)), 2)
        child = psutil.Process(pid)
        try:
            while not _has_hung_up(connection):
                with suppress(psutil.TimeoutExpired):
                    return child.wait(_POLL_SECONDS)
            with suppress(psutil.TimeoutExpired):
                return child.wait(_HUNG_SECONDS)
            child.send_signal(signal.SIGUSR1)
            sleep(_POLL_SECONDS)
            return None
        except KeyboardInterrupt:
            with suppress(psutil.Error):
                child.terminate()
                child.wait(_STOP_SECONDS)
            raise
        finally:
            with suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
            child.wait()


def _has_hung_up(connection: socket.socket) -> bool:
    """Return whether the child has connected, and main has closed its end since."""
    try:
        connection.getpeername()
    except OSError:
        return False
    poller = select.poll()
    poller.register(connection, select.POLLRDHUP)
    return bool(poller.poll(0))


def _be_child(group: str, path: Path, connection: socket.socket, temp: Path) -> int:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.setsid()
    linux.prctl(linux.PR_SET_PDEATHSIG, signal.SIGKILL)
    stacks.report_to(os.dup(2))
    os.environ.update(
        HOME=str(path.parent), TMPDIR=str(temp), UV_CACHE_DIR=str(temp / "uv")
    )
    tempfile.tempdir = None
    run = load_runtime()
    _dial(connection, path)
    _say(f"Sandbox {group} is connected to {path}")
    places = Start(
        config_dir=str(path.parent), requirements_dir=str(temp.parent / "requirements")
    )
    descriptor = connection.detach()
    return run(group, descriptor, descriptor, places)


def _dial(connection: socket.socket, path: Path) -> None:
    said = None
    while True:
        try:
            # A socket's own path may have only some 100 bytes.
            os.chdir(path.parent)
            connection.connect(path.name)
        except OSError as err:
            if err.errno != said:
                said = err.errno
                _say(f"Waiting for Home Assistant at {path}: {err.strerror}")
            sleep(_POLL_SECONDS)
        else:
            return


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)  # noqa: T201
