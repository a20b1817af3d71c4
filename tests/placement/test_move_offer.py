"""After an update, one repair issue offers to move what a sandbox can now run."""

import json

from sandbox_host.model.const import PLACEMENTS_FILE
from sandbox_host.util.disk import envelope
from sandbox_testing import Home, eventually

ENTRIES = {
    "moon": {},
    "ifttt": {"data": {"webhook_id": "hook"}},
    # Without that state, it fetches nothing.
    "open_meteo": {"data": {"zone": "sensor.nowhere"}},
    "tasmota": {"data": {"discovery_prefix": "barn"}},
}


def as_by_the_first_release(home, *domains):
    path = home.config_dir / PLACEMENTS_FILE
    placed = json.loads(path.read_text())["data"]["domains"]
    placed |= {each: {"group": "main", "reason": "preexisting"} for each in domains}
    path.write_bytes(envelope(path, 1, {"domains": placed}))


async def offered(kit, home):
    issue = (await kit.issues(home)).get("can_move")
    return issue and issue["translation_placeholders"]["integrations"]


async def test_the_offer(kit):
    kit.seed_entries(**ENTRIES)
    async with Home(kit.directory / "sandboxed", sandboxes={}, forked=True) as home:
        assert not await offered(kit, home)
        await home.stop()
        as_by_the_first_release(home, *ENTRIES)
        await home.start()
        assert await offered(kit, home) == "IFTTT, Open-Meteo, Tasmota"

        path, issue = "/api/repairs/issues/fix", {"issue_id": "can_move"}
        form = await home.request("POST", path, {"handler": "sandbox", **issue})
        assert form["data_schema"][0]["default"] == ["ifttt", "open_meteo", "tasmota"]
        answer = {"integrations": ["open_meteo", "tasmota"]}
        await home.request("POST", f"{path}/{form['flow_id']}", answer)
        assert await home.wait_for_exit() == 100
        await home.stop()
        await home.start()
        assert not await offered(kit, home)
        assert await home.imported_modules("ifttt")
        await home.entry("tasmota", "setup_error")
        group = await kit.group(home, "built-in.tasmota")
        assert group["pid"] == await home.sandbox_pid("tasmota")
        listed = await home.ws("sandbox/grants", integration="tasmota")
        assert "barn/#" in listed["integrations"]["tasmota"]["grants"]["mqtt_subscribe"]
        listed = (await home.ws("sandbox/grants"))["integrations"]
        assert listed["open_meteo"]["grants"] == {"read": ["sensor.nowhere"]}

        await home.stop()
        as_by_the_first_release(home, "ifttt")
        await home.start()
        assert await offered(kit, home) == "IFTTT"
        await home.ws("repairs/ignore_issue", domain="sandbox", ignore=True, **issue)

        async def is_gone():
            return not await offered(kit, home)

        await eventually(is_gone)
        placed = json.loads((home.config_dir / PLACEMENTS_FILE).read_text())["data"]
        assert placed["domains"]["ifttt"]["reason"] == "preexisting"
