"""What some processes use together, for the sensors and the limit alike.

The processes are `psutil`'s, which this package does not depend on.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
import re
from typing import Any

from .limits import KIB
from .messages.lifecycle.external_pb2 import Measured

# Swap is where a leak goes first. Mapped files are left out: the kernel can drop them.
_HELD = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap):\s*(\d+)", re.MULTILINE)


def memory_of(processes: Iterable[Any], errors: type[Exception], base: int = 0) -> int:
    """Return the bytes that they hold beyond `base`. One that raises is left out.

    These are counters that the kernel keeps, so they cost no walk through the pages,
    and do not depend on who else shares a page. This blocks.
    """
    total = 0
    for process in processes:
        with suppress(errors):
            total += _held(process)
    return max(0, total - base)


def _held(process: Any) -> int:
    with suppress(OSError):
        if found := _HELD.findall(Path(f"/proc/{process.pid}/status").read_bytes()):
            return sum(map(int, found)) * KIB
    return int(process.memory_info().rss)


def footprint(
    processes: Iterable[Any], errors: type[Exception], base: int = 0
) -> Measured:
    """Return their memory, as `memory_of` does, and processor time. This blocks."""
    processes, seconds = list(processes), 0.0
    for process in processes:
        with suppress(errors):
            # Its own time, and that of the children that it has waited for.
            seconds += sum(process.cpu_times()[:4])
    return Measured(
        memory=memory_of(processes, errors, base),
        cpu_milliseconds=round(seconds * 1000),
    )
