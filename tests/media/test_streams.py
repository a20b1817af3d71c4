"""Real video from a sandboxed camera, through main's PyAV or the sandbox's own."""

import asyncio
from contextlib import suppress
from io import BytesIO
import os
import re
import signal

import aiohttp
from aiohttp import web
from aiohttp.test_utils import TestServer
import av
import pytest
from tests.support.servers import Addresses
from yarl import URL

from sandbox_testing import eventually

RATE = 10


def film(seconds):
    """Return a grey H.264 film in MPEG-TS, with a key frame each second."""
    data = BytesIO()
    with av.open(data, "w", format="mpegts") as container:
        video = container.add_stream("libx264", RATE, {"g": str(RATE), "bf": "0"})
        video.width = video.height = 64
        for number in range(seconds * RATE):
            frame = av.VideoFrame(64, 64, "yuv420p")
            for plane in frame.planes:
                plane.update(b"\x80" * plane.buffer_size)
            frame.pts = number
            container.mux(video.encode(frame))
        container.mux(video.encode())
    return data.getvalue()


@pytest.fixture
async def device():
    """Serve a film at several times its speed, and give the address."""
    seconds = 1200
    data = await asyncio.to_thread(film, seconds)
    step = len(data) // seconds

    async def video(request):
        response = web.StreamResponse()
        await response.prepare(request)
        for start in range(0, len(data), step):
            await response.write(data[start : start + step])
            await asyncio.sleep(0.1)
        return response

    async def locked(request):
        return web.Response(status=401)

    app = web.Application()
    app.router.add_get("/video", video)
    app.router.add_get("/locked", locked)
    async with TestServer(app, host=Addresses.main) as server:
        yield f"http://{server.host}:{server.port}"


def shape_of(path):
    with av.open(path) as container:
        frame = next(container.decode(video=0))
        return [frame.width, frame.height]


async def test_streaming_and_recording(kit, device):
    async def scenario(home, see):
        def look(**data):
            return home.call("doorway.look", return_response=True, **data)

        async def has_segment():
            return await look() == {"hls": True}

        camera = {"entity_id": "camera.doorway"}
        await home.flow("doorway", {"url": f"{device}/video"})
        see("checks", [await look(check=f"{device}/{p}") for p in ("video", "locked")])

        url = (await home.ws("camera/stream", **camera))["url"]
        see("playlist", b"avc1" in await home.request("GET", url))
        await eventually(has_segment)

        file = home.config_dir / "www" / "doorway.mp4"
        await home.call("camera.record", **camera, filename=str(file), duration=3)
        await eventually(file.exists)
        see("recorded", await asyncio.to_thread(shape_of, file))

        url = (await look(make=f"{device}/video"))["url"]
        see("made", b"avc1" in await home.request("GET", url))
        assert not await kit.issues(home)

    seen = await kit.twin(scenario, "doorway")

    assert seen == {
        "checks": [{}, {"error": "Unauthorized"}],
        "playlist": True,
        "made": True,
        "recorded": [64, 64],
    }


async def first_segment(home, url):
    """Follow an HLS URL to its video as a player does, without signing in."""
    async with aiohttp.ClientSession(home.url) as player:

        async def get(name):
            async with player.get(URL(url).join(URL(name))) as reply:
                reply.raise_for_status()
                return await reply.read()

        async def video():
            playlist = await get((await get("")).decode().split()[-1])
            segment = re.search(r"\./segment/[\d.]+m4s", playlist.decode())[0]
            start = await get("init.mp4")
            # The cameras run fast, so a segment can be gone a moment after its listing.
            with suppress(aiohttp.ClientResponseError):
                return BytesIO(start + await get(segment))

        return await eventually(video)


async def test_a_cameras_own_stream(kit, device):
    async def scenario(home, see):
        async def play(entity_id):
            url = (await home.ws("camera/stream", entity_id=entity_id))["url"]
            assert url.startswith("/api/hls/_projector/") is home.sandboxed
            return await asyncio.to_thread(shape_of, await first_segment(home, url))

        camera = {"entity_id": "camera.custom"}
        see("played", await play("camera.custom"))
        await home.ws("camera/update_prefs", **camera, preload_stream=True)

        async def is_preloaded():
            return (await home.call("projector.look", return_response=True))["preload"]

        await eventually(is_preloaded)
        file = home.config_dir / "www" / "custom.mp4"
        await home.call("camera.record", **camera, filename=str(file), duration=2)
        see("recorded", await asyncio.to_thread(shape_of, file))
        outside = home.call("camera.record", **camera, filename=f"{file.parent}.mp4")
        see("outside", (await kit.error(outside))["code"])
        assert not await kit.issues(home)

        see("odd source", await play("camera.odd"))
        if home.sandboxed:
            await eventually(lambda: not any(home.config_dir.glob("sandbox/*/media/*")))
            os.kill(await home.sandbox_pid("projector"), signal.SIGKILL)
            await eventually(lambda: "SIGKILL" in home.log)
            await eventually(is_preloaded)
            assert await play("camera.custom") == [64, 64]

    configuration = f"stream:\ncamera: {{platform: projector, url: '{device}/video'}}"
    seen = await kit.twin(scenario, "projector", configuration=configuration)

    assert seen == {
        "played": [64, 64],
        "recorded": [64, 64],
        "outside": "service_validation_error",
        "odd source": [64, 64],
    }
