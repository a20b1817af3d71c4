"""A television that speaks the Android Debug Bridge, and asks for a key."""

import asyncio
from contextlib import asynccontextmanager, suppress
import struct

_HEADER = struct.Struct("<4s5I")
_TOKEN, _SIGNATURE = 1, 2
_VERSION, _MAX_DATA, _STREAM = 0x01000000, 4096, 7
# By a word in the shell command.
_ANSWERS = {
    "ro.product.manufacturer": "Acme\nTelly\n1234\n11\ntelly",
    "wlan0": "link/ether ab:cd:ef:01:02:03 brd ff:ff:ff:ff:ff:ff",
    "mWakefulness": "11Wake Locks: size=1",
    "echo hello": "hello",
}


class Television:
    """Accepts any key that it is shown, and then knows it by its signature."""

    def __init__(self):
        self.keys = []
        """One for each time that its owner had to allow a connection."""
        self.commands = []
        self._signatures = set()

    async def serve(self, reader, writer):
        def send(command, first, second, data=b""):
            magic = int.from_bytes(command, "little") ^ 0xFFFFFFFF
            sizes = len(data), sum(data)
            writer.write(_HEADER.pack(command, first, second, *sizes, magic) + data)

        signature = None
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                header = await reader.readexactly(_HEADER.size)
                command, first, _, size, _, _ = _HEADER.unpack(header)
                data = await reader.readexactly(size)
                if command == b"AUTH" and first == _SIGNATURE:
                    signature = data
                elif command == b"AUTH" and data.strip(b"\0"):
                    self.keys.append(data)
                    self._signatures.add(signature)
                if command == b"OPEN":
                    line = data.rstrip(b"\0").decode()
                    self.commands.append(line)
                    send(b"OKAY", _STREAM, first)
                    for answer in [v for k, v in _ANSWERS.items() if k in line][:1]:
                        send(b"WRTE", _STREAM, first, answer.encode())
                    send(b"CLSE", _STREAM, first)
                elif command == b"AUTH" and signature in self._signatures:
                    send(b"CNXN", _VERSION, _MAX_DATA, b"device::\0")
                elif command in (b"AUTH", b"CNXN"):
                    send(b"AUTH", _TOKEN, 0, bytes(20))
        writer.close()


@asynccontextmanager
async def television():
    """Run one on loopback. Its port is in `port`."""
    device = Television()
    server = await asyncio.start_server(device.serve, "127.0.0.1", 0)
    device.port = server.sockets[0].getsockname()[1]
    try:
        yield device
    finally:
        server.close()
        server.close_clients()
