"""Flows and platforms, each with a built-in integration that has it."""

import json

import aiohttp
from aiohttp.test_utils import TestServer as Listener
import pytest
from tests.devices.ntfy import Ntfy
from tests.devices.nut import serve_nut
from tests.devices.smtp import serve_smtp
from tests.support.servers import Addresses

from sandbox_testing import eventually

pytestmark = pytest.mark.usefixtures("no_network")

ENTRY = "/api/config/config_entries/entry"
FIX = "/api/repairs/issues/fix"


async def migration(home, see):
    """Jewish Calendar's entry is three versions old, and so is a row's unique id."""
    await home.entry("jewish_calendar")
    row = await home.ws("config/entity_registry/get", entity_id="sensor.dawn")
    see("migrated row", [row["unique_id"], row["translation_key"]])
    see("migrated state", sorted((await home.state("sensor.dawn"))["attributes"]))
    minutes = {"candle_lighting_minutes_before_sunset": 30}
    steps = await home.flow("jewish_calendar", minutes, kind="options")
    see("options", steps)
    await home.entry("jewish_calendar")


async def chained_flows(kit, home, see):
    """A new ntfy entry leads on to a subentry, whose topic turns out protected."""
    server = Ntfy()
    async with Listener(server.app) as listener:
        account = {"username": "ann", "password": "secret"}
        form = {"url": str(listener.make_url("")), "verify_ssl": True, "auth": account}
        created = (await home.flow("ntfy", form))[-1]
        entry_id, (kind, flow_id) = created["result"]["entry_id"], created["next_flow"]
        see("next flow", kind)
        topic = {"topic": "news", "filter": {}}
        menu = {"type": "menu", "flow_id": flow_id}
        see(
            "subentry",
            await home.continue_flow(
                menu, {"next_step_id": "add_topic"}, topic, kind="subentry"
            ),
        )
        await eventually(lambda: home.state("notify.news"))
        path = f"/api/diagnostics/config_entry/{entry_id}"
        see("diagnostics", (await home.request("GET", path))["data"]["topics"])

        [issue_id] = await eventually(lambda: kit.issues(home, "ntfy"), 60)
        opening = {"handler": "ntfy", "issue_id": issue_id}
        see("fix", fix := await home.request("POST", FIX, opening))
        see(
            "fixed", (await home.request("POST", f"{FIX}/{fix['flow_id']}", {}))["type"]
        )
        row = await home.ws("config/entity_registry/get", entity_id="event.news")
        see("disabled", row["disabled_by"])

        await home.entry("ntfy")
        server.tokens += 1
        await home.request("POST", f"{ENTRY}/{entry_id}/reload")
        [reauth] = await eventually(lambda: home.ws("config_entries/flow/progress"))
        reauth |= {"type": "form"}
        see("reauth", await home.continue_flow(reauth, {"password": "secret"}))
        await home.request("POST", f"{ENTRY}/{entry_id}/reload")
        await home.entry("ntfy")
        steps = await home.flow("ntfy", {"password": "secret"}, entry_id=entry_id)
        see("reconfigure", steps)
        await home.request("DELETE", f"{ENTRY}/{entry_id}")


async def device_automations(kit, home, see):
    """A UPS has a device action, and a television a trigger that turns it on."""
    commands = []
    async with serve_nut(commands) as port:
        login = {"host": "127.0.0.1", "port": port, "username": "a", "password": "b"}
        entry_id = (await home.flow("nut", login))[-1]["result"]["entry_id"]
        await home.entry("nut")
        ups = (await kit.device(home, "Attic"))["id"]
        listed = await home.ws("device_automation/action/list", device_id=ups)
        [action] = (each for each in listed if each["domain"] == "nut")
        see("action", action)
        await home.ws("execute_script", sequence=[action])
        see("commands", commands)
        removal = home.ws(
            "config/device_registry/remove_config_entry",
            config_entry_id=entry_id,
            device_id=ups,
        )
        see("removal", await kit.error(removal))

    await home.entry("lg_netcast")
    television = (await kit.device(home, "TV"))["id"]
    listed = await home.ws("device_automation/trigger/list", device_id=television)
    [trigger] = (each for each in listed if each["domain"] == "lg_netcast")
    fired = await home.subscribe("subscribe_trigger", trigger=trigger)

    async def can_turn_on():
        state = await home.state("media_player.tv")
        return state["attributes"]["supported_features"] & 128

    await eventually(can_turn_on)
    await home.call("media_player.turn_on", entity_id="media_player.tv")
    see("fired", (await eventually(lambda: fired))[0]["variables"]["trigger"])


async def webhook(home, see):
    url = (await home.flow("gpslogger", {}))[-1]["description_placeholders"]
    await home.entry("gpslogger")
    address = f"{home.url}/api/webhook/{url['webhook_url'].rpartition('/')[2]}"
    place = {"device": "phone", "latitude": 39.7392, "longitude": -104.9903}
    async with aiohttp.ClientSession() as phone:
        for label, data in (("bad hook", {}), ("hook", place)):
            async with phone.post(address, data=data) as response:
                see(label, [response.status, await response.text()])
    see("tracked", await home.wait_for_state("device_tracker.phone", "home"))


async def options_preview(home, see):
    """Threshold watches a sensor in its own group."""
    die = {"name": "Die", "minimum": 20, "maximum": 20}
    await home.flow("random", {"next_step_id": "sensor"}, die)
    await home.wait_for_state("sensor.die", "20")
    limit = {"name": "High", "entity_id": "sensor.die", "upper": 10}
    entry_id = (await home.flow("threshold", limit))[-1]["result"]["entry_id"]
    await home.wait_for_state("binary_sensor.high", "on")
    [form] = await home.flow(entry_id, kind="options")
    previews = await home.subscribe(
        "threshold/start_preview",
        flow_id=form["flow_id"],
        flow_type="options_flow",
        user_input={"upper": 30},
    )
    see("preview", (await eventually(lambda: previews))[0])


async def allowed_files(home, see):
    """File Size measures a file in `www`, and a legacy notifier mails it."""
    (file := home.config_dir / "www/note.txt").parent.mkdir(exist_ok=True)
    file.write_text("Ten bytes." * 1000)
    await home.flow("filesize", {"file_path": str(file)})
    see("size", await home.wait_for_state("sensor.note_txt_size", "0.01"))

    async def has_notifier():
        return "mail" in (await home.ws("get_services"))["notify"]

    messages = []
    async with serve_smtp(messages) as port:
        server = {"server": "127.0.0.1", "port": port, "encryption": "none"}
        sender = {"sender": "home@example.com", "sender_name": "Mail", "options": {}}
        await home.flow("smtp", server | sender)
        await eventually(has_notifier)
        await home.call(
            "notify.mail",
            message="Here",
            target=["ann@example.com"],
            data={"images": [str(file)]},
        )
    see("mailed", mailed := messages[0].get_payload()[-1].get_payload(decode=True))
    assert mailed == b"Ten bytes." * 1000


async def system_health(home, see):
    health = await home.subscribe("system_health/info")
    await eventually(lambda: health and health[-1]["type"] == "finish")
    see("health", [each["data"] for each in health if each.get("domain") == "ipma"])


async def test_with_built_in_integrations(kit):
    television = {"host": "127.0.0.1", "access_token": "1", "model": "M", "name": "TV"}
    kit.seed_entries(
        jewish_calendar={"data": {"language": "english"}},
        lg_netcast={"data": television, "unique_id": "tv"},
        ipma={"data": {"latitude": 38.7, "longitude": -9.1, "name": "Lisbon"}},
    )
    dawn = {
        "id": "dawn",
        "entity_id": "sensor.dawn",
        "platform": "jewish_calendar",
        "config_entry_id": "jewish_calendar",
        "unique_id": "jewish_calendar-first_light",
    }
    kit.seed("core.entity_registry", {"entities": [dawn]})

    async def scenario(home, see):
        await migration(home, see)
        await chained_flows(kit, home, see)
        await device_automations(kit, home, see)
        await webhook(home, see)
        await options_preview(home, see)
        if Addresses.are_alike():
            await allowed_files(home, see)
        await system_health(home, see)
        see("gaps", await kit.issues(home))
        assert not home.sandboxed or "blocking call" not in home.log

    domains = "gpslogger ipma jewish_calendar lg_netcast ntfy nut random threshold"
    # A sandbox on another machine has none of main's allowed folders.
    domains += " filesize smtp" if Addresses.are_alike() else ""
    seen = await kit.twin(scenario, *domains.split(), configuration="system_health:")

    assert seen["migrated row"] == ["jewish_calendar-alot_hashachar", "alot_hashachar"]
    stored = (kit.directory / "sandboxed/.storage/core.config_entries").read_text()
    entry = json.loads(stored)["data"]["entries"][0]
    assert (entry["version"], entry["data"]) == (4, {"language": "en"})
    assert entry["options"]["candle_lighting_minutes_before_sunset"] == 30
    assert seen["next flow"] == "config_subentries_flow"
    assert [each["title"] for each in seen["diagnostics"].values()] == ["news"]
    assert (seen["fixed"], seen["disabled"]) == ("create_entry", "user")
    assert seen["reauth"][-1]["reason"] == "reauth_successful"
    assert seen["reconfigure"][-1]["reason"] == "reconfigure_successful"
    assert seen["commands"] == ["attic beeper.mute"]
    assert "rejected by integration" in seen["removal"]["message"]
    assert seen["fired"]["description"] == "lg netcast turn on trigger for TV"
    assert seen["bad hook"][0] == 422
    assert seen["hook"] == [200, "Setting location for phone"]
    assert seen["preview"]["state"] == "off"
    assert seen["health"][0]["type"] == "failed"
    assert seen["gaps"] == {}
