"""Says what moving some integrations would do. `sandbox/assign` then does it."""

from collections.abc import Collection, Mapping
from typing import Any, Final

from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.typing import VolDictType

from ...ha.releases import vol
from ...loading.stand_in import DATA_STAND_INS
from ...model.const import BUILT_IN, BUILT_IN_PREFIX, CUSTOM, MAIN, OWN_PREFIX
from ...model.errors import PlacementError
from ...model.group_names import own_group
from ...placement.links import LINKED, PLAYERS, places_beside
from ...placement.lists import RIGHTS
from ...placement.names import group_named, known_domains
from ...placement.placer import Placer
from ...supervision.needs.preview import async_preview
from ...util.phrases import Phrase
from ...util.spelling import spelled_domain
from .permissions import listed

FIELDS: Final[VolDictType] = {
    vol.Required("integrations"): [cv.string],
    vol.Optional("group"): cv.string,
    vol.Optional("only"): cv.string,
    vol.Optional("separate", default=False): cv.boolean,
    vol.Optional("files", default=list): [cv.string],
}


async def async_preview_move(
    hass: HomeAssistant, data: Mapping[str, Any]
) -> dict[str, Any]:
    """Describe each one's move, or why it cannot be made. This changes nothing."""
    placer = hass.data[DATA_STAND_INS].placer
    groups = await hass.async_add_executor_job(_destinations, placer, data)
    if "only" in data:
        # A first look at custom code takes seconds, so the page asks for one at a time.
        groups = {k: v for k, v in groups.items() if k == data["only"]}
    moves = [await _async_one(hass, *each, data["files"]) for each in groups.items()]
    return {"moves": moves}


async def _async_one(
    hass: HomeAssistant, domain: str, group: str, files: list[str]
) -> dict[str, Any]:
    stand_ins = hass.data[DATA_STAND_INS]
    move: dict[str, Any] = {"integration": domain, "group": group}
    try:
        plan, is_deferred = await stand_ins.manager.mover.async_preview(
            domain, group, files
        )
    except (HomeAssistantError, OSError) as err:
        return move | {"error": _in_words(err).as_dict()}
    move |= {
        "restart_required": is_deferred,
        "along": [each for each in plan.placements if each != domain],
        "left": [each["path"] for each in plan.summary()["left"]],
        "notes": [each.as_dict() for each in plan.notes],
    }
    if group == MAIN or domain in stand_ins.by_domain:
        return move
    preview = await async_preview(hass, domain)
    return move | {
        "needs": listed(hass, preview.needs),
        "watching": listed(hass, preview.watching),
        "frontend": preview.frontend,
        "lacks": [each.as_dict() for each in preview.lacks],
        "advice": preview.advice and preview.advice.as_dict(),
    }


def _in_words(error: Exception) -> Phrase:
    if isinstance(error, PlacementError) and error.wording:
        return Phrase(*error.wording)
    return Phrase("move_error.other", {"cause": str(error)})


def _destinations(placer: Placer, data: Mapping[str, Any]) -> dict[str, str]:
    known = known_domains(placer)
    domains = [spelled_domain(each, known) for each in data["integrations"]]
    if "group" in data:
        return dict.fromkeys(domains, group_named(placer, data["group"]))
    return _usual_groups(placer, domains, data["separate"])


def _usual_groups(
    placer: Placer, domains: Collection[str], is_separate: bool
) -> dict[str, str]:
    """Return the sandbox that each would get if it were new. This blocks.

    Those that depend on each other get the same, which is a custom one's if any is.
    """
    parts = {domain: {domain} for domain in domains}
    for domain in domains:
        folder = placer.find(domain)
        for other in placer.dependencies(folder) if folder else ():
            if other in parts:
                joined = parts[domain] | parts[other]
                parts |= dict.fromkeys(joined, joined)
    groups, settings, found = placer.groups(), placer.settings, {}
    staying = {e: k for k, v in groups.items() for e in v if e not in domains}
    beside = places_beside(staying, {staying.get(e, MAIN) for e in placer.custom})
    for domain, part in parts.items():
        first = min(part, key=lambda each: (each not in placer.custom, each))
        taken = [MAIN, BUILT_IN, CUSTOM, *(k for k in groups if {*groups[k]} - part)]
        if first not in placer.custom:
            entitled = sorted(part & RIGHTS.keys())
            if first in LINKED and not settings.of(BUILT_IN).external:
                found[domain] = beside.get(first, PLAYERS)
            elif is_separate or settings.group_per_integration:
                found[domain] = own_group("", first, taken)
            elif entitled and not settings.of(BUILT_IN).external:
                found[domain] = own_group(BUILT_IN_PREFIX, entitled[0], taken)
            else:
                found[domain] = BUILT_IN
        elif settings.of(CUSTOM).external and not is_separate:
            found[domain] = CUSTOM
        else:
            found[domain] = own_group(OWN_PREFIX, first, taken)
    return found
