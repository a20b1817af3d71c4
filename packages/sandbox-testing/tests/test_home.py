import asyncio
import os
from pathlib import Path
import signal
import socket
import subprocess
import sys

import pytest
import pytest_asyncio

from sandbox_testing import CommandError, Home, eventually

shares_a_home = pytest.mark.asyncio(loop_scope="module")
either_way = pytest.mark.parametrize("forked", [False, True])


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def home(tmp_path_factory, lamp_post):
    folder = tmp_path_factory.mktemp("home")
    async with Home(folder, custom_components=[lamp_post]) as home:
        await home.flow("lamp_post", {"street": "Elm"})
        await home.entry("lamp_post")
        yield home


@shares_a_home
async def test_a_plain_home_is_onboarded_bare_and_on_loopback(home):
    config = await home.ws("get_config")
    assert config["time_zone"] == "America/Denver"
    assert config["unit_system"]["temperature"] == "°F"
    assert not {"sandbox", "zeroconf", "ssdp", "dhcp", "met"} & {*config["components"]}
    assert (await home.ws("auth/current_user"))["is_owner"]
    http = await home.ws("http/config")
    assert (http["stable"]["server_host"], http["pending"]) == (["127.0.0.1"], None)
    assert "custom integration lamp_post" in home.log


@shares_a_home
async def test_actions_states_and_events(home):
    events = await home.subscribe("subscribe_events", event_type="state_changed")
    await home.call("switch.turn_on", entity_id="switch.unregistered")

    state = await home.wait_for_state("switch.unregistered", "on")
    assert state["context"]["user_id"] == home.user_id
    await eventually(lambda: any(e["data"]["new_state"] == state for e in events))
    assert await home.state("switch.absent") is None
    echoed = await home.call("lamp_post.echo", return_response=True, action=1.0)
    assert repr(echoed) == "{'action': 1.0}"


@shares_a_home
async def test_refusals_carry_their_details(home):
    with pytest.raises(CommandError) as refusal:
        await home.call("lamp_post.absent")
    assert refusal.value.error["code"] == "not_found"

    with pytest.raises(CommandError) as refusal:
        await home.request("GET", "/api/states/switch.absent")
    assert refusal.value.error == {
        "status": 404,
        "body": {"message": "Entity not found."},
    }


@shares_a_home
async def test_a_wait_that_times_out_says_what_it_saw(home):
    with pytest.raises(AssertionError, match=r"setup_retry.*'state': 'loaded'"):
        await home.entry("lamp_post", "setup_retry", timeout=0.1)


@shares_a_home
async def test_a_snapshot_holds_one_integration_and_all_of_it(home):
    snapshot = await home.snapshot("lamp_post")
    [row] = snapshot["entities"].values()
    assert set(snapshot["states"]) == {row["entity_id"], "switch.unregistered"}
    assert [device["id"] for device in snapshot["devices"]] == [row["device_id"]]
    assert [entry["title"] for entry in snapshot["entries"]] == ["Elm"]
    assert set(snapshot["actions"]) == {"echo", "locate"}
    assert not any((await home.snapshot("workday")).values())


@shares_a_home
async def test_users_have_the_rights_asked_for(home):
    async with home.as_user(admin=True) as admin:
        assert (await admin.ws("auth/current_user"))["is_admin"]
    async with home.as_user() as user:
        await user.call("homeassistant.update_entity", entity_id="switch.unregistered")
        with pytest.raises(CommandError, match="unauthorized"):
            await user.ws("config/auth/list")
    async with home.as_user(read_only=True) as reader:
        assert await reader.request("GET", "/api/states/switch.unregistered")
        with pytest.raises(CommandError, match="Unauthorized"):
            await reader.call("switch.turn_on", entity_id="switch.unregistered")


@shares_a_home
async def test_the_probe_sees_what_main_imported(home):
    assert await home.imported_modules("lamp_post") == [
        "custom_components.lamp_post",
        "custom_components.lamp_post.config_flow",
        "custom_components.lamp_post.switch",
    ]
    assert "homeassistant.components.zone" in await home.imported_modules("zone")
    assert await home.imported_modules("lamp") == []


@shares_a_home
async def test_sandbox_pid_believes_no_false_report(home, monkeypatch):
    with pytest.raises(AssertionError, match="plain home"):
        await home.sandbox_pid("lamp_post")

    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    group = {}
    real_ws = home.ws

    async def ws(command, **fields):
        if command == "sandbox/info":
            return {"groups": {"street": group}}
        return await real_ws(command, **fields)

    monkeypatch.setattr(home, "ws", ws)
    monkeypatch.setattr(home, "sandboxed", True)
    for report, complaint in [
        ({"integrations": []}, "not in one running group"),
        ({"state": "failed"}, "not in one running group"),
        ({"pid": home.pid}, "main's own process"),
        ({"pid": ended.pid}, "is gone"),
        ({}, "Main has imported custom_components.lamp_post"),
    ]:
        group.update(state="running", pid=os.getpid(), integrations=["lamp_post"])
        group.update(report)
        with pytest.raises(AssertionError, match=complaint):
            await home.sandbox_pid("lamp_post")


@either_way
async def test_a_home_keeps_its_address_and_data_across_restarts(
    tmp_path, lamp_post, forked
):
    own_core = "homeassistant:\n  time_zone: Europe/Oslo"
    home = Home(
        tmp_path, custom_components=[lamp_post], configuration=own_core, forked=forked
    )
    async with home:
        form = await home.start_flow("lamp_post", "import")
        [created] = await home.continue_flow(form, {"street": "Oak"}, {"unused": 1})
        url, pid = home.url, home.pid

        await home.restart()

        assert (home.url, home.pid != pid) == (url, True)
        assert (await home.ws("get_config"))["time_zone"] == "Europe/Oslo"
        entry = await home.entry("lamp_post")
        assert entry["entry_id"] == created["result"]["entry_id"]
        assert entry["source"] == "import"

        os.kill(home.pid, signal.SIGKILL)
        assert await home.wait_for_exit() == -signal.SIGKILL
        with pytest.raises(ConnectionError):
            await home.ws("ping")


async def test_a_forked_home_has_what_a_fresh_one_has(tmp_path, lamp_post):
    async def look(name, forked):
        options = {"custom_components": [lamp_post], "env": {"STREET": name}}
        async with Home(tmp_path / name, forked=forked, **options) as home:
            await home.flow("lamp_post", {"street": name})
            await home.entry("lamp_post")
            located = await home.call("lamp_post.locate", return_response=True)
            assert (located.pop("pid"), located.pop("street")) == (home.pid, name)
            assert os.getsid(home.pid) == home.pid
            # Some of Home Assistant's own platforms load only after the start.
            loaded = (await home.ws("get_config"))["components"]
            return located, sorted(each for each in loaded if "." not in each)

    fresh = await look("Ash", False)

    assert [await look(name, True) for name in ("Elm", "Oak")] == [fresh, fresh]


@either_way
async def test_a_broken_configuration_fails_the_start_with_the_reason(tmp_path, forked):
    with pytest.raises(AssertionError, match="recovery mode") as failure:
        await Home(tmp_path, configuration="broken: [", forked=forked).start()
    assert "configuration.yaml" in failure.value.__notes__[0]


async def test_a_port_in_use_is_refused_before_anything_starts(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        home = Home(tmp_path / "home", port=server.getsockname()[1])
        with pytest.raises(OSError, match="in use"):
            await home.start()
    assert not home.config_dir.exists()


ABANDON_A_HOME = """
import asyncio, os, pathlib, sys
from sandbox_testing import Home

async def main():
    home = Home(pathlib.Path(sys.argv[1]), forked=sys.argv[2] == "True")
    await home.start()
    print(home.pid, flush=True)
    os._exit(0)

asyncio.run(main())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@either_way
async def test_a_home_does_not_outlive_its_test(tmp_path, forked):
    command = [sys.executable, "-c", ABANDON_A_HOME, tmp_path, str(forked)]
    pid = int(await asyncio.to_thread(subprocess.check_output, command))

    def has_ended():
        try:
            return not Path(f"/proc/{pid}/cmdline").read_bytes()
        except FileNotFoundError, ProcessLookupError:
            return True

    await eventually(has_ended)


def test_the_plugin_leaves_home_assistant_to_the_harness_to_import(tmp_path):
    (tmp_path / "test_nothing.py").write_text(
        "import sys\nassert 'homeassistant' not in sys.modules\ndef test_it(): ..."
    )
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-p",
        "sandbox_testing",
        "--collect-only",
    ]
    subprocess.run(command, cwd=tmp_path, check=True)
