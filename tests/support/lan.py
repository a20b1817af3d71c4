"""A network of one test's own, with a second machine on it for simulated devices.

Homes reach those devices as they do real ones, with no permission, and no other test
hears what they announce. That machine is also the switch, for more machines to join.
"""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager, closing, contextmanager
import os
from pathlib import Path
import socket
import subprocess
import threading
import time

from aiohttp import web
import pytest
from tests.support.servers import find, lacking
from zeroconf import ServiceInfo
from zeroconf.asyncio import AsyncZeroconf

MAIN = "192.168.77.2"
DEVICES = "192.168.77.9"
_SETTING = Path(__file__).parents[2] / "scripts/lib/lan.ip"


def ip(*commands, there=()):
    """Run `ip` commands, behind the words in `there`, and return their output."""
    words = [*there, find("ip"), "-details", "-batch", "-"]
    return subprocess.check_output(words, input="\n".join(commands), text=True)


class Lan:
    """Runs devices in a thread that is on the other machine."""

    def __init__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()
        self._devices = AsyncExitStack()
        self._there(self._leave()).result()
        self.plug("testlan-end")
        self._there(self._join()).result()

    def _there(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    async def _leave(self):
        os.unshare(os.CLONE_NEWNET)
        ip("link add switch address 02:00:00:00:77:09 type bridge mcast_snooping 0")

    def plug(self, interface):
        """Make an interface whose other end is up a port of the switch."""
        switch = self._thread.native_id
        there = [find("nsenter"), f"--net=/proc/{switch}/ns/net"]
        ip(f"link set {interface} netns {switch}")
        ip(f"link set {interface} master switch up", "link set switch up", there=there)
        while "state forwarding" not in ip(f"link show {interface}", there=there):
            time.sleep(0.01)

    async def _join(self):
        ip(
            f"address add {DEVICES}/24 broadcast + dev switch",
            *("link set lo up", "route add 224.0.0.0/4 dev switch"),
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


@contextmanager
def own_lan():
    """Move this thread, and all that it starts, to a new network."""
    with Path("/proc/thread-self/ns/net").open() as usual:
        try:
            os.unshare(os.CLONE_NEWNET)
        except PermissionError:
            lacking("This needs to make a network namespace")
        try:
            ip("link set lo up", _SETTING.read_text())
            with closing(Lan()) as network:
                yield network
        finally:
            os.setns(usual, os.CLONE_NEWNET)


@pytest.fixture
def lan():
    """Put the test on a network of its own."""
    with own_lan() as network:
        yield network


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
