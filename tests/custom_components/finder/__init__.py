"""Discovers a gadget from main, as `dhcp` would if tests had a network."""

from homeassistant.helpers.service_info.dhcp import DhcpServiceInfo


async def async_setup(hass, config):
    async def find(call):
        found = DhcpServiceInfo("192.0.2.7", "gadget-7", "aabbccddeeff")
        await hass.config_entries.flow.async_init(
            "gadget", context={"source": "dhcp"}, data=found
        )

    hass.services.async_register("finder", "find", find)
    return True
