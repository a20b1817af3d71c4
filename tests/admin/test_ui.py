"""Sandbox's own entry: its devices, the options, and leaving."""

import json
import os
from pathlib import Path
import shutil
import signal

from tests.support.panel import Feed, refusal, set_options

from sandbox_testing import eventually

SENSOR = "sensor.sandbox_gadget_{}".format


async def add_sandbox(home):
    *_, created = await home.flow("sandbox", {})
    await home.entry("sandbox")
    return created["result"]["entry_id"]


def chosen(options):
    """Return the options that the user has set in the panel."""
    values = options["values"].items()
    return {name: it["value"] for name, it in values if it["source"] == "chosen"}


async def devices(home):
    listed = await home.ws("config/device_registry/list")
    return {e["name"]: e["model"] for e in listed if e["name"].startswith("Sandbox")}


async def test_a_sandbox_is_a_device_that_the_panel_manages(kit):
    yaml = "sandbox:\n  groups:\n    gadget:\n      threads: 300\n"
    async with kit.home("gadget", configuration=yaml) as home:
        entry_id = await add_sandbox(home)
        assert (await home.flow("sandbox"))[0]["reason"] == "single_instance_allowed"
        assert await devices(home) == {"Sandbox gadget": "gadget"}
        await home.wait_for_state(SENSOR("state"), "stopped")
        await home.wait_for_state(SENSOR("memory"), "0")

        await kit.add_gadget(home, rooms=["2"])
        await kit.run(home, "save", answer=42)
        await home.wait_for_state(SENSOR("state"), "running")
        group = await kit.group(home, "gadget")
        await home.wait_for_state(SENSOR("confinement"), group["confinement"])

        async def measured(name):
            await home.call("homeassistant.update_entity", entity_id=SENSOR(name))
            state = (await home.state(SENSOR(name)))["state"]
            return state != "unknown" and [float(state)]

        # What it has added to the runtime, which is far larger.
        assert 0 < (await eventually(lambda: measured("memory")))[0] < 100
        assert (await eventually(lambda: measured("cpu")))[0] >= 0

        crashes = await home.subscribe("subscribe_events", event_type="sandbox_crashed")
        os.kill(group["pid"], signal.SIGKILL)
        pid = await kit.replaced(home, group["pid"])
        crash = {
            "group": "gadget",
            "cause": "it was ended by another program, or for lack of memory (SIGKILL)",
            "culprit": None,
            "integrations": ["gadget"],
        }
        assert [each["data"] for each in crashes] == [crash]
        event = await home.state("event.sandbox_gadget_crash")
        assert event["attributes"].items() >= crash.items()

        await home.call("button.press", entity_id="button.sandbox_gadget_restart")
        pid = await kit.replaced(home, pid)
        await home.wait_for_state(SENSOR("restarts"), "2")
        assert len(crashes) == 1
        await home.wait_for_state(SENSOR("last_crash"), f"I{crash['cause'][1:]}")

        path = f"/api/diagnostics/config_entry/{entry_id}"
        report = (await home.request("GET", path))["data"]["groups"]["gadget"]
        assert report["last_crash"]["cause"] == crash["cause"]
        [entry] = report["integrations"]["gadget"]["entries"]
        assert entry["data"] == {"host": "**REDACTED**"}
        assert set(entry["options"].values()) == {"**REDACTED**"}
        device = await kit.device(home, "Sandbox gadget")
        own = await home.request("GET", f"{path}/device/{device['id']}")
        assert own["data"]["pid"] == pid

        pid = await edit_limits(kit, home, pid)
        await move(kit, home)

        await home.ws("config_entries/disable", entry_id=entry_id, disabled_by="user")
        await home.restart()
        assert await kit.saved(home) == 42
        await home.sandbox_pid("gadget")
        assert await home.state("sensor.sandbox_attic_state") is None
        await home.ws("config_entries/disable", entry_id=entry_id, disabled_by=None)
        defaults = (await Feed.open(home, "subscribe_options")).state["options"]
        assert chosen(defaults) == {"files": 500, "group_per_integration": True}


async def edit_limits(kit, home, pid):
    fixed = await kit.error(set_options(home, "gadget", threads=20))
    assert fixed["translation_key"] == "option_in_yaml"
    unknown = await kit.error(set_options(home, "gadget", python="/bin/sh"))
    assert unknown["translation_key"] == "no_such_option"
    for path in (".storage", f"{home.config_dir}/.storage/auth"):
        cause = await refusal(kit, home, "gadget", read_paths=[path])
        assert cause == "a sandbox cannot be given .storage"
    assert "at least 50" in await refusal(kit, home, "gadget", memory=1)
    assert chosen(await set_options(home, "gadget", memory=1024)) == {"memory": 1024}
    await set_options(home, memory=900)
    assert await home.sandbox_pid("gadget") == pid

    await set_options(home, "gadget", memory=700)
    pid = await kit.replaced(home, pid)
    await set_options(home, memory=None, files=500, group_per_integration=True)
    pid = await kit.replaced(home, pid)
    limits = Path(f"/proc/{pid}/limits").read_text()
    assert "Max open files 1000 1000" in " ".join(limits.split())
    assert "restart_for_groups" in await kit.issues(home)
    stored = json.loads((home.config_dir / ".storage/sandbox.settings").read_text())
    assert stored["data"] == {
        "group_per_integration": True,
        "defaults": {"files": 500},
        "groups": {"gadget": {"memory": 700}},
    }
    return pid


async def move(kit, home):
    async def preview(group):
        fields = {"integrations": ["gadget"], "group": group}
        return (await home.ws("sandbox/preview_move", **fields))["moves"][0]

    feed = await Feed.open(home)
    assert feed.state["integrations"]["gadget"]["reason"] == "assigned"
    outside = await preview("main")
    assert outside["restart_required"]
    assert [each["key"] for each in outside["notes"]] == ["move_note.unlimited"]
    await home.ws("sandbox/assign", integration="gadget", group="main")
    await feed.until(lambda it: it["integrations"]["gadget"]["moves_to"] == "main")

    await kit.run(home, "write_file", name="notes.txt")
    attic = await preview("attic")
    assert (attic["restart_required"], attic["left"]) == (
        False,
        ["sandbox/gadget/notes.txt"],
    )
    await home.ws("sandbox/assign", integration="gadget", group="attic")
    await feed.until(lambda it: it["integrations"]["gadget"]["group"] == "attic")
    assert await kit.saved(home) == 42
    assert await devices(home) == {"Sandbox attic": "gadget"}
    await home.wait_for_state("sensor.sandbox_attic_state", "running")
    assert await home.state(SENSOR("state")) is None


async def assert_gadget_is_home(kit, home):
    await home.start()
    assert await kit.saved(home) == 42
    assert await home.imported_modules("gadget")
    assert (home.config_dir / "gadget.txt").read_text() == "kept"
    assert not (home.config_dir / "custom_components/__init__.py").exists()
    assert not [*home.config_dir.glob(".storage/sandbox*")]


async def test_removing_sandbox_strands_nothing(kit):
    async with kit.home("gadget") as home:
        await add_sandbox(home)
        await kit.add_gadget(home)
        await kit.run(home, "save", answer=42)
        await kit.run(home, "write_file", name="gadget.txt")
        await home.stop()
        yaml = home.config_dir / "configuration.yaml"
        yaml.write_text(yaml.read_text().replace("sandbox:\n", ""))
        await home.start()

        entry_id = (await home.entry("sandbox"))["entry_id"]
        await home.request("DELETE", f"/api/config/config_entries/entry/{entry_id}")
        assert "removed" in await kit.issues(home)
        await home.restart()
        assert await kit.saved(home) == 42
        await home.sandbox_pid("gadget")

        (in_the_way := home.config_dir / "gadget.txt").write_text("another")
        refused = await kit.fix(home, "removed")
        assert "gadget.txt" in refused["description_placeholders"]["cause"]
        in_the_way.unlink()
        await kit.fix(home, "removed")
        assert await home.wait_for_exit() == 100
        await home.stop()
        await assert_gadget_is_home(kit, home)
        assert await kit.issues(home) == {}


async def test_deleting_the_folder_of_a_running_home_strands_nothing(kit):
    async with kit.home("gadget") as home:
        await kit.add_gadget(home)
        await kit.run(home, "save", delay=3600, answer=42)
        await kit.run(home, "write_file", name="gadget.txt")
        await home.sandbox_pid("gadget")
        shutil.rmtree(home.config_dir / "custom_components/sandbox")
        await home.stop()
        await assert_gadget_is_home(kit, home)
