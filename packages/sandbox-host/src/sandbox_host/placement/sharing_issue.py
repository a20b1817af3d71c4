"""Says where a manifest has put a custom integration in another's sandbox, or asks to.

That is said at the start, and so before the user sets either of them up.
"""

from collections.abc import Iterator

from homeassistant.core import HomeAssistant
from homeassistant.helpers import issue_registry as ir

from ..model.const import DOMAIN, MAIN
from ..model.issues import async_raise_issue
from ..util.markdown import code
from .placer import Placer
from .rules import Reason

_SHARES = "shares_sandbox"
_APART = "dependency_apart"


async def async_update(hass: HomeAssistant, placer: Placer) -> None:
    """Raise an issue for each such dependency, and withdraw the others."""
    found = await hass.async_add_executor_job(list, dependencies_of_note(placer))
    # With both names in its id, ignoring one issue hides no later dependency.
    wanted = {"{}_{}.{}".format(*each): each for each in found}
    for owner, issue_id in list(ir.async_get(hass).issues):
        is_ours = owner == DOMAIN and issue_id.startswith((_SHARES, _APART))
        if is_ours and issue_id not in wanted:
            ir.async_delete_issue(hass, DOMAIN, issue_id)
    for issue_id, (key, domain, other, group) in wanted.items():
        async_raise_issue(
            hass,
            key,
            {
                "integration": domain,
                "other": other,
                "group": code(group),
            },
            issue_id=issue_id,
        )


def dependencies_of_note(placer: Placer) -> Iterator[tuple[str, str, str, str]]:
    """Give an issue's key, an integration, the one it names, and that one's group.

    This blocks.
    """
    for folder in filter(None, map(placer.find, sorted(placer.custom))):
        if (own := placer.place_folder(folder)).group == MAIN:
            continue
        needed = placer.needs(folder).together
        for other, place in placer.place_all(placer.uses(folder)).items():
            if place.group != own.group:
                if other in needed:
                    yield _APART, folder.name, other, place.group
            elif other != folder.name and own.reason is not Reason.ASSIGNED:
                yield _SHARES, folder.name, other, place.group
