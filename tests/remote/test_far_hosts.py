"""The test hosts are as far away as the other tests take them to be."""

import asyncio
import os
import sys

from tests.support.lan import MAIN

REACH = """
import socket, sys
with socket.socket() as probe:
    probe.settimeout(float(sys.argv[3]))
    print(probe.connect_ex((sys.argv[1], int(sys.argv[2]))) == 0)
"""


async def test_a_host_shares_only_the_network_with_main(far_away):
    async def reaches(host, address, seconds=30):
        words = (sys.executable, "-c", REACH, address, home.port, seconds)
        return await asyncio.to_thread(host.run, *words) == "True\n"

    async with far_away.home() as home:
        near, far = far_away.host(), far_away.host(bad_cable=True)
        assert [near.run("uname", "-n"), far.run("uname", "-n")] == [
            "shed\n",
            "shed2\n",
        ]
        assert near.runs(near._holder.pid)
        assert not any(map(near.runs, (far._holder.pid, home.pid, os.getpid())))

        near.hide(home.config_dir)
        assert near.run("ls", "-A", home.config_dir) == ""
        assert (home.config_dir / "configuration.yaml").exists()

        assert await reaches(near, MAIN)
        assert not await reaches(near, "127.0.0.1")
        assert await reaches(far, MAIN)
        far.cable.is_cut = True
        assert not await reaches(far, MAIN, 0.2)
