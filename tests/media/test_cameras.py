"""Cameras, images and artwork, as the frontend uses them."""

import asyncio
from hashlib import sha256
import os
import shutil
import signal

import aiohttp
from aiohttp import web
from aiohttp.test_utils import TestServer
import pytest
from tests.support.servers import Addresses

from sandbox_testing import eventually

SVG = b"<svg xmlns='http://www.w3.org/2000/svg'/>"
KIB = bytes(range(256)) * 4
FRAME = b"--edge\r\n\r\n" + KIB * 200


@pytest.fixture
async def device():
    """Serve what the integration fetches, and give the address."""

    async def picture(request):
        return web.Response(body=SVG, content_type="image/svg+xml")

    async def mjpeg(request):
        kind = "multipart/x-mixed-replace; boundary=edge"
        response = web.StreamResponse(headers={"Content-Type": kind})
        await response.prepare(request)
        while True:
            await response.write(FRAME)
            await asyncio.sleep(0.1)

    app = web.Application()
    app.router.add_get("/mjpeg", mjpeg)
    app.router.add_get("/{name}", picture)
    async with TestServer(app, host=Addresses.main) as server:
        yield f"http://{server.host}:{server.port}"


class Browser:
    """Loads pictures with no credential but the token in their URL."""

    def __init__(self, home, session):
        self.home = home
        self.session = session

    async def link(self, entity_id, stream=False):
        link = (await self.home.state(entity_id))["attributes"]["entity_picture"]
        return link.replace("_proxy/", "_proxy_stream/") if stream else link

    async def load(self, link, size=None):
        async with self.session.get(link) as response:
            content = response.content
            body = await (content.readexactly(size) if size else content.read())
        if response.ok:
            policy = response.headers.get("Content-Security-Policy")
            assert policy == ("sandbox" if self.home.sandboxed else None), link
            return [response.headers["Content-Type"], sha256(body).hexdigest()]
        return response.status


def shown(content_type, body):
    return [content_type, sha256(body).hexdigest()]


async def stream_types(home, entity_id):
    found = await home.ws("camera/capabilities", entity_id=entity_id)
    return sorted(found["frontend_stream_types"])


async def offer(home, entity_id, sdp):
    events = await home.subscribe("camera/webrtc/offer", entity_id=entity_id, offer=sdp)
    await eventually(lambda: len(events) > 1)
    return events


async def relayed(home):
    async def has_provider():
        return await stream_types(home, "camera.porch") == ["hls", "web_rtc"]

    await eventually(has_provider)
    return (await offer(home, "camera.porch", "o"))[1]["answer"]


async def look_at_pictures(home, see, browser):
    porch = await browser.link("camera.porch")
    for entity_id in ("camera.porch", "camera.gate", "image.map", "media_player.radio"):
        see(entity_id, await browser.load(await browser.link(entity_id)))
    see("no token", await browser.load(porch.partition("?")[0]))
    see("wrong token", await browser.load(porch + "0"))

    # This is more than a frame holds.
    see("large", await browser.load(f"{porch}&width=24000"))

    for entity_id, size in (("camera.porch", 2000), ("image.map", 100)):
        link = await browser.link(entity_id, stream=True)
        see(f"stills of {entity_id}", await browser.load(link, size))
    heard = await home.subscribe("subscribe_events", event_type="lookout_heard")
    gate = await browser.link("camera.gate", stream=True)
    see("mjpeg", await browser.load(gate, 2 * len(FRAME)))
    await eventually(lambda: heard)
    see("broken mjpeg", await browser.load(f"{gate}&broken"))


async def speak_webrtc(home, see):
    bell = {"entity_id": "camera.bell"}
    see("relayed", await relayed(home))
    see("native", await stream_types(home, "camera.bell"))
    # Main adds its ICE servers to each answer, and they must not pile up.
    await home.ws("camera/webrtc/get_client_config", **bell)
    see("config", await home.ws("camera/webrtc/get_client_config", **bell))
    heard = await home.subscribe("subscribe_events", event_type="lookout_heard")
    async with home.as_user() as viewer:
        events = await offer(viewer, "camera.bell", "hello")
        await viewer.ws(
            "camera/webrtc/candidate",
            **bell,
            session_id=events[0]["session_id"],
            candidate={"candidate": "a", "sdpMid": "7"},
        )
        see("session", events[1:])
    see("closed", (await eventually(lambda: heard))[0]["data"])
    see("bad offer", (await offer(home, "camera.bell", "bad"))[1])


async def meet_the_gates(kit, home, browser):
    assert await stream_types(home, "camera.attic") == ["hls"]
    issue = (await kit.issues(home))["gaps_lookout"]
    gaps = issue["translation_placeholders"]["gaps"]
    assert gaps == "- `stream source with the scheme ffmpeg`"
    porch = await browser.link("camera.porch")
    assert await browser.load(f"{porch}&width=33000") == 500


async def crash(home, browser):
    dropped = await home.subscribe("subscribe_events", event_type="relay_dropped")
    session = await offer(home, "camera.bell", "hello")
    old = await browser.link("camera.gate", stream=True)
    async with browser.session.get(old) as watching:
        os.kill(await home.sandbox_pid("lookout"), signal.SIGKILL)
        await watching.read()
    await eventually(lambda: session[-1]["type"] == "error")
    # This waits for the next process. The provider's streams have gone on.
    await home.call("homeassistant.update_entity", entity_id="camera.gate")
    assert dropped == []
    assert await browser.load(old) == 403


async def test_cameras(kit, device):
    async def scenario(home, see):
        await home.flow("lookout", {"url": device})
        await home.entry("lookout")
        see("fresh", await home.snapshot("lookout"))
        async with aiohttp.ClientSession(home.url) as session:
            browser = Browser(home, session)
            await speak_webrtc(home, see)
            await look_at_pictures(home, see, browser)
            porch = {"entity_id": "camera.porch"}
            await home.ws("camera/update_prefs", **porch, orientation=3)
            if home.sandboxed:
                await meet_the_gates(kit, home, browser)
                await crash(home, browser)
            see("relayed again", await relayed(home))
            see("prefs", await home.ws("camera/get_prefs", **porch))

            file = home.config_dir / "www" / "porch.jpg"
            await home.call("camera.snapshot", **porch, filename=str(file))
            assert file.read_bytes() == KIB
            await home.call("camera.turn_off", **porch)
            see("off", await browser.load(await browser.link("camera.porch")))

    # What is there before the sandbox stays on main.
    for home in ("plain", "sandboxed"):
        folder = kit.directory / home / "custom_components" / "relay"
        shutil.copytree(kit.components / "relay", folder)
    seen = await kit.twin(scenario, "lookout", configuration="relay:")

    assert seen["camera.porch"] == shown("image/jpeg", KIB)
    assert seen["camera.gate"] == shown("image/jpeg", b"from the relay")
    assert seen["image.map"] == shown("image/svg+xml", SVG)
    assert seen["media_player.radio"] == shown("image/svg+xml", SVG)
    assert seen["large"] == shown("image/jpeg", KIB * 24000)
    assert seen["mjpeg"] == shown("multipart/x-mixed-replace; boundary=edge", FRAME * 2)
    statuses = ("no token", "wrong token", "broken mjpeg", "off")
    assert [seen[each] for each in statuses] == [403, 403, 504, 503]
    assert seen["relayed"] == seen["relayed again"] == f"{device}/video"
    assert seen["native"] == ["web_rtc"]
    assert seen["config"]["dataChannel"] == "chime"
    assert seen["session"] == [
        {"type": "answer", "answer": "answer to hello"},
        {"type": "candidate", "candidate": {"candidate": "b", "sdpMid": "7"}},
    ]
    assert seen["bad offer"]["message"] == "That is no offer"
    assert seen["prefs"]["orientation"] == 3
