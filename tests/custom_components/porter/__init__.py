"""A door that has every kind of trigger, condition and device action."""

from dataclasses import dataclass, field

from homeassistant.core import State, SupportsResponse, callback
from homeassistant.helpers.trigger import PluggableAction

DOMAIN = "porter"


@dataclass
class Door:
    bolted: bool = False
    knock_actions: list = field(default_factory=list)
    summons: PluggableAction = field(default_factory=PluggableAction)


def door(hass):
    """Like many real ones, this fails until the entry is set up."""
    return hass.config_entries.async_entries(DOMAIN)[0].runtime_data


async def async_setup_entry(hass, entry):
    await hass.config_entries.async_forward_entry_setups(entry, ["switch"])
    entry.runtime_data = Door()
    door(hass).summons.async_register(hass, {"type": "summoned"})
    hass.states.async_set("porter.mood", "calm")

    async def knock(call):
        hass.bus.async_fire("porter_knock", dict(call.data), context=call.context)
        if door(hass).summons:
            await door(hass).summons.async_run(hass, call.context)
        return {"listeners": len(door(hass).knock_actions)}

    @callback
    def bolt(call):
        door(hass).bolted = call.data["bolted"]

    async def forge(call):
        for action in door(hass).knock_actions:
            await action({"trigger": {"to_state": State("zone.home", "9")}})
            await action({"trigger": {"id": "other"}, "secret": "forged"})

    hass.services.async_register(
        DOMAIN, "knock", knock, supports_response=SupportsResponse.OPTIONAL
    )
    hass.services.async_register(DOMAIN, "bolt", bolt)
    hass.services.async_register(DOMAIN, "forge", forge)
    return True
