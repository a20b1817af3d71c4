"""Triggers, conditions, device actions and scenes."""

import json
import os
import signal

from sandbox_testing import eventually

DOOR = "switch.door"
CONFIGURATION = "automation: !include_dir_merge_list automations\nscene:\n"


def report(**data):
    return {"event": "report", "event_data": data}


def automations(own):
    """Return automations that between them use every platform."""
    knock = {
        "trigger": "device",
        **own,
        "type": "knock",
        "id": "front",
        "who": "{{ guest }}",
        "variables": {"times": "{{ trigger.event.data.times }}"},
    }
    say = "{{ trigger.id }} {{ trigger.event.data.who }} {{ times }} {{ keys.shed }}"
    is_open = {"condition": "porter.is_open", "target": {"entity_id": DOOR}}
    return [
        {
            "id": "knock",
            "alias": "knock",
            "trigger_variables": {"guest": "Ann"},
            "variables": {"secret": "hush", "keys": {"shed": 1, "safe": "hush"}},
            "triggers": [knock],
            "conditions": [{"condition": "device", **own, "type": "is_bolted"}],
            "actions": [{**own, "type": "say", "text": say}],
        },
        {
            "id": "opened",
            "alias": "opened",
            "triggers": [{"trigger": "porter.opened", "target": {"label_id": "exit"}}],
            "conditions": [is_open],
            "actions": [
                report(
                    was="{{ trigger.from_state.state }}",
                    name="{{ trigger.to_state.name }}",
                    user="{{ trigger.to_state.context.user_id }}",
                )
            ],
        },
        {
            "id": "state",
            "alias": "state",
            "triggers": [{"trigger": "state", "entity_id": DOOR, "to": "on"}],
            "conditions": [is_open],
            "actions": [{"event": "in_step"}],
        },
    ]


async def look_up(home, see, own):
    for kind in ("trigger", "condition", "action"):
        command = f"device_automation/{kind}"
        listed = await home.ws(f"{command}/list", device_id=own["device_id"])
        [offered] = [each for each in listed if each["domain"] == "porter"]
        see(kind, offered)
        see(
            f"{kind} fields",
            await home.ws(f"{command}/capabilities", **{kind: offered}),
        )
    for kind in ("trigger", "condition"):
        described = await home.subscribe(f"{kind}_platforms/subscribe")
        await eventually(lambda described=described: described)
        ours = ("moon", "porter")
        see(f"{kind}s", {k: v for k, v in described[0].items() if k.startswith(ours)})
    invalid = [
        ("triggers", {"trigger": "device", **own, "type": "kick"}),
        ("triggers", {"trigger": "moon.phase_changed", "options": {"phase": "blue"}}),
        ("triggers", {"trigger": "moon.eclipse"}),
        ("triggers", {"trigger": "porter", "bell": "loud"}),
        ("triggers", {"trigger": "porter", "options": {"bell": "loud"}}),
        ("conditions", {"condition": "device", **own, "type": "is_ajar"}),
        ("conditions", {"condition": "moon.is_phase", "options": {}}),
        ("actions", {**own, "type": "say", "text": "rude"}),
        ("actions", {**own, "type": "say", "text": "{{"}),
    ]
    see(
        "invalid",
        [(await home.ws("validate_config", **{k: [v]}))[k] for k, v in invalid],
    )


async def use_directly(kit, home, see, own):
    async def holds(condition):
        return (await home.ws("test_condition", condition=condition))["result"]

    bolted = {"condition": "device", **own, "type": "is_bolted"}
    verdicts = [await holds(bolted)]
    await home.call("porter.bolt", bolted=True)
    see("bolted", [*verdicts, await holds(bolted)])
    see(
        "moon",
        [await holds({"condition": f"moon.is_{w}"}) for w in ("waxing", "waning")],
    )

    target = {"entity_id": DOOR}
    fired = [
        await home.subscribe("subscribe_trigger", trigger=trigger)
        for trigger in (
            {"trigger": "device", **own, "type": "knock", "alias": "Knock"},
            {"trigger": "porter", "bell": "3"},
            {"trigger": "porter.opened", "target": target, "id": "door"},
        )
    ]
    await home.subscribe("subscribe_trigger", trigger={"trigger": "moon.phase_changed"})
    watched = await home.subscribe(
        "subscribe_condition",
        condition={"condition": "porter.is_open", "target": target},
    )
    await home.call("porter.knock", who="Bob")
    await home.call("switch.turn_on", entity_id=DOOR)
    await eventually(lambda: all(fired) and len(watched) == 2)
    see("fired", fired)
    see("watched", watched)

    silence = {**own, "type": "say", "text": "{{ '' }}"}
    see("failed", await kit.error(home.ws("execute_script", sequence=[silence])))
    await home.call(
        "scene.apply",
        entities={"porter.mood": {"state": "cross", "n": 1}},
        transition=2,
    )
    see("scene", await home.state("porter.mood"))


async def run_automations(home):
    """Set off each automation once, and return the events that follow."""
    said, reports, in_step = [
        await home.subscribe("subscribe_events", event_type=each)
        for each in ("porter_said", "report", "in_step")
    ]
    await home.call("switch.turn_off", entity_id=DOOR)
    for bolted, who, times in ((False, "Ann", 1), (True, "Bob", 2), (True, "Ann", 3)):
        await home.call("porter.bolt", bolted=bolted)
        await home.call("porter.knock", who=who, times=times)
    await home.call("switch.turn_on", entity_id=DOOR)
    await eventually(lambda: said)
    await eventually(lambda: reports)
    await eventually(lambda: in_step)
    return [[event["data"], event["context"]] for event in (*said, *reports)]


async def listeners(home, count):
    async def has_them():
        answer = await home.call("porter.knock", return_response=True, who="no one")
        return answer["listeners"] == count

    await eventually(has_them)


async def check_gates(kit, home, own):
    saw = await home.subscribe("subscribe_events", event_type="porter_saw")
    await run_automations(home)
    await eventually(lambda: saw)
    assert "'shed': 1" in saw[0]["data"]["variables"]
    assert "hush" not in saw[0]["data"]["variables"]

    trigger = {"trigger": "device", **own, "type": "knock", "id": "mine"}
    fired = await home.subscribe("subscribe_trigger", trigger=trigger)
    await home.call("porter.forge")
    assert [each["variables"] for each in fired] == [
        {"trigger": {"id": "mine", "idx": "0", "alias": None}}
    ]
    await eventually(lambda: "Entity zone.home is not this sandbox's" in home.log)

    nosy = {**own, "type": "say", "text": "{{ states('zone.home') }}"}
    await home.ws("execute_script", sequence=[nosy])
    assert (await kit.asks(home, "porter"))["read"] == ["zone.home"]
    gaps = (await kit.issues(home))["gaps_porter"]["translation_placeholders"]["gaps"]
    assert sorted(gaps.splitlines()) == [
        "- `setting the variable secret`",
        "- `setting the variable trigger.id`",
    ]

    await home.ws("sandbox/grant", integration="porter", read="zone.home")
    await home.call("porter.forge")
    await eventually(lambda: len(fired) == 3)
    assert fired[1]["variables"]["trigger"]["to_state"]["entity_id"] == "zone.home"


async def test_automations(kit):
    async def scenario(home, see):
        await home.flow("porter", {})
        await home.flow("moon", {})
        own = {"domain": "porter", "device_id": (await kit.device(home, "Door"))["id"]}
        await look_up(home, see, own)
        await use_directly(kit, home, see, own)

        (folder := home.config_dir / "automations").mkdir()
        (folder / "all.yaml").write_text(json.dumps(automations(own)))
        await home.restart()
        # The label comes after the trigger that targets it.
        await home.ws("config/label_registry/create", name="Exit")
        await home.ws("config/entity_registry/update", entity_id=DOOR, labels=["exit"])
        await home.ws("test_condition", condition={"condition": "moon.is_waxing"})
        see("after boot", await run_automations(home))

        sandboxed = "sandbox" in (await home.ws("get_config"))["components"]
        if sandboxed:
            os.kill(pid := await home.sandbox_pid("porter"), signal.SIGKILL)
            await kit.replaced(home, pid, "porter")
        await listeners(home, 1)
        see("after a crash", await run_automations(home))

        await home.call("automation.turn_off", entity_id="automation.knock")
        await listeners(home, 0)
        await home.call("automation.turn_on", entity_id="automation.knock")
        if sandboxed:
            await check_gates(kit, home, own)

    seen = await kit.twin(scenario, "porter", "moon", configuration=CONFIGURATION)

    assert [each["name"] for each in seen["trigger fields"]["extra_fields"]] == [
        "who",
        "for",
    ]
    assert seen["triggers"].keys() >= {"moon.phase_changed", "porter.opened"}
    assert "phase" in seen["conditions"]["moon.is_phase"]["fields"]
    assert not any(each["valid"] for each in seen["invalid"])
    assert seen["bolted"] == [False, True]
    assert sorted(seen["moon"]) == [False, True]
    knock, bell, opened = (each[0]["variables"]["trigger"] for each in seen["fired"])
    assert knock["event"]["data"] == {"who": "Bob"}
    assert knock["event"]["context"]["user_id"]
    assert bell["bell"] == 3
    assert (opened["id"], opened["to_state"]["state"]) == ("door", "on")
    assert seen["watched"] == [{"result": False}, {"result": True}]
    assert seen["failed"]["message"] == "Nothing to say"
    assert seen["scene"]["attributes"] == {"n": 1, "transition": 2.0}
    assert seen["after a crash"] == seen["after boot"]
    (said, context), (reported, _) = seen["after boot"]
    assert said == {"text": "front Ann 3 1"}
    assert context["parent_id"]
    user = knock["event"]["context"]["user_id"]
    assert reported == {"was": "off", "name": "Door", "user": user}
