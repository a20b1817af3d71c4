"""What a child does with its sockets, for `test_zones.py`. All hosts are the test's."""

import asyncio
from contextlib import suppress
import ctypes
import errno
import os
import resource
import socket
import struct
import threading

libc = ctypes.CDLL(None, use_errno=True)
held = {}
BIND_TO_INDEX, UNICAST_INTERFACE = 62, 50


def new(host, kind=socket.SOCK_STREAM, protocol=0):
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    return socket.socket(family, kind, protocol)


def name(host, port):
    host, _, interface = host.partition("%")
    return (
        (host, port, 0, socket.if_nametoindex(interface)) if interface else (host, port)
    )


def packed(host, port):
    return struct.pack("=H2s4s8x", 2, port.to_bytes(2), socket.inet_aton(host))


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "refused")
    return result


def tcp(host, port, timeout=None):
    with new(host) as own:
        own.settimeout(timeout)
        own.connect(name(host, port))


def tcp_in_a_loop(host, port):
    async def connect():
        with new(host) as own:
            own.setblocking(False)
            await asyncio.get_running_loop().sock_connect(own, name(host, port))

    asyncio.run(connect())


def fast_open(host, port):
    with new(host) as own:
        own.sendto(b"hello", socket.MSG_FASTOPEN, name(host, port))


def udp(host, port):
    with new(host, socket.SOCK_DGRAM) as own:
        own.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        own.sendto(b"hello", name(host, port))


def udp_message(host, port):
    with new(host, socket.SOCK_DGRAM) as own:
        assert own.sendmsg([b"hel", b"lo"], [], 0, name(host, port)) == 5


def udp_connected(host, port):
    with new(host, socket.SOCK_DGRAM) as own:
        own.connect(name(host, port))
        os.write(own.fileno(), b"hello")


def header(address, data):
    buffer = ctypes.create_string_buffer(
        struct.pack("QQ", ctypes.addressof(data), len(data))
    )
    held["buffer"] = buffer
    pointers = ctypes.addressof(address), 16, ctypes.addressof(buffer), 1
    return ctypes.create_string_buffer(struct.pack("QI4xQQ32x", *pointers))


def udp_messages(host, port):
    address = ctypes.create_string_buffer(packed(host, port))
    data = ctypes.create_string_buffer(b"hello", 5)
    with new(host, socket.SOCK_DGRAM) as own:
        messages = header(address, data)
        assert checked(libc.sendmmsg(own.fileno(), messages, 1, 0)) == 1
        assert struct.unpack_from("i", messages, 56) == (5,)


def udp_without_family(host, port):
    with new(host, socket.SOCK_DGRAM) as own:
        address = b"\0\0" + packed(host, port)[2:]
        checked(libc.sendto(own.fileno(), b"hello", 5, 0, address, 16))


def udp_on_the_last_descriptor(host, port):
    """The filter lets `sendmsg` through on one, for handing the listener over."""
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit + 1, limit + 1))
    with new(host, socket.SOCK_DGRAM) as own:
        for number in (limit, limit - 1):
            with suppress(OSError):
                os.dup2(own.fileno(), number)
                break
        with socket.socket(fileno=number) as last:
            last.sendmsg([b"hello"], [], 0, (host, port))


def udp_by_loopback(host, port):
    """Linux delivers whatever leaves by the loopback interface to this machine."""
    for level, option, value in (
        (socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo"),
        (socket.SOL_SOCKET, BIND_TO_INDEX, 1),
        (socket.IPPROTO_IP, UNICAST_INTERFACE, (1).to_bytes(4)),
    ):
        with suppress(OSError), new(host, socket.SOCK_DGRAM) as own:
            own.connect((host, port))
            own.setsockopt(level, option, value)
            own.send(b"hello")
    with suppress(OSError), new(host, socket.SOCK_DGRAM) as own:
        way = socket.IPPROTO_IP, socket.IP_PKTINFO, struct.pack("i8x", 1)
        own.sendmsg([b"hello"], [way], 0, (host, port))


def udp_by(interface, host, port):
    with new(host, socket.SOCK_DGRAM) as own:
        own.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, interface.encode())
        own.sendto(b"hello", (host, port))


def route_through(host):
    with new(host, socket.SOCK_DGRAM) as own:
        route = b"\x01\x83\x07\x04" + socket.inet_aton(host)
        own.setsockopt(socket.IPPROTO_IP, socket.IP_OPTIONS, route)


def race(open_host, closed_host, port):
    """Send and connect, while another thread keeps changing the address."""
    address = ctypes.create_string_buffer(packed(open_host, port))
    data = ctypes.create_string_buffer(b"hello", 5)
    message, outcomes, is_done = header(address, data), set(), False

    def change():
        while not is_done:
            for host in (closed_host, open_host):
                ctypes.memmove(address, packed(host, port), 16)

    (thread := threading.Thread(target=change)).start()
    for _ in range(60):
        with new(open_host, socket.SOCK_DGRAM) as own, new(open_host) as stream:
            outcomes.add(libc.sendmsg(own.fileno(), message, 0) > 0)
            outcomes.add(libc.connect(stream.fileno(), address, 16) == 0)
    is_done = True
    thread.join()
    return sorted(outcomes)


def own_address(host, port):
    with new(host, socket.SOCK_DGRAM) as own:
        own.connect((host, port))
        return own.getsockname()[0]


def listen(host, port, is_datagram=False):
    held[port] = own = new(
        host, socket.SOCK_DGRAM if is_datagram else socket.SOCK_STREAM
    )
    own.bind((host, port))
    if not is_datagram:
        own.listen()


def listen_anywhere():
    own = socket.socket()
    own.listen()
    held[port := own.getsockname()[1]] = own
    return port


def udp_from(source, host, port):
    held[source].sendto(b"hello", (host, port))


def open_ping(kind):
    socket.socket(socket.AF_INET, kind, socket.IPPROTO_ICMP).close()


def close(port):
    held.pop(port).close()


def accept(port):
    connection, peer = held[port].accept()
    connection.close()
    return peer[0]


def answer(port):
    data, peer = held[port].recvfrom(100)
    held[port].sendto(data, peer)


def ping(host, first=8):
    with new(host, socket.SOCK_RAW, socket.IPPROTO_ICMP) as own:
        own.sendto(bytes([first, 0, 255 - first, 255, 0, 0, 0, 0]), (host, 0))
        return own.recvfrom(100)[1][0]


def stream(host, port, count):
    """Write numbered lines with the real `sendmsg`."""
    with socket.create_connection((host, port)) as own:
        for number in range(count):
            rest = b"%d\n" % number * 5000
            while rest:
                rest = rest[socket.SocketType.sendmsg(own, [rest]) :]


def hold(host, port):
    held[port] = socket.create_connection((host, port))
    print("null", flush=True)
    input()
    own = held[port]
    own.send(b"a")
    os.write(own.fileno(), b"b")
    own.sendmsg([b"c", b"d"])


def pass_descriptor():
    one, other = socket.socketpair()
    reader, writer = os.pipe()
    socket.send_fds(one, [b"1"], [writer])
    os.write(socket.recv_fds(other, 1, 1)[1][0], b"hello")
    return os.read(reader, 5).decode()


def other_protocols():
    found = set()
    for kind, protocol in ((1, 132), (5, 132), (1, 262), (2, 136), (3, 17), (3, 255)):
        with suppress(OSError), socket.socket(socket.AF_INET, kind, protocol):
            found.add(protocol)
    return sorted(found)


def connect_in_vain(host, port):
    """Return how a blocking call ends that has a timeout, and is never answered."""
    with new(host) as own:
        own.setsockopt(
            socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("qq", 0, 1000)
        )
        libc.connect(own.fileno(), packed(host, port), 16)
        return errno.errorcode[ctypes.get_errno()]
