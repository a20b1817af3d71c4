"""OAuth2, against a real authorisation server."""

import json
import shutil

import aiohttp
from aiohttp.test_utils import TestServer as Listener
import jwt
from tests.support.oauth_server import SECRET, Server
from yarl import URL

from sandbox_testing import eventually

FLOW = "/api/config/config_entries/flow"


async def sign_in(home, implementation, domain="cloudy"):
    """Do what the frontend and the user's browser do, and return the flow's steps."""
    [choice] = await home.flow(domain)
    external = choice
    if choice["type"] == "form":
        [external] = await home.continue_flow(
            choice, {"implementation": implementation}
        )
    async with aiohttp.ClientSession() as browser:
        async with browser.get(external["url"], allow_redirects=False) as response:
            back = URL(response.headers["Location"])
        # This is also all that the redirect service would do.
        callback = f"{home.url}/auth/external/callback"
        forged = jwt.encode({"flow_id": external["flow_id"]}, "another key" * 4)
        async with browser.get(callback, params={"state": forged}) as response:
            assert response.status == 400
        async with browser.get(callback, params=back.query) as response:
            assert "window.close()" in await response.text()
    done = await home.request("GET", f"{FLOW}/{external['flow_id']}")
    # Their order is that in which the components happened to load.
    offered = [sorted(each["options"]) for each in choice.get("data_schema", ())]
    return offered, str(back.with_query(None)), done


async def test_signing_in_and_staying_so(kit, monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")

    async def scenario(home, see):
        async def who():
            return [
                await home.call("cloudy.who", return_response=True, entry_id=each)
                for each in entries
            ]

        async def all_are(state):
            listed = await home.ws("config_entries/get", domain="cloudy")
            return all(each["state"] == state for each in listed)

        async def all_ask():
            flows = await home.ws("config_entries/flow/progress")
            sources = [each["context"]["source"] for each in flows]
            return len(sources) == len(entries) and sources

        async def add(label, implementation):
            see(label, steps := await sign_in(home, implementation))
            entries.append(steps[-1]["result"]["entry_id"])

        server = Server()
        async with Listener(server.app) as listener:
            address = str(listener.make_url(""))
            await home.ws("config/core/update", location_name=address)
            await kit.grant(home, "cloudy", connect=f"{listener.host}:{listener.port}")
            await home.ws(
                "application_credentials/create",
                domain="cloudy",
                client_id="mine",
                client_secret=SECRET,
            )
            stored = await home.ws("application_credentials/list")
            see("credentials", [each["client_id"] for each in stored])
            entries = []
            await add("direct", "cloudy_mine")
            listed = await home.ws("application_credentials/config")
            see("dialog", listed["integrations"]["cloudy"])
            see("refreshed", await who())

            await home.stop()
            configuration = home.config_dir / "configuration.yaml"
            text = configuration.read_text() + "my:\n"
            configuration.write_text(text.replace("name: Home", f"name: {address}"))
            await home.start()
            await eventually(lambda: all_are("loaded"))
            await add("redirected", "cloudy_mine")
            await add("brokered", "broker")
            see("stored", await who())

            server.refresh_tokens.clear()
            for each in entries:
                path = f"/api/config/config_entries/entry/{each}/reload"
                await home.request("POST", path)
            see("revoked", await all_are("setup_error"))
            see("asked", await eventually(all_ask))
            see("gaps", await kit.issues(home))

    # What is installed before the sandbox stays on main.
    for name in ("plain", "sandboxed"):
        target = kit.directory / name / "custom_components/broker"
        shutil.copytree(kit.components / "broker", target)

    configuration = "broker:\ncloudy: {client_id: typed, client_secret: other}"
    seen = await kit.twin(scenario, "cloudy", configuration=configuration)

    assert seen["credentials"] == ["typed", "mine"]
    assert seen["direct"][1].endswith("/auth/external/callback")
    assert seen["redirected"][1].endswith("/redirect/oauth")
    assert seen["dialog"] == {"description_placeholders": {"console": "the console"}}
    assert seen["refreshed"] == [{"client": "mine", "token": 3}]
    assert [each["client"] for each in seen["stored"]] == ["mine", "mine", "broker"]
    assert seen["revoked"]
    assert seen["asked"] == ["reauth"] * 3


async def test_a_built_in_integration_and_the_device_grant(kit, monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")

    async def scenario(home, see):
        server = Server()
        async with Listener(server.app) as listener:
            address = str(listener.make_url(""))
            await home.ws("config/core/update", location_name=address)
            for each in ("telly", "yolink"):
                await kit.grant(home, each, connect=f"{listener.host}:{listener.port}")
            progressed = await home.subscribe(
                "subscribe_events", event_type="data_entry_flow_progressed"
            )
            [step] = await home.flow("telly")
            if step["type"] == "form":
                [step] = await home.continue_flow(step, {})
            see("code", step)
            await eventually(lambda: progressed)
            see("device", await home.request("GET", f"{FLOW}/{step['flow_id']}"))

            await home.call("telly.point")
            credential = {"client_id": "mine", "client_secret": SECRET}
            await home.ws(
                "application_credentials/create", domain="yolink", **credential
            )
            see("created", (await sign_in(home, "yolink_mine", "yolink"))[-1]["title"])
            servers[home.config_dir] = server

    servers = {}
    seen = await kit.twin(scenario, "telly", "yolink")

    assert seen["code"]["description_placeholders"]["code"] == "ABCD"
    assert seen["device"]["result"]["state"] == "loaded"
    assert seen["created"] == "YoLink"
    for folder, server in servers.items():
        stored = json.loads((folder / ".storage/core.config_entries").read_text())
        [entry] = (e for e in stored["data"]["entries"] if e["domain"] == "yolink")
        # The first token was stale at once, so this is the refreshed one.
        client, number = server.access_tokens[entry["data"]["token"]["access_token"]]
        assert (client, number > 1) == ("mine", True)
