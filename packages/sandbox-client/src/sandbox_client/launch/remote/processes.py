"""Runs main's keepers on this machine, and ends them all with the link."""

import asyncio
from contextlib import ExitStack
from functools import partial
import os
from pathlib import Path
import site
import sys

import sandbox_protocol
from sandbox_protocol import limits
from sandbox_protocol.link.link import Link
from sandbox_protocol.messages.keeper_pb2 import Count
from sandbox_protocol.messages.lifecycle.external_pb2 import Measured
from sandbox_protocol.messages.remote import processes_pb2 as pb
from sandbox_protocol.processes.folders import prepare_folders
from sandbox_protocol.processes.keeper import Keeper
from sandbox_protocol.processes.template import Template

from .relay import Relay


class ProcessService:
    """Lasts as long as the client. Its template does too, for quick restarts."""

    def __init__(self, keep: Path) -> None:
        """`keep` holds the key and the group's folders."""
        self._keep = Path(os.path.realpath(keep))
        self._roots = _roots()
        self._components: list[str] = []
        self._template: Template | None = None
        self._keeping = ExitStack()
        self._relays: dict[int, Relay] = {}
        self._is_leaving = False

    async def async_serve(self, link: Link) -> None:
        """Serve main over a link, and return once that and all processes have ended."""
        channel = link.channel
        channel.on_call(pb.Prepare, self._async_prepare)
        channel.on_push(pb.Start, partial(self._start, link))
        channel.on_push(pb.Terminate, self._terminate)
        channel.on_call(pb.DumpStacks, self._async_dump_stacks)
        channel.on_call(pb.TakeSamples, self._async_take_samples)
        channel.on_call(pb.TakeCount, self._async_take_count)
        channel.on_call(pb.Weigh, self._async_weigh)
        await link.async_wait_ended()
        await self._async_all_end(None)

    async def async_stop(self) -> None:
        """Have main stop the processes in order. Insist if they linger."""
        self._is_leaving = True
        for relay in self._relays.values():
            relay.say_leaving()
        await self._async_all_end(limits.LEAVING_SECONDS)
        for relay in self._relays.values():
            relay.keeper.terminate()
        await self._async_all_end(limits.SAVING_SECONDS)
        for relay in self._relays.values():
            relay.keeper.kill()
        await self._async_all_end(limits.EXIT_SECONDS)
        if self._template:
            await self._template.async_stop()

    async def _async_all_end(self, seconds: float | None) -> None:
        if tasks := [each.task for each in self._relays.values()]:
            await asyncio.wait(tasks, timeout=seconds)

    async def _async_prepare(self, request: pb.Prepare) -> pb.Prepared:
        self._components = list(request.components)
        # Two processes must never share the folders, or a serial port.
        await self._async_all_end(None)
        keep = self._keep
        # Main has named it after its own Python.
        requirements = keep / f"{request.requirements}-{sys.implementation.cache_tag}"
        await asyncio.to_thread(
            prepare_folders, keep / request.private, keep / request.temp, requirements
        )
        return pb.Prepared(root=str(keep), requirements=str(requirements))

    async def _async_components(self) -> list[str]:
        return self._components

    def _start(self, link: Link, request: pb.Start) -> None:
        if not self._template:
            self._template = Template(self._async_components, self._roots)
            self._keeping.enter_context(self._template.in_use())
        policy = request.launch.policy
        policy.hidden, policy.hides_key = str(self._keep), True
        keeper = Keeper(self._roots, self._template)
        relay = self._relays[request.lifeline] = Relay(link, request, keeper)
        relay.task.add_done_callback(lambda _: self._relays.pop(request.lifeline))
        if self._is_leaving:
            relay.say_leaving()

    def _keeper(self, number: int) -> Keeper:
        if not (relay := self._relays.get(number)):
            raise ProcessLookupError("The process has ended")
        return relay.keeper

    def _terminate(self, request: pb.Terminate) -> None:
        if relay := self._relays.get(request.process):
            relay.keeper.terminate()

    async def _async_dump_stacks(self, request: pb.DumpStacks) -> pb.Dump:
        return pb.Dump(text=await self._keeper(request.process).async_dump_stacks())

    async def _async_take_samples(self, request: pb.TakeSamples) -> pb.Samples:
        keeper = self._keeper(request.process)
        return pb.Samples(
            samples=await keeper.async_look(of_workers=request.of_workers)
        )

    async def _async_take_count(self, request: pb.TakeCount) -> Count:
        keeper = self._keeper(request.process)
        return await keeper.async_count(with_disk=request.with_disk)

    async def _async_weigh(self, request: pb.Weigh) -> Measured:
        return await self._keeper(request.process).async_measure()


def _roots() -> list[Path]:
    """Return what holds the client and the protocol, unless they are installed."""
    packages = (Path(__file__).parents[2], Path(sandbox_protocol.__file__).parent)
    found = {each.absolute().parent for each in packages}
    return sorted(found - {*map(Path, site.getsitepackages())})
