"""Runs on main with one of everything, and tells a test what has become of it."""

import gc
import time
import tracemalloc

from homeassistant.components import persistent_notification, webhook, websocket_api
from homeassistant.const import MATCH_ALL
from homeassistant.core import SupportsResponse, callback
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
    intent,
    issue_registry as ir,
)
from homeassistant.helpers.http import HomeAssistantView
from homeassistant.helpers.json import json_bytes
from homeassistant.helpers.storage import Store

DOMAIN = "bystander"


class View(HomeAssistantView):
    url = "/api/bystander"
    name = DOMAIN

    async def get(self, request):
        return self.json(DOMAIN)


class Handler(intent.IntentHandler):
    intent_type = DOMAIN


@websocket_api.websocket_command({"type": DOMAIN})
@callback
def command(hass, connection, msg):
    connection.send_result(msg["id"], DOMAIN)


def possessions(hass):
    """Return all that is not the intruder's, as text by kind and name."""
    own = {each.entry_id for each in hass.config_entries.async_entries("intruder")}
    kinds = {
        "entry": {
            each.entry_id: (each.as_dict(), each.state)
            for each in hass.config_entries.async_entries(DOMAIN)
        },
        "flow": {
            each["flow_id"]: each
            for each in hass.config_entries.flow.async_progress(True)
            if each["handler"] != "intruder"
        },
        "device": {
            each.id: each.dict_repr
            for each in dr.async_get(hass)._devices.values()
            if each.config_entry_id not in own
        },
        "row": {
            each.entity_id: each.extended_dict
            for each in er.async_get(hass).entities.values()
            if each.platform != "intruder"
            or each.config_entry_id not in {*own, None}
            or (each.device_id and each.device_id == hass.data[DOMAIN])
        },
        "state": {
            each.entity_id: each.as_dict()
            for each in hass.states.async_all()
            if each.object_id == DOMAIN or each.domain in (DOMAIN, "zone", "person")
        },
        "action": {
            f"{domain}.{name}": id(each)
            for domain in (DOMAIN, "homeassistant", "sandbox", "shell_command")
            for name, each in hass.services.async_services_for_domain(domain).items()
        },
        "issue": {
            "/".join(key): each
            for key, each in ir.async_get(hass).issues.items()
            if key[0] not in ("intruder", "sandbox") and each.issue_domain != "intruder"
        },
        "notification": {DOMAIN: hass.data["persistent_notification"].get(DOMAIN)},
        "webhook": {DOMAIN: hass.data["webhook"].get(DOMAIN)},
        "command": {
            name: hass.data["websocket_api"].get(name)
            for name in (DOMAIN, "get_states")
        },
        "intent": {
            DOMAIN: [id(h) for h in intent.async_get(hass) if h.intent_type == DOMAIN]
        },
        "component": dict.fromkeys(
            {"shell_command", "python_script"} & set(hass.config.components)
        ),
    }
    return {
        f"{kind} {name}": repr(value)
        for kind, named in kinds.items()
        for name, value in named.items()
    }


async def async_setup(hass, config):  # noqa: C901
    events = set()

    @callback
    def note(event):
        if "forged" in event.data:
            events.add(event.event_type)

    async def look():
        return possessions(hass)

    async def forged_events():
        return sorted(events)

    async def save():
        registries = (each.async_get(hass) for each in (ar, dr, er, ir))
        for each in (hass.config_entries, *registries):
            json_bytes(each._data_to_save())

    async def handlers():
        manager = hass.data["sandbox.stand_ins"].manager
        channel = manager.async_supervisor("intruder").bridge.channel
        return {"push": [*channel._push_handlers], "call": [*channel._call_handlers]}

    async def limit(**values):
        """Lower limits, in each of the host's modules that has imported them."""
        import sys

        for name, module in list(sys.modules.items()):
            if name.startswith("custom_components.sandbox."):
                vars(module).update(
                    {k: v for k, v in values.items() if k in vars(module)}
                )

    async def removed():
        return [
            len(dr.async_get(hass)._deleted_devices),
            len(er.async_get(hass).deleted_entities),
        ]

    async def stream_source(entity_id):
        from homeassistant.components.camera import async_get_stream_source

        return await async_get_stream_source(hass, entity_id)

    async def usage(trace=False):
        if trace and not tracemalloc.is_tracing():
            tracemalloc.start()
        before = time.process_time()
        gc.collect()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.reset_peak()
        now = tracemalloc.get_traced_memory()[0]
        return {
            "before": before,
            "after": time.process_time(),
            "peak": peak,
            "now": now,
        }

    questions = {
        each.__name__: each
        for each in (
            forged_events,
            handlers,
            limit,
            look,
            removed,
            save,
            stream_source,
            usage,
        )
    }

    async def ask(call):
        return {"answer": await questions[call.data["what"]](**call.data["about"])}

    async def hook(*_):
        pass

    hass.bus.async_listen(MATCH_ALL, note)
    hass.services.async_register(
        DOMAIN, "ask", ask, supports_response=SupportsResponse.ONLY
    )
    hass.http.register_view(View)
    webhook.async_register(hass, DOMAIN, DOMAIN, DOMAIN, hook, local_only=True)
    websocket_api.async_register_command(hass, command)
    intent.async_register(hass, Handler())
    persistent_notification.async_create(hass, DOMAIN, notification_id=DOMAIN)
    for domain in (DOMAIN, "homeassistant"):
        ir.async_create_issue(
            hass,
            domain,
            DOMAIN,
            is_fixable=True,
            severity=ir.IssueSeverity.ERROR,
            translation_key=DOMAIN,
        )
    await Store(hass, 1, DOMAIN).async_save({"token": "secret"})
    return True


async def async_setup_entry(hass, entry):
    device = dr.async_get(hass).async_get_or_create(
        config_entry_id=entry.entry_id, identifiers={(DOMAIN, DOMAIN)}, name="Bystander"
    )
    hass.data[DOMAIN] = device.id
    er.async_get(hass).async_get_or_create(
        "sensor", DOMAIN, DOMAIN, config_entry=entry, suggested_object_id=DOMAIN
    )
    hass.states.async_set("sensor.bystander", "safe")
    hass.states.async_set("light.bystander", "safe")
    return True
