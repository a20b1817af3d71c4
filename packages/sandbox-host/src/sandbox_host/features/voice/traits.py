"""Gives the proxies of engines and satellites what they answer without waiting.

Assist reads these of all engines at once, so one odd value would break it for all. That
is why they are typed messages, and not the dynamic properties of the entity table.
"""

import asyncio
from contextlib import suppress
from typing import Any

from homeassistant.core import Context, callback
from homeassistant.helpers.entity import Entity

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.voice import traits_pb2 as pb
from sandbox_protocol.ordering import needs

from ...model.limits import MAX_TRAITS_BYTES, REFRESH_SECONDS
from ..base import Feature, require_size
from ..entities.proxy import ProxyEntity, ProxyIndex


class VoiceProxy(ProxyEntity):
    """What the proxies of all engines and satellites have in common."""

    traits: Any = None

    @callback
    def async_describe(self, traits: Any) -> None:
        """Take new traits of the right class, or raise."""
        self.traits = traits

    @callback
    def async_set_context(self, context: Context) -> None:
        """Set it here, where the domain's handlers run, and where the state is made."""
        Entity.async_set_context(self, context)
        if not self.is_orphan:
            given = self.peer.contexts.hand_down(context)
            self.peer.push(pb.SetContext(handle=self.handle, context=given))

    async def async_refresh(self) -> None:
        """Bring the traits and properties up to date, if the child answers soon."""
        if not self.must_wait:
            with suppress(Exception):
                async with asyncio.timeout(REFRESH_SECONDS):
                    await self.peer.call(pb.Refresh(handle=self.handle))


class TraitMirror(Feature):
    """Main's half of traits."""

    _proxies = needs(ProxyIndex)

    def register(self) -> None:
        """Take the child's descriptions."""
        self.peer.on_push(pb.Described, self._on_described)

    def _on_described(self, message: pb.Described) -> None:
        require_size("An engine's description", message.ByteSize(), MAX_TRAITS_BYTES)
        if (proxy := self._proxies.get(message.handle)) is None:
            return
        kind = message.WhichOneof("traits")
        traits = kind and getattr(message, kind)
        if not (kind and isinstance(proxy, VoiceProxy)) or type(traits) is not type(
            proxy.traits
        ):
            raise ProtocolError(f"These are not the traits of {proxy.entity_id}")
        proxy.async_describe(traits)
