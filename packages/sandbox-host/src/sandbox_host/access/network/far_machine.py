"""What main knows of the machine on which a remote group runs.

All of it is the agent's word. So it may close more than main would, and never decides
what is main's own.
"""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from math import isfinite
from time import time

from google.protobuf.message import Message
from homeassistant.components.http import ApiConfig
from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_connect

from sandbox_protocol import Channel, ProtocolError
from sandbox_protocol.errors import SandboxError
from sandbox_protocol.messages.remote import surroundings_pb2 as pb
from sandbox_protocol.network import Address, Zone, canonical

from ...model import limits
from .landmarks import SensitivePlace, async_guard_at
from .own_addresses import SIGNAL_OWN_ADDRESSES, OwnAddresses
from .proxies_and_indexes import targets_of
from .resolver import Resolver, resolver_of
from .targets import Location, Target


class FarMachine(Resolver):
    """Resolves as the group's child does. It lasts as long as one process."""

    def __init__(
        self, hass: HomeAssistant, channel: Channel, own: OwnAddresses, address: str
    ) -> None:
        """Take the channel to the agent, main's addresses, and the agent's."""
        super().__init__(hass)
        self.address = next(iter(_addresses([address])), None)
        """Where main sees the agent's connection come from."""
        self._turns = asyncio.Semaphore(limits.MAX_LOOK_UPS)
        self._channel = channel
        self._own = own
        self._undo: list[Callable[[], object]] = []
        self.proxies: set[Target] = set()
        self.package_sources: set[Target] = set()
        self.clock_offset = 0.0
        """By how many seconds its wall clock is ahead of main's."""

    async def async_survey(self) -> None:
        """Ask the agent for what a process must be started with."""
        found = await self._async_call(pb.Survey(), pb.Surroundings)
        self.doors = {(each, found.port) for each in _addresses(found.dialled)}
        most = limits.MAX_SURROUNDINGS
        self.proxies = targets_of(found.proxies[:most])
        self.package_sources = targets_of(found.package_sources[:most])
        await self._async_read_clock()

    @callback
    def async_follow(self, on_addresses: CALLBACK_TYPE) -> None:
        """Keep up with its clock, and call back when `mains_addresses` changes."""
        hass, others = self.hass, resolver_of(self.hass).others
        others.add(self)
        task = hass.async_create_background_task(self._async_follow(), "sandbox clock")
        self._undo += (
            task.cancel,
            lambda: others.discard(self),
            async_dispatcher_connect(hass, SIGNAL_OWN_ADDRESSES, on_addresses),
        )

    @callback
    def async_close(self) -> None:
        """Stop following."""
        while self._undo:
            self._undo.pop()()

    @property
    def mains_addresses(self) -> set[Address]:
        """Return the addresses that lead to main from there."""
        return {*self._own.now, *(e for e, _ in self.doors if not e.is_loopback)}

    def is_mains(self, address: Address) -> bool:
        """Return whether an address leads to main from there."""
        return address in self.mains_addresses

    def local_ip(self, api: ApiConfig) -> str:
        """Return Home Assistant's address. In a container, it knows an inner one."""
        if canonical(api.local_ip) in self._own.now:
            return api.local_ip
        direct = (e for e, port in self.doors if port == api.port and e.version == 4)
        return min((str(e) for e in direct if not e.is_loopback), default=api.local_ip)

    def inner_addresses(self, zones_on_main: Mapping[Address, Zone]) -> set[Address]:
        """Return those that are on main's machine, but mean something else there."""
        machine = (k for k, v in zones_on_main.items() if v is Zone.MACHINE)
        return set(machine) - self._own.now

    async def async_misleads(
        self, location: Location, on_main: Mapping[Address, Zone], is_harmless: bool
    ) -> bool:
        """Return whether main would not get where the child means it to go.

        With `is_harmless`, the child may mean Home Assistant as add-ons know it.
        """
        if not on_main:
            return bool(await self.async_resolve(location.host))
        inner = self.inner_addresses(on_main)
        if not is_harmless or any(each.is_loopback for each in inner):
            return bool(inner)
        guards = {
            await async_guard_at(resolver_of(self.hass), each, port)
            for each in inner
            for port in location.ports or (0,)
        }
        return not guards <= {SensitivePlace.HOME_ASSISTANT}

    def known_zone(self, address: Address) -> Zone | None:
        """Return the zone that an address was last seen in."""
        if self.is_mains(address):
            return Zone.MACHINE
        return super().known_zone(address)

    async def async_zone(self, address: Address) -> Zone:
        """Return the zone that an address is in now."""
        if self.is_mains(address):
            return Zone.MACHINE
        return await super().async_zone(address)

    async def async_resolve_fully(
        self, host: str, turns: asyncio.Semaphore
    ) -> dict[Address, Zone]:
        """Take turns of its own, or a silent agent would hold up other groups."""
        return await super().async_resolve_fully(host, self._turns)

    async def async_name(self, address: Address) -> None:
        """Return no name: the only ones of use are those of main's add-ons."""

    async def async_is_own_port(
        self, address: Address, port: int, *, is_datagram: bool
    ) -> bool:
        """Return whether only the sandbox listens there."""
        if address not in self._own.now:
            request = pb.Locate(
                address=str(address), port=port, is_datagram=is_datagram
            )
            with suppress(SandboxError):
                return (await self._async_call(request, pb.Place)).is_own
        return False

    async def async_serial_ports(
        self, known: pb.SerialPorts | None = None
    ) -> pb.SerialPorts:
        """Return its serial ports, but not before they differ from those `known`."""
        found = await self._async_call(pb.ListSerialPorts(known=known), pb.SerialPorts)
        if len(found.ports) > limits.MAX_SURROUNDINGS:
            raise ProtocolError("The client has listed too many serial ports")
        return found

    async def _async_ask_kernel(self, address: Address) -> Zone:
        with suppress(SandboxError, ValueError):
            request = pb.Locate(address=str(address))
            return Zone((await self._async_call(request, pb.Place)).zone)
        return Zone.MACHINE

    async def _async_ask_dns(self, name: str) -> list[str]:
        with suppress(SandboxError):
            found = await self._async_call(pb.Resolve(name=name), pb.Addresses)
            return list(map(str, _addresses(found.addresses)))
        return []

    async def _async_follow(self) -> None:
        with suppress(SandboxError):
            while True:
                await asyncio.sleep(limits.CLOCK_SECONDS)
                await self._async_read_clock()

    async def _async_read_clock(self) -> None:
        before = time()
        now = (await self._async_call(pb.ReadClock(), pb.Clock)).now
        after, error = time(), limits.CLOCK_ERROR_SECONDS
        if abs(after - before) < error and isfinite(now):
            offset = now - (before + after) / 2
            self.clock_offset = offset if abs(offset) > error else 0.0

    async def _async_call[R: Message](self, request: Message, kind: type[R]) -> R:
        """Call the agent. Whatever it does, only a `SandboxError` is raised."""
        try:
            answer = await self._channel.call(request, kind)
        except SandboxError:
            raise
        except Exception as err:
            raise ProtocolError(f"The client cannot see its machine: {err}") from err
        if answer.ByteSize() > limits.MAX_SURROUNDINGS_BYTES:
            raise ProtocolError("The client has said too much of its machine")
        return answer


def _addresses(texts: Iterable[str]) -> set[Address]:
    found: set[Address] = set()
    for each in texts:
        with suppress(ValueError):
            found.add(canonical(each))
        if len(found) == limits.MAX_SURROUNDINGS:
            break
    return found
