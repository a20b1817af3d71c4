"""A real home and a real client, from the code to a store that cannot be read."""

import json
from pathlib import Path

import aiohttp

from sandbox_host.model.pairings import PAIRINGS_FILE
from sandbox_protocol.wire.urls import LINK_PATH
from sandbox_testing import eventually


async def is_open(home, code):
    return (await home.ws("sandbox/check_code", code=code))["is_open"]


async def test_a_pairing_lasts_and_a_stop_of_main_loses_nothing(far_away, kit):
    async with far_away.home("gadget") as home:
        code = (await home.ws("sandbox/pair", group="gadget"))["code"]
        assert await is_open(home, code)
        env = {"HASS_SANDBOX_PAIR": code}
        client = far_away.host().client(home, "gadget", None, env=env)
        pid = (await client.running(home))["machine"]["pid"]
        assert code.encode() not in Path(f"/proc/{pid}/environ").read_bytes()

        async with aiohttp.ClientSession() as stranger:
            assert (await stranger.get(f"{home.url}{LINK_PATH}/0123")).status == 410
        assert await home.ws("persistent_notification/get") == []

        # This is written only when the sandbox stops, which is after the web server.
        await kit.add_gadget(home)
        await kit.run(home, "save", delay=3600, colour="blue")
        spare = (await home.ws("sandbox/pair", group="gadget"))["code"]
        await home.restart()
        await client.running(home)
        for void in (code, spare, "no code"):
            assert not await is_open(home, void)
        lines = home.log.splitlines()
        assert [e for e in lines if "WARNING" in e and "Cannot set up" in e] == []
        await home.entry("gadget")
        saved = (await kit.run(home, "look"))["saved"]
        assert saved == {"colour": "blue", "stopped": True}
        assert "has ended: Home Assistant is stopping" in client.output
        assert await client.stop() == 0

        await home.stop()
        store = home.config_dir / PAIRINGS_FILE
        store.write_text(json.dumps(json.loads(store.read_text()) | {"version": 2}))
        await home.start()

        async def is_held_back():
            issues = (await home.ws("repairs/list_issues"))["issues"]
            return "held_back" in {each["issue_id"] for each in issues}

        await eventually(is_held_back)
        assert await home.imported_modules("gadget") == []
