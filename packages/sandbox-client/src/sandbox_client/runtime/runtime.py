"""The child's private Home Assistant, and the features that join it to main."""

import asyncio
from functools import cache
from pkgutil import resolve_name
import signal
import sys
from typing import ClassVar

from homeassistant import block_async_io, bootstrap, loader
from homeassistant.const import EVENT_HOMEASSISTANT_FINAL_WRITE, __version__
from homeassistant.core import CoreState, HomeAssistant
from homeassistant.helpers import restore_state
from homeassistant.setup import async_setup_component

from sandbox_protocol import (
    Channel,
    Codec,
    HandshakeError,
    RemoteError,
    SandboxError,
    Transport,
)
from sandbox_protocol.messages.channel_pb2 import Welcome
from sandbox_protocol.messages.lifecycle.capabilities_pb2 import Off
from sandbox_protocol.messages.lifecycle.core_pb2 import Start, Stop
from sandbox_protocol.messages.lifecycle.watchdog_pb2 import Ping
from sandbox_protocol.tables.classes import home_assistant_codec
from sandbox_protocol.wire.handshake import ready
from sandbox_protocol.wire.urls import EXTERNAL_SOCKET

from .. import ha
from ..features.lifecycle.external import ExternalRunner
from ..ha.releases import block_shared_serial, create_event_loop
from . import optional
from .feature_table import Features
from .process import REFUSED
from .workers import fit_multiprocessing

# Set up in every Home Assistant, so integrations use them without asking.
_ALWAYS = ("homeassistant", "persistent_notification", "network", "http")


@cache
def own_codec() -> Codec:
    """Return the codec of this process's one channel. The template makes it ahead."""
    return home_assistant_codec(resolve_name)


def run(group: str, reader: int, writer: int, places: Start | None) -> int:
    """Serve main over two descriptors, and return the exit code.

    `places` has an external client's own folders.
    """

    async def serve() -> int:
        transport = Transport(reader, writer, may_block=True)
        channel = Channel(transport, own_codec(), "main")
        runtime = SandboxRuntime(group, channel, places)
        loop.add_signal_handler(signal.SIGTERM, runtime.async_terminate)
        block_async_io.enable()
        block_shared_serial()
        try:
            await runtime.async_run()
        except SandboxError as err:
            print(f"Sandbox {group}: {err}", file=sys.stderr)  # noqa: T201
            return REFUSED if places and isinstance(err, HandshakeError) else 1
        channel.drain()
        return 0

    fit_multiprocessing()
    loop = create_event_loop()
    asyncio.set_event_loop(loop)
    return loop.run_until_complete(serve())


class SandboxRuntime:
    """Runs one group's integrations for main."""

    owns_process: ClassVar[bool] = True
    """Whether logging, imports and the like are this runtime's to change."""
    features: Features

    def __init__(
        self, group: str, channel: Channel, places: Start | None = None
    ) -> None:
        """Prepare to serve a channel that has not been started."""
        self._group = group
        self._channel = channel
        self._places = places
        self._hass: HomeAssistant | None = None
        self._stopped = asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []
        channel.on_call(Start, self._async_start)
        channel.on_call(Ping, self._async_answer)
        channel.on_push(Stop, self._stop)

    async def async_run(self) -> None:
        """Return after an orderly stop. Raise if the channel ends first."""
        self._channel.start()
        try:
            await self._channel.call(ready(self._group, __version__), Welcome)
        except RemoteError as err:
            raise HandshakeError(str(err)) from err
        closed = asyncio.create_task(self._channel.wait_closed())
        stopped = asyncio.create_task(self._stopped.wait())
        await asyncio.wait((closed, stopped), return_when=asyncio.FIRST_COMPLETED)
        stopped.cancel()
        if closed.done():
            raise closed.result()
        closed.cancel()

    def async_terminate(self) -> None:
        """Save what is unsaved and stop, without waiting for the integrations."""
        self._tasks.append(asyncio.create_task(self._async_final_write()))

    def new_hass(self, config_dir: str) -> HomeAssistant:
        """Return the child's Home Assistant, with nothing loaded."""
        return HomeAssistant(config_dir)

    async def _async_start(self, request: Start) -> Off:
        if request.is_external != bool(self._places):
            raise HandshakeError(
                f"An external group, and no other, has a socket named {EXTERNAL_SOCKET}"
            )
        if self._places:
            request.MergeFrom(self._places)
        hass = self.new_hass(request.config_dir)
        if gone := await hass.async_add_import_executor_job(ha.verify):
            raise HandshakeError(
                f"This client does not support Home Assistant {__version__}, which"
                f" lacks {', '.join(gone)}"
            )
        await hass.async_add_import_executor_job(optional.survey)
        loader.async_setup(hass)
        self.features = features = Features(
            hass, self._channel, request, owns_process=self.owns_process
        )
        await bootstrap.async_load_base_functionality(hass)
        await features.async_start()
        for domain in _ALWAYS:
            await async_setup_component(hass, domain, {})
        self._hass = hass
        return Off(causes=features.off.causes)

    async def _async_answer(self, ping: Ping) -> None:
        if ping.route != Ping.ROUTE_LOOP:
            await asyncio.get_running_loop().run_in_executor(None, bool)
        if ping.route == Ping.ROUTE_IMPORTS and self._hass:
            await self._hass.async_add_import_executor_job(bool)

    def _stop(self, _: Stop) -> None:
        self._tasks.append(asyncio.create_task(self._async_stop()))

    async def _async_stop(self) -> None:
        try:
            if self._hass:
                await self._hass.async_stop(force=True)
        finally:
            self._stopped.set()

    async def _async_final_write(self) -> None:
        try:
            if hass := self._hass:
                self.features[ExternalRunner].say_goodbye()
                await restore_state.async_get(hass).async_dump_states()
                hass.set_state(CoreState.final_write)
                before = asyncio.all_tasks()
                hass.bus.async_fire(EVENT_HOMEASSISTANT_FINAL_WRITE)
                await asyncio.gather(
                    *asyncio.all_tasks() - before, return_exceptions=True
                )
        finally:
            self._stopped.set()
