"""Answers, in the keeper, the calls that neither a mechanism nor a filter can judge.

A call on a process has its target in a register, which cannot change, so the child
goes on to make that itself. `files` makes the calls on files.
"""

from contextlib import suppress
from ctypes import c_int
import errno
from fcntl import ioctl
from functools import partial
import os
import socket
from struct import Struct
from typing import Final

import psutil

from . import files, linux, users
from .paths import View

# The first argument of each is a process or a thread.
PROCESS_CALLS: Final = (
    *("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "prlimit64"),
    *("sched_setaffinity", "sched_setattr", "sched_setparam", "sched_setscheduler"),
)

_KEY = Struct("Q")
_REQUEST = Struct("QIIiIQ6Q")
_RESPONSE = Struct("QqiI")
_NEW_DESCRIPTOR = Struct("Q4I")
_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_STILL_WAITS = 0x40082102
_GO_ON = 1


class Broker:
    """Answers one child's filter."""

    def __init__(self, listener: int, view: View) -> None:
        """Take the filter's descriptor, and the paths that the child may change."""
        self.listener = listener
        self._view = view
        names = ("socket", "setpriority", *PROCESS_CALLS, *files.CHANGES, *files.MOVES)
        self._names = {linux.number(each): each for each in names}
        # A signal can make a thread miss its answer, and make the same call again.
        self._unheard: dict[int, list[int]] = {}

    def answer(self) -> None:
        """Answer the call that is waiting."""
        try:
            request = ioctl(self.listener, _RECEIVE, bytes(_REQUEST.size))
        except FileNotFoundError, InterruptedError:
            # A caller may be interrupted or killed at any point.
            return
        key, thread, _, number, _, _, *arguments = _REQUEST.unpack(request)
        name, call = self._names[number], [number, *arguments]
        is_done = self._unheard.pop(thread, None) == call
        try:
            result = self._decide(key, thread, name, arguments)
        except OSError as err:
            is_done &= err.errno in (errno.ENOENT, errno.EEXIST)
            result = 0 if is_done else -(err.errno or errno.EPERM)
        if not self._send(key, result) and name in files.MOVES and result == 0:
            self._unheard[thread] = call

    def _send(self, key: int, result: int | None) -> bool:
        """Give a call its result, and return whether it was still waiting."""
        fields = (
            (0, 0, _GO_ON) if result is None else (max(result, 0), min(result, 0), 0)
        )
        with suppress(FileNotFoundError, InterruptedError):
            ioctl(self.listener, _SEND, _RESPONSE.pack(key, *fields))
            return True
        return False

    def _decide(
        self, key: int, thread: int, name: str, arguments: list[int]
    ) -> int | None:
        """Return a call's result, or None if the caller may make the call itself."""
        if name == "socket":
            return self._give_socket(key, arguments[1])
        confirm = partial(ioctl, self.listener, _STILL_WAITS, _KEY.pack(key))
        caller = files.Caller(thread, self._view, confirm)
        if name in files.CHANGES:
            caller.change(name, arguments)
            return 0
        if name in files.MOVES:
            return 0 if caller.move(name, arguments) else None
        target = arguments[1] if name == "setpriority" else arguments[0]
        _require_below(abs(c_int(target).value))
        return None

    def _give_socket(self, key: int, kind: int) -> int:
        """Give a netlink socket in place of a unix one, and return its number.

        C libraries open a unix datagram socket only to ask the kernel about an
        interface. Any socket will do for that, and this one reaches no unix socket.
        """
        # A socket keeps the capabilities that it was opened with.
        with users.powerless():
            stand_in = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW)
        with stand_in:
            stand_in.setblocking(not kind & socket.SOCK_NONBLOCK)
            new = _NEW_DESCRIPTOR.pack(
                key, 0, stand_in.fileno(), 0, kind & os.O_CLOEXEC
            )
            return int(ioctl(self.listener, _ADD_DESCRIPTOR, bytearray(new)))


def _require_below(pid: int) -> None:
    """Raise unless a process or thread descends from this one."""
    try:
        while pid > 1:
            if (pid := psutil.Process(pid).ppid()) == os.getpid():
                return
    except psutil.NoSuchProcess:
        raise ProcessLookupError(errno.ESRCH, "No such process") from None
    except psutil.Error:
        raise PermissionError from None
    raise PermissionError
