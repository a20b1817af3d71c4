"""What an administrator is told of another machine, from its pairing to its end."""

import json
import shlex
import shutil

from tests.support.lan import MAIN
from tests.support.panel import Feed, set_options

from sandbox_host.admin import cli
from sandbox_testing import eventually

GROUP = "Garden shed"
STATE = "sensor.sandbox_garden_shed_state"


async def test_from_pairing_to_running_here_again(far_away, kit):
    home = far_away.home("gadget", sandboxes={"gadget": GROUP})

    async def issue(key):
        """Wait until this is the one issue about the machine, and return its words."""

        async def is_alone():
            issues = await kit.issues(home)
            found = {k: v for k, v in issues.items() if k.startswith("remote_")}
            return [*found] == ([f"remote_{key}_{GROUP}"] if key else []) and [found]

        [found] = await eventually(is_alone, 90)
        return key and found[f"remote_{key}_{GROUP}"]["translation_placeholders"]

    async def machine(status):
        return await feed.until(
            lambda it: (row := it["machines"][GROUP])["status"] == status and row
        )

    async with home:
        kit.set_limit(home, "AWAY_ISSUE_SECONDS", 0.5)
        await home.restart()
        await kit.add_gadget(home)
        await home.flow("sandbox", {})
        feed = await Feed.open(home)
        logbook = await home.subscribe("subscribe_events", event_type="logbook_entry")
        await refusals(kit, home)

        url = f"http://{MAIN}:{home.port}"
        pairing = await home.ws("sandbox/pair", group=" garden  SHED\n", url=url)
        assert pairing["group"] == GROUP
        assert shlex.split(pairing["command"])[3:9] == [
            *("--name", GROUP, "--url", f"ws://{MAIN}:{home.port}"),
            *("--pair", pairing["code"]),
        ]
        host = far_away.host()
        client = host.client(home, GROUP, pairing["code"])
        await client.running(home)
        row = await machine("connected")
        assert (row["name"], row["address"]) == ("shed", host.address)
        assert row["release"] == (await home.ws("get_config"))["version"]
        await feed.until(lambda it: it["integrations"]["gadget"]["is_remote"])
        assert f"{GROUP} runs on another machine, shed." in cli.status(home.config_dir)
        page = await Feed.open(home, "subscribe_integration", integration="gadget")
        await page.until(lambda it: it["options"]["is_remote"] and it["use"]["threads"])
        await tells_no_secret(home, client, pairing["code"])

        await set_options(home, GROUP, read_paths=["www"])
        assert (await issue("paths"))["paths"].endswith("www`")
        await set_options(home, GROUP, read_paths=None)

        other = far_away.host("barn")
        other.directory.joinpath(GROUP).mkdir()
        for each in filter(lambda it: it.is_file(), client.keep.iterdir()):
            shutil.copy(each, other.directory / GROUP)
        rival = other.client(home, GROUP, None)
        words = await issue("rival")
        assert words["machine"] == f"`shed ({host.address})`"
        assert words["rival"] == f"`barn ({other.address})`"
        rival.kill()

        # A new pairing is the step that the issue names.
        await client.stop()
        client = await host.pair(home, GROUP, keep=host.directory / "anew")
        await issue(None)

        await client.stop()
        assert (await issue("away"))["machine"] == f"`shed ({host.address})`"
        assert (await machine("away"))["last_seen"]
        await feed.until(
            lambda it: it["integrations"]["gadget"]["health"] == "no_machine"
        )
        await home.wait_for_state(STATE, "waiting")

        await home.ws("sandbox/unpair", group=GROUP.upper())
        await issue("unpaired")
        assert "is unpaired, and waits" in cli.status(home.config_dir)
        await kit.fix(home, f"remote_unpaired_{GROUP}")
        await issue(None)
        await feed.until(lambda it: it["machines"] == {})
        await home.wait_for_state(STATE, "running")
        await home.entry("gadget")
        assert [each["data"]["message"] for each in logbook] == [
            *["was paired with the machine shed"] * 2,
            "was unpaired from its machine",
        ]


async def refusals(kit, home):
    for command, group, key in (
        ("pair", "", "bad_sandbox_name"),
        ("pair", "a; reboot", "bad_sandbox_name"),
        ("pair", " Main", "cannot_pair_itself"),
        ("unpair", GROUP, "not_remote"),
    ):
        error = await kit.error(home.ws(f"sandbox/{command}", group=group))
        assert error["translation_key"] == key


async def tells_no_secret(home, client, code):
    entry_id = (await home.entry("sandbox"))["entry_id"]
    report = await home.request("GET", f"/api/diagnostics/config_entry/{entry_id}")
    assert report["data"]["groups"][GROUP]["machine"]["status"] == "connected"
    stored = json.loads((home.config_dir / ".storage/sandbox.pairings").read_text())
    key = stored["data"]["groups"][GROUP]
    private = [code, key["secret"], key["key_id"], client.host.address, client.keep]
    assert [each for each in private if str(each) in json.dumps(report)] == []
