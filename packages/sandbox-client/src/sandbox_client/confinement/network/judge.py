"""Decides where a child may go. What only a grant can allow, it asks main."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
import errno
from itertools import count
from math import inf
from pathlib import Path
from time import monotonic

from sandbox_protocol.messages.keeper_pb2 import (
    Endpoint,
    Policy,
    Question,
    Report,
    Verdict,
)
from sandbox_protocol.network import (
    Address,
    Claim,
    Zone,
    canonical,
    claim_on,
    is_for_many,
    zone_of,
)
from sandbox_protocol.network.zones import METADATA_NETWORKS

from ..caller import MustWait, error
from .arguments import Destination
from .sockets import family

_DNS = 53
# SSDP's and mDNS's.
_DISCOVERY_PORTS = (1900, 5353)
# A program that is refused a raw socket tries a datagram one at once, or never.
_FALLBACK_SECONDS = 3
# Main may have to look up a name, or be busy.
_ANSWER_SECONDS = 10
_MAX_QUESTIONS = 256
# Between two of the keeper's measurements. A scan of a home's network takes 254.
_MAX_CONTACTS = 256


@dataclass(slots=True)
class _Asked:
    id: int
    at: float
    is_allowed: bool | None = None


class Judge:
    """Knows one child's zones, and whom it has talked to."""

    def __init__(self, policy: Policy, report: Callable[[Report], None]) -> None:
        """Take the policy, and the way to main."""
        self._report = report
        self._mains_ports = policy.reserved_ports
        self._mains_addresses = set(map(canonical, policy.mains_addresses))
        is_closed = {
            Zone.MACHINE: True,
            Zone.INTERNET: policy.closes_internet,
            Zone.HOME: policy.closes_home_network,
        }
        self._closed = {zone for zone in Zone if is_closed[zone]}
        self.listening_ports: set[int] = set()
        """The TCP ports that the child has had, and so may have now."""
        self.fixed_ports: set[int] = set()
        """The UDP ports that the child has bound by their number, as a server does."""
        self._ping_due = inf
        self._ids = count()
        self._asked: dict[bytes, _Asked] = {}
        self._contacts: dict[tuple[Destination, bool, bool], Endpoint] = {}

    def require(self, to: Destination, source: int | None = None) -> None:
        """Raise unless the child may connect there, or send a datagram from a port."""
        is_datagram, is_server = source is not None, source in self.fixed_ports
        if is_datagram and (to, is_datagram, is_server) in self._contacts:
            # It was judged within the last second.
            return
        zone = self._zone(to)
        endpoint = Endpoint(
            address=str(to.address), port=to.port, zone=zone, is_datagram=is_datagram
        )
        # A container cannot tell its host's address on the home network. Main may.
        is_closed = zone in self._closed or (
            zone is Zone.HOME and to.port in self._mains_ports
        )
        is_answer = is_server and zone is Zone.MACHINE and _may_be_a_client(to)
        if is_closed and not (is_answer or _is_dns(to)):
            claim = Claim.NONE
            # Reading the kernel's table of TCP sockets takes milliseconds.
            if is_datagram or to.port in self.listening_ports:
                claim = claim_on(to.address, to.port, family(), is_datagram=is_datagram)
            endpoint.is_own = claim is Claim.SOLE
            if not endpoint.is_own:
                # No grant would suit a search or a reply.
                is_quiet = claim is Claim.BESIDE or (
                    is_datagram
                    and (source in _DISCOVERY_PORTS or is_for_many(to.address))
                )
                self.ask(Question(connect=endpoint, is_quiet=is_quiet))
        if len(self._contacts) < _MAX_CONTACTS:
            self._contacts[to, is_datagram, is_server] = endpoint

    def require_raw_ping(self) -> None:
        """Raise unless the child may open a raw ICMP socket. It asks later."""
        try:
            self.ask(Question(ping=True, is_quiet=True))
        except PermissionError:
            self._ping_due = min(self._ping_due, monotonic() + _FALLBACK_SECONDS)
            raise

    def note_datagram_ping(self) -> None:
        """Ask for no raw socket, since the child has found another way to ping."""
        self._ping_due = inf

    def is_open(self, to: Destination) -> bool:
        """Return whether an address is in a zone that is open."""
        return self._zone(to) not in self._closed

    def admits(self, peer: Destination) -> bool:
        """Return whether the child may take a connection from there."""
        return self._zone(peer) not in self._closed - {Zone.MACHINE}

    def _zone(self, place: Destination) -> Zone:
        """For a child on another machine, main's is "this machine" too."""
        if place.address in self._mains_addresses:
            return Zone.MACHINE
        return zone_of(place.address, place.scope)

    def ask(self, question: Question) -> None:
        """Raise unless main has just allowed this. Until it answers, the call waits."""
        wish = question.SerializeToString()
        if wish not in self._asked and len(self._asked) < _MAX_QUESTIONS:
            question.id = next(self._ids) % (2**32 - 1) + 1
            self._asked[wish] = _Asked(question.id, monotonic())
            self._report(Report(question=question))
        asked = self._asked.get(wish)
        if asked and asked.is_allowed is None:
            raise MustWait
        if not (asked and asked.is_allowed):
            raise error(errno.EACCES)

    @contextmanager
    def hearing(self, verdicts: Iterable[Verdict]) -> Iterator[None]:
        """Use main's answers once, so that a grant and its end both hold at once."""
        answers = {}
        for each in verdicts:
            answers[each.id] = each.is_allowed
            if not each.id:
                self._mains_addresses = set(map(canonical, each.mains_addresses))
        for asked in self._asked.values():
            is_late = monotonic() - asked.at > _ANSWER_SECONDS
            asked.is_allowed = answers.get(asked.id, False if is_late else None)
        yield
        self._asked = {k: v for k, v in self._asked.items() if v.is_allowed is None}

    def report_news(self) -> None:
        """Tell main whom the child has talked to, and whether it still cannot ping."""
        if monotonic() >= self._ping_due:
            self._ping_due = inf
            self._report(Report(question=Question(ping=True)))
        if self._contacts:
            report = Report()
            report.contacts.endpoints.extend(self._contacts.values())
            self._contacts.clear()
            self._report(report)


def _is_dns(to: Destination) -> bool:
    return to.port == _DNS and (to.address.is_loopback or to.address in _resolvers())


def _may_be_a_client(to: Destination) -> bool:
    """Return whether a port is one that the kernel gives to unbound sockets."""
    ports = Path("/proc/sys/net/ipv4/ip_local_port_range").read_text()
    first, last = map(int, ports.split())
    return first <= to.port <= last and not (
        is_for_many(to.address) or any(to.address in each for each in METADATA_NETWORKS)
    )


def _resolvers() -> set[Address]:
    """Return the machine's name servers."""
    found = set()
    with suppress(OSError):
        for line in Path("/etc/resolv.conf").read_text(errors="replace").splitlines():
            match line.split():
                case ["nameserver", address, *_]:
                    with suppress(ValueError):
                        found.add(canonical(address))
    return found
