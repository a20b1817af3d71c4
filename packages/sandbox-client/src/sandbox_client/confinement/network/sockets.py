"""How the keeper gets at a child's socket: it borrows it, or has kept a copy."""

from collections.abc import Iterator
from contextlib import suppress
import errno
from math import inf
import os
from pathlib import Path
import socket
from time import monotonic

import psutil

from sandbox_protocol.network import socket_inodes

from .. import linux, users
from ..caller import Call, error

# A kept socket stays open after the child closes it. So the keeper looks soon after
# each use, and then half as often each time.
_FIRST_LOOK_SECONDS, _LAST_LOOK_SECONDS = 0.01, 1.0
_SPARE_SOCKETS = 64


def can_read_memory() -> bool:
    """Return whether Yama lets this process look into its children."""
    with suppress(FileNotFoundError):
        scope = int(Path("/proc/sys/kernel/yama/ptrace_scope").read_text())
        return scope < 2 or (scope == 2 and users.can(users.TRACE))
    return True


def can_borrow(user: users.User | None) -> bool:
    """Return whether this process may copy a child's descriptors. Docker says no."""
    with suppress(OSError), Path(os.devnull).open() as any_file:
        os.close(_copy(os.getpid(), any_file.fileno()))
        return user is None or users.can(users.TRACE)
    return False


def family() -> Iterator[int]:
    """Yield the processes below the keeper. This reads all on the machine."""
    yield from (each.pid for each in psutil.Process().children(recursive=True))


def _copy(pid: int, number: int) -> int:
    process = linux.syscall("pidfd_open", pid, 0)
    try:
        return linux.syscall("pidfd_getfd", process, number, 0)
    finally:
        os.close(process)


def _process_of(thread: int) -> int:
    status = Path(f"/proc/{thread}/status").read_bytes()
    return int(status.partition(b"\nTgid:")[2].split(maxsplit=1)[0])


class BorrowedSockets:
    """The child makes its sockets, and the keeper has a copy only during a call."""

    tidy_at = inf

    def copy(self, call: Call, number: int) -> int:
        """Return a new descriptor for one of the caller's."""
        descriptor = _copy(_process_of(call.thread), number)
        try:
            call.confirm()
        except OSError:
            os.close(descriptor)
            raise
        return descriptor

    def give(self, call: Call, made: socket.socket, flags: int) -> int:
        """Hand over a socket that the keeper has made, and return its number."""
        with made:
            return call.give(made.fileno(), flags)

    def tidy(self) -> None:
        """Do nothing, as nothing is kept."""


class KeptSockets:
    """The keeper makes the child's sockets, and keeps each while the child does."""

    def __init__(self) -> None:
        """Start with none."""
        self.tidy_at = inf
        self._by_inode: dict[int, socket.socket] = {}
        self._makers: set[int] = set()
        self._used_at = 0.0
        self._most = _SPARE_SOCKETS

    def copy(self, call: Call, number: int) -> int:
        """Return a new descriptor for one of the caller's."""
        try:
            name = str(Path(f"/proc/{call.thread}/fd/{number}").readlink())
        except FileNotFoundError:
            raise error(errno.EBADF) from None
        call.confirm()
        kind, _, inode = name.partition(":[")
        if kind != "socket":
            raise error(errno.ENOTSOCK)
        if (kept := self._by_inode.get(int(inode[:-1]))) is None:
            # A pair of unix sockets, whose ends must close the moment they are closed.
            raise error(errno.EOPNOTSUPP)
        self._note_use()
        return os.dup(kept.fileno())

    def give(self, call: Call, made: socket.socket, flags: int) -> int:
        """Hand over a socket that the keeper has made, and return its number."""
        if len(self._by_inode) >= self._most:
            self.tidy()
        self._by_inode[os.fstat(made.fileno()).st_ino] = made
        self._makers.add(_process_of(call.thread))
        self._note_use()
        return call.give(made.fileno(), flags)

    def _note_use(self) -> None:
        self._used_at = monotonic()
        self.tidy_at = min(self.tidy_at, self._used_at + _FIRST_LOOK_SECONDS)

    def tidy(self) -> None:
        """Close the sockets that no process of the child's has any more."""
        if closed := self._by_inode.keys() - socket_inodes(self._makers):
            self._makers = set(family())
            for inode in closed - socket_inodes(self._makers):
                self._by_inode.pop(inode).close()
        self._most = 2 * len(self._by_inode) + _SPARE_SOCKETS
        now = monotonic()
        wait = min(max(now - self._used_at, _FIRST_LOOK_SECONDS), _LAST_LOOK_SECONDS)
        self.tidy_at = now + wait if self._by_inode else inf
