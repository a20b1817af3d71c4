"""Whose socket would get what is sent to a port of this machine."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import Enum, auto
from ipaddress import IPv6Address, ip_address
from pathlib import Path
import struct
from typing import NamedTuple

from .routes import route_to
from .zones import Address

_LISTENING = "0A"


class Claim(Enum):
    """What some processes have of a port at one address."""

    NONE = auto()
    SOLE = auto()
    """They listen there, and no other does."""
    BESIDE = auto()
    """Nothing listens there, and they have that port at another address."""


class _Socket(NamedTuple):
    address: Address
    port: int
    peer_port: int
    inode: int


def socket_inodes(pids: Iterable[int]) -> set[int]:
    """Return the sockets that these processes have open. This blocks."""
    found = set()
    for pid in pids:
        with suppress(OSError):
            for each in Path(f"/proc/{pid}/fd").iterdir():
                with suppress(OSError):
                    kind, _, inode = str(each.readlink()).partition(":[")
                    if kind == "socket":
                        found.add(int(inode[:-1]))
    return found


def is_own_port(
    address: Address, port: int, pids: Iterable[int], *, is_datagram: bool = False
) -> bool:
    """Return whether only these processes listen there. This blocks."""
    return claim_on(address, port, pids, is_datagram=is_datagram) is Claim.SOLE


def claim_on(
    address: Address, port: int, pids: Iterable[int], *, is_datagram: bool
) -> Claim:
    """Return what these processes have of a port. This blocks.

    A UDP socket that is connected to a port of theirs is waiting for their answer.
    """
    if not ((route := route_to(address)) and route.is_local):
        return Claim.NONE
    sockets = list(_sockets("udp" if is_datagram else "tcp"))
    inodes = socket_inodes(pids)
    own_ports = {each.port for each in sockets if each.inode in inodes}
    there = [each for each in sockets if each.port == port and _serves(each, address)]
    if not there:
        return Claim.BESIDE if port in own_ports else Claim.NONE
    is_sole = all(each.inode in inodes or each.peer_port in own_ports for each in there)
    return Claim.SOLE if is_sole else Claim.NONE


def _serves(socket: _Socket, address: Address) -> bool:
    """Return whether a socket may be the one. One on `::` may serve IPv4 as well."""
    bound = socket.address
    return bound == address or (
        bound.is_unspecified and bound.version >= address.version
    )


def _sockets(protocol: str) -> Iterator[_Socket]:
    """Yield the machine's TCP listeners, or its UDP sockets."""
    for name in (protocol, f"{protocol}6"):
        # A kernel may be without IPv6.
        with suppress(FileNotFoundError), Path("/proc/net", name).open() as table:
            next(table)
            for line in table:
                _, local, peer, state, *rest = line.split()
                if protocol == "tcp" and state != _LISTENING:
                    # The listeners come first.
                    break
                address, _, port = local.partition(":")
                peer_port = int(peer.partition(":")[2], 16)
                yield _Socket(_address(address), int(port, 16), peer_port, int(rest[5]))


def _address(text: str) -> Address:
    """Read an address that is printed as words in the machine's byte order."""
    words = [int(text[start : start + 8], 16) for start in range(0, len(text), 8)]
    found = ip_address(struct.pack(f"{len(words)}I", *words))
    return (isinstance(found, IPv6Address) and found.ipv4_mapped) or found
