"""Webhooks, views, static paths, WebSocket commands, previews and panels."""

import asyncio
from hashlib import sha256
from io import BytesIO
import json
import os
import signal

import aiohttp
import pytest
from tests.support.servers import Addresses

from sandbox_testing import eventually

AUTOMATION = """
automation:
  triggers: {trigger: webhook, webhook_id: mains-hook}
  actions: []
"""
# The first is all that a sandbox adds. The others depend on the time.
UNCOMPARED = {"Content-Security-Policy", "Date", "Etag", "Last-Modified"}
MIB = 1024 * 1024


async def fetch(session, path, method="GET", **options):
    async with session.request(method, path, allow_redirects=False, **options) as reply:
        body = await reply.read()
    headers = {k.title(): v for k, v in reply.headers.items()}
    return {
        "status": reply.status,
        "headers": {k: v for k, v in headers.items() if k not in UNCOMPARED},
        "body": body.decode() if len(body) < 2000 else sha256(body).hexdigest(),
    }


async def consent(home):
    path = "/api/repairs/issues/fix"
    opening = {"handler": "sandbox", "issue_id": "frontend_porch"}
    form = await home.request("POST", path, opening)
    await home.request("POST", f"{path}/{form['flow_id']}", {})


async def no_and_then_yes(kit, home):
    await kit.fix(home, "frontend_porch", {"allow": False})
    listed = await home.ws("sandbox/grants")
    assert listed["integrations"]["porch"]["frontend"] == "declined"
    assert "porch" not in await home.ws("get_panels")
    assert "frontend_porch" not in await kit.issues(home)

    await home.ws("sandbox/answer", integration="porch", frontend=True)


async def noted(home, note, times=1):
    async def is_there():
        return (await home.ws("porch/notes")).count(note) == times

    await eventually(is_there)


async def see_http(home, see, guest):
    owner = home._live.session
    # A sandbox serves a copy of the folder.
    for www in home.config_dir.glob("**/custom_components/porch/www"):
        (www / "link.yaml").symlink_to(home.config_dir / "configuration.yaml")
    for deed in ("a%20b?x=1&y=%26", "number/12", "number/x", "large", "packed", "gone"):
        see(deed, await fetch(owner, f"/api/porch/{deed}"))
    see("broken", await fetch(owner, "/api/porch/broken"))
    streamed = await fetch(owner, "/api/porch/stream")
    see("stream", [streamed["body"], streamed["headers"]["Content-Encoding"]])
    async with owner.get("/api/porch/endless") as reply:
        see("endless", (await reply.content.readexactly(7)).decode())
    await noted(home, "cancelled")
    for size in (3, 17):
        body = BytesIO(b"x" * size * MIB)
        reply = await fetch(owner, "/api/porch/sum", "POST", data=body)
        see(f"upload {size}", reply if size == 3 else reply["status"])
    form = aiohttp.FormData({"note": "hello", "file": BytesIO(b"content")})
    see("form", await fetch(owner, "/api/porch/form", "POST", data=form))
    see("method", (await fetch(owner, "/api/porch/x", "PUT"))["status"])
    refused = await fetch(guest._live.session, "/api/porch/sum", "POST")
    see("not admin", refused["status"])

    async with aiohttp.ClientSession(home.url) as anyone:
        see("anonymous", (await fetch(anyone, "/api/porch/x"))["status"])
        for path in ("_old", ".js", "_files/card.js", "_files/no"):
            see(path, await fetch(anyone, f"/porch{path}"))
        link = await fetch(anyone, "/porch_files/link.yaml")
        # On another machine the link is missing, which has other headers.
        see("link", link if Addresses.are_alike() else {"status": link["status"]})
        see("head", await fetch(anyone, "/porch_files/card.js", "HEAD"))
        part = {"Range": "bytes=0-6"}
        see("range", await fetch(anyone, "/porch.js", headers=part))
        secret = {"Authorization": "Bearer the device's"}
        for body in ('{"n": 1}', '"fail"', "null"):
            path = "/api/webhook/bell?q=1"
            see(body, await fetch(anyone, path, "POST", data=body, headers=secret))
        see("hook method", await fetch(anyone, "/api/webhook/bell"))
    relayed = {"webhook_id": "bell", "method": "POST", "body": "2", "query": "a=b"}
    see("relayed", await home.ws("webhook/handle", **relayed))
    see("hooks", await home.ws("webhook/list"))


async def test_the_web_is_the_same(kit):
    async def scenario(home, see):
        entry = (await home.flow("porch", {}))[-1]["result"]
        knocks = await home.subscribe("subscribe_events", event_type="porch_knock")
        async with home.as_user() as guest:
            await see_http(home, see, guest)
            see("guest", await kit.error(guest.ws("porch/double", number=1)))
            await guest.subscribe("porch/watch")
            guest_id = guest.user_id
            guests, exists = await guest.ws("porch/sign_in", of="unknown")
            [token] = await guest.ws("auth/refresh_tokens")
            assert (guests, exists) == (token["id"], False)
        await noted(home, "unsubscribed")
        assert (await home.ws("porch/sign_in", of=guests))[1]
        await home.ws("config/auth/delete", user_id=guest_id)
        assert not (await home.ws("porch/sign_in", of=guests))[1]
        see("double", await home.ws("porch/double", number=4))
        see("invalid", await kit.error(home.ws("porch/double", number="four")))
        see("extra", (await kit.error(home.ws("porch/notes", extra=1)))["code"])
        events = await home.subscribe("porch/watch")
        await eventually(lambda: events)
        await home.ws("unsubscribe_events", subscription=events[0])
        await noted(home, "unsubscribed", 2)
        see("by", [each["context"]["user_id"] == home.user_id for each in knocks])

        [form] = await home.flow("time_date")
        previews = await home.subscribe(
            "time_date/start_preview",
            flow_id=form["flow_id"],
            flow_type="config_flow",
            user_input={"display_options": "date"},
        )
        see("preview", (await eventually(lambda: previews))[0]["attributes"])

        if home.sandboxed:
            await consent(home)
            assert await kit.issues(home) == {}
        see("panel", (await home.ws("get_panels"))["porch"])
        await home.ws(
            "config_entries/disable", entry_id=entry["entry_id"], disabled_by="user"
        )
        see("no hooks", await home.ws("webhook/list"))

    seen = await kit.twin(scenario, "porch", "time_date", configuration="webhook:")

    assert json.loads(seen["a%20b?x=1&y=%26"]["body"]) == [
        "a b",
        {"x": "1", "y": "&"},
        "Owner",
        Addresses.main,
    ]
    assert seen["large"]["body"] == sha256(bytes(range(256)) * 70_000).hexdigest()
    assert seen["upload 3"]["body"] == sha256(b"x" * 3 * MIB).hexdigest()
    assert [seen[each] for each in ("upload 17", "anonymous", "not admin")] == [
        413,
        401,
        401,
    ]
    assert seen["form"]["body"] == '["hello","content"]'
    assert seen["range"]["body"] == "console"
    assert seen["link"]["status"] == 404
    assert "the device's" in seen['{"n": 1}']["body"]
    assert (seen["double"], seen["guest"]["code"]) == (8, "unauthorized")
    assert all(seen["by"])
    assert seen["preview"]["friendly_name"] == "Date"
    assert seen["no hooks"] == []


async def test_gates_and_a_crash(kit):
    async with kit.home("porch", configuration=f"webhook:{AUTOMATION}") as home:
        entry = (await home.flow("porch", {}))[-1]["result"]
        owner = home._live.session
        token = owner.headers["Authorization"].split()[1]

        signed = (await home.ws("auth/sign_path", path="/api/porch/spy?a=1"))["path"]
        extra = {"Cookie": "session=1", "X-Copy": f"a {token}", "X-Plain": "1"}
        async with aiohttp.ClientSession(home.url) as anyone:
            for session, path in (
                (anyone, signed),
                (owner, f"/api/porch/spy?a=1&t={token}"),
            ):
                async with session.get(path, headers=extra) as reply:
                    headers, target = await reply.json()
                assert target.partition("&authSig=")[0] == "/api/porch/spy?a=1"
                assert signed.rpartition("=")[2] not in target
                assert headers.keys() & {"Authorization", *extra} == {"X-Plain"}
                cookie = reply.headers["Set-Cookie"]
                assert cookie == "sandbox.porch.crumb=1; Path=/api/porch"
                assert reply.headers["Content-Security-Policy"] == "sandbox"
                assert reply.headers["X-Content-Type-Options"] == "nosniff"

        mixed = {"Cookie": "session=1; sandbox.porch.crumb=1; sandbox.other.crumb=2"}
        headers, _ = await (await owner.get("/api/porch/spy", headers=mixed)).json()
        assert headers["Cookie"] == "crumb=1"

        async def flood():
            for _ in range(129):
                yield bytes(MIB)

        too_much = await fetch(owner, "/api/porch/drain", "POST", data=flood())
        assert too_much["status"] == 413
        assert (await fetch(owner, "/api/porch/switch"))["status"] == 500
        await home.wait_for_log("Only a request for a WebSocket may switch")

        await home.ws("porch/trespass")
        gaps = (await kit.issues(home))["gaps_porch"]["translation_placeholders"]
        assert gaps["gaps"].replace("`", "").splitlines() == [
            "- taken URL /api/states/{entity_id}",
            "- taken URL /api/{any}",
            "- taken URL /api/camera_proxy/x",
            "- taken WebSocket command get_states",
            "- taken WebSocket command camera/stream",
            "- taken webhook Stolen",
            "- static path outside its folders /porch_x",
        ]
        await eventually(lambda: "command was not sent to this sandbox" in home.log)
        assert len(await home.ws("webhook/list")) == 2

        assert "porch" not in await home.ws("get_panels")
        assert "/porch.js" not in await home.request("GET", "/")
        await no_and_then_yes(kit, home)
        assert "/porch.js" in await home.request("GET", "/")

        waiting = asyncio.ensure_future(kit.error(home.ws("porch/double", number=-1)))
        async with owner.get("/api/porch/endless") as reply:
            await reply.content.readexactly(7)
            os.kill(await home.sandbox_pid("porch"), signal.SIGKILL)
            with pytest.raises(aiohttp.ClientPayloadError):
                await reply.read()
        assert (await waiting)["translation_key"] == "unavailable"
        assert "porch" in await home.ws("get_panels")

        assert (await fetch(owner, "/api/porch/x"))["status"] == 200
        assert (await home.request("POST", "/api/webhook/bell", 1))[::2] == [1, None]
        assert await home.ws("porch/double", number=2) == 4
        assert "porch" in await home.ws("get_panels")

        store = home.config_dir / ".storage/sandbox.consent"
        assert json.loads(store.read_text())["data"]["frontend"] == ["porch"]
        path = f"/api/config/config_entries/entry/{entry['entry_id']}"
        await home.request("DELETE", path)
        assert "porch" not in await home.ws("get_panels")
