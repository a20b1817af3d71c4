"""What an integration sees of the rest of the home, with grants and without."""

import asyncio
from functools import partial

import pytest

from sandbox_host.admin import cli
from sandbox_testing import CommandError, eventually, twin

LAMP = "light.node_lamp_0"
SAFE = "input_boolean.safe"
HELPERS = "input_boolean:\n  safe:\n  door:\n"
FIX = "/api/repairs/issues/fix"
NOTHING = {
    name: [] for name in ("states", "rows", "devices", "areas", "floors", "labels")
}


async def add_lamp(kit, home):
    await kit.add_gadget(home)
    await home.wait_for_state(LAMP, "off")
    node = await kit.device(home, "Node")
    await home.ws(
        "config/device_registry/update", device_id=node["id"], area_id="boiler_room"
    )


async def look(home, **about):
    return await home.call("peeker.look", return_response=True, **about)


async def echo_of(home):
    return next(iter((await home.snapshot("peeker"))["entities"].values()))


async def test_a_helper_works_on_what_the_user_picks(kit):
    """In the sandboxed home, the source is in another sandbox."""

    async def scenario(home, see):
        await add_lamp(kit, home)
        if home.sandboxed:
            await home.sandbox_pid("gadget")
        steps = await home.flow("peeker", {"source": LAMP, "note": "fleeting"})
        see(
            "fleeting",
            [steps[-1]["type"], await home.ws("config_entries/get", domain="peeker")],
        )
        entry = (await home.flow("peeker", {"source": LAMP}))[-1]["result"]
        see("title", entry["title"])
        echo = await echo_of(home)
        node = await kit.device(home, "Node")
        see("attached", [echo["entity_id"], echo["device_id"] == node["id"]])

        changes = await home.subscribe("subscribe_events", event_type="state_changed")
        for action in ("turn_on", "turn_off", "turn_off", "turn_on"):
            await home.call(f"light.{action}", entity_id=LAMP)
            await look(home)
        await home.call("gadget.blink", entity_id=LAMP, times=7)
        seen = await look(home, entity=LAMP)
        see("exact", seen["state"] == await home.state(LAMP))
        see(
            "secret",
            seen.pop("entry data") == (0 if home.sandboxed else 1),
        )
        see("source", seen)
        state = await home.state(echo["entity_id"])
        see("echo", state)
        see("by the user", state["context"]["user_id"] == home.user_id)
        states = [new for _, new in kit.transitions(changes, echo["entity_id"])]
        see("pulse", [s for i, s in enumerate(states) if states[i - 1 : i] != [s]][-3:])
        see("object", await look(home, object=LAMP))
        see("template", await look(home, text=f"<area_name('{LAMP}')>"))

        await home.ws(
            "config/entity_registry/update", entity_id=LAMP, new_entity_id="light.desk"
        )
        await home.wait_for_state("light.desk", "on")
        see("heard", (await look(home))["heard"])
        await home.call("homeassistant.reload_config_entry", entry_id=entry["entry_id"])
        await home.call("light.turn_off", entity_id="light.desk")
        see(
            "renamed",
            (await home.wait_for_state(echo["entity_id"], "off"))["attributes"],
        )
        see("issues", await kit.issues(home))

    seen = await twin(
        scenario,
        domains=["peeker"],
        directory=kit.directory,
        custom_components=[kit.components / each for each in ("gadget", "peeker")],
        forked=True,
    )

    assert seen["fleeting"] == ["create_entry", []]
    assert seen["attached"] == ["sensor.boiler_room_node_echo", True]
    assert seen["exact"] is seen["secret"] is seen["by the user"] is True
    assert seen["source"]["entry"] == ["gadget", "hub", "loaded"]
    assert seen["source"]["integration"] == "Gadget"
    assert seen["echo"]["attributes"]["first"] == "off"
    assert seen["echo"]["attributes"]["rendered"] == 7
    assert seen["pulse"] == ["on", "off", "on"]
    assert seen["object"] == {"found": ["gadget", "lamp 0", "on"]}
    assert seen["template"] == {"result": "Boiler room"}
    assert seen["heard"] == [["report", "off"], ["update", ["entity_id"]]]
    assert seen["renamed"]["first"] == "on"
    assert seen["issues"] == {}


async def test_grants_to_read(kit):
    sandboxes = {"peeker": "peeker", "gadget": "main"}
    async with kit.home(*sandboxes, sandboxes=sandboxes, configuration=HELPERS) as home:
        await add_lamp(kit, home)
        for step in (
            picks,
            asking,
            each_scope,
            scopes_follow_the_home,
            tokens,
            copies_cannot_be_changed,
            bad_requests,
            ignoring,
            withdrawn_and_stored,
        ):
            await step(kit, home)
            await home.sandbox_pid("peeker")


async def grants_of(home):
    listed = await home.call("sandbox.grants", return_response=True)
    return listed["integrations"].get("peeker", {"grants": {}})["grants"]


async def only(kit, home, **grants):
    await kit.revoke(home, "peeker", all=True)
    if grants:
        await kit.grant(home, "peeker", **grants)
    return await visible(home)


async def visible(home):
    seen = await look(home)
    return {name: seen[name] for name in NOTHING}


async def picks(kit, home):
    hub = await kit.device(home, "Hub")
    more = {"device": hub["id"], "area": "kitchen", "extras": [SAFE, "sun.sun"]}
    await home.flow(
        "peeker", {"source": LAMP, "note": "input_boolean.absent", "more": more}
    )

    assert await grants_of(home) == {
        "read": ["area:kitchen", f"device:{hub['id']}", LAMP, "sun.sun"]
    }
    assert await kit.asks(home, "peeker") == {"read": [SAFE]}
    assert await look(home, entity=SAFE) == {"state": None}


async def asking(kit, home):
    assert await look(home, entity="sensor.not_yet") == {"state": None}
    assert await look(home, text="<states.input_boolean | list>") == {"result": []}

    async def listed(count):
        issue = (await kit.issues(home)).get("asks_peeker")
        text = issue["translation_placeholders"]["asks"] if issue else ""
        lines = [each for each in text.splitlines() if each.startswith("- ")]
        return lines and len(lines) == count and lines

    assert await eventually(partial(listed, 2)) == [
        f"- Read `{SAFE} (safe)`",
        "- Read every `input_boolean` entity",
    ]
    form = await home.request(
        "POST", FIX, {"handler": "sandbox", "issue_id": "asks_peeker"}
    )
    # What is asked for after the form is shown is not granted by it.
    await home.request("POST", "/api/states/sensor.not_yet", {"state": "here"})
    await eventually(partial(listed, 3))
    # What is gone is no longer offered.
    await home.request("DELETE", "/api/states/sensor.not_yet")
    await eventually(partial(listed, 2))
    await home.request("POST", "/api/states/sensor.not_yet", {"state": "here"})
    await eventually(partial(listed, 3))
    await home.request("POST", f"{FIX}/{form['flow_id']}", {"grants": [f"read {SAFE}"]})

    assert (await look(home, entity=SAFE))["state"]["state"] == "off"
    assert await look(home, entity="sensor.not_yet") == {"state": None}
    assert await eventually(partial(listed, 1)) == ["- Read `sensor.not_yet (not yet)`"]
    form = await home.request(
        "POST", FIX, {"handler": "sandbox", "issue_id": "asks_peeker"}
    )
    await home.request("POST", f"{FIX}/{form['flow_id']}", {})
    assert (await look(home, entity="sensor.not_yet"))["state"]["state"] == "here"
    assert await kit.issues(home) == {}
    await home.entry("peeker")


async def each_scope(kit, home):
    echo = (await echo_of(home))["entity_id"]

    async def others(**grants):
        seen = await only(kit, home, **grants)
        return seen | {"states": [each for each in seen["states"] if each != echo]}

    # It still knows the area of its own entity's device.
    assert await others() | {"areas": []} == NOTHING
    assert await others(read=LAMP) == NOTHING | {
        "states": [LAMP],
        "rows": [LAMP],
        "devices": ["Node"],
        "areas": ["boiler_room"],
    }
    assert (await others(read="input_boolean.*"))["states"] == [
        "input_boolean.door",
        SAFE,
    ]
    hub = await kit.device(home, "Hub")
    seen = await others(read=f"device:{hub['id']}")
    assert seen["devices"] == ["Hub", "Outlet"]
    assert seen["states"] == seen["rows"] == ["sensor.boiler_room_hub_outlet_price"]
    seen = await only(kit, home, read="*")
    states = await home.ws("get_states")
    assert seen["states"] == sorted(each["entity_id"] for each in states)
    assert "kitchen" in seen["areas"]


async def scopes_follow_the_home(kit, home):
    floor = await home.ws("config/floor_registry/create", name="Top")
    await home.ws(
        "config/area_registry/create", name="Attic", floor_id=floor["floor_id"]
    )
    await home.ws("config/label_registry/create", name="Shared")
    seen = await only(kit, home, read=["area:attic", "label:shared"])
    assert (seen["rows"], seen["floors"], seen["labels"]) == ([], ["top"], ["shared"])

    async def sees(entity_id):
        seen = await visible(home)
        assert (entity_id in seen["states"]) == (entity_id in seen["rows"])
        return entity_id in seen["states"]

    node = await kit.device(home, "Node")
    move = partial(home.ws, "config/device_registry/update", device_id=node["id"])
    await move(area_id="attic")
    assert await sees(LAMP)
    await move(area_id="boiler_room")
    assert not await sees(LAMP)
    assert (await visible(home))["devices"] == []

    label = partial(home.ws, "config/entity_registry/update", entity_id=SAFE)
    await label(labels=["shared"])
    assert await sees(SAFE)
    await label(labels=[])
    assert not await sees(SAFE)
    await home.ws(
        "config/area_registry/update", area_id="boiler_room", labels=["shared"]
    )
    assert await sees(LAMP)

    await home.ws("config/label_registry/delete", label_id="shared")
    assert not await sees(LAMP)
    assert await grants_of(home) == {"read": ["area:attic"]}


async def tokens(kit, home):
    url = "/api/camera_proxy/camera.porch"
    attributes = {"access_token": "s3cret", "entity_picture": f"{url}?token=s3cret"}
    post = partial(home.request, "POST", "/api/states/camera.porch")
    await post({"state": "idle", "attributes": attributes})

    async def shown():
        return (await look(home, entity="camera.porch"))["state"]["attributes"]

    await only(kit, home, read="*")
    assert await shown() == {"entity_picture": url}
    await kit.grant(home, "peeker", tokens="camera.porch")
    assert await shown() == attributes
    await kit.revoke(home, "peeker", tokens="camera.porch")
    assert await shown() == {"entity_picture": url}
    await post({"state": "streaming", "attributes": attributes})
    assert await shown() == {"entity_picture": url}


async def copies_cannot_be_changed(kit, home):
    await only(kit, home, read=LAMP)
    before = await look(home, entity=LAMP)

    await home.call("peeker.meddle", entity=LAMP)
    await home.call("peeker.meddle", entity=LAMP, hide=True)

    assert await look(home, entity=LAMP) == before
    assert before["state"] == await home.state(LAMP)
    gaps = (await kit.issues(home))["gaps_peeker"]["translation_placeholders"]["gaps"]
    assert gaps.splitlines() == [
        f"- `setting the state of {LAMP}`",
        f"- `changing the settings of {LAMP}`",
        "- `changing the device Node`",
    ]
    assert (await kit.asks(home, "peeker"))["control"] == [LAMP]
    await kit.grant(home, "peeker", control=LAMP)
    await home.call("peeker.meddle", entity=LAMP, hide=True)
    row = await home.ws("config/entity_registry/get", entity_id=LAMP)
    assert row["hidden_by"] == "integration"


async def bad_requests(kit, home):
    before = await grants_of(home)
    grant = partial(home.ws, "sandbox/grant")
    for request, complaint in (
        (grant(integration="nobody", read="*"), 'No integration named "nobody"'),
        (grant(integration="peeker", read=[SAFE, "kitchen"]), "'kitchen' is no value"),
        (grant(integration="peeker"), "Name at least one grant"),
        (kit.revoke(home, "peeker", read=[LAMP, SAFE]), f"has no grant read {SAFE}"),
    ):
        assert complaint in (await kit.error(request))["message"]
    async with home.as_user() as user:
        for request in (
            user.ws("sandbox/grant", integration="peeker", read="*"),
            user.call("sandbox.grant", integration="peeker", read="*"),
            user.ws("sandbox/grants"),
        ):
            with pytest.raises(CommandError, match=r"(?i)unauthorized"):
                await request
    assert await grants_of(home) == before


async def declined(home):
    listed = await home.ws("sandbox/grants", integration="peeker")
    return listed["integrations"]["peeker"]["declined"].get("read", [])


async def ignoring(kit, home):
    await home.request("POST", "/api/states/sensor.private", {"state": "1"})
    await look(home, entity="sensor.private")

    async def is_offered():
        return "sensor.private" in str((await kit.issues(home)).get("asks_peeker"))

    await eventually(is_offered)
    issue = {"domain": "sandbox", "issue_id": "asks_peeker"}
    await home.ws("repairs/ignore_issue", **issue, ignore=True)

    assert "sensor.private" in await declined(home)
    assert not await is_offered()


async def no_is_kept_and_can_be_changed(kit, home):
    await home.request("POST", "/api/states/sensor.private", {"state": "1"})
    assert await look(home, entity="sensor.private") == {"state": None}
    assert "sensor.private" in await declined(home)
    assert "sensor.private" not in str(await kit.asks(home, "peeker"))

    allow = [{"kind": "read", "value": "sensor.private"}]
    await home.ws("sandbox/answer", integration="peeker", allow=allow)

    await home.entry("peeker")
    assert (await look(home, entity="sensor.private"))["state"]["state"] == "1"
    assert "sensor.private" not in await declined(home)


async def withdrawn_and_stored(kit, home):
    echo, heard = await echo_of(home), (await look(home))["heard"]
    await home.call("light.turn_on", entity_id=LAMP)
    await home.wait_for_state(echo["entity_id"], "on")

    await home.call("sandbox.revoke", integration="peeker", read=LAMP)
    await home.call("light.turn_off", entity_id=LAMP)

    assert await look(home, entity=LAMP) == {"state": None}
    assert (await home.state(echo["entity_id"]))["state"] == "unknown"
    assert (await look(home))["heard"] == heard
    assert await echo_of(home) == echo

    await home.stop()
    await asyncio.to_thread(cli.grant, home.config_dir, "peeker", read=[LAMP])
    await home.start()
    assert await grants_of(home) == {"control": [LAMP], "read": [LAMP]}
    await home.wait_for_state(echo["entity_id"], "off")
    await no_is_kept_and_can_be_changed(kit, home)

    entry = await home.entry("peeker")
    await home.request(
        "DELETE", f"/api/config/config_entries/entry/{entry['entry_id']}"
    )
    assert await grants_of(home) == {}
