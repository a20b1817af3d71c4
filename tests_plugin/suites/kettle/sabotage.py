"""A pytest plugin that breaks the bridge: a word is changed in each frame."""

import pytest


@pytest.fixture(autouse=True)
def garble_the_wire(monkeypatch):
    from sandbox_protocol import Channel

    init = Channel.__init__

    def garbled(channel, transport, *args, **kwargs):
        send = transport.send
        transport.send = lambda frame: send(frame.replace(b"lukewarm", b"sabotage"))
        init(channel, transport, *args, **kwargs)

    monkeypatch.setattr(Channel, "__init__", garbled)
