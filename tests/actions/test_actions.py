"""An integration's own actions and events, and who caused them."""

from sandbox_testing import eventually

LAMP = "light.node_lamp_0"


async def test_responses_errors_and_descriptions(kit):
    async def scenario(home, see):
        await kit.add_gadget(home)
        for how in ("translated", "own class", "key"):
            see(how, await kit.error(kit.run(home, "fail", how=how)))
        see("schema", await kit.error(home.call("gadget.run", deed="pulse", extra=1)))
        see("no response", await kit.error(home.call("gadget.targets", entity_id=LAMP)))
        see(
            "blink",
            await home.call(
                "gadget.blink", return_response=True, entity_id=LAMP, times="3"
            ),
        )
        await kit.run(home, "add_action")
        await kit.run(home, "look")
        see("described", (await home.ws("get_services"))["gadget"])
        await kit.run(home, "remove_action")
        see("removed", await kit.error(home.call("gadget.late")))
        await kit.run(home, "add_loose_action")
        see("loose", await home.call("gadget.loose", return_response=True))

        data = {"deed": "add_sensors", "with": {"keys": ["one", "two", "three"]}}
        found = {"value": "{{ states('sensor.node_three') }}"}
        steps = [
            {"action": "gadget.run", "data": data},
            {"variables": {"found": found}},
            {"stop": "", "response_variable": "found"},
        ]
        see("added", (await home.ws("execute_script", sequence=steps))["response"])

        await home.request("POST", f"/api/states/{LAMP}", {"state": "dim"})
        overwritten = await kit.run(home, "read_state", entity_id=LAMP)
        await home.call("light.turn_off", entity_id=LAMP)
        see("overwritten", [overwritten, (await home.state(LAMP))["state"]])
        see(
            "icons",
            await home.ws(
                "frontend/get_icons", category="services", integration="gadget"
            ),
        )

    seen = await kit.twin(scenario, "gadget")

    assert seen["translated"]["message"] == "Validation error: Too hot by 3 degrees"
    assert seen["own class"]["message"] == "The hub is confused"
    assert seen["schema"]["code"] == "invalid_format"
    assert seen["blink"] == {LAMP: {"times": 3}}
    assert seen["described"]["late"]["name"] == "Added late"
    assert seen["removed"]["code"] == "not_found"
    assert seen["loose"] == {"loose": True}
    assert seen["added"] == {"value": 7}
    assert seen["overwritten"] == ["dim", "off"]


async def test_targets_and_permissions(kit):
    async def scenario(home, see):
        await kit.add_gadget(home, lamps=2)
        node = await kit.device(home, "Node")
        floor = await home.ws("config/floor_registry/create", name="Ground")
        label = await home.ws("config/label_registry/create", name="Night")
        await home.ws(
            "config/area_registry/update", area_id="kitchen", floor_id=floor["floor_id"]
        )
        await home.ws(
            "config/device_registry/update", device_id=node["id"], area_id="kitchen"
        )
        await home.ws(
            "config/entity_registry/update", entity_id=LAMP, labels=[label["label_id"]]
        )
        for name, target in {
            "floor": {"floor_id": "ground"},
            "label": {"label_id": "night"},
            "device": {"device_id": node["id"], "exclude": {"entity_id": LAMP}},
            "all": {"entity_id": "all"},
        }.items():
            see(name, await home.call("gadget.blink", return_response=True, **target))
        see(
            "extracted",
            await home.call("gadget.targets", return_response=True, floor_id="ground"),
        )

        see("owner", (await kit.run(home, "whoami"))[1])
        async with home.as_user(read_only=True) as guest:
            see("guest", await kit.run(guest, "whoami"))
            see("admin only", await kit.error(guest.call("gadget.reset")))
            see(
                "no control",
                await kit.error(guest.call("gadget.blink", floor_id="ground")),
            )
            await guest.call("gadget.blink", entity_id="all", times=9)
            see("untouched", (await home.state(LAMP))["attributes"]["brightness"])
            if home.sandboxed:
                assert (await kit.error(guest.ws("sandbox/info")))[
                    "code"
                ] == "unauthorized"

    seen = await kit.twin(scenario, "gadget")

    assert (len(seen["floor"]), list(seen["label"])) == (2, [LAMP])
    assert list(seen["device"]) == ["light.node_lamp_1"]
    assert "sensor.node_heat" in seen["extracted"]["entities"]
    assert (seen["owner"], seen["guest"]) == (True, ["Guest", False])
    assert (
        seen["admin only"]["message"] == seen["no control"]["message"] == "Unauthorized"
    )
    assert seen["untouched"] == 1


async def test_changes_keep_the_context_of_their_cause(kit):
    async def scenario(home, see):
        await kit.add_gadget(home)
        events = await home.subscribe("subscribe_events", event_type="gadget_pulsed")
        data = {"entity_id": LAMP}
        turned = await home.ws(
            "call_service", domain="light", service="turn_on", service_data=data
        )
        data = {"deed": "pulse"}
        pulsed = await home.ws(
            "call_service", domain="gadget", service="run", service_data=data
        )
        [event] = await eventually(lambda: events)
        see(
            "same context",
            [
                (await home.state(LAMP))["context"] == turned["context"],
                (await home.state("binary_sensor.node_motion"))["context"]
                == pulsed["context"],
                event["context"] == pulsed["context"],
                event["context"]["user_id"] == home.user_id,
            ],
        )
        see("data", event["data"])

    assert await kit.twin(scenario, "gadget") == {
        "same context": [True] * 4,
        "data": {"count": 2},
    }


async def test_what_does_not_cross_is_named(kit):
    async with kit.home("gadget", configuration="input_boolean:\n  door:\n") as home:
        await home.request("POST", "/api/states/sensor.taken", {"state": "theirs"})
        entry = await kit.add_gadget(home)
        await home.sandbox_pid("gadget")
        assert await kit.issues(home) == {}
        tags = await home.subscribe("subscribe_events", event_type="tag_scanned")

        await kit.run(
            home,
            "overreach",
            entity_id="input_boolean.door",
            domain="zone",
            heard="zha_event",
            fired="tag_scanned",
        )
        await kit.run(home, "look")

        # There is no `sun.sun` or `person.me` to grant.
        asks = await kit.asks(home, "gadget")
        assert asks["read"] == ["input_boolean.door", "zone.*"]
        assert (asks["listen"], asks["fire"]) == (["zha_event"], ["tag_scanned"])
        issue = (await kit.issues(home))["gaps_gadget"]
        assert issue["translation_placeholders"]["gaps"].splitlines() == [
            "- `setting the state of input_boolean.door`",
            "- `replacing another integration's action input_boolean.turn_on`",
        ]
        assert tags == []
        assert (await home.state("input_boolean.door"))["state"] == "off"
        assert (await home.state("sensor.taken"))["state"] == "theirs"
        await home.wait_for_log("The state of sensor.taken is not this sandbox's")

        await home.request(
            "DELETE", f"/api/config/config_entries/entry/{entry['entry_id']}"
        )
        assert await kit.issues(home) == {}


async def test_what_does_not_fit_fails_alone(kit):
    async with kit.home("gadget") as home:
        await kit.add_gadget(home)
        pid = await home.sandbox_pid("gadget")

        await kit.run(home, "send_unfit", what="object")
        await kit.run(home, "send_unfit", what="17 MiB")
        error = await kit.error(kit.run(home, "store_unfit"))
        assert "A value cannot be stored" in error["message"]
        error = await kit.error(kit.run(home, "save_as", key="../core.config"))
        assert "'../core.config' is no store key" in error["message"]
        assert await kit.run(home, "make_noise") == ""

        issue = (await kit.issues(home))["refused_gadget"]
        lines = issue["translation_placeholders"]["refused"].splitlines()
        assert [line.split("`")[1] for line in lines] == [
            "The event gadget_unfit",
            "A change to entry hub",
            "Saving the store ../core.config",
        ]
        assert await home.sandbox_pid("gadget") == pid
