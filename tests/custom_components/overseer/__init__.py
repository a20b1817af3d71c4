"""Makes a home look as if it had a Supervisor, which offers an add-on."""

from homeassistant.helpers.service_info.hassio import HassioServiceInfo


async def async_setup(hass, config):
    async def offer(call):
        hass.config.components.add("hassio")
        info = HassioServiceInfo(dict(call.data["config"]), "Add-on", "add_on", "1")
        await hass.config_entries.flow.async_init(
            call.data["to"], context={"source": "hassio"}, data=info
        )

    hass.services.async_register("overseer", "offer", offer)
    return True
