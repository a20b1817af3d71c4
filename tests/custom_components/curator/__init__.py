"""Runs on main, and names git sources when it is told to."""

from custom_components.sandbox import GitSource, async_register_sandbox_source_resolver
from homeassistant.core import callback


async def async_setup(hass, config):
    registrations = []

    @callback
    def name(call):
        while registrations:
            registrations.pop()()
        sources = {domain: GitSource(*each) for domain, each in call.data.items()}
        registrations.append(
            async_register_sandbox_source_resolver(hass, sources.get, domains=sources)
        )

    hass.services.async_register("curator", "name", name)
    return True
