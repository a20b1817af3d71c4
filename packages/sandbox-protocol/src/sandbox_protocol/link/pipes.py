"""One socket whose bytes cross a link, each exactly once and in order.

A pipe keeps what it has sent until the peer has passed it on. That is what it sends
again after a cut, and how a reader that is slow holds up its own pipe and no other.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
import socket

from ..errors import ProtocolError
from ..limits import CHUNK_BYTES, WINDOW_BYTES
from .records import Kind, Record


class Pipe:
    """Stands between a local socket and the pipe of the same number at the peer."""

    def __init__(
        self,
        number: int,
        local: socket.socket,
        on_due: Callable[[Pipe], None],
        on_closed: Callable[[Pipe], None],
    ) -> None:
        """Take a socket over. `on_due` is told whenever there is a record to send."""
        self.number = number
        self.is_closed = False
        self._loop = asyncio.get_running_loop()
        self._local = local
        self._on_due = on_due
        self._on_closed = on_closed
        self._is_met = False
        # Outwards: the bytes from `_confirmed` on, of which some have been sent.
        self._kept = bytearray()
        self._confirmed = self._sent = 0
        self._end: int | None = None
        self._is_reading = False
        # Inwards: the bytes from `_taken` on, for which the socket has had no room.
        self._waiting = bytearray()
        self._taken = self._told = 0
        self._peers_end: int | None = None
        self._must_tell = False
        local.setblocking(False)

    def meet(self) -> None:
        """Begin, as the peer is known to have this pipe too."""
        self._is_met = True
        self._read_if_room()
        self.rewind()

    def rewind(self) -> None:
        """Say again whatever the last connection may have lost."""
        if self._is_met:
            self._sent, self._must_tell = self._confirmed, True
            self._on_due(self)

    def confirm(self) -> None:
        """Tell the peer of what has been taken since it was last told."""
        if self._taken != self._told:
            self._must_tell = True
            self._on_due(self)

    def next_record(self) -> Record | None:
        """Return what is to be sent now, if anything."""
        if self._must_tell:
            self._must_tell, self._told = False, self._taken
            return Record(Kind.TAKEN, self.number, self._taken)
        offset, start = self._sent, self._sent - self._confirmed
        if data := bytes(self._kept[start : start + CHUNK_BYTES]):
            self._sent += len(data)
            return Record(Kind.DATA, self.number, offset, data)
        if offset == self._end:
            self._sent += 1
            return Record(Kind.END, self.number, offset)
        return None

    def receive(self, record: Record) -> None:
        """Take a record of the peer's."""
        if record.kind is Kind.GONE:
            self.close()
            return
        if not self._is_met:
            self.meet()
        if record.kind is Kind.TAKEN:
            self._forget(record.offset)
        else:
            self._accept(record)
        self._close_if_done()

    def close(self) -> None:
        """Close the socket. What is on its way is dropped."""
        if not self.is_closed:
            self.is_closed = True
            self._loop.remove_reader(self._local)
            self._loop.remove_writer(self._local)
            self._local.close()
            self._on_closed(self)

    def _read_if_room(self) -> None:
        has_room = self._end is None and len(self._kept) < WINDOW_BYTES
        if has_room and not self._is_reading:
            self._loop.add_reader(self._local, self._read)
        elif self._is_reading and not has_room:
            self._loop.remove_reader(self._local)
        self._is_reading = has_room

    def _read(self) -> None:
        try:
            data = self._local.recv(min(CHUNK_BYTES, WINDOW_BYTES - len(self._kept)))
        except BlockingIOError:
            return
        except OSError:
            data = b""
        self._kept += data
        if not data:
            self._end = self._confirmed + len(self._kept)
        self._read_if_room()
        self._on_due(self)

    def _forget(self, offset: int) -> None:
        last = self._confirmed + len(self._kept) if self._end is None else self._end + 1
        if not self._confirmed <= offset <= last:
            raise ProtocolError("The peer has confirmed what it cannot have")
        del self._kept[: offset - self._confirmed]
        self._confirmed, self._sent = offset, max(self._sent, offset)
        self._read_if_room()

    def _accept(self, record: Record) -> None:
        if self._peers_end is not None:
            return
        known = self._taken + len(self._waiting) - record.offset
        if known < 0 or (record.kind is Kind.END and known):
            raise ProtocolError("The peer has left a gap in a pipe")
        is_stuck = bool(self._waiting)
        if record.kind is Kind.END:
            self._peers_end = record.offset
        else:
            self._waiting += record.data[known:]
        if len(self._waiting) > WINDOW_BYTES:
            raise ProtocolError("The peer has sent more than there is room for")
        if not is_stuck and not self._write():
            self._loop.add_writer(self._local, self._on_writable)

    def _on_writable(self) -> None:
        if self._write():
            self._loop.remove_writer(self._local)
            self._close_if_done()

    def _write(self) -> bool:
        """Pass on what fits, and return whether that was all."""
        try:
            size = self._local.send(self._waiting)
        except BlockingIOError:
            return False
        except OSError:
            # No one reads any more. The other direction tells the peer so.
            size = len(self._waiting)
        del self._waiting[:size]
        self._taken += size
        if self._taken == self._peers_end:
            self._taken += 1
            with suppress(OSError):
                self._local.shutdown(socket.SHUT_WR)
            self.confirm()
        elif self._taken - self._told >= WINDOW_BYTES // 8:
            self.confirm()
        return not self._waiting

    def _close_if_done(self) -> None:
        is_all_sent = self._end is not None and self._confirmed > self._end
        is_all_taken = self._peers_end is not None and self._taken > self._peers_end
        if is_all_sent and is_all_taken:
            self.close()
