"""A search gets the answer that it has without a sandbox, or the user hears of it."""

from functools import partial
from itertools import count

from sandbox_testing import eventually, twin

CONFIGURATION = """
seeker:
input_boolean:
  safe:
  door:
zone:
  - {name: Office, latitude: 10, longitude: 10}
light:
  - {platform: group, name: All, entities: [light.node_lamp_0]}
"""
FILES = ("notes.txt", "full.txt", "plans/week.csv", "plans/week.txt", "tables/a.json")


async def do(home, deed, about=None, **data):
    data |= {"deed": deed, "with": about}
    return (await home.call("seeker.do", return_response=True, **data))["result"]


async def gaps_of(kit, home):
    issue = (await kit.issues(home)).get("gaps_seeker")
    return issue["translation_placeholders"]["gaps"].splitlines() if issue else []


async def test_each_search_is_answered_or_asked_about(kit):
    asked = {}

    async def scenario(home, see):
        async def once_allowed(name, search):
            """Allow what a search asks for, and nothing else."""

            async def asks():
                # A sandbox does not repeat at once what it has just asked for.
                await search()
                return await kit.asks(home, "seeker")

            if home.sandboxed:
                asked[name] = await eventually(asks)
                await kit.grant(home, "seeker", **asked[name])
            see(name, await search())
            if home.sandboxed:
                await kit.revoke(home, "seeker", all=True)

        for name in FILES:
            (path := home.config_dir / name).parent.mkdir(exist_ok=True)
            path.write_text(name)
        await kit.add_gadget(home)
        await home.wait_for_state(kit.lamp, "off")
        node = (await kit.device(home, "Node"))["id"]
        await home.ws("config/label_registry/create", name="Shared")
        place = {"area_id": "kitchen", "labels": ["shared"]}
        await home.ws("config/device_registry/update", device_id=node, **place)

        see("own", await do(home, "own"))
        see("components", await do(home, "components"))
        see("own log", await do(home, "own_log"))
        see("caller", await do(home, "caller"))
        search = partial(partial, do, home)
        # A file takes longest to be asked for, so all that `own` asks for has come too.
        await once_allowed("exists", search("files", ["exists", "notes.txt"]))
        assert not home.sandboxed or await gaps_of(kit, home) == []
        await once_allowed("every_device", search("every_device"))
        full = str(home.config_dir / "full.txt")
        await once_allowed("full path", search("files", ["read", full]))
        await once_allowed("list", search("files", ["list", "plans"]))
        tables = str(home.config_dir / "tables/*.json")
        await once_allowed("glob", search("files", ["glob", tables]))
        await once_allowed("is_registered", search("is_registered"))
        await once_allowed("siblings", search("siblings", node))
        for name in ("of_domain", "in_area", "places", "entries", "users", "zones"):
            await once_allowed(name, search(name))
        await once_allowed("target", search("target", label_id="shared"))
        await once_allowed("area", search("template", "area_devices('boiler_room')"))
        await kit.grant(home, "seeker", read="light.all")
        members = "expand('light.all') | map(attribute='entity_id') | list"
        await once_allowed("expand", search("template", members))
        states = "states | selectattr('domain', 'eq', 'input_boolean') | list | count"
        await once_allowed("states", search("template", states))
        if home.sandboxed:
            asked["siblings"]["read"].remove(f"device:{node}")
            # It looks the area up by name first, unless `places` has just asked.
            asked["area"]["read"] = [*{*asked["area"]["read"]} - {"areas"}]
            await a_search_that_is_allowed_is_no_refusal(kit, home)
            await a_set_up_that_searched_is_repeated(kit, home)
            await what_no_permission_gives(kit, home)

    seen = await twin(
        scenario,
        domains=["seeker"],
        directory=kit.directory,
        custom_components=[kit.components / each for each in ("gadget", "seeker")],
        configuration=CONFIGURATION,
        forked=True,
    )

    assert seen["components"]["in"] == ["gadget", "input_boolean"]
    assert seen["components"]["heard"] == ["gadget"]
    assert seen["own log"][0][0] == ["Out of milk"]
    assert seen["full path"] == ["full.txt"] * 2
    assert seen["siblings"][0] == kit.lamp
    assert seen["expand"] == [kit.lamp]
    assert seen["zones"] == "zone.office"
    assert {name: next(iter(each.values())) for name, each in asked.items()} == {
        "exists": ["notes.txt"],
        "full path": ["full.txt"],
        "list": ["plans/*.csv"],
        "glob": ["tables/*.json"],
        "is_registered": ["input_boolean.safe"],
        "siblings": [],
        "of_domain": ["input_boolean.*"],
        "in_area": ["area:kitchen"],
        "places": ["areas"],
        "entries": ["integration:gadget"],
        "users": ["users"],
        "zones": ["zone.*"],
        "target": ["label:shared"],
        "area": ["area:boiler_room"],
        "expand": [kit.lamp],
        "states": ["*"],
        "every_device": ["*"],
    }


async def a_dialog_asks_at_once(kit, home):
    codes = count()

    async def reach_the_search():
        inputs = {"next_step_id": "name"}, {"name": ""}, {"name": "Mine"}
        return (await home.flow("seeker", *inputs))[-1]

    async def is_asked():
        step = await reach_the_search()
        return step["step_id"] == "sandbox_permissions" and step

    async def is_asked_after_login():
        inputs = {"next_step_id": "login"}, {"code": str(next(codes))}
        step = (await home.flow("seeker", *inputs))[-1]
        return step["step_id"] == "sandbox_permissions" and step

    def areas_in(step):
        return [value for value, _ in step["data_schema"][0]["options"]]

    step = await eventually(is_asked)
    assert step["data_schema"][0]["default"] == ["read areas"]
    [step] = await home.continue_flow(step, {})
    assert "boiler_room" in areas_in(step)
    await kit.revoke(home, "seeker", read="areas")

    # A code works once, so only the last form is made again.
    [signed_in] = await home.continue_flow(await eventually(is_asked_after_login), {})
    assert "boiler_room" in areas_in(signed_in)
    await kit.revoke(home, "seeker", read="areas")

    # Without the permission, the flow goes on with what it found, and asks no more.
    [refused] = await home.continue_flow(
        await eventually(is_asked), {"permissions": []}
    )
    assert "boiler_room" not in areas_in(refused)
    assert (await reach_the_search())["step_id"] == "area"
    return step


async def a_search_that_is_allowed_is_no_refusal(kit, home):
    hub = (await kit.device(home, "Node"))["via_device_id"]
    await kit.grant(home, "seeker", read=f"device:{hub}")
    await do(home, "siblings", hub)
    await kit.revoke(home, "seeker", all=True)
    assert await kit.asks(home, "seeker") == {}


async def a_set_up_that_searched_is_repeated(kit, home):
    step = await a_dialog_asks_at_once(kit, home)
    [done] = await home.continue_flow(step, {"area": "kitchen"})
    assert done["title"] == "Mine"
    await home.wait_for_state("seeker.found", "False")
    await kit.grant(home, "seeker", read="integration:gadget")
    await home.wait_for_state("seeker.found", "True")


async def what_no_permission_gives(kit, home):
    async def gaps(number):
        return len(lines := await gaps_of(kit, home)) == number and lines

    (home.config_dir / "alias.txt").symlink_to("notes.txt")
    (home.config_dir / "door.key").write_text("key")
    assert await do(home, "out_of_reach") == [None, True]
    for how, name in (("link", "mine"), ("read", "alias.txt"), ("read", "door.key")):
        assert await do(home, "files", [how, name]) is None

    assert await eventually(partial(gaps, 6)) == [
        "- `direct access to your users' sign-ins`",
        "- `reading the settings of gadget`",
        "- `direct access to the objects of all integrations`",
        "- `making the symbolic link mine`",
        "- `reading alias.txt (it is a link or a special file)`",
        "- `reading door.key (it needs a permission for Files with this very name)`",
    ]
    await kit.grant(home, "seeker", files="door.key")
    assert await do(home, "files", ["read", "door.key"]) == ["key"] * 2
    assert "door.key" not in str(await gaps(5))
