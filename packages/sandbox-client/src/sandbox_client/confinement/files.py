"""The calls on files that Landlock cannot judge, which the broker makes for a child.

Each is made on a descriptor whose place was checked, so the child cannot swap the
path in between, and with no more power than the child has.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ctypes import c_int, c_long
import errno
import os
from pathlib import Path
from typing import Final

from . import linux, users
from .caller import Call
from .linux import AT_FDCWD
from .paths import View

_NO_FOLLOW, _FOLLOW, _EMPTY_PATH = 0x100, 0x400, 0x1000
_NO_REPLACE, _EXCHANGE = 1, 2
_PATH_BYTES = 4096
_TWO_TIMES_BYTES = 32

CHANGES: Final = (
    *("chmod", "fchmod", "fchmodat", "utimensat", "truncate"),
    *("chown", "fchown", "fchownat", "lchown"),
)
MOVES: Final = ("rename", "renameat", "renameat2", "link", "linkat")


class Caller:
    """A thread of the child's that waits for an answer."""

    def __init__(self, call: Call, view: View) -> None:
        """Take the call, and the paths that the child may change."""
        self._call = call
        self._own = b"/proc/%d/" % call.thread
        self._view = view

    def change(self, name: str, arguments: list[int]) -> None:
        """Make one of `CHANGES`, or raise what the caller is to get."""
        first, second, third, fourth, fifth, _ = arguments
        match name:
            case "chmod":
                self._set_mode(self._path(AT_FDCWD, first), second)
            case "fchmod":
                self._set_mode(self._descriptor(first), second)
            case "fchmodat":
                self._set_mode(self._path(first, second), third)
            case "chown" | "lchown":
                flags = _NO_FOLLOW if name == "lchown" else 0
                self._keep_owner(self._path(AT_FDCWD, first), second, third, flags)
            case "fchown":
                self._keep_owner(self._descriptor(first), second, third, 0)
            case "fchownat":
                self._keep_owner(self._path(first, second, fifth), third, fourth, fifth)
            case "truncate":
                self._truncate(self._path(AT_FDCWD, first), c_long(second).value)
            case "utimensat" if second:
                self._set_times(self._path(first, second, fourth), third, fourth)
            case "utimensat":
                self._set_times(self._descriptor(first), third, 0)

    def move(self, name: str, arguments: list[int]) -> bool:
        """Make one of `MOVES`, or return False to leave it to Landlock."""
        if name in ("rename", "link"):
            arguments = [AT_FDCWD, arguments[0], AT_FDCWD, arguments[1]]
        flags = c_int(arguments[4]).value if name in ("renameat2", "linkat") else 0
        is_link = name.startswith("link")
        with suppress(PermissionError):
            old = self._path(arguments[0], arguments[1], flags if is_link else 0)
            new = self._path(arguments[2], arguments[3])
            if is_link or _split(old)[0] != _split(new)[0]:
                (self._link if is_link else self._rename)(old, new, flags)
                return True
        return False

    def _rename(self, old: bytes, new: bytes, flags: int) -> None:
        if flags & ~(_NO_REPLACE | _EXCHANGE):
            raise OSError(errno.EINVAL, "Invalid argument")
        with self._entry(old) as source, self._entry(new) as target, users.powerless():
            linux.syscall("renameat2", AT_FDCWD, source, AT_FDCWD, target, flags)

    def _link(self, old: bytes, new: bytes, flags: int) -> None:
        how = 0 if flags & (_FOLLOW | _EMPTY_PATH) else _NO_FOLLOW
        with self._writable(old, how) as source, self._entry(new) as target:
            # A file that is granted by itself must not outlast its grant.
            if not self._view.may_write(source.readlink().parent):
                raise PermissionError
            with users.powerless():
                linux.libc("linkat", AT_FDCWD, bytes(source), AT_FDCWD, target, _FOLLOW)

    @contextmanager
    def _entry(self, path: bytes) -> Iterator[bytes]:
        """Yield a name that stays in a path's folder, which must be the child's."""
        folder, name = _split(path)
        with self._writable(folder) as handle:
            yield b"%s/%s" % (bytes(handle), name)

    def _set_mode(self, path: bytes, mode: int) -> None:
        with self._writable(path) as handle, users.powerless():
            handle.chmod(mode & 0o777)

    def _keep_owner(self, path: bytes, user: int, group: int, flags: int) -> None:
        """Allow what changes nothing, as tools ask that copy or unpack their files."""
        with self._writable(path, flags) as handle:
            status = handle.stat()
        for wanted, present in ((user, status.st_uid), (group, status.st_gid)):
            if c_int(wanted).value not in (-1, c_int(present).value):
                raise PermissionError

    def _set_times(self, path: bytes, address: int, flags: int) -> None:
        times = self._call.read(address, _TWO_TIMES_BYTES) if address else None
        with self._writable(path, flags) as handle, users.powerless():
            linux.libc("utimensat", AT_FDCWD, bytes(handle), times, 0)

    def _truncate(self, path: bytes, size: int) -> None:
        # A lease of the child's would otherwise keep the keeper waiting.
        flags = os.O_WRONLY | os.O_NONBLOCK | os.O_NOCTTY
        with (
            self._writable(path) as handle,
            users.powerless(),
            _opened(bytes(handle), flags) as descriptor,
        ):
            os.ftruncate(descriptor, size)

    @contextmanager
    def _writable(self, path: bytes, flags: int = 0) -> Iterator[Path]:
        """Yield a name that stays with a file, or raise if that is not the child's."""
        how = os.O_PATH | (os.O_NOFOLLOW if flags & _NO_FOLLOW else 0)
        with _opened(path, how) as descriptor:
            handle = Path(f"/proc/self/fd/{descriptor}")
            if not self._view.may_write(handle.readlink()):
                raise PermissionError
            yield handle

    def _descriptor(self, number: int) -> bytes:
        number = c_int(number).value
        return self._own + (b"cwd" if number == AT_FDCWD else b"fd/%d" % number)

    def _path(self, folder: int, address: int, flags: int = 0) -> bytes:
        """Return the keeper's name for a path that the caller gives from a folder."""
        named = self._call.read_some(address, _PATH_BYTES).partition(b"\0")[0]
        if not named:
            return self._descriptor(folder) if flags & _EMPTY_PATH else b""
        if named.startswith(b"/proc/self/"):
            return self._own + named.removeprefix(b"/proc/self/")
        return os.path.join(self._descriptor(folder), named)  # noqa: PTH118


def _split(path: bytes) -> tuple[bytes, bytes]:
    """Return a path's folder, and its last part with any slashes after that."""
    start = path.rstrip(b"/").rfind(b"/") + 1
    return path[:start], path[start:]


@contextmanager
def _opened(path: bytes, flags: int) -> Iterator[int]:
    descriptor = os.open(path, flags)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
