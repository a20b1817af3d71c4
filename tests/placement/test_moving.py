"""Moves that are asked for while Home Assistant runs, and backups."""

from contextlib import suppress

from homeassistant.backup_restore import restore_backup

from sandbox_testing import eventually

LEVEL = "number.node_level"


async def test_an_integration_moves_with_all_it_has(kit):
    async with kit.home("gadget", sandboxes={"gadget": "one", "moon": "one"}) as home:

        async def belongings():
            await home.entry("gadget")
            seen = await kit.run(home, "look")
            rows = await home.ws("config/entity_registry/list")
            return {
                "ids": [seen["entry"], seen["device"], seen["entity_ids"]],
                "rows": {each["entity_id"]: each["id"] for each in rows},
                "visits": seen["saved"]["visits"],
                "level": (await home.state(LEVEL))["state"],
            }

        async def change(visits):
            await kit.run(home, "save", delay=3600, visits=visits)
            await home.call("number.set_value", entity_id=LEVEL, value=visits)
            return await belongings()

        def assign(group, **fields):
            return home.ws(
                "sandbox/assign", integration="gadget", group=group, **fields
            )

        await kit.add_gadget(home)
        await home.flow("moon", {})
        await home.entry("moon")
        for name in ("gadget.txt", "keys.pem"):
            await kit.run(home, "write_file", name=name)
        before, pid = await change(7), await home.sandbox_pid("gadget")

        async with home.as_user() as guest:
            fields = {"integration": "gadget", "group": "main"}
            error = await kit.error(guest.ws("sandbox/assign", **fields))
            assert error["code"] == "unauthorized"
            error = await kit.error(guest.call("sandbox.assign", **fields))
            assert "Unauthorized" in error["message"]
        error = await kit.error(assign("two", files=["secrets.yaml"]))
        assert error["message"].startswith("Cannot move gadget: secrets.yaml cannot")
        assert await home.sandbox_pid("gadget") == pid

        # Between groups it moves at once, and its neighbour runs on.
        moved = await assign("two", files=["keys.pem"])
        preview = moved.pop("preview")
        [lack] = preview.pop("lacks")
        assert "input_boolean.turn_on" in lack
        assert not any(preview.values())
        assert moved == {
            "restart_required": False,
            "integrations": ["gadget"],
            "files": [
                {"from": f"{folder}/one/{name}", "to": f"{folder}/two/{name}"}
                for folder, name in (
                    ("sandbox", "keys.pem"),
                    (".storage/sandbox", "gadget.hub"),
                    ("sandbox", "gadget.txt"),
                )
            ],
            "restore_state": [LEVEL],
            "left": [],
            "notes": [],
        }
        assert await belongings() == before
        await home.entry("moon")
        assert await home.sandbox_pid("gadget") != await home.sandbox_pid("moon")
        groups = (await home.ws("sandbox/info"))["groups"]
        assert {k: (v["integrations"], v["crashes"]) for k, v in groups.items()} == {
            "one": (["moon"], 0),
            "two": (["gadget"], 0),
        }
        assert "crashed" not in home.log

        # A move to main waits, and can be called off.
        assert (await assign("main"))["restart_required"]
        assert not (await assign("two"))["restart_required"]
        assert "move_waiting_gadget" not in await kit.issues(home)
        answer = await home.call("sandbox.assign", return_response=True, **fields)
        assert answer["restart_required"]
        assert "move_waiting_gadget" in await kit.issues(home)
        before = await change(8)
        await home.restart()
        assert await belongings() == before
        assert await home.imported_modules("gadget")
        assert "move_waiting_gadget" not in await kit.issues(home)
        [notice] = await home.ws("persistent_notification/get")
        assert "`sandbox/two/keys.pem` to `keys.pem`" in notice["message"]

        # So does one from main. One that has become impossible says so.
        assert (await assign("one"))["restart_required"]
        await home.ws("sandbox/assign", integration="moon", group="main")
        for folder in (home.config_dir, home.config_dir / "sandbox/one"):
            (folder / "moon.txt").write_text(folder.name)
        before = await change(9)
        await home.restart()
        assert await belongings() == before
        await home.entry("moon")
        assert await home.sandbox_pid("gadget") == await home.sandbox_pid("moon")
        assert (home.config_dir / "sandbox/one/keys.pem").read_text() == "kept"
        issue = (await kit.issues(home))["move_failed_moon"]
        assert "moon.txt is in the way" in issue["translation_placeholders"]["cause"]


async def test_triggers_and_notifications_follow_a_move(kit):
    sandboxes = {"porter": "one", "fussy": "one"}
    async with kit.home("porter", "fussy", sandboxes=sandboxes) as home:
        await home.flow("porter", {})
        await home.flow("fussy")
        await home.entry("fussy")
        trigger = {"trigger": "porter.opened", "target": {"entity_id": "switch.door"}}
        fired = await home.subscribe("subscribe_trigger", trigger=trigger)

        # The second move stops the group while it is setting up again after the first.
        for domain in sandboxes:
            await home.ws("sandbox/assign", integration=domain, group="two")
        for domain in sandboxes:
            await home.entry(domain)

        async def is_heard():
            await home.call("switch.toggle", entity_id="switch.door")
            return fired

        await eventually(is_heard)
        await home.call("fussy.do", deed="dismiss", key="hello")
        assert await home.ws("persistent_notification/get") == []
        assert (await home.ws("sandbox/info"))["groups"]["two"]["pid"] == (
            await home.sandbox_pid("porter")
        )


async def test_a_restored_backup_brings_back_a_sandboxs_data(kit):
    async def keep(visits):
        await kit.run(home, "save", visits=visits)
        await home.call("todo.add_item", entity_id="todo.chores", item=str(visits))

    async def backups():
        info = await home.ws("backup/info")
        return info["state"] == "idle" and info["backups"]

    sandboxes = {"gadget": "one", "local_todo": "two"}
    async with kit.home("gadget", sandboxes=sandboxes) as home:
        await kit.add_gadget(home)
        await home.flow("local_todo", {"todo_list_name": "Chores"})
        await home.wait_for_state("todo.chores", "0")
        await keep(1)
        # As in a plain home, a backup has only what Home Assistant has saved.
        await kit.entries_saved(home, "local_todo")
        await home.ws("backup/generate", agent_ids=["backup.local"])
        [backup] = await eventually(backups)
        await keep(2)

        with suppress(ConnectionError):
            await home.ws(
                "backup/restore", backup_id=backup["backup_id"], agent_id="backup.local"
            )
        await home.wait_for_exit()
        await home.stop()
        assert restore_backup(str(home.config_dir))
        await home.start()

        await home.entry("gadget")
        assert (await kit.run(home, "look"))["saved"]["visits"] == 1
        await home.wait_for_state("todo.chores", "1")
        assert await home.sandbox_pid("gadget") != await home.sandbox_pid("local_todo")
