"""What a name stands for now, and which zone an address is in."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
import socket
import sys
from typing import Final

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.singleton import singleton

from sandbox_protocol.network import Address, Zone, canonical, zone_of

from ...model.limits import MAX_RESOLVED, RESOLVE_SECONDS, RESOLVED_SECONDS
from .targets import LOCALHOST, address_of

HAS_ZONES: Final = sys.platform == "linux"

_LOOPBACKS = frozenset(map(canonical, ("127.0.0.1", "::1")))


@dataclass(slots=True)
class _LookUp:
    began: float
    addresses: frozenset[Address]
    """The last answer, until there is a new one."""
    is_first: bool
    task: asyncio.Task[None] = field(init=False)


class Resolver:
    """Looks names up, and remembers its last answers for those who cannot wait."""

    def __init__(self, hass: HomeAssistant) -> None:
        """Start with nothing known."""
        self.hass = hass
        self.doors: set[tuple[Address, int]] = set()
        """The addresses and ports at which a client on its machine dials main."""
        self.others: set[Resolver] = set()
        """On main's, those of the machines on which remote groups run."""
        self._names: dict[str, _LookUp] = {}
        self._zones: dict[Address, tuple[Zone, float]] = {}

    def known(self, host: str) -> frozenset[Address]:
        """Return what a host stood for when it was last looked up."""
        if host not in self._names:
            return _evident(host)
        return self._names[host].addresses

    def known_zone(self, address: Address) -> Zone | None:
        """Return the zone that an address was last seen in."""
        if address.is_loopback:
            return Zone.MACHINE
        return self._zones[address][0] if address in self._zones else None

    def is_mains(self, address: Address) -> bool:
        """Return whether an address is known to be main's, seen from any machine."""
        return not address.is_loopback and self.known_zone(address) is Zone.MACHINE

    def note_zone(self, address: Address, zone: Zone) -> None:
        """Remember an address's zone."""
        _remember(self._zones, address, (zone, self.hass.loop.time()))

    async def async_resolve(
        self, host: str, *, may_be_old: bool = False
    ) -> frozenset[Address]:
        """Return a host's addresses, or its last ones if the answer is slow.

        With `may_be_old`, only the first answer is waited for.
        """
        if addresses := _evident(host):
            return addresses
        look_up = self._start(host)
        if not look_up.task.done() and (look_up.is_first or not may_be_old):
            left = look_up.began + RESOLVE_SECONDS - self.hass.loop.time()
            await asyncio.wait((look_up.task,), timeout=max(left, 0))
        return look_up.addresses

    async def async_resolve_fully(
        self, host: str, turns: asyncio.Semaphore
    ) -> dict[Address, Zone]:
        """Return a host's addresses with their zones, however long that takes."""
        if not (addresses := _evident(host)):
            await turns.acquire()
            look_up = self._start(host)
            # A caller that is cancelled keeps its turn until the thread has ended.
            look_up.task.add_done_callback(lambda _: turns.release())
            await asyncio.wait((look_up.task,))
            addresses = look_up.addresses
        # Without its interface, nothing tells whose a link-local IPv6 address is.
        telling = [e for e in addresses if e.version == 4 or not e.is_link_local]
        return {each: await self.async_zone(each) for each in telling or addresses}

    async def async_has(self, hosts: Iterable[str], address: Address) -> bool:
        """Return whether any of these hosts stands for an address."""
        hosts = set(hosts)
        if any(address in _evident(each) for each in hosts):
            return True
        names = [each for each in hosts if not _evident(each)]
        # They are looked up side by side, and the likeliest is waited for first.
        for each in names:
            self._start(each)
        for each in sorted(names, key=lambda name: address not in self.known(name)):
            if address in await self.async_resolve(each):
                return True
        return False

    async def async_zone(self, address: Address) -> Zone:
        """Return the zone that an address is in now."""
        if address.is_loopback:
            return Zone.MACHINE
        last = self._zones.get(address)
        if last and self.hass.loop.time() < last[1] + RESOLVED_SECONDS:
            return last[0]
        zone = await self._async_ask_kernel(address) if HAS_ZONES else Zone.HOME
        self.note_zone(address, zone)
        return zone

    async def async_name(self, address: Address) -> str | None:
        """Return the name that DNS gives an address, if it does so in time."""
        with suppress(OSError):
            async with asyncio.timeout(RESOLVE_SECONDS):
                place = (str(address), 0)
                return (await self.hass.loop.getnameinfo(place, socket.NI_NAMEREQD))[0]
        return None

    async def _async_ask_kernel(self, address: Address) -> Zone:
        return await self.hass.loop.run_in_executor(None, zone_of, address)

    def _start(self, name: str) -> _LookUp:
        now, last = self.hass.loop.time(), self._names.get(name)
        if last and (not last.task.done() or now < last.began + RESOLVED_SECONDS):
            return last
        look_up = _LookUp(now, self.known(name), is_first=last is None)

        async def run() -> None:
            look_up.addresses = frozenset(map(canonical, await self._async_ask(name)))

        look_up.task = self.hass.async_create_background_task(run(), "sandbox look-up")
        _remember(self._names, name, look_up)
        return look_up

    async def _async_ask(self, name: str) -> list[str]:
        hass, found = self.hass, await self._async_ask_dns(name)
        if found or not name.endswith(".local"):
            return found
        has_mdns = "zeroconf" in hass.config.components
        return await _async_ask_mdns(hass, name) if has_mdns else []

    async def _async_ask_dns(self, name: str) -> list[str]:
        loop = self.hass.loop
        with suppress(OSError, UnicodeError):
            found = await loop.getaddrinfo(name, None, type=socket.SOCK_STREAM)
            return [str(each[4][0]) for each in found]
        return []


@callback
@singleton("sandbox.resolver")
def resolver_of(hass: HomeAssistant) -> Resolver:
    """Return the resolver of main's machine."""
    return Resolver(hass)


@callback
def all_resolvers(hass: HomeAssistant) -> list[Resolver]:
    """Return that of each machine. A grant does not say where its holder runs."""
    mains = resolver_of(hass)
    return [mains, *mains.others]


async def _async_ask_mdns(hass: HomeAssistant, name: str) -> list[str]:
    """Do as Home Assistant's HTTP client does, where the C library knows no mDNS."""
    from homeassistant.components import zeroconf  # noqa: PLC0415
    from zeroconf import AddressResolver, BadTypeInNameException  # type: ignore[attr-defined]  # noqa: PLC0415

    with suppress(BadTypeInNameException):
        request = AddressResolver(f"{name}.")
        instance = await zeroconf.async_get_instance(hass)
        await request.async_request(instance, RESOLVE_SECONDS * 1000)
        return request.parsed_addresses()
    return []


def _evident(host: str) -> frozenset[Address]:
    """Return the addresses of a host that needs no looking up."""
    if host.rpartition(".")[2] == LOCALHOST:
        return _LOOPBACKS
    return frozenset(filter(None, [address_of(host)]))


def _remember[K, V](table: dict[K, V], key: K, value: V) -> None:
    table.pop(key, None)
    table[key] = value
    if len(table) > MAX_RESOLVED:
        del table[next(iter(table))]
