"""The user is asked before a refusal matters, and told what a move will mean."""

import json
import shutil

from sandbox_testing import Home, eventually

DOOR, GUARD = "input_boolean.door", "input_boolean.guard"
SIREN, LOCK = "input_boolean.siren", "lock.front"
HOME = """
input_boolean: {door: , guard: , siren: }
notify: [{platform: group, name: family, services: [{action: persistent_notification}]}]
logger: {logs: {custom_components.sandbox.supervision.needs: debug}}
"""
PLAN = {
    "sensors": [DOOR],
    "actions": [
        {"service": "input_boolean.turn_on", "data": {"entity_id": SIREN}},
        {"service": "notify.family", "data": {"message": "Break-in"}},
    ],
}
INSTALLER = """
from pathlib import Path
from shutil import unpack_archive

def install(hass, archive, name):
    unpack_archive(archive, Path(hass.config.path("custom_components", name)))

async def async_setup_entry(hass, entry):
    return True
"""
FIX = "/api/repairs/issues/fix"


async def answers(home):
    listed = await home.ws("sandbox/grants", integration="nightwatch")
    return listed["integrations"]["nightwatch"]


async def is_asked(kit, home, **asks):
    """Wait until the repair issue offers just these."""

    async def is_shown():
        issue = (await kit.issues(home)).get("asks_nightwatch")
        text = issue["translation_placeholders"]["asks"] if issue else ""
        is_whole = text.count("\n- ") == sum(map(len, asks.values()))
        return is_whole and (await answers(home))["asks"] == asks

    await eventually(is_shown)


async def notices(home):
    shown = await home.ws("persistent_notification/get")
    return {each.get("title"): each["message"] for each in shown}


async def report(home):
    return await home.call("nightwatch.report", return_response=True)


def write_installer(kit):
    folder = kit.directory / "courier"
    shutil.copytree(kit.components / "nightwatch", folder)
    for path in (folder / "manifest.json", folder / "config_flow.py"):
        path.write_text(path.read_text().replace("nightwatch", "courier"))
    (folder / "__init__.py").write_text(INSTALLER)
    return folder


async def test_an_alarm_is_allowed_its_siren_before_the_first_break_in(kit):
    custom = [kit.components / "nightwatch", write_installer(kit)]
    options = {"custom_components": custom, "configuration": HOME, "forked": True}
    async with Home(kit.directory / "home", sandboxes={}, **options) as home:
        await siren_is_allowed_first(kit, home)
        await only_a_failed_set_up_is_repeated(kit, home)
        await an_update_brings_its_needs(kit, home)
        await an_installer_is_offered_a_way_out(kit, home)

        await home.restart()
        await home.request("POST", f"/api/states/{LOCK}", {"state": "locked"})
        await is_asked(kit, home, fire=["patrol_ended"])
        assert "Scanning" not in home.log
        assert await home.imported_modules("courier")
        assert not await home.imported_modules("nightwatch")


async def siren_is_allowed_first(kit, home):
    refusals = await home.subscribe("subscribe_events", event_type="sandbox_refused")
    await home.flow("moon", {})
    await home.flow("nightwatch", {})
    await is_asked(kit, home, fire=["intruder_seen"])
    assert [*await kit.issues(home)] == ["asks_nightwatch"]
    message = (await notices(home))["nightwatch asks for permission"]
    assert "will need permission" in message
    assert "refused" not in message
    assert refusals == []

    await home.request("POST", f"/api/states/{LOCK}", {"state": "locked"})
    await home.call("nightwatch.configure", **PLAN, keypad=f" {LOCK.upper()} ")
    needs = {"actions": ["notify.family"], "fire": ["intruder_seen"]}
    named = [DOOR, SIREN, LOCK]
    await is_asked(kit, home, **needs, control=named, read=named)
    message = (await notices(home))["nightwatch asks for permission"]
    assert f"- Control `{SIREN} (siren)`\n" in message
    assert "- Send notifications with `notify.family`\n" in message
    assert f"- Control `{LOCK} (front)`. **It can then unlock" in message
    assert (await answers(home))["refused"] == {"read": [DOOR]}
    await kit.fix(home, "asks_nightwatch")
    # The lock was not ticked, and takes an answer of its own.
    await is_asked(kit, home, control=[LOCK])
    await kit.fix(home, "asks_nightwatch")
    answered = await answers(home)
    assert answered["grants"] == needs | {"control": [DOOR, SIREN], "read": named}
    # The lock was only passed over, so that a refusal of it would still be loud.
    assert answered["asks"] == answered["declined"] == {}

    seen = await home.subscribe("subscribe_events", event_type="intruder_seen")
    await home.call("input_boolean.turn_on", entity_id=DOOR)
    await home.wait_for_state(SIREN, "on")

    async def is_told():
        return "Break-in" in (await notices(home)).values()

    await eventually(is_told)
    assert len(seen) == 1
    assert [each["data"]["asks"] for each in refusals] == [{"read": [DOOR]}]
    assert (await report(home))["set_ups"] == 1
    assert home.log.count("Scanning") == 1
    await home.sandbox_pid("nightwatch")

    # What the user takes back is not proposed again.
    await kit.revoke(home, "nightwatch", control=DOOR)
    assert (await answers(home))["asks"] == {}


async def only_a_failed_set_up_is_repeated(kit, home):
    *_, created = await home.flow("nightwatch", {"guard": GUARD})
    assert created["result"]["state"] == "setup_error"
    await is_asked(kit, home, control=[GUARD], read=[GUARD])
    await kit.fix(home, "asks_nightwatch", {"grants": [f"read {GUARD}"]})
    assert (await answers(home))["declined"] == {"control": [GUARD]}

    async def are_loaded():
        entries = await home.ws("config_entries/get", domain="nightwatch")
        return [each["state"] for each in entries] == ["loaded", "loaded"]

    await eventually(are_loaded)
    assert (await report(home))["set_ups"] == 3


async def an_update_brings_its_needs(kit, home):
    path = home.config_dir / "custom_components/nightwatch/patrol.py"
    path.write_text('def end(hass):\n    hass.bus.fire("patrol_ended")\n')
    await home.call("sandbox.restart", integration="nightwatch")
    await is_asked(kit, home, fire=["patrol_ended"])


async def an_installer_is_offered_a_way_out(kit, home):
    [form] = await home.flow("courier")

    async def offer():
        return (await kit.issues(home)).get("advice_courier")

    reason = (await eventually(offer))["translation_placeholders"]["reason"]
    assert reason.startswith("It installs other integrations.")
    await home.continue_flow(form, {})
    await home.sandbox_pid("courier")
    await kit.fix(home, "advice_courier")
    assert "move_waiting_courier" in await kit.issues(home)


async def test_one_that_is_moved_in_at_work_keeps_seeing_what_it_watched(kit):
    sandboxes = {"nightwatch": "main"}
    async with kit.home("nightwatch", sandboxes=sandboxes, configuration=HOME) as home:
        (home.config_dir / "rota.txt").write_text("Monday")
        (home.config_dir / "www/nightwatch").mkdir()
        (home.config_dir / "www/nightwatch/map.png").write_text(json.dumps("map"))
        await home.flow("nightwatch", {"guard": GUARD, "rota": "rota.txt"})
        await home.call("nightwatch.configure", **PLAN)
        await home.restart()
        await home.entry("nightwatch")

        move = await home.ws("sandbox/assign", integration="nightwatch", group="tower")
        watching = {"files": ["rota.txt"], "read": [DOOR, GUARD]}
        needs = {
            "actions": ["notify.family"],
            "control": [DOOR, GUARD, SIREN],
            "fire": ["intruder_seen"],
            "read": [SIREN],
        }
        assert move["preview"] == {
            "needs": needs,
            "watching": watching,
            "frontend": False,
            "lacks": [],
            "advice": None,
        }
        helper = await home.ws("sandbox/assign", integration="derivative", group="sums")
        assert "works on your other entities" in helper["preview"]["advice"]

        await home.restart()
        await home.entry("nightwatch")
        await home.sandbox_pid("nightwatch")
        await is_asked(kit, home, **needs)
        assert (await answers(home))["grants"] == watching
        assert (await answers(home))["refused"] == {}
        assert "Scanning" not in home.log
        assert await report(home) == {"set_ups": 1, "rota": "Monday"}
        assert (home.config_dir / "sandbox/tower/www/nightwatch/map.png").is_file()
        assert not (home.config_dir / "www/nightwatch").exists()
        assert await home.request("GET", "/local/nightwatch/map.png")

        await kit.fix(home, "asks_nightwatch")
        await home.call("input_boolean.turn_on", entity_id=DOOR)
        await home.wait_for_state(SIREN, "on")
