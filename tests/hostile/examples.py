"""A well-formed example of each message that goes up, to make bad ones from."""

from datetime import UTC, datetime

from homeassistant.data_entry_flow import FlowResultType
from homeassistant.helpers.discovery_flow import DiscoveryKey

from sandbox_protocol.fingerprints import FINGERPRINT_BYTES
from sandbox_protocol.messages import channel_pb2 as channel, streams_pb2 as streams
from sandbox_protocol.messages.actions import (
    action_list_pb2 as action_list,
    control_pb2 as control,
    intents_pb2 as intents,
    services_pb2 as services,
)
from sandbox_protocol.messages.assist import (
    chat_logs_pb2 as chat_logs,
    conversations_pb2 as conversations,
    tool_offers_pb2 as tool_offers,
    tools_pb2 as tools,
)
from sandbox_protocol.messages.automation import (
    conditions_pb2 as conditions,
    sentences_pb2 as sentences,
    triggers_pb2 as triggers,
)
from sandbox_protocol.messages.backup import backups_pb2 as backups
from sandbox_protocol.messages.bluetooth import (
    advertisements_pb2 as advertisements,
    gatt_pb2 as gatt,
    proxies_pb2 as proxies,
    readings_pb2 as readings,
)
from sandbox_protocol.messages.configuration import (
    configuration_pb2 as configuration,
    dashboards_pb2 as dashboards,
)
from sandbox_protocol.messages.connectivity import (
    mdns_pb2 as mdns,
    modbus_pb2 as modbus,
    mqtt_pb2 as mqtt,
    other_signals_pb2 as other_signals,
    signals_pb2 as signals,
    ssdp_pb2 as ssdp,
    tags_pb2 as tags,
    thread_pb2 as thread,
    usb_pb2 as usb,
)
from sandbox_protocol.messages.entities import (
    entities_pb2 as entities,
    forecasts_pb2 as forecasts,
    states_pb2 as states,
    timers_pb2 as timers,
)
from sandbox_protocol.messages.flows import (
    flows_pb2 as flows,
    oauth_pb2 as oauth,
    referrals_pb2 as referrals,
    uploads_pb2 as uploads,
)
from sandbox_protocol.messages.lifecycle import (
    capabilities_pb2 as capabilities,
    entries_pb2 as entries,
    external_pb2 as external,
    grants_pb2 as grants,
    payloads_pb2 as payloads,
    requirements_pb2 as requirements,
)
from sandbox_protocol.messages.media import (
    cameras_pb2 as cameras,
    media_pb2 as media,
    other_cameras_pb2 as other_cameras,
    webrtc_pb2 as webrtc,
)
from sandbox_protocol.messages.registries import (
    devices_pb2 as devices,
    rows_pb2 as rows,
)
from sandbox_protocol.messages.reporting import (
    gaps_pb2 as gaps,
    issues_pb2 as issues,
    logbook_pb2 as logbook,
    logs_pb2 as logs,
    notifications_pb2 as notifications,
    refusals_pb2 as refusals,
)
from sandbox_protocol.messages.shared_home import (
    accounts_pb2 as accounts,
    components_pb2 as components,
    events_pb2 as events,
    history_pb2 as history,
    others_pb2 as others,
    significant_change_pb2 as significant_change,
    statistics_pb2 as statistics,
)
from sandbox_protocol.messages.storage import (
    delayed_saves_pb2 as delayed_saves,
    files_pb2 as files,
    restore_pb2 as restore,
    storage_pb2 as storage,
)
from sandbox_protocol.messages.voice import (
    engines_pb2 as engines,
    pipeline_runs_pb2 as pipeline_runs,
    pipelines_pb2 as pipelines,
    speech_pb2 as speech,
    traits_pb2 as traits,
    voice_timers_pb2 as voice_timers,
)
from sandbox_protocol.messages.web import (
    cloud_pb2 as cloud,
    commands_pb2 as commands,
    frontend_pb2 as frontend,
    http_pb2 as http,
    resources_pb2 as resources,
    webhooks_pb2 as webhooks,
)
from sandbox_protocol.tables.fields import DEVICE, ROW

from .child import VALUES, Answer

OWN = "intruder"
ENTRY_ID = "own"
DEVICE_ID = "0" * 32
value = VALUES.encode


def entry(entry_id=ENTRY_ID, **fields):
    given = {
        "data": {"host": "hub"},
        "domain": OWN,
        "minor_version": 1,
        "options": {},
        "source": "user",
        "subentries": [
            {
                "data": {},
                "subentry_id": "part",
                "subentry_type": "part",
                "title": "Part",
                "unique_id": None,
            }
        ],
        "title": "Own",
        "unique_id": None,
        "version": 1,
    }
    return entries.AddEntry(entry_id=entry_id, fields=value(given | fields))


def device(device_id=DEVICE_ID, area="", **fields):
    given = dict.fromkeys(set(DEVICE) - {"parent_device_id"}) | {
        "config_entry_id": ENTRY_ID,
        "connections": set(),
        "identifiers": {(OWN, device_id)},
        "labels": set(),
        "name": "Own",
    }
    changes = value(dict(sorted((given | fields).items())))
    return devices.WriteDevice(
        device_id=device_id, changes=changes, is_new=True, area_name=area
    )


def device_change(device_id=DEVICE_ID, **fields):
    return devices.WriteDevice(device_id=device_id, changes=value(fields))


def row(unique_id="own", domain="sensor", platform=OWN, **fields):
    given = dict.fromkeys(ROW) | {
        "aliases": [],
        "categories": {},
        "config_entry_id": ENTRY_ID,
        "entity_id": f"{domain}.new",
        "has_entity_name": False,
        "labels": set(),
        "options": {},
        "suggested_object_id": unique_id,
        "supported_features": 0,
        "unique_id": unique_id,
    }
    key = value((domain, platform, unique_id))
    return rows.WriteRow(key=key, changes=value(given | fields), is_new=True)


def row_change(key=("sensor", OWN, "own"), **fields):
    return rows.WriteRow(key=value(key), changes=value(fields))


def entity(handle, domain="sensor", base="SensorEntity", unique_id=None, **platform):
    return entities.AddEntity(
        handle=handle,
        platform={"integration": OWN, "domain": domain, "entry_id": ENTRY_ID}
        | platform,
        base=base,
        unique_id=value(unique_id),
        object_id=f"own_{handle}",
        properties=value({"is_on": True, "supported_features": 2}),
    )


def action(name="own", domain=OWN, **fields):
    return services.RegisterService(
        integration=OWN, domain=domain, service=name, supports_response="none", **fields
    )


def issue(issue_id="own", domain=OWN, ignore=None, **fields):
    given = {
        "breaks_in_ha_version": None,
        "config_entry_id": None,
        "config_subentry_id": None,
        "data": {"a": 1},
        "is_fixable": False,
        "is_persistent": True,
        "issue_domain": OWN,
        "learn_more_url": None,
        "severity": "error",
        "translation_key": "own",
        "translation_placeholders": {"a": "b"},
    }
    return issues.Issue(
        domain=domain, issue_id=issue_id, fields=value(given | fields), ignore=ignore
    )


def route(url="/api/intruder/{name}"):
    return http.Route(integration=OWN, url=url, methods=["GET"])


def flow(handler=OWN, kind=flows.FLOW_KIND_CONFIG, **context):
    context = value({"source": "integration_discovery"} | context)
    return flows.StartFlow(kind=kind, handler=value(handler), context=context)


def step(context=None, **result):
    """Return the child's answer to every step of a flow: a form, unless changed."""
    given = {"type": FlowResultType.FORM, "step_id": "user", "errors": None}
    message = flows.StepResult(
        result=value(given | result), form=b"[]", context=value(context)
    )
    return Answer(flows.RunStep, message)


def last_step(**fields):
    given = {
        "data": {"a": 1},
        "minor_version": 1,
        "options": {},
        "subentries": (),
        "title": "New",
        "version": 1,
    }
    return step(
        {"unique_id": "new"}, type=FlowResultType.CREATE_ENTRY, **given | fields
    )


def world():
    """Return what gives the child one of each thing that other messages name."""
    return [
        Answer(entries.RunEntry, channel.Value(value=b"true")),
        Answer(flows.EntryCreated, channel.Value(value=b"{}")),
        Answer(entities.CallEntity, payloads.Payload()),
        Answer(entities.RunAction, payloads.Payload(data=value([]))),
        entry(),
        device(),
        row(device_id=DEVICE_ID),
        entity(1, unique_id="own"),
        entity(2, "weather", "WeatherEntity"),
        entity(3, "timer_list", "TimerListEntity"),
        entity(90, "infrared", "InfraredReceiverEntity"),
        entity(4, "camera", "Camera"),
        entity(21, "tts", "TextToSpeechEntity"),
        entity(22, "assist_satellite", "AssistSatelliteEntity"),
        action(),
        issue(is_fixable=True),
        step(),
        flow(),
    ]


def lines():
    """Return a state that goes whole, and lines that build on it."""
    data = value({"level": 1, "list": [1, {"a": 2.5}]})
    return entities.WriteState(handle=1, attributes=data, properties=data), [
        value([1, "on", "own", False, {"level": 2}, {}]),
        value([1, None, "", False, {}, {"list": [(1, 2)]}]),
        value([4, "idle", "own", True, {}, {}]),
    ]


def examples(flow_id):
    """Return the messages, given one of the child's flows."""
    data = value({"forged": True, "list": [1, {"a": 2.5}]})
    context = {
        "unique_id": "own",
        "title_placeholders": {"name": "Own"},
        "configuration_url": "/own",
    }
    metadata = {
        "has_sum": True,
        "mean_type": 0,
        "name": None,
        "source": OWN,
        "statistic_id": "intruder:own",
        "unit_class": None,
        "unit_of_measurement": None,
    }
    hour = {"start": datetime(2026, 1, 1, tzinfo=UTC), "sum": 1.0}
    fingerprint = bytes(FINGERPRINT_BYTES)
    return [
        cameras.StartMjpeg(sink=1, status=200, content_type="image/jpeg"),
        other_cameras.GetPicture(integration=OWN, entity_id="camera.own", sink=1),
        other_cameras.GetSource(integration=OWN, entity_id="camera.own"),
        other_signals.Send(
            integration=OWN,
            entity_id="infrared.own",
            signal=signals.Signal(timings=[900, -450], frequency=38_000),
        ),
        other_signals.Tune(integration=OWN, entity_id="infrared.own", is_on=True),
        signals.Received(handle=90, signal=signals.Signal(timings=[900, -450])),
        webrtc.IceServers(
            integration=OWN, servers=[webrtc.IceServer(urls=["stun:own"])]
        ),
        webrtc.ProviderSignal(provider=1, session_id="own", message=data),
        webrtc.SetProvider(integration=OWN, provider=1),
        cameras.StopStream(handle=4),
        cameras.UpdateStreamSource(handle=4, source="file:own"),
        cameras.WebRtcSignal(handle=4, session_id="own", message=data),
        cloud.CreateCloudhook(integration=OWN, webhook_id="own"),
        cloud.DeleteCloudhook(integration=OWN, webhook_id="own"),
        commands.AddCommand(integration=OWN, type="intruder/own"),
        commands.Reply(connection=1, json=b'{"id":1,"type":"result"}'),
        commands.Subscription(connection=1, id=1, active=True),
        conditions.Verdict(handle=1, failure={"type": "own", "message": "own"}),
        device(
            "1" * 32,
            "Own",
            via_device_id=DEVICE_ID,
            connections={("mac", "02:00:00:00:00:01")},
        ),
        device_change(
            name="New",
            identifiers={(OWN, "new")},
            labels=set(),
            name_by_user="New",
            disabled_by=None,
        ),
        devices.WriteDevice(device_id="1" * 32),
        entity(5, "light", "LightEntity"),
        entities.ClientSeen(ip_address="192.0.2.1", mac_address="02:00:00:00:00:01"),
        entities.OpenPlatform(integration=OWN, domain="sensor", entry_id=ENTRY_ID),
        entities.RemoveEntity(handle=5, force=True),
        entities.Splice(handle=1, items=b"%b\n%b" % (data, data), is_last=True),
        entities.WriteState(
            handle=1, state="on", attributes=data, properties=data, context_id="own"
        ),
        entry("other"),
        entries.ManageEntry(entry_id="other", action=entries.ManageEntry.ACTION_REMOVE),
        entries.StartReauth(entry_id=ENTRY_ID, context=value(context), data=data),
        entries.WriteEntry(
            entry_id=ENTRY_ID,
            changes=value(
                {
                    "data": {"a": 1},
                    "options": {},
                    "title": "New",
                    "unique_id": "a",
                    "version": 1,
                }
            ),
        ),
        action_list.DescribeActions(),
        control.CallAction(
            integration=OWN,
            domain="light",
            service="turn_on",
            data=value({"entity_id": ["light.own"], "area_id": "own", "effect": "a"}),
            context={"id": "own", "parent_id": "parent"},
        ),
        events.FireEvent(event_type="intruder_own", data=data, context_id="own"),
        events.Listen(event_type="intruder_own", integration=OWN),
        flow(
            discovery_key=DiscoveryKey(domain="dhcp", key="own", version=1), **context
        ),
        flow(ENTRY_ID, flows.FLOW_KIND_OPTIONS),
        flow(OWN, flows.FLOW_KIND_REPAIR, issue_id="own"),
        flows.ContinueFlow(flow_id=flow_id, user_input=data),
        flows.EndFlow(flow_id=flow_id),
        referrals.ReferDevice(
            integration=OWN, handler="zwave_js", data=data, discovery_key=value(None)
        ),
        flows.FlowChanged(flow_id=flow_id, context=value(context), progress=0.5),
        forecasts.Forecast(handle=2, forecast_type="daily", forecast=data),
        frontend.Addition(integration=OWN, name=OWN, json=b'{"component_name":"own"}'),
        capabilities.Missed(integration=OWN, capability="history"),
        gaps.Gap(integration=OWN, kind="own", name="own"),
        gaps.Reach(integration=OWN, module="sensor", key="lovelace"),
        accounts.GetUsers(integration=OWN, user_id="own"),
        accounts.AddToken(integration=OWN, user_id="own", access_seconds=60),
        accounts.RemoveAccount(user_id="own"),
        accounts.RemoveToken(id="own"),
        accounts.WriteAccount(integration=OWN, name="own", group_ids=["system-users"]),
        dashboards.ReadDashboard(key="own"),
        mdns.FollowCache(),
        thread.GetDataset(integration=OWN, dataset_id="own"),
        components.AwaitComponents(domains=["own"]),
        files.LacksPath(integration=OWN, path="own.yaml"),
        grants.Ask(integration=OWN, kind="read", value="sensor.own"),
        refusals.Unsent(integration=OWN, what="own", reason="own"),
        others.HideEntity(integration=OWN, entity_id="sensor.own", hidden=True),
        route(),
        history.QueryHistory(
            integration=OWN,
            function="get_last_state_changes",
            arguments=value({"entity_id": "sensor.own", "number_of_states": 1}),
        ),
        streams.Read(source=1),
        intents.AddIntent(
            integration=OWN,
            intent_type="Own",
            platforms=value({"light"}),
            slots=[{"name": "own", "choices": ["a"]}],
        ),
        intents.RemoveIntent(intent_type="Own"),
        resources.LoadResources(),
        resources.WriteResource(
            integration=OWN,
            item=resources.Resource(id="own", url=f"/{OWN}/card.js", type="module"),
        ),
        chat_logs.Delta(turn=1, piece={"role": "assistant", "content": "Hi"}),
        chat_logs.EditLog(turn=1, start=0, replaced=1, content=[{"role": "system"}]),
        conversations.SetAgent(entry_id=ENTRY_ID, languages=value(["en"])),
        tool_offers.OfferApi(integration=OWN, api={"id": OWN, "name": "Own"}),
        tool_offers.WithdrawApi(api_id=OWN),
        tools.CallTool(turn=1, api_id="assist", call={"name": "a", "arguments": data}),
        tools.GetTools(turn=1, api_id="assist"),
        tools.ListApis(),
        tools.UseIntent(turn=1, intent_type="HassTurnOn", slots=data),
        sentences.SetTrigger(
            trigger=sentences.Trigger(integration=OWN, sentences=["hello {name}"])
        ),
        issue(config_entry_id=ENTRY_ID, learn_more_url="/own", ignore=False),
        issue("yaml_intruder", "homeassistant"),
        issues.Issue(domain=OWN, issue_id="own"),
        logbook.Description(
            event={"domain": OWN, "event_type": "intruder_own", "data": data},
            entry=value({"name": "Own", "entity_id": "sensor.own"}),
        ),
        logs.LogRecord(
            logger="own", level=30, message="own", traceback="own", path="own"
        ),
        logs.LogsLeftOut(count=1),
        media.ListSources(integration=OWN),
        media.UseMedia(integration=OWN, use=1, media_id="media-source://intruder/own"),
        backups.Agents(integration=OWN, names={f"{OWN}.own": "Own"}),
        backups.OpenUpload(upload=1),
        backups.RenameAgent(integration=OWN, old_id=f"{OWN}.a", new_id=f"{OWN}.b"),
        backups.UploadProgress(upload=1, bytes_uploaded=5),
        modbus.Hold(
            hold=1,
            integration=OWN,
            entry_id=ENTRY_ID,
            unit_id=1,
            tcp=modbus.Socket(host="localhost", port=502),
        ),
        modbus.SetTiming(hold=1, method="require_timeout", seconds=20),
        modbus.Request(hold=1, method="read_coils", args=b"[0,1]", kwargs=b"{}"),
        modbus.Release(hold=1),
        mqtt.Publish(integration=OWN, topic="own/set", payload=b"on", qos=1),
        mqtt.Subscribe(integration=OWN, number=1, topic="own/#", qos=1),
        mqtt.Unsubscribe(number=1),
        notifications.Notification(
            notification_id="own", message="own", title="own", integration=OWN
        ),
        oauth.Credential(
            domain=OWN, auth_domain=OWN, client_id="own", client_secret="own"
        ),
        oauth.GetOffers(domain=OWN),
        oauth.UseImplementation(domain=OWN, auth_domain="cloud", refresh=data),
        streams.Write(sink=1, data=b"own"),
        requirements.Install(domain=OWN, requirements=["own"]),
        restore.Checkpoint(
            handle=1,
            stored_state=b'{"state":{"entity_id":"sensor.own"},"last_seen":"2026"}',
        ),
        row(
            "other",
            original_name="Other",
            device_id=DEVICE_ID,
            capabilities={"a": [1]},
            options={"sensor": {"a": 1}},
        ),
        row_change(
            aliases=["a"],
            categories={"a": "b"},
            device_id=DEVICE_ID,
            entity_id="sensor.own",
            name="New",
            options={"sensor": {"a": 1}},
        ),
        rows.WriteRow(key=value(("sensor", OWN, "other"))),
        action(description_placeholders=value({"a": "b"})),
        action(
            description=value(
                {"name": "Own", "fields": {"a": {}}, "target": {"entity": {}}}
            )
        ),
        services.RemoveService(domain=OWN, service="own"),
        configuration.ReadSection(integrations=[OWN], afresh=True),
        configuration.RejectSection(integration=OWN),
        configuration.SetupFailed(integration=OWN, platform="sensor"),
        significant_change.Insignificant(
            domain=OWN, new=fingerprint, old=[fingerprint]
        ),
        ssdp.LookUp(udn="own", st="own"),
        ssdp.Subscribe(number=1, match=data),
        ssdp.Unsubscribe(number=1),
        states.SetState(entity_id="intruder.own", state="on", attributes=data),
        statistics.AwaitRecorder(),
        statistics.ChangeStatistics(
            integration=OWN,
            arguments=value(
                {"metadata": metadata, "rows": [hour], "short_term": False}
            ),
            wait=True,
        ),
        statistics.EquivalentUnits(domain=OWN, units=value({"sensor.own": {"a": "b"}})),
        statistics.QueryStatistics(
            integration=OWN,
            function="get_metadata",
            arguments=value({"statistic_ids": {"intruder:own"}}),
        ),
        external.Leaving(),
        delayed_saves.HoldStore(key="own", content=b"{}"),
        storage.LoadStore(key="own"),
        storage.RemoveStore(key="own"),
        storage.SaveStore(key="own", content=b"{}"),
        storage.SetStoreAside(key="own"),
        *voice(),
        timers.TimerChanged(handle=3, event=data),
        triggers.NotTriggered(handle=1, reason="own", data=data),
        triggers.Triggered(handle=1, trigger=data, context_id="own"),
        uploads.UploadUsed(file_id="own"),
        tags.ScanTag(integration=OWN, tag_id="04-A1", device_id=DEVICE_ID),
        usb.ListPorts(),
        advertisements.Listen(integration=OWN),
        advertisements.Wish(number=1, address="AA:00:00:00:00:01", scan_interval=60),
        advertisements.EndWish(number=1),
        advertisements.Amend(address="AA:00:00:00:00:01", interval=60),
        advertisements.ScanActively(duration=5),
        gatt.Connect(number=1, address="AA:00:00:00:00:01", integration=OWN),
        gatt.Operate(number=1, handle=2, data=b"on", option=True),
        gatt.Notification(number=1, handle=2, data=b"on"),
        gatt.Disconnected(number=1),
        gatt.Abandon(number=1),
        gatt.Reset(address="AA:00:00:00:00:01"),
        proxies.AddProxy(
            integration=OWN,
            source="AB:01",
            adapter="attic",
            entry_id=ENTRY_ID,
            state=proxies.ProxyState(requested_mode="auto", slots=3, free=3),
        ),
        proxies.ProxyState(source="AB:01", slots=3, allocated=["AA:00:00:00:00:01"]),
        proxies.Heard(
            advertisements=[{"source": "AB:01", "address": "AA", "raw": b"\2\1\6"}]
        ),
        proxies.EndProxy(source="AB:01"),
        proxies.ForgetProxy(source="AB:01"),
        readings.LoadReadings(integration=OWN),
        readings.KeepReadings(entry_id=ENTRY_ID, readings=b'{"sensor": {}}'),
        usb.RequestScan(),
        webhooks.AddWebhook(
            integration=OWN, webhook_id="own", name="Own", methods=["POST"]
        ),
        webhooks.RemoveWebhook(webhook_id="own"),
    ]


def voice():
    token, options = f"{'a' * 22}.wav", value({"preferred_format": "wav"})
    tts = traits.Tts(
        name="Own",
        languages=["en"],
        default_language="en",
        default_options=options,
        voices=[{"languages": ["en"], "voices": [{"id": "own", "name": "Own"}]}],
    )
    satellite = traits.Satellite(pipeline_entity_id="select.own", tts_options=options)
    arguments = value({"start_stage": "stt", "audio_settings": {"auto_gain_dbfs": 1}})
    return [
        engines.OfferProvider(integration=OWN, traits=tts),
        pipeline_runs.Cancel(number=1, message="own"),
        pipeline_runs.Run(integration=OWN, number=1, handle=22, arguments=arguments),
        pipelines.SetDevice(integration=OWN, device_id=DEVICE_ID, unique_id_prefix="a"),
        pipelines.WatchPipelines(),
        speech.CreateResult(
            integration=OWN, token=token, engine="tts.own_21", options=options
        ),
        speech.DeleteResult(token=token),
        speech.ReadSpeech(integration=OWN, media_id="media-source://tts/own?message=a"),
        speech.SetText(token=token, message="own"),
        speech.WatchEngines(),
        traits.Described(handle=21, tts=tts),
        traits.Described(handle=22, satellite=satellite),
        voice_timers.HandleTimers(device_id=DEVICE_ID),
    ]


def exchanges():
    """Return answers to main's calls, each with a message that makes main ask."""
    reload = entries.ManageEntry(
        entry_id=ENTRY_ID, action=entries.ManageEntry.ACTION_RELOAD
    )
    not_ready = channel.Error(
        classes=["homeassistant.exceptions:ConfigEntryNotReady"],
        message="own",
        fields=value(
            {
                "translation_domain": OWN,
                "translation_key": "own",
                "translation_placeholders": {"a": "b"},
                "retry_after": 5,
            }
        ),
    )
    return [
        (step({"unique_id": "own", "title_placeholders": {"a": "b"}}), flow()),
        (step(type=FlowResultType.MENU, menu_options=["a"]), flow()),
        (step(type=FlowResultType.EXTERNAL_STEP, url="/own"), flow()),
        (step(type=FlowResultType.ABORT, reason="own"), flow()),
        (last_step(), flow()),
        (last_step(), flow(ENTRY_ID, flows.FLOW_KIND_OPTIONS)),
        (Answer(entries.RunEntry, channel.Value(value=b"true")), reload),
        (Answer(entries.RunEntry, not_ready), reload),
    ]
