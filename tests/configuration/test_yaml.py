"""Integrations that are configured in YAML."""

import asyncio
import json
import os
import re
import signal
import sys

from aiohttp import web
from aiohttp.test_utils import RawTestServer
import pytest

from sandbox_host.placement.moving.journal import Journal
from sandbox_testing import eventually
from sandbox_testing._config_dir import lay_out

CONFIGURATION = """\
homeassistant:
  time_zone: UTC
  packages: !include_dir_named packages
config:
scribe: !include my_scribe.yaml
pedant: !include my_pedant.yaml
sensor: !include sensors.yaml
sensor 2:
  platform: tcp
  host: 127.0.0.1
  port: {tcp}
  payload: hello
  value_template: "{{{{ value | upper }}}}"
switch:
  - platform: jotter
    entity_namespace: desk
device_tracker:
  - platform: jotter
notify: !include notifiers.yaml
notify chat:
  - platform: synology_chat
    name: chat
    resource: {chat}
sandbox:
"""
FILES = {
    "secrets.yaml": "motto: carpe diem\nother: not yours",
    "my_scribe.yaml": "name: Motto\ntext: !secret motto",
    "my_pedant.yaml": "one: 1",
    "sensors.yaml": """\
- platform: jotter
  name: Plain
  value: 1
- platform: jotter
  name: Wrong
  value: many
- platform: jotter
  name: Never
  scan_interval: often
""",
    "notifiers.yaml": "- {platform: jotter, name: post, to: [ann, bob]}",
    "packages/more.yaml": """\
scribe:
  - {name: Sum, text: "{{ 1 + 2 }}"}
pedant:
  two: 2
sensor:
  - {platform: jotter, name: Packed, entity_namespace: box, scan_interval: 99}
input_text:
  private: {initial: !secret other}
""",
}
STATES = {
    "pedant.config": "valid",
    "sensor.box_packed": "0",
    "sensor.motto": "carpe diem",
    "sensor.plain": "1",
    "sensor.sum": "3",
    "sensor.tcp_sensor": "HELLO",
    "switch.desk_pen": "off",
}
LATE = "- {platform: jotter, name: Late, value: 7, late: true}"
# `hass --script` itself would first install a package to colour the output with.
SCRIPT = "from homeassistant.scripts.check_config import run; exit(run([]))"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


async def states(home):
    return {
        each["entity_id"]: each["state"]
        for each in sorted(await home.ws("get_states"), key=lambda s: s["entity_id"])
        if each["entity_id"].startswith(("sensor.", "switch.", "pedant."))
        and "backup" not in each["entity_id"]
    }


async def notifiers(home):
    return (await home.ws("get_services"))["notify"]


async def check(home):
    result = await home.request("POST", "/api/config/core/check_config")
    return result | {"warnings": sorted((result["warnings"] or "").splitlines())}


def complaints(home):
    return sorted(re.findall(r"\] (Invalid config for .*)", home.log))


@pytest.fixture
async def servers():
    """Give the addresses of an echo server and a chat, and what the chat is sent."""
    posts = []

    async def echo(reader, writer):
        writer.write(await reader.read(100))
        writer.close()

    async def chat(request):
        posts.append(json.loads((await request.text()).removeprefix("payload=")))
        return web.Response()

    async with (
        await asyncio.start_server(echo, "127.0.0.1") as tcp,
        RawTestServer(chat, host="127.0.0.1") as http,
    ):
        yield (
            {"tcp": tcp.sockets[0].getsockname()[1], "chat": http.make_url("/")},
            posts,
        )


async def test_set_up_check_reload_and_recover(kit, servers):
    addresses, posts = servers
    for name in ("plain", "sandboxed"):
        write(kit.directory / name, FILES)

    async def start(home, see):
        see("start", await states(home))
        see("packed", (await home.state("sensor.box_packed"))["attributes"])
        see("merged", (await home.state("pedant.config"))["attributes"])
        await eventually(lambda: len(complaints(home)) > 1)
        see("log", complaints(home))
        [notice] = await home.ws("persistent_notification/get")
        see("notice", notice | {"message": sorted(notice["message"].splitlines())})
        await home.call("switch.turn_on", entity_id="switch.desk_pen")
        await home.wait_for_state("switch.desk_pen", "on")

        sent = await home.subscribe("subscribe_events", event_type="jotter_sent")
        see("notifiers", dict(sorted((await notifiers(home)).items())))
        await home.call("notify.post_bob", message="Hi", title="News", data={"a": 1})
        await home.call("notify.chat", message="Hello")
        see("sent", (await eventually(lambda: sent))[0]["data"])

    async def find_errors(home, see):
        folder = home.config_dir
        write(folder, {"my_scribe.yaml": "- name: Motto\n  txt: a\n  text: b"})
        write(folder, {"my_pedant.yaml": "refuse:"})
        see("warnings", await check(home))
        await home.call("homeassistant.check_config")
        write(folder, {"my_pedant.yaml": "crash:"})
        see("errors", (await check(home))["errors"])
        see("restart", await kit.error(home.call("homeassistant.restart")))
        write(folder, {"my_pedant.yaml": "two: 3"})
        see("duplicate", (await check(home))["warnings"][-1])
        write(folder, {"my_pedant.yaml": "a: b: c"})
        see("syntax", await kit.error(home.call("scribe.look", return_response=True)))
        write(folder, FILES)

    async def reload(home, see):
        events = await home.subscribe(
            "subscribe_events", event_type="event_jotter_reloaded"
        )
        changes = {
            "my_scribe.yaml": "name: Motto\ntext: anew",
            "sensors.yaml": "- {platform: jotter, name: Fresh, value: 2}",
            "notifiers.yaml": "- {platform: jotter, name: post, to: [cy]}",
        }
        write(home.config_dir, changes)
        await home.call("homeassistant.reload_all")
        await home.wait_for_state("sensor.motto", "anew")
        await home.wait_for_state("sensor.sum", "3")
        [event] = await eventually(lambda: events)
        assert event["context"]["user_id"] == home.user_id
        see("reloaded", await states(home))

        async def has_new_notifier():
            return "post_cy" in await notifiers(home)

        await eventually(has_new_notifier)
        see("renotified", sorted(await notifiers(home)))

        write(home.config_dir, {"sensors.yaml": LATE})
        await home.call("jotter.reload")
        write(home.config_dir, {"my_scribe.yaml": "name: Motto"})
        await home.call("scribe.reload")
        see("refused", await states(home))

    async def recover(home):
        expected = STATES | {"sensor.late": "7", "sensor.motto": "anew"}
        del expected["sensor.plain"]
        actions = await notifiers(home)

        async def is_back():
            now = await states(home)
            # A reload made this one, and the new process has until later to make it.
            now.pop("sensor.packed", None)
            return now == expected and await notifiers(home) == actions

        # Neither what is refused, nor what has not been loaded, comes back.
        write(home.config_dir, {"sensors.yaml": "", "my_pedant.yaml": "refuse:"})
        os.kill(await home.sandbox_pid("scribe"), signal.SIGKILL)
        await eventually(is_back)
        await home.call("switch.turn_on", entity_id="switch.desk_pen")
        await home.ws("sandbox/assign", integration="jotter", group="other")
        await eventually(is_back)
        assert await home.sandbox_pid("jotter") != await home.sandbox_pid("scribe")
        await home.call("notify.post_cy", message="Moved")

    async def scenario(home, see):
        await start(home, see)
        if home.sandboxed:
            assert await home.call("scribe.look", return_response=True) == {
                "given": ["scribe"],
                "read": {
                    "scribe": [
                        {"name": "Motto", "text": "carpe diem"},
                        {"name": "Sum", "text": "{{ 1 + 2 }}"},
                    ]
                },
            }
            issues = await kit.issues(home)
            assert [each for each in issues if "gaps" in each] == ["gaps_jotter"]
            gaps = issues["gaps_jotter"]["translation_placeholders"]["gaps"]
            assert gaps == "- `YAML platform device_tracker`"
        await find_errors(home, see)
        await reload(home, see)
        if home.sandboxed:
            await recover(home)

    seen = await kit.twin(
        scenario,
        *("scribe", "jotter", "pedant", "tcp", "synology_chat"),
        configuration=CONFIGURATION.format(**addresses),
    )

    assert seen["start"] == STATES
    assert seen["packed"]["interval"] == 99
    assert seen["merged"] == {"one": 1, "two": 2}
    assert [re.search("at (.*?):", each)[1] for each in seen["log"]] == [
        "sensors.yaml, line 9",
        "sensors.yaml, line 6",
    ]
    assert any("[jotter.sensor](https:" in each for each in seen["notice"]["message"])
    assert {"chat", "post", "post_ann", "post_bob"} < set(seen["notifiers"])
    assert seen["sent"] == {
        "message": "Hi",
        "title": "News",
        "target": ["BOB"],
        "data": {"a": 1},
    }
    assert posts == [{"text": "Hello"}] * 2
    warnings = "\n".join(seen["warnings"]["warnings"])
    assert "'pedant' at configuration.yaml, line 7: Not like this" in warnings
    assert "'scribe' at my_scribe.yaml, line 2: 'txt' is an invalid option" in warnings
    assert "from integration 'sensor' at sensors.yaml, line 6" in warnings
    assert seen["errors"] == "Unexpected error calling config validator: Oh dear"
    assert "Oh dear" in seen["restart"]["message"]
    assert "has duplicate key 'two'" in seen["duplicate"]
    assert '/my_pedant.yaml", line 1' in seen["syntax"]["message"]
    assert seen["reloaded"]["sensor.fresh"] == "2"
    assert "sensor.plain" not in seen["reloaded"]
    assert {"post_cy", "post_ann"} & set(seen["renotified"]) == {"post_cy"}
    assert seen["refused"]["sensor.motto"] == "anew"
    assert "sensor.late" not in seen["refused"]


async def test_the_script_runs_no_sandboxed_code_and_makes_no_move(kit):
    folder = kit.directory
    configuration = "scribe: {wrong: 1}\nsensor: [{platform: jotter}, {platform: tcp}]"
    lay_out(
        folder,
        port=0,
        http={},
        sandboxes={"scribe": "one", "jotter": "one"},
        custom_components=[kit.components / each for each in ("scribe", "jotter")],
        configuration=configuration,
    )
    for name in ("scribe", "jotter"):
        write(folder, {f"custom_components/{name}/__init__.py": "raise SystemExit"})
    journal = Journal(folder)
    journal.requests["scribe"] = {"group": "main", "files": []}
    journal.save()

    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", SCRIPT),
        *("--json", "--config", folder),
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
    )
    output, log = (each.decode() for each in await process.communicate())

    assert process.returncode == 0, log
    assert list(json.loads(output)["warnings"]) == ["sensor.tcp"]
    assert sorted(re.findall(r"configuration of (\w+) is not checked", log)) == [
        "jotter",
        "scribe",
    ]
    assert "scribe" in Journal(folder).requests
