"""Bluetooth devices for a home, through the integration `airwaves`."""

import shutil

from sandbox_testing import eventually


def with_airwaves(kit, configuration=""):
    """Return the options for homes that have `airwaves` on main, and no real radio."""
    for name in ("home", "plain", "sandboxed"):
        target = kit.directory / name / "custom_components" / "airwaves"
        shutil.copytree(kit.components / "airwaves", target)
    return {
        "configuration": f"airwaves:\n{configuration}",
        "env": {"DBUS_SYSTEM_BUS_ADDRESS": "unix:path=/nonexistent/bus"},
        "forked": True,
    }


def packet(name=None, service=None, maker=None):
    """Return an advertisement. The last two are a 16-bit number and data in hex."""
    parts = [b"\x09" + name.encode()] if name else []
    for kind, field in ((b"\x16", service), (b"\xff", maker)):
        if field:
            parts.append(
                kind + field[0].to_bytes(2, "little") + bytes.fromhex(field[1])
            )
    return b"".join(bytes([len(each)]) + each for each in parts).hex()


async def advertise(home, address, rssi=-60, scanner="hall", **fields):
    raw = packet(**fields)
    await home.call(
        "airwaves.advertise", address=address, raw=raw, rssi=rssi, scanner=scanner
    )


async def air(home):
    """Return what is connected, what was written, and what is scanned actively."""
    return await home.call("airwaves.look", return_response=True)


async def discoveries(home, domain):
    flows = await home.ws("config_entries/flow/progress")
    return [each for each in flows if each["handler"] == domain]


async def discovery(home, domain):
    """Wait until a device has been discovered, and return the flow."""
    return (await eventually(lambda: discoveries(home, domain), 90))[0]
