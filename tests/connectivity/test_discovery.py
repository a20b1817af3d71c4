"""Discovery stays on main, and a child uses main's scanners."""

import asyncio
from contextlib import contextmanager
import os
import shutil
import signal
import socket
import tty

import pytest
from zeroconf import InterfaceChoice, ServiceInfo
from zeroconf.asyncio import AsyncZeroconf

from sandbox_testing import eventually

pytestmark = pytest.mark.usefixtures("no_network")

IGD = "urn:schemas-upnp-org:device:InternetGatewayDevice:1"
WEBOS = "urn:lge-com:service:webos-second-screen:1"
NEIGHBOUR = "urn:neighbour:1"
BY_ID = "usb-Acme_Stick_A1B2C3-if00"


def usb_port(device, vid, pid, manufacturer="Acme", description="Stick"):
    return {
        "device": device,
        "vid": vid,
        "pid": pid,
        "serial_number": "A1B2C3",
        "manufacturer": manufacturer,
        "description": description,
    }


STICK = usb_port(f"/dev/serial/by-id/{BY_ID}", "F055", "0001")
ENOCEAN = usb_port("/dev/none", "0403", "6001", "EnOcean GmbH", "EnOcean USB 300")


@pytest.fixture
async def announced():
    """Announce devices by mDNS, on the interface that homes listen on."""
    services = [
        ("_neighbour._tcp.local.", "door", {"room": "hall"}),
        ("_hap._tcp.local.", "lamp", {"md": "Neighbour", "id": "AA:01", "sf": "1"}),
        ("_hap._tcp.local.", "gate", {"md": "iSmartGate", "id": "AA:02", "sf": "1"}),
        ("_deako._tcp.local.", "switch", {}),
    ]
    async with AsyncZeroconf(interfaces=InterfaceChoice.Default) as responder:
        for kind, name, properties in services:
            info = ServiceInfo(
                kind,
                f"{name}.{kind}",
                port=81,
                properties=properties,
                server=f"{name}.local.",
                addresses=[socket.inet_aton("127.0.0.1")],
            )
            await responder.async_register_service(info, cooperating_responders=True)
        yield


@contextmanager
def amplifier(path):
    """Be a Monoprice amplifier on a pty, and give the commands that it gets."""
    device, port = os.openpty()
    tty.setraw(port)
    path.symlink_to(os.ttyname(port))
    commands = []

    def answer():
        for command in os.read(device, 1024).split():
            commands.append(command.decode())
            zone = command[1:3]
            status = b">%s00010000131112100401\r\n#" % zone
            os.write(device, b"\r\n#" + (status if command[:1] == b"?" else b""))

    loop = asyncio.get_running_loop()
    loop.add_reader(device, answer)
    try:
        yield commands
    finally:
        loop.remove_reader(device)
        os.close(device)
        os.close(port)


async def run(home, deed, **arguments):
    reply = await home.call(
        "neighbour.run", return_response=True, deed=deed, **arguments
    )
    return reply["result"]


async def hear(home, kind, name, nts="ssdp:alive", **options):
    headers = {
        "NT": kind,
        "NTS": nts,
        "USN": f"uuid:{name}::{kind}",
        "LOCATION": f"http://{name}.invalid/",
        "X-Room": "hall",
    }
    description = {"deviceType": kind, "friendlyName": name, "UDN": f"uuid:{name}"}
    if kind == WEBOS:
        headers["ST"] = kind
    await home.call(
        "surroundings.hear", headers=headers, description=description, **options
    )


async def discovered(home, count):
    """Wait for discoveries, and return them by integration and source."""

    async def flows():
        waiting = await home.ws("config_entries/flow/progress")
        found = {
            f"{each['handler']} {each['context']['source']}": each
            for each in waiting
            if "step_id" in each
        }
        return dict(sorted(found.items())) if len(found) == count else None

    return await eventually(flows, 60)


@pytest.mark.local_twin("It plugs devices into main, and has an add-on offer itself")
async def test_discovery_and_the_scanners(kit, announced):
    async def scenario(home, see):
        await home.flow("neighbour")
        await run(home, "listen")
        plain = {
            "device": "/dev/plain",
            "serial_number": None,
            "manufacturer": None,
            "description": None,
        }
        await home.call("surroundings.plug", ports=[STICK, ENOCEAN, plain])
        await hear(home, NEIGHBOUR, "door")
        await hear(home, WEBOS, "tv")
        await hear(home, IGD, "router", start_no_flow=True)
        await home.call("surroundings.offer_app", to="neighbour")
        see("found", await discovered(home, 9))
        see("heard", await run(home, "drain"))

        see("upnp", await home.flow("upnp"))
        see("known", await run(home, "look_up", udn="uuid:door", st=NEIGHBOUR))
        see("unknown", await run(home, "look_up", udn="uuid:none", st="urn:none"))
        see("aurora", await home.flow("aurora_abb_powerone"))
        see("ports", await run(home, "ports", was_at=f"gone://?port_udev_id={BY_ID}"))
        kind = "_neighbour._tcp.local."
        see("resolved", await run(home, "resolve", kind=kind, name=f"door.{kind}"))

        await run(home, "stop")
        await run(home, "drain")
        await run(home, "listen")
        await hear(home, NEIGHBOUR, "door", "ssdp:byebye")
        await home.call("surroundings.plug", ports=[])
        see("gone", await run(home, "drain"))
        see("left", list(await discovered(home, 6)))

        port = home.config_dir / "tty"
        see("twice", await run(home, "open_twice", port=str(port)))
        see("added", await home.flow("monoprice", {"port": str(port)}))
        zone = "media_player.zone_11"
        await home.wait_for_state(zone, "on")
        await home.call("media_player.turn_off", entity_id=zone)
        assert "<11PR00" in commands[port]
        see("zone", await home.state(zone))
        entry = await home.entry("monoprice")
        await home.call("surroundings.plug", ports=[plain | {"device": str(port)}])
        [listed] = await home.ws("usb/list_serial_ports", include_usage=True)
        assert listed["consumers"][0]["config_entry_id"] == entry["entry_id"]
        see("in use", listed)

        if home.sandboxed:
            assert await kit.issues(home) == {}
            await check_limits(kit, home)

    # What is there before the sandbox stays on main.
    for home in ("plain", "sandboxed"):
        folder = kit.directory / home / "custom_components/surroundings"
        shutil.copytree(kit.components / "surroundings", folder)
    built_ins = ("aurora_abb_powerone", "deako", "enocean", "gogogate2")
    ports = [kit.directory / home / "tty" for home in ("plain", "sandboxed")]
    grant = f"sandbox:\n  groups:\n    twin:\n      devices: {ports[1]}"
    with amplifier(ports[0]) as plain, amplifier(ports[1]) as sandboxed:
        commands = dict(zip(ports, (plain, sandboxed), strict=True))
        seen = await kit.twin(
            scenario,
            "neighbour",
            *(*built_ins, "monoprice", "upnp", "webostv"),
            configuration=f"surroundings:\n{grant}",
        )

    assert {key: flow["step_id"] for key, flow in seen["found"].items()} == {
        "deako zeroconf": "confirm",
        "enocean usb": "usb_confirm",
        "gogogate2 homekit": "user",
        "neighbour hassio": "found",
        "neighbour homekit": "found",
        "neighbour ssdp": "found",
        "neighbour usb": "found",
        "neighbour zeroconf": "found",
        "webostv ssdp": "pairing",
    }
    info = {
        key.split()[1]: flow["context"]["title_placeholders"]
        for key, flow in seen["found"].items()
        if key.startswith("neighbour")
    }
    assert {source: each["class"] for source, each in info.items()} == {
        "hassio": "HassioServiceInfo",
        "homekit": "ZeroconfServiceInfo",
        "ssdp": "SsdpServiceInfo",
        "usb": "UsbServiceInfo",
        "zeroconf": "ZeroconfServiceInfo",
    }
    assert info["ssdp"]["headers"] == "['CaseInsensitiveDict', 'hall', '127.0.0.1']"
    assert info["zeroconf"]["address"] == "[True, '127.0.0.1', ['127.0.0.1']]"

    first, scan, (added, removed), alive = seen["heard"]
    assert (first, scan, len(added), removed) == ("first", "scan", 2, [])
    assert alive[:2] == [True, "ALIVE"]
    replayed, _, byebye, _, unplugged = seen["gone"]
    assert (replayed[1], byebye[1], unplugged) == ("ALIVE", "BYEBYE", [[], added])
    assert list(map(len, seen["known"] + seen["unknown"])) == [1, 1, 1, 0, 0, 0]
    assert "router" in str(seen["upnp"][0]["data_schema"])
    assert "/dev/plain" in str(seen["aurora"][0]["data_schema"])
    assert seen["ports"][1] == STICK["device"]
    assert (seen["resolved"], seen["twice"]) == (81, "in use")
    assert seen["added"][0]["data_schema"][0]["selector"] == {"serial_port": {}}


async def check_limits(kit, home):
    """What only a sandbox does: it names its gaps, and is cleaned up after."""
    steps = await home.flow("monoprice", {"port": "esphome-hass://esphome/1?key=k"})
    assert steps[-1]["errors"]
    await run(home, "offer_ports")
    issues = await kit.issues(home)
    assert {k: v["translation_placeholders"]["gaps"] for k, v in issues.items()} == {
        "gaps_monoprice": "- `serial proxy of esphome`",
        "gaps_neighbour": "- `offering serial ports`",
    }

    async def callbacks():
        return await home.call("surroundings.count", return_response=True)

    await kit.error(run(home, "listen", times=500))
    assert await callbacks() == {"ssdp": 500, "usb": 1}
    os.kill(pid := await home.sandbox_pid("neighbour"), signal.SIGKILL)
    await kit.replaced(home, pid, "neighbour")
    assert await callbacks() == {"ssdp": 0, "usb": 1}
