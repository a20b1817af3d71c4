"""The built-in `mpd` and `caldav`, against a real MPD and a real Radicale."""

from contextlib import asynccontextmanager
import json
import sys
import wave

import aiohttp
from tests.support import servers

from sandbox_testing import eventually

PLAYER = "media_player.music_player_daemon"
CALENDAR = "calendar.family"
CHORES = "todo.chores"
COVER = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 100
YEAR = "start=2099-01-01T00:00:00Z&end=2100-01-01T00:00:00Z"


def write_silence(path):
    """Write ten minutes of it, which outlasts the test."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 1, 1000, 0, "NONE", ""))
        file.writeframes(b"\x80" * 600_000)


@asynccontextmanager
async def mpd(program, folder):
    for name in ("one", "two"):
        write_silence(folder / f"music/album/{name}.wav")
    (folder / "music/album/cover.png").write_bytes(COVER)
    (folder / "evening.m3u").write_text("album/one.wav\nalbum/two.wav\n")
    port = servers.free_port()
    (folder / "mpd.conf").write_text(f"""
        music_directory "{folder}/music"
        playlist_directory "{folder}"
        db_file "{folder}/database"
        bind_to_address "{servers.HOST}"
        port "{port}"
        password "tune@read,add,control"
        zeroconf_enabled "no"
        audio_output {{
            type "null"
            name "nowhere"
            mixer_type "software"
        }}
    """)
    async with servers.running(program, "--no-daemon", folder / "mpd.conf", port=port):
        await eventually((folder / "database").exists)
        yield port


@asynccontextmanager
async def radicale(folder):
    for name, component in {"Family": "VEVENT", "Chores": "VTODO"}.items():
        collection = folder / "collection-root/ada" / name.lower()
        collection.mkdir(parents=True)
        properties = {
            "tag": "VCALENDAR",
            "D:displayname": name,
            "C:supported-calendar-component-set": component,
            "ICAL:calendar-color": "#336699",
        }
        (collection / ".Radicale.props").write_text(json.dumps(properties))
    (folder / "users").write_text("ada:right")
    port = servers.free_port()
    async with servers.running(
        *(sys.executable, "-m", "radicale", "--config", ""),
        *("--server-hosts", f"{servers.HOST}:{port}"),
        *("--storage-filesystem-folder", folder),
        *("--auth-type", "htpasswd", "--auth-htpasswd-filename", folder / "users"),
        *("--auth-htpasswd-encryption", "plain", "--auth-delay", "0"),
        port=port,
    ):
        yield f"http://{servers.HOST}:{port}"


def without(mapping, *keys):
    return {key: value for key, value in mapping.items() if key not in keys}


async def listen_to_music(kit, home, see, port):
    answers = {"host": servers.HOST, "port": port, "password": "tune"}
    see("mpd flow", await home.flow("mpd", answers | {"password": "wrong"}, answers))
    await home.wait_for_state(PLAYER, "off")
    see("mpd", await home.snapshot("mpd"))

    async def do(label, action, **data):
        await home.call(f"media_player.{action}", entity_id=PLAYER, **data)
        state = await home.state(PLAYER)
        moving = ("media_position", "media_position_updated_at", "entity_picture")
        see(label, {"state": state["state"], **without(state["attributes"], *moving)})
        return state["attributes"]

    song = {"media_content_type": "music", "media_content_id": "album/two.wav"}
    picture = (await do("song", "play_media", **song))["entity_picture"]
    async with aiohttp.ClientSession() as web, web.get(home.url + picture) as reply:
        see("artwork", [reply.content_type, await reply.read() == COVER])
    await do("volume", "volume_set", volume_level=0.4)
    await do("louder", "volume_up")
    await do("muted", "volume_mute", is_volume_muted=True)
    await do("playlist", "select_source", source="evening")
    await do("next", "media_next_track")
    await do("repeat", "repeat_set", repeat="all")
    await do("paused", "media_pause")
    see(
        "position", (await do("seek", "media_seek", seek_position=90))["media_position"]
    )
    see(
        "no such song",
        await kit.error(do("", "play_media", **song | {"media_content_id": "no.wav"})),
    )
    see(
        "browse",
        await home.ws(
            "media_player/browse_media",
            entity_id=PLAYER,
            media_content_type="app",
            media_content_id="media-source://media_source",
        ),
    )
    await do("stopped", "media_stop")


async def plan_the_year(kit, home, see, url):
    answers = {"url": url, "username": "ada", "password": "right"}
    steps = await home.flow("caldav", answers | {"password": "wrong"}, answers)
    see("caldav flow", steps)
    await home.wait_for_state(CHORES, "0")
    see("caldav", await home.snapshot("caldav"))

    await home.call(
        "calendar.create_event",
        entity_id=CALENDAR,
        summary="Café",
        location="Town",
        start_date_time="2099-03-01 09:00:00",
        end_date_time="2099-03-01 10:00:00",
    )
    trip = {"summary": "Trip", "dtstart": "2099-06-01", "dtend": "2099-06-03"}
    await home.ws("calendar/event/create", entity_id=CALENDAR, event=trip)
    events = await home.request("GET", f"/api/calendars/{CALENDAR}?{YEAR}")
    events.sort(key=lambda each: each["summary"])
    see("events", [without(each, "uid") for each in events])
    # The integration can only add events.
    deleting = home.ws(
        "calendar/event/delete", entity_id=CALENDAR, uid=events[0]["uid"]
    )
    see("delete event", await kit.error(deleting))

    pushed = await home.subscribe("todo/item/subscribe", entity_id=CHORES)

    async def do(label, action, statuses, **data):
        await home.call(f"todo.{action}", entity_id=CHORES, **data)

        def items():
            latest = sorted(pushed[-1]["items"], key=lambda each: each["summary"])
            return [each["status"] for each in latest] == statuses and latest

        # An item has the time at which the server saw it completed.
        see(label, [without(i, "uid", "completed") for i in await eventually(items)])

    todo, done = "needs_action", "completed"
    await do("added", "add_item", [todo], item="Bins", due_date="2099-01-05")
    await do(
        "both",
        "add_item",
        [todo, todo],
        item="Tax",
        description="Forms",
        due_datetime="2099-04-15 12:00:00",
    )
    await do(
        "updated", "update_item", [done, todo], item="Bins", rename="Cans", status=done
    )
    await do("removed", "remove_item", [done], item="Tax")
    see("no such item", await kit.error(do("", "remove_item", [], item="Tax")))


async def test_mpd_and_caldav(kit):
    program = servers.find("mpd")

    async def scenario(home, see):
        folder = kit.directory / f"{home.config_dir.name} servers"
        async with mpd(program, folder / "mpd") as port:
            await listen_to_music(kit, home, see, port)
        await home.call("homeassistant.update_entity", entity_id=PLAYER)
        see("server gone", (await home.state(PLAYER))["state"])
        async with radicale(folder / "radicale") as url:
            await plan_the_year(kit, home, see, url)
        see("issues", await kit.issues(home))

    configuration = f"""
homeassistant:
  time_zone: America/Denver
  media_dirs: {{local: {kit.directory}/media}}
"""
    write_silence(kit.directory / "media/chime.wav")
    seen = await kit.twin(scenario, "mpd", "caldav", configuration=configuration)

    assert seen["mpd flow"][1]["errors"] == {"base": "invalid_auth"}
    assert seen["song"]["state"] == "playing"
    assert seen["song"]["media_title"] == seen["next"]["media_title"] == "two.wav"
    assert seen["playlist"]["media_title"] == "one.wav"
    assert seen["artwork"] == ["image/png", True]
    assert [seen[i]["volume_level"] for i in ("volume", "louder", "muted")] == [
        0.4,
        0.45,
        0,
    ]
    assert (seen["paused"]["state"], seen["position"]) == ("paused", 90)
    assert "No such" in seen["no such song"]["message"]
    assert [each["title"] for each in seen["browse"]["children"]] == ["chime.wav"]
    assert (seen["stopped"]["state"], seen["server gone"]) == ("off", "unavailable")

    assert seen["caldav flow"][1]["errors"] == {"base": "invalid_auth"}
    options = seen["caldav"]["entities"][CALENDAR]["options"]
    assert options["calendar"] == {"color": "#336699"}
    assert [(each["summary"], each["start"]) for each in seen["events"]] == [
        ("Café", {"dateTime": "2099-03-01T09:00:00-07:00"}),
        ("Trip", {"date": "2099-06-01"}),
    ]
    assert seen["delete event"]["code"] == "not_supported"
    assert [each["due"] for each in seen["both"]] == [
        "2099-01-05",
        "2099-04-15T12:00:00-06:00",
    ]
    assert [each["summary"] for each in seen["removed"]] == ["Cans"]
    assert seen["issues"] == {}
