"""Built-in integrations that have rights without asking, in their default places."""

import asyncio
from datetime import UTC, datetime
from functools import partial
import json
import os
from pathlib import Path
import signal

from aiohttp import ClientSession, web
from aiohttp.test_utils import TestServer
import pytest
from tests.support.broker import Broker
from tests.support.servers import Addresses

from sandbox_testing import eventually

PING_GROUPS = Path("/proc/sys/net/ipv4/ping_group_range")
CHAT = {"id": 7, "type": "private", "first_name": "Ann"}
CONFIGURATION = """
detour:
  url: %s
input_number:
  level: {min: 0, max: 9, initial: 1}
"""
PLUG = {
    "dn": "Plug",
    "fn": ["Pump"],
    "hn": "plug",
    "ip": "192.0.2.9",
    "md": "Basic",
    "btn": [1],
    "rl": [1],
    "swc": [-1],
    "lk": 1,
    "lt_st": 0,
    "ty": 0,
    "ver": 1,
    "ofln": "Offline",
    "onln": "Online",
    "state": ["OFF", "ON", "TOGGLE", "HOLD"],
    "ft": "%prefix%/%topic%/",
    "t": "plug",
    "tp": ["cmnd", "stat", "tele"],
    "mac": "0000000000A1",
    "sw": "15.0.1",
    "so": dict.fromkeys(("11", "13", "17", "20", "30", "68", "82"), 0) | {"73": 1},
}


async def has_own_sandbox(kit, home, domain):
    """Check that it runs alone, and has neither asked for nor missed anything."""
    group = await kit.group(home, f"built-in.{domain}")
    assert group["pid"] == await home.sandbox_pid(domain)
    assert list(group["integrations"]) == [domain]
    assert await kit.asks(home, domain) == {}
    assert not [each for each in await kit.issues(home) if domain in each]


async def send(home, topic, payload, **options):
    text = payload if isinstance(payload, str) else json.dumps(payload)
    # The action would read JSON as an object.
    data = {"payload": repr(text.encode()), "evaluate_payload": True}
    await home.call("mqtt.publish", topic=topic, **data, **options)


async def announce(home, prefix="tasmota/discovery", **fields):
    device = PLUG | fields
    await send(home, f"{prefix}/{device['mac']}/config", device, retain=True)


async def switches(home, broker, entity_id, topic):
    """Turn on a device, which the test plays. `topic` has a place for the prefix."""
    await send(home, f"{topic % 'tele'}/LWT", "Online", retain=True)
    await send(home, f"{topic % 'tele'}/STATE", {"POWER": "OFF"}, retain=True)
    await home.wait_for_state(entity_id, "off")
    await home.call("switch.turn_on", entity_id=entity_id)
    await eventually(lambda: f"{topic % 'cmnd'}/Power1" in broker.published())
    await send(home, f"{topic % 'stat'}/RESULT", {"POWER": "ON"})
    return await home.wait_for_state(entity_id, "on")


async def test_tasmota(kit):
    async def scenario(home, see):
        broker = Broker(kit.directory / f"broker-{home.config_dir.name}")
        await home.flow("uptime", {})
        async with broker.running():
            await broker.add_to(home)
            await announce(home)
            [flow] = await eventually(partial(home.ws, "config_entries/flow/progress"))
            await home.continue_flow(flow | {"type": "form"}, {})
            entry = await home.entry("tasmota")
            see("plug", await switches(home, broker, "switch.plug_pump", "%s/plug"))
            await a_button_triggers(kit, home, see)
            await announce(home, mac="0000000000A2", dn="Far", ft="shed/far/%prefix%/")
            see("far", await switches(home, broker, "switch.far_pump", "shed/far/%s"))
            see("devices", (await home.snapshot("tasmota"))["devices"])

            path = f"/api/config/config_entries/entry/{entry['entry_id']}"
            await home.request("DELETE", path)
            await home.flow("tasmota", {"discovery_prefix": "barn/found"})
            await announce(home, "barn/found", mac="0000000000A3", dn="Cow", t="cow")
            see("typed", await switches(home, broker, "switch.cow_pump", "%s/cow"))
            if home.sandboxed:
                await has_own_sandbox(kit, home, "tasmota")
                await rights_can_be_withdrawn(kit, home)

    await kit.twin(scenario, "uptime", configuration="device_automation:\n")


async def a_button_triggers(kit, home, see):
    device_id = (await kit.device(home, "Plug"))["id"]
    listed = await home.ws("device_automation/trigger/list", device_id=device_id)
    [trigger] = (each for each in listed if each["type"] == "button_double_press")
    fired = await home.subscribe("subscribe_trigger", trigger=trigger)

    async def press():
        await send(home, "stat/plug/RESULT", {"Button1": {"Action": "DOUBLE"}})
        return fired

    await eventually(press)
    see("pressed", fired[0]["variables"]["trigger"]["event"]["data"])


async def rights_can_be_withdrawn(kit, home):
    feed = await home.subscribe("sandbox/subscribe_integration", integration="tasmota")
    shown = (await eventually(lambda: feed))[0]["permissions"]
    right = {"kind": "mqtt_publish", "value": "cmnd/#"}
    assert right in shown["unasked"]
    typed = {e["value"] for e in shown["allowed"]} - {
        e["value"] for e in shown["unasked"]
    }
    assert typed == {"barn/found/#"}

    await kit.revoke(home, "tasmota", mqtt_publish=["cmnd/#"])
    error = await kit.error(home.call("switch.turn_off", entity_id="switch.cow_pump"))
    assert error["translation_key"] == "publish_not_permitted"
    await home.ws("sandbox/answer", integration="tasmota", allow=[right])
    await home.entry("tasmota")
    listed = await home.ws("sandbox/grants", integration="tasmota")
    assert "cmnd/#" in listed["integrations"]["tasmota"]["grants"]["mqtt_publish"]


class Servers:
    """Forecast.Solar, InfluxDB and Telegram, for one home."""

    def __init__(self):
        self.lines, self.sent, self.updates = [], [], []
        self.webhook = None
        self.app = web.Application()
        self.app.router.add_post("/write", self._write)
        self.app.router.add_post("/bot{bot}:key/{method}", self._telegram)

    async def _write(self, request):
        self.lines += (await request.text()).splitlines()
        return web.Response(status=204)

    async def _telegram(self, request):
        bot, method = request.match_info.values()
        data, result = await request.post(), True
        if method == "getMe":
            result = {"id": int(bot), "is_bot": True, "first_name": f"Bot{bot}"}
        elif method == "getChat":
            gifts = ("unlimited_gifts", "limited_gifts", "unique_gifts")
            gifts += ("premium_subscription", "gifts_from_channels")
            result = CHAT | {"accent_color_id": 0, "max_reaction_count": 1}
            result["accepted_gift_types"] = dict.fromkeys(gifts, False)
        elif method == "getUpdates":
            await asyncio.sleep(0.2)
            result = self.updates[int(data.get("offset", 0)) :]
        elif method == "getWebhookInfo":
            result = {"url": "", "has_custom_certificate": False}
            result["pending_update_count"] = 0
        elif method == "setWebhook":
            self.webhook = data["url"], data["secret_token"]
        elif method.startswith("send"):
            self.sent.append(data.get("text") or data["photo"].file.read().decode())
            result = {"message_id": len(self.sent), "date": 1, "chat": CHAT}
        return web.json_response({"ok": True, "result": result})


async def estimate(request):
    """Yield a kilowatt-hour for each degree of the plane's slope."""
    slope = int(float(request.match_info["slope"]))
    today = {datetime.now(UTC).date().isoformat(): slope * 1000}
    result = {"watts": {}, "watt_hours_period": {}, "watt_hours_day": today}
    message = {"ratelimit": {"limit": 12}, "info": {"timezone": "UTC"}}
    return web.json_response(
        {"result": result, "message": message},
        headers={"X-Ratelimit-Limit": "12", "X-Ratelimit-Period": "3600"},
    )


def update(text):
    sender = {"id": 7, "is_bot": False, "first_name": "Ann"}
    message = {"message_id": 1, "date": 1, "chat": CHAT, "from": sender, "text": text}
    if text.startswith("/"):
        length = text.index(" ")
        message["entities"] = [{"type": "bot_command", "offset": 0, "length": length}]
    return {"update_id": 0, "message": message}


async def test_states_and_events(kit):
    async def scenario(home, see):
        servers = Servers()
        async with TestServer(servers.app) as server:
            url = str(server.make_url(""))
            pinging = asyncio.create_task(home.flow("ping", {"host": "127.0.0.1"}))
            await a_picked_sensor(kit, home, see)
            await exporting(kit, home, see, servers, url)
            await chatting(kit, home, see, servers, url)
            await pinging
            see("ping", await home.wait_for_state("binary_sensor.127_0_0_1", "on"))
            if home.sandboxed:
                await home.sandbox_pid("ping")

    app = web.Application()
    app.router.add_get("/estimate/{lat}/{lon}/{slope}/{rest:.*}", estimate)
    async with TestServer(app) as cloud:
        configuration = CONFIGURATION % cloud.make_url("")
        await kit.twin(
            scenario, "forecast_solar", "detour", configuration=configuration
        )


async def a_picked_sensor(kit, home, see):
    await home.request("POST", "/api/states/sensor.slope", {"state": "30"})
    sources = {"declination_source": "sensor", "azimuth_source": "fixed"}
    plane = {"declination_sensor": "sensor.slope", "azimuth": 180, "modules_power": 5}
    await home.flow("forecast_solar", {"location": "home", **sources}, plane)
    today = "sensor.solar_production_forecast_estimated_energy_production_today"
    see("forecast", await home.wait_for_state(today, "30.0"))
    if home.sandboxed:
        listed = await home.ws("sandbox/grants", integration="forecast_solar")
        described = listed["integrations"]["forecast_solar"]
        assert described["grants"] == {"read": ["sensor.slope"]}
        assert described["asks"] == {}


async def exporting(kit, home, see, servers, url):
    async def export(value):
        await home.call("input_number.set_value", entity_id=level, value=value)
        await eventually(lambda: any(f"value={value}.0" in e for e in written()))

    def written():
        return [e.rpartition(" ")[0] for e in servers.lines if e.startswith(level)]

    level = "input_number.level"
    answers = {"url": url, "verify_ssl": False, "database": "home"}
    await home.flow("influxdb", {"next_step_id": "configure_v1"}, answers)
    await home.entry("influxdb")
    await export(2)
    if home.sandboxed:
        await has_own_sandbox(kit, home, "influxdb")
        os.kill(pid := await home.sandbox_pid("influxdb"), signal.SIGKILL)

        async def is_noticed():
            return (await kit.group(home, "built-in.influxdb"))["pid"] != pid

        # What changes from now on waits for the next process.
        await eventually(is_noticed)
    await export(3)
    see("exported", written())


async def chatting(kit, home, see, servers, url):
    async def add(bot, platform, *more):
        answers = {"platform": platform, "api_key": f"{bot}:key"}
        answers["additional_settings"] = {"api_endpoint": url}
        entry_id = (await home.flow("telegram_bot", answers, *more))[-1]["result"][
            "entry_id"
        ]
        chat = {"chat_id": CHAT["id"]}
        await home.flow("allowed_chat_ids", chat, kind="subentry", entry_id=entry_id)
        await home.wait_for_state("notify.ann" + "_2" * (bot - 1), "unknown")
        await home.wait_for_state(f"event.bot{bot}_update_event", "unknown")
        return entry_id

    heard = {
        each: await home.subscribe("subscribe_events", event_type=f"telegram_{each}")
        for each in ("command", "sent", "text")
    }
    entry_id = await add(1, "polling")
    (photo := home.config_dir / "www/door.jpg").write_text("a door")
    call = partial(home.call, config_entry_id=entry_id)
    await call("telegram_bot.send_message", message="Hi")
    await call("telegram_bot.send_photo", file=str(photo))
    servers.updates.append(update("/open gate"))
    await eventually(lambda: heard["command"])

    await add(
        2, "webhooks", {"url": home.url, "trusted_networks": f"{Addresses.main}/32"}
    )
    address, secret = servers.webhook
    headers = {"X-Telegram-Bot-Api-Secret-Token": secret}
    async with ClientSession(raise_for_status=True) as session:
        await session.post(address, json=update("Hello"), headers=headers)
    await eventually(lambda: heard["text"])

    assert servers.sent == ["Hi", "a door"]
    see("events", {k: [each["data"] for each in v] for k, v in heard.items()})
    if home.sandboxed:
        await has_own_sandbox(kit, home, "telegram_bot")


@pytest.fixture(params=["ping sockets", "raw sockets"])
def has_ping_sockets(request, no_network):
    """Let all users ping in the tests' network namespace, or none."""
    before, is_open = PING_GROUPS.read_text(), request.param == "ping sockets"
    PING_GROUPS.write_text(f"{os.getgid()} {os.getgid()}" if is_open else "1 0")
    yield is_open
    PING_GROUPS.write_text(before)


async def test_ping(kit, mechanism, has_ping_sockets):
    group = "built-in" if has_ping_sockets else "built-in.ping"
    async with kit.home() as home:
        await home.flow("ping", {"host": "127.0.0.1"})
        await home.wait_for_state("binary_sensor.127_0_0_1", "on")
        await kit.require_mechanism(home, group)
        assert (await kit.group(home, group))["pid"] == await home.sandbox_pid("ping")
        listed = await home.ws("sandbox/grants", integration="ping")

    described = listed["integrations"]["ping"]
    assert described["grants"] == ({} if has_ping_sockets else {"ping": ["*"]})
    assert described["asks"] == {}
