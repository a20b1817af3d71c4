"""MQTT through main's connection, against a real Mosquitto."""

import asyncio
from functools import partial
import os
import signal

from tests.hostile.child import intruded
from tests.hostile.examples import OWN, value
from tests.support.broker import PASSWORD, Broker

from sandbox_host.model import limits
from sandbox_protocol.messages.connectivity import mqtt_pb2 as pb
from sandbox_protocol.messages.shared_home import history_pb2
from sandbox_testing import eventually

CONFIG = "homeassistant/sensor/pager/config"
POWER = "dsmr/reading/electricity_currently_delivered"


async def run(home, deed, **arguments):
    reply = await home.call("pager.run", return_response=True, deed=deed, **arguments)
    return reply["result"]


async def until(home, what, holds):
    async def look():
        found = await run(home, "look", what=what)
        return [found] if holds(found) else None

    return (await eventually(look))[0]


async def acknowledged(home, *names):
    await until(home, "acknowledged", lambda found: set(names) <= set(found))


async def subscribe(home, name, topic, deed="subscribe", **options):
    assert await run(home, deed, name=name, topic=topic, **options) is None
    await acknowledged(home, name)


async def send(home, topic, payload, **options):
    await home.call("mqtt.publish", topic=topic, payload=payload, **options)


async def heard(home):
    """Return all that has been heard since the last time. A broker keeps the order."""
    await send(home, "pager/end", "")
    found = await until(home, "heard", lambda found: found["end"])
    await run(home, "forget")
    return {name: each for name, each in found.items() if each and name != "end"}


async def discovered(home, domain):
    async def look():
        flows = await home.ws("config_entries/flow/progress")
        return next((each for each in flows if each["handler"] == domain), None)

    return await eventually(look)


async def a_crash_loses_no_message(kit, home):
    await subscribe(home, "door", "pager/door")
    os.kill(pid := await home.sandbox_pid("pager"), signal.SIGKILL)
    await kit.replaced(home, pid, "pager")
    # The new process has not subscribed yet.
    for payload in ("open", "shut", "open"):
        await send(home, "pager/door", payload)
    await subscribe(home, "end", "pager/end")
    assert await heard(home) == {}

    await subscribe(home, "door", "pager/door")
    await send(home, "pager/door", "live")
    payloads = [each[1] for each in (await heard(home))["door"]]
    assert payloads == ["'open'", "'shut'", "'open'", "'live'"]


async def test_mqtt(kit):
    async def scenario(home, see):
        broker = Broker(kit.directory / f"broker-{home.config_dir.name}")
        await home.flow("pager")
        await without_mqtt(home, see)
        async with broker.running():
            entry_id = await broker.add_to(home)
            await until(home, "connections", bool)
            see("ready", [await run(home, e) for e in ("wait", "is_connected")])
            await send(home, "pager/1/hello", "hi", retain=True)
            if home.sandboxed:
                await nothing_without_a_grant(kit, home, broker)
            await kit.grant(
                home, "pager", mqtt_subscribe=["pager/#"], mqtt_publish=["pager/#"]
            )
            see("discovered", (await discovered(home, "pager"))["context"])
            await subscribing(home, see)
            await publishing(home, see)
            await a_built_in(kit, home, see)
            if home.sandboxed:
                await grants_come_and_go(kit, home, broker)
                await nothing_of_the_broker(kit, home)

            path = f"/api/config/config_entries/entry/{entry_id}/reload"
            await home.request("POST", path)
            see("reloaded", await comes_back(home))
        await until(home, "connections", bool)
        see("down", await run(home, "is_connected"))
        see("offline", await run(home, "publish", topic="pager/out", payload="lost"))
        async with broker.running():
            see("restarted", await comes_back(home))
            if home.sandboxed:
                await a_crash_loses_no_message(kit, home)

    seen = await kit.twin(scenario, "pager", "dsmr_reader")

    assert seen["without"] == [
        False,
        "HomeAssistantError: mqtt_not_setup_cannot_subscribe",
        "HomeAssistantError: mqtt_not_setup_cannot_publish",
    ]
    assert seen["ready"] == [True, True]
    assert seen["discovered"]["title_placeholders"] == {
        "name": "MqttServiceInfo 'hi' for pager/+/hello"
    }
    assert seen["retained"] == {"kept": [["pager/kept", "'old'", 0, True]]}
    assert seen["heard"] == {
        "text": [["pager/in", "'é'", 2, False], ["pager/in", "'fail'", 0, False]],
        "bytes": [
            ["pager/in", r"b'\xc3\xa9'", 2, False],
            ["pager/in", r"b'\xff'", 0, False],
            ["pager/in", "b'fail'", 0, False],
        ],
        "latin": [["pager/latin/1", "'ÿ'", 0, False]],
        "thread": [["pager/thread", "'one'", 0, False]],
        "second": [["pager/second", "'now'", 0, False]],
    }
    assert seen["twice"].endswith("mqtt_not_setup_cannot_unsubscribe_twice")
    assert seen["published"] == [
        ["b'plain'", 0],
        ["b'21.5'", 1],
        ["b''", 2],
        [r"b'\xe9'", 0],
        ["b'threaded'", 0],
        ["b'{{ 1 }} /light.x'", 0],
        [repr(b"\xff'"), 1],
        [repr(b"b'', 1"), 0],
    ]
    assert seen["wrong"] == [
        "ValueError: Publish topic cannot contain wildcards.",
        "ValueError: Invalid QoS level.",
    ]
    assert seen["power"]["attributes"]["unit_of_measurement"] == "kW"
    back = [[False, True], {"text": [["pager/in", "'back'", 0, False]]}]
    assert seen["reloaded"] == seen["restarted"] == back
    assert seen["down"] is False
    assert seen["offline"] == "HomeAssistantError: mqtt_broker_error"


async def without_mqtt(home, see):
    see(
        "without",
        [
            await run(home, "wait"),
            await run(home, "subscribe", name="early", topic="pager/early"),
            await run(home, "publish", topic="pager/early", payload=""),
        ],
    )


async def nothing_without_a_grant(kit, home, broker):
    assert await run(home, "subscribe", name="end", topic="pager/end") is None
    refusal = await run(home, "publish", topic="pager/out", payload="")
    assert refusal == "HomeAssistantError: publish_not_permitted"
    await kit.grant(home, "pager", actions=["mqtt.publish"])
    assert await run(home, "call", topic="pager/out") == refusal
    await kit.revoke(home, "pager", actions=["mqtt.publish"])
    await settled(home, broker, "first")
    assert not [each for each in broker.subscribed() if each.startswith(("pa", "ds"))]
    assert "pager/out" not in broker.published()
    assert await kit.asks(home, "pager") == {
        "mqtt_publish": ["pager/out"],
        "mqtt_subscribe": ["pager/+/hello", "pager/end"],
    }
    assert await kit.asks(home, "dsmr_reader") == {"mqtt_subscribe": ["dsmr/#"]}
    assert await home.ws("config_entries/flow/progress") == []


async def settled(home, broker, mark):
    """Wait until the broker has all of main's subscriptions so far."""
    for topic in (f"mark/{mark}/1", f"mark/{mark}/2"):
        await home.subscribe("mqtt/subscribe", topic=topic)
        await eventually(lambda topic=topic: topic in broker.subscribed())


async def subscribing(home, see):
    if home.sandboxed:
        await acknowledged(home, "end")
    else:
        await subscribe(home, "end", "pager/end")
    await send(home, "pager/kept", "old", retain=True)
    await subscribe(home, "kept", "pager/kept")
    see("retained", await heard(home))

    await subscribe(home, "first", "pager/first", "track")
    await asyncio.gather(
        subscribe(home, "text", "pager/in", qos=2),
        subscribe(home, "bytes", "pager/in", qos=2, encoding=None, kind="coroutine"),
        subscribe(home, "latin", "pager/latin/+", encoding="latin-1"),
        subscribe(home, "thread", "pager/thread", kind="thread"),
        subscribe(home, "second", "pager/second", "track"),
    )
    await send(home, "pager/in", "é", qos=2)
    await until(home, "heard", lambda found: found["text"])
    for topic in ("pager/in", "pager/latin/1"):
        await send(home, topic, r"b'\xff'", evaluate_payload=True)
    await send(home, "pager/in", "fail")
    await send(home, "pager/first", "no longer")
    await send(home, "pager/second", "now")
    await send(home, "pager/thread", "one")
    await until(home, "heard", lambda found: found["thread"])
    see("heard", await heard(home))
    await eventually(lambda: "The listener failed" in home.log)
    await run(home, "unsubscribe", name="bytes")
    see("twice", await run(home, "unsubscribe", name="bytes"))


async def publishing(home, see):
    await subscribe(home, "out", "pager/out", qos=2, encoding=None)
    publish = partial(run, home, "publish", topic="pager/out")
    action = partial(run, home, "call", topic="pager/out")
    steps = (
        partial(publish, payload="plain", message_expiry_interval=60),
        partial(publish, payload=21.5, qos=1),
        partial(publish, payload=None, qos=2),
        partial(publish, payload="é", encoding="latin-1"),
        partial(publish_from_thread, home),
        partial(action, payload="{{ 1 }} /light.x"),
        partial(action, payload=r"b'\xff\''", evaluate_payload=True, qos=1),
        partial(action, payload="b'', 1", evaluate_payload=True),
    )
    for count, step in enumerate(steps, 1):
        assert await step() is None
        await until(home, "heard", lambda found, n=count: len(found["out"]) == n)
    see("published", [each[1:3] for each in (await heard(home))["out"]])
    wrong = [publish(topic="pager/#", payload=""), publish(payload="", qos=3)]
    see("wrong", [await each for each in wrong])


async def publish_from_thread(home):
    await run(home, "publish_from_thread", topic="pager/out", payload="threaded")


async def a_built_in(kit, home, see):
    await send(home, POWER, "1.5", retain=True)
    await kit.grant(home, "dsmr_reader", mqtt_subscribe=["dsmr/#"])
    flow = await discovered(home, "dsmr_reader")
    await home.continue_flow(flow | {"type": "form"}, {})
    await home.entry("dsmr_reader")
    rows = await home.ws("config/entity_registry/list")
    [row] = (e for e in rows if e["unique_id"].endswith(POWER.replace("/", "_")))
    see("power", await home.wait_for_state(row["entity_id"], "1.5"))


async def grants_come_and_go(kit, home, broker):
    async def delivered():
        for topic in ("yard/gate/state", "yard/shed/state", "yard/shed/code"):
            await send(home, topic, "")
        return [each[0] for each in (await heard(home)).get("yard", ())]

    await run(home, "subscribe", name="yard", topic="yard/#")
    assert await delivered() == []
    overlapping = ["yard/+/state", "+/gate/+"]
    await kit.grant(home, "pager", mqtt_subscribe=overlapping)
    await acknowledged(home, "yard")
    assert await delivered() == ["yard/gate/state", "yard/shed/state"]
    assert (await kit.asks(home, "pager"))["mqtt_subscribe"] == ["yard/#"]
    await kit.revoke(home, "pager", mqtt_subscribe=overlapping[:1])
    assert await delivered() == ["yard/gate/state"]
    await kit.revoke(home, "pager", mqtt_subscribe=overlapping[1:])
    assert await delivered() == []
    assert "yard/#" not in broker.subscribed()

    await kit.grant(home, "pager", mqtt_publish=["#"])
    assert await run(home, "publish", topic="yard/open", payload="", qos=1) is None
    assert "not_permitted" in await run(home, "publish", topic=CONFIG, payload="{}")
    assert "not_permitted" in await run(home, "call", topic=CONFIG, payload="{}")
    await kit.revoke(home, "pager", mqtt_publish=["#"])
    assert "not_permitted" in await run(home, "publish", topic="yard/open", payload="")
    assert broker.published().count("yard/open") == 1


async def nothing_of_the_broker(kit, home):
    assert await run(home, "entry") == ["MQTT", {}, {}]
    assert "the MQTT client has no conf" in await run(home, "broker")
    assert await run(home, "sensors") > 0
    assert await eventually(partial(gaps_of_pager, kit, home)) == [
        "- `direct access to the MQTT broker's address and settings`",
        "- `direct access to other integrations' sensor entities`",
    ]
    assert PASSWORD not in home.log


async def gaps_of_pager(kit, home):
    issue = (await kit.issues(home)).get("gaps_pager")
    gaps = issue["translation_placeholders"]["gaps"] if issue else ""
    return gaps.splitlines() if "sensor" in gaps else None


async def comes_back(home):
    connections = await until(home, "connections", lambda found: True in found)
    await acknowledged(home, "end", "text")
    assert await run(home, "wait") is True
    await send(home, "pager/in", "back")
    return [connections, {"text": (await heard(home))["text"]}]


async def test_a_hostile_child(tmp_path, kit):
    broker = Broker(tmp_path / "broker")
    async with broker.running(), intruded(tmp_path, "recorder:\n") as intruder:
        home = intruder.home
        await broker.add_to(home)

        async def refused(reason, *messages):
            for message in messages:
                assert reason in await intruder.refusal(message)

        def publish(topic, integration=OWN, **fields):
            return pb.Publish(integration=integration, topic=topic, **fields)

        def listen(number, topic, **fields):
            return pb.Subscribe(integration=OWN, number=number, topic=topic, **fields)

        await kit.grant(home, "bystander", mqtt_publish=["#"], mqtt_subscribe=["#"])
        await refused("no permission", publish("theirs"), publish("theirs", ""))
        await refused("not in this sandbox", publish("theirs", "bystander"))

        await kit.grant(home, OWN, mqtt_publish=["#"], mqtt_subscribe=["own/#"])
        await refused("no permission", publish(CONFIG), publish("$CONTROL/users"))
        await refused("control characters", publish("own/\0"), listen(1, "own/\x01"))
        await refused("levels", publish("own/" * 201), listen(1, "own/" * 201))
        await refused("whole level", listen(1, "own/#/x"))
        await refused("shared", listen(1, "$share/group/own/x"))
        await refused("garbled", listen(1, "own/x", qos=3))
        large = bytes(limits.MAX_MQTT_PAYLOAD_BYTES + 1)
        await refused("is over", publish("own/large", payload=large))

        assert not await intruder.refusal(listen(1, "#"), listen(2, "$SYS/#"))
        await settled(home, broker, "first")
        assert {"own/#", "#", "$SYS/#"} & broker.subscribed() == {"own/#"}

        more = range(10, 10 + limits.MAX_MQTT_WILDCARDS)
        await intruder.send(*(listen(number, "own/+") for number in more))
        assert "subscribing to own/+ (it has too many)" in await intruder.gaps()

        await kit.revoke(home, OWN, all=True)
        await refused("no permission", publish("own/late"))
        assert set(broker.published()) <= {"homeassistant/status"}

        def past(function="get_last_state_changes", **arguments):
            arguments |= {"entity_id": "zone.home", "number_of_states": 1}
            return history_pb2.QueryHistory(
                function=function, arguments=value(arguments)
            )

        async def has_past():
            [answer] = await intruder.send(past())
            return b"zone.home" in answer

        await kit.grant(home, OWN, history=["zone.home"])
        await eventually(has_past)
        await refused("is no query", past("session_scope"))
        await refused("entity_ids", past(entity_ids=["person.owner"]))
        await kit.revoke(home, OWN, history=["zone.home"])
        assert await intruder.send(past()) == [b""]
