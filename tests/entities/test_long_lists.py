"""The short ways of a long list of entities, and of their states, end as the long."""

from sandbox_testing import eventually

TOLD = ("state_changed", "crowd_counted", "crowd_echo")


async def test_a_long_list_is_added_and_written_as_it_is_locally(kit):
    async def scenario(home, see):
        async def with_assists_notes():
            inside = await home.call("crowd.look", return_response=True)
            return all("conversation" in row for *_, row in inside["rows"]) and inside

        async def look(name):
            see(name, await home.snapshot("crowd"))
            see(f"{name}, inside", await eventually(with_assists_notes))

        await home.request("POST", "/api/states/sensor.member_6", {"state": "taken"})
        changes = await home.subscribe("subscribe_events", event_type="state_changed")
        await home.flow("crowd")
        entry = await home.entry("crowd")
        await look("new")
        see("first states", sorted(kit.transitions(changes, "sensor.")))

        events = await home.subscribe("subscribe_events")
        await home.call("crowd.count")
        told = [each for each in events if each["event_type"] in TOLD]
        see(
            "order",
            [each["data"].get("entity_id", each["event_type"]) for each in told],
        )
        await look("counted")

        await home.ws(
            "config/entity_registry/update", entity_id="sensor.member_20", name="Mine"
        )
        path = f"/api/config/config_entries/entry/{entry['entry_id']}"
        await home.request("DELETE", path)
        await home.flow("crowd")
        await home.entry("crowd")
        await look("back")

    seen = await kit.twin(scenario, "crowd")

    inside = seen["new, inside"]
    assert inside["added as"][2:6] == [
        f"sensor.member_{each}" for each in ("2", "2_2", "4", "6_2")
    ]
    assert len(inside["created"]) == 39
    assert all(is_own for is_own, *_ in inside["rows"])
    power = seen["new"]["entities"]["sensor.member_17"]
    assert power["options"]["sensor"] == {"suggested_display_precision": 0}
    assert seen["order"][:5] == [
        "sensor.member_0",
        "sensor.member_1",
        "crowd_counted",
        "crowd_echo",
        "sensor.member_2",
    ]
    assert seen["counted, inside"]["heard"] == ["0", "1", "2"]
    assert seen["back"]["entities"]["sensor.member_20"]["name"] == "Mine"
