"""Answers whether a refresh token exists, which is all that a child may know of one."""

from hashlib import sha256
from typing import NoReturn

from sandbox_protocol.messages.web.sign_ins_pb2 import SignIns
from sandbox_protocol.ordering import needs

from ..actions.services import ServiceMirror
from ..base import Feature
from ..reporting.gaps import GapReporter


class SignInMirror(Feature):
    """The child's half of sign-ins."""

    gaps = needs(GapReporter)
    # It makes `hass.auth`.
    _after_services = needs(ServiceMirror)

    def register(self) -> None:
        """Take main's digests."""
        self._digests: set[bytes] = set()
        self.channel.on_push(SignIns, self._on_sign_ins)

    async def async_start(self) -> None:
        """Take the place of the auth manager's method."""
        vars(self.hass.auth)["async_get_refresh_token"] = self._get

    def _on_sign_ins(self, message: SignIns) -> None:
        self._digests = set(message.digests)

    def _get(self, token_id: str) -> _SignIn | None:
        exists = sha256(str(token_id).encode()).digest() in self._digests
        return _SignIn(self.gaps, token_id) if exists else None


class _SignIn:
    def __init__(self, gaps: GapReporter, token_id: str) -> None:
        self._gaps = gaps
        self.id = token_id

    def __getattr__(self, name: str) -> NoReturn:
        self._gaps.report("direct access to", "your users' sign-ins")
        raise AttributeError(f"A refresh token has no {name!r} in a sandbox")
