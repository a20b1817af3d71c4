"""A remote sandbox has its client's network, serial ports and clock, and not main's."""

import asyncio
from contextlib import AsyncExitStack, contextmanager
import os
from pathlib import Path
import socket
import time

import aiohttp
from tests.connectivity.test_modbus import ask, serial_port
from tests.media.test_streams import film, first_segment, shape_of
from tests.support.airwaves import advertise, with_airwaves
from tests.support.lan import DEVICES, MAIN, ip, listening
from tests.support.servers import find

from sandbox_testing import eventually

MAIN_V6 = "fd00:77::2"
STICK = "/dev/serial/by-id/usb-Acme_Stick_A1-if00"
BEACON = "D0:11:22:33:44:55"
_YAML = """
surroundings:
intent:
stream:
sandbox:
  groups:
    shed:
      read_paths: [/etc/faketimerc]
"""
# Its own /dev and /sys/class/tty, in which the test can plug devices.
_OWN_DEVICES = """
    set -e; cd "$0"; mkdir -p dev/pts dev/shm dev/serial/by-id tty
    for each in full null random urandom zero; do
        touch dev/$each; mount --bind /dev/$each dev/$each
    done
    mount --bind /dev/pts dev/pts; ln -s /proc/self/fd dev/fd
    mount --rbind dev /dev; mount --bind tty /sys/class/tty
"""


@contextmanager
def on(host):
    """Have the sockets that are made here belong to a test host."""
    pid = host.there[1].partition("=")[2]
    with (
        Path("/proc/thread-self/ns/net").open() as usual,
        Path(f"/proc/{pid}/ns/net").open() as there,
    ):
        os.setns(there, os.CLONE_NEWNET)
        try:
            yield
        finally:
            os.setns(usual, os.CLONE_NEWNET)


def server(port):
    return socket.create_server(
        ("::", port), family=socket.AF_INET6, dualstack_ipv6=True
    )


def plug_stick(host):
    """Show a USB stick as the kernel and udev would, and return what unplugs it."""
    stick = host.directory / "stick"
    (interface := stick / "interface").mkdir(parents=True)
    (stick / "usb").mkdir()
    (interface / "subsystem").symlink_to(stick / "usb")
    facts = {"idVendor": "f055", "idProduct": "0001", "bcdDevice": "0100"}
    facts |= {"serial": "A1", "manufacturer": "Acme", "product": "Stick"}
    facts |= {"interface/bInterfaceNumber": "00", "interface/driver": ""}
    for name, value in facts.items():
        (stick / name).write_text(f"{value}\n")
    (host.directory / STICK[1:]).symlink_to("../../ttyACM0")
    (tty := host.directory / "tty/ttyACM0").mkdir()
    (tty / "device").symlink_to(interface)
    return (tty / "device").unlink


async def test_this_machine_is_closed_on_both(far_away, kit):
    async def reached(*places):
        found = []
        for host, port in places:
            data = {"host": host, "port": port}
            if (await home.call("wayfarer.reach", return_response=True, **data))[
                "done"
            ]:
                found.append((host, port))
        return found

    async def opened():
        listed = await home.ws("sandbox/grants", integration="wayfarer")
        return set(
            listed["integrations"]["wayfarer"]["grants"].get("connect_local", ())
        )

    async def hang_up(reader, writer):
        pass

    shed = far_away.host()
    shed.run("ip", "address", "add", "fd00:77::20/64", "dev", "eth0", "nodad")
    # Main's container bridge has the address of a device on the client's network.
    ip("link add docker0 type bridge", "address add 192.168.77.9/32 dev docker0")
    Path("/proc/sys/net/ipv4/conf/all/arp_ignore").write_text("1")
    hosts = shed.directory / "hosts"
    hosts.write_text(f"127.0.0.1 localhost\n{shed.address} workbench\n")
    shed.run("mount", "--bind", hosts, "/etc/hosts")
    await far_away.lan.start(listening(1883, hang_up))
    async with AsyncExitStack() as stack:
        for port in (1883, 1884, 2222):
            stack.enter_context(server(port))
        with on(shed):
            for port in (1883, 1884, 22):
                stack.enter_context(server(port))
        home = await stack.enter_async_context(far_away.home("wayfarer"))
        await shed.pair(home, "wayfarer")

        # What is typed opens one place, by what it means on the client's machine.
        await home.flow("wayfarer", {"host": "localhost", "port": 1883})
        await home.entry("wayfarer")
        everywhere = ("127.0.0.1", shed.address, MAIN, MAIN_V6, DEVICES)
        assert await reached(*((each, 1883) for each in everywhere)) == [
            ("127.0.0.1", 1883),
            (DEVICES, 1883),
        ]
        for host in ("workbench", MAIN, DEVICES):
            await home.flow(
                "wayfarer", {"host": host, "port": 1884 - (host == DEVICES)}
            )

        async def are_kept():
            kept = {"localhost:1883", "workbench:1884", f"{MAIN}:1884"}
            return await opened() == kept

        await eventually(are_kept)
        assert await reached(*((each, 1884) for each in everywhere[:-1])) == [
            (shed.address, 1884),
            (MAIN, 1884),
        ]

        # Neither a wildcard nor a typed address opens Home Assistant or a terminal.
        await kit.grant(home, "wayfarer", connect_local=[f"{MAIN}:*", "workbench:*"])
        assert not await reached((MAIN, home.port), (shed.address, 22))
        asked = (await kit.asks(home, "wayfarer"))["connect"]
        assert {f"{MAIN}:{home.port}", "workbench:22", f"[{MAIN_V6}]:1883"} <= {*asked}
        await kit.grant(home, "wayfarer", connect=[f"{MAIN}:{home.port}"])
        assert await reached((MAIN, home.port))

        # Main would fetch this from its own loopback, which no permission means.
        url = "http://localhost:1883/picture"
        await kit.grant(home, "wayfarer", actions=["notify.persistent_notification"])
        data = {"message": "Look", "data": {"url": url}}
        call = home.call("wayfarer.notify", return_response=True, **data)
        assert "another machine" in (await kit.error(call))["message"]

        ip("address add 192.168.77.3/24 dev testlan")

        async def is_closed_too():
            return not await reached(("192.168.77.3", 2222))

        await eventually(is_closed_too)
        assert "192.168.77.3:2222" in (await kit.asks(home, "wayfarer"))["connect"]

        async def zones():
            seen = (await kit.group(home, "wayfarer"))["hosts"]
            return {each["address"]: each["zone"] for each in seen}.items() >= {
                MAIN: "this_machine",
                shed.address: "this_machine",
                DEVICES: "home_network",
            }.items()

        await eventually(zones)


async def test_ports_cameras_and_time_are_the_clients(far_away, kit):
    async def look():
        return await home.call("outpost.look", return_response=True)

    async def discovered():
        flows = await home.ws("config_entries/flow/progress")
        return [each["context"]["unique_id"] for each in flows]

    async def door(seconds):
        signed = await home.call("outpost.sign", return_response=True, seconds=seconds)
        async with aiohttp.ClientSession(home.url) as anyone:
            return (await anyone.get(signed["path"])).status

    shed = far_away.host()
    shed.run("sh", "-c", _OWN_DEVICES, shed.directory)
    unplug = plug_stick(shed)
    shed.set_clock(+2)
    options = with_airwaves(kit, _YAML)
    places = {"outpost": "shed", "poller": "shed", "surroundings": "main"}
    async with (
        serial_port() as line,
        far_away.home(*places, sandboxes=places, **options) as home,
    ):
        (shed.directory / "dev/ttyUSB0").symlink_to(line)
        uptime = [find("unshare"), "--time", "--monotonic=900000"]
        await shed.pair(home, "shed", before=uptime)

        assert await eventually(discovered) == [STICK]
        mains = {"device": "/dev/ttyUSB7", "vid": "F055", "pid": "0001"}
        mains |= dict.fromkeys(("serial_number", "manufacturer", "description"))
        await home.call("surroundings.plug", ports=[mains])
        form, _ = await home.flow("outpost", {"device": STICK})
        assert form["data_schema"][0]["selector"]["select"]["options"] == [
            {"value": STICK, "label": f"Acme Stick ({STICK})"}
        ]
        await home.entry("outpost")
        seen = await look()
        assert seen["ports"] == [STICK]
        assert (seen["adapters"], seen["source"]) == (["eth0"], shed.address)
        assert seen["url"] == f"http://{MAIN}:{home.port}"
        assert await discovered() == [STICK]
        unplug()

        async def is_gone():
            return [[], [STICK]] in (await look())["changes"] and not await discovered()

        await eventually(is_gone)

        assert seen["time"] > time.time() + 3600
        assert (await door(600), await door(-600)) == (200, 401)
        timer = {"name": "HassStartTimer", "data": {"hours": 1}}
        device = (await kit.device(home, "Outpost"))["id"]
        await home.request("POST", "/api/intent/handle", timer | {"device_id": device})
        await kit.grant(home, "outpost", bluetooth_scan=["*"])
        await advertise(home, BEACON, name="Keys")

        async def has_both():
            seen = await look()
            return seen["timers"] and seen["ages"] and seen

        seen = await eventually(has_both)
        # Main's monotonic clock is days behind, so either would be far out.
        assert 1800 < seen["timers"][0] <= 3600
        assert -1 < seen["ages"][0] < 1800

        # The permission for Modbus over serial lines opens those of the client.
        await home.flow("poller")
        await home.entry("poller")
        link = {"kind": "Serial", "device": "/dev/ttyUSB0"}
        read = ("read_holding_registers", 100, 1)
        assert "Error" in (await ask(home, link, *read))["result"]
        assert "modbus_serial" in (await kit.asks(home, "poller"))["use"]
        pid = await home.sandbox_pid("poller")
        await kit.grant(home, "poller", use=["modbus_serial"])
        await kit.replaced(home, pid, "poller")
        assert (await ask(home, link, *read))["result"] == "[5]"

        # Main plays what it can reach, and the sandbox what only it can.
        video = (await asyncio.to_thread(film, 300)).hex()
        await home.call("outpost.serve", return_response=True, film=video)
        for camera, is_its_own in (("camera.outer", False), ("camera.inner", True)):
            url = (await home.ws("camera/stream", entity_id=camera))["url"]
            assert url.startswith("/api/hls/_outpost/") is is_its_own
            segment = await first_segment(home, url)
            assert await asyncio.to_thread(shape_of, segment) == [64, 64]
        gaps = (await kit.issues(home))["gaps_outpost"]["translation_placeholders"]
        assert "means another machine" in gaps["gaps"]
