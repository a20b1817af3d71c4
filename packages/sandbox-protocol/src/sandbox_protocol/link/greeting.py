"""The frames that open a connection, before the records of a link."""

from http import HTTPStatus
from typing import Final

from google.protobuf.message import DecodeError, Message

from ..errors import ProtocolError
from ..limits import MAX_GREETING_BYTES
from .secure import Connection

UNKNOWN_KEY: Final = HTTPStatus.GONE
"""Main's answer to an id that opens nothing. While it starts, every path is a 404."""
NOT_UPGRADED: Final = HTTPStatus.UPGRADE_REQUIRED
"""Its answer when a proxy has made a plain request of a WebSocket."""


async def async_read[M: Message](connection: Connection, kind: type[M]) -> M:
    """Return the peer's greeting or answer."""
    payload = await connection.async_receive()
    if len(payload) > MAX_GREETING_BYTES:
        raise ProtocolError(f"A {kind.__name__} of {len(payload)} bytes is too long")
    try:
        return kind.FromString(payload)
    except DecodeError as err:
        raise ProtocolError(f"Garbled {kind.__name__}") from err
