"""Which zone an address is in. Nothing is sent: the kernel is only asked the way."""

from concurrent.futures import ThreadPoolExecutor
import os
import subprocess
import sys

import pytest

from sandbox_protocol.network import Zone, canonical, zone_of, zones

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Linux has zones")

INTERFACE = """
    ip link set lo up
    ip link add eth0 type veth peer name far
    ip link set far up
    ip link set eth0 up
    ip address add {address} dev eth0
    ip route add default via {gateway}
"""
HOME = INTERFACE.format(address="192.168.1.5/24", gateway="192.168.1.1")
BRIDGED = INTERFACE.format(address="172.17.0.2/16", gateway="172.17.0.1")
ENGINE = """
    ip link add docker0 type bridge
    ip address add 172.18.0.1/16 dev docker0
    ip link set docker0 up
"""


def zones_in(network, addresses):
    def look():
        try:
            os.unshare(os.CLONE_NEWNET)
        except PermissionError:
            pytest.skip("Making a namespace takes root")
        script = f"PATH=$PATH:/usr/sbin:/sbin; {network}"
        subprocess.run(["sh", "-ec", script], check=True)
        return {each: zone_of(canonical(each)) for each in addresses}

    with ThreadPoolExecutor() as pool:
        return pool.submit(look).result()


@pytest.mark.parametrize(
    ("network", "is_in_container", "expected"),
    [
        pytest.param(
            HOME + "ip address add 203.0.113.5/24 dev eth0",
            False,
            {
                Zone.MACHINE: "0.0.0.0 :: 192.168.1.5 ::ffff:192.168.1.5 203.0.113.5"
                " 172.30.32.2 172.30.33.7 169.254.169.254 fd00:ec2::254 fe80::7",
                Zone.HOME: "192.168.1.1 10.1.2.3 203.0.113.6 100.101.102.103"
                " 169.254.3.4 255.255.255.255 239.255.255.250 ff02::fb fd12::1",
                Zone.INTERNET: "198.51.100.7 2001:db8::7 ::ffff:198.51.100.7",
            },
            id="a machine at home",
        ),
        pytest.param(
            BRIDGED,
            True,
            {
                Zone.MACHINE: "172.17.0.1 172.17.0.2",
                Zone.HOME: "172.17.0.3 192.168.1.1",
            },
            id="a container behind a bridge",
        ),
        pytest.param(
            HOME + ENGINE,
            True,
            {Zone.MACHINE: "172.18.0.1 172.18.0.9", Zone.HOME: "192.168.1.1"},
            id="a container on its host's network",
        ),
        pytest.param(
            BRIDGED, False, {Zone.HOME: "172.17.0.1"}, id="a router of a large home"
        ),
        pytest.param(
            HOME + "ip route add 128.0.0.0/1 dev eth0",
            False,
            {Zone.INTERNET: "198.51.100.7"},
            id="the internet through a tunnel",
        ),
    ],
)
def test_zones(monkeypatch, network, is_in_container, expected):
    monkeypatch.setattr(zones, "_is_in_container", lambda: is_in_container)
    expected = {each: zone for zone in expected for each in expected[zone].split()}

    assert zones_in(network, expected) == expected
