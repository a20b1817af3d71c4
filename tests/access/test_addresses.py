"""What a user opens on this machine, by forms, YAML, an upgrade and approvals."""

import asyncio
from contextlib import AsyncExitStack
import json

import pytest
from tests.support.servers import HOST

from sandbox_testing import eventually


@pytest.fixture
async def ports():
    """Give the ports of some servers on loopback."""
    async with AsyncExitStack() as stack:
        servers = [
            await stack.enter_async_context(
                await asyncio.start_server(lambda _, writer: writer.close(), HOST)
            )
            for _ in range(8)
        ]
        yield [each.sockets[0].getsockname()[1] for each in servers]


async def does(home, deed, **data):
    return (await home.call(f"wayfarer.{deed}", return_response=True, **data))["done"]


async def reached(home, *ports):
    return [each for each in ports if await does(home, "reach", host=HOST, port=each)]


async def opened(home):
    listed = await home.ws("sandbox/grants", integration="wayfarer")
    return set(listed["integrations"]["wayfarer"]["grants"].get("connect_local", ()))


async def open_dialog(home, step):
    path = f"/api/config/config_entries/flow/{step['flow_id']}"
    return await home.request("GET", path)


async def test_a_user_opens_this_machine_through_forms(kit, ports, no_network):
    typed, dropped, filled, written, changed, offered, in_yaml, other = ports
    async with kit.home(
        "wayfarer",
        "surroundings",
        sandboxes={"wayfarer": "wayfarer", "surroundings": "main"},
        configuration=f"surroundings:\nwayfarer:\n  url: http://{HOST}:{in_yaml}/a",
    ) as home:
        steps = await home.flow(
            "wayfarer", {"host": " LocalHost ", "port": typed + 0.0}
        )
        entry_id = steps[-1]["result"]["entry_id"]
        await home.entry("wayfarer")
        await home.sandbox_pid("wayfarer")
        await does(home, "note", url=f"http://{HOST}:{written}")
        assert await reached(home, typed, in_yaml, written) == [typed, in_yaml]

        # A step that fails has its address open only for as long as the flow lasts.
        answers = {"host": f"{HOST}:{dropped}", "port": 1}
        steps = await home.flow("wayfarer", answers)
        assert await reached(home, dropped)
        path = f"/api/config/config_entries/flow/{steps[-1]['flow_id']}"
        await home.request("DELETE", path)
        assert not await reached(home, dropped)

        # What the form has filled in takes a second Submit, after Sandbox's words.
        answers = {"host": HOST, "port": filled}
        step = await open_dialog(
            home, await home.start_flow("wayfarer", "import", answers)
        )
        refused, made = await home.continue_flow(step, answers, answers)
        assert f"{HOST}:{filled}" in refused["errors"]["base"]
        assert "submit again" in refused["errors"]["base"]
        assert made["type"] == "create_entry"

        answers = {"host": " LocalHost ", "port": changed}
        steps = await home.flow("wayfarer", answers, entry_id=entry_id)
        assert steps[-1]["reason"] == "reconfigure_successful"

        config = {"host": HOST, "port": offered}
        await home.call("surroundings.offer_app", to="wayfarer", config=config)
        kept = {f"localhost:{changed}"}
        kept |= {f"{HOST}:{each}" for each in (filled, offered, in_yaml)}

        async def are_kept():
            return await opened(home) == kept

        await eventually(are_kept)

        async def hosts():
            return (await kit.group(home, "wayfarer"))["hosts"]

        [host] = [e for e in await eventually(hosts) if e["address"] == HOST]
        assert host["zone"] == "this_machine"
        assert typed in host["ports"]
        assert written not in host["ports"]

        await home.restart()
        await home.entry("wayfarer")
        assert await reached(home, typed, changed, written, other) == [changed]
        await kit.revoke(home, "wayfarer", connect_local=f"localhost:{changed}")
        assert not await reached(home, changed)


async def test_an_upgrade_keeps_its_servers_and_the_rest_takes_approval(kit, ports):
    held, other, pictures, *_ = ports
    home = kit.home("wayfarer")
    entry = {"version": 1, "source": "user", "entry_id": "a", "title": "Old"}
    entry |= {"domain": "wayfarer", "data": {"host": HOST, "port": held}}
    stored = {"key": "core.config_entries", "version": 1, "data": {"entries": [entry]}}
    (storage := home.config_dir / ".storage").mkdir(parents=True)
    (storage / stored["key"]).write_text(json.dumps(stored))
    async with home:
        await home.entry("wayfarer")
        pid = await home.sandbox_pid("wayfarer")
        assert await opened(home) == {f"{HOST}:{held}"}
        assert not await reached(home, other)
        assert not await does(home, "listen", port=162)

        # Typing Home Assistant's own port opens nothing, however often.
        answers = {"host": HOST, "port": home.port}
        *_, step = await home.flow("wayfarer", answers, answers)
        assert "Repairs" in step["errors"]["base"]

        async def form():
            issue = (await kit.issues(home)).get("asks_wayfarer")
            return issue and str(home.port) in issue["translation_placeholders"]["asks"]

        await eventually(form)
        path, issue = "/api/repairs/issues/fix", {"issue_id": "asks_wayfarer"}
        shown = await home.request("POST", path, {"handler": "sandbox", **issue})
        [field] = shown["data_schema"]
        # The refusals come first, and what its code is seen to call may follow.
        assert field["default"][:2] == [f"connect {HOST}:{other}", "listen_port 162"]
        assert f"connect {HOST}:{home.port}" not in field["default"]
        assert "full control" in shown["description_placeholders"]["asks"]
        ticked = [*field["default"], f"connect {HOST}:{home.port}"]
        await home.request("POST", f"{path}/{shown['flow_id']}", {"grants": ticked})
        [made] = await home.continue_flow(step, answers)
        assert made["type"] == "create_entry"
        assert await reached(home, other)
        assert await does(home, "listen", port=162)
        assert await home.sandbox_pid("wayfarer") == pid

        # Main does not go where the child may not.
        await kit.grant(home, "wayfarer", actions="notify.persistent_notification")
        call = {"message": "Look", "data": {"url": f"http://0x7f.1:{pictures}/a"}}
        error = await kit.error(does(home, "notify", **call))
        assert "on this machine" in error["message"]
        await kit.grant(home, "wayfarer", connect=f"{HOST}:{pictures}")
        assert await does(home, "notify", **call)
        call["data"]["url"] = f"http://localhost:{await does(home, 'serve')}/a"
        assert await does(home, "notify", **call)
