"""The built-in `esphome`, against a simulated node that uses all that one can."""

import asyncio
from contextlib import asynccontextmanager
import io
import json
import os
import shutil
import signal
import wave

from aioesphomeapi import api_pb2 as pb
import aiohttp
from aiohttp import web
from tests.devices import esphome
from tests.devices.esphome import BLUETOOTH_MAC, PROXY, SATELLITE, serve_esphome
from tests.devices.wyoming import Services, as_audio
from tests.support import servers, voice
from tests.support.proxies import (
    THERMOMETER,
    add_discovered,
    bthome,
    gaps,
    scanners,
    until_scanner,
)

from sandbox_testing import eventually

BOT = "C0:FF:EE:00:00:01"
BOT_ADVERTISEMENT = b"\x02\x01\x06\x06\x16\x3d\xfd\x48\x90\xd7"
SATELLITE_ID = "assist_satellite.porch_assist_satellite"
CONFIGURATION = """
homeassistant:
  unit_system: us_customary
  media_dirs:
    local: {media}
zwave_js:
tag:
media_source:
input_boolean:
  guest:
  lamp:
    name: Lamp
"""


async def add_node(home, node):
    steps = await home.flow("esphome", {"host": "127.0.0.1", "port": node.port})
    await home.wait_for_state("sensor.porch_temperature", "70.7")
    return steps[-1]


async def use_entities(home, see):
    await home.call("switch.turn_on", entity_id="switch.porch_relay")
    await home.call("lock.unlock", entity_id="lock.porch_bolt")
    await home.wait_for_state("lock.porch_bolt", "unlocked")
    await home.wait_for_state("select.porch_wake_word", "Okay Nabu")
    see("esphome", await home.snapshot("esphome"))
    see(
        "response",
        await home.call("esphome.porch_double", return_response=True, number=21),
    )


async def use_commands(kit, home, see, entry_id):
    device_id = (await kit.device(home, "Porch"))["id"]
    see("key", await home.ws("esphome/get_encryption_key", entry_id=entry_id))
    see(
        "abilities",
        await home.ws("esphome/get_device_capabilities", device_id=device_id),
    )
    clients = await home.subscribe("sendspin/subscribe_clients")
    see("clients", await eventually(lambda: clients))


async def reach_into_the_home(kit, home, see, node):
    node.send(pb.SubscribeHomeAssistantStateResponse(entity_id="input_boolean.guest"))
    await node.take(pb.HomeAssistantStateResponse, state="off")
    node.perform("input_boolean.turn_on", {"entity_id": "input_boolean.guest"})
    await eventually(lambda: kit.issues(home, "esphome"))
    see("not allowed", (await home.state("input_boolean.guest"))["state"])

    events = await home.subscribe("subscribe_events", event_type="esphome.rang")
    guest = {"guest": "{{ states('input_boolean.guest') }}"}
    node.perform("esphome.rang", templates=guest, is_event=True)
    node.perform("esphome.tag_scanned", {"tag_id": "04-A1"}, is_event=True)
    see("tags", await eventually(lambda: home.ws("tag/list")))
    see("event", (await eventually(lambda: events))[0]["data"])


async def perform_actions(home, see, node):
    node.perform("input_boolean.turn_on", {"entity_id": "input_boolean.guest"})
    await home.wait_for_state("input_boolean.guest", "on")
    node.perform("tag.unheard_of", call_id=1)
    answer = await node.take(pb.HomeassistantActionResponse)
    see("no such action", [answer.success, answer.error_message])


async def say(node, command):
    """Speak to a node, and return what it shows and whether it plays an answer."""
    node.received.clear()
    node.send(pb.VoiceAssistantRequest(start=True))
    await node.take(pb.VoiceAssistantResponse)
    node.send(pb.VoiceAssistantAudio(data=as_audio(command)))
    node.send(pb.VoiceAssistantAudio(end=True))

    async def event(kind):
        told = await node.take(pb.VoiceAssistantEventResponse, event_type=kind)
        return {each.name: each.value for each in told.data}

    heard = await event(pb.VOICE_ASSISTANT_STT_END)
    answer = await event(pb.VOICE_ASSISTANT_TTS_START)
    await event(pb.VOICE_ASSISTANT_TTS_STREAM_END)
    sound = await node.take(pb.VoiceAssistantAudio)
    return [heard["text"], answer["text"], any(sound.data)]


async def be_a_remote(home, see, node):
    picked = {"infrared_entity_id": "infrared.porch_blaster"}
    await home.flow("lg_infrared", {"next_step_id": "tv"}, picked)
    await home.wait_for_state("media_player.lg_tv", "on")
    await home.call("media_player.volume_up", entity_id="media_player.lg_tv")
    sent = await node.take(pb.InfraredRFTransmitRawTimingsRequest)
    see("infrared", [sent.carrier_frequency, *sent.timings])


async def talk(home, see, node):
    offer = await node.take(pb.VoiceAssistantConfigurationRequest)
    [word] = offer.external_wake_words
    async with aiohttp.ClientSession() as session:
        reply = await session.get(word.url.replace(".json", ".tflite"))
        see("wake word", [word.wake_word, await reply.text()])

    see("said", await say(node, "turn on the lamp"))
    see("lamp", (await home.state("input_boolean.lamp"))["state"])
    await home.wait_for_state(SATELLITE_ID, "idle")
    await say(node, "set a timer for 1 hour")
    see("timer", (await node.take(pb.VoiceAssistantTimerEventResponse)).total_seconds)

    # The node fetches a file from FFmpeg, which fetches it from Home Assistant.
    await home.call(
        "media_player.play_media",
        entity_id="media_player.porch_speaker",
        media_content_id="media-source://media_source/local/chime.wav",
        media_content_type="music",
    )
    command = await node.take(pb.MediaPlayerCommandRequest)
    async with aiohttp.ClientSession() as session:
        sound = await (await session.get(command.media_url)).read()
    with wave.open(io.BytesIO(sound)) as file:
        see("sound", [file.getframerate(), len(file.readframes(10**6))])


@asynccontextmanager
async def serve_builder():
    async def devices(_):
        porch = {"name": "porch", "current_version": "2027.1.0"}
        return web.json_response({"configured": [porch]})

    app = web.Application()
    app.router.add_get("/devices", devices)
    await (runner := web.AppRunner(app, shutdown_timeout=0.1)).setup()
    await web.TCPSite(runner, servers.HOST, 0).start()
    try:
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()


async def find_the_builder(kit, home, see, port):
    await home.call("zwave_js.offer_builder", host=servers.HOST, port=port)

    async def link():
        return (await kit.device(home, "Porch"))["configuration_url"]

    see("builder", found := await eventually(link))
    assert found == "homeassistant://app/a_builder"
    if home.sandboxed:
        given = await home.ws("sandbox/grants", integration="esphome")
        assert f"{servers.HOST}:{port}" in json.dumps(given)


async def plug_in_a_port(kit, home, node):
    """Only ESPHome's own process could open it, and the user is told."""
    node.info.serial_proxies.add(name="zigbee")
    node.hang_up()
    await node.take(pb.SubscribeSerialProxyIdentityRequest)
    node.send(pb.SerialProxyIdentity())
    if home.sandboxed:
        told = await eventually(lambda: gaps(kit, home))
        assert "offering serial ports" in told["gaps_esphome"]["gaps"]


def furnish(kit, folder):
    shutil.copytree(kit.components / "zwave_js", folder / "custom_components/zwave_js")
    (words := folder / "custom_wake_words").mkdir()
    (words / "hi.json").write_text(
        json.dumps({"type": "micro", "wake_word": "Hi", "model": "hi.tflite"})
    )
    (words / "hi.tflite").write_text("a model")


async def test_a_node_with_entities_actions_a_voice_and_a_radio(kit):
    servers.find("ffmpeg")
    for name in ("plain", "sandboxed"):
        furnish(kit, kit.directory / name)
    (media := kit.directory / "media").mkdir()
    with wave.open(str(media / "chime.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(16_000))

    async def scenario(home, see):
        radio = {"zwave_proxy_feature_flags": 1, "zwave_home_id": 1234}
        async with (
            serve_esphome(**SATELLITE, **radio) as node,
            serve_builder() as port,
            Services() as services,
        ):
            await voice.add_services(home, services)
            await voice.add_pipeline(home)
            await home.call("zwave_js.announce", port=node.port)
            [found] = await home.ws("config_entries/flow/progress")
            assert (await home.state("improv_ble.next"))["state"] == found["flow_id"]
            see("found", [found["step_id"], found["context"]["title_placeholders"]])
            last = await add_node(home, node)
            [flow] = await home.ws("config_entries/flow/progress")
            assert last["next_flow"] == ["config_flow", flow["flow_id"]]
            see("radio", flow["context"])
            await use_entities(home, see)
            await use_commands(kit, home, see, last["result"]["entry_id"])
            await reach_into_the_home(kit, home, see, node)
            await talk(home, see, node)
            await be_a_remote(home, see, node)

            node.received.clear()
            allowed = {"allow_service_calls": True, "subscribe_logs": False}
            await home.flow(last["result"]["entry_id"], allowed, kind="options")
            await node.take(pb.SubscribeHomeassistantServicesRequest)
            await perform_actions(home, see, node)

            # An add-on is not offered to a sandbox on another machine.
            if servers.Addresses.are_alike():
                await find_the_builder(kit, home, see, port)
            see("gaps", await gaps(kit, home))
            await plug_in_a_port(kit, home, node)

    configuration = CONFIGURATION.format(media=media)
    seen = await kit.twin(scenario, "esphome", configuration=configuration)

    assert seen["radio"]["title_placeholders"] == {"name": "porch", "at": "127.0.0.1"}
    assert seen["esphome"]["states"][SATELLITE_ID]["state"] == "idle"
    assert seen["found"][0] == "discovery_confirm"
    assert seen["abilities"]["zwave_proxy"]["home_id"] == 1234
    assert seen["response"] == {"result": 42}
    assert seen["not allowed"] == seen["event"]["guest"] == "off"
    assert [each["id"] for each in seen["tags"]] == ["04-A1"]
    assert seen["wake word"] == ["Hi", "a model"]
    assert seen["said"][0::2] == ["turn on the lamp", True]
    assert (seen["lamp"], seen["timer"]) == ("on", 3600)
    assert seen["infrared"][:2] == [38_000, 9000]
    assert seen["sound"] == [16_000, 32_000]


async def test_a_node_is_a_bluetooth_proxy_for_other_sandboxes(kit):
    async def press(home, node, action):
        await home.call(f"switch.turn_{action}", entity_id="switch.bot_0001")
        command = b"\x57\x01" + (b"\x01" if action == "on" else b"\x02")
        await node.take(pb.BluetoothGATTWriteRequest, data=command)

    async def scenario(home, see):
        async with serve_esphome(**PROXY) as node:
            own = (await add_node(home, node))["result"]["entry_id"]
            see("builder", (await kit.device(home, "Porch"))["configuration_url"])
            await until_scanner(home, BLUETOOTH_MAC)
            see("scanners", await scanners(home))
            entry = await home.entry("bluetooth")
            see("bluetooth", await home.snapshot("bluetooth"))

            node.hear(THERMOMETER, bthome(20, packet=1))
            node.hear(BOT, BOT_ADVERTISEMENT)
            await add_discovered(home, "bthome")
            await add_discovered(home, "switchbot")
            node.hear(THERMOMETER, bthome(25, packet=2))
            await home.wait_for_state("sensor.attic_0001_temperature", "77.0")

            slots = await home.subscribe("bluetooth/subscribe_connection_allocations")
            await press(home, node, "on")
            see("slots", next(each for [each] in slots if each["allocated"]))

            path = f"/api/diagnostics/config_entry/{own}"
            scanner = (await home.request("GET", path))["data"]["bluetooth"]["scanner"]
            see("diagnostics", [scanner["type"], *scanner["raw_advertisement_data"]])

            # A dialog asks for an active scan, and would wait for its end.
            search = home.flow("switchbot", {"next_step_id": "select_device"})
            dialog = asyncio.create_task(search)
            await node.take(
                pb.BluetoothScannerSetModeRequest, mode=pb.BLUETOOTH_SCANNER_MODE_ACTIVE
            )
            dialog.cancel()

            # The proxy's process ends, or in the plain home its connection.
            node.received.clear()
            if home.sandboxed:
                pid = await home.sandbox_pid("esphome")
                assert await home.sandbox_pid("switchbot") != pid
                changes = await home.subscribe("bluetooth/subscribe_scanner_details")
                os.kill(pid, signal.SIGKILL)
                await kit.replaced(home, pid, "esphome")
            else:
                node.hang_up()
            await node.take(pb.SubscribeHomeassistantServicesRequest)
            await press(home, node, "off")
            assert not home.sandboxed or [list(each) for each in changes] == [["add"]]

            node.received.clear()
            await home.ws(
                "config_entries/disable", entry_id=entry["entry_id"], disabled_by="user"
            )
            await node.take(pb.SubscribeHomeassistantServicesRequest)
            await until_scanner(home, BLUETOOTH_MAC, is_there=False)
            kinds = {type(each) for each in node.received}
            assert pb.SubscribeBluetoothLEAdvertisementsRequest not in kinds

            await home.request("DELETE", f"/api/config/config_entries/entry/{own}")

            async def is_forgotten():
                return not await home.ws("config_entries/get", domain="bluetooth")

            await eventually(is_forgotten)
            see("gaps", await gaps(kit, home))

    # Its add-on was discovered before it came into a sandbox.
    async with serve_builder() as port:
        info = {"addon_slug": "a_builder", "host": servers.HOST, "port": port}
        kit.seed("esphome.dashboard", {"info": info})
        seen = await kit.twin(scenario, "esphome")

    assert seen["builder"] == "homeassistant://app/a_builder"
    assert seen["scanners"][BLUETOOTH_MAC]["connectable"] is True
    assert seen["diagnostics"] == ["ESPHomeScanner", THERMOMETER, BOT]
    assert seen["slots"] == {
        "source": BLUETOOTH_MAC,
        "slots": esphome.SLOTS,
        "free": esphome.SLOTS - 1,
        "allocated": [BOT],
    }


async def test_a_node_s_key_survives_a_move_and_a_start_without_sandbox(kit):
    config = kit.directory / "home"
    keyless = {"api_encryption_supported": True, "api_encryption_provisionable": True}

    async def add(home, node):
        await add_node(home, node)
        await eventually(lambda: node.key)
        entry_id = (await home.entry("esphome"))["entry_id"]

        async def has_key():
            told = await home.ws("esphome/get_encryption_key", entry_id=entry_id)
            return told["encryption_key"] == node.key

        await eventually(has_key)

    async def unlock(home, node):
        await home.wait_for_state("lock.porch_bolt", "locked")
        await home.call("lock.unlock", entity_id="lock.porch_bolt")
        await home.wait_for_state("lock.porch_bolt", "unlocked")
        assert node.is_encrypted

    async def remove(home, node):
        """ESPHome takes back only a key that it finds in its store."""
        entry_id = (await home.entry("esphome"))["entry_id"]
        await home.request("DELETE", f"/api/config/config_entries/entry/{entry_id}")
        assert not node.key

    async with (
        serve_esphome(**PROXY, **keyless) as node,
        kit.home(sandboxes={"esphome": "main", "switchbot": "main"}) as home,
    ):
        await add(home, node)
        await home.ws("sandbox/assign", integration="esphome", group="built-in.esphome")
        await home.restart()
        await unlock(home, node)
        assert await home.sandbox_pid("esphome")

        # An integration on main connects through the sandboxed proxy.
        await until_scanner(home, BLUETOOTH_MAC)
        node.hear(BOT, BOT_ADVERTISEMENT)
        await add_discovered(home, "switchbot")
        assert await home.imported_modules("switchbot")
        await home.call("switch.turn_on", entity_id="switch.bot_0001")
        await node.take(pb.BluetoothGATTWriteRequest, data=b"\x57\x01\x01")

        node.received.clear()
        os.kill(pid := await home.sandbox_pid("esphome"), signal.SIGKILL)
        await kit.replaced(home, pid, "esphome")
        await node.take(pb.SubscribeHomeassistantServicesRequest)
        await home.call("switch.turn_off", entity_id="switch.bot_0001")
        await node.take(pb.BluetoothGATTWriteRequest, data=b"\x57\x01\x02")

        await remove(home, node)
        await add(home, node)
        assert not await gaps(kit, home)

        await home.stop()
        (config / "custom_components/sandbox").rename(config / "away")
        await home.start()
        await unlock(home, node)
        await remove(home, node)
