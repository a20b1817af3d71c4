"""A home whose language is not English."""

from sandbox_testing import eventually

GERMAN = "homeassistant:\n  language: de\n  country: DE\n"


async def test_a_german_home_is_told_everything_in_german(kit):
    async with kit.home("gadget", configuration=GERMAN) as home:
        await home.flow("sandbox", {})
        await kit.add_gadget(home)

        # An entity's id is the documented one, and its name is translated.
        await home.wait_for_state("sensor.sandbox_gadget_state", "running")
        memory = await home.state("sensor.sandbox_gadget_memory")
        assert memory["attributes"]["friendly_name"] == "Sandbox gadget Arbeitsspeicher"

        await kit.run(
            home,
            "overreach",
            entity_id="input_boolean.door",
            domain="zone",
            heard="zha_event",
            fired="tag_scanned",
        )
        gaps = (await kit.issues(home))["gaps_gadget"]["translation_placeholders"]
        assert "- `Setzen des Zustands von input_boolean.door`" in gaps["gaps"]

        # The frontend translates an error by its key. The message is for the log.
        error = await kit.error(kit.grant(home, "gadget", connect="nowhere"))
        assert error["translation_key"] == "bad_address"
        assert error["translation_placeholders"] == {"value": "nowhere"}
        move = home.ws("sandbox/assign", integration="gadget", group="a/b")
        error = await kit.error(move)
        assert error["message"].startswith("Cannot move gadget: 'a/b' cannot name")
        cause = error["translation_placeholders"]["cause"]
        assert cause.startswith("Eine Sandbox kann nicht „a/b“ heißen.")

        await home.stop()
        (home.config_dir / "safe-mode").touch()
        await home.start()
        [notice] = await eventually(lambda: home.ws("persistent_notification/get"))
        assert notice["title"].endswith("sind im abgesicherten Modus aus")
        assert "daher aus: `gadget`" in notice["message"]
