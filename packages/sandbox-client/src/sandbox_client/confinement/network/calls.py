"""The calls on sockets, which the keeper makes for a child with no more power."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from ctypes import c_int, create_string_buffer
import errno
import os
from pathlib import Path
import select
import socket
from struct import Struct
from time import monotonic
from typing import Final, NoReturn

from sandbox_protocol.messages.keeper_pb2 import Policy, Question
from sandbox_protocol.network import Zone, is_for_many, zone_of

from .. import linux, users
from ..caller import Call, MustWait, error
from . import arguments, options
from .arguments import INT, LOOPBACK, MESSAGE, Destination, Message
from .judge import Judge
from .sockets import BorrowedSockets, KeptSockets

NOT_TWICE: Final = ("bind", "sendto", "sendmsg", "sendmmsg", "accept", "accept4")
CALLS: Final = ("socket", "listen", "connect", "setsockopt", *NOT_TWICE)

_INTERNET = (socket.AF_INET, socket.AF_INET6)
_ICMP = (socket.IPPROTO_ICMP, socket.IPPROTO_ICMPV6)
_TYPE = 0xF
_ECHO_REQUEST: Final = {socket.AF_INET: b"\x08", socket.AF_INET6: b"\x80"}
# Programs "connect" UDP sockets to these only to learn their own address.
_PROBED_PORTS = (0, 1, 65535)
# The keeper's copy of the data is gone when the call returns.
_ZERO_COPY = 0x400_0000
_TIME = Struct("qq")


class SocketCalls:
    """Makes one child's calls."""

    def __init__(
        self, policy: Policy, judge: Judge, user: users.User | None, *, borrows: bool
    ) -> None:
        """Take the child's user, and whether the keeper can borrow its sockets."""
        self._reserved = policy.reserved_ports
        self._judge = judge
        self._user = user
        self._sockets = BorrowedSockets() if borrows else KeptSockets()

    @property
    def tidy_at(self) -> float:
        """Return when to call `tidy`."""
        return self._sockets.tidy_at

    def tidy(self) -> None:
        """Close the sockets that the child has closed."""
        with users.acting_as(self._user):
            self._sockets.tidy()

    def make(self, name: str, call: Call) -> int:
        """Make one of `CALLS`, and return or raise what the caller is to get."""
        with users.acting_as(self._user):
            if name == "socket":
                return self._socket(call)
            if name in ("bind", "connect"):
                # A port is free again, and a device may take one connection at a time.
                self._sockets.tidy()
            with self._copy(call) as own:
                return self._make_on(own, name, call)

    def _make_on(self, own: socket.socket, name: str, call: Call) -> int:
        _, second, third, fourth, _, _ = call.arguments
        match name:
            case "bind":
                self._bind(own, arguments.read_address(call, second, third))
            case "listen":
                # Without a `bind`, this is what gives it a port.
                with users.powerless():
                    linux.libc("listen", own.fileno(), c_int(second).value)
                if own.family in _INTERNET:
                    self._judge.listening_ports.add(own.getsockname()[1])
            case "connect":
                self._connect(own, call, arguments.read_address(call, second, third))
            case "setsockopt":
                options.choose_interface(own, call)
            case "accept" | "accept4":
                return self._accept(own, call, fourth if name == "accept4" else 0)
            case "sendto":
                return self._send(own, call, Message.of_sendto(call), fourth)
            case "sendmsg":
                return self._send(own, call, Message.of_header(call, second), third)
            case "sendmmsg" if c_int(third).value:
                # The caller makes another call for the rest.
                sent = self._send(own, call, Message.of_header(call, second), fourth)
                call.write(second + MESSAGE.size, INT.pack(sent))
                return 1
        return 0

    def _copy(self, call: Call) -> socket.socket:
        descriptor = self._sockets.copy(call, c_int(call.arguments[0]).value)
        try:
            return socket.socket(fileno=descriptor)
        except OSError:
            os.close(descriptor)
            raise

    def _socket(self, call: Call) -> int:
        family, flags, protocol = (c_int(each).value for each in call.arguments[:3])
        kind = flags & _TYPE
        if family == socket.AF_UNIX:
            # C libraries open a unix datagram socket only to ask the kernel about an
            # interface. Any socket will do for that, and this one reaches no other.
            family, kind, protocol = socket.AF_NETLINK, socket.SOCK_RAW, 0
        is_ping = family in _INTERNET and kind == socket.SOCK_RAW
        if is_ping:
            # Where the machine refuses, asking would be of no use.
            socket.socket(family, kind, protocol).close()
            self._judge.require_raw_ping()
        # A socket keeps the capabilities that it was opened with.
        with users.powerless(but=users.RAW_SOCKETS if is_ping else 0):
            made = socket.socket(family, kind, protocol)
        if kind == socket.SOCK_DGRAM and protocol in _ICMP:
            self._judge.note_datagram_ping()
        made.setblocking(not flags & socket.SOCK_NONBLOCK)
        return self._sockets.give(call, made, flags)

    def _bind(self, own: socket.socket, name: bytes) -> None:
        power = port = 0
        if _is_internet(own, name) and (port := arguments.port_of(name)):
            if port in self._reserved and own.type == socket.SOCK_STREAM:
                raise error(errno.EADDRINUSE)
            if port < _first_free_port() and _machine_allows(port):
                self._judge.ask(Question(listen=port))
                power = users.LOW_PORTS
        with users.powerless(but=power):
            linux.libc("bind", own.fileno(), name, len(name))
        if port and own.proto == socket.IPPROTO_UDP:
            self._judge.fixed_ports.add(port)

    def _connect(self, own: socket.socket, call: Call, name: bytes) -> None:
        if _is_internet(own, name) and arguments.family_of(name) != socket.AF_UNSPEC:
            if own.type == socket.SOCK_RAW:
                # It could then send any kind of ICMP, unseen.
                raise error(errno.EACCES)
            to = Destination.parse(name)
            name = to.name
            if own.type == socket.SOCK_STREAM:
                self._judge.require(to)
            elif not self._may_send_later(own, to):
                # This fails, as the socket is not connected, but holds for good.
                with suppress(OSError):
                    own.shutdown(socket.SHUT_WR)
        with _not_blocking(own) as blocks:
            try:
                with users.powerless():
                    linux.libc("connect", own.fileno(), name, len(name))
            except BlockingIOError as err:
                if blocks and err.errno != errno.EAGAIN:
                    _wait(own, call, socket.SO_SNDTIMEO, errno.EINPROGRESS)
                raise

    def _may_send_later(self, own: socket.socket, to: Destination) -> bool:
        """Judge the connecting of a datagram socket, which sends nothing yet.

        Programs do that to find their own address, which works with any zone closed.
        """
        if to.port in _PROBED_PORTS and own.proto == socket.IPPROTO_UDP:
            return self._judge.is_open(to)
        try:
            self._judge.require(to, own.getsockname()[1])
        except PermissionError:
            if not to.address.is_global:
                raise
            return False
        return True

    def _is_delivered(self, own: socket.socket, to: Destination) -> bool:
        """Judge a datagram. A broadcast within this machine is dropped, not refused.

        Discovery sends one on each adapter, and often gives up at the first error.
        """
        try:
            self._judge.require(to, own.getsockname()[1])
        except PermissionError:
            if is_for_many(to.address) and zone_of(to.address) is Zone.MACHINE:
                return False
            raise
        return True

    def _send(
        self, own: socket.socket, call: Call, message: Message, flags: int
    ) -> int:
        if message.name and _is_internet(own, message.name):
            to = Destination.parse(message.name)
            message.name = to.name
            if own.type == socket.SOCK_STREAM:
                self._judge.require(to)
            elif not self._is_delivered(own, to):
                return len(message.data)
        if own.type == socket.SOCK_RAW and own.family in _INTERNET:
            is_echo = message.data.startswith(_ECHO_REQUEST[own.family])
            if not is_echo or flags & socket.MSG_MORE:
                raise error(errno.EACCES)
        with ExitStack() as copies:
            message.controls = [
                self._with_own_descriptors(call, value, copies)
                if (level, kind) == (socket.SOL_SOCKET, socket.SCM_RIGHTS)
                else options.harmless(level, kind, value)
                for level, kind, value in message.controls
            ]
            how = c_int(flags).value & ~_ZERO_COPY
            try:
                with users.powerless():
                    return message.send(
                        own.fileno(), how | socket.MSG_DONTWAIT | socket.MSG_NOSIGNAL
                    )
            except BlockingIOError:
                if os.get_blocking(own.fileno()) and not how & socket.MSG_DONTWAIT:
                    _wait(own, call, socket.SO_SNDTIMEO, errno.EAGAIN)
                raise

    def _with_own_descriptors(
        self, call: Call, numbers: bytes, copies: ExitStack
    ) -> arguments.Control:
        """Return the control message that passes the caller's descriptors on."""
        if len(numbers) % INT.size:
            raise error(errno.EINVAL)
        own = b""
        for (number,) in INT.iter_unpack(numbers):
            copies.callback(os.close, descriptor := self._sockets.copy(call, number))
            own += INT.pack(descriptor)
        return socket.SOL_SOCKET, socket.SCM_RIGHTS, own

    def _accept(self, own: socket.socket, call: Call, flags: int) -> int:
        """Return the next connection that is not from a closed zone."""
        name, size = create_string_buffer(128), create_string_buffer(INT.pack(128))
        with _not_blocking(own) as blocks:
            try:
                accepted = linux.libc("accept4", own.fileno(), name, size, flags)
            except BlockingIOError:
                if blocks:
                    _wait(own, call, socket.SO_RCVTIMEO, errno.EAGAIN)
                raise
        with socket.socket(fileno=accepted) as connection:
            peer = name.raw[: INT.unpack_from(size)[0]]
            if not self._judge.admits(Destination.parse(peer)):
                if blocks:
                    _wait(own, call, socket.SO_RCVTIMEO, errno.EAGAIN)
                raise error(errno.EAGAIN)
            _, place, room, *_ = call.arguments
            if place:
                call.write(place, peer[: INT.unpack(call.read(room, INT.size))[0]])
                call.write(room, INT.pack(len(peer)))
            return self._sockets.give(
                call, socket.socket(fileno=connection.detach()), flags
            )


def _is_internet(own: socket.socket, name: bytes) -> bool:
    """Return whether an address is to be judged. Raise if none like it may be used."""
    if own.family == socket.AF_NETLINK:
        return False
    if own.family not in _INTERNET:
        # The keeper would find a unix socket in its own file system.
        raise error(errno.EACCES)
    if own.family == socket.AF_INET and arguments.family_of(name) == socket.AF_INET6:
        raise error(errno.EAFNOSUPPORT)
    if arguments.scope_of(name) == LOOPBACK:
        raise error(errno.ENETUNREACH)
    return True


def _first_free_port() -> int:
    """Return the lowest port that anyone may listen on."""
    return int(Path("/proc/sys/net/ipv4/ip_unprivileged_port_start").read_text())


def _machine_allows(port: int) -> bool:
    """Return whether the keeper itself may listen on a port, were it free."""
    with socket.socket() as trial:
        try:
            trial.bind(("127.0.0.1", port))
        except OSError as err:
            return err.errno != errno.EACCES
    return True


@contextmanager
def _not_blocking(own: socket.socket) -> Iterator[bool]:
    """Yield whether the caller expects its socket to block, which it then does not."""
    if blocks := os.get_blocking(own.fileno()):
        os.set_blocking(own.fileno(), False)
    try:
        yield blocks
    finally:
        if blocks:
            os.set_blocking(own.fileno(), True)


def _wait(own: socket.socket, call: Call, timeout: int, code: int) -> NoReturn:
    """Have a blocking call wait for its socket, as long as one of its options says."""
    seconds, micro = _TIME.unpack(
        own.getsockopt(socket.SOL_SOCKET, timeout, _TIME.size)
    )
    if 0 < seconds + micro / 1e6 < monotonic() - call.began:
        raise error(code)
    events = select.EPOLLIN if timeout == socket.SO_RCVTIMEO else select.EPOLLOUT
    raise MustWait(socket.socket(fileno=os.dup(own.fileno())), events)
