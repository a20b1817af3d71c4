"""Built-in integrations hear their Bluetooth devices, and connect to them."""

import json
import os
import signal

from tests.support.airwaves import advertise, air, discovery, with_airwaves

DOMAINS = ("bthome", "xiaomi_ble", "ibeacon", "switchbot")
THERMOMETER, PLANT = "A4:C1:38:8D:18:B2", "C4:7C:8D:6A:3E:7A"
BEACON, BOT = "D0:11:22:33:44:55", "E0:11:22:33:44:66"
METRIC = "homeassistant:\n  unit_system: metric\n"
TEMPERATURE = "sensor.bthome_sensor_18b2_temperature"


def ibeacon(power):
    return (76, f"0215{'42' * 16}00010002{power}")


async def add_discovered(home, domain):
    flow = await discovery(home, domain)
    steps = await home.continue_flow({**flow, "type": "form"}, {})
    await home.entry(domain)
    return [flow, steps]


async def test_four_integrations_from_discovery_to_a_restart(kit):
    async def scenario(home, see):
        await advertise(home, THERMOMETER, service=(0xFCD2, "400001 02ca09 03bf13"))
        see("bthome found", await add_discovered(home, "bthome"))
        await home.wait_for_state(TEMPERATURE, "25.06")

        plant = (0xFE95, "71209800667a3e6a8d7cc40d041002c400")
        await advertise(home, PLANT, name="Flower care", service=plant, scanner="shed")
        see("xiaomi found", await add_discovered(home, "xiaomi_ble"))
        await home.wait_for_state("sensor.plant_sensor_3e7a_temperature", "19.6")

        await advertise(home, BEACON, name="Keys", maker=ibeacon("c5"))
        see("ibeacon found", await add_discovered(home, "ibeacon"))
        await home.wait_for_state("device_tracker.keys_4455", "home")

        await advertise(home, BOT, name="WoHand", service=(0x0D00, "4890d9"))
        see("switchbot found", await add_discovered(home, "switchbot"))
        await home.call("switch.turn_on", entity_id="switch.bot_4466")
        see("commands", await air(home))

        # Each value arrives, however soon the next one follows.
        changes = await home.subscribe("subscribe_events", event_type="state_changed")
        for number in (2, 3, 4):
            data = f"4000{number:02x} 02{number:02x}00"
            await advertise(home, THERMOMETER, service=(0xFCD2, data))
        await home.wait_for_state(TEMPERATURE, "0.04")
        see("changes", kit.transitions(changes, TEMPERATURE))
        for domain in DOMAINS:
            see(domain, await home.snapshot(domain))

        if home.sandboxed:
            assert await kit.issues(home) == {}
            os.kill(pid := await home.sandbox_pid("bthome"), signal.SIGKILL)
            await kit.replaced(home, pid, "bthome")
            assert (await air(home))["connected"] == []
        await home.call("airwaves.vanish", address=BEACON)
        await home.wait_for_state("device_tracker.keys_4455", "not_home")
        await advertise(home, THERMOMETER, service=(0xFCD2, "400005 020500"))
        await home.wait_for_state(TEMPERATURE, "0.05")
        await home.call("airwaves.vanish", address=THERMOMETER)
        await home.wait_for_state(TEMPERATURE, "unavailable")

        # A sensor that sleeps has nothing but the store to come back from.
        await home.restart()
        entry_id = (await home.entry("bthome"))["entry_id"]
        store = home.config_dir / ".storage/bluetooth.passive_update_processor"
        stored = json.loads(store.read_text())["data"][entry_id]
        see("stored", stored["sensor"]["entity_data"])
        await advertise(home, THERMOMETER, service=(0xFCD2, "400006 0161"))
        await home.wait_for_state(TEMPERATURE, "0.05")

    seen = await kit.twin(scenario, *DOMAINS, **with_airwaves(kit, METRIC))

    assert seen["commands"]["connected"] == [BOT]
    assert ["570101", False] in seen["commands"]["written"]
    assert [state for _, state in seen["changes"]] == ["0.02", "0.03", "0.04"]
    assert seen["stored"]["temperature___"] == 0.05
