"""A Broadlink RM4 pro, as far as its UDP protocol goes."""

import asyncio
from contextlib import asynccontextmanager
import struct

from broadlink_async.device import Device

_PORT = 80
_RM4_PRO = 0x520B
_MAC = bytes.fromhex("34ea34010203")
_SESSION_KEY = bytes(range(16))
_HELLO, _SIGN_IN, _COMMAND = 0x06, 0x65, 0x6A
_SEND_CODE, _READ_SENSORS, _FIRMWARE = 0x02, 0x24, 0x68


class Blaster(asyncio.DatagramProtocol):
    """Answers requests, and keeps the codes that it is told to send."""

    def __init__(self):
        self.codes = []
        self._last = None
        # The library's devices serve as ciphers, the first with the factory's key.
        self._factory, self._session = (Device(("", 0), _MAC, 0) for _ in range(2))
        self._session.update_aes(_SESSION_KEY)

    def connection_made(self, transport):
        self._transport = transport

    def datagram_received(self, data, addr):
        if data[0x26] == _HELLO:
            reply = bytearray(0x80)
            reply[0x34:0x36] = _RM4_PRO.to_bytes(2, "little")
            reply[0x3A:0x47] = _MAC[::-1] + b"Blaster"
        elif data[0x26] == _SIGN_IN:
            reply = _framed(data, self._factory, b"\1\0\0\0" + _SESSION_KEY)
        elif data[0x26] == _COMMAND:
            reply = _framed(data, self._session, self._run(data))
        else:
            return
        self._transport.sendto(reply, addr)

    def _run(self, data):
        request = self._session.decrypt(data[0x38:])
        # A client that has waited a second asks again.
        is_new, self._last = data != self._last, data
        if request.rstrip(b"\0") == bytes([_FIRMWARE]):
            return struct.pack("<IH", 0, 52079)
        size, command = struct.unpack_from("<HI", request)
        if command == _SEND_CODE and is_new:
            self.codes.append(request[6 : size + 2].hex(" "))
        answer = bytes([21, 50, 40, 0]) if command == _READ_SENSORS else b""
        return struct.pack("<HI", len(answer) + 4, command) + answer


def _framed(request, cipher, payload):
    frame = bytearray(request[:0x38])
    frame[0x20:0x24] = bytes(4)
    frame += cipher.encrypt(payload + bytes(-len(payload) % 16))
    frame[0x20:0x22] = (sum(frame, 0xBEAF) & 0xFFFF).to_bytes(2, "little")
    return frame


@asynccontextmanager
async def blaster(host):
    """Run one on a loopback address, since the port is fixed."""
    transport, device = await asyncio.get_running_loop().create_datagram_endpoint(
        Blaster, local_addr=(host, _PORT)
    )
    try:
        yield device
    finally:
        transport.close()
