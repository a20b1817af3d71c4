"""Text-to-speech providers of the older kind, which have no entity.

Main's `tts` registers one for each platform in the YAML, along with its `_say` action.
The child sets the real one up, and then describes it. This imports `tts`.
"""

from typing import Any

from homeassistant.components.tts import DOMAIN, Provider
from homeassistant.core import callback
from homeassistant.helpers.discovery import async_load_platform
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.messages.voice import engines_pb2 as pb
from sandbox_protocol.voice.described import DescribedTts

from ...ha.components.voice import open_conversion
from ...ha.entries import yaml_config
from ..hosted import HostedIntegration
from ..peer import Peer
from .conversion import BoundedEngine
from .engines import SIGNAL_ENGINES, EngineBridge, describe_tts

_DATA_PROVIDERS: HassKey[dict[str, ProviderProxy]] = HassKey("sandbox.tts_providers")


class ProviderProxy(DescribedTts, BoundedEngine, Provider):
    """Stands for an integration's provider, from one process to the next."""

    def __init__(self, hosted: HostedIntegration) -> None:
        """Speak no language until a child has described the real one."""
        self.hosted = hosted
        self.is_discovered = False

    async def async_get_tts_audio(
        self, message: str, language: str, options: dict[str, Any]
    ) -> Any:
        """Return a whole message as audio."""
        peer = await self.hosted.presence.async_peer_for(DOMAIN)
        request = pb.Speak(provider=self.hosted.domain, language=language)
        bridge = peer.feature(EngineBridge)
        return await bridge.async_speak_whole(request, message, options)


@callback
def async_provider_of(hosted: HostedIntegration) -> ProviderProxy:
    """Return an integration's one provider."""
    providers = hosted.hass.data.setdefault(_DATA_PROVIDERS, {})
    return providers.setdefault(hosted.domain, ProviderProxy(hosted))


@callback
def async_take(hosted: HostedIntegration, peer: Peer, offer: pb.OfferProvider) -> None:
    """Have the provider stand for one that a process has set up."""
    hass, provider = hosted.hass, async_provider_of(hosted)
    open_conversion(hass)
    describe_tts(provider, offer.traits, peer.values)
    provider.name = offer.traits.name or hosted.domain
    # Home Assistant has no way to take a provider back.
    hosted.presence.put(peer, DOMAIN, True, lambda: None)
    async_dispatcher_send(hass, SIGNAL_ENGINES)
    if offer.is_discovered and not provider.is_discovered:
        provider.is_discovered = True
        hass.async_create_task(
            async_load_platform(hass, DOMAIN, hosted.domain, {}, yaml_config(hass))
        )
