"""A mail server that takes every message."""

import asyncio
from contextlib import asynccontextmanager
from email import message_from_bytes


@asynccontextmanager
async def serve_smtp(messages):
    """Give the port, and add each message that arrives to `messages`."""

    async def serve(reader, writer):
        writer.write(b"220 ready\r\n")
        while (command := (await reader.readline()).strip().upper()) not in (
            b"",
            b"QUIT",
        ):
            if command == b"DATA":
                writer.write(b"354 go on\r\n")
                messages.append(
                    message_from_bytes(await reader.readuntil(b"\r\n.\r\n"))
                )
            writer.write(b"250 ok\r\n")
        writer.write(b"221 bye\r\n")
        writer.close()

    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()
        server.close_clients()
