"""What one sandbox uses of each thing that it has a limit for, besides memory."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from math import inf
from pathlib import Path
from time import monotonic

from homeassistant.core import HomeAssistant
import psutil

from sandbox_protocol.limits import MIB

from ...model.limits import MAX_MEASURED_FILES, MEASURE_SECONDS, PANEL_SECONDS
from ...supervision.supervisor import Supervisor

_BLOCK_BYTES = 512


class ResourceMeter:
    """Measures for one open page. The limits themselves are the keeper's to hold."""

    def __init__(self, hass: HomeAssistant) -> None:
        """Start with nothing measured."""
        self._hass = hass
        self._group: str | None = None
        self._use: dict[str, int | None] = {}
        self._counted_at = self._walked_at = -inf

    async def async_measure(self, supervisor: Supervisor) -> dict[str, int | None]:
        """Return the use by the name of its option. What cannot be told is None."""
        run, now = self._hass.async_add_executor_job, monotonic()
        if supervisor.own.external:
            return {}
        if supervisor.group != self._group:
            self._group = supervisor.group
            self._counted_at = self._walked_at = -inf
        if now - self._counted_at >= PANEL_SECONDS:
            self._counted_at = now
            self._use |= await run(_count, supervisor)
        if now - self._walked_at >= MEASURE_SECONDS:
            self._walked_at = now
            folders = supervisor.folders
            self._use["disk"] = await run(disk_use, (folders.private, folders.temp))
        return dict(self._use)


def _count(supervisor: Supervisor) -> dict[str, int | None]:
    pids, threads, files = supervisor.workers(), 0, 0
    try:
        for pid in pids:
            with suppress(psutil.NoSuchProcess):
                process = psutil.Process(pid)
                threads += process.num_threads()
                files += process.num_fds()
    except psutil.AccessDenied:
        return {"processes": len(pids), "threads": None, "files": None}
    return {"processes": len(pids), "threads": threads, "files": files}


def disk_use(folders: Iterable[Path]) -> int | None:
    """Return the MiB in these folders, unless there are too many files. This blocks."""
    sizes = [*islice(_sizes(folders), MAX_MEASURED_FILES + 1)]
    return None if len(sizes) > MAX_MEASURED_FILES else round(sum(sizes) / MIB)


def _sizes(folders: Iterable[Path]) -> Iterator[int]:
    for top in folders:
        for folder, below, files in top.walk():
            for name in (*below, *files):
                with suppress(OSError):
                    yield (folder / name).lstat().st_blocks * _BLOCK_BYTES
