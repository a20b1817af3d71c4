"""Asks the kernel how it would reach an address."""

from collections.abc import Iterator
from ipaddress import IPv4Address, IPv6Address, ip_address
import socket
from struct import Struct
from typing import NamedTuple

_HEADER, _ROUTE, _ATTRIBUTE = Struct("IHHII"), Struct("8BI"), Struct("HH")
_LINK, _INDEX = Struct("BxHiII"), Struct("I")
_NEW_LINK, _GET_LINK, _NEW_ROUTE, _GET_ROUTE = 16, 18, 24, 26
_REQUEST = 1
# Answer with the route that matches, and so with the size of its network.
_MATCHING_ROUTE = 0x2000
_DESTINATION, _INTERFACE, _GATEWAY = 1, 4, 5
_NAME, _LINK_INFO, _KIND = 3, 18, 1
_LOCAL, _BROADCAST, _ANYCAST = 2, 3, 4
_ANSWER_BYTES = 16384


class Route(NamedTuple):
    """The route that leads to an address."""

    is_local: bool
    """Whether the address is this machine's."""
    is_broadcast: bool
    prefix: int
    gateway: IPv4Address | IPv6Address | None
    interface: int


class Interface(NamedTuple):
    """A network interface."""

    name: str
    kind: str
    """Such as `bridge` or `veth`. Real hardware has none."""


def route_to(address: IPv4Address | IPv6Address, scope: int = 0) -> Route | None:
    """Return the route to an address, if there is one."""
    family = socket.AF_INET if address.version == 4 else socket.AF_INET6
    request = _ROUTE.pack(family, address.max_prefixlen, *[0] * 6, _MATCHING_ROUTE)
    request += _attribute(_DESTINATION, address.packed)
    if scope:
        request += _attribute(_INTERFACE, _INDEX.pack(scope))
    if (answer := _ask(_GET_ROUTE, request, _NEW_ROUTE)) is None:
        return None
    _, prefix, *_, kind, _ = _ROUTE.unpack_from(answer)
    found = dict(_attributes(answer[_ROUTE.size :]))
    return Route(
        kind in (_LOCAL, _ANYCAST),
        kind == _BROADCAST,
        prefix,
        ip_address(found[_GATEWAY]) if _GATEWAY in found else None,
        _INDEX.unpack(found[_INTERFACE])[0] if _INTERFACE in found else 0,
    )


def interface(index: int) -> Interface:
    """Return an interface. One that is not there has no name."""
    if not (answer := _ask(_GET_LINK, _LINK.pack(0, 0, index, 0, 0), _NEW_LINK)):
        return Interface("", "")
    found = dict(_attributes(answer[_LINK.size :]))
    kind = dict(_attributes(found.get(_LINK_INFO, b""))).get(_KIND, b"")
    return Interface(*(e.rstrip(b"\0").decode("latin-1") for e in (found[_NAME], kind)))


def _ask(kind: int, request: bytes, expected: int) -> bytes | None:
    """Return the kernel's answer, or None if that is an error."""
    header = _HEADER.pack(_HEADER.size + len(request), kind, _REQUEST, 0, 0)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW) as kernel:
        kernel.send(header + request)
        answer = kernel.recv(_ANSWER_BYTES)
    size, kind, *_ = _HEADER.unpack_from(answer)
    return answer[_HEADER.size : size] if kind == expected else None


def _attribute(kind: int, value: bytes) -> bytes:
    return _ATTRIBUTE.pack(_ATTRIBUTE.size + len(value), kind) + value


def _attributes(data: bytes) -> Iterator[tuple[int, bytes]]:
    while len(data) >= _ATTRIBUTE.size:
        size, kind = _ATTRIBUTE.unpack_from(data)
        yield kind & 0x3FFF, data[_ATTRIBUTE.size : size]
        data = data[(size + 3) & ~3 :]
