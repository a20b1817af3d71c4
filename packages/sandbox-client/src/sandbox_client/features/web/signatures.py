"""Signs paths: the child's own with its group's key, and main's as main has."""

from typing import Any

import jwt
from lru import LRU

from sandbox_protocol.messages.web import signatures_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.components.signatures import open_signing
from ..base import Feature
from ..reporting.gaps import GapReporter
from .http import HttpServer

# Each is used within the call that brought it, so this is room for a long playlist.
_MAX_SIGNED_PATHS = 1024


class Signer(Feature):
    """Stands behind `async_sign_path`."""

    gaps = needs(GapReporter)
    http = needs(HttpServer)

    def register(self) -> None:
        """Take main's key and signatures."""
        self._key = ""
        self._mains: LRU[str, str] = LRU(_MAX_SIGNED_PATHS)
        self.channel.on_push(pb.SigningKey, self._on_key)
        self.channel.on_push(pb.SignedPath, self._on_signed)
        open_signing(self.hass, self._key, self._sign)

    def _on_key(self, message: pb.SigningKey) -> None:
        self._key = message.key
        open_signing(self.hass, self._key, self._sign)

    def _on_signed(self, message: pb.SignedPath) -> None:
        self._mains[message.path] = message.signature

    def _sign(self, claims: dict[str, Any]) -> str:
        path = claims["path"]
        if not self.http.routes.serves(path):
            if not claims["params"] and (signature := self._mains.get(path)):
                return signature
            # Main will refuse the URL. The rest of a path may be a secret.
            gaps = self.gaps
            start = "/".join(path.split("/")[:3])
            gaps.report("signing a path at", start, gaps.blame())
        return jwt.encode(claims, self._key, "HS256")
