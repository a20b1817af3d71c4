"""Registers a child's WebRTC providers and ICE servers, once all cameras are granted.

Either comes between every camera and its viewers. `camera` and `web_rtc` are imported
only once the home has set them up.
"""

from collections.abc import Callable
from functools import partial
import re
from typing import TYPE_CHECKING, Any

from homeassistant.const import EVENT_COMPONENT_LOADED
from homeassistant.core import Event

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.media import webrtc_pb2 as pb
from sandbox_protocol.tables.grants import Kind

from ...model.limits import MAX_ICE_SERVER_BYTES, MAX_WEBRTC_PROVIDERS
from ..base import Feature, require_size

if TYPE_CHECKING:
    from .webrtc_provider import ChildProvider

_ALL_CAMERAS = "camera.*"
# A browser refuses its whole configuration for one server that is malformed.
_ICE_URL = re.compile(
    r"(?:stuns?|(?P<relay>turns?)):(?:[\w.-]+|\[[\da-f:.]+\])(?::(?P<port>\d{1,5}))?"
    r"(?(relay)(?:\?transport=(?:tcp|udp))?)",
    re.ASCII | re.IGNORECASE,
)


def is_usable(server: pb.IceServer) -> bool:
    """Return whether a browser will take an ICE server."""
    found = [_ICE_URL.fullmatch(each) for each in server.urls]
    return bool(found) and all(
        each
        and 0 < int(each["port"] or 1) < 2**16
        and (not each["relay"] or (server.username and server.credential))
        for each in found
    )


class WebRtcMirror(Feature):
    """Main's half of providers and ICE servers."""

    def register(self) -> None:
        """Take what the child offers."""
        self._offered: dict[int, str] = {}
        self._providers: dict[int, ChildProvider] = {}
        self._servers: dict[str, pb.IceServers] = {}
        self.peer.on_push(pb.SetProvider, self._on_provider)
        self.peer.on_push(pb.ProviderSignal, self._on_signal)
        self.peer.on_push(pb.IceServers, self._on_servers)
        self.listen(EVENT_COMPONENT_LOADED, self._on_loaded)

    def leave(self) -> None:
        """End the providers, whose sessions are in the process. The servers stay."""
        self._offered.clear()
        self._update_providers()

    def grants_changed(self) -> None:
        """Register or withdraw all of it."""
        self._update_providers()
        for domain in self._servers:
            self._update_servers(domain)

    def _on_loaded(self, event: Event[Any]) -> None:
        if event.data["component"] in ("camera", "web_rtc"):
            self.grants_changed()

    def _admits(self, domain: str, component: str) -> bool:
        if not self.authority.allows(Kind.CAMERAS, _ALL_CAMERAS):
            self.authority.ask(domain, Kind.CAMERAS, _ALL_CAMERAS)
            return False
        return component in self.hass.config.components

    def _on_provider(self, message: pb.SetProvider) -> None:
        if message.removed:
            self._offered.pop(message.provider, None)
        elif len(self._offered) >= MAX_WEBRTC_PROVIDERS:
            raise ProtocolError(f"A sandbox may have {MAX_WEBRTC_PROVIDERS} providers")
        elif not self.peer.has_left:
            self._offered[message.provider] = message.integration
        self._update_providers()

    def _update_providers(self) -> None:
        due = {k: v for k, v in self._offered.items() if self._admits(v, "camera")}
        for number in self._providers.keys() - due:
            self._providers.pop(number).async_withdraw()
        for number in due.keys() - self._providers:
            from .webrtc_provider import ChildProvider  # noqa: PLC0415

            self._providers[number] = ChildProvider(self.peer, due[number], number)

    def _on_signal(self, message: pb.ProviderSignal) -> None:
        if provider := self._providers.get(message.provider):
            provider.async_signal(
                message.session_id, self.values.decode(message.message)
            )

    def _on_servers(self, message: pb.IceServers) -> None:
        require_size("A list of ICE servers", message.ByteSize(), MAX_ICE_SERVER_BYTES)
        usable = [each for each in message.servers if is_usable(each)]
        if len(usable) < len(message.servers):
            self.integrations[message.integration].gaps.async_add(
                "ICE server", "that browsers would refuse"
            )
        self._servers[message.integration] = pb.IceServers(servers=usable)
        self._update_servers(message.integration)

    def _update_servers(self, domain: str) -> None:
        if self.peer.has_left:
            return
        presence, message = self.integrations[domain].presence, self._servers[domain]
        presence.drop("ice_servers")
        if message.servers and self._admits(domain, "web_rtc"):
            presence.put(self.peer, "ice_servers", message, self._add_servers(message))

    def _add_servers(self, message: pb.IceServers) -> Callable[[], None]:
        from homeassistant.components import web_rtc  # noqa: PLC0415
        from webrtc_models import RTCIceServer  # noqa: PLC0415

        servers = [
            RTCIceServer(
                each.urls[0] if each.is_single else list(each.urls),
                each.username if each.HasField("username") else None,
                each.credential if each.HasField("credential") else None,
            )
            for each in message.servers
        ]
        return web_rtc.async_register_ice_servers(self.hass, partial(list, servers))
