"""Moves that are asked for while Home Assistant runs."""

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
        assert "Carried sandbox/two/keys.pem to keys.pem" in notice["message"]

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
