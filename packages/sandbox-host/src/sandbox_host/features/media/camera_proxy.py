"""The camera on main that stands for one in a child.

Streams, recordings, preferences and WebRTC providers are all main's. They get the
stream's source from the child, and nothing else. Only a stream that the integration
makes itself, or whose source main may not open, runs in the child.
"""

import asyncio
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from datetime import timedelta
import logging
from typing import Any, cast

from aiohttp import web
from homeassistant.components.camera import (
    Camera,
    CameraEntityFeature,
    WebRTCAnswer,
    WebRTCCandidate,
    WebRTCClientConfiguration,
    WebRTCError,
    WebRTCSendMessage,
    get_dynamic_camera_stream_settings,
)
from homeassistant.components.stream import HLS_PROVIDER, Stream
from homeassistant.core import CALLBACK_TYPE, CoreState, callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.event import async_track_time_interval

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.entities.entities_pb2 import AddEntity
from sandbox_protocol.messages.media import cameras_pb2 as pb

from ...ha.components.cameras import (
    CLIENT_CONFIGURATION,
    ConfigurableCamera,
    async_call_webrtc_provider,
)
from ...model.limits import STREAM_WATCH_SECONDS
from ..entities.proxy import ProxyEntity
from ..peer import Peer
from .cameras import CameraBridge
from .media_urls import async_fault_of_place
from .own_streams import ChildStream
from .pictures import PictureProxy
from .stream_sources import fault_of

_LOGGER = logging.getLogger(__name__)

_SIGNALS = (WebRTCAnswer, WebRTCCandidate, WebRTCError)


def require_signal(message: object) -> WebRTCAnswer | WebRTCCandidate | WebRTCError:
    """Return what a child has sent for a viewer, if a viewer may get it."""
    if not isinstance(message, _SIGNALS):
        raise ProtocolError(f"A {type(message).__name__} is no WebRTC message")
    return message


# Naming `ProxyEntity` puts it after `Camera`, as in every proxy.
class CameraProxy(ConfigurableCamera, PictureProxy, Camera, ProxyEntity):
    """The part of a proxy that streams."""

    def __init__(
        self, peer: Peer, request: AddEntity, row: er.RegistryEntry | None
    ) -> None:
        """Start without a stream or a viewer."""
        Camera.__init__(self)
        PictureProxy.__init__(self, peer, request, row)
        self.sessions: dict[str, WebRTCSendMessage] = {}
        self._can_stream = False
        self._is_source_refused = False
        self._connecting: asyncio.Task[None] | None = None
        self._updating: asyncio.Task[None] | None = None
        self._next_source: str | None = None
        self._reported: pb.StreamState | None = None
        self._stop_watching: CALLBACK_TYPE | None = None

    @callback
    def async_receive(self, state: str | None, context_id: str, force: bool) -> None:
        """Look for a provider whenever the camera gains or loses its stream."""
        super().async_receive(state, context_id, force)
        self._follow_features()

    @callback
    def async_reconnected(self) -> None:
        """Tell a new process of the stream that has gone on, and ask for its source."""
        if isinstance(self.stream, ChildStream):
            # It has ended with its process, and may have to be preloaded again.
            self.async_drop_stream()
            self._can_stream = False
        self._reported = None
        self._async_report_stream()
        self._follow_features()
        if self.stream:
            self.hass.async_create_background_task(
                self._async_renew_source(), f"sandbox source {self.entity_id}"
            )

    async def _async_renew_source(self) -> None:
        with suppress(HomeAssistantError):
            source = await self.stream_source()
            stream = self.stream
            if source and isinstance(stream, Stream) and source != stream.source:
                stream.update_source(source)

    @callback
    def async_orphan(self) -> None:
        """End the sessions that the process itself held."""
        super().async_orphan()
        self._end_sessions()

    @callback
    def async_show_unavailable(self) -> None:
        """Stop streaming, until a process is back."""
        super().async_show_unavailable()
        self._can_stream = False
        self.async_drop_stream()

    def _end_sessions(self) -> None:
        while self.sessions:
            _, send = self.sessions.popitem()
            send(WebRTCError("webrtc_offer_failed", "The camera is unavailable"))

    def _follow_features(self) -> None:
        can_stream = bool((self.supported_features or 0) & CameraEntityFeature.STREAM)
        if can_stream != self._can_stream and self.published_state is not None:
            self._can_stream = can_stream
            if self._connecting:
                self._connecting.cancel()
            self._connecting = self.hass.async_create_background_task(
                self._async_connect(), f"sandbox connect {self.entity_id}"
            )

    async def _async_connect(self) -> None:
        if earlier := self.peer.feature(CameraBridge).releasing.get(self.entity_id):
            await asyncio.wait([earlier])
        try:
            await self.async_refresh_providers()
            # Home Assistant preloads only as it starts, and an outage ends that stream.
            if self._can_stream and self.hass.state is CoreState.running:
                await self._async_preload()
        except Exception:
            _LOGGER.exception("Cannot prepare the stream of %s", self.entity_id)

    async def _async_preload(self) -> None:
        settings = await get_dynamic_camera_stream_settings(self.hass, self.entity_id)
        if settings.preload_stream and (stream := await self.async_create_stream()):
            stream.add_provider(HLS_PROVIDER)
            await stream.start()

    async def async_will_remove_from_hass(self) -> None:
        """Let go of all that streams. A removal must not wait, or it is overtaken."""
        if self._connecting:
            self._connecting.cancel()
        self._end_sessions()
        self.async_drop_stream()
        if provider := self.webrtc_provider:
            entity_id, releasing = (
                self.entity_id,
                self.peer.feature(CameraBridge).releasing,
            )
            task = releasing[entity_id] = self.hass.async_create_task(
                async_call_webrtc_provider(
                    provider.async_unregister_camera(self),
                    "unregistering WebRTC provider for",
                    entity_id,
                )
            )
            task.add_done_callback(lambda _: releasing.pop(entity_id, None))

    async def stream_source(self) -> str | None:
        """Return the real camera's source, if main may open it."""
        if self.published_state is None:
            # The real one is still being added. Its first state brings a new look.
            return None
        source: str | None = await self.async_forward("stream_source", (), {})
        return source if source and await self._async_admits(source) else None

    async def _async_admits(self, source: str) -> bool:
        fault = (
            fault_of(source) if self.peer.authority.has_network else "without network"
        )
        if fault := fault or await async_fault_of_place(self.peer, self.hosted, source):
            self._name_gap("stream source", fault)
        self._is_source_refused = fault is not None
        return fault is None

    def _name_gap(self, kind: str, name: str) -> None:
        self.hosted.gaps.async_add(kind, name)

    async def async_create_stream(self) -> Stream | None:
        """Make main's stream, and keep the real camera informed of it."""
        if stream := await self._async_find_stream():
            stream.set_update_callback(self._async_report_stream)
            self._async_report_stream()
            # A stream tells no one of its outputs, or of a change to its settings.
            self._stop_watching = self._stop_watching or async_track_time_interval(
                self.hass,
                self._async_report_stream,
                timedelta(seconds=STREAM_WATCH_SECONDS),
                cancel_on_shutdown=True,
            )
        return stream

    async def _async_find_stream(self) -> Stream | None:
        is_custom = "async_create_stream" in self.overrides
        if isinstance(self.stream, Stream) or self.published_state is None:
            return self.stream
        if own := await self._async_open_own(create=is_custom):
            return own
        if isinstance(self.stream, ChildStream):
            self.async_drop_stream()
        if is_custom:
            return None
        self._is_source_refused = False
        stream = await super().async_create_stream()
        if stream is None and self._is_source_refused:
            return await self._async_open_own(create=True)
        return stream

    async def _async_open_own(self, *, create: bool) -> Stream | None:
        """Return what stands for the child's own stream, if there is one."""
        if "own_streams" in self.peer.off:
            return None
        settings = await get_dynamic_camera_stream_settings(self.hass, self.entity_id)
        own = ChildStream(self, settings)
        if not await own.async_open(create=create):
            return None
        # Another viewer may have had main's own stream made in the meantime.
        if not isinstance(self.stream, Stream):
            self.stream = cast(Stream, own)
        return self.stream

    @callback
    def _async_report_stream(self, _: object = None) -> None:
        if stream := self.stream:
            state = pb.StreamState(
                handle=self.handle,
                is_own=isinstance(stream, ChildStream),
                available=stream.available,
                settings=self.peer.values.encode(stream.dynamic_stream_settings),
                outputs={
                    name: output.last_segment is not None
                    for name, output in stream.outputs().items()
                },
            )
            if state != self._reported:
                self._reported = state
                self.peer.push(state)

    @callback
    def async_update_source(self, source: str) -> None:
        """Point the stream at a new source, if main may open it."""
        self._next_source = source
        if isinstance(self.stream, Stream) and (
            self._updating is None or self._updating.done()
        ):
            self._updating = self.hass.async_create_background_task(
                self._async_update_source(), f"sandbox source {self.entity_id}"
            )

    async def _async_update_source(self) -> None:
        while (source := self._next_source) is not None:
            self._next_source = None
            if await self._async_admits(source) and isinstance(self.stream, Stream):
                self.stream.update_source(source)

    @callback
    def async_drop_stream(self) -> None:
        """Stop the stream. The next viewer gets a new one."""
        stream, self.stream, self._reported = self.stream, None, None
        if self._stop_watching:
            self._stop_watching()
            self._stop_watching = None
        if stream:
            # A preloaded stream would go on, and its settings are the user's own.
            stream.dynamic_stream_settings = replace(
                stream.dynamic_stream_settings, preload_stream=False
            )
            self.hass.async_create_task(stream.stop())

    async def handle_async_mjpeg_stream(
        self, request: web.Request
    ) -> web.StreamResponse | None:
        """Relay the integration's own stream, or else make one from stills."""
        if "handle_async_mjpeg_stream" not in self.overrides:
            return await super().handle_async_mjpeg_stream(request)
        await self.async_wait_for_process()
        return await self.peer.feature(CameraBridge).async_serve_mjpeg(
            self.handle, request
        )

    async def handle_async_still_stream(
        self, request: web.Request, interval: float
    ) -> web.StreamResponse:
        """Make a stream from stills, in the integration's own way if it has one."""
        if "handle_async_still_stream" not in self.overrides:
            return await super().handle_async_still_stream(request, interval)
        await self.async_wait_for_process()
        cameras = self.peer.feature(CameraBridge)
        response = await cameras.async_serve_mjpeg(self.handle, request, interval)
        if response is None:
            raise web.HTTPBadGateway
        return response

    def own_client_configuration(self) -> Any:
        """Return the real camera's WebRTC configuration, as of its last state."""
        mirrored = self.mirrored.value.get(CLIENT_CONFIGURATION)
        return deepcopy(mirrored) or WebRTCClientConfiguration()

    @callback
    def async_signal(self, session_id: str, message: Any) -> None:
        """Pass the real camera's message to one of its own viewers."""
        signal = require_signal(message)
        if send := self.sessions.get(session_id):
            send(signal)


class NativeWebRtcProxy(CameraProxy):
    """For a camera that speaks WebRTC itself. `Camera` tells those by their class."""

    async def async_handle_async_webrtc_offer(
        self, offer_sdp: str, session_id: str, send_message: WebRTCSendMessage
    ) -> None:
        """Open a session with the real camera."""
        await self.async_wait_for_process()
        self.sessions[session_id] = send_message
        await self.peer.call(
            pb.WebRtcOffer(handle=self.handle, session_id=session_id, sdp=offer_sdp)
        )

    @callback
    def close_webrtc_session(self, session_id: str) -> None:
        """End a session with the real camera."""
        if self.sessions.pop(session_id, None):
            self.peer.push(pb.WebRtcClose(handle=self.handle, session_id=session_id))
