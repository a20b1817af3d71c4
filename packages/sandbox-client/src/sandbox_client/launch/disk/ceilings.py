"""What the kernel refuses a child by itself, between two measurements too."""

from collections.abc import Iterator
from contextlib import suppress
import errno
import os
import resource

from ...confinement import bpf, linux
from ...confinement.bpf import ALLOW, Argument, Rule

_PUNCH_HOLE = 2
# FS_IOC_RESVSP, FS_IOC_RESVSP64 and FS_IOC_ZERO_RANGE are older names of `fallocate`.
_RESERVING = (0x40305828, 0x4030582A, 0x40305839)


def cap_files(size: int) -> None:
    """Let no file of this process's grow past a size. With 0, none is written to."""
    hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
    if hard == resource.RLIM_INFINITY or size < hard:
        with suppress(OverflowError):
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def rules(*, is_held: bool) -> list[Rule]:
    """Return what refuses the calls that take room without writing."""
    return [*_against_reserving(), *(_against_creating() if is_held else ())]


def _rules(name: str, action: int, *tests: Argument) -> Iterator[Rule]:
    if (number := linux.number(name)) is not None:
        yield Rule(number, action, tests)


def _against_reserving() -> Iterator[Rule]:
    """That takes a whole disk in an instant. Programs know file systems without it."""
    unsupported = bpf.fail(errno.EOPNOTSUPP)
    yield from _rules("fallocate", ALLOW, Argument(1, _PUNCH_HOLE, _PUNCH_HOLE))
    yield from _rules("fallocate", unsupported)
    for request in _RESERVING:
        yield from _rules("ioctl", unsupported, Argument(1, request))


def _against_creating() -> Iterator[Rule]:
    """This also keeps it from emptying a file that it then could not write again."""
    no_room = bpf.fail(errno.EDQUOT)
    for name, index in (("open", 1), ("openat", 2)):
        yield from _rules(name, no_room, Argument(index, os.O_CREAT, os.O_CREAT))
    for name in ("creat", "link", "linkat", "mkdir", "mkdirat", "symlink", "symlinkat"):
        yield from _rules(name, no_room)
