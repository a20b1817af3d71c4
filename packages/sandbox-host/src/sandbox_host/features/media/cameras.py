"""Routes what a child says about its cameras, and relays their MJPEG streams.

The entities are in `camera_proxy`, which is imported only once there is a camera.
"""

import asyncio
from dataclasses import dataclass
from typing import Any, Protocol, cast
from urllib.parse import urlencode

from aiohttp import hdrs, web

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.media import cameras_pb2 as pb
from sandbox_protocol.ordering import needs

from ...model.errors import SandboxUnavailableError
from ..base import Feature
from ..entities.proxy import ProxyIndex
from ..lifecycle.payloads import PayloadReceiver

_CREDENTIALS = ("authSig", "token")
_STATUSES = range(200, 600)


class _Camera(Protocol):
    """What the child's messages do to a camera's proxy."""

    def async_update_source(self, source: str) -> None: ...

    def async_drop_stream(self) -> None: ...

    def async_signal(self, session_id: str, message: Any) -> None: ...


@dataclass(slots=True)
class _Viewer:
    """One request for an MJPEG stream."""

    request: web.Request
    response: web.StreamResponse | None = None

    async def async_write(self, data: bytes) -> None:
        if self.response is None:
            raise ProtocolError("The response has not begun")
        await self.response.write(data)


class CameraBridge(Feature):
    """Main's half of what cameras need beyond their row in the entity table."""

    _payloads = needs(PayloadReceiver)
    _proxies = needs(ProxyIndex)

    def register(self) -> None:
        """Take the child's messages."""
        self.releasing: dict[str, asyncio.Task[None]] = {}
        """By entity id, the work of freeing a removed camera's stream and provider."""
        self._viewers: dict[int, _Viewer] = {}
        self.peer.on_call(pb.StartMjpeg, self._async_start_mjpeg)
        self.peer.on_push(pb.UpdateStreamSource, self._on_source)
        self.peer.on_push(pb.StopStream, self._on_stop)
        self.peer.on_push(pb.WebRtcSignal, self._on_signal)

    async def async_serve_mjpeg(
        self, handle: int, request: web.Request, interval: float | None = None
    ) -> web.StreamResponse | None:
        """Answer a request with what the real camera's handler writes."""
        viewer = _Viewer(request)
        query = [pair for pair in request.query.items() if pair[0] not in _CREDENTIALS]
        with self._payloads.streams.sink(viewer.async_write) as sink:
            self._viewers[sink] = viewer
            try:
                await self.peer.call(
                    pb.ServeMjpeg(
                        handle=handle,
                        sink=sink,
                        query=urlencode(query),
                        interval=interval,
                    )
                )
            except SandboxUnavailableError:
                # To the viewer, that is a camera that has stopped sending.
                return viewer.response
            finally:
                del self._viewers[sink]
        return viewer.response

    async def _async_start_mjpeg(self, start: pb.StartMjpeg) -> None:
        if (viewer := self._viewers.get(start.sink)) is None:
            raise ConnectionResetError("The viewer has left")
        if viewer.response is not None or start.status not in _STATUSES:
            raise ProtocolError("A response begins once, with a final status")
        viewer.response = web.StreamResponse(status=start.status)
        if start.content_type:
            viewer.response.headers[hdrs.CONTENT_TYPE] = start.content_type
        await viewer.response.prepare(viewer.request)

    def _camera(self, handle: int) -> _Camera | None:
        proxy = self._proxies.get(handle)
        is_camera = proxy and proxy.platform.domain == "camera"
        return cast("_Camera", proxy) if is_camera else None

    def _on_source(self, message: pb.UpdateStreamSource) -> None:
        if camera := self._camera(message.handle):
            camera.async_update_source(message.source)

    def _on_stop(self, message: pb.StopStream) -> None:
        if camera := self._camera(message.handle):
            camera.async_drop_stream()

    def _on_signal(self, message: pb.WebRtcSignal) -> None:
        if camera := self._camera(message.handle):
            camera.async_signal(message.session_id, self.values.decode(message.message))
