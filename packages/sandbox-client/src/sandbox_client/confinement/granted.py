"""Notices when a granted path has changed in a way that only a new process can see."""

from contextlib import suppress
import os
from pathlib import Path
import re
import select
from typing import NamedTuple

from sandbox_protocol.messages.keeper_pb2 import Policy

from . import Mechanism, paths

_ESCAPE = re.compile(rb"\\([0-7]{3})")


class _Mount(NamedTuple):
    point: Path
    device: bytes
    root: bytes


class GrantWatch:
    """Compares what is granted with what it was at the last look."""

    def __init__(self, policy: Policy, mechanism: Mechanism) -> None:
        """Take the first look. It comes before the child's, so no change is missed."""
        self._policy = policy
        self._mechanism = mechanism
        self._names = (*policy.read_paths, *policy.write_paths)
        self._files = self._identify()
        granted = [os.path.realpath(each) for each in self._names]
        given = paths.view_of(policy).access if granted else {}
        self._roots = {each for each in given if any(map(each.is_relative_to, granted))}
        self._mounts = self._mounts_of("self")
        self._table: select.poll | None = None

    def changes(self, child: int) -> set[str]:
        """Return the paths at which the child has been left behind."""
        files, self._files = self._files, self._identify()
        new = {self._files[key] for key in self._files.keys() - files.keys()}
        if self._roots and self._has_remounted():
            new.update(str(each.point) for each in self._missed_mounts(child))
        return new

    def _has_remounted(self) -> bool:
        """Ask the kernel, since reading all mounts costs more than the rest of a tick.

        The first answer is yes: the table is opened late, so that no child inherits it.
        """
        if self._table:
            return bool(self._table.poll(0))
        with suppress(OSError):
            opened = os.open("/proc/self/mountinfo", os.O_RDONLY)
            self._table = select.poll()
            self._table.register(opened, select.POLLPRI)
        return True

    def _missed_mounts(self, child: int) -> set[_Mount]:
        mounts, self._mounts = self._mounts, self._mounts_of("self")
        missed = mounts ^ self._mounts
        if missed and self._mechanism is Mechanism.NAMESPACES:
            return missed & (self._mounts ^ self._mounts_of(child))
        if self._mechanism is Mechanism.LANDLOCK:
            # A rule stays with the folder that a mount covers.
            return {each for each in missed if each.point in self._roots}
        return set()

    def _identify(self) -> dict[tuple[int, int], str]:
        """Return what is granted and exists. One that is made anew is another."""
        found = {}
        for name in (*paths.matches(list(self._policy.devices)), *self._names):
            with suppress(OSError):
                status = Path(name).stat()
                found[status.st_dev, status.st_ino] = name
        return found

    def _mounts_of(self, process: int | str) -> set[_Mount]:
        """Return the mounts in granted folders, without touching one that hangs."""
        found = set()
        if self._roots:
            with suppress(OSError):
                for line in (
                    Path(f"/proc/{process}/mountinfo").read_bytes().splitlines()
                ):
                    _, _, device, root, escaped, *_ = line.split(b" ")
                    name = _ESCAPE.sub(lambda each: bytes([int(each[1], 8)]), escaped)
                    point = Path(os.fsdecode(name))
                    if any(map(point.is_relative_to, self._roots)):
                        found.add(_Mount(point, device, root))
        return found
