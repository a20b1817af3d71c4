"""The WebRTC provider on main that stands for one in a child."""

import asyncio
from contextlib import suppress
import logging
from typing import Any

from homeassistant.components import camera as component
from homeassistant.components.camera import (
    Camera,
    CameraWebRTCProvider,
    WebRTCError,
    WebRTCSendMessage,
)
from homeassistant.components.camera.const import DATA_COMPONENT
from homeassistant.core import callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.debounce import Debouncer
from lru import LRU

from sandbox_protocol.messages.media import webrtc_pb2 as pb
from sandbox_protocol.tables.entities import ENTITY_DOMAINS

from ...model.errors import SandboxUnavailableError
from ...model.limits import MAX_STREAM_SOURCES, PROVIDER_SECONDS
from ..lifecycle.payloads import PayloadReceiver
from ..peer import Peer
from .camera_proxy import require_signal

_LOGGER = logging.getLogger(__name__)


class ChildProvider(CameraWebRTCProvider):
    """Is registered from when it is made until it is withdrawn."""

    def __init__(self, peer: Peer, integration: str, number: int) -> None:
        """Stand for one of a process's providers."""
        self._hass = hass = peer.hass
        self._peer = peer
        self._integration = integration
        self._number = number
        self._is_withdrawn = False
        self._sessions: dict[str, WebRTCSendMessage] = {}
        self._by_source: LRU[str, bool] = LRU(MAX_STREAM_SOURCES)
        self._by_scheme: LRU[str, bool] = LRU(MAX_STREAM_SOURCES)
        self._refresh = Debouncer(
            hass, _LOGGER, cooldown=1, immediate=False, function=self._async_refresh
        )
        ENTITY_DOMAINS["camera"].allow_classes(peer.codec, component)
        self._unregister = component.async_register_webrtc_provider(hass, self)

    @property
    def domain(self) -> str:
        """Return the integration that has the real provider."""
        return self._integration

    @callback
    def async_withdraw(self) -> None:
        """End the sessions, and tell the child nothing more."""
        while self._sessions:
            session_id = next(iter(self._sessions))
            self._sessions[session_id](
                WebRTCError("webrtc_offer_failed", "The provider is unavailable")
            )
            self.async_close_session(session_id)
        self._is_withdrawn = True
        self._refresh.async_shutdown()
        self._unregister()

    async def _async_call(
        self, method: str, camera: Camera | None, *arguments: object
    ) -> Any:
        if self._is_withdrawn:
            raise SandboxUnavailableError(self._peer.group.name, "it has ended")
        call = pb.CallProvider(
            provider=self._number,
            method=method,
            arguments=self._peer.values.encode(list(arguments)),
        )
        if camera:
            call.camera.entity_id = camera.entity_id
            call.camera.platform = camera.platform.platform_name
            if camera.unique_id is not None:
                call.camera.unique_id = str(camera.unique_id)
        return await self._peer.feature(PayloadReceiver).async_fetch(call)

    async def _async_try(
        self, method: str, camera: Camera | None, *arguments: object
    ) -> Any:
        """Make a call that must not hold up another integration's camera."""
        with suppress(SandboxUnavailableError, TimeoutError):
            async with asyncio.timeout(PROVIDER_SECONDS):
                return await self._async_call(method, camera, *arguments)
        return None

    @callback
    def async_is_supported(self, stream_source: str) -> bool:
        """Answer at once, as for the last source of the kind until the child has."""
        if stream_source not in self._by_source:
            scheme = stream_source.partition(":")[0]
            self._by_source[stream_source] = guess = self._by_scheme.get(scheme, False)
            self._hass.async_create_background_task(
                self._async_check(stream_source, scheme, guess), "sandbox WebRTC source"
            )
        return self._by_source[stream_source]

    async def _async_check(self, source: str, scheme: str, guess: bool) -> None:
        with suppress(HomeAssistantError):
            verdict = bool(await self._async_call("async_is_supported", None, source))
            self._by_source[source] = self._by_scheme[scheme] = verdict
            if verdict != guess:
                self._refresh.async_schedule_call()

    async def _async_refresh(self) -> None:
        cameras = self._hass.data[DATA_COMPONENT].entities
        await asyncio.gather(
            *(each.async_refresh_providers() for each in cameras),
            return_exceptions=True,
        )

    async def async_handle_async_webrtc_offer(
        self,
        camera: Camera,
        offer_sdp: str,
        session_id: str,
        send_message: WebRTCSendMessage,
    ) -> None:
        """Open a session."""
        self._sessions[session_id] = send_message
        await self._async_call(
            "async_handle_async_webrtc_offer", camera, offer_sdp, session_id
        )

    @callback
    def async_signal(self, session_id: str, message: object) -> None:
        """Pass the real provider's message to one of its own viewers."""
        if send := self._sessions.get(session_id):
            send(require_signal(message))

    async def async_on_webrtc_candidate(self, session_id: str, candidate: Any) -> None:
        """Pass on a viewer's candidate."""
        await self._async_call("async_on_webrtc_candidate", None, session_id, candidate)

    @callback
    def async_close_session(self, session_id: str) -> None:
        """End a session."""
        if self._sessions.pop(session_id, None):
            self._hass.async_create_background_task(
                self._async_try("async_close_session", None, session_id),
                "sandbox WebRTC session",
            )

    async def async_get_image(
        self, camera: Camera, width: int | None = None, height: int | None = None
    ) -> bytes | None:
        """Return the provider's picture, if it makes any."""
        image = await self._async_try("async_get_image", camera, width, height)
        return image if isinstance(image, bytes) else None

    async def async_register_camera(self, camera: Camera) -> None:
        """Tell the provider that it has a camera."""
        await self._async_try("async_register_camera", camera)

    async def async_unregister_camera(self, camera: Camera) -> None:
        """Tell the provider that it has lost a camera."""
        await self._async_try("async_unregister_camera", camera)

    async def async_on_camera_prefs_update(self, camera: Camera) -> None:
        """Tell the provider that a camera's preferences have changed."""
        await self._async_try("async_on_camera_prefs_update", camera)
