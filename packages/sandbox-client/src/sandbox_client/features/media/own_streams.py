"""Runs the streams that an integration makes itself, with the child's own PyAV.

Their HLS is served below the integration's name, since the rest of `/api/hls/` is
main's.
"""

from collections.abc import Awaitable, Callable
from copy import copy
from pathlib import Path
import shutil
from tempfile import mkdtemp
from typing import Any

from homeassistant.const import EVENT_COMPONENT_LOADED
from homeassistant.core import Event, callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.setup import async_setup_component
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.limits import CHUNK_BYTES
from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.messages.lifecycle.payloads_pb2 import Payload
from sandbox_protocol.messages.media import own_streams_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.seams import intercept
from sandbox_protocol.tables.media import own_hls_root

from ..base import Feature
from ..lifecycle.payloads import PayloadSender
from ..reporting.gaps import GapReporter, serving
from ..watched_dict import WatchedList
from ..web.http import HttpServer
from .cameras import CameraBridge, RemoteStream

_HLS = "/api/hls/"
_RUNNER: HassKey[StreamRunner] = HassKey("sandbox_client.own_streams")


class StreamRunner(Feature):
    """The child's half of a camera's own stream."""

    cameras = needs(CameraBridge)
    gaps = needs(GapReporter)
    http = needs(HttpServer)
    payloads = needs(PayloadSender)

    def register(self) -> None:
        """Take main's calls, and wait for the components."""
        self._served: set[str] = set()
        self.hass.data[_RUNNER] = self
        self.channel.on_call(pb.OpenStream, self._async_open)
        self.channel.on_call(pb.StartStream, self._async_start_stream)
        self.channel.on_call(pb.GetStill, self._async_get_still)
        self.channel.on_call(pb.Record, self._async_record)
        self.hass.bus.async_listen(EVENT_COMPONENT_LOADED, self._on_loaded)

    @callback
    def _on_loaded(self, event: Event[Any]) -> None:
        # The event also comes for a component that only main has.
        if (component := event.data["component"]) not in self.hass.config.components:
            return
        if component == "camera":
            from homeassistant.components.camera import Camera  # noqa: PLC0415

            intercept(Camera, "async_create_stream", _async_create_stream)
        elif component == "stream":
            self.hass.data["stream"]["streams"] = WatchedList(self._on_stream)

    def _on_stream(self, stream: Any) -> None:
        """Give a new stream URLs that lead here."""
        domain, endpoint_url = self.gaps.beneficiary(), stream.endpoint_url

        def served_url(fmt: str) -> str:
            url: str = endpoint_url(fmt)
            return url.replace(_HLS, self._serve(domain), 1)

        stream.endpoint_url = served_url

    def _serve(self, domain: str) -> str:
        root, routes = own_hls_root(domain), self.http.routes
        if domain not in self._served:
            self._served.add(domain)
            for view in map(copy, routes.private_views):
                if view.url and view.url.startswith(_HLS):
                    view.url = view.url.replace(_HLS, root, 1)
                    routes.register_view(view, domain)
        return root

    async def async_set_up(self) -> None:
        """Have `stream` set up, which most integrations leave to the default config."""
        await async_setup_component(self.hass, "stream", {})

    async def _async_open(self, message: pb.OpenStream) -> Value:
        camera = self.cameras.camera(message.handle)
        stream = await self._async_create(camera) if message.create else camera.stream
        is_own = stream is not None and not isinstance(stream, RemoteStream)
        return self.answer(stream.get_diagnostics() if is_own else None)

    async def _async_create(self, camera: Any) -> Any:
        await self.async_set_up()
        if isinstance(camera.stream, RemoteStream):
            camera.stream = None
        with serving.set(camera.platform.platform_name):
            stream = await camera.async_create_stream()
        self.cameras.own_streams[camera] = stream
        return stream

    async def _async_stream(self, handle: int) -> Any:
        camera = self.cameras.camera(handle)
        if stream := self.cameras.own_stream(camera) or await self._async_create(
            camera
        ):
            return stream
        raise HomeAssistantError(f"{camera.entity_id} has no stream")

    async def _async_start_stream(self, message: pb.StartStream) -> Value:
        stream = await self._async_stream(message.handle)
        stream.add_provider(message.format)
        await stream.start()
        return self.answer(stream.endpoint_url(message.format))

    async def _async_get_still(self, message: pb.GetStill) -> Payload:
        stream = await self._async_stream(message.handle)
        still = await stream.async_get_image(**self.values.decode(message.arguments))
        return await self.payloads.async_answer(message.sink, still)

    async def _async_record(self, message: pb.Record) -> None:
        stream = await self._async_stream(message.handle)
        in_thread = self.hass.async_add_executor_job
        folder = await in_thread(_new_folder, Path(self.hass.config.path("media")))
        try:
            path = folder / "recording.mp4"
            await stream.async_record(
                str(path), duration=message.duration, lookback=message.lookback
            )
            # The recorder has logged why, if it has made no file.
            if await in_thread(path.exists):
                with await in_thread(path.open, "rb") as file:
                    while data := await in_thread(file.read, 16 * CHUNK_BYTES):
                        await self.streams.async_write(message.sink, data)
        finally:
            await in_thread(shutil.rmtree, folder)


def _new_folder(parent: Path) -> Path:
    parent.mkdir(exist_ok=True)
    return Path(mkdtemp(dir=parent))


async def _async_create_stream(
    original: Callable[[Any], Awaitable[object]], camera: Any
) -> object:
    """Give an integration that asks for its camera's stream a whole one."""
    if runner := camera.hass.data.get(_RUNNER):
        await runner.async_set_up()
        if isinstance(camera.stream, RemoteStream):
            camera.stream = None
    return await original(camera)
