"""Players, cameras and a lock, each found and used across a network."""

import asyncio
from io import BytesIO
import json
import wave

import aiohttp
from PIL import Image
from tests.devices import plex, tuya
from tests.devices.chromecast import Chromecast
from tests.devices.homekit import CODE, homekit_lock
from tests.devices.rtsp import AirPlaySpeaker, Camera
from tests.devices.sonos import Sonos
from tests.media.test_streams import first_segment, shape_of
from tests.support.airwaves import advertise, with_airwaves
from tests.support.lan import DEVICES
from tests.support.servers import Addresses, find
from yarl import URL

from sandbox_testing import eventually

SOUNDS = {"plain": b"\x11\x11", "sandboxed": b"\x22\x22"}


def with_songs(kit, *components):
    """Return a configuration whose media has a song of one sound for each home."""
    (folder := kit.directory / "songs").mkdir()
    for name, sample in SOUNDS.items():
        with wave.open(str(folder / f"{name}.wav"), "wb") as file:
            file.setparams((2, 2, 44100, 0, "NONE", ""))
            # Over HTTP, pyatv waits 10 s for the tags of a WAV file past its buffer.
            file.writeframes(sample * 12_000)
    sections = "".join(f"{each}:\n" for each in ("media_source", *components))
    return f"{sections}homeassistant: {{media_dirs: {{local: {folder}}}}}\n"


def song_of(home):
    return f"media-source://media_source/local/{home.config_dir.name}.wav"


async def together(*parts):
    async with asyncio.timeout(150), asyncio.TaskGroup() as tasks:
        for each in parts:
            tasks.create_task(each)


async def discovered(home, domain, unique_id=None):
    """Wait until a discovery shows its first form, and return that."""

    async def flows():
        return [
            each
            for each in await home.ws("config_entries/flow/progress")
            if each["handler"] == domain
            and "step_id" in each
            and unique_id in (None, each["context"].get("unique_id"))
        ]

    flow_id = (await eventually(flows, 60))[0]["flow_id"]
    return await home.request("GET", f"/api/config/config_entries/flow/{flow_id}")


async def fetch(url, **form):
    """Get a URL as a device does, which is not signed in."""
    method = "POST" if form else "GET"
    async with aiohttp.request(method, url, data=form or None) as reply:
        return reply.status, await reply.read()


async def browse(home, player, kind=None, content=""):
    wanted = {"media_content_type": kind, "media_content_id": content} if kind else {}
    found = await home.ws("media_player/browse_media", entity_id=player, **wanted)
    return {each["title"]: each for each in found["children"]}


def play(home, player, kind, content):
    media = {"media_content_type": kind, "media_content_id": content}
    return home.call("media_player.play_media", entity_id=player, **media)


async def test_cast_and_sonos_with_plex(kit, lan):
    tv, den = "media_player.tv", "media_player.den_den"
    await (chromecast := Chromecast()).start(lan, kit.directory)
    await lan.start((sonos := Sonos()).running())
    await lan.start(plex.plex_server())

    async def use_cast(home, see, outside):
        def heard(kind, word):
            def found():
                own = (each for each in chromecast.heard if word in json.dumps(each))
                return next((each for each in own if each["type"] == kind), None)

            return eventually(found)

        await home.continue_flow(await discovered(home, "cast"), {})
        await home.wait_for_state(tv, "off")
        see("cast", await home.snapshot("cast"))
        see("cast's media", await browse(home, tv))

        await play(home, tv, "music", song_of(home))
        url = (await heard("LOAD", home.url))["media"]["contentId"]
        see("cast's song", (await fetch(url))[0])

        [film] = [
            each
            for each in (await browse(home, tv, "library", "plex://attic/1")).values()
            if each["can_play"]
        ]
        poster = URL(film["thumbnail"])
        is_direct = poster.host == DEVICES
        got = (await fetch(poster))[1] if is_direct else None
        assert (got or await home.request("GET", str(poster))) == plex.POSTER
        await play(home, tv, "movie", film["media_content_id"])

        async def playing():
            attributes = (await home.state(tv))["attributes"]
            return attributes.get("media_content_id") == "/library/metadata/7"

        await eventually(playing)

        await home.ws("lovelace/dashboards/create", url_path="on-tv", title="On TV")
        views = [{"title": "Hall", "path": "hall"}]
        await home.ws("lovelace/config/save", url_path="on-tv", config={"views": views})
        see("dashboards", await browse(home, tv, "lovelace"))
        await play(home, tv, "lovelace", "on-tv")
        shown = await heard("show_lovelace_view", outside)
        see("view", [shown["urlPath"], shown["viewPath"]])
        token = (await heard("connect", outside))["refreshToken"]
        sign_in = {"grant_type": "refresh_token", "refresh_token": token}
        see("signed in", (await fetch(f"{home.url}/auth/token", **sign_in))[0])
        users = await home.ws("config/auth/list")
        see("user", [e["group_ids"] for e in users if e["name"].endswith("Cast")])

    async def use_sonos(home, see):
        await home.continue_flow(await discovered(home, "sonos"), {})
        await home.wait_for_state(den, "idle")
        see("sonos", await home.state(den))
        see("sonos's media", await browse(home, den))
        see("sonos's plex", await browse(home, den, "plex"))
        await play(home, den, "music", song_of(home))
        [url] = [each for each in sonos.played if f":{home.port}/" in each]
        see("sonos's song", (await fetch(URL(url, encoded=True)))[0])

    async def scenario(home, see):
        outside = f"https://{home.port}.example"
        await home.ws("config/core/update", internal_url=home.url, external_url=outside)
        await home.flow("plex", {"next_step_id": "manual_setup"}, plex.ADDRESS)
        await home.entry("plex")
        await together(use_cast(home, see, outside), use_sonos(home, see))
        await both_seen.wait()

        async def has_heard_the_knob():
            await lan.run(sonos.turn_knob(42))
            return (await home.state(den))["attributes"]["volume_level"] == 0.42

        await eventually(has_heard_the_knob)
        assert not await kit.issues(home)

    both_seen = Meeting()
    seen = await kit.twin(
        both_seen.attended(scenario),
        *("cast", "plex", "sonos"),
        configuration=with_songs(kit, "ssdp", "zeroconf"),
    )

    assert seen["cast's media"].keys() >= {"Dashboards", "Plex"}
    assert list(seen["dashboards"]) == ["Default", "map", "on-tv"]
    assert (seen["view"], seen["user"]) == (["on-tv", "hall"], [["system-users"]])
    assert seen["cast's song"] == seen["sonos's song"] == seen["signed in"] == 200
    assert "Plex" in seen["sonos's media"]
    assert list(seen["sonos's plex"]) == ["Music", "Playlists"]


async def test_those_that_work_together_are_named_while_apart(kit, lan):
    await lan.start(plex.plex_server())
    async with kit.home(sandboxes={"cast": "one", "plex": "two"}) as home:
        await home.flow("cast", {})
        await home.entry("cast")
        assert not await kit.issues(home)
        await home.flow("plex", {"next_step_id": "manual_setup"}, plex.ADDRESS)
        await home.entry("plex")

        async def gaps():
            issues = (await kit.issues(home)).items()
            return {k: v["translation_placeholders"].get("gaps") for k, v in issues}

        assert await gaps() == {
            "gaps_cast": "- `direct access to the integration plex`",
            "gaps_plex": "- `direct access to the integration cast`",
        }
        await home.ws("sandbox/assign", integration="plex", group="one")

        async def is_mended():
            return not await gaps()

        await eventually(is_mended)


class Meeting:
    """Lets each twin wait for the other, unless that has failed."""

    def __init__(self):
        self._arrived, self._is_over = 0, asyncio.Event()

    async def wait(self):
        self._arrived += 1
        if self._arrived < 2:
            await self._is_over.wait()
        self._is_over.set()

    def attended(self, scenario):
        async def attend(home, see):
            try:
                await scenario(home, see)
            finally:
                self._is_over.set()

        return attend


async def test_an_airplay_speaker_and_a_homekit_lock(kit, lan):
    player, door = "media_player.kitchen_kitchen", "lock.door"
    await (speaker := AirPlaySpeaker()).start(lan)
    locks = [
        await lan.start(homekit_lock(lan, port, kit.directory)) for port in (5000, 5001)
    ]

    async def use_speaker(home, see):
        await home.ws("config/core/update", internal_url=home.url)
        # By its name it can be found only in the cache.
        see("steps", await home.flow("apple_tv", {"device_input": "Kitchen"}, {}))
        await home.wait_for_state(player, "idle")
        see("speaker", await home.state(player))
        await play(home, player, "music", song_of(home))
        assert SOUNDS[home.config_dir.name] in speaker.sounds

    async def use_lock(home, see):
        unique_id, turn_key = locks[home.sandboxed]
        step = await discovered(home, "homekit_controller", unique_id)
        # The two libraries disagree on a key in one pairing of sixty, and ask again.
        steps = await home.continue_flow(step, *[{"pairing_code": CODE}] * 4)
        assert steps[-1]["type"] == "create_entry", steps
        await home.wait_for_state(door, "unlocked")
        await home.call("lock.lock", entity_id=door)
        see("lock", await home.wait_for_state(door, "locked"))
        await lan.run(turn_key(0))
        await home.wait_for_state(door, "unlocked")

    async def find_sensor(home, see):
        """The library's own scanner hears it, and then looks at its services."""
        unpaired = (76, "063101aabbccddee010a000100010200000000")
        await advertise(home, "C0:11:22:33:44:55", name="Eve", maker=unpaired)
        see("sensor", await discovered(home, "homekit_controller", "aa:bb:cc:dd:ee:01"))

    async def scenario(home, see):
        async def bridges():
            flows = await home.ws("config_entries/flow/progress")
            return [each for each in flows if "HASS Bridge" in str(each["context"])]

        if home.sandboxed:
            await home.flow("homekit", {"include_domains": ["fan"]}, {})
        parts = (use_speaker, use_lock, find_sensor)
        await together(*(each(home, see) for each in parts))
        # The other home offers to pair with that bridge, and its own home does not.
        if not home.sandboxed:
            await eventually(bridges)
        await both_seen.wait()
        assert bool(await bridges()) is not home.sandboxed
        assert not await kit.issues(home)

    both_seen = Meeting()
    await kit.twin(
        both_seen.attended(scenario),
        *("apple_tv", "homekit_controller"),
        **with_airwaves(kit, with_songs(kit, "zeroconf")) | {"forked": False},
    )


QUIRK = """
from pathlib import Path

Path(__file__).parent.with_name("quirk_ran").touch()
"""


async def test_generic_and_tuya_cameras(kit, lan):
    find("ffmpeg")
    await lan.start((camera := Camera()).running())
    await lan.start((cloud := tuya.TuyaCloud(camera.url)).running())
    kit.seed_entries(tuya={"data": tuya.ENTRY})
    for name in ("plain", "sandboxed"):
        (folder := kit.directory / name / "tuya_quirks").mkdir()
        (folder / "mine.py").write_text(QUIRK)

    async def watch(home, url):
        assert URL(url).path.startswith("/api/hls/")
        return await asyncio.to_thread(shape_of, await first_segment(home, url))

    async def look(home, entity_id):
        url = (await home.ws("camera/stream", entity_id=entity_id))["url"]
        still = await home.request("GET", f"/api/camera_proxy/{entity_id}")
        return [await watch(home, url), Image.open(BytesIO(still)).size]

    async def use_generic(home, see):
        Image.new("RGB", (32, 32)).save(home.config_dir / "www/porch.jpg")
        await home.ws("config/core/update", internal_url=home.url)
        name = "{{ 'porch' if states.person.owner else 'nobody' }}"
        answers = {
            "stream_source": f"{camera.url}/porch",
            "still_image_url": f"{home.url}/local/{name}.jpg",
            "advanced": {"framerate": 2, "verify_ssl": True},
        }
        step = (await home.flow("generic", answers))[-1]
        # This command has an event, and never a result.
        events, command = [], {"type": "generic_camera/start_preview"}
        command["flow_id"] = step["flow_id"]
        asking = asyncio.create_task(home._live.websocket.command(command, events))
        preview = (await eventually(lambda: events))[0]["attributes"]
        asking.cancel()
        still = await home.request("GET", preview["still_url"])
        see("preview", await watch(home, preview["stream_url"]))
        see("preview's still", Image.open(BytesIO(still)).size)
        await home.continue_flow(step, {"confirmed_ok": True})
        await home.entry("generic")
        see("generic", await look(home, f"camera.{Addresses.main.replace('.', '_')}"))

    async def use_tuya(home, see):
        await home.entry("tuya", timeout=90)
        see("tuya", await home.snapshot("tuya"))
        see("yard", await look(home, "camera.yard"))
        await home.call("switch.turn_on", entity_id="switch.socket_socket")
        await eventually(lambda: list(home.config_dir.rglob("quirk_ran")))

    async def scenario(home, see):
        await together(use_generic(home, see), use_tuya(home, see))
        assert not await kit.issues(home)

    seen = await kit.twin(scenario, "generic", "tuya", configuration="stream:")

    assert (seen["preview"], seen["preview's still"]) == ([64, 64], (32, 32))
    assert (seen["generic"], seen["yard"]) == (
        [[64, 64], (32, 32)],
        [[64, 64], (64, 64)],
    )
    assert cloud.commands == [{"code": "switch_1", "value": True}] * 2
