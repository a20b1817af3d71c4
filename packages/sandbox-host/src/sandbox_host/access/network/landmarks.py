"""The places on this machine from which an integration could take over the home.

A guarded one opens only by a grant that names it plainly, and so came with a warning.

Home Assistant's port is guarded on a client's machine too. That may be main's after
all, with the client in a container.
"""

from enum import StrEnum
from ipaddress import ip_address
import re
from typing import Final

from homeassistant.core import HomeAssistant

from sandbox_protocol.network import Address, Zone
from sandbox_protocol.network.zones import METADATA_NETWORKS, SUPERVISORS_NETWORKS

from .resolver import Resolver, all_resolvers
from .targets import LOCALHOST, Location, Target, address_of


class SensitivePlace(StrEnum):
    """The values are what a user knows them by."""

    HOME_ASSISTANT = "Home Assistant itself"
    SUPERVISOR = "the Supervisor"
    METADATA = "a cloud's metadata service"
    TERMINAL = "probably a terminal"


_SUPERVISOR: Final = {ip_address("172.30.32.2"), ip_address("fd0c:ac1e:2100::2")}
_SUPERVISORS_HOST: Final = {ip_address("172.30.32.1"), ip_address("fd0c:ac1e:2100::1")}

_NAMES_OF_SUPERVISOR = ("hassio", "supervisor")
_NAMES_OF_MAIN = (LOCALHOST, "homeassistant", "homeassistant.local")
# An add-on's name begins with its repository's.
_ADD_ON_NAME = re.compile(r"(core|local|[0-9a-f]{8})[-_]([\w-]+)(\.local\.hass\.io)?")

# SSH, Docker's API, the web terminal, and the operating system's SSH.
_TERMINAL_PORTS = (22, 2375, 2376, 7681, 22222)


def is_add_on(address: Address) -> bool:
    """Return whether an address is that of a container of the Supervisor's."""
    return address not in _SUPERVISORS_HOST and any(
        address in each for each in SUPERVISORS_NETWORKS
    )


def is_add_on_name(host: str) -> bool:
    """Return whether a name has the form of an add-on's."""
    return bool(_ADD_ON_NAME.fullmatch(host))


def is_terminal(target: Target) -> bool:
    """Return whether a target, if it is on this machine, probably gives a shell."""
    add_on = _ADD_ON_NAME.fullmatch(target.host)
    return target.port in _TERMINAL_PORTS or bool(add_on and add_on[2] == "ssh")


def own_ports(hass: HomeAssistant) -> list[int]:
    """Return the ports on which Home Assistant listens."""
    return [hass.config.api.port] if hass.config.api else []


async def async_guard_at(
    resolver: Resolver, address: Address, port: int
) -> SensitivePlace | None:
    """Return the guarded place at an address, whose zone the resolver must know."""
    internal = _internal_url(resolver.hass)
    if internal and port in (*internal.ports, *own_ports(resolver.hass)):
        # A name that is slow to fail must not hold up every connection to port 80.
        for each in await resolver.async_resolve(internal.host, may_be_old=True):
            await resolver.async_zone(each)
    return _guard_at(resolver, address, port)


def guard_named(hass: HomeAssistant, target: Target) -> SensitivePlace | None:
    """Return the guarded place that a target names, whatever DNS may say later."""
    found = (_guard_named(each, target) for each in all_resolvers(hass))
    return next(filter(None, found), None)


def _guard_named(resolver: Resolver, target: Target) -> SensitivePlace | None:
    if target.port is None:
        return None
    if address := address_of(target.host):
        return _guard_at(resolver, address, target.port)
    if target.host in _NAMES_OF_SUPERVISOR:
        return SensitivePlace.SUPERVISOR
    internal = _internal_url(resolver.hass)
    is_mains = target.host in _NAMES_OF_MAIN or (
        internal and target.host == internal.host
    )
    is_own = is_mains and target.port in _ports_here(resolver)
    return SensitivePlace.HOME_ASSISTANT if is_own else None


def _guard_at(resolver: Resolver, address: Address, port: int) -> SensitivePlace | None:
    if address in _SUPERVISOR:
        return SensitivePlace.SUPERVISOR
    if any(address in each for each in METADATA_NETWORKS):
        return SensitivePlace.METADATA
    if (address, port) in resolver.doors:
        return SensitivePlace.HOME_ASSISTANT
    hass, internal = resolver.hass, _internal_url(resolver.hass)
    if resolver.known_zone(address) in (None, Zone.MACHINE):
        # An add-on has ports of its own, and 80 may be Home Assistant's too.
        is_own = port in _ports_here(resolver) and not is_add_on(address)
    else:
        # A container cannot tell its host's address on the home network otherwise.
        there = resolver.known(internal.host) if internal else ()
        is_own = port in own_ports(hass) and address in there
    return SensitivePlace.HOME_ASSISTANT if is_own else None


def _ports_here(resolver: Resolver) -> list[int]:
    """Return the ports of this machine that lead to Home Assistant, a proxy's too."""
    hass, internal = resolver.hass, _internal_url(resolver.hass)
    if internal is None:
        return own_ports(hass)
    zones = set(map(resolver.known_zone, resolver.known(internal.host)))
    is_elsewhere = zones and zones.isdisjoint((None, Zone.MACHINE))
    return [*own_ports(hass), *(() if is_elsewhere else internal.ports)]


def _internal_url(hass: HomeAssistant) -> Location | None:
    try:
        return Location.parse(hass.config.internal_url or "")
    except ValueError:
        return None
