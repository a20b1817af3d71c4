"""Whose files a confined process has, and giving up root's powers."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
import ctypes
from dataclasses import dataclass
from itertools import count
import os
from pathlib import Path
import stat
import struct
from zlib import crc32

from sandbox_protocol.messages.keeper_pb2 import Policy

from . import linux, paths

NAME = "sandbox"

# Ids that no account has: far up, or else in the 65,536 that a container is given.
# Two groups may come by the same one, which matters only under seccomp alone.
_RANGES = (range(0x6000_0000, 0x7000_0000), range(60_600, 61_100))

# To hand files over and clear them away, to become a user, and to end its processes:
# CHOWN, DAC_OVERRIDE, FOWNER, KILL, SETGID and SETUID.
_TO_KEEP_A_USER = 0b1110_1011

LOW_PORTS, RAW_SOCKETS, TRACE = 1 << 10, 1 << 13, 1 << 19

_THIS_THREAD = struct.pack("Ii", 0x20080522, 0)
# The effective, permitted and inheritable capabilities, low halves first.
_CAPABILITIES = struct.Struct("6I")


@dataclass(frozen=True, slots=True)
class User:
    """An id for both user and group, and the groups of the granted devices."""

    id: int
    groups: frozenset[int]


def own_user(policy: Policy, *, is_in_the_open: bool) -> User | None:
    """Return a user for the group, if one can be had and can use all it is given.

    A child that is in the open, with no file system of its own, must also get through
    each folder on the way.
    """
    seed = crc32(policy.group.encode()) + policy.is_installer
    ids = (each[seed % len(each)] for each in _RANGES)
    chosen = next(filter(_is_mapped, ids), None)
    if chosen is None or ~_capabilities()[0] & _TO_KEEP_A_USER:
        return None
    read = [*paths.python(), *policy.read_paths]
    device_names = paths.matches(list(policy.devices))
    if is_in_the_open:
        given = (*read, *policy.code, *policy.write_paths, policy.home, policy.temp)
        ways = _statuses(_folders_above([*given, *device_names]))
        if not all(each.st_mode & stat.S_IXOTH for each in ways):
            return None
    read += (each for folder in policy.code for each in _tree(folder))
    devices = list(_statuses(device_names))
    if (
        all(each.st_mode & stat.S_IROTH for each in _statuses(read))
        and all(each.st_mode & stat.S_IWOTH for each in _statuses(policy.write_paths))
        and all(each.st_mode & 0o060 == 0o060 for each in devices)
    ):
        return User(chosen, frozenset(each.st_gid for each in devices))
    return None


def _folders_above(names: Iterable[str]) -> set[str]:
    found = map(Path, filter(os.path.exists, names))
    return {
        str(up) for each in found for up in (*each.parents, *each.resolve().parents)
    }


def _is_mapped(number: int) -> bool:
    def has(name: str) -> bool:
        try:
            lines = Path("/proc/self", name).read_text().splitlines()
        except FileNotFoundError:
            # A kernel without user namespaces has every id.
            return True
        spans = (map(int, line.split()) for line in lines)
        return any(first <= number < first + size for first, _, size in spans)

    return has("uid_map") and has("gid_map")


def _statuses(names: Iterable[str]) -> Iterator[os.stat_result]:
    for name in names:
        with suppress(OSError):
            yield Path(name).stat()


def _tree(folder: str) -> Iterator[str]:
    """Yield a folder and all in it. No link is followed."""
    yield folder
    for parent, folders, files in os.walk(folder):
        yield from (f"{parent}/{name}" for name in (*folders, *files))


def accounts(user: User | None, policy: Policy) -> dict[Path, bytes]:
    """Return the machine's lists of accounts with `user` added. ssh needs a name."""
    if user is None:
        return {}
    home = "/" if {":", "\n"}.intersection(policy.home) else policy.home
    lines = {
        Path("/etc/passwd"): f"{NAME}:x:{user.id}:{user.id}::{home}:/bin/sh\n",
        Path("/etc/group"): f"{NAME}:x:{user.id}:\n",
    }
    return {
        path: os.fsencode(line) + path.read_bytes()
        for path, line in lines.items()
        if path.exists()
    }


def hand_over(policy: Policy, user: User | None, *, is_in_the_open: bool) -> None:
    """Make the child's folders its user's. An earlier child may have had another."""
    if os.geteuid():
        return
    owner = (user.id, user.id) if user else (os.geteuid(), os.getegid())
    for folder in filter(None, (policy.home, policy.temp)):
        for name in _tree(os.path.realpath(folder)):
            # Some file systems have no owners, and let anyone write.
            with suppress(OSError):
                status = os.lstat(name)
                # In the open, a file with a second name may be one of main's.
                is_linked = status.st_nlink > 1 and not stat.S_ISDIR(status.st_mode)
                if status.st_uid != owner[0] and not (is_in_the_open and is_linked):
                    os.lchown(name, *owner)
        if is_in_the_open and not (policy.is_installer and folder == policy.home):
            # Only its mode keeps other groups out.
            with suppress(OSError):
                Path(folder).chmod(0o700)


def drop_privileges(user: User | None) -> None:
    """Give up every capability for good, and become `user` if there is one."""
    # This ends at the last capability, or at once in a process that has none.
    with suppress(OSError):
        for capability in count():
            linux.prctl(linux.PR_CAPBSET_DROP, capability)
    if user:
        os.setgroups(list(user.groups))
        os.setresgid(user.id, user.id, user.id)
        os.setresuid(user.id, user.id, user.id)
        # A change of user hides the process's own entries in /proc from it.
        linux.prctl(linux.PR_SET_DUMPABLE, 1)
    linux.syscall("capset", _THIS_THREAD, bytes(_CAPABILITIES.size))
    linux.prctl(linux.PR_SET_NO_NEW_PRIVS, 1)


@contextmanager
def acting_as(user: User | None) -> Iterator[None]:
    """Open files and sockets as the child's user. A container's root may not trace."""
    _open_as(*((user.id, user.id) if user else (os.geteuid(), os.getegid())))
    try:
        yield
    finally:
        _open_as(os.geteuid(), os.getegid())


def _open_as(user: int, group: int) -> None:
    linux.libc("setfsgid", group)
    linux.libc("setfsuid", user)


def can(capability: int) -> bool:
    """Return whether this process has one of the first 32 capabilities."""
    return bool(_capabilities()[0] & capability)


@contextmanager
def powerless(but: int = 0) -> Iterator[None]:
    """Use no other capability for a while, as when acting for the child."""
    held = _capabilities()
    lowered = _CAPABILITIES.pack(held[0] & but, *held[1:3], 0, *held[4:])
    linux.syscall("capset", _THIS_THREAD, lowered)
    try:
        yield
    finally:
        linux.syscall("capset", _THIS_THREAD, _CAPABILITIES.pack(*held))


def _capabilities() -> tuple[int, ...]:
    buffer = ctypes.create_string_buffer(_CAPABILITIES.size)
    linux.syscall("capget", _THIS_THREAD, buffer)
    return _CAPABILITIES.unpack(buffer.raw)
