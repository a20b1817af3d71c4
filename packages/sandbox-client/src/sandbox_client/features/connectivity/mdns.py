"""Makes the child's Zeroconf like main's, for an integration that asks for it.

Libraries such as pyatv and aiohomekit never search. They count on a full cache, and
on the browser that Home Assistant runs for the types in their integration's manifest.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from homeassistant.components import zeroconf as component
from homeassistant.const import EVENT_HOMEASSISTANT_STOP
from homeassistant.core import Event, HomeAssistant, callback
from homeassistant.loader import async_get_loaded_integration
from homeassistant.util.hass_dict import HassKey
from zeroconf import DNSIncoming, DNSQuestionType  # type: ignore[attr-defined]
from zeroconf.asyncio import AsyncServiceBrowser

from sandbox_protocol.messages.connectivity import mdns_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.seams import intercept

from ..base import Feature
from ..reporting.gaps import GapReporter

_FOLLOWER: HassKey[CacheFollower] = HassKey("sandbox_client.mdns")
_HOMEKIT_TYPES = ("_hap._tcp.local.", "_hap._udp.local.")


class CacheFollower(Feature):
    """The child's half of the mDNS cache."""

    gaps = needs(GapReporter)

    def register(self) -> None:
        """Wait for an integration. Each HTTP session asks too, but needs neither."""
        self._prepared: dict[str, asyncio.Task[None]] = {}
        self.hass.data[_FOLLOWER] = self
        self.channel.on_push(pb.Records, self._on_records)
        intercept(component, "async_get_instance", _async_get)
        intercept(component, "async_get_async_instance", _async_get)
        intercept(component, "async_get_async_zeroconf", _get)

    def prepare(self, domain: str) -> asyncio.Task[None]:
        """Return the work of getting Zeroconf ready for an integration."""
        if domain not in self._prepared:
            self._prepared[domain] = self.hass.async_create_background_task(
                self._async_prepare(domain), f"mDNS for {domain}", eager_start=False
            )
        return self._prepared[domain]

    async def _async_prepare(self, domain: str) -> None:
        await self.channel.call(pb.FollowCache())
        integration = async_get_loaded_integration(self.hass, domain)
        matchers = integration.zeroconf or ()
        types = {each if isinstance(each, str) else each["type"] for each in matchers}
        types.update(_HOMEKIT_TYPES if integration.homekit else ())
        if not types:
            return
        browser = AsyncServiceBrowser(
            component.async_get_async_zeroconf(self.hass).zeroconf,
            sorted(types),
            handlers=[lambda **_: None],
            # All processes share one port, so the reply has to reach them all.
            question_type=DNSQuestionType.QM,
        )

        async def async_stop(_: Event) -> None:
            await browser.async_cancel()

        self.hass.bus.async_listen_once(EVENT_HOMEASSISTANT_STOP, async_stop)

    def _on_records(self, message: pb.Records) -> None:
        manager = component.async_get_async_zeroconf(self.hass).zeroconf.record_manager
        scope_id = message.scope_id if message.HasField("scope_id") else None
        for each in message.packets:
            manager.async_updates_from_response(DNSIncoming(each, scope_id=scope_id))


async def _async_get(
    original: Callable[[HomeAssistant], Awaitable[Any]], hass: HomeAssistant
) -> Any:
    if (follower := hass.data.get(_FOLLOWER)) and (who := follower.gaps.actor()):
        # A browser that fails to start must not cost the integration its instance.
        await asyncio.wait([follower.prepare(who)])
    return await original(hass)


@callback
def _get(original: Callable[[HomeAssistant], Any], hass: HomeAssistant) -> Any:
    if (follower := hass.data.get(_FOLLOWER)) and (who := follower.gaps.asker()):
        follower.prepare(who)
    return original(hass)
