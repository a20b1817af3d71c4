"""What a child uses of each thing that it has a limit for."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

import psutil

from ..footprint import footprint
from ..limits import MAX_MEASURED_FILES, MIB
from ..messages.keeper_pb2 import Count, Started
from ..messages.lifecycle.external_pb2 import Measured

_BLOCK_BYTES = 512


def measure(started: Mapping[str, Started]) -> dict[str, Measured]:
    """Return the memory and processor time of children, by name. This blocks."""
    # One look at the machine's processes serves all groups.
    children: defaultdict[int, list[int]] = defaultdict(list)
    for pid in psutil.pids():
        with suppress(psutil.Error):
            children[psutil.Process(pid).ppid()].append(pid)

    def family(pid: int) -> Iterator[psutil.Process]:
        members = [pid]
        for each in members:
            members += children.pop(each, ())
            with suppress(psutil.Error):
                yield psutil.Process(each)

    return {
        group: footprint(family(each.pid), psutil.Error, each.base_memory)
        for group, each in started.items()
    }


def count(pids: Collection[int], folders: Collection[Path]) -> Count:
    """Return what these processes use, and what is in these folders. This blocks."""
    found = Count(processes=len(pids), disk=disk_use(folders) if folders else None)
    threads = files = 0
    with suppress(psutil.AccessDenied):
        for pid in pids:
            with suppress(psutil.NoSuchProcess):
                process = psutil.Process(pid)
                threads += process.num_threads()
                files += process.num_fds()
        found.threads, found.files = threads, files
    return found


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
