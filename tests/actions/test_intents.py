"""Intents, significant change, and who uses an entity."""

import os
import signal

from tests.support import onlooker

from sandbox_testing import CommandError, eventually

CONFIGURATION = """
conversation:
onlooker:
intent_script:
  Taken:
    speech: {text: Main's}
automation: !include automations.yaml
script:
  air:
    alias: Air the pantry
    sequence:
      - {condition: state, entity_id: [sensor.pantry, zone.home], state: "1"}
"""
SENTENCES = """
language: en
intents:
  ButlerServe:
    data:
      - sentences: ["serve {drink}"]
lists:
  drink:
    wildcard: true
"""
AUTOMATIONS = """
- id: damp
  alias: Too damp
  triggers: {trigger: state, entity_id: sensor.pantry, to: "100"}
  actions: []
- alias: No id
  triggers: {trigger: state, entity_id: sensor.pantry, to: "100"}
  actions: []
- id: other
  triggers: {trigger: state, entity_id: zone.home, to: "100"}
  actions: []
"""
BY_DEVICE = """
- id: device
  alias: By device
  triggers: []
  actions: {action: homeassistant.update_entity, target: {device_id: %s}}
"""
DRINKS = ("tea", "gin", "port", "lava", "air")


def prepare(directory):
    onlooker.install(directory)
    for home in directory.iterdir():
        (home / "custom_sentences/en").mkdir(parents=True)
        (home / "custom_sentences/en/butler.yaml").write_text(SENTENCES)
        (home / "automations.yaml").write_text(AUTOMATIONS)


async def handle(home, name, **slots):
    try:
        body = {"name": name, "data": slots}
        return await home.request("POST", "/api/intent/handle", body)
    except CommandError as err:
        return err.error


async def say(home, text):
    return (await home.ws("conversation/process", text=text))["response"]


def speech(response):
    return response["speech"]["plain"]["speech"]


async def users(home, of="sensor.pantry"):
    return await home.call("butler.users", return_response=True, of=of)


async def check_gates(kit, home):
    """What a local integration may do, and a sandboxed one may not."""
    refused = ("Taken", "HassTurnOn", "HassVacuumStart", "HassButlerServe")
    before = await onlooker.ask(home, "intents")
    for name in refused:
        await home.call("butler.claim", name=name)
        await home.call("butler.claim", name=name, undo=True)
        await home.call("butler.claim", name=name)
    assert await onlooker.ask(home, "intents") == before
    assert speech(await handle(home, "Taken")) == "Main's"
    assert (await users(home, "zone.home"))["now"] == []
    await home.call("butler.claim", name="HassleFree")
    assert speech(await handle(home, "HassleFree")) == "Mine"
    await home.call("butler.overreach")
    issues = await kit.issues(home)
    assert await kit.asks(home, "butler") == {"read": ["zone.home"]}
    assert issues.keys() - {"asks_butler"} == {"gaps_butler"}
    assert issues["gaps_butler"]["translation_placeholders"]["gaps"].splitlines() == [
        *(f"- `handling the intent {name}`" for name in refused),
        "- `finding automations that use zone.home`",
        "- `using the timers of intents`",
        "- `matching the targets of intents`",
    ]


async def test_intents(kit):
    async def scenario(home, see):
        await home.flow("shopping_list", {})
        await home.flow("butler")
        served = await home.subscribe("subscribe_events", event_type="butler_served")
        see("add", await say(home, "add milk to my shopping list"))
        see("add more", await handle(home, "HassShoppingListAddItem", item="eggs"))
        see("list", await handle(home, "HassShoppingListLastItems"))
        see("handled", [await handle(home, "ButlerServe", drink=e) for e in DRINKS])
        see("said", [await say(home, f"serve {each}") for each in DRINKS])
        see("coerced", await handle(home, "ButlerServe", drink="tea", cups="2"))
        see("invalid", await handle(home, "ButlerServe", drink="tea", cups="many"))
        see("user", served[0]["context"]["user_id"] == home.user_id)
        see("tool", await onlooker.ask(home, "tool", "ButlerServe"))
        see("real tool", await onlooker.ask(home, "tool", "HassShoppingListAddItem"))
        see("ring", await handle(home, "ButlerRing"))
        await home.call("butler.claim", name="ButlerRing", undo=True)
        see("removed", "ButlerRing" in await onlooker.ask(home, "intents"))

        creep = [20 + step / 10 for step in range(1, 60)]
        await home.call("butler.feel", levels=[20, *creep, 29, 30, 30.5, 21, 20])
        see("own domain", await onlooker.ask(home, "significant", "butler.mood"))
        see("proxy", await onlooker.ask(home, "significant", "sensor.pantry"))

        device = await kit.device(home, "Pantry")
        with (home.config_dir / "automations.yaml").open("a") as file:
            file.write(BY_DEVICE % repr(device["id"]))
        await home.call("automation.reload")

        async def has_all():
            return len((await users(home))["now"]) == 4

        await eventually(has_all)
        entry_id = (await home.entry("butler"))["entry_id"]
        await home.call("homeassistant.reload_config_entry", entry_id=entry_id)
        see("users", await users(home))
        if home.sandboxed:
            await check_gates(kit, home)

    prepare(kit.directory)
    seen = await kit.twin(
        scenario, "butler", "shopping_list", configuration=CONFIGURATION
    )

    assert speech(seen["add"]) == "Added milk"
    assert speech(seen["list"]).endswith("eggs, Milk")
    assert speech(seen["handled"][0]) == "1 tea for intent"
    assert seen["handled"][0]["data"]["success"][0]["id"] == "sensor.pantry"
    assert speech(seen["handled"][1]) == "Not before six"
    assert "name 'port'" in speech(seen["handled"][2])
    assert speech(seen["said"][0]) == "1 tea for conversation"
    assert [each["data"]["code"] for each in seen["said"][1:]] == [
        "failed_to_handle",
        "no_valid_targets",
        "unknown",
        "unknown",
    ]
    assert speech(seen["coerced"]) == "2 tea for intent"
    assert "speech" not in seen["invalid"]
    assert seen["user"] is True
    assert seen["tool"][2]["properties"]["size"]["enum"] == ["small", "large"]
    assert speech(seen["ring"]) == "Mine"
    assert seen["removed"] is False
    assert [level for level, is_so in seen["own domain"] if is_so] == ["20", "30", "20"]
    assert seen["proxy"][1:3] == [["20", True], ["20.1", False]]
    assert ["21.0", True] in seen["proxy"]
    assert (
        seen["users"]["now"]
        == seen["users"]["at_start"]
        == [
            ["automation.too_damp", ["damp", "Too damp"]],
            ["automation.no_id", None],
            ["script.air", ["air", "Air the pantry"]],
            ["automation.by_device", ["device", "By device"]],
        ]
    )


async def test_after_a_restart_and_a_crash(kit):
    async def check(home):
        async def users_at_start():
            return (await users(home))["at_start"]

        await home.wait_for_state("sensor.pantry", "unknown")
        assert len(await eventually(users_at_start)) == 3
        assert len((await users(home))["at_set_up"]) == 3
        assert speech(await say(home, "serve tea")) == "1 tea for conversation"
        assert await kit.issues(home) == {}

    prepare(kit.directory)
    async with kit.home("butler", configuration=CONFIGURATION) as home:
        await home.flow("butler")
        await home.restart()
        await check(home)

        os.kill(pid := await home.sandbox_pid("butler"), signal.SIGKILL)
        await kit.replaced(home, pid, "butler")
        await check(home)
