"""Calls others' actions, and listens to and fires their events, as it is told."""

from homeassistant.core import Context, SupportsResponse, callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import config_validation as cv, service
from homeassistant.helpers.entity_component import async_update_entity
from homeassistant.helpers.script import Script
import voluptuous as vol

DOMAIN = "steward"


class Deeds:
    def __init__(self, hass):
        self.hass = hass
        self.events = []

    async def call(self, call, action, data=None, own_id=None, **options):
        context = Context(id=own_id, parent_id=call.context.id)
        try:
            return await self.hass.services.async_call(
                *action.split("."),
                data,
                context=context if own_id else call.context,
                **{"blocking": True} | options,
            )
        except (HomeAssistantError, vol.Invalid) as err:
            return {"error": type(err).__name__, "message": str(err)}

    async def script(self, call, steps):
        script = Script(self.hass, cv.SCRIPT_SCHEMA(steps), "Steps", DOMAIN)
        return (await script.async_run(context=call.context)).variables.get("answer")

    async def poll(self, call, entity_id):
        await async_update_entity(self.hass, entity_id)

    async def listen(self, call, event_types):
        @callback
        def note(event):
            self.events.append(event.as_dict())

        for each in event_types:
            self.hass.bus.async_listen(each, note)

    async def heard(self, call):
        events, self.events = self.events, []
        return [each for each in events if each["data"].get("domain") != DOMAIN]

    async def fire(self, call, event_type):
        self.hass.bus.async_fire(event_type, {"by": DOMAIN}, context=call.context)

    async def know(self, call, actions):
        services = self.hass.services
        described = await service.async_get_all_descriptions(self.hass)
        return {
            f"{domain}.{name}": [
                name in services.async_services()[domain],
                services.supports_response(domain, name).value,
                sorted(described[domain][name]["fields"]),
            ]
            for domain, name in (each.split(".") for each in actions)
            if services.has_service(domain, name)
        }

    async def targets(self, call):
        return sorted(await service.async_extract_entity_ids(call))

    async def replace(self, call):
        self.hass.services.async_register("light", "turn_on", lambda call: None)


async def async_setup_entry(hass, entry):
    deeds = Deeds(hass)

    async def do(call):
        deed = getattr(deeds, call.data["deed"])
        return {"result": await deed(call, **call.data["with"])}

    hass.services.async_register(
        DOMAIN, "do", do, supports_response=SupportsResponse.OPTIONAL
    )
    await hass.config_entries.async_forward_entry_setups(entry, ["switch"])
    return True
