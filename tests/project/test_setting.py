"""The tests' homes run as on Home Assistant OS, which scripts/test sees to."""

import os

import psutil
from tests.conftest import MECHANISM
from tests.support.servers import lacking


async def test_a_home_is_root_with_a_network_and_a_chosen_mechanism(kit, no_network):
    if MECHANISM not in os.environ or "testlan" not in psutil.net_if_addrs():
        lacking("This needs the network and the variable that scripts/test provides")

    async with kit.home("gadget") as home:
        await kit.main_job(home)

        await kit.require_mechanism(home, "gadget")
        assert psutil.Process(home.pid).uids().effective == 0
        adapters = (await home.ws("network"))["adapters"]
        [adapter] = (each for each in adapters if each["enabled"])
        assert (adapter["name"], adapter["default"]) == ("testlan", True)
        addresses = {each["address"] for each in adapter["ipv4"] + adapter["ipv6"]}
        assert addresses == {"192.168.77.2", "fd00:77::2", "fe80::2"}
