"""The zones of the network, as the kernel and the keeper enforce them.

Each test has a network of its own: this machine, and one more that plays every other.
"""

from concurrent.futures import ThreadPoolExecutor
import os
import select
import signal
import socket
import sys
import threading
import time

import psutil
import pytest

from .mains import NOBODY, Main, can_run_as, shell

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Linux confines")

PORT = 7001
ALL_MULTICAST = 49
MACHINE = (
    *("127.0.0.1", "127.8.8.8", "0.0.0.0", "192.168.77.1", "::ffff:192.168.77.1"),
    *("::1", "::", "fd00:77::1", "2001:db8:77::1", "fe80::1%lan0"),
)
ADD_ON = "172.30.33.2"
HOME = ("192.168.77.2", "::ffff:192.168.77.2", "2001:db8:77::2", "fe80::2%lan0")
INTERNET = ("198.51.100.7", "2001:db8:99::7")
HERE = """
    ip link set lo up
    ip link add lan0 type veth peer name lan1 netns {there}
    ip address add 192.168.77.1/24 broadcast + dev lan0
    for each in fd00:77::1 2001:db8:77::1 fe80::1; do
        ip address add $each/64 dev lan0 nodad
    done
    ip link set lan0 up
    ip route add default via 192.168.77.2
    ip route add default via 2001:db8:77::2
"""
THERE = f"""
    ip link set lo up
    for each in 192.168.77.2/24 {ADD_ON} 198.51.100.7; do
        ip address add $each dev lan1
    done
    for each in 2001:db8:77::2/64 fe80::2/64 2001:db8:99::7; do
        ip address add $each dev lan1 nodad
    done
    ip link set lan1 up
"""
STREAMS = ("tcp", "tcp_in_a_loop", "fast_open")
DATAGRAMS = ("udp", "udp_message", "udp_connected")


class Host:
    """Listens on one port of all its addresses, in a network namespace of its own."""

    def __init__(self, stack):
        self.stream, self.datagrams = (
            stack.enter_context(socket.socket(socket.AF_INET6, kind))
            for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM)
        )
        for each in (self.stream, self.datagrams):
            each.bind(("::", PORT))
            each.settimeout(30)
        self.stream.listen(500)
        self.datagrams.setsockopt(socket.IPPROTO_IP, ALL_MULTICAST, 1)

    def take(self, way):
        """Wait for what a child has sent in one of the ways."""
        if way in STREAMS:
            self.stream.accept()[0].close()
        else:
            assert self.datagrams.recv(100) == b"hello"

    @property
    def was_reached(self):
        return bool(select.select([self.stream, self.datagrams], [], [], 0)[0])


class Network:
    def __init__(self, stack):
        before = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
        stack.callback(os.close, before)
        try:
            os.unshare(os.CLONE_NEWNET)
        except PermissionError:
            pytest.skip("Making a namespace takes root")
        stack.callback(os.setns, before)
        self._thread = stack.enter_context(ThreadPoolExecutor(1))
        self.elsewhere(os.unshare, os.CLONE_NEWNET)
        shell(HERE.format(there=self.elsewhere(threading.get_native_id)))
        self.elsewhere(shell, THERE)
        self.here, self.there = Host(stack), self.elsewhere(Host, stack)

    def elsewhere(self, function, *arguments):
        return self._thread.submit(function, *arguments).result()


@pytest.fixture
def network(stack):
    return Network(stack)


WAYS = {
    "namespaces": ("namespaces", None, False),
    "unprivileged namespaces": ("namespaces", NOBODY, False),
    "landlock": ("landlock", None, False),
    "landlock in docker": ("landlock", None, True),
    "seccomp in docker": ("seccomp", None, True),
}


@pytest.fixture(params=WAYS)
def main(request, stack, network):
    mechanism, user, is_like_docker = WAYS[request.param]
    if user and not can_run_as(user):
        pytest.skip("This takes a Python that others can run")
    main = Main(stack, mechanism, user)
    main.is_like_docker = is_like_docker
    if is_like_docker:
        main.environment["LIKE_DOCKER"] = "1"
    return main


def assert_open(main, host, addresses):
    for address in addresses:
        for way in (*STREAMS, *DATAGRAMS):
            assert main.call(way, address, PORT) is None, (way, address)
            host.take(way)


def wait_until(condition):
    for _ in range(600):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("It did not happen")


def assert_closed(main, addresses):
    for address in addresses:
        for way in (*STREAMS, *DATAGRAMS):
            assert main.call(way, address, PORT) in ("EACCES", "EPIPE"), (way, address)


def test_by_default_only_this_machine_is_closed(main, network):
    assert main.start("use_sockets").has_zones

    assert_open(main, network.there, (*HOME, *INTERNET))
    assert main.questions == []
    assert_closed(main, (*MACHINE, ADD_ON))

    assert (ADD_ON, PORT) in main.questions
    for way in ("udp_messages", "udp_without_family", "udp_on_the_last_descriptor"):
        assert main.call(way, "127.0.0.1", PORT) in ("EACCES", "EAFNOSUPPORT", "EPERM")
    assert not network.there.was_reached
    main.call("udp_by_loopback", INTERNET[0], PORT)
    assert main.call("route_through", "192.168.77.1") == "EPERM"
    assert main.call("other_protocols") == []
    assert main.call("race", HOME[0], "192.168.77.1", PORT) == [False, True]
    assert not network.here.was_reached

    main.keeper.communicate()
    assert [*main.reports][-1].HasField("exit_code")
    assert ("198.51.100.7", PORT, "internet") in main.contacts
    assert ("2001:db8:77::2", PORT, "home_network") in main.contacts
    assert not any(zone == "this_machine" for *_, zone in main.contacts)


def test_unconfined_the_same_attempts_reach_this_machine(stack, network):
    main = Main(stack, "none", None)
    assert not main.start("use_sockets").has_zones

    assert_open(main, network.here, MACHINE)
    for way in ("udp_messages", "udp_without_family", "udp_on_the_last_descriptor"):
        assert main.call(way, "127.0.0.1", PORT) is None
        network.here.take(way)
    main.call("udp_by_loopback", INTERNET[0], PORT)
    network.here.take("udp")


def test_what_is_open_on_this_machine(main, network):
    main.policy.reserved_ports.append(8123)
    main.start("use_sockets")

    # What main allows, for just as long as it does.
    main.allowed.add(("127.0.0.1", PORT))
    assert_open(main, network.here, ["127.0.0.1", "::ffff:127.0.0.1"])
    assert main.call("udp_messages", "127.0.0.1", PORT) is None
    assert main.call("tcp", "192.168.77.1", PORT) == "EACCES"
    main.allowed.clear()
    assert main.call("tcp", "127.0.0.1", PORT) == "EACCES"

    # DNS.
    resolver = main.listen(socket.AF_INET, ("127.0.0.53", 53), socket.SOCK_DGRAM)
    assert main.call("udp_connected", "127.0.0.53", 53) is None
    assert resolver.recv(100) == b"hello"

    # Its own ports, but not another's with the same number.
    main.listen(socket.AF_INET, ("127.0.0.1", 7002))
    assert main.call("listen", "127.0.0.2", 7002) is None
    assert main.call("tcp", "127.0.0.2", 7002) is None
    assert main.call("tcp", "127.0.0.1", 7002) == "EACCES"

    # Home Assistant's port is for main to judge, wherever it is in the home.
    assert main.call("listen", "::", 8123) == "EADDRINUSE"
    assert main.call("tcp", HOME[0], 8123) == "EACCES"

    # The answer to a datagram from this machine.
    assert main.call("listen", "127.0.0.1", 7003, True) is None
    with socket.socket(type=socket.SOCK_DGRAM) as client:
        client.connect(("127.0.0.1", 7003))
        client.send(b"hello")
        assert main.call("answer", 7003) is None
        assert client.recv(100) == b"hello"


def test_datagrams_on_this_machine(main):
    shell(
        "ip link add docker0 type bridge;"
        " ip address add 172.19.0.1/25 dev docker0; ip link set docker0 up"
    )
    client = main.listen(socket.AF_INET, ("127.0.0.1", 0), socket.SOCK_DGRAM)
    place = client.getsockname()
    everyone = main.listen(socket.AF_INET, ("", 7005), socket.SOCK_DGRAM)
    main.start("use_sockets")
    for port in (0, 1900, 7003):
        assert main.call("listen", "0.0.0.0", port, True) is None

    # A broadcast is dropped, and a reply to a search is refused, both unasked.
    for address in ("127.255.255.255", "172.19.0.127"):
        assert main.call("udp", address, 7005) is None
    assert main.call("udp_from", 1900, "127.0.0.1", PORT) == "EACCES"
    assert not select.select([everyone], [], [], 0)[0]
    assert main.asks == []

    # Only a server may answer a client that is not connected.
    client.sendto(b"hello", ("127.0.0.1", 7003))
    assert main.call("answer", 7003) is None
    assert client.recv(100) == b"hello"
    assert main.call("udp", *place) == main.call("udp_from", 0, *place) == "EACCES"
    assert main.call("udp_from", 7003, "127.0.0.1", PORT) == "EACCES"
    assert main.asks == [place, place, ("127.0.0.1", PORT)]


def test_its_own_ports_ask_for_nothing(main):
    main.start("use_sockets")

    assert main.call("tcp", "127.0.0.1", main.call("listen_anywhere")) is None
    assert main.call("tcp", "127.0.0.1", 7002) == "EACCES"
    assert main.call("listen", "127.0.0.1", 7002) is None
    assert main.call("tcp", "::1", 7002) == "EACCES"
    assert main.call("tcp", "127.0.0.1", 7002) is None

    # Main takes back the one from before it listened.
    assert main.asks == [("127.0.0.1", 7002)]
    wait_until(lambda: 7002 in main.own_ports)


def test_a_raw_socket_is_asked_for_only_without_a_fallback(stack, network):
    shell("echo 0 2147483647 > /proc/sys/net/ipv4/ping_group_range")
    content, stuck = (Main(stack, "landlock", None) for _ in range(2))

    for main in (content, stuck):
        main.start("use_sockets")
        assert main.call("open_ping", socket.SOCK_RAW) == "EACCES"
        if main is content:
            assert main.call("open_ping", socket.SOCK_DGRAM) is None

    wait_until(lambda: stuck.asks == ["ping"])
    assert content.asks == []


@pytest.mark.parametrize("zone", ["internet", "home_network"])
def test_a_zone_can_be_closed(main, network, zone):
    setattr(main.policy, f"closes_{zone}", True)
    closed, opened = (INTERNET, HOME) if zone == "internet" else (HOME, INTERNET)
    main.start("use_sockets")

    assert_open(main, network.there, opened)
    assert_closed(main, closed)
    for everyone in ("192.168.77.255", "255.255.255.255", "224.0.0.1", "ff02::1%lan0"):
        if zone == "home_network":
            assert main.call("udp", everyone, PORT) == "EACCES"
            assert not network.there.was_reached
        else:
            assert main.call("udp", everyone, PORT) is None
            network.there.take("udp")
    assert main.call("own_address", INTERNET[0], 1) == "192.168.77.1"

    assert main.call("listen", "0.0.0.0", 7002) is None
    for source in (closed[0], opened[0]):
        target = ("192.168.77.1", 7002)
        connection = network.elsewhere(
            socket.create_connection, target, 30, (source, 0)
        )
        main.stack.enter_context(connection)
    assert main.call("accept", 7002) == opened[0]


def test_low_ports_and_ping_take_mains_word(main):
    main.start("use_sockets")

    assert main.call("listen", "::", 80) == "EACCES"
    assert main.call("ping", HOME[0]) in ("EACCES", "EPERM")
    if main.user:
        # The machine does not allow these, so asking would be of no use.
        assert main.questions == []
        return
    assert main.questions == [80, "ping"]

    main.allowed |= {80, "ping"}
    assert main.call("listen", "::", 80) is None
    assert main.call("listen", "::", 81) == "EACCES"
    assert main.call("ping", HOME[0]) == HOME[0]
    assert main.call("ping", ADD_ON) == "EACCES"
    redirect = 5
    assert main.call("ping", HOME[0], redirect) == "EACCES"


def test_sockets_behave_as_they_do_outside(main, network):
    main.start("use_sockets")

    assert main.call("tcp", HOME[0], 7009) == "ECONNREFUSED"
    assert main.call("tcp", HOME[0], 7009, 30) == "ECONNREFUSED"
    assert main.call("connect_in_vain", "192.168.77.9", PORT) == "EINPROGRESS"
    assert main.call("udp_by", "lan0", HOME[0], PORT) is None
    network.there.take("udp")
    for is_datagram in (True, True, False, False):
        assert main.call("listen", "::", 7002, is_datagram) is None
        main.call("close", 7002)
    passed = main.call("pass_descriptor")
    assert passed == ("ENOTSUP" if main.is_like_docker else "hello")

    def read_to_the_end():
        with network.there.stream.accept()[0] as connection:
            return b"".join(iter(lambda: connection.recv(2**16), b""))

    with ThreadPoolExecutor() as pool:
        received = pool.submit(read_to_the_end)
        assert main.call("stream", HOME[0], PORT, 300) is None
        assert received.result() == b"".join(b"%d\n" % n * 5000 for n in range(300))


def test_data_on_a_connection_does_not_pass_through_the_keeper(main, network):
    main.start("use_sockets")
    main.call("hold", HOME[0], PORT)
    connection = main.stack.enter_context(network.there.stream.accept()[0])

    keeper = psutil.Process(main.keeper.pid)
    keeper.suspend()
    main.stack.callback(keeper.send_signal, signal.SIGCONT)

    assert main.call() is None
    assert connection.recv(4, socket.MSG_WAITALL) == b"abcd"
