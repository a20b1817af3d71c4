"""Main's side of pairing and real agents, in one process and without any sandbox."""

import asyncio
from contextlib import ExitStack, asynccontextmanager, suppress

from aiohttp import web
from homeassistant.core import HomeAssistant

from sandbox_client.launch.remote.agent import Agent
from sandbox_client.launch.remote.dialing import address_of
from sandbox_client.launch.remote.keys import Keys
from sandbox_host.model.settings import Settings
from sandbox_host.supervision.remote.machines import Machines
from sandbox_host.supervision.remote.view import LinkView
from sandbox_protocol.link.codes import key_in
from sandbox_protocol.messages.streams_pb2 import Chunk, Read
from sandbox_testing import eventually
from sandbox_testing._process import reserve_port


class Client:
    """An agent with one service, which notes what happens to it."""

    def __init__(self, url, keep, name, code):
        keep.mkdir(exist_ok=True)
        self.keep, self.deeds, self._stop = keep, [], asyncio.Event()
        keys = Keys(keep, code and key_in(code))
        self.agent = Agent(name, address_of(url), keep, keys, lambda group: [self])
        self.task = asyncio.create_task(self.agent.async_run(self._stop))

    async def async_serve(self, link):
        async def on_read(_):
            return Chunk(data=self.keep.name.encode())

        link.channel.on_call(Read, on_read)
        self.deeds.append("serves")
        self.deeds.append(str(await link.async_wait_ended()))

    async def async_stop(self):
        self.deeds.append("stops")

    async def says(self, words):
        await eventually(lambda: words in self.agent.state())

    async def connected(self):
        await eventually(lambda: self.agent.state() == "connected")
        return self

    async def stop(self):
        self._stop.set()
        await self.task


class Doorstep:
    """A web server that has nothing but the view, on a port that a restart keeps."""

    def __init__(self, directory):
        self.directory, self.config_dir = directory, directory / "config"
        self._ending = ExitStack()
        self.port, self.yaml = self._ending.enter_context(reserve_port(0)), {}
        self.pauses, self.clients, self.transports = [], [], []
        self.may_pause = asyncio.Event()
        self.may_pause.set()
        self.hass = HomeAssistant(str(self.config_dir))

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    async def start(self):
        @web.middleware
        async def note(request, handler):
            self.transports.append(request.transport)
            return await handler(request)

        self.settings = Settings(self.yaml)
        self.machines = Machines(
            self.hass, self.settings, self.config_dir, self._paused
        )
        await self.machines.async_load()
        app = web.Application(middlewares=[note])
        self.view = LinkView(self.hass, self.machines)
        self.view.register(self.hass, app, app.router)
        self.runner = web.AppRunner(app, handler_cancellation=True)
        await self.runner.setup()
        await web.TCPSite(self.runner, "127.0.0.1", self.port).start()

    @asynccontextmanager
    async def _paused(self, group, why):
        self.pauses.append(group)
        await self.may_pause.wait()
        yield

    async def stop(self):
        await self.runner.cleanup()
        self.machines.async_stop()
        await self.view.async_wait_closed()
        await self.hass.async_block_till_done()

    async def close(self):
        for client in self.clients:
            with suppress(Exception):
                await client.stop()
        await self.stop()
        await self.hass.async_stop(force=True)
        self._ending.close()

    def cut(self):
        while self.transports:
            self.transports.pop().abort()

    def code(self, group="shed"):
        return self.machines.async_new_code(group).text

    def client(self, code=None, *, name="shed", keep="first", url=None):
        self.clients.append(Client(url or self.url, self.directory / keep, name, code))
        return self.clients[-1]

    async def ask(self, group="shed"):
        """Return the folder of the client that main reaches for a group."""
        await eventually(lambda: self.machines.get(group))
        async with asyncio.timeout(30):
            link = await self.machines.get(group).async_link()
            return (await link.channel.call(Read(), Chunk)).data.decode()
