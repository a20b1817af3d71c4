"""Infrared and radio emitters and receivers, used across processes."""

import json
import os
import shutil
import signal

from tests.support.broadlink import blaster

from sandbox_testing import eventually

BAND = 433_920_000
NEC = {"address": 4, "command": 8}
OOK = {"frequency": BAND, "timings": [300, -900, 900, -300]}


def copy_beacon(kit, config_dir, domain):
    """Install `beacon` under another name. Being there first, it stays on main."""
    folder = config_dir / "custom_components" / domain
    shutil.copytree(kit.components / "beacon", folder)
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"domain": domain}))


async def wait_for_entities(home, *domains):
    for domain in domains:
        for kind in ("infrared", "radio_frequency"):
            for end in ("in", "out"):
                await home.wait_for_state(f"{kind}.{domain}_{end}", "unknown")


async def test_built_in_consumers_use_a_broadlink(kit, no_network):
    for name in ("plain", "sandboxed"):
        copy_beacon(kit, kit.directory / name, "tower")
    emitter = "infrared.blaster_ir_emitter"
    transmitter = "radio_frequency.blaster_rf_transmitter"

    async def scenario(home, see):
        host = "127.0.80.2" if home.sandboxed else "127.0.80.1"
        await kit.grant(home, "broadlink", connect_local=f"{host}:80")
        async with blaster(host) as device:
            await home.flow("broadlink", {"host": host}, {"name": "Blaster"})
            await home.entry("broadlink")
            see("broadlink", (await home.snapshot("broadlink"))["states"])
            picked = {
                "infrared_entity_id": emitter,
                "infrared_receiver_entity_id": "infrared.tower_in",
            }
            steps = await home.flow("lg_infrared", {"next_step_id": "tv"}, picked)
            for field in steps[1]["data_schema"]:
                field["selector"]["entity"]["include_entities"].sort()
            see("steps", steps)
            await home.flow("honeywell_string_lights", {"transmitter": transmitter})
            await home.entry("lg_infrared")
            await home.entry("honeywell_string_lights")
            see("television", await home.snapshot("lg_infrared"))

            await home.call("media_player.volume_up", entity_id="media_player.lg_tv")
            await home.call("light.turn_on", entity_id="light.honeywell_string_lights")
            await home.call("tower.send", through=emitter, **NEC)
            see("codes", device.codes)
            see("by", (await home.state(emitter))["context"]["user_id"] == home.user_id)

            await home.call(
                "tower.send", through="infrared.tower_out", address=0xFB04, command=2
            )

            async def heard():
                state = await home.state("event.lg_tv_received_command")
                return state["attributes"]["event_type"]

            see("heard", await eventually(heard))
            if home.sandboxed:
                domains = ("broadlink", "lg_infrared", "honeywell_string_lights")
                assert len({await home.sandbox_pid(each) for each in domains}) == 3
                held = (await home.ws("sandbox/grants"))["integrations"]["lg_infrared"]
                assert held["grants"]["control"] == sorted(picked.values())
                assert await kit.issues(home) == {}

    seen = await kit.twin(scenario, "broadlink", configuration="tower:\n")

    assert seen["broadlink"]["sensor.blaster_temperature"]["state"] == "70.7"
    assert [each[:2] for each in seen["codes"]] == ["26", "b1", "26"]
    assert seen["heard"] == "volume_up"
    assert seen["by"]


async def test_both_ways_between_a_sandbox_and_main(kit):
    for name in ("plain", "sandboxed"):
        copy_beacon(kit, kit.directory / name, "tower")
    everything = ["infrared.*", "radio_frequency.*"]

    async def use(home, see, user, owner):
        sent = await home.subscribe("subscribe_events", event_type=f"{owner}_sent")
        heard = await home.subscribe("subscribe_events", event_type=f"{user}_heard")
        light, radio = f"infrared.{owner}", f"radio_frequency.{owner}"
        action = f"{user}.send"
        await home.call(f"{user}.listen", to=f"{light}_in")
        await home.call(f"{user}.listen", to=f"{radio}_in")
        await home.call(action, through=f"{light}_out", repeat_count=2, **NEC)
        await home.call(action, through=f"{radio}_out", **OOK)
        more = {"repeat_count": 5, "symbol_rate": 2400, "output_power": -1.5}
        await home.call(action, through=f"{radio}_out", **OOK, **more)
        await eventually(lambda: len(heard) == len(sent) == 3)
        failing = [
            home.call(action, through=f"{radio}_out", frequency=BAND, timings=[]),
            home.call(action, through=f"{radio}_out", frequency=1, timings=[1]),
            home.call(action, through=f"{light}_in", **NEC),
            home.call(action, through="infrared.absent", **NEC),
            home.call(f"{user}.listen", to=f"{light}_out"),
        ]
        see(
            user,
            {
                "sent": [each["data"] for each in sent],
                "heard": [each["data"] for each in heard],
                "errors": [await kit.error(each) for each in failing],
                "found": [
                    await home.call(f"{user}.find", return_response=True, frequency=e)
                    for e in (BAND, 1)
                ],
            },
        )

    async def scenario(home, see):
        await wait_for_entities(home, "beacon", "tower")
        await kit.grant(home, "beacon", read=everything, control=everything)
        await use(home, see, "beacon", "tower")
        await use(home, see, "tower", "beacon")
        listed = await home.ws("radio_frequency/list")
        see("radios", {k: sorted(v, key=str) for k, v in listed.items()})
        see("states", (await home.snapshot("beacon"))["states"])

    seen = await kit.twin(scenario, "beacon", configuration="beacon:\ntower:\n")

    for each in (seen["beacon"], seen["tower"]):
        assert each["sent"][2]["output_power"] == -1.5
        assert each["heard"][1]["timings"] == OOK["timings"]
        assert [len(found["transmitters"]) for found in each["found"]] == [2, 0]


async def test_permissions_and_a_crash_between_two_sandboxes(kit):
    copy_beacon(kit, kit.directory / "home", "tower")
    out, into = "radio_frequency.tower_out", "radio_frequency.tower_in"
    home = kit.home(
        "beacon",
        sandboxes={"beacon": "beacon", "tower": "tower"},
        configuration="beacon: {blaster: infrared.tower_out}\ntower:\n",
    )

    async def transmit(pulse, user="tower"):
        await home.call(f"{user}.send", through=out, frequency=BAND, timings=[pulse])

    async def has_asked():
        listed = await home.ws("sandbox/grants", integration="beacon")
        asked = listed["integrations"]["beacon"]["asks"]
        # The first is proposed from its YAML, and the others have been refused.
        control = ["infrared.tower_out", into, out]
        return asked.get("control") == control and "infrared.*" in asked["read"]

    async with home:
        await wait_for_entities(home, "beacon", "tower")
        heard = await home.subscribe("subscribe_events", event_type="beacon_heard")
        found = await home.call("beacon.find", return_response=True, frequency=BAND)
        assert found["transmitters"] == ["radio_frequency.beacon_out"]
        error = await kit.error(transmit(1, "beacon"))
        assert error["translation_key"] == "signal_refused"
        await home.call("beacon.listen", to=into)
        await eventually(has_asked)

        await kit.grant(home, "beacon", read="*")
        await kit.error(transmit(2, "beacon"))
        await transmit(3)
        await kit.grant(home, "beacon", control=[out, into])
        await transmit(4, "beacon")
        await eventually(lambda: heard)
        endless = home.call("beacon.send", through=out, repeat_count=10**9, **OOK)
        assert "timings with its repeats" in (await kit.error(endless))["message"]

        os.kill(pid := await home.sandbox_pid("tower"), signal.SIGKILL)

        async def is_replaced():
            group = await kit.group(home, "tower")
            return group["pid"] != pid

        await eventually(is_replaced, 90)
        await transmit(5, "beacon")
        await eventually(lambda: len(heard) == 2)

        await kit.revoke(home, "beacon", control=into)
        await transmit(6, "beacon")
        await kit.grant(home, "beacon", control=into)
        await transmit(7, "beacon")
        await eventually(lambda: len(heard) == 3)

    assert [each["data"]["timings"] for each in heard] == [[4], [5], [7]]


async def test_a_consumer_that_moves_in_keeps_its_emitter(kit):
    copy_beacon(kit, kit.directory / "home", "tower")
    picked = {"infrared_entity_id": "infrared.tower_out"}
    home = kit.home(sandboxes={"lg_infrared": "main"}, configuration="tower:\n")
    async with home:
        await wait_for_entities(home, "tower")
        await home.flow("lg_infrared", {"next_step_id": "tv"}, picked)
        await home.ws("sandbox/assign", integration="lg_infrared", group="remotes")
        await home.restart()
        await home.entry("lg_infrared")
        await home.wait_for_state("media_player.lg_tv", "on")
        sent = await home.subscribe("subscribe_events", event_type="tower_sent")

        await home.call("media_player.volume_up", entity_id="media_player.lg_tv")

        await eventually(lambda: sent)
        assert await home.sandbox_pid("lg_infrared")
