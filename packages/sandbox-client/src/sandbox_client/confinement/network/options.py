"""The options of sockets and messages that could send a packet somewhere else."""

from ctypes import c_int
import errno
import socket
from socket import IPPROTO_IP, IPPROTO_IPV6, IPPROTO_RAW, IPPROTO_UDP, SOL_SOCKET
import sys
from typing import Final

from .. import users
from ..caller import Call, error
from .arguments import LOOPBACK, Control

# Source routes and headers of the caller's own making. These are Linux's numbers.
REFUSED: Final = {
    "IP_HDRINCL": (IPPROTO_IP, 3),
    "IP_OPTIONS": (IPPROTO_IP, 4),
    "IPV6_2292RTHDR": (IPPROTO_IPV6, 5),
    "IPV6_2292PKTOPTIONS": (IPPROTO_IPV6, 6),
    "IPV6_FLOWLABEL_MGR": (IPPROTO_IPV6, 32),
    "IPV6_HDRINCL": (IPPROTO_IPV6, 36),
    "IPV6_HDRINCL of a raw socket": (IPPROTO_RAW, 36),
    "IPV6_RTHDR": (IPPROTO_IPV6, 57),
}

_BY_NAME, _BY_INDEX, _UNICAST = (SOL_SOCKET, 25), (SOL_SOCKET, 62), (IPPROTO_IP, 50)
CHOOSING_AN_INTERFACE: Final = (_BY_NAME, _BY_INDEX, _UNICAST)
_NAME_BYTES, _INDEX_BYTES = 15, 4

# The control messages that a child may send, and where one has an interface's index.
_CONTROLS: Final[dict[tuple[int, int], tuple[str, int | None]]] = {
    (IPPROTO_IP, 1): ("IP_TOS", None),
    (IPPROTO_IP, 2): ("IP_TTL", None),
    (IPPROTO_IP, 8): ("IP_PKTINFO", 0),
    (IPPROTO_IPV6, 50): ("IPV6_PKTINFO", 16),
    (IPPROTO_IPV6, 52): ("IPV6_HOPLIMIT", None),
    (IPPROTO_IPV6, 62): ("IPV6_DONTFRAG", None),
    (IPPROTO_IPV6, 67): ("IPV6_TCLASS", None),
    (IPPROTO_UDP, 103): ("UDP_SEGMENT", None),
}


def choose_interface(own: socket.socket, call: Call) -> None:
    """Make a `setsockopt` of `CHOOSING_AN_INTERFACE`, unless that is loopback."""
    level, name, size = (c_int(call.arguments[each]).value for each in (1, 2, 4))
    if size < (0 if (level, name) == _BY_NAME else _INDEX_BYTES):
        raise error(errno.EINVAL)
    value = call.read(call.arguments[3], min(size, _NAME_BYTES))
    if (level, name) == _BY_NAME:
        index = _index_of(value.partition(b"\0")[0])
    else:
        value = value[:_INDEX_BYTES]
        index = int.from_bytes(value, "big" if level == IPPROTO_IP else sys.byteorder)
    if index == LOOPBACK:
        raise error(errno.EPERM)
    with users.powerless():
        own.setsockopt(level, name, value)


def _index_of(name: bytes) -> int:
    try:
        return socket.if_nametoindex(name) if name else 0  # type: ignore[arg-type]
    except OSError:
        raise error(errno.ENODEV) from None


def harmless(level: int, kind: int, value: bytes) -> Control:
    """Return a control message that leaves it to the address where a packet goes."""
    if (level, kind) not in _CONTROLS:
        raise error(errno.EPERM)
    if (start := _CONTROLS[level, kind][1]) is not None:
        end = start + _INDEX_BYTES
        if int.from_bytes(value[start:end], sys.byteorder) == LOOPBACK:
            value = value[:start] + bytes(_INDEX_BYTES) + value[end:]
    return level, kind, value
