"""Decides when to measure a child's folders, and what follows from the measure.

A walk through them is slow on an SD card. But they cannot have grown by more than the
disk's free room has shrunk, and the kernel tells that at no cost.
"""

from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from math import inf
import os
from pathlib import Path
import tempfile
from time import monotonic
from typing import NamedTuple

import psutil

from sandbox_protocol.limits import KIB, MIB
from sandbox_protocol.messages.keeper_pb2 import Disk, Policy

from ...confinement import users
from ...confinement.bpf import Rule
from . import ceilings
from .walk import ENTRY_BYTES, Walk

# What stays free for Home Assistant, or a quarter of a tiny disk. An installer may take
# more, since no integration runs without its requirements.
_RESERVE, _INSTALLER_RESERVE = 256 * MIB, 64 * MIB
# Within the reserve, a child may grow by this part of it. So a small one is never hit.
_SMALL_PART = 16
# A held child goes free at this part of its quota, so that it has room to work.
_FREE_AT = 0.9

# The disk is looked at before the fastest writer could have used up its room.
_BYTES_PER_SECOND = 4096 * MIB
_MOST_SECONDS, _IDLE_SECONDS, _BUSY_SECONDS = 1.0, 0.05, 0.01
_LEAST_MARGIN = 256 * KIB
# Holes, and growth while others delete, show only in a walk. Those take this little.
_WALK_SECONDS, _WALK_SHARE = 10.0, 1 / 500
# The child's calls wait for the keeper meanwhile. It can have no thread.
_SLICE_SECONDS = 0.005


class Room(NamedTuple):
    """The state of a disk, in bytes."""

    size: int
    free: int
    """Or the same part of the size as is free of the inodes, if that is less."""
    level: int
    """A number that falls by at least what a walk would find more."""

    @classmethod
    def of(cls, folder: str) -> Room:
        """Ask the kernel. A disk that does not tell has no size, and so no reserve."""
        try:
            disk = os.statvfs(folder)
        except OSError:
            return cls(0, 0, 0)
        size, free = disk.f_blocks * disk.f_frsize, disk.f_bavail * disk.f_frsize
        level = (disk.f_bfree * disk.f_frsize) + disk.f_ffree * ENTRY_BYTES
        if disk.f_files:
            free = min(free, size * disk.f_favail // disk.f_files)
        return cls(size, free, level)


class Quota:
    """The room of one child. Made before the fork, it then serves both sides."""

    def __init__(
        self,
        policy: Policy,
        processes: Callable[[], list[psutil.Process]],
        user: users.User | None,
    ) -> None:
        """Measure what is there already. `processes` returns the child's."""
        self._policy = policy
        self._processes = processes
        self._user = user
        self._quota = policy.limits.disk * MIB
        self.due = 0.0 if self._quota else inf
        """When `look` is to be called next."""
        self._is_held = False
        if not self._quota:
            return
        self._room = Room.of(policy.home)
        most = _INSTALLER_RESERVE if policy.is_installer else _RESERVE
        self._reserve = min(most, self._room.size // 4)
        self._small = max(self._reserve // _SMALL_PART, MIB)
        self._shares_disk = _is_beside(policy.home, list(policy.write_paths))
        self._walk: Iterator[int] | None = None
        self._sum = self._moved = self._written_then = self._taken_then = 0
        self._level_then = self._room.level
        # A file system without a device, such as tmpfs, may not count what it is given.
        self._counts_calls = self._shares_disk and not _has_device(policy.home)
        self._spent = 0.0
        began = monotonic()
        self._used = self._used_then = sum(self._sizes([]))
        """The second is from when the disk last had room."""
        self._plan_walk(monotonic() - began)
        self._is_held = self._used > self._quota or (
            self._room.free < self._reserve and self._is_to_blame
        )
        self._is_told = False

    def rules(self) -> list[Rule]:
        """Return its part of the child's seccomp filter."""
        return ceilings.rules(is_held=self._is_held) if self._quota else []

    def enter(self) -> None:
        """Put this process, which is the child, under the kernel's part of it."""
        if not self._quota:
            return
        if self._is_held:
            ceilings.cap_files(0)
            # Python would look for a folder that it can write to, and raise.
            tempfile.tempdir = self._policy.temp
        elif not self._policy.write_paths:
            # The ceiling is for all files, and one in a granted path may be larger.
            ceilings.cap_files(self._quota)

    def look(self) -> Disk | None:
        """Take a short step, and return any news. With `FILLED`, the child must end."""
        before, self._room = self._room, Room.of(self._policy.home)
        fall = before.level - self._room.level
        self._moved += max(0, -fall if self._is_held else fall)
        if not self._walk and (
            self._moved >= self._margin or monotonic() >= self._walk_at
        ):
            self._walk = self._sizes([each.pid for each in self._processes()])
            self._sum = self._moved = 0
            self._spent = 0.0
        if self._walk:
            self._go_on(self._walk)

        wait = (self._margin - self._moved) / _BYTES_PER_SECOND
        least = _BUSY_SECONDS if fall > MIB else _IDLE_SECONDS
        wait = _MOST_SECONDS if self._is_held else min(max(wait, least), _MOST_SECONDS)
        self.due = monotonic() + (0 if self._walk else wait)
        return self._judge_held() if self._is_held else self._judge()

    def _sizes(self, pids: list[int]) -> Iterator[int]:
        return Walk().sizes((self._policy.home, self._policy.temp), pids)

    def _go_on(self, walk: Iterator[int]) -> None:
        began = monotonic()
        for size in walk:
            self._sum += size
            if (spent := monotonic() - began) > _SLICE_SECONDS:
                self._spent += spent
                self._used = max(self._used, self._sum)
                return
        self._walk, self._used = None, self._sum
        self._plan_walk(self._spent + monotonic() - began)
        self._taken_then = self._taken()
        self._written_then, self._level_then = self._written(), self._room.level
        if self._room.free >= self._reserve:
            self._used_then, self._taken_then = self._used, 0

    def _plan_walk(self, spent: float) -> None:
        self._walk_at = monotonic() + max(_WALK_SECONDS, spent / _WALK_SHARE)
        self._free_at_walk = self._room.free

    @property
    def _is_to_blame(self) -> bool:
        """Return whether what its predecessor filled the disk with may be there."""
        is_large = self._used > self._small or self._shares_disk
        return self._policy.has_filled_disk and is_large

    @property
    def _allowed(self) -> int:
        spare = self._free_at_walk - self._reserve
        return min(self._quota, max(self._used + spare, self._used_then + self._small))

    @property
    def _margin(self) -> int:
        """Return by how much the disk must change before a walk could matter."""
        if not self._is_held:
            return max(self._allowed - self._used, _LEAST_MARGIN)
        over = self._used - int(self._quota * _FREE_AT)
        return max(over, self._used - self._small if over < 0 else 0, _LEAST_MARGIN)

    def _judge(self) -> Disk | None:
        # No walk sees into granted paths, or keeps up with a child that hides files.
        is_urgent = self._room.free < self._reserve // 2 and self._taken() > self._small
        if is_urgent or self._used > self._allowed:
            return self._news(Disk.STATE_FILLED)
        return None

    def _judge_held(self) -> Disk | None:
        if not self._is_told:
            self._is_told = True
            return self._news(Disk.STATE_HELD)
        if self._used <= self._quota * _FREE_AT and (
            self._room.free >= 2 * self._reserve or not self._is_to_blame
        ):
            self.due = inf
            return self._news(Disk.STATE_FREED)
        return None

    def _news(self, state: Disk.State.ValueType) -> Disk:
        return Disk(
            state=state,
            used=-(-self._used // MIB),
            is_over_quota=self._used > self._quota,
        )

    def _taken(self) -> int:
        """Return the most that the child has taken since the disk had room.

        What it writes counts only as far as the disk fills meanwhile.
        """
        written = max(self._written() - self._written_then, 0)
        fall = self._level_then - self._room.level
        return max(self._taken_then + min(written, fall), 0)

    def _written(self) -> int:
        """Return what the child's processes have written to any disk."""
        # The keeper's count has that of the orphans that have ended.
        total = self._written_by(psutil.Process())
        processes = self._processes()
        with users.acting_as(self._user) if self._user else nullcontext():
            return total + sum(map(self._written_by, processes))

    def _written_by(self, process: psutil.Process) -> int:
        # Not every system counts it.
        with suppress(psutil.Error, AttributeError, ValueError):
            counts = process.io_counters()
            return int(counts.write_chars if self._counts_calls else counts.write_bytes)
        return 0


def _has_device(folder: str) -> bool:
    return os.major(Path(folder).stat().st_dev) != 0


def _is_beside(folder: str, others: list[str]) -> bool:
    """Return whether any of these paths is on the same disk as a folder."""
    for each in others:
        with suppress(OSError):
            if Path(each).stat().st_dev == Path(folder).stat().st_dev:
                return True
    return False
