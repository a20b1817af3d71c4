"""Built-in integrations that keep a file of their own in the config folder."""

import json
import os
import signal

from adb_shell.auth.keygen import keygen
from tests.support.android import television

from sandbox_testing import eventually

LIST = "todo.shopping_list"
TELLY = "media_player.android_tv_127_0_0_1"
PHONE = {
    "deviceId": "phone",
    "pushId": "push",
    "battery": {"level": 80, "state": "Charging"},
    "device": {
        "name": "Phone",
        "permanentID": "1234",
        "systemName": "iOS",
        "systemVersion": "26",
        "type": "iPhone",
    },
}


async def add_television(home, device, **more):
    answers = {"host": "127.0.0.1", "port": device.port, "device_class": "auto"}
    steps = await home.flow("androidtv", answers | {"more_options": more})
    assert steps[-1]["type"] == "create_entry"
    await home.entry("androidtv")


async def shop(kit, home, see):
    see("onboarding", await home.start_flow("shopping_list", "onboarding"))
    await home.entry("shopping_list")
    async with home.as_user() as guest:
        events = await guest.subscribe(
            "subscribe_events", event_type="shopping_list_updated"
        )
        shown = await guest.subscribe("todo/item/subscribe", entity_id=LIST)
        eggs = await guest.ws("shopping_list/items/add", name="Eggs")
        milk = await guest.request("POST", "/api/shopping_list/item", {"name": "Milk"})
        await guest.call("shopping_list.add_item", name="Äpfel")
        await guest.call("todo.add_item", entity_id=LIST, item="Tea")
        said = await guest.ws(
            "conversation/process", text="add jam to my shopping list"
        )
        see("said", said["response"]["speech"])
        await guest.ws("todo/item/move", entity_id=LIST, uid=milk["id"])
        await guest.ws("shopping_list/items/update", item_id=eggs["id"], complete=True)
        see("before", await guest.request("GET", "/api/shopping_list"))
        await guest.request("POST", "/api/shopping_list/clear_completed")
        await guest.call("shopping_list.sort", reverse=True)
        absent = guest.ws("shopping_list/items/remove", item_id="absent")
        see("absent", await kit.error(absent))
        await eventually(lambda: events[-1]["data"]["action"] == "sorted")
        see("events", [(each["data"], each["context"]) for each in events])
        see("by", events[0]["context"]["user_id"] == guest.user_id)
        see("shown", shown[-1])


async def test_they_work_and_keep_their_files(kit):
    async def scenario(home, see):
        await shop(kit, home, see)
        await home.flow("ios", {})
        await home.entry("ios")
        see("identify", await home.request("POST", "/api/ios/identify", PHONE))
        see("push", await home.request("GET", "/api/ios/push"))
        async with television() as device:
            await add_television(home, device)
            await home.restart()
            for domain in ("androidtv", "ios", "shopping_list"):
                await home.entry(domain)
            await home.call(
                "androidtv.adb_command", entity_id=TELLY, command="echo hello"
            )
            see("television", await home.state(TELLY))
            see("keys", len(device.keys))

        async def notifiers():
            return "ios_phone" in (await home.ws("get_services")).get("notify", ())

        await eventually(notifiers)
        see("for the app", "ios.notify" in (await home.ws("get_config"))["components"])
        see("phone", await home.snapshot("ios"))
        see("list", await home.snapshot("shopping_list"))
        see("items", await home.ws("shopping_list/items"))
        if home.sandboxed:
            pids = {await home.sandbox_pid(e) for e in ("androidtv", "shopping_list")}
            assert len(pids) == 2
            assert await kit.issues(home) == {}

    seen = await kit.twin(scenario, "ios", configuration="conversation:\n")

    assert [each["name"] for each in seen["items"]] == ["Äpfel", "Tea", "Milk", "Jam"]
    assert seen["phone"]["states"]["sensor.phone_battery"]["state"] == "80"
    assert seen["television"]["attributes"]["adb_response"] == "hello"
    assert seen["by"]
    assert seen["for the app"]
    assert seen["keys"] == 1


async def test_the_list_and_a_key_survive_every_move(kit):
    config = kit.directory / "home"
    (config / "keys").mkdir(parents=True)
    keygen(str(key := config / "keys/telly"))
    expected = [{"name": "Old", "id": "1", "complete": True}]
    (config / ".shopping_list.json").write_text(json.dumps(expected))

    async def check_and_add(home, name, *, is_sandboxed):
        await home.entry("shopping_list", timeout=90)
        assert bool(await home.imported_modules("shopping_list")) != is_sandboxed
        assert await home.ws("shopping_list/items") == expected
        expected.append(await home.ws("shopping_list/items/add", name=name))

    async def move(home, **groups):
        for domain, group in groups.items():
            await home.ws("sandbox/assign", integration=domain, group=group)
        await home.restart()

    async with (
        television() as device,
        kit.home(sandboxes={"androidtv": "main"}) as home,
    ):
        # The list of an entry that was once deleted keeps the integration on main.
        await home.flow("shopping_list", {})
        await check_and_add(home, "Eggs", is_sandboxed=False)
        await add_television(home, device, adbkey=str(key))

        await move(home, shopping_list="built-in", androidtv="built-in.androidtv")
        await check_and_add(home, "Milk", is_sandboxed=True)
        await home.entry("androidtv")
        assert await home.sandbox_pid("androidtv")
        assert len(device.keys) == 1
        held = await home.ws("sandbox/grants", integration="androidtv")
        files = held["integrations"]["androidtv"]["grants"]["files"]
        assert files == ["keys/telly", "keys/telly.pub"]

        os.kill(pid := await home.sandbox_pid("shopping_list"), signal.SIGKILL)
        await kit.replaced(home, pid, "shopping_list")
        await check_and_add(home, "Tea", is_sandboxed=True)

        # Home Assistant starts once without Sandbox.
        await home.stop()
        (config / "custom_components/sandbox").rename(config / "away")
        await home.start()
        await check_and_add(home, "Jam", is_sandboxed=False)
        await home.stop()
        (config / "away").rename(config / "custom_components/sandbox")
        await home.start()
        await check_and_add(home, "Rice", is_sandboxed=True)

        await move(home, shopping_list="main")
        await check_and_add(home, "Salt", is_sandboxed=False)

    assert not (config / "sandbox/built-in/.shopping_list.json").exists()
    assert json.loads((config / ".shopping_list.json").read_text()) == expected
