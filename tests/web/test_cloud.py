"""Cloudhooks and the cloud's state, against a fake of its service."""

from functools import partial
import json
import os
import shutil
import signal

from sandbox_testing import Home, eventually

AIRLOCK = {
    "device_name": "Ale",
    "device_id": 7,
    "temp_unit": "°C",
    "volume_unit": "L",
    **dict.fromkeys(("bpm", "temp", "sg", "og", "abv", "bubbles"), 20),
    **dict.fromkeys(("co2_volume", "batch_volume"), 5),
}
SECRET = "5" * 64


async def run(home, domain, deed, **arguments):
    action = f"{domain}.run"
    reply = await home.call(action, return_response=True, deed=deed, **arguments)
    return reply["result"]


def add_fake_cloud(kit):
    """Put it in both twins. What is there before the sandbox stays on main."""
    for home in ("plain", "sandboxed"):
        folder = kit.directory / home / "custom_components/fake_cloud"
        shutil.copytree(kit.components / "fake_cloud", folder)


async def airlock_readings(home):
    states = (await home.snapshot("plaato"))["states"].values()
    return sorted(each["state"] for each in states) if len(states) == 8 else None


async def test_a_home_without_the_cloud_and_with_it(kit):
    async def scenario(home, see):
        cloud, hooked = partial(run, home, "fake_cloud"), partial(run, home, "hooked")

        async def attempts(*deeds):
            return [await hooked(deed, webhook_id="bell") for deed in deeds]

        await home.flow("hooked")
        see("none", await attempts("status", "create", "delete"))

        await cloud("start")
        see("status", await hooked("status"))
        made = await attempts("get_or_create", "get_or_create", "create")
        assert made[0] == made[1]
        see("made", made)
        see("deleted", await attempts("delete", "delete"))
        await hooked("register", webhook_id="bell")
        await cloud("create", webhook_id="bell")
        see("the user's", await attempts("get_or_create"))

        airlock = {"device_name": "Ale", "device_type": "Airlock"}
        steps = await home.flow("plaato", airlock, {"use_webhook": True}, {})
        see("plaato", steps)
        url = steps[2]["description_placeholders"]["webhook_url"]
        see("posted", await cloud("post", url=url, body=json.dumps(AIRLOCK)))
        see("brewing", await eventually(partial(airlock_readings, home)))

        await cloud("connect", on=False)
        see("offline", await attempts("get_or_create"))
        see("refused", await home.flow("plaato", airlock, {"use_webhook": True}))
        await cloud("connect", on=True)
        await cloud("log_out")
        see("logged out", await attempts("status", "create"))
        see("heard", await hooked("heard"))
        assert await kit.issues(home) == {}
        assert "Error running job" not in home.log

    add_fake_cloud(kit)
    seen = await kit.twin(scenario, "hooked", "plaato", configuration="fake_cloud:")

    status, *errors = seen["none"]
    assert not any(status.values())
    assert errors == ["CloudNotConnected", "CloudNotAvailable"]
    assert all(seen["status"].values())
    assert seen["status"]["urls"][1] == ["https://own.invalid", "https://home.invalid"]
    assert seen["made"][0].startswith("https://hooks.invalid/")
    assert (seen["made"][2], seen["deleted"]) == ("ValueError", [None, "ValueError"])
    assert seen["the user's"][0].startswith("https://hooks.invalid/")
    assert seen["posted"]["body"] == "Saving status for Ale_7"
    assert "5.0" in seen["brewing"]
    assert seen["offline"] == ["CloudNotConnected"]
    assert seen["refused"][-1]["reason"] == "cloud_not_connected"
    assert seen["logged out"][1] == "CloudNotAvailable"
    created, deleted, by_user, _, *connections = seen["heard"]
    assert (created["managed"], deleted, by_user["managed"]) == (True, None, False)
    assert connections == [["CLOUD_DISCONNECTED", False], ["CLOUD_CONNECTED", True]]


async def test_the_homes_address_is_known_without_the_clouds_code(kit):
    async def scenario(home, see):
        async def point():
            answer = await home.call("signpost.point", return_response=True)
            assert answer.pop("has the cloud's code") != home.sandboxed
            return answer

        await run(home, "fake_cloud", "start")
        see("logged in", await point())
        await run(home, "fake_cloud", "log_out")
        see("logged out", await point())

    add_fake_cloud(kit)
    seen = await kit.twin(scenario, "signpost", configuration="fake_cloud:\nsignpost:")

    assert seen["logged in"] == {"url": "https://own.invalid", "is home": True}
    assert seen["logged out"]["url"].startswith("http://")
    assert not seen["logged out"]["is home"]


async def test_a_child_reaches_only_its_own_cloudhooks(kit):
    rival = shutil.copytree(kit.components / "hooked", kit.directory / "rival")
    manifest = json.loads((rival / "manifest.json").read_text())
    manifest |= {"domain": "rival", "dependencies": ["cloud", "webhook"]}
    (rival / "manifest.json").write_text(json.dumps(manifest))
    home = Home(
        kit.directory / "home",
        forked=True,
        sandboxes={"fake_cloud": "main", "hooked": "hooked", "rival": "rival"},
        custom_components=[
            kit.components / "fake_cloud",
            kit.components / "hooked",
            rival,
        ],
        configuration="fake_cloud:",
    )
    cloud, hooked = partial(run, home, "fake_cloud"), partial(run, home, "hooked")

    async def assert_refused(*webhook_ids):
        for webhook_id in webhook_ids:
            for deed in ("get_or_create", "delete"):
                result = await run(home, "rival", deed, webhook_id=webhook_id)
                assert result == "ValueError"

    async def gaps():
        issue = (await kit.issues(home))["gaps_rival"]
        return issue["translation_placeholders"]["gaps"]

    async with home:
        await home.flow("hooked")
        await home.flow("rival")
        assert "cloud" not in (await home.ws("get_config"))["components"]
        assert await gaps() == "- `dependency cloud`"

        await cloud("start")
        url = await hooked("create", webhook_id="bell")
        await cloud("create", webhook_id="idle")
        await run(home, "rival", "register", webhook_id="idle")
        await assert_refused("bell", "idle", "mains")
        assert "cloudhook" in await gaps()

        # One that an integration made while it ran on main has no owner yet.
        await cloud("create", webhook_id=SECRET)
        assert await hooked("delete", webhook_id=SECRET) is None

        os.kill(pid := await home.sandbox_pid("hooked"), signal.SIGKILL)
        await assert_refused("bell")
        await kit.replaced(home, pid, "hooked")
        await assert_refused("bell")
        assert await hooked("get_or_create", webhook_id="bell") == url

        await home.restart()
        await run(home, "rival", "register", webhook_id="bell")
        assert "taken webhook" in await gaps()
        await cloud("start")
        await assert_refused("bell")
        await home.call("sandbox.assign", integration="hooked", group="other")
        await home.entry("hooked")
        assert await hooked("get_or_create", webhook_id="bell") == url
        assert await hooked("delete", webhook_id="bell") is None
        assert await cloud("listed") == ["idle"]

        for number in range(100):
            await hooked("create", webhook_id=f"hook {number}")
        await kit.error(hooked("create", webhook_id="one more"))
        assert len(await cloud("listed")) == 101
