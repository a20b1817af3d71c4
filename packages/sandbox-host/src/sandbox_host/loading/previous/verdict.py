"""Whether an update is to blame: only for what is worse than it was before."""

from homeassistant.core import HomeAssistant, callback

from .record import Health, Record

ITSELF = ""
"""Stands for the integration's own set-up, among the ids of its entries."""


@callback
def parts_of(hass: HomeAssistant, domain: str) -> list[str]:
    """Return all of an integration that is to be set up."""
    entries = hass.config_entries.async_entries(
        domain, include_ignore=False, include_disabled=False
    )
    return [ITSELF, *(each.entry_id for each in entries)]


@callback
def worse_than_before(hass: HomeAssistant, domain: str, record: Record) -> list[str]:
    """Return the parts that did better with the previous version."""
    if record.previous is None:
        return []
    now, before = record.health, record.previous.health
    return [
        each
        for each in parts_of(hass, domain)
        if now.get(each, Health.WORKS) > before.get(each, Health.WAITS)
    ]
