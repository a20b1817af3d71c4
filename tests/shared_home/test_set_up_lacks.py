"""A set-up that has only seemed to succeed is repeated once it may see more."""

import json

from sandbox_testing import Home, eventually

DOOR = "input_boolean.door"
CODE = f"""
from uuid import uuid4

from homeassistant.helpers import entity_registry as er

async def async_setup(hass, config):
    row = er.async_get(hass).async_get("{DOOR}")
    hass.states.async_set("once.found", str(bool(row)), dict(run=uuid4().hex))
    return True
"""


async def test_yaml_that_was_declined_is_set_up_again_once_it_is_allowed(kit):
    (folder := kit.directory / "once").mkdir()
    manifest = {"domain": "once", "name": "Once", "version": "1.0.0"}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    (folder / "__init__.py").write_text(CODE)
    async with Home(
        kit.directory / "home",
        sandboxes={},
        custom_components=[folder],
        configuration="once:\ninput_boolean: {door: }\n",
        forked=True,
    ) as home:
        door = [{"kind": "read", "value": DOOR}]
        await home.ws("sandbox/answer", integration="once", decline=door)
        await home.sandbox_pid("once")
        run = (await home.state("once.found"))["attributes"]["run"]
        await home.call("sandbox.restart", integration="once")

        async def has_run_again():
            state = await home.state("once.found")
            return state and state["attributes"].get("run") not in (None, run)

        await eventually(has_run_again)
        await home.wait_for_state("once.found", "False")

        await home.ws("sandbox/answer", integration="once", allow=door)
        await home.wait_for_state("once.found", "True")
