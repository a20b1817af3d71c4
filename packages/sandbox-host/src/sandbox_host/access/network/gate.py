"""Decides where one group may go, and where main may go for it."""

import asyncio
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Protocol

from homeassistant.components.http import ApiConfig
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.typing import ConfigType

from sandbox_protocol import Channel
from sandbox_protocol.messages.keeper_pb2 import Endpoint, Question
from sandbox_protocol.network import Address, Zone, is_own_port
from sandbox_protocol.tables.grants import Facility, Kind

from ...model.limits import MAX_LOOK_UPS
from ...model.settings import GroupSettings
from ..grants.store import DATA_GRANTS
from .asking import ConnectionAsker, Refusal
from .contacts import Contacts
from .far_machine import FarMachine
from .fields import targets_in
from .given_addresses import DATA_GIVEN
from .landmarks import (
    SensitivePlace,
    async_guard_at,
    guard_named,
    is_add_on_name,
    is_terminal,
)
from .own_addresses import async_own_addresses
from .proxies_and_indexes import async_answer_installer
from .resolver import HAS_ZONES, Resolver, resolver_of
from .rules import ANY_HOST, FIRST_FREE_PORT
from .targets import LOCALHOST, Location, Target

_MAIN = SensitivePlace.HOME_ASSISTANT
_CLOSED = {
    Zone.MACHINE: "on this machine, without permission",
    Zone.HOME: "on the home network, which is closed to it",
    Zone.INTERNET: "on the internet, which is closed to it",
}


class Group(Protocol):
    """What a gate needs to know of its group."""

    @property
    def own(self) -> GroupSettings:
        """Return its settings."""

    @property
    def yaml(self) -> Mapping[str, ConfigType]:
        """Return the integrations that have needed it, each with its own YAML."""

    @property
    def is_remote(self) -> bool:
        """Return whether it runs on another machine."""

    def workers(self) -> list[int]:
        """Return the processes that run them. This blocks."""


class NetworkGate:
    """Answers from the records as they are now, so a change needs no restart."""

    def __init__(self, hass: HomeAssistant, group: Group) -> None:
        """Start with nothing asked."""
        self._hass = hass
        self._group = group
        self._mains = resolver_of(hass)
        self._asker = ConnectionAsker(hass, self._members, lambda: self._resolver)
        self._in_yaml: dict[str, tuple[ConfigType, set[Target]]] = {}
        self._turns = asyncio.Semaphore(MAX_LOOK_UPS)
        self.contacts = Contacts()
        self.proxies: Collection[Target] = ()
        """Those in the child's environment, which lead to the internet."""
        self.far: FarMachine | None = None
        """The other machine, while the group has a process on one."""
        self.on_mains_addresses: Callable[[list[str]], None] = lambda addresses: None
        self.opens_modbus_lines = False
        """Whether that process gets the serial ports, for Modbus links of its own."""

    @property
    def _resolver(self) -> Resolver:
        """Return that of the machine on which the child runs."""
        return self.far or self._mains

    async def async_arrive(self, channel: Channel, address: str) -> None:
        """Get ready for a process on the machine of the agent at an address."""
        own = await async_own_addresses(self._hass)
        far = FarMachine(self._hass, channel, own, address)
        await far.async_survey()
        self.async_leave()
        self.far, self.proxies = far, far.proxies
        self.opens_modbus_lines = self.may_open_modbus_lines
        far.async_follow(
            callback(lambda: self.on_mains_addresses(self.mains_addresses))
        )
        for domain in self._group.yaml:
            self._hass.data[DATA_GIVEN].async_settle(domain)

    @callback
    def async_leave(self) -> None:
        """Note that the process has ended."""
        if self.far:
            self.far.async_close()
        self.far, self.on_mains_addresses = None, lambda addresses: None

    @property
    def may_open_modbus_lines(self) -> bool:
        """Return what `opens_modbus_lines` would be for a new process."""
        return Facility.MODBUS_SERIAL in self._granted(Kind.USE)

    @property
    def mains_addresses(self) -> list[str]:
        """Return what a keeper on another machine has to close besides its own."""
        return sorted(map(str, self.far.mains_addresses)) if self.far else []

    def local_ip(self, api: ApiConfig) -> str:
        """Return the address that the child is to know Home Assistant by."""
        return self.far.local_ip(api) if self.far else api.local_ip

    async def async_answer_installer(self, question: Question) -> bool:
        """Return whether the keeper of an installer on the other machine may go on."""
        far = self.far
        return far is not None and await async_answer_installer(
            self._hass, far.package_sources, question, far
        )

    def _members(self) -> dict[str, set[Target]]:
        """Return the group's integrations, each with what its YAML names."""
        known, self._in_yaml = self._in_yaml, {}
        for domain, config in self._group.yaml.items():
            read = known.get(domain)
            is_current = read is not None and read[0] is config
            self._in_yaml[domain] = (
                read
                if read and is_current
                else (config, targets_in(config, [LOCALHOST]))
            )
        return {domain: targets for domain, (_, targets) in self._in_yaml.items()}

    def in_yaml(self, domain: str) -> set[Target]:
        """Return the hosts that an integration's YAML names with a port."""
        return {each for each in self._members().get(domain, ()) if each.port}

    async def async_admit(self, domain: str) -> None:
        """Get ready for an integration, before any child of the group hosts it."""
        given, group = self._hass.data[DATA_GIVEN], self._group
        given.resolvers[domain] = lambda: self.far if group.is_remote else self._mains
        await given.async_admit(domain, self._members()[domain])

    def is_open(self, zone: Zone) -> bool:
        """Return whether the group may go anywhere in a zone."""
        own = self._group.own
        switches = {Zone.INTERNET: own.internet, Zone.HOME: own.home_network}
        return own.network and switches.get(zone, False)

    async def async_answer(self, question: Question) -> bool:
        """Return whether the keeper may allow a call. If not, ask the user."""
        match question.WhichOneof("wish"):
            case "connect":
                return await self._async_answer_connect(question)
            case "listen":
                if not 0 < question.listen < FIRST_FREE_PORT:
                    return False
                kind, value = Kind.LISTEN_PORT, str(question.listen)
            case _:
                kind, value = Kind.PING, ANY_HOST
        is_allowed = value in self._granted(kind)
        if not (is_allowed or question.is_quiet):
            self._asker.ask_for(kind, value)
        return is_allowed

    def note_contacts(self, endpoints: Iterable[Endpoint]) -> None:
        """Take a keeper's report of whom its child has talked to."""
        for each in endpoints:
            address, port, _ = Refusal.of(each)
            self.contacts.note([each])
            if each.is_own:
                self._asker.forget_own(address, port)

    async def _async_answer_connect(self, question: Question) -> bool:
        wish = Refusal.of(question.connect)
        self._resolver.note_zone(wish.address, wish.zone)
        # It has been granted its ICMP socket, and a ping opens no service.
        is_harmless = not wish.port and wish.zone is Zone.MACHINE
        if is_harmless or await self._async_allows(self._resolver, *wish):
            self._asker.forget(wish)
            return True
        if wish.port and not question.is_quiet:
            await self._asker.async_ask(wish)
        return False

    async def async_fault(
        self, domain: str, url: str, *, is_harmless_on_main: bool = False
    ) -> str | None:
        """Return why main may not open a URL for an integration, and ask the user.

        The words hold none of the URL's secrets. With `is_harmless_on_main`, it may
        lead to Home Assistant itself.
        """
        if not self._group.own.network:
            return "without network"
        try:
            location = Location.parse(url)
        except ValueError:
            return "with an unclear host or port"
        if not HAS_ZONES:
            return None
        zones = await self._mains.async_resolve_fully(location.host, self._turns)
        if self._group.is_remote:
            far = self.far
            if not far or await far.async_misleads(
                location, zones, is_harmless_on_main
            ):
                return "at an address that means another machine to Home Assistant"
            zones = {k: await self._async_stricter(k, v) for k, v in zones.items()}
        if not zones:
            return self._fault_of_unknown(location)
        for port in location.ports or (0,):
            refused = [
                Refusal(address, port, zone)
                for address, zone in zones.items()
                if not await self._async_allows(self._mains, address, port, zone)
            ]
            if not refused or await self._async_is_own(
                location, refused, is_harmless_on_main
            ):
                continue
            for each in refused if port else ():
                await self._asker.async_ask(each, domain)
            return _CLOSED[refused[0].zone]
        return None

    async def _async_stricter(self, address: Address, on_main: Zone) -> Zone:
        """Return an address's zone on either machine, whichever is more closed."""
        zones = (on_main, await self._resolver.async_zone(address))
        return min(zones, key=lambda e: (e is not Zone.MACHINE, self.is_open(e)))

    def _fault_of_unknown(self, location: Location) -> str | None:
        """Judge a name that does not resolve now, but may when it is opened."""
        named, is_local = self._targets(Kind.CONNECT), is_add_on_name(location.host)
        is_named = all(
            any(
                each.host == location.host and each.has_port(port)
                for each in (named | self._local(port) if is_local else named)
            )
            for port in location.ports or (0,)
        )
        is_all_open = self.is_open(Zone.INTERNET) and self.is_open(Zone.HOME)
        if is_named or (is_all_open and not is_local):
            return None
        return "at a host that cannot be found"

    async def _async_is_own(
        self, location: Location, refused: list[Refusal], is_harmless_on_main: bool
    ) -> bool:
        """Return whether these all lead to the child itself, directly or by main."""
        if any(each.zone is not Zone.MACHINE for each in refused):
            return False
        guards = {await async_guard_at(self._mains, e.address, e.port) for e in refused}
        if guards != {None}:
            return is_harmless_on_main and guards == {_MAIN}
        is_datagram = location.scheme in ("rtp", "srt", "udp")
        if far := self.far:
            for address, port, _ in refused:
                # An agent could call any device its own, to open a closed zone.
                is_open = self.is_open(await self._mains.async_zone(address))
                if not (
                    (is_open or address == far.address)
                    and await far.async_is_own_port(
                        address, port, is_datagram=is_datagram
                    )
                ):
                    return False
            return True

        def is_listening() -> bool:
            pids = self._group.workers()
            found = (
                is_own_port(each.address, each.port, pids, is_datagram=is_datagram)
                for each in refused
            )
            # A server for `localhost` often listens on only one of its addresses.
            return any(found) if location.host == LOCALHOST else all(found)

        return await self._hass.async_add_executor_job(is_listening)

    async def _async_allows(
        self, resolver: Resolver, address: Address, port: int, zone: Zone
    ) -> bool:
        """Return whether the group may go somewhere. Port 0 is any, as for a ping.

        `resolver` is that of the machine which would make the connection.
        """
        hass, granted = self._hass, self._targets(Kind.CONNECT)
        if guard := await async_guard_at(resolver, address, port):
            is_mains = guard is _MAIN
            if is_mains and Facility.WEB_SERVER in self._granted(Kind.USE):
                return True
            plain = (e.host for e in granted if e.port == port and guard_named(hass, e))
            return await resolver.async_has(plain, address)
        if self.is_open(zone):
            return True
        if zone is Zone.MACHINE:
            granted |= self._local(port)
        if self.is_open(Zone.INTERNET):
            granted.update(self.proxies)
        hosts = (each.host for each in granted if not port or each.has_port(port))
        if not await resolver.async_has(hosts, address):
            return False
        for domain in self._group.yaml:
            hass.data[DATA_GIVEN].async_settle(domain)
        return True

    def _local(self, port: int) -> set[Target]:
        """Return what is open only for as long as it is on this machine.

        A wildcard is left out if this port of its host is a terminal's.
        """
        members = self._members()
        targets = {
            *self._targets(Kind.CONNECT_LOCAL),
            *self._hass.data[DATA_GIVEN].of(members),
            *(each for targets in members.values() for each in targets if each.port),
        }
        return {e for e in targets if e.port or not is_terminal(Target(e.host, port))}

    def _granted(self, kind: Kind) -> frozenset[str]:
        return self._hass.data[DATA_GRANTS].values(self._group.yaml, kind)

    def _targets(self, kind: Kind) -> set[Target]:
        return set(map(Target.parse, self._granted(kind)))
