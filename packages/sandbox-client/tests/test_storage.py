"""A large store takes a while to cross, and must keep its place in the order."""

import asyncio
import socket
from unittest.mock import Mock

from homeassistant.core import HomeAssistant

from sandbox_client.features.storage.storage import RemoteStorage
from sandbox_protocol import Channel, Codec, Transport
from sandbox_protocol.limits import INLINE_STORE_BYTES
from sandbox_protocol.messages.lifecycle.core_pb2 import Start
from sandbox_protocol.messages.storage.delayed_saves_pb2 import HoldStore
from sandbox_protocol.messages.storage.storage_pb2 import RemoveStore, SaveStore
from sandbox_protocol.messages.streams_pb2 import Read
from sandbox_protocol.wire.streams import Streams


async def test_nothing_overtakes_a_large_store_or_cancels_it(tmp_path, monkeypatch):
    monkeypatch.setattr("sandbox_client.features.storage.storage.open_stores", Mock())
    ends = [end.detach() for end in socket.socketpair()]
    main, child = (Channel(Transport(end, end), Codec(), "peer") for end in ends)
    hass, streams = HomeAssistant(str(tmp_path)), Streams(child.call)
    start = Start(core_stores=b"{}")
    storage = RemoteStorage(
        Mock(hass=hass, channel=child, streams=streams, start=start)
    )
    storage.register()
    arrived = []

    async def take(request):
        chunks = Streams(main.call).async_read(getattr(request, "source", 0))
        size = sum([len(each) async for each in chunks])
        arrived.append((type(request), size + len(getattr(request, "content", b""))))

    child.on_call(Read, streams.async_serve_read)
    for kind in (HoldStore, SaveStore, RemoveStore):
        main.on_call(kind, take)
    main.start()
    child.start()

    storage.send(HoldStore(key="a"), bytes(INLINE_STORE_BYTES + 1)).cancel()
    await asyncio.gather(
        storage.send(SaveStore(key="a"), b"{}"),
        storage.async_call(RemoveStore(key="a")),
    )
    main.close()
    child.close()
    await hass.async_stop(force=True)

    assert arrived == [
        (HoldStore, INLINE_STORE_BYTES + 1),
        (SaveStore, 2),
        (RemoveStore, 0),
    ]
