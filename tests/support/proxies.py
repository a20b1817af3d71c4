"""What tests of Bluetooth proxies have in common."""

from sandbox_testing import eventually

THERMOMETER = "A4:C1:38:00:00:01"


def bthome(degrees, packet):
    """Return the advertisement of a thermometer that speaks BTHome."""
    data = b"\xd2\xfc\x40\x00%c\x02" % packet + (degrees * 100).to_bytes(2, "little")
    return b"\x02\x01\x06\x06\x09Attic%c\x16" % (len(data) + 1) + data


async def add_discovered(home, domain):
    """Wait for a discovery, confirm it, and return the entry."""

    async def found():
        flows = await home.ws("config_entries/flow/progress")
        return [each for each in flows if each["handler"] == domain]

    [flow] = await eventually(found, 90)
    await home.continue_flow(flow | {"type": "form"}, {})
    return await home.entry(domain)


async def scanners(home):
    """Return the details of the scanners that are registered now, by source."""
    events = await home.subscribe("bluetooth/subscribe_scanner_details")
    await home.ws("get_config")
    return {each["source"]: each for event in events for each in event.get("add", ())}


async def until_scanner(home, source, is_there=True):
    async def is_so():
        return (source in await scanners(home)) == is_there

    await eventually(is_so, 60)


async def gaps(kit, home):
    """Return all that Sandbox's repair issues say."""
    issues = await kit.issues(home)
    return {
        name: each["translation_placeholders"]
        for name, each in issues.items()
        if name.startswith(("asks_", "gaps_", "refus"))
    }
