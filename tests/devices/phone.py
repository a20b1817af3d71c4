"""A SIP phone that calls, and then sends silence."""

import asyncio
import re
import struct

from tests.support.servers import Addresses

from sandbox_testing import eventually

_OPUS = 123
_SILENCE = b"\xf8\xff\xfe"


class Phone(asyncio.DatagramProtocol):
    """Uses one port for both its calls and their audio."""

    def __init__(self, home):
        self._callee = Addresses.sandbox if home.sandboxed else Addresses.main

    async def __aenter__(self):
        self._transport, _ = await asyncio.get_running_loop().create_datagram_endpoint(
            lambda: self, sock=Addresses.caller()
        )
        self._host, self.port = self._transport.get_extra_info("sockname")
        self.packets_heard = self._calls = self._sent = 0
        return self

    async def __aexit__(self, *_):
        self._transport.close()

    def datagram_received(self, data, _):
        if found := re.search(rb"m=audio (\d+)", data):
            self._audio_port = int(found[1])
        elif data[0] == 0x80:
            self.packets_heard += 1

    def dial(self, port):
        self._audio_port = None
        self._calls += 1
        lines = (
            f"INVITE sip:home@{self._callee}:{port} SIP/2.0",
            f"Via: SIP/2.0/UDP {self._host}:{self.port}",
            "From: <sip:phone@phone.test>",
            f"To: <sip:home@{self._callee}:{port}>",
            f"Contact: <sip:phone@{self._host}:{self.port}>",
            f"Call-ID: {self._calls}",
            "CSeq: 1 INVITE",
            "",
            f"m=audio {self.port} RTP/AVP {_OPUS}",
            f"a=rtpmap:{_OPUS} opus/48000/2",
        )
        self._transport.sendto("\r\n".join(lines).encode(), (self._callee, port))

    async def talk_until(self, is_done):
        """Wait for the answer, and send audio faster than anyone speaks."""
        port = await eventually(lambda: self._audio_port)

        async def talk():
            for _ in range(100):
                self._sent += 1
                header = struct.pack(">BBHLL", 0x80, _OPUS, self._sent % 2**16, 0, 1)
                self._transport.sendto(header + _SILENCE, (self._callee, port))
            return await is_done()

        await eventually(talk)
