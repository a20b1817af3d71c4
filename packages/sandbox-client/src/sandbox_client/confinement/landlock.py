"""Landlock: the process keeps the machine's file system, and may open little of it.

Landlock does not cover a file's mode or times, other processes or unix sockets on
the kernels in common use. `seccomp` and `broker` see to those.
"""

from contextlib import suppress
import os
from pathlib import Path
import struct

from .linux import syscall
from .paths import Access, View

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1 << 0, 1 << 1, 1 << 2, 1 << 3
_TRUNCATE, _IOCTL = 1 << 14, 1 << 15
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL

# How many rights each version of Landlock knows. Later ones have at least the last.
_RIGHT_COUNTS = (13, 14, 15, 15, 16)
_RIGHTS = {
    Access.READ: _EXECUTE | _READ_FILE | _READ_DIR,
    Access.DEVICE: _READ_FILE | _WRITE_FILE | _READ_DIR | _TRUNCATE | _IOCTL,
    Access.WRITE: ~_IOCTL,
}
_GET_VERSION = 1
_PATH_BENEATH = 1


def version() -> int:
    """Return this kernel's version of Landlock."""
    return syscall("landlock_create_ruleset", None, 0, _GET_VERSION)


def enter(view: View) -> None:
    """Restrict this process, which must have set no new privileges."""
    known = (1 << _RIGHT_COUNTS[: version()][-1]) - 1
    ruleset = syscall("landlock_create_ruleset", struct.pack("Q", known), 8, 0)
    try:
        # Landlock itself guards other processes' memory and environment there.
        for path, access in {Path("/proc"): Access.READ, **view.access}.items():
            with suppress(FileNotFoundError):
                _allow(ruleset, path, _RIGHTS[access] & known)
        syscall("landlock_restrict_self", ruleset, 0)
    finally:
        os.close(ruleset)


def _allow(ruleset: int, path: Path, rights: int) -> None:
    descriptor = os.open(path, os.O_PATH)
    try:
        if not path.is_dir():
            rights &= _FILE_RIGHTS
        rule = struct.pack("=Qi", rights, descriptor)
        syscall("landlock_add_rule", ruleset, _PATH_BENEATH, rule, 0)
    finally:
        os.close(descriptor)
