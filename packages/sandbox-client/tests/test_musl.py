"""A program that is linked with musl, as all are in Home Assistant's images."""

import os
from pathlib import Path
import subprocess
import sys

import pytest
from tests.support.servers import find

from .mains import Main, apart, shell

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Linux confines")

LAN = """
    ip link set lo up
    ip link add lan0 type veth peer name lan1
    ip address add 192.0.2.1/24 dev lan0
    ip address add fe80::1/64 dev lan0 nodad
    ip link set lan0 up
    ip link set lan1 up
"""
NETWORK = {"network, getaddrinfo", "network, multicast", "network, hardware address"}
# These use /tmp and /dev/shm, which Landlock could only share with the whole machine.
FIXED_PLACES = {"tmpfile", "sem_open", "shm_open"}


@pytest.fixture(scope="module", params=["-static", "-pie"])
def binary(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("musl") / "calls"
    source = Path(__file__).with_name("libc_calls.c")
    subprocess.run([find("musl-gcc"), request.param, "-o", path, source], check=True)
    return path


@pytest.fixture(params=["landlock", "namespaces", "seccomp"])
def main(request, stack, user):
    return Main(stack, request.param, user)


def outcomes(process):
    output, errors = process.communicate()
    assert (process.returncode, errors) == (0, "")
    return dict(line.split(": ") for line in output.splitlines())


def test_it_works_as_it_does_outside(main, binary):
    calls = binary.copy_into(main.policy.code[0], preserve_metadata=True)

    def compare():
        shell(LAN)
        plain = outcomes(main.popen(calls, cwd=main.policy.temp))
        assert {name for name in plain if plain[name] != "ok"} == {
            "a time zone",
            "cores",
        }
        for network in (True, False):
            main.policy.network = network
            started = main.start("execute", calls)
            inside = outcomes(main.keeper)
            assert inside.keys() == plain.keys()
            lost = FIXED_PLACES if started.mechanism == "landlock" else set()
            if started.mechanism == "seccomp" and started.has_own_user:
                lost = {"its own user"}
            differing = {name for name in plain if inside[name] != plain[name]}
            assert differing == lost | (set() if network else NETWORK)

    apart(os.CLONE_NEWNET, compare)
