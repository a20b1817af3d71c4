"""A network of one test's own, with a second machine on it for simulated devices.

Homes reach those devices as they do real ones, with no permission, and no other test
hears what they announce. Such homes cannot be forked, since the process that they
would be forked from is on another network.
"""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager
import os
from pathlib import Path
import socket
import subprocess
import threading

from aiohttp import web
import pytest
from tests.support.servers import find, lacking
from zeroconf import ServiceInfo
from zeroconf.asyncio import AsyncZeroconf

DEVICES = "192.168.77.9"
_SETTING = Path(__file__).parents[2] / "scripts/lib/lan.ip"


def _ip(*commands):
    subprocess.run(
        [find("ip"), "-batch", "-"], input="\n".join(commands), text=True, check=True
    )


class Lan:
    """Runs devices in a thread that is on the other machine."""

    def __init__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()
        self._devices = AsyncExitStack()
        self._there(self._leave()).result()
        _ip(f"link set testlan-end netns {self._thread.native_id}")
        self._there(self._join()).result()

    def _there(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    async def _leave(self):
        os.unshare(os.CLONE_NEWNET)

    async def _join(self):
        _ip(
            f"address add {DEVICES}/24 broadcast + dev testlan-end",
            *("link set lo up", "link set testlan-end up"),
            "route add 224.0.0.0/4 dev testlan-end",
        )
        self.zeroconf = await self._devices.enter_async_context(
            AsyncZeroconf(interfaces=[DEVICES])
        )

    async def run(self, coroutine):
        """Run a coroutine on the other machine."""
        return await asyncio.wrap_future(self._there(coroutine))

    async def start(self, device):
        """Enter an asynchronous context there, until the test ends."""
        return await self.run(self._devices.enter_async_context(device))

    async def announce(self, kind, name, port, **properties):
        """Announce a device by mDNS."""
        info = ServiceInfo(
            f"{kind}.local.",
            f"{name}.{kind}.local.",
            port=port,
            properties=properties,
            server=f"device-{port}.local.",
            addresses=[socket.inet_aton(DEVICES)],
        )
        await self.run(
            self.zeroconf.async_register_service(info, cooperating_responders=True)
        )

    def close(self):
        try:
            self._there(self._end()).result()
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _end(self):
        await self._devices.aclose()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for each in tasks:
            each.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


@pytest.fixture
def lan():
    """Move this thread, and all that it starts, to a new network."""
    with Path("/proc/thread-self/ns/net").open() as usual:
        try:
            os.unshare(os.CLONE_NEWNET)
        except PermissionError:
            lacking("This needs to make a network namespace")
        try:
            _ip("link set lo up", _SETTING.read_text())
            network = Lan()
            yield network
            network.close()
        finally:
            os.setns(usual, os.CLONE_NEWNET)


@asynccontextmanager
async def serving(port, handler):
    """Answer every HTTP request to a port of the devices' machine."""
    runner = web.ServerRunner(web.Server(handler), shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, DEVICES, port).start()
    try:
        yield
    finally:
        await runner.cleanup()


@asynccontextmanager
async def listening(port, converse, **options):
    """Give each connection to a port of the devices' machine to a coroutine."""

    async def serve(reader, writer):
        try:
            await converse(reader, writer)
        except OSError, asyncio.IncompleteReadError:
            pass
        finally:
            writer.close()

    server = await asyncio.start_server(serve, DEVICES, port, **options)
    try:
        yield
    finally:
        server.close()
        server.abort_clients()
