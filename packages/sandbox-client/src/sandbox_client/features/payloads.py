"""Sends large answers in chunks, so that states travel in between."""

from typing import Any

from sandbox_protocol import EncodeError
from sandbox_protocol.limits import CHUNK_BYTES, MAX_PAYLOAD_BYTES
from sandbox_protocol.messages.payloads_pb2 import Chunk, Payload

from .base import Feature


class PayloadSender(Feature):
    """Fills the sinks that main's calls name."""

    def register(self) -> None:
        """Handle nothing: other features' calls bring the sinks."""

    async def async_send(self, sink: int, data: bytes | memoryview) -> None:
        """Give bytes to a sink, no faster than main takes them."""
        for start in range(0, len(data), CHUNK_BYTES):
            part = bytes(data[start : start + CHUNK_BYTES])
            await self.channel.call(Chunk(sink=sink, data=part))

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
        await self.async_send(sink, view[:-CHUNK_BYTES])
        answer.data = bytes(view[-CHUNK_BYTES:])
        return answer
