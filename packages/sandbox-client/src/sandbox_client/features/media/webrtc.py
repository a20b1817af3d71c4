"""Offers main the WebRTC providers and the ICE servers that integrations register."""

from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from inspect import isawaitable
from itertools import count
from types import SimpleNamespace
from typing import Any

from homeassistant.const import EVENT_COMPONENT_LOADED
from homeassistant.core import CALLBACK_TYPE, Event, callback
from homeassistant.helpers.event import async_track_time_interval

from sandbox_protocol.messages.lifecycle.payloads_pb2 import Payload
from sandbox_protocol.messages.media import webrtc_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.entities import ENTITY_DOMAINS

from ...ha.components.tables import ICE_SERVERS, WEBRTC_PROVIDERS
from ..base import Feature
from ..lifecycle.payloads import PayloadSender
from ..reporting.gaps import GapReporter, serving
from ..watched_dict import WatchedList
from .other_cameras import CameraBorrower, OtherCamera

# Home Assistant asks for them without waiting. A relay's password lasts for hours.
_ICE_SERVERS_INTERVAL = timedelta(seconds=10)


class WebRtcRunner(Feature):
    """The child's half of providers and ICE servers."""

    cameras = needs(CameraBorrower)
    gaps = needs(GapReporter)
    payloads = needs(PayloadSender)

    def register(self) -> None:
        """Put tables where `camera` and `web_rtc` keep theirs."""
        self._numbers = count(1)
        self._providers: dict[int, tuple[str, Any]] = {}
        self._known: dict[tuple[int, bytes], OtherCamera] = {}
        self._sources: list[tuple[str, Callable[[], Iterable[Any]]]] = []
        self._sent: dict[str, pb.IceServers] = {}
        self._stop_polling: CALLBACK_TYPE | None = None
        self._ice_servers = WatchedList(self._add_source, self._remove_source)
        self.hass.data[WEBRTC_PROVIDERS] = _Providers(self._add, self._remove)
        self.hass.data[ICE_SERVERS] = self._ice_servers
        self.channel.on_call(pb.CallProvider, self._async_call)
        self.hass.bus.async_listen(EVENT_COMPONENT_LOADED, self._on_loaded)

    @callback
    def _on_loaded(self, event: Event[Any]) -> None:
        if event.data["component"] == "web_rtc":
            self.hass.data[ICE_SERVERS] = self._ice_servers

    def _add(self, provider: Any) -> None:
        from homeassistant.components import camera  # noqa: PLC0415

        ENTITY_DOMAINS["camera"].allow_classes(self.channel.codec, camera)
        number, integration = next(self._numbers), self.gaps.beneficiary()
        self._providers[number] = (integration, provider)
        self.channel.push(pb.SetProvider(integration=integration, provider=number))

    def _remove(self, provider: Any) -> None:
        number = next(k for k, (_, each) in self._providers.items() if each == provider)
        integration, _ = self._providers.pop(number)
        self._known = {k: v for k, v in self._known.items() if k[0] != number}
        self.channel.push(
            pb.SetProvider(integration=integration, provider=number, removed=True)
        )

    async def _async_call(self, call: pb.CallProvider) -> Payload:
        if call.provider not in self._providers:
            return await self.payloads.async_answer(call.sink, None)
        integration, provider = self._providers[call.provider]
        arguments = self.values.decode(call.arguments)
        if call.method == "async_handle_async_webrtc_offer":
            arguments.append(self._sender(call.provider, session_id=arguments[-1]))
        if call.HasField("camera"):
            arguments.insert(0, self._camera(integration, call))
        with serving.set(integration):
            result = getattr(provider, call.method)(*arguments)
            result = await result if isawaitable(result) else result
        return await self.payloads.async_answer(call.sink, result)

    def _camera(self, integration: str, call: pb.CallProvider) -> object:
        """Return the same object for a camera each time, as a provider may keep it."""
        named = call.camera
        if own := self.cameras.own(named.entity_id):
            return own
        if (key := (call.provider, named.SerializeToString())) not in self._known:
            self._known[key] = OtherCamera(
                self.cameras,
                integration,
                named.entity_id,
                unique_id=named.unique_id if named.HasField("unique_id") else None,
                platform=SimpleNamespace(domain="camera", platform_name=named.platform),
            )
        return self._known[key]

    def _sender(self, provider: int, session_id: str) -> Callable[[object], None]:
        @callback
        def send(message: object) -> None:
            self.channel.push(
                pb.ProviderSignal(
                    provider=provider,
                    session_id=session_id,
                    message=self.values.encode(message),
                )
            )

        return send

    def _add_source(self, source: Callable[[], Iterable[Any]]) -> None:
        self._sources.append((self.gaps.beneficiary(), source))
        self._stop_polling = self._stop_polling or async_track_time_interval(
            self.hass,
            self._send_servers,
            _ICE_SERVERS_INTERVAL,
            cancel_on_shutdown=True,
        )
        # The integration may still be making what the function reads.
        self.hass.loop.call_soon(self._send_servers)

    def _remove_source(self, source: Callable[[], Iterable[Any]]) -> None:
        self._sources.remove(next(each for each in self._sources if each[1] == source))
        self._send_servers()

    @callback
    def _send_servers(self, _: object = None) -> None:
        for domain in {*self._sent, *(each for each, _ in self._sources)}:
            message = pb.IceServers(integration=domain, servers=self._servers(domain))
            if message != self._sent.get(domain):
                self._sent[domain] = message
                self.channel.push(message)

    def _servers(self, domain: str) -> Iterator[pb.IceServer]:
        for owner, source in self._sources:
            for each in source() if owner == domain else ():
                is_single = isinstance(each.urls, str)
                yield pb.IceServer(
                    urls=[each.urls] if is_single else each.urls,
                    is_single=is_single,
                    username=each.username,
                    credential=each.credential,
                )


class _Providers(WatchedList[Any]):
    """Stands in for a set. Only main gives cameras their providers, so it is false."""

    add = WatchedList.append

    def __bool__(self) -> bool:
        return False
