"""Takes large answers in chunks, so that states arrive in between."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from sandbox_protocol import ProtocolError
from sandbox_protocol.limits import CHUNK_BYTES, MAX_PAYLOAD_BYTES
from sandbox_protocol.messages.payloads_pb2 import Chunk, Payload

from .base import Feature

type Sink = Callable[[bytes], Awaitable[None]]


class PayloadReceiver(Feature):
    """Keeps the sinks of the calls in flight."""

    def register(self) -> None:
        """Take the child's chunks."""
        self._numbers = count(1)
        self._sinks: dict[int, Sink] = {}
        self._busy: set[int] = set()
        self.channel.on_call(Chunk, self._async_take)

    @contextmanager
    def sink(self, write: Sink) -> Iterator[int]:
        """Give the number under which the child's chunks reach `write`."""
        number = next(self._numbers)
        self._sinks[number] = write
        try:
            yield number
        finally:
            del self._sinks[number]

    async def async_fetch(self, request: Any, *, shown: bool = False) -> Any:
        """Make a call that has a `sink`, and return the value that it answers with."""
        parts: list[bytes] = []
        size = 0

        async def collect(data: bytes) -> None:
            nonlocal size
            if (size := size + len(data)) > MAX_PAYLOAD_BYTES:
                raise ProtocolError(f"An answer is over {MAX_PAYLOAD_BYTES} bytes")
            parts.append(data)

        with self.sink(collect) as request.sink:
            answer = await self.bridge.call(request, Payload)
        await collect(answer.data)
        data = b"".join(parts)
        if answer.form == Payload.FORM_BYTES:
            return data
        if answer.form == Payload.FORM_TYPED_BYTES:
            typed = answer.HasField("content_type")
            return data, answer.content_type if typed else None
        return await self.async_decode(data, shown=shown)

    async def async_decode(self, data: bytes, *, shown: bool = False) -> Any:
        """Return the value in an answer. A large one does not hold up the loop."""
        reader = self.values.responses if shown else self.values.exact
        if len(data) > CHUNK_BYTES:
            return await self.hass.async_add_executor_job(reader.decode_any_size, data)
        return reader.decode(data)

    async def _async_take(self, chunk: Chunk) -> None:
        number, data = chunk.sink, chunk.data
        if (write := self._sinks.get(number)) is None:
            raise ConnectionResetError("No one waits for this any more")
        # A child that did not wait could fill main's memory behind a slow viewer.
        if number in self._busy or not 0 < len(data) <= CHUNK_BYTES:
            raise ProtocolError(f"Chunks of 1 to {CHUNK_BYTES} bytes come one by one")
        self._busy.add(number)
        try:
            await write(data)
        finally:
            self._busy.remove(number)
