"""An action on an entity is decided where the entity is, as it stands by then."""

import asyncio
from pathlib import Path
import shutil

from sandbox_testing import eventually

LURKER = Path(__file__).parents[1] / "custom_components" / "lurker"

# A slow switch and a lock that stay on main.
CONFIGURATION = """
lurker:
automation:
  - triggers: {trigger: event, event_type: act}
    actions:
      - action: "{{ trigger.event.data.action }}"
        data: "{{ trigger.event.data.data }}"
      - event: acted
template:
  - switch:
      - name: Lathe
        turn_on:
          - delay: 0.5
          - {event: workshop_told, event_data: {what: start lathe}}
        turn_off: []
    lock:
      - name: Shed
        lock: {event: workshop_told, event_data: {what: lock shed}}
        unlock: []
        open: {event: workshop_told, event_data: {what: open shed}}
"""
TOOLS, LOCKS = ["switch.drill", "switch.saw"], ["lock.door", "lock.shed"]


async def test_actions_do_what_they_do_locally(kit):
    async def scenario(home, see):
        events = await home.subscribe("subscribe_events", event_type="workshop_told")

        async def note(name, call, arrange=list):
            """Note what a call has had the entities do."""
            events.clear()
            result = await call
            see(name, arrange(each["data"]["what"] for each in events))
            return result

        await home.flow("workshop")
        await home.entry("workshop")
        see("client", (await home.state("lurker.client"))["attributes"])
        await overlapping(home, see)
        await changing(kit, home, see, note)
        await several(kit, home, see, note)
        await besides(kit, home, see, note)
        await by_no_user(home, see, note)

    for name in ("plain", "sandboxed"):
        # What is there before the sandbox stays on main.
        shutil.copytree(LURKER, kit.directory / name / "custom_components" / "lurker")
        (kit.directory / name / "light_profiles.csv").write_text(
            "id,x,y,brightness\nlight.room.default,,,33\n"
        )
    seen = await kit.twin(scenario, "workshop", configuration=CONFIGURATION)

    assert seen["client"]["host_name"] == "printer"
    assert seen["brightness"] == [200, 33]
    assert (seen["reconnected"], seen["dropped out"]) == (["lock door"], [])
    assert seen["handler on main"] == ["clean sweeper"]
    assert "does not support" in seen["lacks the feature"]["message"]
    assert seen["nothing opens"] == []
    assert seen["has gained it"] == ["open door", "open shed"]
    assert seen["one process"] == ["start drill", "start saw", "poll", "poll"]
    assert seen["with main"][2:] == ["start lathe", "poll", "poll"]
    assert seen["no poll after an error"] == []
    assert seen["excluded"] == ["wipe saw", "poll"]
    assert seen["search"] == ["a user asks radio"]
    assert seen["related"] == ["light.room"]
    assert seen["group"] == ["lock door", "lock shed"]
    assert seen["no user: one"] == ["start drill", "poll"]
    assert seen["no user: with an area"] == ["start drill", "start saw", "poll", "poll"]
    assert seen["no user: excluded"] == []
    assert seen["no user: group"] == ["lock door", "lock shed"]
    assert seen["issue"] == [{"entity_id": "vacuum.sweeper"}]


async def overlapping(home, see):
    step = {"entity_id": "light.dimmer", "brightness_step": 20}
    await asyncio.gather(*(home.call("light.turn_on", **step) for _ in range(5)))
    await home.call("light.turn_on", entity_id="light.room")
    states = [await home.state(each) for each in ("light.dimmer", "light.room")]
    see("brightness", [each["attributes"]["brightness"] for each in states])


async def changing(kit, home, see, note):
    await home.ws(
        "config/entity_registry/update",
        entity_id="vacuum.sweeper",
        options_domain="vacuum",
        options={"area_mapping": {"kitchen": ["1"]}},
    )
    door, sweeper = {"entity_id": "lock.door"}, {"entity_id": "vacuum.sweeper"}
    await home.call("workshop.set", connected=False)
    await note("dropped out", home.call("lock.unlock", **door))
    await home.call("homeassistant.update_entity", **door)
    await home.call("homeassistant.update_entity", **sweeper)
    await home.call("workshop.set", connected=True)
    await note("reconnected", home.call("lock.lock", **door))
    clean = home.call("vacuum.clean_area", cleaning_area_id="kitchen", **sweeper)
    await note("handler on main", clean)

    refused = kit.error(home.call("lock.open", entity_id=LOCKS))
    see("lacks the feature", await note("nothing opens", refused))
    see("alone", await kit.error(home.call("lock.open", **door)))
    await home.call("workshop.set", opens=True)
    await note("has gained it", home.call("lock.open", entity_id=LOCKS), sorted)


async def several(kit, home, see, note):
    await note("one process", home.call("switch.turn_on", entity_id=TOOLS))
    await note("with main", home.call("switch.turn_on", entity_id="all"))
    stuck = kit.error(home.call("switch.turn_off", entity_id="all"))
    see("error", await note("no poll after an error", stuck))

    await home.ws("config/floor_registry/create", name="Up")
    await home.ws("config/area_registry/update", area_id="kitchen", floor_id="up")
    await home.ws(
        "config/entity_registry/update", entity_id=TOOLS[0], area_id="kitchen"
    )
    wipe = home.call("workshop.wipe", entity_id="all", exclude={"floor_id": "up"})
    await note("excluded", wipe)


async def besides(kit, home, see, note):
    radio = {"entity_id": "media_player.radio", "search_query": "news"}
    await note("search", home.ws("media_player/search_media", **radio))
    related = await home.ws(
        "search/related", item_type="entity", item_id="light.dimmer"
    )
    see("related", related["group"])
    if home.sandboxed:
        # Main runs a group's action on another integration's member only by grant.
        events = await home.subscribe("subscribe_events", event_type="workshop_told")
        await home.call("lock.lock", entity_id="lock.both")
        assert [each["data"]["what"] for each in events] == ["lock door"]
        assert "lock.shed" in str(await kit.asks(home, "workshop"))
        await kit.grant(home, "workshop", control=["lock.shed"])
    await note("group", home.call("lock.lock", entity_id="lock.both"), sorted)
    await home.call("vacuum.start", entity_id="vacuum.sweeper")
    issues = await kit.issues(home, "vacuum")
    see("issue", [each["translation_placeholders"] for each in issues.values()])


async def by_no_user(home, see, note):
    ends = await home.subscribe("subscribe_events", event_type="acted")

    async def act(action, **data):
        async def has_ended():
            return bool(ends)

        ends.clear()
        event_data = {"action": action, "data": data}
        await home.ws("fire_event", event_type="act", event_data=event_data)
        await eventually(has_ended)

    drill, saw = TOOLS
    await note("no user: one", act("switch.turn_on", entity_id=drill))
    wider = act("switch.turn_on", entity_id=saw, area_id="kitchen")
    await note("no user: with an area", wider, lambda told: sorted(told, key=len)[::-1])
    narrower = act("switch.turn_on", entity_id=drill, exclude={"floor_id": "up"})
    await note("no user: excluded", narrower)
    await note("no user: group", act("lock.lock", entity_id="lock.both"), sorted)
