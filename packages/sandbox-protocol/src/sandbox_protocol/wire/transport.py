"""Frames over a pair of file descriptors: pipes or a socket."""

import asyncio
from collections import deque
from collections.abc import Callable
import os
import select

from ..errors import ChannelClosedError, ProtocolError, SandboxError
from ..limits import (
    BACK_PRESSURE_BYTES,
    MAX_UNSENT_BYTES,
    READ_BYTES,
    STALLED_FRAME_SECONDS,
)
from .framing import FrameReader, frame


class Transport:
    """Sends and receives frames on the running event loop.

    It uses callbacks and no task, so it keeps working while Home Assistant stops
    and cancels its tasks.
    """

    def __init__(self, reader: int, writer: int, *, may_block: bool = False) -> None:
        """Take ownership of two descriptors, which may be the same.

        With `may_block`, a sender that outruns its peer is held up, event loop and
        all. That suits a child. Without it, such a peer is disconnected.
        """
        self.reads = 0
        """How often it has read, which it does once in a turn of the loop."""
        self._loop = asyncio.get_running_loop()
        self._reader = reader
        self._writer = writer
        self._may_block = may_block
        self._frames = FrameReader()
        self._unsent = bytearray()
        self._early: deque[bytes] = deque()
        self._stall_timer: asyncio.TimerHandle | None = None
        self._closed = False
        self._is_paused = False
        self._on_frame: Callable[[bytes], None]
        self._on_lost: Callable[[SandboxError], None]
        os.set_blocking(reader, False)
        os.set_blocking(writer, False)

    def start(
        self,
        on_frame: Callable[[bytes], None],
        on_lost: Callable[[SandboxError], None],
    ) -> None:
        """Start reading. `on_lost` is called if the peer ends the connection."""
        self._on_frame = on_frame
        self._on_lost = on_lost
        self._loop.add_reader(self._reader, self._read)

    def send(self, payload: bytes) -> None:
        """Send one frame, or keep it until the peer has room."""
        if self._closed:
            return
        data = frame(payload)
        if not self._unsent:
            if (sent := self._put(data)) == len(data):
                return
            data = data[sent:]
            self._loop.add_writer(self._writer, self._write)
        self._unsent += data
        # A sender that never yields must still keep its peer busy.
        self._write()
        if self._may_block:
            self.drain(BACK_PRESSURE_BYTES)
        elif len(self._unsent) > MAX_UNSENT_BYTES:
            self._lose(ProtocolError("The peer has stopped reading"))

    def pause(self) -> None:
        """Deliver no more frames, so that the peer has to wait."""
        if not (self._closed or self._is_paused):
            self._is_paused = True
            self._stop_watching()
            self._loop.remove_reader(self._reader)

    def resume(self) -> None:
        """Deliver frames again, first those that have arrived already."""
        if self._is_paused and not self._closed:
            self._is_paused = False
            self._loop.add_reader(self._reader, self._read)
            self._deliver(b"")

    def drain(self, down_to: int = 0) -> None:
        """Block the thread until at most `down_to` bytes are unsent."""
        is_open = True
        while len(self._unsent) > down_to:
            poller = select.poll()
            wanted = {self._reader: select.POLLIN} if is_open else {}
            wanted[self._writer] = wanted.get(self._writer, 0) | select.POLLOUT
            for descriptor, events in wanted.items():
                poller.register(descriptor, events)
            poller.poll()
            self._write()
            # The peer may answer each message, and would give up if no one read that.
            if is_open and (data := self._take()) is not None:
                is_open = bool(data)
                self._early.append(data)
                self._loop.call_soon(self._read)

    def close(self) -> None:
        """Close the descriptors. What is unsent is dropped."""
        if self._closed:
            return
        self._closed = True
        self._unsent.clear()
        self._stop_watching()
        self._loop.remove_reader(self._reader)
        self._loop.remove_writer(self._writer)
        for descriptor in {self._reader, self._writer}:
            os.close(descriptor)

    def _put(self, data: bytes | bytearray) -> int:
        """Write what fits, and return how many bytes need no more sending."""
        try:
            return os.write(self._writer, data)
        except BlockingIOError:
            return 0
        except OSError:
            # The peer is gone. Its last frames may still be unread, so leave it to
            # the reading side to notice.
            return len(data)

    def _write(self) -> None:
        del self._unsent[: self._put(self._unsent)]
        if not self._unsent:
            self._loop.remove_writer(self._writer)

    def _take(self) -> bytes | None:
        """Return what has arrived, if anything has. At the end, that is empty."""
        try:
            return os.read(self._reader, READ_BYTES)
        except BlockingIOError:
            return None
        except OSError:
            return b""

    def _read(self) -> None:
        if self._closed:
            return
        if (data := self._early.popleft() if self._early else self._take()) is None:
            return
        self.reads += 1
        if (payload := self._frames.whole(data)) is not None:
            try:
                self._on_frame(payload)
            except ProtocolError as err:
                self._lose(err)
        elif data:
            self._deliver(data)
        elif self._frames.partial:
            self._lose(self._truncated("ended"))
        else:
            self._lose(ChannelClosedError("The peer closed the connection"))

    def _deliver(self, data: bytes) -> None:
        try:
            for payload in self._frames.feed(data):
                if self._stall_timer:
                    self._stop_watching()
                self._on_frame(payload)
                if self._closed or self._is_paused:
                    return
        except ProtocolError as err:
            self._lose(err)
        else:
            # Timed from the frame's start, since a garbled length swallows the rest.
            if self._frames.partial and not self._stall_timer:
                self._stall_timer = self._loop.call_later(
                    STALLED_FRAME_SECONDS,
                    lambda: self._lose(self._truncated("stalled")),
                )

    def _stop_watching(self) -> None:
        if self._stall_timer:
            self._stall_timer.cancel()
            self._stall_timer = None

    def _truncated(self, how: str) -> ProtocolError:
        return ProtocolError(
            f"Truncated frame: the stream {how} after {self._frames.partial} bytes"
        )

    def _lose(self, reason: SandboxError) -> None:
        if not self._closed:
            self.close()
            self._on_lost(reason)
