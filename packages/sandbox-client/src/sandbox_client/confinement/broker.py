"""Judges, in the keeper, the calls that neither Landlock nor a filter can.

A call on a file is made here, on a descriptor whose place was checked, so the child
cannot swap the path in between. A call on a process has its target in a register,
which cannot change, so the child goes on to make that itself.
"""

from contextlib import ExitStack, suppress
from ctypes import c_int
import errno
from fcntl import ioctl
import os
from pathlib import Path
from struct import Struct
from typing import Final

import psutil

from . import linux
from .paths import View

FILE_CALLS: Final = ("chmod", "fchmod", "fchmodat", "utimensat")
# The first argument of each is a process or a thread.
PROCESS_CALLS: Final = (
    *("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "prlimit64"),
    *("sched_setaffinity", "sched_setattr", "sched_setparam", "sched_setscheduler"),
)

_REQUEST = Struct("QIIiIQ6Q")
_RESPONSE = Struct("QqiI")
_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_GO_ON = 1
_AT_SYMLINK_NOFOLLOW = 0x100
_PATH_BYTES = 4096
_TWO_TIMES_BYTES = 32


class Broker:
    """Answers one child's filter."""

    def __init__(self, listener: int, view: View) -> None:
        """Take the filter's descriptor, and the paths that the child may change."""
        self.listener = listener
        self._view = view
        self._names = {linux.number(n): n for n in (*FILE_CALLS, *PROCESS_CALLS)}

    def answer(self) -> None:
        """Answer the call that is waiting."""
        # A caller may be interrupted or killed at any point.
        with suppress(FileNotFoundError, InterruptedError):
            request = ioctl(self.listener, _RECEIVE, bytes(_REQUEST.size))
            key, thread, _, number, _, _, *arguments = _REQUEST.unpack(request)
            name, code, flags = self._names[number], 0, 0
            try:
                if name in PROCESS_CALLS:
                    _require_below(abs(c_int(arguments[0]).value))
                    flags = _GO_ON
                else:
                    self._change_file(thread, name, arguments)
            except OSError as err:
                code = err.errno or errno.EPERM
            ioctl(self.listener, _SEND, _RESPONSE.pack(key, 0, -code, flags))

    def _change_file(self, thread: int, name: str, arguments: list[int]) -> None:
        if name == "chmod":
            arguments = [linux.AT_FDCWD, *arguments]
        elif name == "fchmod":
            arguments = [arguments[0], 0, arguments[1], 0]
        base, address, value, flags = arguments[:4]
        is_times = name == "utimensat"
        follow = not (is_times and flags & _AT_SYMLINK_NOFOLLOW)
        with ExitStack() as opened:
            descriptor = _open(thread, c_int(base).value, address, follow)
            opened.callback(os.close, descriptor)
            handle = Path(f"/proc/self/fd/{descriptor}")
            if not self._view.may_write(handle.readlink()):
                raise PermissionError
            if is_times:
                times = _read(thread, value, _TWO_TIMES_BYTES) if value else None
                times = times and times.ljust(_TWO_TIMES_BYTES, b"\0")
                linux.libc("utimensat", linux.AT_FDCWD, bytes(handle), times, 0)
            else:
                handle.chmod(value & 0o777)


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


def _open(thread: int, base: int, address: int, follow: bool) -> int:
    """Open what a thread's call names: a path from a folder, or else a descriptor."""
    own = f"/proc/{thread}/".encode()
    path = own + (b"cwd" if base == linux.AT_FDCWD else b"fd/%d" % base)
    if not address:
        return os.open(path, os.O_PATH)
    named = _read(thread, address, _PATH_BYTES).partition(b"\0")[0]
    if named.startswith(b"/proc/self/"):
        named = own + named.removeprefix(b"/proc/self/")
    path = named if named.startswith(b"/") else b"%s/%s" % (path, named)
    return os.open(path, os.O_PATH | (0 if follow else os.O_NOFOLLOW))


def _read(thread: int, address: int, size: int) -> bytes:
    """Return a thread's memory at an address, or as much of it as is mapped."""
    with Path(f"/proc/{thread}/mem").open("rb", buffering=0) as memory:
        try:
            return os.pread(memory.fileno(), size, address)
        except OverflowError:
            raise OSError(errno.EFAULT, "Bad address") from None
