"""Answers, in the keeper, the calls that neither a mechanism nor a filter can judge.

A call on a process has its target in a register, which cannot change, so the child
goes on to make that itself. `files` makes the calls on files, and `network` those on
sockets.
"""

from ctypes import c_int
import errno
import os
import select
import signal
import socket
from typing import Final

import psutil

from . import files, linux, network
from .caller import Call, MustWait
from .paths import View

# The first argument of each is a process or a thread.
PROCESS_CALLS: Final = (
    *("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "prlimit64"),
    *("sched_setaffinity", "sched_setattr", "sched_setparam", "sched_setscheduler"),
)
_CALLS = ("setpriority", *PROCESS_CALLS, *files.CHANGES, *files.MOVES, *network.CALLS)
_NOT_TWICE: Final = (*files.MOVES, *network.NOT_TWICE)

# A child can make a socket that it shares with the keeper block. A signal ends that.
_INTERRUPT_SECONDS = 0.2


class Broker:
    """Answers one child's filter."""

    def __init__(self, listener: int, view: View, sockets: network.SocketCalls) -> None:
        """Take the filter's descriptor, and what makes the child's calls."""
        self._listener = listener
        self._view = view
        self._sockets = sockets
        self._names = {linux.number(each): each for each in _CALLS}
        self._events = select.epoll()
        self._events.register(listener, select.EPOLLIN)
        # By thread, as is the next. Each call is with the socket that it waits for.
        self._waiting: dict[int, tuple[Call, socket.socket | None]] = {}
        # A signal can make a thread miss its answer, and make the same call again.
        self._unheard: dict[int, tuple[Call, int]] = {}
        signal.signal(signal.SIGALRM, lambda *_: None)

    def fileno(self) -> int:
        """Return what is readable when there is a call to answer."""
        return self._events.fileno()

    def answer(self) -> None:
        """Answer a call that is new, and those whose sockets are ready."""
        for descriptor, events in self._events.poll(0):
            if descriptor != self._listener:
                self._retry(descriptor)
            elif events & select.EPOLLIN and (call := Call.receive(descriptor)):
                self._try(call)

    def answer_waiting(self) -> None:
        """Try again each call that waits. Main has answered, or time has passed."""
        for call, _ in list(self._waiting.values()):
            self._try(call)

    def tidy(self) -> None:
        """Close the sockets that the child has closed."""
        with linux.interrupted_after(_INTERRUPT_SECONDS):
            self._sockets.tidy()

    @property
    def tidy_at(self) -> float:
        """Return when to call `tidy`."""
        return self._sockets.tidy_at

    def _retry(self, descriptor: int) -> None:
        for call, blocked in list(self._waiting.values()):
            if blocked and blocked.fileno() == descriptor:
                self._try(call)

    def _try(self, call: Call) -> None:
        with linux.interrupted_after(_INTERRUPT_SECONDS):
            if blocked := self._waiting.pop(call.thread, (call, None))[1]:
                self._events.unregister(blocked)
                blocked.close()
            name = self._names[call.number]
            try:
                result = self._result(name, call)
            except MustWait as wait:
                self._waiting[call.thread] = call, wait.blocked
                if wait.blocked:
                    self._events.register(wait.blocked, wait.events)
                return
            is_done = name in _NOT_TWICE and result is not None and result >= 0
            if not call.finish(result) and is_done:
                self._unheard[call.thread] = call, result or 0

    def _result(self, name: str, call: Call) -> int | None:
        """Return a call's result, or None if the caller may make the call itself."""
        done, result = self._unheard.pop(call.thread, (None, 0))
        is_repeat = done is not None and (
            (done.number, done.arguments) == (call.number, call.arguments)
        )
        if is_repeat and name in network.NOT_TWICE:
            return result
        try:
            return self._decide(name, call)
        except OSError as err:
            is_done = is_repeat and err.errno in (errno.ENOENT, errno.EEXIST)
            return 0 if is_done else -(err.errno or errno.EPERM)

    def _decide(self, name: str, call: Call) -> int | None:
        if name in network.CALLS:
            return self._sockets.make(name, call)
        if name in files.CHANGES:
            files.Caller(call, self._view).change(name, call.arguments)
            return 0
        if name in files.MOVES:
            is_made = files.Caller(call, self._view).move(name, call.arguments)
            return 0 if is_made else None
        _require_below(abs(c_int(call.arguments[name == "setpriority"]).value))
        return None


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
