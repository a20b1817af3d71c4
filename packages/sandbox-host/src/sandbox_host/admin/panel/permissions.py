"""Shows an integration's permissions, and takes the user's answers."""

from collections.abc import Iterable, Mapping
from typing import Any, Final

from homeassistant.core import HomeAssistant
from homeassistant.helpers import config_validation as cv, issue_registry as ir
from homeassistant.helpers.typing import VolDictType

from sandbox_protocol.tables.grants import Kind

from ...access.consent import DATA_CONSENT, ISSUE_PREFIX
from ...access.grants.asks import DATA_ASKS
from ...access.grants.kinds import Grant
from ...access.grants.store import DATA_GRANTS
from ...ha.releases import vol
from ...loading.stand_in import DATA_STAND_INS
from ...model.const import DOMAIN
from ...model.limits import MAX_GRANTS
from ..issues.grant_flow import async_reload_entries

_PERMISSIONS = vol.All(
    [{vol.Required("kind"): vol.Coerce(Kind), vol.Required("value"): cv.string}],
    vol.Length(max=MAX_GRANTS),
)
FIELDS: Final[VolDictType] = {
    vol.Required("integration"): cv.string,
    vol.Optional("allow", default=list): _PERMISSIONS,
    vol.Optional("decline", default=list): _PERMISSIONS,
    vol.Optional("frontend"): cv.boolean,
}


def listed(hass: HomeAssistant, grants: Iterable[Grant]) -> list[dict[str, Any]]:
    """Return grants with their names, and what a user must know of each."""
    return [
        {
            "kind": each.kind,
            "value": each.value,
            "name": each.phrase(hass).as_dict(),
            "warning": (warning := each.warning(hass)) and warning.as_dict(),
        }
        for each in grants
    ]


def describe(hass: HomeAssistant, domain: str, neighbours: list[str]) -> dict[str, Any]:
    """Return what it has, waits for and was declined, and what its neighbours have."""
    grants, answers = hass.data[DATA_GRANTS], hass.data[DATA_CONSENT].answers
    question = ir.async_get(hass).async_get_issue(DOMAIN, ISSUE_PREFIX + domain)
    return {
        "allowed": listed(hass, sorted(grants.held(domain))),
        "unasked": [each._asdict() for each in sorted(grants.standing(domain))],
        "asked": listed(hass, hass.data[DATA_ASKS].open(domain)),
        "declined": listed(hass, sorted(grants.book.declined_of(domain))),
        "shared": {
            each: listed(hass, sorted(held))
            for each in neighbours
            if (held := grants.held(each))
        },
        "frontend": answers.in_words(domain)
        or ("asked" if question and question.active else None),
    }


async def async_answer(hass: HomeAssistant, data: Mapping[str, Any]) -> dict[str, Any]:
    """Allow some things, and withdraw and decline others. The rest stays as it is."""
    domain = data["integration"]
    allow, decline = (
        {Grant.checked(each["kind"], each["value"].strip()) for each in data[name]}
        for name in ("allow", "decline")
    )
    grants, stand_ins = hass.data[DATA_GRANTS], hass.data[DATA_STAND_INS]
    is_more = not allow <= grants.book.of(domain)
    grants.async_change(domain, add=allow, remove=decline)
    grants.async_decline(domain, decline)
    await grants.async_save()
    if "frontend" in data:
        hass.data[DATA_CONSENT].async_set(domain, data["frontend"])
        await hass.data[DATA_CONSENT].async_save()
    await stand_ins.manager.async_refresh_copies(domain)
    if is_more and domain in stand_ins.by_domain:
        async_reload_entries(hass, domain)
    return {}
