"""Where clients on other machines dial, on Home Assistant's own port."""

import asyncio
from contextlib import suppress
from functools import partial
import logging

from aiohttp import hdrs, web
from homeassistant.core import HomeAssistant
from homeassistant.helpers.http import HomeAssistantView

from sandbox_protocol import SandboxError
from sandbox_protocol.limits import HANG_UP_SECONDS, PACKET_BYTES
from sandbox_protocol.link.greeting import NOT_UPGRADED, UNKNOWN_KEY, async_read
from sandbox_protocol.link.secure import SecureConnection
from sandbox_protocol.messages.remote.greeting_pb2 import Greeting
from sandbox_protocol.text import one_line
from sandbox_protocol.wire.urls import LINK_PATH

from .machines import Machines, Pass
from .strangers import Strangers
from .visit import Visit

_LOGGER = logging.getLogger(__name__)


class LinkView(HomeAssistantView):
    """Takes no credential of Home Assistant's, and gives none.

    It never answers 401, for which Home Assistant would ban a proxy's address.
    """

    url = LINK_PATH + "/{key_id}"
    name = "api:sandbox:link"
    requires_auth = False

    def __init__(self, hass: HomeAssistant, machines: Machines) -> None:
        """Serve the clients of these machines."""
        self._hass = hass
        self._machines = machines
        self._strangers = Strangers()
        self._visits: set[asyncio.Future[None]] = set()

    async def get(self, request: web.Request, key_id: str) -> web.StreamResponse:
        """Serve one connection to its end."""
        address = one_line(request.remote or "")
        if not (held := self._machines.find(key_id)):
            await self._strangers.async_penalize(address)
            return _refusal(UNKNOWN_KEY)
        # aiohttp refuses a message that reaches its limit.
        socket = web.WebSocketResponse(compress=False, max_msg_size=PACKET_BYTES + 1)
        if not socket.can_prepare(request):
            return _refusal(NOT_UPGRADED)
        self._visits.add(over := self._hass.loop.create_future())
        try:
            with suppress(ConnectionError, TimeoutError):
                await socket.prepare(request)
                _outlast_server(request)
                await self._async_serve(socket, held, address)
                async with asyncio.timeout(HANG_UP_SECONDS):
                    await socket.close()
        finally:
            # Else what is unsent would keep a dead connection for minutes.
            if request.transport:
                request.transport.abort()
            self._visits.remove(over)
            over.set_result(None)
        return socket

    async def async_wait_closed(self) -> None:
        """Give the clients whose links have ended the time to hear of it."""
        if self._visits:
            await asyncio.wait(self._visits, timeout=HANG_UP_SECONDS)

    async def _async_serve(
        self, socket: web.WebSocketResponse, held: Pass, address: str
    ) -> None:
        penalty = partial(self._strangers.async_penalize, address)
        try:
            async with self._strangers.async_proving(held.key.id, address):
                connection = await SecureConnection.async_accept(
                    socket, held.key.secret, penalty
                )
                greeting = await async_read(connection, Greeting)
                # In here, so that only a few connections can be waiting.
                if not held.is_code and (known := self._machines.get(held.group)):
                    await known.greetings.async_wait()
            visit = Visit(self._hass, self._machines, connection, address)
            await visit.async_serve(held, greeting)
        except (SandboxError, TimeoutError) as err:
            _LOGGER.debug("The connection from %s has ended: %r", address, err)


def _refusal(status: int) -> web.Response:
    return web.Response(status=status, headers={hdrs.CACHE_CONTROL: "no-store"})


def _outlast_server(request: web.Request) -> None:
    """Leave a request's connection alone when the server stops. Its handler ends it.

    The server stops at the same moment as the integrations, and from then on aiohttp
    drops all that it receives. If this has no effect, that is like a cut.
    """
    protocol = request.protocol
    with suppress(AttributeError):
        protocol._manager._connections.pop(protocol, None)  # type: ignore[union-attr] # noqa: SLF001
