"""Has emitters that its receivers hear, and uses any emitter or receiver on request.

A copy of this folder works under any other domain.
"""

from dataclasses import asdict

from homeassistant.components import infrared as light, radio_frequency as radio
from homeassistant.core import SupportsResponse, callback
from homeassistant.helpers.discovery import async_load_platform
from infrared_protocols.commands.nec import NECCommand
from rf_protocols.commands.ook import OOKCommand

DOMAIN = __name__.rpartition(".")[2]
SENT = f"{DOMAIN}_sent"


def package_of(entity_id):
    return light if entity_id.startswith("infrared.") else radio


async def async_setup(hass, config):
    async def send(call):
        fields = dict(call.data)
        entity_id = fields.pop("through")
        package = package_of(entity_id)
        command = (NECCommand if package is light else OOKCommand)(**fields)
        await package.async_send_command(hass, entity_id, command, call.context)

    async def listen(call):
        entity_id = call.data["to"]

        @callback
        def heard(signal):
            data = {"by": entity_id, **asdict(signal)}
            hass.bus.async_fire(f"{DOMAIN}_heard", data)

        package_of(entity_id).async_subscribe_receiver(hass, entity_id, heard)

    async def find(call):
        band = call.data["frequency"], radio.ModulationType.OOK
        return {
            "emitters": sorted(light.async_get_emitters(hass)),
            "receivers": sorted(light.async_get_receivers(hass)),
            "transmitters": sorted(radio.async_get_transmitters(hass, *band)),
            "radios": sorted(radio.async_get_receivers(hass, *band)),
        }

    hass.services.async_register(DOMAIN, "send", send)
    hass.services.async_register(DOMAIN, "listen", listen)
    hass.services.async_register(DOMAIN, "find", find, None, SupportsResponse.ONLY)
    for each in ("infrared", "radio_frequency"):
        await async_load_platform(hass, each, DOMAIN, {}, config)
    return True
