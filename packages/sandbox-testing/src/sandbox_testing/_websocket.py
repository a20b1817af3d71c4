"""Home Assistant's WebSocket API: numbered commands, their results and events."""

import asyncio
import itertools
from typing import Any, Self

import aiohttp

from ._errors import CommandError


class WebSocket:
    """An authenticated connection on which commands may overlap."""

    def __init__(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        self._socket = socket
        self._numbers = itertools.count(1)
        self._replies: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self._events: dict[int, list[Any]] = {}
        self._reader = asyncio.create_task(self._read())

    @classmethod
    async def open(cls, session: aiohttp.ClientSession, token: str) -> Self:
        """Connect to the home that `session` points at."""
        socket = await session.ws_connect("/api/websocket", max_msg_size=0)
        await socket.receive_json()
        await socket.send_json({"type": "auth", "access_token": token})
        verdict = await socket.receive_json()
        if verdict["type"] != "auth_ok":
            await socket.close()
            raise CommandError("auth", verdict)
        return cls(socket)

    async def close(self) -> None:
        """Disconnect. Commands that still wait raise ConnectionError."""
        await self._socket.close()
        await self._reader

    async def command(
        self, message: dict[str, Any], events: list[Any] | None = None
    ) -> Any:
        """Return the result of a command, and append its events to `events`."""
        if self._reader.done():
            raise ConnectionError("Home Assistant closed the connection")
        number = next(self._numbers)
        future = self._replies[number] = asyncio.get_running_loop().create_future()
        if events is not None:
            self._events[number] = events
        try:
            await self._socket.send_json({**message, "id": number})
            reply = await future
        finally:
            del self._replies[number]
        if "error" in reply:
            raise CommandError(message["type"], reply["error"])
        return reply.get("result")

    async def _read(self) -> None:
        try:
            async for frame in self._socket:
                if frame.type is aiohttp.WSMsgType.TEXT:
                    self._deliver(frame.json())
        finally:
            for future in self._replies.values():
                if not future.done():
                    future.set_exception(
                        ConnectionError("Home Assistant closed the connection")
                    )

    def _deliver(self, message: dict[str, Any]) -> None:
        number = message["id"]
        if message["type"] == "event":
            if number in self._events:
                self._events[number].append(message["event"])
        elif (future := self._replies.get(number)) and not future.done():
            future.set_result(message)
