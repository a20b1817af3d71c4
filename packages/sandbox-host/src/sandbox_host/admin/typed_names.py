"""Lets an action take an integration's name as a user types it."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.exceptions import ServiceValidationError

from sandbox_protocol.text import one_line

from ..access.grants.store import DATA_GRANTS
from ..loading.stand_in import DATA_STAND_INS
from ..model.const import DOMAIN
from ..placement.names import known_domains
from ..util.spelling import nearest, spelled_domain

type _Run = Callable[[HomeAssistant, Mapping[str, Any]], Awaitable[dict[str, Any]]]


def by_domain(run: _Run) -> _Run:
    """Give a command the domain that its field `integration` spells."""

    async def async_run(hass: HomeAssistant, data: Mapping[str, Any]) -> dict[str, Any]:
        if "integration" in data:
            data = {
                **data,
                "integration": await _async_domain(hass, data["integration"]),
            }
        return await run(hass, data)

    return async_run


async def _async_domain(hass: HomeAssistant, text: str) -> str:
    stand_ins, run = hass.data[DATA_STAND_INS], hass.async_add_executor_job
    if text in stand_ins.by_domain:
        return text
    # The answers about an integration can outlast its folder.
    in_use = {*stand_ins.by_domain.copy(), *hass.data[DATA_GRANTS].book.domains()}
    known = in_use.union(await run(known_domains, stand_ins.placer))
    if (domain := spelled_domain(text, known)) in known:
        return domain
    similar = nearest(domain, in_use) or await run(nearest, domain, known)
    raise ServiceValidationError(
        translation_domain=DOMAIN,
        translation_key="misspelled_integration" if similar else "unknown_integration",
        translation_placeholders={
            "integration": one_line(domain, 100),
            "similar": similar or "",
        },
    )
