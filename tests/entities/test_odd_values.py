"""Odd and large values of a real integration, as the home sees them."""

from sandbox_testing import eventually

SHOWN = {
    "decimal": "0.25",
    "half": "cut \ufffd",
    "key": {"\\ud83d": 1},
    "pattern": "re.compile('a+')",
    "fragment": [1],
    "huge": str(2**70),
    "bytes": "b'a'",
    "point": [1, 2],
    "member": 2,
}
FIELDS = {"point": ("y", "2"), "member": ("name", "PAPER")}
ENTITIES = ("sensor.odd", "oddity.bare")


async def test_every_value_arrives_or_is_named(kit):
    async with kit.home("oddity", configuration="recorder:\n") as home:
        await home.flow("oddity")
        entry = await home.entry("oddity")
        pid = await home.sandbox_pid("oddity")
        events = await home.subscribe("subscribe_events", event_type="oddity_shown")

        async def call(action, **data):
            return await home.call(action, return_response=True, **data)

        async def show(kind, data):
            response = await call("oddity.show", kind=kind)
            listed = await home.request("GET", "/api/states")
            states = {each["entity_id"]: each for each in listed}
            for each in ENTITIES:
                assert states[each]["state"] == f"{kind} \ufffd"
                attributes = states[each]["attributes"]
                assert {
                    n: attributes[n] for n in attributes.keys() & {"plain", "odd"}
                } == data
            assert events[-1]["data"] == data
            return response

        for kind, odd in SHOWN.items():
            data = {"plain": 1, "odd": odd}
            assert await show(kind, data) == data
            for each in ENTITIES if kind in FIELDS else ():
                name, text = FIELDS[kind]
                body = {"template": f"is {{{{ state_attr('{each}', 'odd').{name} }}}}"}
                assert await home.request("POST", "/api/template", body) == f"is {text}"

        await home.call("todo.add_item", entity_id="todo.long", item="First")
        assert (await home.state("todo.long"))["state"] == "20001"
        items = (await home.ws("todo/item/list", entity_id="todo.long"))["items"]
        summaries = [each["summary"] for each in items]
        assert summaries == ["First", *(f"Item {n}" for n in range(20_000))]

        assert await call("oddity.store", mib=20) == {"mib": 20}
        assert await kit.issues(home) == {}

        await show("large", {"plain": 1})
        error = await kit.error(call("oddity.store", mib=129))
        assert "is over the limit" in error["message"]
        issue = await eventually(lambda: kit.issues(home))
        lines = issue["refused_oddity"]["translation_placeholders"]["refused"]
        assert [line.split("`")[1] for line in lines.splitlines()] == [
            "The state of sensor.odd",
            "The state of oddity.bare",
            "The event oddity_shown",
            "The store oddity",
        ]
        await kit.fix(home, "refused_oddity")
        assert await kit.issues(home) == {}

        await show("large", {"plain": 1})
        assert await kit.issues(home)
        assert await home.sandbox_pid("oddity") == pid
        await home.request(
            "DELETE", f"/api/config/config_entries/entry/{entry['entry_id']}"
        )
        assert await kit.issues(home) == {}

    assert "Unable to serialize" not in home.log
