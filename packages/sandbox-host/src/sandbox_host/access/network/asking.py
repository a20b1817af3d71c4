"""Puts a group's refused connections to the user.

The keeper knows only a process and an address. Which integration it was, and by what
name it knows the address, is main's best guess.
"""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import NamedTuple, Self

from homeassistant.config_entries import ConfigEntryState
from homeassistant.core import HomeAssistant
from homeassistant.loader import IntegrationNotLoaded, async_get_loaded_integration

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.keeper_pb2 import Endpoint
from sandbox_protocol.network import Address, Zone, canonical
from sandbox_protocol.tables.grants import Kind

from ...model.limits import (
    MAX_ASKS_PER_HOST,
    MAX_ASKS_PER_ZONE,
    MAX_NAMES_TRIED,
    MAX_SECOND_LOOKS,
)
from ..grants.asks import DATA_ASKS
from .dialogs import FlowAddresses
from .fields import held_by
from .given_addresses import DATA_GIVEN
from .landmarks import async_guard_at, is_add_on
from .resolver import Resolver
from .targets import Target, address_of, host_of

# An entry in one of these has just tried something, the likelier the later.
_TRYING = (
    ConfigEntryState.SETUP_ERROR,
    ConfigEntryState.SETUP_RETRY,
    ConfigEntryState.SETUP_IN_PROGRESS,
)


class Refusal(NamedTuple):
    """A connection that was not allowed."""

    address: Address
    port: int
    zone: Zone

    @classmethod
    def of(cls, endpoint: Endpoint) -> Self:
        """Return what a keeper has named. One on another machine may say anything."""
        with suppress(ValueError):
            if endpoint.port < 2**16 and "%" not in endpoint.address:
                address = canonical(endpoint.address)
                return cls(address, endpoint.port, Zone(endpoint.zone))
        raise ProtocolError("A keeper has named no address")


class ConnectionAsker:
    """Asks for a few things in each run, however many a child tries."""

    def __init__(
        self,
        hass: HomeAssistant,
        members: Callable[[], Mapping[str, Collection[Target]]],
        resolver: Callable[[], Resolver],
    ) -> None:
        """Take what gives the members with their YAML's targets, and their resolver."""
        self._resolver = resolver
        self._hass = hass
        self._members = members
        self._asked: dict[Refusal, tuple[str, Target] | None] = {}
        self._others: dict[tuple[Kind, str], str] = {}
        self._second_looks = Counter[FlowAddresses]()

    def ask_for(self, kind: Kind, value: str) -> None:
        """Ask for a grant that names no host."""
        key, members = (kind, value), self._suspects()
        count = sum(each is kind for each, _ in self._others)
        if key not in self._others and count < MAX_ASKS_PER_HOST and members:
            hint = "ping icmplib" if kind is Kind.PING else ""
            domain = self._likeliest(members, hint)
            if self._hass.data[DATA_GIVEN].is_in_use(domain):
                self._others[key] = domain
        if key in self._others:
            self._hass.data[DATA_ASKS].async_add(self._others[key], kind, value)

    async def async_ask(self, refusal: Refusal, domain: str | None = None) -> None:
        """Ask for a connection, for this integration or else the likeliest."""
        is_new = refusal not in self._asked and self._has_room(refusal)
        if is_new:
            self._asked[refusal] = None
        if is_new or self._takes_second_look():
            try:
                found = await self._async_identify(refusal, domain)
            finally:
                # If this is cut short, the next refusal asks.
                if is_new:
                    self._asked.pop(refusal, None)
            if not (found and self._hass.data[DATA_GIVEN].is_in_use(found[0])):
                return
            dialogs = [each for each in self._listening() if each.domain == found[0]]
            for dialog in dialogs:
                dialog.note_refusal(found[1], is_local=refusal.zone is Zone.MACHINE)
            if is_new or dialogs:
                self._asked[refusal] = found
        if asked := self._asked.get(refusal):
            self._hass.data[DATA_ASKS].async_add(asked[0], Kind.CONNECT, str(asked[1]))

    def forget(self, refusal: Refusal) -> None:
        """Take back the ask for what is now allowed."""
        if asked := self._asked.pop(refusal, None):
            self._hass.data[DATA_ASKS].async_drop(asked[0], Kind.CONNECT, str(asked[1]))

    def forget_own(self, address: Address, port: int) -> None:
        """Take back the asks for a port that has turned out to be the child's own."""
        for each in list(self._asked):
            if each.port == port and (
                each.address == address or each.address.is_loopback
            ):
                self.forget(each)

    def _suspects(self) -> dict[str, Collection[Target]]:
        """Return the members that are in use, or are looking at a discovery."""
        given = self._hass.data[DATA_GIVEN]
        probing = {each.domain for each in given.dialogs if each.probed is not None}
        members = self._members().items()
        return {k: v for k, v in members if k in probing or given.is_in_use(k)}

    def _has_room(self, refusal: Refusal) -> bool:
        near = [each.address for each in self._asked if each.zone is refusal.zone]
        return (
            len(near) < MAX_ASKS_PER_ZONE
            and near.count(refusal.address) < MAX_ASKS_PER_HOST
        )

    def _listening(self) -> list[FlowAddresses]:
        members, dialogs = self._members(), self._hass.data[DATA_GIVEN].dialogs
        return [e for e in dialogs if e.is_listening and e.domain in members]

    def _takes_second_look(self) -> bool:
        """Return whether a user waits in a dialog, who is told even of a repeat."""
        looks = self._second_looks
        self._second_looks = Counter({e: looks[e] + 1 for e in self._listening()})
        return any(each <= MAX_SECOND_LOOKS for each in self._second_looks.values())

    async def _async_identify(
        self, refusal: Refusal, domain: str | None
    ) -> tuple[str, Target] | None:
        """Return who has tried an address, and what to ask for."""
        address, port, _ = refusal
        hass, resolver = self._hass, self._resolver()
        members = {k: v for k, v in self._suspects().items() if domain in (None, k)}
        if not members:
            return None
        # In order: a form's hosts, those held with this port, discovered ones, others.
        named = [
            (rank, member, target.host)
            for member, in_yaml in members.items()
            for target in {*in_yaml, *held_by(hass, member)}
            for rank in [1 if target.has_port(port) else 3]
        ]
        named += [(0, e.domain, h) for e in self._listening() for h in e.reader.hosts]
        dialogs = hass.data[DATA_GIVEN].dialogs
        named += [(2, e.domain, host) for e in dialogs for host in e.probed or ()]
        literal = str(address)
        named = sorted(
            each
            for each in set(named)
            if each[1] in members and (each[2] == literal or not address_of(each[2]))
        )
        names = [host for _, _, host in named if host != literal][:MAX_NAMES_TRIED]
        await resolver.async_has(names, address)
        matches = [each for each in named if address in resolver.known(each[2])]
        host = matches[0][2] if matches else await self._async_add_on_name(address)
        if matches:
            owners = {member for rank, member, _ in matches if rank == matches[0][0]}
            # Sharing a host, which may be `localhost`, says less than trying just now.
            busy = [each for each in members if self._activity(each) > (False, 0)]
            if matches[0][0] > 2 and busy:
                owners = owners.intersection(busy) or set(busy)
            members = {k: v for k, v in members.items() if k in owners}
        # A name of the child's choosing must not pass a guarded place off as harmless.
        if await async_guard_at(resolver, address, port):
            host = literal
        hint = f"{host} hassio" if is_add_on(address) else ""
        return self._likeliest(members, hint), Target(host, port)

    async def _async_add_on_name(self, address: Address) -> str:
        """Return an add-on's name, which outlasts its address, or else the address."""
        resolver = self._resolver()
        if is_add_on(address) and (name := await resolver.async_name(address)):
            with suppress(ValueError):
                host = host_of(name).removesuffix(".local.hass.io")
                if await resolver.async_has([host], address):
                    return host
        return str(address)

    def _likeliest(self, members: Collection[str], hint: str) -> str:
        """Return the integration that fits some words, is at work, or came last."""
        hint = hint.replace("-", "_")

        def fit(domain: str) -> int:
            uses: list[str] = []
            with suppress(IntegrationNotLoaded):
                found = async_get_loaded_integration(self._hass, domain)
                uses = [*found.dependencies, *found.after_dependencies]
                uses += (each.partition("=")[0] for each in found.requirements)
            return 2 * (domain in hint) + any(each in hint.split() for each in uses)

        return max(reversed(list(members)), key=lambda e: (fit(e), self._activity(e)))

    def _activity(self, domain: str) -> tuple[bool, int]:
        states = [
            each.state for each in self._hass.config_entries.async_entries(domain)
        ]
        trying = (_TRYING.index(each) + 1 for each in states if each in _TRYING)
        is_in_dialog = any(each.domain == domain for each in self._listening())
        return is_in_dialog, max(trying, default=0)
