"""Built-in integrations that speak, send speech or take calls."""

import asyncio
from base64 import b64encode
import json
import os
import signal
from urllib.parse import quote

from aiohttp import web
from aiohttp.test_utils import TestServer as Listener
import pytest
from tests.devices.phone import Phone
from tests.devices.smtp import serve_smtp
from tests.devices.wyoming import Services
from tests.support import voice
from tests.support.servers import find, free_port

from sandbox_testing import eventually

pytestmark = pytest.mark.usefixtures("no_network")

GOOGLE = "tts.google_translate_en_com"


async def translate(request):
    """Answer as Google Translate does, with the request in place of an MP3 file."""
    [[[_, asked, *_]]] = json.loads((await request.post())["f.req"])
    text, language, *_ = json.loads(asked)
    audio = b64encode(f"{text} ({language}, {request.match_info['tld']})".encode())
    return web.Response(text=rf'[["wrb.fr","jQ1olc","[\"{audio.decode()}\"]"]]')


@pytest.fixture
async def google():
    app = web.Application()
    app.router.add_post("/{tld}/{path:.*}", translate)
    async with Listener(app) as server:
        yield str(server.make_url("")).rstrip("/")


async def speak(home, see):
    """Onboarding adds Google Translate, whose speech goes to a player."""
    await home.start_flow("google_translate", "onboarding", {})
    await home.wait_for_state(GOOGLE, "unknown")
    see("engine", await home.snapshot("google_translate"))
    see("languages", await home.ws("tts/engine/get", engine_id=GOOGLE))
    calls = await home.subscribe("subscribe_events", event_type="call_service")
    await home.call(
        "tts.speak",
        entity_id=GOOGLE,
        media_player_entity_id="media_player.kitchen",
        message="Guten Tag",
        language="de",
        options={"tld": "de"},
    )
    played = calls[-1]
    see("played", played["data"])
    see("by the user", played["context"]["user_id"] == home.user_id)
    media_id = played["data"]["service_data"]["media_content_id"]
    media = await home.ws("media_source/resolve_media", media_content_id=media_id)
    see("audio", await home.request("GET", media["url"]))
    see("spoken", (await home.state(GOOGLE))["state"] != "unknown")


async def speak_after_a_crash(home, see):
    """Each announcement waits for the next process, by the entity or by the YAML."""

    async def announce(action, engine, **target):
        await home.call(action, message="Fire", **target)
        played = (e["data"]["service_data"].get("media_content_id", "") for e in calls)
        [media_id] = (each for each in played if f"/{engine}?" in each)
        media = await home.ws("media_source/resolve_media", media_content_id=media_id)
        return await home.request("GET", media["url"])

    calls = await home.subscribe("subscribe_events", event_type="call_service")
    if home.sandboxed:
        os.kill(await home.sandbox_pid("google_translate"), signal.SIGKILL)
        await eventually(lambda: "SIGKILL" in home.log)
    player = "media_player.kitchen"
    heard = await asyncio.gather(
        announce("tts.speak", GOOGLE, entity_id=GOOGLE, media_player_entity_id=player),
        announce("tts.google_translate_say", "google_translate", entity_id=player),
    )
    see("after a crash", heard)


async def mail(home, see):
    """SMTP attaches speech that the call names."""
    messages = []
    async with serve_smtp(messages) as port:
        server = {"server": "127.0.0.1", "port": port, "encryption": "none"}
        sender = {"sender": "home@example.com", "sender_name": "Mail", "options": {}}
        created = (await home.flow("smtp", server | sender))[-1]
        step = {"type": "form", "flow_id": created["next_flow"][1]}
        recipient = {"recipient": "ann@example.com"}
        await home.continue_flow(step, recipient, kind="subentry")

        async def notifiers():
            return [e for e in (await home.snapshot("smtp"))["states"] if "notify" in e]

        [notifier] = await eventually(notifiers)
        media_id = f"media-source://tts/{GOOGLE}?message={quote('Good day')}"
        source = {"media_content_id": media_id, "media_content_type": "audio/mp3"}
        await home.call(
            "smtp.send_message",
            entity_id=notifier,
            message="Listen",
            attachments=[{"media_source": source, "filename": "day.mp3"}],
        )
    [attached] = (each for each in messages[0].walk() if each.get_filename())
    see("mailed", attached.get_payload(decode=True))


async def test_google_translate_speaks_and_is_mailed(kit, google):
    async def scenario(home, see):
        await speak(home, see)
        await mail(home, see)
        see("issues", await voice.gaps(kit, home))
        await speak_after_a_crash(home, see)

    configuration = f"""
media_player:
media_source:
detour:
  url: {google}
tts:
  - platform: google_translate
"""
    seen = await kit.twin(
        scenario, "detour", "google_translate", "smtp", configuration=configuration
    )

    assert seen["audio"] == b"Guten Tag (de, de)"
    assert seen["by the user"]
    assert seen["spoken"]
    assert seen["after a crash"] == [b"Fire (en, com)"] * 2
    assert seen["mailed"] == b"Good day (en, com)"


async def test_a_phone_call_commands_assist(kit):
    # Its package brings the Opus library.
    find("ffmpeg")
    ports = {"plain": free_port(), "sandboxed": free_port()}
    kit.seed_entries(voip={"options": {"sip_port": "PORT"}})
    for name, port in ports.items():
        entries = kit.directory / name / ".storage/core.config_entries"
        entries.write_text(entries.read_text().replace('"PORT"', str(port)))

    async def scenario(home, see):
        port = ports[home.config_dir.name]
        async with Services("turn on the lamp") as services, Phone(home) as phone:
            await home.entry("voip")
            await voice.add_services(home, services)
            await voice.add_pipeline(home)
            phone.dial(port)

            async def entities():
                found = sorted((await home.snapshot("voip"))["states"])
                return found if len(found) >= 4 else None

            see("entities", found := await eventually(entities))
            [allow] = (each for each in found if each.startswith("switch."))
            await home.call("switch.turn_on", entity_id=allow)
            phone.dial(port)

            async def is_on():
                return (await home.state("input_boolean.lamp"))["state"] == "on"

            await phone.talk_until(is_on)
            user_id = (await home.state("input_boolean.lamp"))["context"]["user_id"]
            users = await home.ws("config/auth/list")
            see("by", [each["name"] for each in users if each["id"] == user_id])
            see("heard", phone.packets_heard > 0)
            see("issues", await voice.gaps(kit, home))

    seen = await kit.twin(scenario, "voip", configuration=voice.CONFIGURATION)

    assert seen["by"] == ["Voice over IP"]
    assert seen["heard"]
