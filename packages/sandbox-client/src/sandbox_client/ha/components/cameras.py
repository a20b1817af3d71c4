"""A request that has no socket behind it.

A camera's MJPEG handler prepares a response on its request and writes to that.
aiohttp has no public way to give such a response another destination.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from aiohttp import web
from homeassistant.util.aiohttp import MockPayloadWriter, MockRequest


class RelayedRequest(MockRequest):
    """Hands the start of its response to one function, and the body to another."""

    def __init__(
        self,
        app: web.Application,
        query: str,
        start: Callable[[web.StreamResponse], Awaitable[None]],
        write: Callable[[bytes], Awaitable[None]],
    ) -> None:
        """Make a GET without headers."""
        super().__init__(b"", "sandbox", query_string=query)
        self.app = app
        self._start = start
        self._payload_writer = _Writer(write)

    async def _prepare_hook(self, response: Any) -> None:
        await self._start(response)


class _Writer(MockPayloadWriter):
    output_size = 0

    def __init__(self, write: Callable[[bytes], Awaitable[None]]) -> None:
        self._write = write

    async def write(self, data: bytes = b"", **options: Any) -> None:
        await self._write(data)

    write_eof = write

    async def drain(self) -> None:
        """Return at once: each write has waited for main."""
