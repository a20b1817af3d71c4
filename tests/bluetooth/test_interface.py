"""What a custom integration can do with Bluetooth, and what needs a permission."""

from functools import partial

from tests.support.airwaves import advertise, air, discoveries, discovery, with_airwaves

from sandbox_host.features.flows.permission_step import STEP
from sandbox_testing import eventually

KETTLE, SCALE = "AA:00:00:00:00:01", "AA:00:00:00:00:02"
LOCK, PHONE = "AA:00:00:00:00:03", "4A:00:00:00:00:04"


async def run(home, deed, /, **arguments):
    data = {"deed": deed, "with": arguments}
    return (await home.call("sniffer.run", return_response=True, **data))["result"]


async def until(get, key, expected):
    async def is_so():
        return (await get())[key] == expected

    await eventually(is_so)


async def test_callbacks_scanners_and_connections(kit):
    kit.seed_entries(sniffer={"unique_id": SCALE.lower().replace(":", "")})

    async def scenario(home, see):
        do, told = partial(run, home), partial(run, home, "hear")
        await advertise(home, SCALE, name="Scale", maker=(900, "01"))
        await home.entry("sniffer")
        await do("watch", address=SCALE)
        await until(partial(air, home), "scanned", [SCALE])

        # Only the last is news. Makers keep the order in which they were heard.
        await advertise(home, SCALE, -61, name="Scale", maker=(900, "01"))
        await advertise(home, SCALE, -90, "shed", name="Scale", maker=(900, "01"))
        await advertise(home, SCALE, -62, maker=(300, "02"))
        look = partial(do, "look", address=SCALE)
        await until(look, "by_scanner", {"hall": -62, "shed": -90})
        see("look", await look())

        see("services", await do("connect", address=SCALE))
        see("talk", await do("talk"))
        see("unreadable", await do("use", method="read_gatt_char", arguments=[3]))
        see("unknown", await do("use", method="read_gatt_char", arguments=[9]))
        see("unsupported", await do("use", method="unpair"))
        await do("use", method="disconnect")
        await do("use", method="connect")
        see("taken", await do("connect", address=SCALE))
        see("air", await air(home))
        await home.call("airwaves.hang_up", address=SCALE)
        await until(told, "link", [False, False])

        await home.call("airwaves.vanish", address=SCALE)
        await until(told, "gone", [SCALE])
        see("told", await told())
        see("gone", await look())

        await advertise(home, KETTLE, name="Kettle 7")
        see("found", flow := await discovery(home, "sniffer"))
        path = f"/api/config/config_entries/flow/{flow['flow_id']}"
        await home.request("DELETE", path)
        await do("rediscover", address=KETTLE)
        see("found again", await discovery(home, "sniffer"))

    seen = await kit.twin(scenario, "sniffer", **with_airwaves(kit))

    assert seen["told"]["each"] == [-61, -90, -62]
    assert [each["data"] for each, _ in seen["told"]["news"]] == [
        [[900, "01"]],
        [[900, "01"], [300, "02"]],
    ]
    assert "bytearray(b'two'), bytearray(b'Replies')), 247, True" in seen["talk"]
    assert seen["unreadable"].startswith("BleakGATTProtocolError")
    assert seen["taken"].startswith("BleakNotFoundError")
    assert seen["found"]["context"]["title_placeholders"] == {
        "name": "BluetoothServiceInfoBleak Kettle 7"
    }


async def test_phones_and_the_devices_of_others_need_a_permission(kit):
    lock = {"unique_id": LOCK, "disabled_by": "user"}
    kit.seed_entries(sniffer={}, yalexs_ble=lock)
    (kit.directory / "sandboxed").rename(kit.directory / "home")

    async with kit.home("sniffer", "chooser", **with_airwaves(kit)) as home:
        do, asks = partial(run, home), partial(kit.asks, home, "sniffer")

        async def hears(*addresses):
            async def is_so():
                return await do("addresses") == sorted(addresses)

            await eventually(is_so)

        async def offered():
            flows = await discoveries(home, "sniffer")
            return {"ids": sorted(each["context"]["unique_id"] for each in flows)}

        await home.entry("sniffer")
        await advertise(home, PHONE, maker=(76, "1005031c"))
        await advertise(home, LOCK, name="Kettle, or so it says")
        await advertise(home, SCALE, name="Scale")
        await advertise(home, KETTLE, name="Kettle")
        await hears(KETTLE)
        await until(offered, "ids", [KETTLE])

        # Its entry can name a device that nobody has set up, and no other.
        await do("claim", address=LOCK)
        await do("claim", address=SCALE)
        await hears(KETTLE, SCALE)
        assert (await do("look", address=LOCK))["latest"] is None
        await until(asks, "bluetooth_scan", ["*", LOCK])

        await kit.grant(home, "sniffer", bluetooth_scan=["*"])
        await hears(KETTLE, SCALE, LOCK, PHONE)
        await until(offered, "ids", [PHONE, KETTLE, LOCK])
        assert "needs a permission" in await do("connect", address=LOCK)
        assert await asks() == {"bluetooth_connect": [LOCK]}
        assert (await air(home))["connected"] == []

        await kit.grant(home, "sniffer", bluetooth_connect=[LOCK.lower()])
        await do("connect", address=LOCK)
        await do("watch", address=LOCK)
        await until(partial(air, home), "scanned", [LOCK])
        assert (await air(home))["connected"] == [LOCK]

        await kit.revoke(home, "sniffer", all=True)
        await hears(KETTLE, SCALE)
        await until(partial(air, home), "connected", [])
        await until(partial(air, home), "scanned", [])
        told = await do("hear")
        assert (told["link"], told["gone"]) == ([False], [LOCK])

        # One without a matcher asks in its dialog, and then lists what is there.
        [step] = await home.flow("chooser")
        assert step["step_id"] == STEP
        [field] = step["data_schema"]
        [option] = field["selector"]["select"]["options"]
        [listed] = await home.continue_flow(step, {field["name"]: [option["value"]]})
        assert listed["description_placeholders"] == {"devices": "4"}
