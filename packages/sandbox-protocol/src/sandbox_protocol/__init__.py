"""The wire between Home Assistant and its sandboxes.

The names in `__all__` are public. The messages and the other modules serve the host
and the client, and change with them.
"""

from .errors import (
    ChannelClosedError,
    EncodeError,
    HandshakeError,
    ProtocolError,
    RemoteError,
    SandboxError,
    UnsupportedUrlError,
)
from .wire.channel import Channel
from .wire.codec import Codec
from .wire.transport import Transport

__all__ = [
    "Channel",
    "ChannelClosedError",
    "Codec",
    "EncodeError",
    "HandshakeError",
    "ProtocolError",
    "RemoteError",
    "SandboxError",
    "Transport",
    "UnsupportedUrlError",
]
