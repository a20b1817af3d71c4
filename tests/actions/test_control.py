"""Calling main's actions, and hearing and firing its events, by grant."""

from functools import partial

from sandbox_testing import eventually

HOME = """
logbook:
input_boolean:
  door:
  safe:
input_number:
  level: {min: 0, max: 10}
input_text:
  note:
group:
  both:
    entities: [input_boolean.door, input_boolean.safe]
scene:
script:
  double:
    fields:
      number: {}
    sequence:
      - variables:
          answer: {twice: "{{ number * 2 }}"}
      - {stop: done, response_variable: answer}
  ring:
    sequence:
      - {event: bell, event_data: {url: "/a?token=secret", floor: 2}}
      - {event: steward_called}
notify:
  - {platform: group, name: family, services: [{action: persistent_notification}]}
"""
DOOR, SAFE = "input_boolean.door", "input_boolean.safe"
LAMP = "light.node_lamp_0"
OWN_ID = "steward:own:1"


async def do(home, deed, fields=None, /, **arguments):
    data = {"deed": deed, "with": arguments, **(fields or {})}
    return (await home.call("steward.do", return_response=True, **data))["result"]


async def call(home, action, /, **data):
    return await do(home, "call", action=action, data=data)


async def state(home, entity_id):
    return (await home.state(entity_id))["state"]


async def put_in_hall(home, *entity_ids):
    await home.ws("config/area_registry/create", name="Hall")
    for each in entity_ids:
        await home.ws("config/entity_registry/update", entity_id=each, area_id="hall")


async def test_with_grants_it_is_as_on_main(kit):
    async def scenario(home, see):
        await home.flow("steward")
        await put_in_hall(home, DOOR, "switch.steward")
        await kit.grant(
            home,
            "steward",
            read="*",
            control=["area:hall", "input_number.*", "input_text.note", "script.double"],
            actions="notify.*",
            listen=["bell", "call_service"],
            fire="knock",
        )
        types = ["bell", "knock", "steward_called", "call_service"]
        await do(home, "listen", event_types=types)
        ask = partial(do, home, "call")

        await call(home, "input_boolean.turn_on", area_id="hall")
        see("door", await home.state(DOOR))
        see("own call", await do(home, "heard"))
        await call(home, "homeassistant.toggle", entity_id=[DOOR, "switch.steward"])
        see("mixed", [await state(home, each) for each in (DOOR, "switch.steward")])
        await do(home, "heard")

        await ask(
            action="input_boolean.turn_on",
            target={"entity_id": DOOR},
            own_id=OWN_ID,
            blocking=False,
        )
        await home.wait_for_state(DOOR, "on")
        [event] = await do(home, "heard")
        see("own id", [event["context"]["id"], bool(event["context"]["parent_id"])])

        level = {"entity_id": "input_number.level"}
        see(
            "errors",
            [
                await call(home, "input_number.set_value", **level, value=11),
                await ask(action="input_number.set_value", data=level, blocking=False),
                await ask(
                    action="input_number.increment", data=level, return_response=True
                ),
                await call(home, "no.such"),
            ],
        )
        double = {"action": "script.double", "data": {"number": 4}}
        see("response", await ask(**double, return_response=True))
        steps = [double | {"response_variable": "answer"}]
        see("script", await do(home, "script", steps=steps))

        words = f"{SAFE} is {{{{ states('{SAFE}') }}}}"
        await call(home, "notify.family", message=words, title=SAFE)
        shown = await home.ws("persistent_notification/get")
        titled = [each["message"] for each in shown if each["title"] == SAFE]
        see("notified", titled == [words])

        await do(home, "heard")
        knocks = await home.subscribe("subscribe_events", event_type="knock")
        await do(home, "fire", event_type="knock")
        await home.request("POST", "/api/events/bell", {"floor": 1})
        await home.request("POST", "/api/events/steward_called", {})
        await home.call("input_boolean.turn_on", entity_id=SAFE)
        see("heard", await do(home, "heard"))
        see("knocks", knocks)

        actions = ["script.double", "input_number.set_value", "no.such"]
        see("known", await do(home, "know", actions=actions))
        see("targets", await do(home, "targets", {"area_id": "hall"}))

    seen = await kit.twin(scenario, "steward", configuration=HOME)

    assert seen["door"]["state"] == "on"
    assert seen["door"]["context"]["user_id"]
    assert [each["data"]["service_data"] for each in seen["own call"]] == [
        {"area_id": "hall"}
    ]
    assert seen["mixed"] == ["off", "on"]
    assert seen["own id"] == [OWN_ID, True]
    assert [each["error"] for each in seen["errors"]][1:] == [
        "MultipleInvalid",
        "ServiceValidationError",
        "ServiceNotFound",
    ]
    assert seen["response"] == seen["script"] == {"twice": 8}
    assert seen["notified"]
    assert [(each["event_type"], each["origin"]) for each in seen["heard"]] == [
        ("knock", "LOCAL"),
        ("bell", "REMOTE"),
        ("steward_called", "REMOTE"),
        ("call_service", "LOCAL"),
    ]
    assert [each["data"] for each in seen["knocks"]] == [{"by": "steward"}]
    assert seen["known"] == {
        "script.double": [True, "optional", ["number"]],
        "input_number.set_value": [True, "none", ["value"]],
    }
    assert seen["targets"] == [DOOR, "switch.steward"]


async def test_nothing_passes_without_its_grant(kit):
    async with kit.home("steward", "gadget", configuration=HOME) as home:
        await home.flow("steward")
        await kit.add_gadget(home)
        await put_in_hall(home, DOOR, SAFE)
        for part in (control, named_actions, logbook, events, calls_of_others, groups):
            await part(kit, home)
        assert await home.sandbox_pid("steward") != await home.sandbox_pid("gadget")


async def refused(home, action, /, **data):
    outcome = await call(home, action, **data)
    assert outcome, f"{action} passed with {data}"
    prefix = f"steward is not allowed to call {action}: "
    assert outcome["message"].startswith(prefix), outcome
    return outcome["error"], outcome["message"].removeprefix(prefix)


async def control(kit, home):
    turn_on = "input_boolean.turn_on"
    refusals = await home.subscribe("subscribe_events", event_type="sandbox_refused")
    assert await call(home, "switch.turn_on", entity_id="switch.steward") is None
    assert await state(home, "switch.steward") == "on"
    [(_, cause)] = {
        await refused(home, turn_on, entity_id=DOOR),
        await refused(home, turn_on, entity_id="input_boolean.absent"),
        await refused(home, turn_on, area_id="absent"),
    }
    assert "no permission" in cause
    assert await kit.asks(home, "steward") == {"control": [DOOR]}
    [event] = await eventually(lambda: refusals)
    assert event["data"] == {"integration": "steward", "asks": {"control": [DOOR]}}
    [notice] = await home.ws("persistent_notification/get")
    assert DOOR in notice["message"]
    assert (await call(home, "no.such"))["error"] == "ServiceNotFound"
    sought = ["input_number.set_value", "script.double", "gadget.run", "no.such"]
    known = {
        "input_number.set_value": [True, "none", ["value"]],
        "script.double": [True, "optional", []],
        "gadget.run": [True, "optional", []],
    }
    assert await do(home, "know", actions=sought) == known

    await kit.grant(home, "steward", control=[DOOR, "group.both", "script.double"])
    assert await home.ws("persistent_notification/get") == []
    assert await do(home, "know", actions=["script.double"]) == {
        "script.double": [True, "optional", ["number"]]
    }
    for target in ([DOOR, SAFE], f"{DOOR}, {SAFE}", "all", "group.both"):
        await refused(home, turn_on, entity_id=target)
    await refused(home, turn_on, area_id="hall")
    await refused(home, "scene.apply", entities={DOOR: "on", SAFE: "on"})
    assert [await state(home, DOOR), await state(home, SAFE)] == ["off", "off"]
    assert await call(home, "scene.apply", entities={DOOR: "on"}) is None
    assert await state(home, DOOR) == "on"

    calls = await home.subscribe("subscribe_events", event_type="call_service")
    for each in (SAFE, DOOR):
        await do(home, "poll", entity_id=each)
    assert [
        each["data"]["service_data"]
        for each in calls
        if each["data"]["service"] == "update_entity"
    ] == [{"entity_id": DOOR}]

    await kit.revoke(home, "steward", all=True)
    await refused(home, "input_boolean.turn_off", entity_id=DOOR)
    assert await state(home, DOOR) == "on"
    assert await do(home, "know", actions=sought) == known


async def named_actions(kit, home):
    await refused(home, "notify.family", message="a")
    assert (await kit.asks(home, "steward"))["actions"] == ["notify.family"]
    wildcards = ["notify.*", "input_boolean.*", "homeassistant.*", "logbook.*"]
    await kit.grant(home, "steward", control="*", actions=wildcards)
    assert await call(home, "notify.family", message="a") is None
    for each in ("input_boolean.reload", "homeassistant.restart", "sandbox.revoke"):
        await refused(home, each)
    await refused(home, "group.set", object_id="both", entities=[DOOR])

    _, cause = await refused(home, "logbook.log", name="{{ now() }}", message="a")
    assert cause == "name holds a template"
    attached = {"images": ["/etc/passwd"]}
    _, cause = await refused(home, "notify.family", message="a", data=attached)
    assert cause.startswith("images names a file")
    await do(home, "replace")
    await do(home, "heard")
    gaps = (await kit.issues(home))["gaps_steward"]["translation_placeholders"]["gaps"]
    assert "calling the action logbook.log, as name holds a template" in gaps
    assert "replacing another integration's action light.turn_on" in gaps

    await kit.grant(home, "steward", actions="input_boolean.reload")
    assert await call(home, "input_boolean.reload") is None
    error = await kit.error(kit.grant(home, "steward", actions="sandbox.grant"))
    assert "no integration may manage the sandbox" in error["message"]
    await kit.revoke(home, "steward", all=True)
    await refused(home, "notify.family", message="a")


async def logbook(kit, home):
    await kit.grant(home, "steward", control=SAFE)
    data = {"entity_id": SAFE}
    await do(home, "call", action="input_boolean.turn_on", data=data, own_id=OWN_ID)
    await call(home, "input_boolean.turn_off", **data)

    async def entries():
        found = await home.ws(
            "logbook/get_events", start_time="2020-01-01T00:00:00Z", entity_ids=[SAFE]
        )
        return len(found) >= 3 and found[-1].get("state") == "off" and found[-3:]

    by_itself, beside, for_user = await eventually(entries)
    assert by_itself["context_name"] == "steward"
    assert by_itself["context_message"] == "called input_boolean.turn_on"
    assert beside["name"] == "steward"
    assert beside["message"] == "called input_boolean.turn_off"
    assert for_user["context_user_id"] == home.user_id
    await kit.revoke(home, "steward", all=True)


async def events(kit, home):
    async def exchange():
        await do(home, "fire", event_type="knock")
        await home.call("script.ring")
        return {each["event_type"]: each["data"] for each in await do(home, "heard")}

    knocks = await home.subscribe("subscribe_events", event_type="knock")
    await do(home, "listen", event_types=["bell", "steward_called"])
    assert await exchange() == {"steward_called": {}}
    asks = await kit.asks(home, "steward")
    assert (asks["listen"], asks["fire"], knocks) == (["bell"], ["knock"], [])

    await kit.grant(home, "steward", listen="bell", fire="knock")
    assert (await exchange())["bell"] == {"url": "/a", "floor": 2}
    assert len(knocks) == 1

    await kit.revoke(home, "steward", all=True)
    assert await exchange() == {"steward_called": {}}
    assert len(knocks) == 1


async def calls_of_others(kit, home):
    async def overheard():
        await home.call("input_boolean.toggle", area_id="hall")
        await home.call("input_text.set_value", entity_id="input_text.note", value="a")
        await home.call("notify.persistent_notification", message="private")
        return [
            (each["data"]["service"], each["data"]["service_data"])
            for each in await do(home, "heard")
        ]

    await do(home, "listen", event_types=["call_service"])
    await kit.grant(home, "steward", read=DOOR)
    assert await overheard() == []
    assert "call_service" in (await kit.asks(home, "steward"))["listen"]

    await kit.grant(home, "steward", control="*")
    toggled = ("toggle", {"entity_id": [DOOR]})
    assert await overheard() == [toggled]
    assert "call_service" not in (await kit.asks(home, "steward")).get("listen", ())

    await kit.grant(home, "steward", listen="call_service")
    assert await overheard() == [toggled, ("persistent_notification", {})]

    await kit.revoke(home, "steward", all=True)
    assert await overheard() == []


async def groups(kit, home):
    """One sandbox calls another, by way of main."""
    run = {"action": "gadget.run", "return_response": True}
    fail = {"deed": "fail", "with": {"how": "translated"}}
    await refused(home, "gadget.run", **fail)
    await kit.grant(home, "steward", actions="gadget.run")

    whoami = await do(home, "call", **run, data={"deed": "whoami", "with": {}})
    assert whoami["result"][1] is True
    assert (await do(home, "call", **run, data=fail))["error"] == (
        "ServiceValidationError"
    )

    await refused(home, "light.turn_on", entity_id=LAMP)
    await kit.grant(home, "steward", control=LAMP)
    await home.ws(
        "config/entity_registry/update", entity_id=LAMP, new_entity_id="light.renamed"
    )
    await home.wait_for_state("light.renamed", "off")
    assert await call(home, "light.turn_on", entity_id="light.renamed") is None
    await home.wait_for_state("light.renamed", "on")
    await refused(home, "light.turn_off", entity_id=LAMP)
