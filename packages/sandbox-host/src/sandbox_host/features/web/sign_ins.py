"""Lets a child tell whether a sign-in that it has seen still exists.

Integrations keep a connection's `refresh_token_id` to know a browser again, and drop
those that are gone. An id signs no one in, and a child learns only its callers'.
"""

from hashlib import sha256

from homeassistant.core import callback

from sandbox_protocol.messages.web.sign_ins_pb2 import SignIns

from ..base import Feature


class SignInMirror(Feature):
    """Main's half of sign-ins."""

    def register(self) -> None:
        """Start with none sent."""
        self._sent: set[str] = set()

    def start(self) -> None:
        """Send those that there are."""
        self.hass.async_create_task(self._async_add_all())

    async def _async_add_all(self) -> None:
        if self.hass.auth:
            users = await self.hass.auth.async_get_users()
            self.add(*(each for user in users for each in user.refresh_tokens))

    def add(self, *token_ids: str) -> None:
        """Have the child know of sign-ins, until they are revoked."""
        if not (new := set(token_ids) - self._sent):
            return
        self._sent |= new
        self.subscriptions += (
            self.hass.auth.async_register_revoke_token_callback(each, self._send)
            for each in new
        )
        self._send()

    @callback
    def _send(self) -> None:
        self._sent = set(filter(self.hass.auth.async_get_refresh_token, self._sent))
        self.peer.push(
            SignIns(digests=[sha256(e.encode()).digest() for e in self._sent])
        )
