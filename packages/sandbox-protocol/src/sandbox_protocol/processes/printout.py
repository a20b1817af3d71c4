"""A pipe that a child prints to, of which only the end is kept."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
import os

from ..limits import BATCH_BYTES, OUTPUT_REST_SECONDS


class OutputReader:
    """Reads at a pace that costs little, however much is written."""

    def __init__(
        self, size: int, on_data: Callable[[bytes], None] = lambda data: None
    ) -> None:
        """Prepare to keep the last `size` bytes."""
        self._size = size
        self._on_data = on_data
        self._loop = asyncio.get_running_loop()
        self._tail = bytearray()
        self._reader: int | None = None

    def open(self) -> int:
        """Start reading, and return the end to write to. The caller closes that."""
        self._reader, writer = os.pipe()
        os.set_blocking(self._reader, False)
        self._listen()
        return writer

    @property
    def text(self) -> str:
        """Return what is kept. It is the child's, and not fit to show as it is."""
        return self._tail.decode(errors="replace").strip()

    def clear(self) -> None:
        """Forget what is kept."""
        self._tail.clear()

    def close(self) -> None:
        """Take what is still in the pipe, and stop."""
        if (reader := self._reader) is not None:
            self._reader = None
            self._loop.remove_reader(reader)
            self._read(reader)
            os.close(reader)

    def _listen(self) -> None:
        if self._reader is not None:
            self._loop.add_reader(self._reader, self._on_readable, self._reader)

    def _on_readable(self, reader: int) -> None:
        self._loop.remove_reader(reader)
        if self._read(reader):
            self._loop.call_later(OUTPUT_REST_SECONDS, self._listen)

    def _read(self, reader: int) -> bool:
        """Read once, and return whether more may come."""
        with suppress(BlockingIOError):
            if not (data := os.read(reader, BATCH_BYTES)):
                return False
            self._tail += data
            del self._tail[: -self._size]
            self._on_data(data)
        return True
