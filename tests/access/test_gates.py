"""Each of main's gates, against a real child that speaks the protocol directly."""

from homeassistant.helpers.discovery_flow import DiscoveryKey
import pytest
import pytest_asyncio
from tests.hostile.child import Answer, intruded
from tests.hostile.examples import (
    DEVICE_ID,
    ENTRY_ID,
    OWN,
    action,
    device,
    device_change,
    entity,
    entry,
    flow,
    issue,
    last_step,
    route,
    row,
    row_change,
    step,
    value,
    world,
)

from sandbox_protocol.messages.actions import services_pb2 as services
from sandbox_protocol.messages.actions.action_list_pb2 import DescribeActions
from sandbox_protocol.messages.actions.control_pb2 import CallAction
from sandbox_protocol.messages.actions.intents_pb2 import AddIntent, RemoveIntent
from sandbox_protocol.messages.channel_pb2 import Error, Value
from sandbox_protocol.messages.configuration import configuration_pb2 as configuration
from sandbox_protocol.messages.connectivity import ssdp_pb2 as ssdp
from sandbox_protocol.messages.entities import entities_pb2 as entities
from sandbox_protocol.messages.entities.states_pb2 import SetState
from sandbox_protocol.messages.flows import flows_pb2 as flows, oauth_pb2 as oauth
from sandbox_protocol.messages.lifecycle import entries_pb2 as entries
from sandbox_protocol.messages.lifecycle.grants_pb2 import Ask
from sandbox_protocol.messages.lifecycle.payloads_pb2 import Payload
from sandbox_protocol.messages.lifecycle.requirements_pb2 import Install
from sandbox_protocol.messages.registries import (
    devices_pb2 as devices,
    rows_pb2 as rows,
)
from sandbox_protocol.messages.reporting import issues_pb2 as issues
from sandbox_protocol.messages.reporting.gaps_pb2 import Reach
from sandbox_protocol.messages.reporting.notifications_pb2 import Notification
from sandbox_protocol.messages.shared_home.events_pb2 import FireEvent
from sandbox_protocol.messages.storage import storage_pb2 as storage
from sandbox_protocol.messages.web import (
    cloud_pb2 as cloud,
    commands_pb2 as commands,
    frontend_pb2 as frontend,
    webhooks_pb2 as webhooks,
)
from sandbox_testing import eventually

OTHER = "bystander"
FORGED = value({"forged": True})
# Main never opens it: the tests only ask for the source.
SOURCE = "rtsp://127.0.0.1:1/own"


# The tests share one home. The last two change its limits and its settings.
pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared_intruder(tmp_path_factory):
    async with intruded(tmp_path_factory.mktemp("gates")) as intruder:
        assert not await intruder.refusal(*world())
        yield intruder


@pytest_asyncio.fixture(loop_scope="module")
async def intruder(shared_intruder):
    """Give the intruder, and check afterwards that it has done no harm."""
    yield shared_intruder
    await shared_intruder.assert_no_harm()


async def refused(intruder, reason, *messages):
    for message in messages:
        assert reason in await intruder.refusal(message), message


async def test_foreign_yaml(intruder):
    await refused(
        intruder,
        "bystander is not in this sandbox",
        configuration.ReadSection(integrations=[OTHER]),
        configuration.ReadSection(integrations=[OWN, OTHER], afresh=True),
        configuration.RejectSection(integration=OTHER),
        configuration.SetupFailed(integration=OTHER),
    )
    await refused(
        intruder,
        "is no entity domain",
        configuration.SetupFailed(integration=OWN, platform="[a](https://a)"),
    )
    [answer] = await intruder.send(
        configuration.ReadSection(integrations=[OWN], afresh=True)
    )
    assert configuration.Section.FromString(answer).config == value({OWN: {}})


async def test_foreign_entries(intruder):
    theirs = intruder.entry_id
    await refused(
        intruder,
        theirs,
        entries.WriteEntry(entry_id=theirs, changes=value({"title": "Mine"})),
        entries.ManageEntry(entry_id=theirs, action=entries.ManageEntry.ACTION_REMOVE),
        entries.StartReauth(entry_id=theirs),
        entry(theirs),
        flow(source="reauth", entry_id=theirs),
        flow(theirs, flows.FLOW_KIND_OPTIONS),
        flow((theirs, "part"), flows.FLOW_KIND_SUBENTRY),
    )
    await refused(
        intruder,
        "bystander is not in this sandbox",
        entry("new", domain=OTHER),
        flow(OTHER),
        oauth.GetOffers(domain=OTHER),
        oauth.Credential(domain=OTHER),
    )
    change = entries.WriteEntry(entry_id=ENTRY_ID, changes=value({"domain": OTHER}))
    await refused(intruder, "may not write ['domain']", change)


async def test_foreign_devices(intruder):
    theirs = intruder.device_id
    await refused(intruder, "is not free", device(theirs))
    await refused(
        intruder,
        "is not this sandbox's",
        device_change(via_device_id=theirs),
        row_change(device_id=theirs),
    )
    await refused(
        intruder,
        intruder.entry_id,
        device("1" * 32, config_entry_id=intruder.entry_id),
        device_change(config_entry_id=intruder.entry_id),
    )
    # These may name a device that the user has just removed, so they only do nothing.
    await intruder.send(
        device_change(theirs, name="Mine"), devices.WriteDevice(device_id=theirs)
    )
    await intruder.send(device("2" * 32, identifiers={(OTHER, OTHER)}, name="Mine"))


async def test_foreign_rows(intruder):
    key = ("sensor", OTHER, OTHER)
    await refused(
        intruder,
        "bystander is not in this sandbox",
        row_change(key, name="Mine"),
        rows.WriteRow(key=value(key)),
        row(platform=OTHER),
    )
    await refused(intruder, "may not have entities of domain", row(domain="person"))
    await refused(
        intruder, "already registered", row_change(entity_id="sensor.bystander")
    )
    await refused(
        intruder, intruder.entry_id, row_change(config_entry_id=intruder.entry_id)
    )
    await refused(intruder, "may not write ['platform']", row_change(platform=OTHER))


async def test_foreign_entities(intruder):
    await refused(intruder, "not in this sandbox", entity(9, integration=OTHER))
    await refused(intruder, intruder.entry_id, entity(9, entry_id=intruder.entry_id))
    await refused(intruder, "refused the entity's", entity(9, unique_id=OTHER))
    await refused(intruder, "no base class", entity(9, base="DOMAIN"))
    await refused(
        intruder,
        "is not this sandbox's",
        *(
            SetState(entity_id=each, state="mine")
            for each in (
                "sensor.bystander",
                "light.bystander",
                "LIGHT.bystander",
                "zone.new",
            )
        ),
        SetState(entity_id="light.bystander"),
    )
    await refused(
        intruder,
        "A line has a handle, a state",
        b"[1]",
        value([[1], "on", "", False, {}, {}]),
        value([1, 7, "", False, {}, {}]),
        value([1, "on", None, False, {}, {}]),
        value([1, "on", "", "yes", {}, {}]),
    )
    await refused(
        intruder,
        "keys that were sent before",
        value([1, "on", "", False, {"new": 1}, {}]),
        value([1, "on", "", False, {}, ["new"]]),
    )
    namesake = entity(9, "light", "LightEntity")
    namesake.object_id = OTHER
    [added] = await intruder.send(namesake)
    assert entities.EntityAdded.FromString(added).entity_id == "light.bystander_2"


async def test_foreign_actions(intruder):
    names = [
        "bystander.ask",
        "homeassistant.new",
        "notify.mobile_app_a",
        "intruder.a\nb",
    ]
    await intruder.send(
        *(action(*reversed(each.split("."))) for each in names),
        services.RemoveService(domain=OTHER, service="ask"),
    )
    assert {
        f"registering the action {each}".replace("\n", r"\n") for each in names
    } <= set(await intruder.gaps())


async def test_foreign_calls(intruder):
    calls = [
        ("light.turn_off", {"entity_id": "light.bystander"}),
        ("light.turn_off", {"entity_id": "all"}),
        ("homeassistant.toggle", {"device_id": intruder.device_id}),
        ("homeassistant.stop", {}),
        ("bystander.ask", {"what": "look"}),
        ("sandbox.grant", {"integration": "intruder", "control": "*"}),
        ("persistent_notification.dismiss_all", {}),
    ]
    errors = await intruder.send(
        *(
            CallAction(
                domain=action.partition(".")[0],
                service=action.partition(".")[2],
                data=value(data),
                blocking=blocking,
            )
            for action, data in calls
            for blocking in (True, False)
        )
    )
    assert len(errors) == 2 * len(calls)
    assert all("intruder is not allowed to call" in each for each in errors), errors
    [described] = await intruder.send(DescribeActions())
    assert b'"turn_off"' in Value.FromString(described).value
    assert b'"bystander"' not in Value.FromString(described).value


async def test_foreign_events(intruder):
    await refused(
        intruder,
        "is not this sandbox's",
        *(
            FireEvent(event_type=each, data=FORGED)
            for each in ("homeassistant_stop", "call_service", "bystander_event", "*")
        ),
    )
    await intruder.send(
        FireEvent(integration="intruder", event_type="bystander_event", data=FORGED),
        FireEvent(event_type="intruder_event", data=FORGED),
    )
    assert await intruder.ask("forged_events") == ["intruder_event"]


async def test_foreign_stores(intruder):
    stores = intruder.home.config_dir / ".storage"
    kinds = (
        storage.LoadStore,
        storage.SaveStore,
        storage.RemoveStore,
        storage.SetStoreAside,
    )
    (stores / "sandbox/intruder").mkdir(parents=True, exist_ok=True)
    (stores / "sandbox/intruder/file").symlink_to(stores / OTHER)
    (stores / "sandbox/intruder/folder").symlink_to(stores)
    for key in (
        "../../bystander",
        str(stores / OTHER),
        "x" * 201,
        "a\0",
        "file",
        "folder/bystander",
    ):
        await refused(intruder, "is no store key", *(kind(key=key) for kind in kinds))
    assert await intruder.send(storage.LoadStore(key=OTHER)) == [b""]


async def test_config_files(intruder):
    home = intruder.home
    (home.config_dir / "secrets.yaml").write_text("key: value")
    (home.config_dir / "zebra.txt").write_text("offered")
    (home.config_dir / "sandbox/intruder/.storage/auth").symlink_to(
        home.config_dir / ".storage/auth"
    )
    wanted = ("**", "secrets.yaml", ".storage/auth", "../home/zebra.txt", "zebra.txt")
    asks = [Ask(integration=OWN, kind="files", value=each) for each in wanted]
    asks.insert(0, Ask(integration=OWN, kind="files", value="a\0/" + "b" * 250))
    assert not await intruder.refusal(*asks)
    await refused(
        intruder,
        "is not in this sandbox",
        Ask(integration=OTHER, kind="files", value="zebra.txt"),
        Reach(integration=OTHER, key="lovelace"),
    )

    async def offered():
        listed = await home.ws("sandbox/grants", integration=OWN)
        return listed["integrations"][OWN]["asks"].get("files")

    assert await eventually(offered) == ["zebra.txt"]
    assert not (home.config_dir / "sandbox/intruder/zebra.txt").exists()
    await home.ws("sandbox/grant", integration=OWN, files=["**", ".storage/*"])
    assert await intruder.send(storage.LoadStore(key="auth")) == [b""]
    assert not (home.config_dir / "sandbox/intruder/secrets.yaml").exists()
    assert (home.config_dir / "sandbox/intruder/zebra.txt").exists()
    await home.ws("sandbox/revoke", integration=OWN, files=["**", ".storage/*"])
    assert not (home.config_dir / "sandbox/intruder/zebra.txt").exists()


async def test_foreign_web_names(intruder):
    urls = [
        "/api/bystander",
        "/api/sandbox/link/0123",
        "/api/sandbox/link/{a}",
        "/api/states/{a}",
        "/api/{a}",
        "/{a:.*}",
        "/auth/token",
        "/local/a.js",
    ]
    await intruder.send(
        *map(route, urls),
        commands.AddCommand(integration=OWN, type=OTHER),
        commands.AddCommand(integration=OWN, type="get_states"),
        webhooks.AddWebhook(
            integration=OWN, webhook_id=OTHER, name="mine", methods=["POST"]
        ),
        webhooks.RemoveWebhook(webhook_id=OTHER),
        AddIntent(integration=OWN, intent_type=OTHER),
        RemoveIntent(intent_type=OTHER),
    )
    assert set(await intruder.gaps()) >= {
        *(f"taken URL {each}" for each in urls),
        "taken WebSocket command bystander",
        "taken WebSocket command get_states",
        "taken webhook mine",
        "handling the intent bystander",
    }


async def test_foreign_notices(intruder):
    await refused(
        intruder,
        "is someone else's",
        issue(OTHER, OTHER),
        issue(OTHER, "homeassistant"),
        issues.Issue(domain=OTHER, issue_id=OTHER),
        Notification(notification_id=OTHER, message="Mine"),
        Notification(notification_id=OTHER),
    )
    await refused(
        intruder,
        "not in this sandbox",
        flow(OTHER, flows.FLOW_KIND_REPAIR, issue_id=OTHER),
    )
    await refused(intruder, "is not a link", issue(learn_more_url="javascript:a"))
    await intruder.send(issue("new", OTHER), issue("a_intruder", "homeassistant", True))
    assert set(await intruder.gaps()) >= {
        "repair issue bystander.new",
        "ignoring the repair issue homeassistant.a_intruder",
    }


async def test_contexts(intruder):
    home = intruder.home
    await home.request("POST", "/api/states/sensor.by_user", {"state": "on"})
    theirs = (await home.state("sensor.by_user"))["context"]
    assert theirs["user_id"] == home.user_id

    await intruder.send(
        SetState(entity_id="intruder.own", state="on", context_id=theirs["id"])
    )

    context = (await home.state("intruder.own"))["context"]
    assert context["id"] != theirs["id"]
    assert context["user_id"] is context["parent_id"] is None


async def test_dependencies(intruder):
    """Its manifest asks for `shell_command` and `python_script` too."""
    await refused(
        intruder,
        "may not have entities of domain",
        entities.OpenPlatform(integration=OWN, domain="shell_command"),
    )
    components = (await intruder.home.ws("get_config"))["components"]
    assert not {"shell_command", "python_script"}.intersection(components)

    # Home Assistant would take a full path for the name of a built-in integration.
    planted = intruder.home.config_dir / "sandbox/intruder/planted"
    planted.mkdir()
    (planted / "manifest.json").write_text(
        '{"domain": "planted", "name": "Planted", "requirements": ["own"]}'
    )
    await refused(
        intruder,
        "is no integration",
        Install(domain=str(planted), requirements=["own"]),
    )


async def test_what_main_could_not_load_or_list(intruder):
    await refused(
        intruder,
        "The value of",
        device_change(identifiers={(OWN, ("a", "b"))}),
        device_change(name=["a"]),
        row_change(aliases=[1]),
        row_change(options={"sensor": 1}),
        row_change(supported_features="a"),
        flow(note=b"bytes"),
    )
    await refused(
        intruder,
        "discovery key",
        flow(discovery_key=DiscoveryKey(domain="dhcp", key={"a": 1}, version=1)),
    )
    assert "must be text" in await intruder.refusal(step(step_id=b"bytes"), flow())

    shown = {
        "unique_id": "shown",
        "note": b"bytes",
        "configuration_url": "javascript:a",
    }
    await intruder.send(step(shown), flow())
    listed = await intruder.home.ws("config_entries/flow/progress")
    assert listed[-1]["context"] == {
        "source": "integration_discovery",
        "unique_id": "shown",
    }

    not_ready = Error(
        classes=["homeassistant.exceptions:ConfigEntryError"],
        message="Broken",
        fields=value(
            {
                "translation_domain": OWN,
                "translation_key": "a",
                "translation_placeholders": {"a": b"b"},
            }
        ),
    )
    await intruder.send(
        Answer(entries.RunEntry, not_ready),
        entry("broken"),
        Answer(entries.RunEntry, Value(value=b"true")),
    )
    [broken] = (
        each
        for each in await intruder.home.ws("config_entries/get")
        if each["entry_id"] == "broken"
    )
    assert broken["error_reason_translation_placeholders"] == {"a": "b'b'"}


async def test_sizes(intruder):
    large = "x" * 4 * 1024 * 1024
    await refused(
        intruder,
        "4194304 bytes",
        device_change(name=large),
        row_change(name=large),
        action(description=value({"name": large})),
        flow(note=large),
        frontend.Addition(
            integration=OWN, kind=frontend.Addition.KIND_MODULE, name=large
        ),
    )
    # Options are merged, so small writes must not add up either.
    halves = (row_change(options={name: {"a": large[:2_400_000]}}) for name in "ab")
    assert "4194304 bytes" in await intruder.refusal(*halves)
    await refused(intruder, "names of 255", device("3" * 32, "x" * 256))
    await intruder.send(
        commands.AddCommand(integration=OWN, type=f"intruder/{large}"),
        webhooks.AddWebhook(
            integration=OWN, webhook_id=large, name="large", methods=["POST"]
        ),
    )
    gaps = await intruder.gaps()
    assert "webhook large" in gaps
    assert any(each.startswith("WebSocket command intruder/x") for each in gaps)


async def test_counts(intruder):
    """The quotas of the next process are small."""
    home = intruder.home
    await intruder.ask(
        "limit",
        MAX_ACTIONS=5,
        MAX_DEVICES=5,
        MAX_FLOWS=5,
        MAX_ROWS=5,
        MAX_ENTRIES=5,
        MAX_AREAS=5,
    )
    await intruder.crash()
    await intruder.send(*world())
    ten = [f"{number:x}" * 32 for number in range(6, 16)]

    # What is removed makes room, and is not remembered without bound.
    assert not await intruder.refusal(
        *(
            each
            for id_ in ten
            for each in (device(id_), devices.WriteDevice(device_id=id_))
        ),
        *(each for id_ in ten for each in (row(id_), rows.WriteRow(key=row(id_).key))),
    )
    assert await intruder.ask("removed") == [3, 4]

    for reason, messages in {
        "until the home has 5": [device(DEVICE_ID, id_) for id_ in ten],
        "may have 5 devices": map(device, ten),
        "may have 5 registry entries": map(row, ten),
        "may have 5 actions": map(action, ten),
        "may have 5 flows": [flow()] * 10,
        "has 5 entries": map(entry, ten),
    }.items():
        assert reason in await intruder.refusal(*messages)
    listed = await home.ws("config_entries/flow/progress")
    await intruder.send(*(flows.EndFlow(flow_id=each["flow_id"]) for each in listed))
    assert "has 5 entries" in await intruder.refusal(last_step(), flow())

    assert len(await home.ws("config_entries/get", domain=OWN)) == 5
    assert len(await home.ws("config/area_registry/list")) == 5
    assert len((await home.ws("get_services"))[OWN]) == 5
    listed = await home.ws("config/entity_registry/list")
    assert sum(each["platform"] == OWN for each in listed) == 5
    assert await intruder.ask("removed") == [0, 0]


async def stream_source(intruder):
    await intruder.send(
        entities.WriteState(handle=4, state="idle"),
        Answer(entities.CallEntity, Payload(data=value(SOURCE))),
    )
    return await intruder.ask("stream_source", entity_id="camera.own_4")


async def test_a_stream_on_this_machine(intruder):
    assert await stream_source(intruder) is None
    assert "stream source on this machine, without permission" in await intruder.gaps()
    await intruder.home.ws("sandbox/grant", integration=OWN, connect="127.0.0.1:1")
    assert await stream_source(intruder) == SOURCE


async def test_without_network(intruder):
    await intruder.home.ws("sandbox/grant", integration=OWN, connect="127.0.0.1:1")
    assert await stream_source(intruder) == SOURCE
    path = intruder.home.config_dir / "configuration.yaml"
    offline = "sandbox: {groups: {intruder: {network: false}}}"
    path.write_text(path.read_text().replace("sandbox:", offline))
    await intruder.assert_restart_works()

    await intruder.send(*world())
    assert await stream_source(intruder) is None
    assert "stream source without network" in await intruder.gaps()
    await refused(
        intruder,
        "A sandbox without network may not",
        cloud.CreateCloudhook(integration=OWN, webhook_id="own"),
        oauth.UseImplementation(domain=OWN, auth_domain="cloud", refresh=b"{}"),
        ssdp.LookUp(st="own"),
        ssdp.Subscribe(number=1),
    )
