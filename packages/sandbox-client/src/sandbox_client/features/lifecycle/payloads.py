"""Sends large answers in chunks, so that states travel in between."""

from typing import Any

from sandbox_protocol import EncodeError
from sandbox_protocol.limits import CHUNK_BYTES, MAX_PAYLOAD_BYTES
from sandbox_protocol.messages.lifecycle.payloads_pb2 import Payload
from sandbox_protocol.messages.streams_pb2 import Read, Write

from ..base import Feature


class PayloadSender(Feature):
    """Serves the child's streams, and fills the sinks that main's calls name."""

    def register(self) -> None:
        """Take main's reads and writes."""
        self.channel.on_call(Read, self.streams.async_serve_read)
        self.channel.on_call(Write, self.streams.async_serve_write)

    async def async_answer(self, sink: int, value: Any) -> Payload:
        """Send all but the end of a value, and return the answer with the rest."""
        match value:
            case bytes() | bytearray():
                answer, data = Payload(form=Payload.FORM_BYTES), value
            case tuple([bytes() | bytearray() as data, str() | None as content_type]):
                answer = Payload(
                    form=Payload.FORM_TYPED_BYTES, content_type=content_type
                )
            case _:
                answer, data = Payload(), self.values.encode(value, lenient=True)
        if len(data) > MAX_PAYLOAD_BYTES:
            raise EncodeError(
                f"An answer of {len(data)} bytes is over the limit of"
                f" {MAX_PAYLOAD_BYTES}"
            )
        # The integration may reuse a bytearray while this waits.
        view = memoryview(bytes(data))
        await self.streams.async_write(sink, view[:-CHUNK_BYTES])
        answer.data = bytes(view[-CHUNK_BYTES:])
        return answer
