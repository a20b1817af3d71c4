"""Real video from a sandboxed camera, through main's PyAV."""

import asyncio
from io import BytesIO

from aiohttp import web
from aiohttp.test_utils import TestServer
import av
import pytest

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
    async with TestServer(app) as server:
        yield f"http://127.0.0.1:{server.port}"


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

        if home.sandboxed:
            assert not await kit.issues(home)
            await look(make=f"{device}/video")
            issues = await eventually(lambda: kit.issues(home))
            gaps = issues["gaps_doorway"]["translation_placeholders"]["gaps"]
            assert gaps == "- `making its own stream`"

    seen = await kit.twin(scenario, "doorway")

    assert seen == {
        "checks": [{}, {"error": "Unauthorized"}],
        "playlist": True,
        "recorded": [64, 64],
    }
