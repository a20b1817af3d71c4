"""Copies the addresses and messages of a call out of the caller's memory."""

from collections.abc import Iterator
import ctypes
from ctypes import c_int
from dataclasses import dataclass
import errno
from ipaddress import IPv6Address
import socket
from struct import Struct
from typing import Final, Self

from sandbox_protocol.network import Address, canonical

from .. import linux
from ..caller import Call, error

INT: Final = Struct("i")
MESSAGE: Final = Struct("QI4xQQQQi4x")
_FAMILY, _PORT = Struct("H"), Struct("!H")
_BUFFER, _CONTROL = Struct("QQ"), Struct("Qii")

# The kernel's own limits. A stream takes the rest of a longer message in the next call.
_ADDRESS_BYTES, _BUFFERS, _CONTROL_BYTES = 128, 1024, 20480
_MESSAGE_BYTES = 256 * 1024

# For each family: the least size of its address, and where that has the host.
_LAYOUTS: Final[dict[int, tuple[int, slice]]] = {
    socket.AF_INET: (16, slice(4, 8)),
    socket.AF_INET6: (24, slice(8, 24)),
}
_SCOPE = slice(24, 28)
_MAPPED = bytes(10) + b"\xff\xff"

# Whatever leaves by this interface arrives on this machine, whatever its address.
LOOPBACK: Final = 1

type Control = tuple[int, int, bytes]


def read_address(call: Call, pointer: int, size: int) -> bytes:
    """Return a socket address, which is empty if the call has none."""
    if not 0 <= (size := c_int(size).value) <= _ADDRESS_BYTES:
        raise error(errno.EINVAL)
    return call.read(pointer, size) if pointer else b""


def family_of(name: bytes) -> int:
    """Return the family of a socket address."""
    if len(name) < _FAMILY.size:
        raise error(errno.EINVAL)
    return int(_FAMILY.unpack_from(name)[0])


def port_of(name: bytes) -> int:
    """Return the port of an internet address of any family."""
    if len(name) < _FAMILY.size + _PORT.size:
        raise error(errno.EINVAL)
    return int(_PORT.unpack_from(name, _FAMILY.size)[0])


def scope_of(name: bytes) -> int:
    """Return the interface that an IPv6 address names, or 0."""
    has_one = family_of(name) == socket.AF_INET6 and len(name) >= _SCOPE.stop
    return int.from_bytes(name[_SCOPE], "little") if has_one else 0


@dataclass(frozen=True, slots=True)
class Destination:
    """An internet address, and the bytes that can lead nowhere else."""

    address: Address
    port: int
    scope: int
    name: bytes

    @classmethod
    def parse(cls, name: bytes) -> Self:
        """Read a socket address. Raise the kernel's error if it is not one."""
        if (layout := _LAYOUTS.get(family_of(name))) is None:
            raise error(errno.EAFNOSUPPORT)
        least, host = layout
        if len(name) < least:
            raise error(errno.EINVAL)
        address = canonical(name[host])
        is_scoped = isinstance(address, IPv6Address) and not address.is_loopback
        # For "any address" the kernel would put in the socket's own.
        exact = bytearray(name)
        exact[host] = (_MAPPED + address.packed)[-len(name[host]) :]
        scope = scope_of(name) if is_scoped else 0
        return cls(address, port_of(name), scope, bytes(exact))


@dataclass(slots=True)
class Message:
    """What one call sends."""

    name: bytes
    data: bytes
    controls: list[Control]

    @classmethod
    def of_sendto(cls, call: Call) -> Self:
        """Copy the arguments of `sendto`."""
        _, data, size, _, name, name_size = call.arguments
        content = call.read(data, min(size, _MESSAGE_BYTES))
        return cls(read_address(call, name, name_size), content, [])

    @classmethod
    def of_header(cls, call: Call, pointer: int) -> Self:
        """Copy a `struct msghdr`, and all that it points to."""
        name, name_size, buffers, count, control, control_size, _ = MESSAGE.unpack(
            call.read(pointer, MESSAGE.size)
        )
        if count > _BUFFERS or control_size > _CONTROL_BYTES:
            raise error(errno.EMSGSIZE)
        data = bytearray()
        for each, size in _BUFFER.iter_unpack(call.read(buffers, count * _BUFFER.size)):
            data += call.read(each, min(size, _MESSAGE_BYTES - len(data)))
        return cls(
            read_address(call, name, min(name_size, _ADDRESS_BYTES)),
            bytes(data),
            list(controls_in(call.read(control, control_size))),
        )

    def send(self, descriptor: int, flags: int) -> int:
        """Send it from the keeper's memory, and return how much was taken."""
        control = b"".join(
            (_CONTROL.pack(socket.CMSG_LEN(len(value)), level, kind) + value).ljust(
                socket.CMSG_SPACE(len(value)), b"\0"
            )
            for level, kind, value in self.controls
        )
        buffer = _BUFFER.pack(_pointer(self.data), len(self.data))
        header = MESSAGE.pack(
            *(_pointer(self.name), len(self.name), _pointer(buffer), 1),
            *(_pointer(control), len(control), 0),
        )
        return linux.syscall("sendmsg", descriptor, header, flags)


def controls_in(data: bytes) -> Iterator[Control]:
    """Yield the level, the kind and the value of each control message."""
    while len(data) >= _CONTROL.size:
        size, level, kind = _CONTROL.unpack_from(data)
        if not _CONTROL.size <= size <= len(data):
            raise error(errno.EINVAL)
        yield level, kind, data[_CONTROL.size : size]
        data = data[socket.CMSG_SPACE(size - _CONTROL.size) :]


def _pointer(content: bytes) -> int:
    """Return where bytes lie, for as long as the caller keeps them."""
    pointer = ctypes.cast(ctypes.c_char_p(content), ctypes.c_void_p)
    return (pointer.value or 0) if content else 0
