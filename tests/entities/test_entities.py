"""Entities and devices, as the integration and the user change them."""

from sandbox_testing import eventually

HEAT = "sensor.node_heat"


async def test_changes_by_the_integration(kit):
    async def scenario(home, see):
        for taken in ("light.node_lamp_0", "sensor.old_style"):
            await home.request("POST", f"/api/states/{taken}", {"state": "taken"})
        await kit.add_gadget(home)
        see("fresh", [await kit.run(home, "look"), await home.snapshot("gadget")])

        changes = await home.subscribe("subscribe_events", event_type="state_changed")
        await kit.run(home, "pulse")
        await kit.run(home, "append_in_place")
        see("attributes", (await home.state(HEAT))["attributes"])
        await kit.run(home, "change", key="heat", force_update=True)
        await kit.run(home, "change", key="heat", available=False)
        await kit.run(home, "change", key="price", name="Cost", state_class="total")
        await kit.run(home, "add_sensor", key="late")
        await home.wait_for_state("sensor.node_late", "7")
        await kit.run(home, "remove_entity", key="late")
        await kit.run(home, "remove_entity", key="motion", force=True)
        await kit.run(home, "update_row", entity_id=HEAT, new_entity_id="sensor.warmth")
        await kit.run(
            home, "update_row", entity_id="sensor.warmth", new_unique_id="warmth"
        )
        await kit.run(home, "remove_row", entity_id="number.node_level")
        await kit.run(home, "update_device", sw_version="2", name="Base", model="B")
        await kit.run(home, "set_state", entity_id="gadget.mood", state="good")
        await home.call("homeassistant.update_entity", entity_id="sensor.node_updates")
        see("transitions", kit.transitions(changes))
        see("changed", await home.snapshot("gadget"))

    seen = await kit.twin(scenario, "gadget")

    assert "added as light.node_lamp_0_2" in seen["fresh"][0]["notes"]
    assert seen["fresh"][1]["states"]["sensor.old_style_2"]["attributes"]["era"] == 2017
    assert seen["attributes"]["log"] == ["checked"]
    assert [state for _, state in seen["transitions"][:4]] == ["on", "off", "on", "off"]
    assert seen["transitions"][-2:] == [
        ["gadget.mood", "good"],
        ["sensor.node_updates", "1"],
    ]


async def test_changes_by_the_user(kit):
    async def scenario(home, see):
        entry = await kit.add_gadget(home)
        changes = await home.subscribe("subscribe_events", event_type="state_changed")

        async def update(entity_id, **fields):
            await home.ws(
                "config/entity_registry/update", entity_id=entity_id, **fields
            )
            # An action's round trip comes after the child has had the change.
            await kit.run(home, "look")

        await update(
            HEAT, options_domain="sensor", options={"unit_of_measurement": "K"}
        )
        await update(HEAT, name="Boiler", icon="mdi:fire")
        await update("sensor.node_updates", new_entity_id="sensor.count", name="Count")
        await update("light.node_lamp_0", new_entity_id="light.desk")
        await home.call("light.turn_on", entity_id="light.desk")
        await update("binary_sensor.node_motion", disabled_by="user")
        hub, node = await kit.device(home, "Hub"), await kit.device(home, "Node")
        await home.ws(
            "config/device_registry/update",
            device_id=hub["id"],
            name_by_user="Base",
            area_id="kitchen",
        )
        see("seen inside", await kit.run(home, "look"))
        see("transitions", kit.transitions(changes))
        see("changed", await home.snapshot("gadget"))

        await update("sensor.node_spare", disabled_by=None)
        await home.request(
            "POST", f"/api/config/config_entries/entry/{entry['entry_id']}/reload"
        )
        see("enabled", await home.state("sensor.node_spare"))
        see(
            "kept",
            await kit.error(
                home.ws("config/device_registry/remove", device_id=hub["id"])
            ),
        )
        await home.ws("config/device_registry/remove", device_id=node["id"])
        see("removed", await home.snapshot("gadget"))

    customize = "homeassistant:\n  customize:\n    sensor.old_style:\n      era: 1999\n"
    seen = await kit.twin(scenario, "gadget", configuration=customize)

    states = seen["changed"]["states"]
    assert (states[HEAT]["state"], states[HEAT]["attributes"]["icon"]) == (
        "293.15",
        "mdi:fire",
    )
    assert states["light.desk"]["state"] == "on"
    assert states["sensor.old_style"]["attributes"]["era"] == 1999
    assert seen["seen inside"]["area"] == "Kitchen"
    assert seen["enabled"]["state"] == "1"
    assert HEAT not in seen["removed"]["entities"]


async def test_a_users_edit_reaches_the_child_before_their_next_call(kit):
    async with kit.home("gadget") as home:
        await kit.add_gadget(home)
        await home.sandbox_pid("gadget")
        changes = await home.subscribe("subscribe_events", event_type="state_changed")
        for number in range(200):
            name = f"Heat {number}"
            await home.ws("config/entity_registry/update", entity_id=HEAT, name=name)
            await kit.run(home, "look")
            attributes = changes[-1]["data"]["new_state"]["attributes"]
            assert attributes["friendly_name"] == f"Node {name}"


async def test_a_write_of_options_is_answered_with_mains_copy(kit):
    async with kit.home("gadget") as home:
        await kit.add_gadget(home)
        await home.sandbox_pid("gadget")
        await kit.run(home, "set_options", entity_id=HEAT, one={"a": 1}, two={"b": 2})

        in_child = await kit.run(home, "row", entity_id=HEAT)

        row = await home.ws("config/entity_registry/get", entity_id=HEAT)
        assert row["options"]["two"] == {"b": 2}
        assert in_child == {
            "name": None,
            "options": row["options"],
            "at": row["modified_at"],
        }


async def test_an_area_of_200_lights_and_polling(kit):
    async def scenario(home, see):
        await kit.add_gadget(home, lamps=200, poll=True)
        node = await kit.device(home, "Node")
        await home.ws(
            "config/device_registry/update", device_id=node["id"], area_id="kitchen"
        )
        see("error", await kit.error(home.call("light.turn_on", area_id="kitchen")))
        states = await home.ws("get_states")
        see(
            "off",
            [
                s["entity_id"]
                for s in states
                if s["entity_id"][:6] == "light." and s["state"] != "on"
            ],
        )

        async def polled():
            return int((await home.state("sensor.node_polls"))["state"]) > 2

        await eventually(polled)

    seen = await kit.twin(scenario, "gadget")

    assert seen["error"]["message"] == "Lamp 13 is out of order"
    assert seen["off"] == ["light.node_lamp_13"]


async def test_core_configuration_is_followed(kit):
    async def scenario(home, see):
        await kit.add_gadget(home)
        await home.ws(
            "config/core/update",
            unit_system="metric",
            time_zone="Asia/Tokyo",
            latitude=35,
        )
        see("config", (await kit.run(home, "look"))["config"])
        (home.config_dir / "www").mkdir(exist_ok=True)
        paths = [str(home.config_dir / name) for name in ("www", "secrets.yaml")]
        see("paths", [await kit.run(home, "may_open", path=each) for each in paths])
        await home.restart()
        await home.entry("gadget")
        see("at boot", await kit.run(home, "look"))

    seen = await kit.twin(scenario, "gadget")

    assert seen["config"] == ["°C", "Asia/Tokyo", 35]
    assert seen["paths"] == [True, False]
    assert seen["at boot"]["state"] == "RUNNING"
    assert "started" in seen["at boot"]["notes"]
