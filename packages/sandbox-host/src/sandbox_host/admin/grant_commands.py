"""Granting and withdrawing, as the actions and the WebSocket commands do it."""

from collections.abc import Mapping
from typing import Any, Final

from homeassistant.core import HomeAssistant
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.typing import VolDictType

from sandbox_protocol.tables.grants import Kind

from ..access.consent import DATA_CONSENT
from ..access.grants.asks import DATA_ASKS
from ..access.grants.book import to_give, to_withdraw
from ..access.grants.kinds import as_lists
from ..access.grants.store import DATA_GRANTS
from ..ha.releases import vol
from ..loading.stand_in import DATA_STAND_INS
from ..model.limits import MAX_GRANTS
from .issues.grant_flow import async_reload_entries

_VALUES = vol.All(cv.ensure_list, vol.Length(max=MAX_GRANTS), [cv.string])

GRANT_FIELDS: Final[VolDictType] = {
    vol.Required("integration"): cv.string,
    **{vol.Optional(kind.value): _VALUES for kind in Kind},
}
REVOKE_FIELDS: Final[VolDictType] = {
    **GRANT_FIELDS,
    vol.Optional("all"): cv.boolean,
}
LIST_FIELDS: Final[VolDictType] = {vol.Optional("integration"): cv.string}


async def async_grant(hass: HomeAssistant, data: Mapping[str, Any]) -> dict[str, Any]:
    """Give grants, and describe the integration."""
    domain, grants = data["integration"], hass.data[DATA_GRANTS]
    placer = hass.data[DATA_STAND_INS].placer
    given = await hass.async_add_executor_job(to_give, placer, domain, data)
    is_news = not given <= grants.book.of(domain)
    grants.async_change(domain, add=given)
    await grants.async_save()
    await hass.data[DATA_STAND_INS].manager.async_refresh_copies(domain)
    if is_news:
        async_reload_entries(hass, domain)
    return _describe(hass, domain)


async def async_revoke(hass: HomeAssistant, data: Mapping[str, Any]) -> dict[str, Any]:
    """Withdraw grants, and describe the integration."""
    domain, grants = data["integration"], hass.data[DATA_GRANTS]
    withdrawn = to_withdraw(grants.held(domain), domain, data)
    grants.async_change(domain, remove=withdrawn)
    grants.async_decline(domain, grants.standing(domain).intersection(withdrawn))
    await grants.async_save()
    await hass.data[DATA_STAND_INS].manager.async_refresh_copies(domain)
    return _describe(hass, domain)


async def async_list(hass: HomeAssistant, data: Mapping[str, Any]) -> dict[str, Any]:
    """Describe one integration, or each that has an answer or waits for one."""
    if "integration" in data:
        domains = {data["integration"]}
    else:
        asking = filter(hass.data[DATA_ASKS].open, hass.data[DATA_STAND_INS].by_domain)
        domains = (
            hass.data[DATA_GRANTS]
            .book.domains()
            .union(hass.data[DATA_CONSENT].answers.by_domain, asking)
        )
    return {"integrations": {each: _describe(hass, each) for each in sorted(domains)}}


def _describe(hass: HomeAssistant, domain: str) -> dict[str, Any]:
    asks = hass.data[DATA_ASKS]
    waiting = asks.open(domain)
    return {
        "grants": as_lists(hass.data[DATA_GRANTS].held(domain)),
        "asks": as_lists(waiting),
        "refused": as_lists(e for e in waiting if asks.is_refused(domain, e)),
        "declined": as_lists(hass.data[DATA_GRANTS].book.declined_of(domain)),
        "frontend": hass.data[DATA_CONSENT].answers.in_words(domain),
        "shared_with": hass.data[DATA_STAND_INS].placer.neighbours(domain),
    }
