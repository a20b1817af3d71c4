"""Runs a camera's MJPEG handler and WebRTC sessions, and stands in for its stream.

The stream itself runs on main, so nothing here needs PyAV. `own_streams` has those
that an integration makes itself.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from aiohttp import hdrs, web
from homeassistant.core import callback
from homeassistant.exceptions import HomeAssistantError

from sandbox_protocol.messages.media import cameras_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.components.cameras import RelayedRequest
from ..base import Feature
from ..entities.entities import EntityBridge
from ..reporting.gaps import GapReporter


class CameraBridge(Feature):
    """The child's half of what cameras need beyond their row in the entity table."""

    entities = needs(EntityBridge)
    gaps = needs(GapReporter)

    def register(self) -> None:
        """Take main's messages."""
        self.channel.on_push(pb.StreamState, self._on_stream)
        self.channel.on_call(pb.ServeMjpeg, self._async_serve_mjpeg)
        self.channel.on_call(pb.WebRtcOffer, self._async_offer)
        self.channel.on_push(pb.WebRtcClose, self._on_close)
        self.own_streams: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
        """By camera, the stream that it last gave main. Not all keep theirs."""

    def own_stream(self, camera: Any) -> Any:
        """Return a camera's stream if that runs here, or else None."""
        stream = camera.stream or self.own_streams.get(camera)
        return None if isinstance(stream, RemoteStream) else stream

    def camera(self, handle: int) -> Any:
        """Return one of the child's cameras, or raise."""
        if (camera := self.entities.get(handle)) is None:
            raise HomeAssistantError("The entity has been removed")
        return camera

    def _on_stream(self, message: pb.StreamState) -> None:
        camera: Any = self.entities.get(message.handle)
        if camera is None:
            return
        if own := self.own_stream(camera):
            # The user's preferences are main's, and its outputs share the object.
            settings = self.values.decode(message.settings)
            vars(own.dynamic_stream_settings).update(vars(settings))
            return
        if message.is_own:
            return
        was_available = camera.stream is None or camera.stream.available
        if not isinstance(camera.stream, RemoteStream):
            camera.stream = RemoteStream(self, message.handle)
        camera.stream.available = message.available
        camera.stream.dynamic_stream_settings = self.values.decode(message.settings)
        camera.stream.has_segments = dict(message.outputs)
        if message.available != was_available:
            camera.async_write_ha_state()

    async def _async_serve_mjpeg(self, message: pb.ServeMjpeg) -> None:
        camera, sink = self.camera(message.handle), message.sink

        async def start(response: web.StreamResponse) -> None:
            await self.channel.call(
                pb.StartMjpeg(
                    sink=sink,
                    status=response.status,
                    content_type=response.headers.get(hdrs.CONTENT_TYPE, ""),
                )
            )

        write = partial(self.streams.async_write, sink)
        request: Any = RelayedRequest(self.hass.http.app, message.query, start, write)
        try:
            response = await (
                camera.handle_async_still_stream(request, message.interval)
                if message.HasField("interval")
                else camera.handle_async_mjpeg_stream(request)
            )
        except web.HTTPException as refusal:
            response = refusal
        if response is not None:
            await response.prepare(request)
            await response.write_eof()

    async def _async_offer(self, offer: pb.WebRtcOffer) -> None:
        @callback
        def send(message: Any) -> None:
            self.channel.push(
                pb.WebRtcSignal(
                    handle=offer.handle,
                    session_id=offer.session_id,
                    message=self.values.encode(message),
                )
            )

        await self.camera(offer.handle).async_handle_async_webrtc_offer(
            offer.sdp, offer.session_id, send
        )

    def _on_close(self, message: pb.WebRtcClose) -> None:
        camera: Any = self.entities.get(message.handle)
        if camera is not None:
            camera.close_webrtc_session(message.session_id)


class RemoteStream:
    """A camera's `stream`, once main has made the real one."""

    available: bool
    dynamic_stream_settings: Any
    has_segments: dict[str, bool]

    def __init__(self, cameras: CameraBridge, handle: int) -> None:
        """Stand for the stream of one camera."""
        self._cameras = cameras
        self._handle = handle

    def outputs(self) -> dict[str, _Output]:
        """Return the outputs by format, as they were a moment ago."""
        return {name: _Output(has or None) for name, has in self.has_segments.items()}

    def update_source(self, new_source: str) -> None:
        """Restart the stream with another source. Any thread may call this."""
        cameras = self._cameras
        cameras.hass.loop.call_soon_threadsafe(
            cameras.channel.push,
            pb.UpdateStreamSource(handle=self._handle, source=new_source),
        )

    async def stop(self) -> None:
        """Stop the stream."""
        self.available = True
        self._cameras.channel.push(pb.StopStream(handle=self._handle))

    def __getattr__(self, name: str) -> Any:
        self._cameras.gaps.report("using a camera's stream for", name)
        raise AttributeError(f"A stream has no {name!r} in a sandbox")


@dataclass(frozen=True, slots=True)
class _Output:
    """One output of main's stream. Its segments stay there."""

    last_segment: object | None
