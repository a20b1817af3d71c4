"""Config flows, and the life of the entries that they make."""

import json

from sandbox_testing import eventually

CONNECT = {"next_step_id": "connect"}


async def waiting(home):
    return await home.ws("config_entries/flow/progress")


async def test_forms_menus_errors_and_aborts(kit):
    async def scenario(home, see):
        steps = await home.flow("gadget", CONNECT, {"host": "nowhere", "rooms": ["2"]})
        see("steps", steps)
        wrong = {"lamps": -1, "extra": {"retries": "many"}, "colour": "red"}
        see("invalid", await kit.error(home.continue_flow(steps[-1], wrong)))
        see(
            "created", await home.continue_flow(steps[-1], {"host": "hub", "extra": {}})
        )
        see("duplicate", await home.flow("gadget", CONNECT, {"host": "hub"}))
        see(
            "no such option",
            await kit.error(home.flow("gadget", {"next_step_id": "x"})),
        )

        progressed = await home.subscribe(
            "subscribe_events", event_type="data_entry_flow_progressed"
        )
        see("progress", (steps := await home.flow("gadget", {"next_step_id": "pair"})))
        await eventually(lambda: progressed)
        path = f"/api/config/config_entries/flow/{steps[0]['flow_id']}"
        see("paired", await home.request("GET", path))
        see("cancelled", await home.request("DELETE", path))

        see(
            "discovered",
            [await kit.run(home, "discover", serial="7") for _ in range(2)],
        )
        see(
            "waiting",
            [flow["context"]["title_placeholders"] for flow in await waiting(home)],
        )
        see(
            "strings",
            await home.ws(
                "frontend/get_translations",
                language="en",
                category="config",
                integration="gadget",
            ),
        )
        see("manifest", await home.ws("manifest/get", integration="gadget"))

    seen = await kit.twin(scenario, "gadget")

    assert [step["type"] for step in seen["steps"]] == ["menu", "form", "form"]
    assert seen["steps"][-1]["errors"] == {"host": "cannot_connect"}
    assert {"host", "lamps", "base"} == seen["invalid"]["body"]["errors"].keys()
    assert seen["created"][0]["result"]["state"] == "loaded"
    assert seen["duplicate"][-1]["reason"] == "already_configured"
    assert seen["paired"]["step_id"] == "connect"
    assert seen["waiting"] == [{"name": "7"}]
    assert seen["discovered"] == [["form", "connect"], ["abort", "already_in_progress"]]


async def test_import_from_yaml_and_an_ignored_discovery(kit):
    async def scenario(home, see):
        see("entry", await home.entry("gadget"))
        await kit.run(home, "discover", serial="7")
        [flow] = await waiting(home)
        await home.ws("config_entries/ignore_flow", flow_id=flow["flow_id"], title="7")
        see("again", [await kit.run(home, "discover", serial="7") for _ in range(3)])
        entries = await home.ws("config_entries/get", domain="gadget")
        see("sources", [each["source"] for each in entries])
        await home.request(
            "DELETE", f"/api/config/config_entries/entry/{entries[1]['entry_id']}"
        )
        see("no longer ignored", await kit.run(home, "discover", serial="7"))

    seen = await kit.twin(scenario, "gadget", configuration="gadget:\n  host: attic\n")

    assert (seen["entry"]["source"], seen["entry"]["title"]) == ("import", "attic")
    assert seen["again"] == [["abort", "already_configured"]] * 3
    assert seen["sources"] == ["import", "ignore"]
    assert seen["no longer ignored"] == ["form", "connect"]


async def test_set_up_that_fails(kit):
    async def scenario(home, see):
        for host in ("offline", "broken", "buggy", "locked"):
            see(host, await kit.add_gadget(home, host))
        [reauth] = await eventually(lambda: waiting(home))
        see("reauth", reauth)
        see("issue", list(await kit.issues(home, "homeassistant")) != [])
        see(
            "mended",
            await home.continue_flow(reauth | {"type": "form"}, {"host": "open"}),
        )
        see("loaded", await home.entry("gadget"))
        await home.wait_for_log("raise KeyError")

    seen = await kit.twin(scenario, "gadget")

    assert (seen["offline"]["state"], seen["offline"]["reason"]) == (
        "setup_retry",
        "No answer",
    )
    assert seen["broken"]["reason"] == "The hub is broken"
    assert seen["buggy"]["state"] == "setup_error"
    assert seen["mended"][-1]["reason"] == "reauth_successful"


async def test_life_of_an_entry(kit):
    async def scenario(home, see):
        entry_id = (await kit.add_gadget(home))["entry_id"]
        states = await home.subscribe("config_entries/subscribe")

        async def after(label, result):
            await home.entry("gadget")
            see(
                label,
                [result, await kit.run(home, "look"), await home.snapshot("gadget")],
            )

        await after("own update", await kit.run(home, "update_entry", title="Attic"))
        await after(
            "renamed",
            await home.ws("config_entries/update", entry_id=entry_id, title="Loft"),
        )
        await after("own reload", await kit.run(home, "reload"))
        steps = await home.flow(entry_id, {"lamps": 2}, kind="options")
        await home.wait_for_state("light.node_lamp_1", "off")
        await after("options", steps)
        await home.flow("meter", {"name": "gas"}, kind="subentry", entry_id=entry_id)
        await kit.run(home, "add_meter", name="hot_water")
        path = f"/api/config/config_entries/entry/{entry_id}"
        await after("subentry", await home.request("POST", f"{path}/reload"))

        await home.ws("config_entries/disable", entry_id=entry_id, disabled_by="user")
        see("disabled", await home.snapshot("gadget"))
        await home.ws("config_entries/disable", entry_id=entry_id, disabled_by=None)
        await after("enabled", None)

        removed = await home.subscribe("subscribe_events", event_type="gadget_removed")
        see(
            "removed",
            [await home.request("DELETE", path), await home.snapshot("gadget")],
        )
        see("farewell", [event["data"] for event in removed])
        # Home Assistant's own entries may still be changing.
        changed = [each["entry"] for batch in states[1:] for each in batch]
        see("states", [each["state"] for each in changed if each["domain"] == "gadget"])
        await after("added again", await kit.add_gadget(home))

    seen = await kit.twin(scenario, "gadget")

    assert seen["renamed"][1]["entry"][1:] == ["Loft", "loaded"]
    assert {"sensor.gas", "sensor.hot_water"} <= {*seen["subentry"][2]["states"]}
    assert seen["farewell"] == [{"title": "Loft"}]
    assert seen["removed"][1]["entities"] == {}
    assert seen["added again"][1]["device"] == seen["enabled"][1]["device"]


async def test_migration(kit):
    async def scenario(home, see):
        await kit.add_gadget(home)
        await home.stop()
        path = home.config_dir / ".storage/core.config_entries"
        stored = json.loads(path.read_text())
        [entry] = (
            each for each in stored["data"]["entries"] if each["domain"] == "gadget"
        )
        entry |= {"version": 1, "data": {"ip": "old"}}
        path.write_text(json.dumps(stored))
        await home.start()
        await home.entry("gadget")
        await home.restart()
        entries = json.loads(path.read_text())["data"]["entries"]
        see(
            "stored",
            [[e["version"], e["data"]] for e in entries if e["domain"] == "gadget"],
        )

    assert await kit.twin(scenario, "gadget") == {"stored": [[2, {"host": "old"}]]}
