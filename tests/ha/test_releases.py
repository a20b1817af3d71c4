"""One twin that covers what differs between the supported releases.

It runs on each of them, so it and `gadget` use only what all of them have.
"""

from homeassistant.const import __version__

LEVEL = "number.node_level"


async def test_an_integration_from_its_flow_to_its_removal(kit):
    stores = {
        "plain": kit.directory / "plain/.storage",
        "sandboxed": kit.directory / "sandboxed/.storage/sandbox/twin",
    }

    async def scenario(home, see):
        see("release", (await home.ws("get_config"))["version"])
        store = stores[home.config_dir.name] / "gadget.hub"
        await home.request("POST", "/api/states/light.node_lamp_0", {"state": "taken"})

        steps = await home.flow("gadget", {"next_step_id": "connect"})
        see("form", steps)
        wrong = {"lamps": -1, "extra": {"retries": "many"}}
        see("invalid", await kit.error(home.continue_flow(steps[-1], wrong)))
        [created] = await home.continue_flow(steps[-1], {"host": "hub"})
        entry_id = created["result"]["entry_id"]
        again = await home.flow("gadget", {"next_step_id": "connect"}, {"host": "hub"})
        see("duplicate", again[-1])
        see("fresh", [await kit.run(home, "look"), await home.snapshot("gadget")])

        see("bad data", await kit.error(home.call("gadget.run", deed="look", extra=1)))
        see("failed", await kit.error(kit.run(home, "fail", how="translated")))

        await kit.run(home, "complain")
        see("issues", await kit.issues(home, "gadget"))
        path = "/api/repairs/issues/fix"
        fix = await home.request(
            "POST", path, {"handler": "gadget", "issue_id": "worn"}
        )
        see("fixed", [fix, await home.request("POST", f"{path}/{fix['flow_id']}", {})])
        see("no issues", await kit.issues(home, "gadget"))

        await home.flow("moon", {})
        phases = [{"condition": f"moon.is_{each}"} for each in ("waxing", "waning")]
        see("moon", [await home.ws("test_condition", condition=c) for c in phases])
        trigger = {"trigger": "moon.phase_changed", "options": {"phase": "cheese"}}
        see("trigger", await home.ws("validate_config", triggers=trigger))

        changes = await home.subscribe("subscribe_events", event_type="state_changed")
        await home.ws(
            "config/entity_registry/update",
            entity_id="light.node_lamp_0_2",
            new_entity_id="light.desk",
        )
        await kit.run(home, "look")
        await home.call("light.turn_on", entity_id="light.desk")
        await kit.run(
            home, "update_row", entity_id="sensor.node_heat", new_entity_id="sensor.hot"
        )
        await kit.run(home, "change", key="heat", native_value=30)
        await kit.run(home, "update_device", sw_version="2")
        await kit.run(home, "remove_entity", key="motion")
        see("transitions", kit.transitions(changes))
        see("changed", await home.snapshot("gadget"))

        await home.flow(entry_id, {"lamps": 2}, kind="options")
        await home.wait_for_state("light.node_lamp_1", "off")
        await home.entry("gadget")
        await kit.run(home, "save", size=1)
        store.with_name("gadget.torn").write_text("{")
        await kit.run(home, "save", delay=3600, colour="blue")
        await home.call("number.set_value", entity_id=LEVEL, value=42)
        await home.restart()
        await home.entry("gadget")
        see("saved", (await kit.run(home, "look"))["saved"])
        see("restarted", await home.snapshot("gadget"))

        was_stored = store.exists()
        await home.request("DELETE", f"/api/config/config_entries/entry/{entry_id}")
        see("stored", [was_stored, store.exists()])
        see("removed", await home.snapshot("gadget"))

        see("torn", (await kit.add_gadget(home, "torn"))["state"])
        see("set aside", len(list(store.parent.glob("gadget.torn.corrupt*"))))

    seen = await kit.twin(scenario, "gadget", "moon")

    assert seen["release"] == __version__
    fields = [each["name"] for each in seen["form"][-1]["data_schema"]]
    assert fields == ["host", "lamps", "poll", "rooms", "extra"]
    assert {"host", "lamps"} <= seen["invalid"]["body"]["errors"].keys()
    assert seen["duplicate"]["reason"] == "already_configured"
    assert "added as light.node_lamp_0_2" in seen["fresh"][0]["notes"]
    assert seen["bad data"]["code"] == "invalid_format"
    assert seen["failed"]["translation_key"] == "too_hot"
    assert (list(seen["issues"]), seen["no issues"]) == (["worn"], {})
    assert {type(each["result"]) for each in seen["moon"]} == {bool}
    assert "options" in seen["trigger"]["triggers"]["error"]
    assert seen["changed"]["states"]["light.desk"]["state"] == "on"
    assert seen["changed"]["states"]["sensor.hot"]["state"] == "30"
    assert seen["saved"] == {"size": 1, "colour": "blue", "stopped": True}
    assert seen["restarted"]["states"][LEVEL]["state"] == "42.0"
    assert seen["stored"] == [True, False]
    assert seen["removed"]["entities"] == {}
    assert (seen["torn"], seen["set aside"]) == ("loaded", 1)
