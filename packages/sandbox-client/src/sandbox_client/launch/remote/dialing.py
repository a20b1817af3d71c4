"""Makes one encrypted connection to main, or says in plain words why it cannot."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from http import HTTPStatus
import os
import socket

import aiohttp
from yarl import URL

from sandbox_protocol import HandshakeError
from sandbox_protocol.limits import DIAL_SECONDS, HANG_UP_SECONDS, PACKET_BYTES
from sandbox_protocol.link.codes import Key
from sandbox_protocol.link.greeting import NOT_UPGRADED, UNKNOWN_KEY
from sandbox_protocol.link.secure import SecureConnection
from sandbox_protocol.wire.urls import LINK_PATH, WEB_SCHEMES

from .errors import CommandError, DialError, UnknownKeyError

_NO_HOME = "a proxy answers, but Home Assistant behind it does not"
_STATUSES: dict[int, str] = {
    HTTPStatus.BAD_REQUEST: (
        "it refuses the request. Check whether it needs wss://, and that a reverse"
        " proxy is among Home Assistant's trusted proxies"
    ),
    HTTPStatus.UNAUTHORIZED: f"a proxy wants a sign-in. Have it pass {LINK_PATH}/",
    HTTPStatus.FORBIDDEN: "this address is banned there, or a proxy turns it away",
    HTTPStatus.NOT_FOUND: "Sandbox does not answer there. It may still be starting",
    NOT_UPGRADED: "a proxy on the way does not pass WebSockets",
    HTTPStatus.BAD_GATEWAY: _NO_HOME,
    HTTPStatus.SERVICE_UNAVAILABLE: "it is stopping or starting",
    HTTPStatus.GATEWAY_TIMEOUT: _NO_HOME,
}


def address_of(typed: str) -> URL:
    """Return main's address as it is dialed, or raise `CommandError`."""
    try:
        url = URL(typed.strip())
        if not url.host or " " in url.host or url.scheme not in WEB_SCHEMES:
            problem = "it names no host"
        elif url.user or url.password:
            problem = "the client sends no password"
        else:
            url = url.with_scheme(WEB_SCHEMES[url.scheme])
            return url.with_path(url.raw_path.rstrip("/"), encoded=True)
    except ValueError as err:
        problem = str(err)
    raise CommandError(
        f"Cannot use that --url: {problem}. Give Home Assistant's address, as in"
        " ws://HOST:8123 or ws://[IPV6]:8123"
    )


@asynccontextmanager
async def async_dialed(main: URL, key: Key) -> AsyncIterator[SecureConnection]:
    """Give a connection whose other end has the key, or raise `DialError`."""
    connector = aiohttp.TCPConnector(
        # The key proves who main is. A certificate would add nothing to that, and
        # seldom names the address that a home has on its own network.
        ssl=False,
        # Only the system's resolver knows names that end in `.local`.
        resolver=aiohttp.ThreadedResolver(),
    )
    async with AsyncExitStack() as stack:
        session = aiohttp.ClientSession(connector=connector)
        await stack.enter_async_context(session)
        try:
            async with asyncio.timeout(DIAL_SECONDS):
                carrier = await session.ws_connect(
                    main / LINK_PATH.lstrip("/") / key.id,
                    # aiohttp refuses a message that reaches its limit.
                    max_msg_size=PACKET_BYTES + 1,
                )
                stack.push_async_callback(_async_hang_up, carrier)
                connection = await SecureConnection.async_dial(carrier, key.secret)
        except HandshakeError as err:
            raise UnknownKeyError from err
        except (aiohttp.ClientError, OSError) as err:
            if getattr(err, "status", None) == UNKNOWN_KEY:
                raise UnknownKeyError from err
            raise DialError(
                f"Cannot reach Home Assistant at {main}: {_why(err, main)}"
            ) from err
        yield connection


async def _async_hang_up(carrier: aiohttp.ClientWebSocketResponse) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(HANG_UP_SECONDS):
            await carrier.close()


def _why(error: Exception, main: URL) -> str:
    match error:
        case aiohttp.WSServerHandshakeError(status=status):
            return _STATUSES.get(status, f"something else answers, with HTTP {status}")
        case aiohttp.ClientSSLError():
            return "it does not speak TLS on that port. Try ws://"
        case aiohttp.ClientConnectorError(os_error=socket.gaierror()):
            return "that name is not known here"
        case TimeoutError():
            return "there is no answer"
        case aiohttp.ClientConnectorError(errno=int(number)):
            return os.strerror(number)
    hint = ". If its address begins with https, use wss://" * (main.scheme == "ws")
    return f"the connection was closed without an answer{hint}"
