"""The wire between Home Assistant and its sandboxes.

The names in `__all__` and the `messages` package are public. The other modules
serve the host and the client, and may change with them.
"""

from .channel import Channel
from .codec import Codec
from .errors import (
    ChannelClosedError,
    EncodeError,
    HandshakeError,
    ProtocolError,
    RemoteError,
    SandboxError,
    UnsupportedUrlError,
)
from .transport import Transport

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
