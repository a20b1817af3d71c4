"""Media sources both ways, signed paths and uploaded files."""

import asyncio
from contextlib import asynccontextmanager
from hashlib import sha256
import os
import signal

import aiohttp
from aiohttp import web
from aiohttp.test_utils import TestServer
import pytest

from sandbox_testing import CommandError, eventually

MPD = "media_player.music_player_daemon"
LOCAL = "media-source://media_source"
SONG = f"{LOCAL}/local/a song.mp3"
OWN = "media-source://jukebox"
LARGE = bytes(range(256)) * 1024
ICS = b"""BEGIN:VCALENDAR
VERSION:2.0
PRODID:test
BEGIN:VEVENT
UID:one
DTSTAMP:20300101T000000Z
DTSTART;VALUE=DATE:20300102
SUMMARY:Imported
END:VEVENT
END:VCALENDAR
"""


@pytest.fixture
async def cameras():
    """Serve a motionEye and an Android IP Webcam, and give the port."""
    answers = {
        "/config/list": {"cameras": [{"id": 1, "name": "Yard"}]},
        "/movie/1/list": {"mediaList": [{"path": "/a.mp4", "mimeType": "video/mp4"}]},
    }

    async def answer(request):
        if request.path == "/login" and request.method == "POST":
            return web.Response(status=400)
        if request.path.endswith((".mp4", ".jpg", "/video")):
            return web.Response(body=request.path.encode(), content_type="image/jpeg")
        return web.json_response(answers.get(request.path, {}))

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", answer)
    async with TestServer(app) as server:
        yield server.port


@asynccontextmanager
async def music_daemon():
    """Serve MPD's protocol, and give the port and the list of what was queued."""
    queued = []

    async def serve(reader, writer):
        writer.write(b"OK MPD 0.23.0\n")
        async for line in reader:
            command, _, argument = line.decode().strip().partition(" ")
            if command == "add":
                queued.append(argument.strip('"'))
            if command == "status":
                writer.write(b"state: stop\n")
            if command != "idle":
                writer.write(b"OK\n")
        writer.close()

    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    try:
        yield server.sockets[0].getsockname()[1], queued
    finally:
        server.close()


@pytest.fixture
def options(tmp_path):
    """Return those of a home that has local media, and uploads of its own."""
    (folder := tmp_path / "media").mkdir()
    for name in ("a song.mp3", "film.mp4"):
        (folder / name).write_text(f"local {name}")
    return {
        "configuration": f"homeassistant:\n  media_dirs:\n    local: {folder}",
        "env": {"TMPDIR": str(tmp_path)},
    }


async def set_url(home):
    """Give the home the address that players are sent to."""
    await home.ws("config/core/update", internal_url=home.url)


async def load(home, url, method="GET"):
    """Return what a device gets that has no credential but the URL."""
    async with (
        aiohttp.ClientSession() as session,
        session.request(method, url if url[0] == "h" else home.url + url) as response,
    ):
        return await response.text() if response.ok else response.status


async def upload(home, name, content):
    token = await home.ws(
        "auth/long_lived_access_token", client_name=os.urandom(8).hex(), lifespan=1
    )
    form = aiohttp.FormData()
    form.add_field("file", content, filename=name)
    async with (
        aiohttp.ClientSession(headers={"Authorization": f"Bearer {token}"}) as session,
        session.post(f"{home.url}/api/file_upload", data=form) as response,
    ):
        return (await response.json())["file_id"]


async def outcome(awaitable):
    try:
        return await awaitable
    except CommandError as err:
        return err.error


def browse(home, media_id=""):
    return outcome(home.ws("media_source/browse_media", media_content_id=media_id))


def resolve(home, media_id):
    return outcome(home.ws("media_source/resolve_media", media_content_id=media_id))


def browse_player(home, entity_id, media_id=None, kind="any"):
    named = {"media_content_id": media_id, "media_content_type": kind}
    fields = named if media_id else {}
    return outcome(home.ws("media_player/browse_media", entity_id=entity_id, **fields))


def play(home, entity_id, media_id, kind="music"):
    media = {"media_content_id": media_id, "media_content_type": kind}
    return outcome(home.call("media_player.play_media", entity_id=entity_id, **media))


async def playing(home, media_id, kind="music"):
    await play(home, "media_player.jukebox", media_id, kind)
    return (await home.state("media_player.jukebox"))["attributes"]["media_content_id"]


def use(home, how, **data):
    return outcome(home.call("jukebox.use", return_response=True, how=how, **data))


def titles(item):
    return [child["title"] for child in item["children"]]


async def watch_recordings(home, see, port):
    await home.flow("motioneye", {"url": f"http://127.0.0.1:{port}"})
    item = await browse(home, "media-source://motioneye")
    for _ in range(2):
        item = await browse(home, item["children"][0]["media_content_id"])
    movies = await browse(home, item["children"][0]["media_content_id"])
    [movie] = movies["children"]
    see("movie", [movies["title"].split()[1:], movie["title"], movie["can_play"]])
    see("preview", await load(home, movie["thumbnail"]))
    see("unsigned", await load(home, movie["thumbnail"].partition("?")[0]))
    url = (await resolve(home, movie["media_content_id"]))["url"]
    see("recording", await load(home, url))

    await home.flow("android_ip_webcam", {"host": "127.0.0.1", "port": port})
    link = (await home.state("camera.127_0_0_1"))["attributes"]["entity_picture"]
    see("still", await load(home, link))
    see("mjpeg", await load(home, link.replace("_proxy/", "_proxy_stream/")))


async def listen(home, see):
    async with music_daemon() as (port, queued):
        await home.flow("mpd", {"host": "127.0.0.1", "port": port})
        see("player's root", await browse_player(home, MPD))
        see("player's files", await browse_player(home, MPD, LOCAL))
        see("player's records", await browse_player(home, MPD, OWN))
        see("player's cameras", await browse_player(home, MPD, "media-source://camera"))
        see("no source", await browse_player(home, MPD, "media-source://nowhere"))
        see("no id", await browse_player(home, MPD, "nonsense"))
        see("not played", await play(home, MPD, "media-source://nowhere/a"))
        for media_id in (SONG, f"{OWN}/a"):
            await play(home, MPD, media_id)
        see("queued", [url.partition("=")[0] for url in queued])
        see("played", [await load(home, url) for url in queued])


async def use_the_jukebox(home, see):
    see("sources", await browse(home))
    see("records", await browse(home, OWN))
    see("no shelf", await browse(home, f"{OWN}/attic"))
    see("lost", await resolve(home, f"{OWN}/lost"))
    see("radio", await resolve(home, f"{OWN}/url:https://radio.example/a?b#c"))
    see(
        "search",
        await home.ws(
            "media_source/search_media", media_content_id=OWN, search_query="b"
        ),
    )
    see("player's error", await browse_player(home, "media_player.jukebox"))
    see("by path", await load(home, await playing(home, "/media/local/film.mp4")))
    see("read", await use(home, "read", id=SONG))
    see("children", await use(home, "browse", id=LOCAL))
    see("found", await use(home, "search", id=OWN))
    see("images", [await use(home, "image", id=f"{OWN}/{each}") for each in "ab"])
    url = (await use(home, "sign", id="/api/jukebox/a b?take=2"))["url"]
    expired = (await use(home, "sign", id="/api/jukebox/a", seconds=-600))["url"]
    tries = (url, f"{url}&width=1", url.replace("take=2", "take=3"), expired)
    see("signed", [await load(home, each) for each in tries])
    see("signed post", await load(home, url, "POST"))


async def import_files(home, see):
    bad = await upload(home, "bad.ics", b"bad")
    good = await upload(home, "good.ics", ICS)
    opening = {"calendar_name": "Plans", "import": "import_ics_file"}
    steps = await home.flow(
        "local_calendar", opening, {"ics_file": bad}, {"ics_file": good}
    )
    see("import", [steps[-2]["errors"], steps[-1]["type"]])
    await home.wait_for_state("calendar.plans", "off")
    span = "start=2030-01-01T00:00:00Z&end=2030-02-01T00:00:00Z"
    events = await home.request("GET", f"/api/calendars/calendar.plans?{span}")
    see("imported", [event["summary"] for event in events])

    large = await upload(home, "large.bin", LARGE)
    unread = await upload(home, "unread.bin", b"")
    read = {"say": "read"}
    steps = await home.flow(
        "jukebox", {"file": large}, read, read, {"file": unread}, {"say": "done"}
    )
    see("uploads", [step["description_placeholders"] for step in steps[2:4]])
    see(
        "left on main",
        [
            await outcome(home.request("DELETE", "/api/file_upload", {"file_id": each}))
            == {"message": "File deleted"}
            for each in (good, large, unread)
        ],
    )


async def test_media(kit, cameras, options):
    # Home Assistant keeps uploads in one temporary folder, which it empties on its
    # first upload and as it stops. So the twins take turns.
    turn = asyncio.Lock()

    async def scenario(home, see):
        await set_url(home)
        async with turn:
            await import_files(home, see)
        await watch_recordings(home, see, cameras)
        await use_the_jukebox(home, see)
        await listen(home, see)
        see("gaps", await kit.issues(home))
        async with turn:
            pass

    seen = await kit.twin(
        scenario,
        "android_ip_webcam",
        "jukebox",
        "local_calendar",
        "motioneye",
        "mpd",
        **options,
    )

    assert seen["import"] == [{"ics_file": "invalid_ics_file"}, "create_entry"]
    assert seen["imported"] == ["Imported"]
    assert seen["uploads"] == [
        {"large.bin": sha256(LARGE).hexdigest()},
        {"error": "File does not exist"},
    ]
    assert seen["left on main"] == [False, False, True]
    assert seen["movie"] == [["Yard", "Movies"], "a.mp4", True]
    assert seen["preview"] == "/movie/1/preview/a.mp4"
    assert seen["unsigned"] == 401
    assert seen["recording"] == "/movie/1/playback/a.mp4"
    assert [seen["still"], seen["mjpeg"]] == ["/shot.jpg", "/video"]
    assert {"Old records", "motionEye Media"} < {*titles(seen["sources"])}
    assert seen["records"]["children"][0]["thumbnail"] == "/api/jukebox/cover"
    assert seen["no shelf"]["code"] == "browse_media_failed"
    assert seen["lost"]["code"] == "resolve_media_failed"
    assert seen["radio"]["url"] == "https://radio.example/a?b#c"
    assert seen["search"]["result"][0]["media_content_id"] == f"{OWN}/b"
    assert seen["by path"] == "local film.mp4"
    assert seen["read"] == {"name": "a song.mp3", "text": "local a song.mp3"}
    assert ["media_source", "local/film.mp4"] in seen["children"]["of"]
    assert seen["images"] == [{"image": ["cover", "image/png"]}, {"image": None}]
    assert seen["signed"] == ["track a b", "track a b", 401, 401]
    assert seen["signed post"] == 401
    assert seen["player's root"] == seen["sources"]
    assert titles(seen["player's files"]) == ["a song.mp3"]
    assert seen["player's files"]["not_shown"] == 1
    assert seen["played"] == ["local a song.mp3", "track a"]
    assert seen["gaps"] == {}


async def test_what_main_refuses(kit, options):
    async with kit.home("jukebox", **options) as home:
        await set_url(home)
        other = await upload(home, "other.bin", b"not submitted")
        spelt = {"say": f"read {other[:16]} {other[16:]}"}
        steps = await home.flow("jukebox", spelt, {"say": "done"})
        assert steps[1]["description_placeholders"] == {"error": "File does not exist"}

        # It gets only the media that a call names, and its own.
        for how, parts in (
            ("resolve", ["media-", SONG.removeprefix("media-")]),
            ("image", ["media-", "source://camera/camera.other"]),
            ("browse", ["media-", "source://media_source"]),
            ("browse", ["media-", "source://"]),
        ):
            assert "only for a call" in (await use(home, how, parts=parts))["message"]
        only_shown = await browse_player(home, "media_player.jukebox", SONG, "resolve")
        assert "only for a call" in only_shown["message"]
        own = (await use(home, "resolve", parts=["media-", "source://jukebox/a"]))[
            "url"
        ]
        assert await load(home, own) == "track a"
        assert await playing(home, SONG, "file") == "None"

        # As a source, it cannot have main sign or open what is not its own.
        for url in (
            "/api/states",
            f"{home.url}/api/states",
            "/api/jukebox/%2e%2e/states",
            "/api/camera_proxy/camera.other",
            "//radio.example/a",
            "file:///media/a.mp3",
            "media/a.mp3",
        ):
            refusal = await resolve(home, f"{OWN}/url:{url}")
            assert "may not offer" in refusal["message"], url
            if url != "media/a.mp3":
                [child] = (await browse(home, f"{OWN}/url:{url}"))["children"]
                item = await browse_player(
                    home, "media_player.jukebox", url, "thumbnail"
                )
                assert child["thumbnail"] is item["thumbnail"] is None, url
        artwork = "/api/media_player_proxy/media_player.jukebox"
        assert (await resolve(home, f"{OWN}/url:{artwork}"))["url"].startswith(artwork)
        assert "url" in await resolve(home, f"{OWN}/file")

        # Its key opens only its own routes.
        assert await load(home, await playing(home, "/api/states")) == 401
        url = (await use(home, "sign", parts=["/", "media/local/film.mp4"]))["url"]
        assert await load(home, url) == 401

        gaps = (await kit.issues(home))["gaps_jukebox"]["translation_placeholders"]
        for gap in (
            "media URL at /api/states",
            "media URL with the scheme file",
            "thumbnail at /api/camera_proxy",
            "offering media as a file",
            "using media that no call named, in media-source://camera",
            "opening the file of Home Assistant's media",
            "signing a path at /api/states",
        ):
            assert gap in gaps["gaps"]

        # The next process has the source's view again, and honours what was signed.
        pid = await home.sandbox_pid("jukebox")
        os.kill(pid, signal.SIGKILL)

        async def is_back():
            group = (await home.ws("sandbox/info"))["groups"]["jukebox"]
            return group["pid"] != pid and await load(home, own) == "track a"

        await eventually(is_back)
        assert titles(await browse(home, OWN)) == ["a", "b"]
