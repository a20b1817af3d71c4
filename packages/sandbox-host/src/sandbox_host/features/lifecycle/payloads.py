"""Serves the streams that main has opened, and takes large answers through one."""

from typing import Any

from sandbox_protocol.limits import MAX_PAYLOAD_BYTES
from sandbox_protocol.messages.lifecycle.payloads_pb2 import Payload
from sandbox_protocol.messages.streams_pb2 import Read, Write
from sandbox_protocol.wire.streams import Gathered, Streams

from ..base import Feature


class PayloadReceiver(Feature):
    """Keeps the open streams. A child can use no other."""

    def register(self) -> None:
        """Take the child's reads and writes."""
        self.streams = Streams(self.peer.call)
        self.peer.on_call(Read, self.streams.async_serve_read)
        self.peer.on_call(Write, self.streams.async_serve_write)

    async def async_fetch(self, request: Any, *, shown: bool = False) -> Any:
        """Make a call that has a `sink`, and return the value that it answers with."""
        whole = Gathered("An answer", MAX_PAYLOAD_BYTES)
        with self.streams.sink(whole.async_add) as request.sink:
            answer = await self.peer.call(request, Payload)
        await whole.async_add(answer.data)
        data = bytes(whole)
        if answer.form == Payload.FORM_BYTES:
            return data
        if answer.form == Payload.FORM_TYPED_BYTES:
            typed = answer.HasField("content_type")
            return data, answer.content_type if typed else None
        return await self.peer.async_decode(data, shown=shown)
