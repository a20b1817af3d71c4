"""Fork homes from a process that has imported Home Assistant, which is most of a start.

The other end is in `_launch`.
"""

import atexit
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
import json
import os
import select
import signal
import socket
import subprocess
from typing import IO


@cache
def _parent(
    launch: tuple[str, ...], variables: frozenset[tuple[str, str]]
) -> socket.socket:
    """Return the socket of a process that was started this way. It ends with ours."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        process = subprocess.Popen(
            [*launch, "--fork-on", str(theirs.fileno())],
            # With OpenBLAS's threads, it would not be safe to fork.
            env={**os.environ, **dict(variables), "OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )
    atexit.register(process.wait)
    atexit.register(ours.close)
    return ours


class Forked:
    """A forked home, with as much of `subprocess.Popen` as a home needs.

    Like any new process, it is in the network namespace of the thread that starts it.
    """

    def __init__(
        self,
        launch: Sequence[str],
        arguments: Sequence[str],
        env: Mapping[str, str],
        console: IO[bytes],
    ) -> None:
        # Python reads these as it starts, so each choice needs a parent of its own.
        early = frozenset(each for each in env.items() if each[0].startswith("PYTHON"))
        stdin, our_stdin = os.pipe()
        our_status, status = os.pipe()
        self._stdin = os.fdopen(our_stdin, "wb")
        self._status = os.fdopen(our_status, "rb", buffering=0)
        self._code: int | None = None
        network = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
        try:
            request = json.dumps([arguments, env]).encode()
            fds = [stdin, console.fileno(), status, network]
            socket.send_fds(_parent(tuple(launch), early), [request], fds)
        finally:
            os.close(stdin)
            os.close(status)
            os.close(network)
        self.pid = self._next_number()

    def _next_number(self) -> int:
        if not (line := self._status.readline()):
            raise AssertionError("The process that forks homes has ended")
        return int(line)

    def poll(self) -> int | None:
        """Return the exit code, if it has exited."""
        if self._code is None and select.select([self._status], [], [], 0)[0]:
            self.wait()
        return self._code

    def wait(self) -> int:
        """Block until it has exited, and return the exit code."""
        if self._code is None:
            self._code = self._next_number()
        return self._code

    def terminate(self) -> None:
        """Send SIGTERM, if it is running."""
        self._send(signal.SIGTERM)

    def kill(self) -> None:
        """Send SIGKILL, if it is running."""
        self._send(signal.SIGKILL)

    def _send(self, number: int) -> None:
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def communicate(self) -> None:
        """Close its standard input, and wait for it to exit."""
        with self._status:
            self._stdin.close()
            self.wait()
