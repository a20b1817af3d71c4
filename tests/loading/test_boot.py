"""Where integrations land, and that a sandboxed one never falls back to main."""

import json
import shutil

from sandbox_host.admin.cli import main as hass_sandbox
from sandbox_testing import Home, eventually


async def groups(home):
    listed = (await home.ws("sandbox/info"))["groups"]
    return {name: each["integrations"] for name, each in listed.items()}


async def test_what_was_there_stays_and_what_is_new_is_placed(kit):
    directory = kit.directory / "home"
    async with Home(directory, custom_components=[kit.components / "gadget"]) as home:
        await home.flow("zodiac", {})
        await home.stop()
        assert hass_sandbox(["install", "--config", str(directory)]) == 0
        shutil.copytree(
            kit.components / "everything", directory / "custom_components/everything"
        )
        await home.start()

        await kit.add_gadget(home)
        await home.flow("everything")
        await home.flow("uptime", {})
        await home.flow(
            "threshold", {"name": "Up", "entity_id": "sensor.uptime", "upper": 1}
        )
        await home.restart()

        assert await groups(home) == {
            "built-in": ["uptime"],
            "custom.everything": ["everything"],
        }
        for domain in ("everything", "uptime", "gadget", "zodiac", "threshold"):
            await home.entry(domain)
            on_main = domain not in ("everything", "uptime")
            assert bool(await home.imported_modules(domain)) == on_main


async def assert_says_why(home, mode):
    async def find():
        listed = await home.ws("persistent_notification/get")
        return [e for e in listed if e["notification_id"] == "sandbox_safe_mode"]

    [notification] = await eventually(find)
    assert notification["title"] == f"Sandboxed integrations are off in {mode}"
    assert "off: `gadget`, `moon`" in notification["message"]


async def test_nothing_falls_back_to_main(kit):
    async with kit.home("gadget", sandboxes={"gadget": "one", "moon": "one"}) as home:
        await kit.add_gadget(home)
        await home.flow("moon", {})
        await home.sandbox_pid("moon")

        await home.stop()
        (home.config_dir / "safe-mode").touch()
        await home.start()
        assert (await home.ws("get_config"))["safe_mode"]
        assert (await home.entry("moon", "not_loaded"))["title"] == "Moon"
        await assert_says_why(home, "safe mode")

        await home.stop()
        yaml = home.config_dir / "configuration.yaml"
        yaml.write_text((valid := yaml.read_text()) + "\n\t: [")
        await home.start()
        await assert_says_why(home, "recovery mode")

        await home.stop()
        yaml.write_text(valid)
        placements = home.config_dir / ".storage/sandbox.placements"
        intact = placements.read_text()
        placements.write_text(json.dumps(json.loads(intact) | {"version": 99}))
        await home.start()
        for domain in ("gadget", "moon"):
            await home.entry(domain, "not_loaded")
            assert await home.imported_modules(domain) == []
        words = (await kit.issues(home))["held_back"]["translation_placeholders"]
        assert "has version 99" in words["cause"]
        assert words["integrations"] == "`gadget`, `moon`"

        await home.stop()
        placements.write_text(intact)
        await home.start()
        await home.entry("gadget")
        await home.sandbox_pid("gadget")


async def test_a_copied_folder_finishes_its_own_install(kit):
    async with kit.home(sandboxes={}) as home:
        await home.stop()
        (home.config_dir / "custom_components/__init__.py").unlink()
        await home.start()
        assert "restart_required" in await kit.issues(home)

        await home.restart()
        await home.flow("uptime", {})
        await home.sandbox_pid("uptime")
        assert await kit.issues(home) == {}
