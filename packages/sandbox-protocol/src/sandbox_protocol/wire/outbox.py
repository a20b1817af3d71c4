"""Gathers what one turn of the loop sends into few frames, in order."""

import asyncio

from ..limits import BATCH_BYTES, BATCH_MESSAGES, MAX_LINES
from .codec import seal_lines
from .transport import Transport


class Outbox:
    """The envelopes and lines that are not sent yet."""

    def __init__(self, transport: Transport) -> None:
        """Start empty."""
        self.is_due = False
        """Whether `end_turn` will be called. Whoever sets this must see to that."""
        self._transport = transport
        self._loop = asyncio.get_running_loop()
        self._envelopes: list[bytes] = []
        self._bytes = 0
        # They come after all the envelopes.
        self._lines: list[bytes] = []

    @property
    def is_empty(self) -> bool:
        """Return whether all has gone to the transport."""
        return not (self._envelopes or self._lines)

    def add(self, sealed: bytes, at_once: bool = False) -> None:
        """Send an envelope, at the latest when this turn ends."""
        if self._lines:
            self._seal_lines()
        self._append(sealed)
        if at_once:
            self.flush()
        elif not self.is_due:
            self._flush_soon()

    def add_line(self, line: bytes, at_once: bool = False) -> None:
        """Send a line, in one envelope with those that are next to it."""
        self._lines.append(line)
        if at_once or len(self._lines) >= MAX_LINES:
            self.flush()
        elif not self.is_due:
            self._flush_soon()

    def flush(self) -> None:
        """Send all that waits."""
        if self._envelopes:
            if self._lines:
                self._seal_lines()
            self._send_envelopes()
        elif lines := self._lines:
            self._lines = []
            self._transport.send(b"\n".join(lines))

    def end_turn(self) -> None:
        """Send all that waits. What comes later needs a turn of its own."""
        self.is_due = False
        if self._lines or self._envelopes:
            self.flush()

    def _flush_soon(self) -> None:
        self.is_due = True
        self._loop.call_soon(self.end_turn)

    def _seal_lines(self) -> None:
        lines, self._lines = self._lines, []
        self._append(seal_lines(lines))

    def _append(self, sealed: bytes) -> None:
        if self._envelopes and (
            self._bytes + len(sealed) > BATCH_BYTES
            or len(self._envelopes) >= BATCH_MESSAGES
        ):
            self._send_envelopes()
        self._envelopes.append(sealed)
        self._bytes += len(sealed)

    def _send_envelopes(self) -> None:
        envelopes, self._envelopes, self._bytes = self._envelopes, [], 0
        self._transport.send(b"".join(envelopes))
