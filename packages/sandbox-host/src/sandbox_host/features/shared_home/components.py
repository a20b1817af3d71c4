"""Tells custom code which components main has loaded.

That takes no grant. The names of the actions, which it also gets, tell nearly as much.
"""

import asyncio
from contextlib import suppress

from homeassistant.const import EVENT_COMPONENT_LOADED, EVENT_HOMEASSISTANT_STARTED
from homeassistant.setup import async_wait_component

from sandbox_protocol.messages.shared_home import components_pb2 as pb

from ...model.limits import AWAIT_COMPONENTS_SECONDS
from ..base import Feature
from ..hosted import HostedIntegration


class ComponentLister(Feature):
    """Keeps the child's list current."""

    def register(self) -> None:
        """Start with nothing sent."""
        self._sent: set[str] = set()
        self.peer.on_call(pb.AwaitComponents, self._async_await)

    def attach(self, hosted: HostedIntegration) -> None:
        """Begin with the first custom integration."""
        if hosted.custom_folder and not self.subscriptions:
            self._send()
            self.listen(EVENT_COMPONENT_LOADED, self._send)
            # No event tells of a platform, such as `hue.light`.
            self.listen(EVENT_HOMEASSISTANT_STARTED, self._send)

    def _send(self, _: object = None) -> None:
        if (news := self._news()).names:
            self.peer.push(news)

    def _news(self) -> pb.Loaded:
        names = self.hass.config.components - self._sent
        self._sent |= names
        return pb.Loaded(names=names)

    async def _async_await(self, request: pb.AwaitComponents) -> pb.Loaded:
        with suppress(TimeoutError):
            async with asyncio.timeout(AWAIT_COMPONENTS_SECONDS):
                for domain in set(request.domains) - self.integrations.keys():
                    await asyncio.shield(async_wait_component(self.hass, domain))
        return self._news()
