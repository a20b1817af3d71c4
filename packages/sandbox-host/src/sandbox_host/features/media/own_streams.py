"""What main's `camera` uses of a stream that runs in a child.

Main opens no source for such a stream, so the source may be anything.
"""

from collections.abc import Callable
from io import BufferedWriter
from pathlib import Path
from typing import Any

from homeassistant.exceptions import ServiceValidationError

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.media import own_streams_pb2 as pb

from ...model.const import DOMAIN
from ...model.limits import RECORDING_BYTES_PER_SECOND, RECORDING_SLACK_SECONDS
from ..entities.proxy import ProxyEntity
from ..lifecycle.payloads import PayloadReceiver
from ..peer import Peer
from .media_urls import async_fault_of


class ChildStream:
    """Stands where a camera's `Stream` would. The camera's state tells if it works."""

    available = True

    def __init__(self, camera: ProxyEntity, settings: Any) -> None:
        """Stand for the stream of one camera, in whichever process has that."""
        self._camera = camera
        self.dynamic_stream_settings = settings
        self._diagnostics: dict[str, Any] = {}
        self._urls: dict[str, str] = {}

    async def _async_peer(self) -> Peer:
        await self._camera.async_wait_for_process()
        return self._camera.peer

    async def async_open(self, *, create: bool) -> bool:
        """Return whether the real camera has a stream, or with `create` makes one."""
        peer = await self._async_peer()
        found = await peer.async_ask(
            pb.OpenStream(handle=self._camera.handle, create=create), shown=True
        )
        self._diagnostics = found if isinstance(found, dict) else {}
        return found is not None

    def get_diagnostics(self) -> dict[str, Any]:
        """Return the diagnostics, as they were when the stream was last asked for."""
        return self._diagnostics

    def set_update_callback(self, update_callback: Callable[[], None]) -> None:
        """Do nothing: the real camera hears of its own stream."""

    def outputs(self) -> dict[str, Any]:
        """Return none, since main has none."""
        return {}

    def add_provider(self, fmt: str) -> None:
        """Have `start` add an output."""
        self._urls.setdefault(fmt, "")

    async def start(self) -> None:
        """Start the outputs, and learn their URLs."""
        peer, camera = await self._async_peer(), self._camera
        for fmt in list(self._urls):
            url = await peer.async_ask(pb.StartStream(handle=camera.handle, format=fmt))
            if fault := await async_fault_of(peer, camera.hosted, str(url)):
                raise ProtocolError(f"{camera.entity_id} has a stream {fault}")
            self._urls[fmt] = str(url)

    def endpoint_url(self, fmt: str) -> str:
        """Return the URL of an output that has been started."""
        return self._urls[fmt]

    async def stop(self) -> None:
        """Do nothing: the stream is the real camera's, and ends with its process."""

    async def async_get_image(self, **arguments: Any) -> bytes | None:
        """Return a key frame."""
        peer = await self._async_peer()
        still = await peer.feature(PayloadReceiver).async_fetch(
            pb.GetStill(
                handle=self._camera.handle, arguments=peer.values.encode(arguments)
            )
        )
        return still if isinstance(still, bytes) else None

    async def async_record(self, video_path: str, duration: int, lookback: int) -> None:
        """Have the child record, and keep the file where the user has asked."""
        hass = self._camera.hass
        in_thread = hass.async_add_executor_job
        if not await in_thread(hass.config.is_allowed_path, video_path):
            raise ServiceValidationError(
                translation_domain=DOMAIN,
                translation_key="recording_path",
                translation_placeholders={"path": video_path},
            )
        seconds = duration + lookback + RECORDING_SLACK_SECONDS
        file = _Recording(Path(video_path), seconds * RECORDING_BYTES_PER_SECOND)
        peer = await self._async_peer()
        streams = peer.feature(PayloadReceiver).streams
        request = pb.Record(
            handle=self._camera.handle,
            duration=max(duration, 0),
            lookback=max(lookback, 0),
        )
        is_whole = False
        try:
            with streams.sink(lambda data: in_thread(file.write, data)) as request.sink:
                await peer.call(request)
            is_whole = True
        finally:
            await in_thread(file.close, is_whole)


class _Recording:
    """A file that gets its name once it is whole. Its methods block."""

    def __init__(self, path: Path, limit: int) -> None:
        self._path = path
        self._partial = path.with_name(f"{path.name}.tmp")
        self._room = limit
        self._file: BufferedWriter | None = None

    def write(self, data: bytes) -> None:
        self._room -= len(data)
        if self._room < 0:
            raise ProtocolError("A recording is too large for its duration")
        if self._file is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self._partial.open("wb")
        self._file.write(data)

    def close(self, is_whole: bool) -> None:
        if self._file is None:
            return
        try:
            self._file.close()
            if is_whole:
                self._partial.replace(self._path)
        finally:
            self._partial.unlink(missing_ok=True)
