"""The built-in `shelly`, against simulated relays of both generations."""

import aiohttp
from tests.devices import shelly
from tests.support.proxies import (
    THERMOMETER,
    add_discovered,
    bthome,
    gaps,
    scanners,
    until_scanner,
)

from sandbox_testing import eventually

PUMP = "switch.pump"
CONFIGURATION = "logbook:\nrecorder:\n  commit_interval: 0\n"


async def use_the_relay(kit, home, see, plus):
    see("flow", await home.flow("shelly", {"host": "127.0.0.1", "port": plus.port}))
    await home.wait_for_state(PUMP, "off")
    await home.call("switch.turn_on", entity_id=PUMP)
    await home.wait_for_state("sensor.pump_power", "40.5")
    snapshot = await home.snapshot("shelly")
    for device in snapshot["devices"]:
        assert device.pop("configuration_url") == f"http://127.0.0.1:{plus.port}"
    see("shelly", snapshot)

    # A battery device comes to Home Assistant instead, with no token.
    async with (
        aiohttp.ClientSession() as web,
        web.ws_connect(f"{home.url}/api/shelly/ws", protocols=["json-rpc"]) as link,
    ):
        news = {"switch:0": {"output": False}}
        await link.send_json(shelly.notice("NotifyStatus", news))
        await home.wait_for_state(PUMP, "off")
        see("subprotocol", link.protocol)

    [issue] = (await kit.issues(home, "shelly")).values()
    path = "/api/repairs/issues/fix"
    start = {"handler": "shelly", "issue_id": issue["issue_id"]}
    step = await home.request("POST", path, start)
    answer = {"next_step_id": "confirm"}
    step = await home.request("POST", f"{path}/{step['flow_id']}", answer)
    see("repair", [step["type"], plus.calls[-1]])


async def press_the_button(kit, home, see, plus):
    device = await kit.device(home, "Pump")
    triggers = await home.ws("device_automation/trigger/list", device_id=device["id"])
    [trigger] = (each for each in triggers if each["type"] == "double_push")
    del trigger["metadata"]
    fired = await home.subscribe("subscribe_trigger", trigger=trigger)
    await plus.tell("input:0", "double_push")
    await eventually(lambda: fired)
    see("click", fired[0]["variables"]["trigger"]["event"]["data"])

    async def described():
        since = "2020-01-01T00:00:00Z"
        rows = await home.ws(
            "logbook/get_events", start_time=since, device_ids=[device["id"]]
        )
        return [each["message"] for each in rows if each.get("domain") == "shelly"]

    see("logbook", await eventually(described))


async def scan(home, see, plus):
    entry = await home.entry("shelly")
    mode = {"ble_scanner_mode": "passive"}
    await home.flow(entry["entry_id"], mode, kind="options")
    await until_scanner(home, shelly.BLUETOOTH_MAC)
    await eventually(lambda: "Script.Start" in plus.calls)
    see("scanners", await scanners(home))
    await plus.hear(THERMOMETER, bthome(20, packet=1))
    await add_discovered(home, "bthome")
    await plus.hear(THERMOMETER, bthome(25, packet=2))
    await home.wait_for_state("sensor.attic_0001_temperature", "77.0")


async def test_a_plus_relay_with_its_button_and_its_scanner(kit):
    async def scenario(home, see):
        async with shelly.serve_plus() as plus:
            await use_the_relay(kit, home, see, plus)
            await press_the_button(kit, home, see, plus)
            await scan(home, see, plus)
            see("gaps", await gaps(kit, home))

    seen = await kit.twin(scenario, "shelly", configuration=CONFIGURATION)

    assert seen["shelly"]["states"][PUMP]["state"] == "on"
    assert seen["subprotocol"] == "json-rpc"
    assert seen["repair"] == ["create_entry", "WiFi.SetConfig"]
    assert seen["click"]["click_type"] == "double_push"
    assert "double_push" in seen["logbook"][0]
    assert seen["scanners"][shelly.BLUETOOTH_MAC]["connectable"] is False


async def test_the_first_generation_reports_over_coap(kit, no_network):
    """This is no twin, since only one home can have the port of CoAP."""
    async with shelly.serve_one() as one, kit.home(sandboxes={}) as home:
        # A real one is on the home network, where every port is open.
        await kit.grant(home, "shelly", connect=[f"{one.HOST}:5683"])
        await home.flow("shelly", {"host": one.HOST, "port": 80})
        await home.wait_for_state("switch.gate", "off")
        one.flip()
        await home.wait_for_state("switch.gate", "on")
        await home.call("switch.turn_off", entity_id="switch.gate")

        assert not one.is_on
        group = await kit.group(home, "built-in.shelly")
        assert group["pid"] == await home.sandbox_pid("shelly")
