"""What a message to another process and back costs, with no sandbox in it."""

import asyncio
from statistics import median
import sys
from time import perf_counter

_MIRROR = """
import asyncio, socket

async def mirror():
    reader, writer = await asyncio.open_connection(sock=socket.socket(fileno=0))
    while data := await reader.read(4096):
        writer.write(data)

asyncio.run(mirror())
"""


async def bare_round_trip(ours, theirs, count=2000):
    """Return the median seconds to an asyncio process that gets `theirs`, and back."""
    with theirs:
        mirror = await asyncio.create_subprocess_exec(
            sys.executable, "-c", _MIRROR, stdin=theirs
        )
    reader, writer = await asyncio.open_connection(sock=ours)
    message, times = bytes(100), []
    for _ in range(count):
        began = perf_counter()
        writer.write(message)
        await reader.readexactly(len(message))
        times.append(perf_counter() - began)
    writer.close()
    await mirror.wait()
    return median(times)
