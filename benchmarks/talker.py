"""A keeper's child that times its sockets. It talks only to ports of its own."""

import asyncio
import json
import os
import socket
import sys
from time import perf_counter

from sandbox_client.launch.keeper import Lifeline, become_child

_CALLS = 200


def _drain(listener):
    buffer = bytearray(2**20)
    while True:
        with listener.accept()[0] as connection:
            while connection.recv_into(buffer):
                pass


async def _write(address, mebibytes):
    _, writer = await asyncio.open_connection(*address)
    pieces = [bytes(2**15)] * 2
    for _ in range(mebibytes * 16):
        writer.writelines(pieces)
        await writer.drain()
    writer.close()
    await writer.wait_closed()


def _send(address, mebibytes):
    piece = bytes(2**12)
    with socket.create_connection(address) as connection:
        for _ in range(mebibytes * 256):
            connection.sendall(piece)


def _seconds(work, times=1):
    began = perf_counter()
    for _ in range(times):
        work()
    return (perf_counter() - began) / times


def _measure(mebibytes):
    listener = socket.create_server(("127.0.0.1", 0), backlog=_CALLS)
    address = listener.getsockname()
    if not os.fork():
        _drain(listener)
    datagrams = socket.socket(type=socket.SOCK_DGRAM)
    datagrams.bind(address)
    return {
        "asyncio, 64 KiB a write (MiB/s)": mebibytes
        / _seconds(lambda: asyncio.run(_write(address, mebibytes))),
        "Blocking, 4 KiB a write (MiB/s)": mebibytes
        / _seconds(lambda: _send(address, mebibytes)),
        "A connection to its own port (ms)": 1e3
        * _seconds(lambda: socket.create_connection(address).close(), _CALLS // 10),
        "A datagram with an address (ms)": 1e3
        * _seconds(lambda: datagrams.sendto(b"hello", address), _CALLS),
    }


if __name__ == "__main__":
    become_child(Lifeline(int(sys.argv[1])))()
    print(json.dumps(_measure(int(sys.argv[2]))), flush=True)
    os._exit(0)
