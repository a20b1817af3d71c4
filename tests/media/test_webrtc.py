"""A sandboxed WebRTC provider, and the use of cameras that are outside the sandbox."""

import os
import shutil
import signal

import pytest

from sandbox_host.features.media.webrtc import is_usable
from sandbox_protocol.messages.media.webrtc_pb2 import IceServer
from sandbox_testing import eventually

URL = "rtsp://user:secret@camera.invalid"
PORCH = {"entity_id": "camera.porch"}


async def has_provider(home, expected, entity_id="camera.porch"):
    async def is_so():
        found = await home.ws("camera/capabilities", entity_id=entity_id)
        return ("web_rtc" in found["frontend_stream_types"]) is expected

    await eventually(is_so)


async def ice_servers(home):
    servers = await home.ws("web_rtc/ice_servers")
    return [each for each in servers if "usher" in str(each)]


def peek(home, entity_id, **data):
    return home.call("usher.peek", return_response=True, camera=entity_id, **data)


async def offer(client):
    events = await client.subscribe("camera/webrtc/offer", **PORCH, offer="hello")
    await eventually(lambda: len(events) > 1)
    return events


async def check_asking(kit, home):
    for entity_id in ("camera.porch", "camera.absent"):
        error = await kit.error(peek(home, entity_id))
        assert error["message"].startswith("usher has no permission to watch")
    assert await kit.asks(home, "usher") == {"cameras": ["camera.*", "camera.porch"]}

    await kit.grant(home, "usher", cameras="camera.porch")
    assert (await peek(home, "camera.porch"))["source"] == f"{URL}/video"
    await kit.grant(home, "usher", read="camera.porch")
    assert (await peek(home, "camera.porch", state=True))["has_token"]
    await kit.error(peek(home, "camera.gate"))
    await has_provider(home, False)
    assert await ice_servers(home) == []
    await kit.grant(home, "usher", cameras="camera.*")


async def check_the_ends(kit, home):
    async def is_renewed():
        return "second" in str(await ice_servers(home))

    await home.call("usher.renew")
    await eventually(is_renewed)

    session = await offer(home)
    await kit.revoke(home, "usher", cameras="camera.*")
    await eventually(lambda: session[-1]["type"] == "error")
    await has_provider(home, False)
    assert await ice_servers(home) == []

    await kit.grant(home, "usher", cameras="camera.*")
    await has_provider(home, True)
    session = await offer(home)
    os.kill(await home.sandbox_pid("usher"), signal.SIGKILL)
    await eventually(lambda: session[-1]["type"] == "error")
    await peek(home, "camera.porch")
    await has_provider(home, True)
    assert len(await ice_servers(home)) == 2


async def test_a_provider_serves_the_cameras_of_the_home(kit):
    async def scenario(home, see):
        await home.flow("lookout", {"url": URL})
        await home.entry("lookout")
        if home.sandboxed:
            await check_asking(kit, home)
        await has_provider(home, True)
        await has_provider(home, False, "camera.attic")
        see("servers", await ice_servers(home))
        see("peeks", [await peek(home, f"camera.{e}") for e in ("porch", "gate")])

        heard = await home.subscribe("subscribe_events", event_type="usher_heard")
        await home.ws("camera/update_prefs", **PORCH, orientation=3)
        async with home.as_user() as viewer:
            events = await offer(viewer)
            await viewer.ws(
                "camera/webrtc/candidate",
                **PORCH,
                session_id=events[0]["session_id"],
                candidate={"candidate": "a", "sdpMid": "7"},
            )
            see("session", events[1:])
        await eventually(lambda: len(heard) == 2)
        see("heard", [each["data"]["what"] for each in heard])

        if home.sandboxed:
            assert await kit.issues(home) == {}
            await check_the_ends(kit, home)
        await home.call("usher.quit")
        await has_provider(home, False)
        assert await ice_servers(home) == []

    # What is there before the sandbox stays on main.
    for home in ("plain", "sandboxed"):
        folder = kit.directory / home / "custom_components" / "lookout"
        shutil.copytree(kit.components / "lookout", folder)
    seen = await kit.twin(scenario, "usher", configuration="usher:\ncamera:")

    assert seen["session"] == [
        {"type": "answer", "answer": f"hello lookout Porch {URL}/video"},
        {"type": "candidate", "candidate": {"candidate": "b", "sdpMid": "7"}},
    ]
    assert seen["heard"] == [["prefs", "camera.porch"], ["closed", True]]
    assert [each["image"][1] for each in seen["peeks"]] == [
        200 * 1024,
        len("camera.gate at 200"),
    ]
    assert seen["servers"][0] == {"urls": "stun:usher.invalid"}
    assert seen["servers"][1]["credential"] == "first"


@pytest.mark.parametrize(
    ("url", "has_password", "is_fine"),
    [
        ("stun:stun.example:19302", False, True),
        ("TURNS:[2001:db8::1]:443?transport=tcp", True, True),
        ("turn:turn.example", False, False),
        ("stun:stun.example?transport=udp", False, False),
        ("stun:stun.example:70000", False, False),
        ("stun://stun.example", False, False),
        ("https://stun.example", False, False),
    ],
)
def test_only_what_browsers_take_is_an_ice_server(url, has_password, is_fine):
    secret = "secret" if has_password else None
    server = IceServer(urls=[url], username=secret, credential=secret)

    assert is_usable(server) is is_fine
