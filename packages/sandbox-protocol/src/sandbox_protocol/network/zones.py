"""Which zone an address is in."""

from contextlib import suppress
from enum import StrEnum
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from pathlib import Path
import re
import socket
from typing import Final

from .routes import Route, interface, route_to

type Address = IPv4Address | IPv6Address


class Zone(StrEnum):
    """The parts of the network that are opened and closed as one."""

    INTERNET = "internet"
    HOME = "home_network"
    MACHINE = "this_machine"


# Its add-ons trust their neighbours.
SUPERVISORS_NETWORKS: Final = [
    *map(ip_network, ("172.30.32.0/23", "fd0c:ac1e:2100::/48"))
]
# Where a cloud hands a virtual machine its credentials.
METADATA_NETWORKS: Final = [
    ip_network(each)
    for each in (
        *("169.254.169.0/24", "169.254.170.0/24", "100.100.100.200", "168.63.129.16"),
        *("fd00:ec2::/32", "fd20:ce::254", "fe80::a9fe:a9fe"),
    )
]

_NETWORKS: Final = [
    (ip_network(network), zone)
    for zone, networks in {
        Zone.MACHINE: (
            *("0.0.0.0/8", "127.0.0.0/8", "::/127", "ff01::/16"),
            *SUPERVISORS_NETWORKS,
            *METADATA_NETWORKS,
        ),
        Zone.HOME: (
            *("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"),
            *("169.254.0.0/16", "fe80::/9", "224.0.0.0/3", "ff00::/8"),
            # Tailscale's.
            "100.64.0.0/10",
        ),
    }.items()
    for network in networks
]

# A route without a gateway that is wider than this is a tunnel's, or a modem's.
_WIDEST_LINK: Final = {4: 16, 6: 48}

# The containers behind these bridges run on this machine.
_CONTAINER_BRIDGE = re.compile(r"hassio|docker\d+|br-[0-9a-f]{12}|(cni-)?podman\d+")
# Those of Swarm, Kubernetes, libvirt, LXC and Incus.
_OTHER_BRIDGE = re.compile(r"docker_gwbridge|(cni|(vir|lxc|lxd|incus)br)\d+")
_CONTAINER_MARKS = ("/.dockerenv", "/run/.containerenv")
_NAMES_OF_THE_HOST = {"host.docker.internal", "host.containers.internal"}
# Docker and Podman give a network at least 4,094 addresses, and few homes have as many.
_CONTAINER_PREFIX = 20
_CONTAINER_POOL = ip_network("172.16.0.0/12")
_EVERYONE = ip_address("255.255.255.255")
_FAR_AWAY: Final = {4: ip_address("192.0.2.1"), 6: ip_address("2001:db8::1")}


def canonical(address: str | bytes) -> Address:
    """Return the address that the kernel takes this for. Raise ValueError if none."""
    found = ip_address(address)
    if isinstance(found, IPv6Address):
        found = found.ipv4_mapped or IPv6Address(found.packed)
    if found.is_unspecified:
        return ip_address("127.0.0.1" if found.version == 4 else "::1")
    return found


def zone_of(address: Address, scope: int = 0) -> Zone:
    """Return the zone of a canonical address. `scope` is its interface's index."""
    listed = next((zone for each, zone in _NETWORKS if address in each), None)
    if listed is Zone.MACHINE or (listed and address.is_multicast):
        return listed
    is_scoped = address.version == 6 and address.is_link_local
    if is_scoped and not scope:
        # Its socket may be bound to any interface.
        return Zone.MACHINE
    if (route := route_to(address, scope if is_scoped else 0)) is None:
        return listed or Zone.INTERNET
    is_on_link = not route.gateway and route.prefix >= _WIDEST_LINK[address.version]
    if (
        route.is_local
        or address in _named_hosts()
        or (is_on_link and _is_on_this_machine(address, route))
    ):
        return Zone.MACHINE
    return Zone.HOME if listed or is_on_link else Zone.INTERNET


def is_for_many(address: Address) -> bool:
    """Return whether an address is a multicast group's, or a network's broadcast."""
    if address.is_multicast or address == _EVERYONE:
        return True
    return bool((route := route_to(address)) and route.is_broadcast)


def is_inner_interface(index: int) -> bool:
    """Return whether an interface is on a network of which each machine has its own."""
    name, kind = interface(index)
    if kind == "veth" and _is_in_container():
        return _is_behind_a_bridge(index)
    return bool(_CONTAINER_BRIDGE.fullmatch(name) or _OTHER_BRIDGE.fullmatch(name))


def _is_on_this_machine(neighbour: Address, route: Route) -> bool:
    """Return whether a neighbour is a container here, or this container's host."""
    name, kind = interface(route.interface)
    if kind != "veth" or not _is_in_container():
        return bool(_CONTAINER_BRIDGE.fullmatch(name))
    way_out = route_to(_FAR_AWAY[neighbour.version])
    return (
        way_out is not None
        and way_out.gateway == neighbour
        and _is_behind_a_bridge(route.interface)
    )


def _is_behind_a_bridge(index: int) -> bool:
    """Return whether the gateway is a container engine's, and not the home's router."""
    way_out = route_to(_FAR_AWAY[4])
    if not (way_out and way_out.gateway and way_out.interface == index):
        return False
    link = route_to(way_out.gateway)
    is_large = link is not None and link.prefix <= _CONTAINER_PREFIX
    # A container that shares its host's network sees the engine's own bridge.
    names = (name for _, name in socket.if_nameindex())
    return (is_large or way_out.gateway in _CONTAINER_POOL) and not any(
        map(_CONTAINER_BRIDGE.fullmatch, names)
    )


@cache
def _is_in_container() -> bool:
    return any(Path(each).exists() for each in _CONTAINER_MARKS)


@cache
def _named_hosts() -> frozenset[Address]:
    """Return the addresses that a container's engine has given its host."""
    found = set()
    with suppress(OSError):
        for line in Path("/etc/hosts").read_text(errors="replace").splitlines():
            words = line.partition("#")[0].split()
            if _NAMES_OF_THE_HOST.intersection(words):
                with suppress(ValueError):
                    found.add(canonical(words[0]))
    return frozenset(found)
