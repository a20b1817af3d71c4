"""Takes from main what a child would read from its disk."""

from pathlib import Path
from tempfile import gettempdir

from homeassistant.loader import PACKAGE_CUSTOM_COMPONENTS
import psutil

from sandbox_protocol.footprint import footprint
from sandbox_protocol.messages.lifecycle import external_pb2 as pb

from ..base import Feature
from ..storage.files import async_receive


class ExternalRunner(Feature):
    """Does nothing in a child that main has started."""

    def register(self) -> None:
        """Answer main."""
        self.channel.on_call(pb.WriteCode, self._async_write)
        self.channel.on_call(pb.Measure, self._async_measure)

    def folder_of(self, domain: str, on_main: str) -> Path:
        """Return where this process finds a custom integration's code."""
        if self.context.start.is_external:
            return Path(gettempdir(), PACKAGE_CUSTOM_COMPONENTS, domain)
        return Path(on_main)

    def say_goodbye(self) -> None:
        """Tell main that the end which follows is no crash."""
        if self.context.start.is_external:
            self.channel.push(pb.Leaving())

    async def _async_write(self, request: pb.WriteCode) -> None:
        path = self.folder_of(request.domain, "") / request.path
        rest = self.streams.async_read(request.source)
        await async_receive(self.hass, path, request.data, rest)

    async def _async_measure(self, request: pb.Measure) -> pb.Measured:
        def measure() -> pb.Measured:
            own = psutil.Process()
            return footprint((own, *own.children(recursive=True)), psutil.Error)

        return await self.hass.async_add_executor_job(measure)
