"""What some processes use together. Main measures its children, and a peer itself.

The processes are `psutil`'s, which this package does not depend on.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from .messages.external_pb2 import Measured


def footprint(processes: Iterable[Any], errors: type[Exception]) -> Measured:
    """Return their memory and processor time. One that raises `errors` is left out.

    A page that several processes share counts for each in part, where the kernel
    tells. So the figures of all sandboxes add up. This blocks.
    """
    memory, seconds = 0, 0.0
    for process in processes:
        with suppress(errors):
            # Its own time, and that of the children that it has waited for.
            seconds += sum(process.cpu_times()[:4])
            try:
                memory += process.memory_full_info().pss
            except errors, AttributeError:
                memory += process.memory_info().rss
    return Measured(memory=memory, cpu_milliseconds=round(seconds * 1000))
