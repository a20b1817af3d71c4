"""Home Assistant's web server, as it stops."""

from contextlib import suppress

from aiohttp import web


def outlast_server(request: web.Request) -> None:
    """Leave a request's connection alone when the server stops. Its handler ends it.

    The server stops at the same moment as the integrations, and from then on aiohttp
    drops all that it receives. If this has no effect, that is like a cut.
    """
    protocol = request.protocol
    with suppress(AttributeError):
        protocol._manager._connections.pop(protocol, None)  # type: ignore[union-attr]
