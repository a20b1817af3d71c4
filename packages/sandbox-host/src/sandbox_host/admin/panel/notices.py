"""What needs the user: the open repair issues, sorted by whom they are about."""

from collections import defaultdict
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.helpers import issue_registry as ir

from ...access.consent import ISSUE_PREFIX as CONSENT_PREFIX
from ...loading.updating import DECLINED, OFFER
from ...model.const import DOMAIN, MAIN

# By the start of their ids, the issues that the panel has controls of its own for.
_OWN_CONTROLS: dict[str, str | None] = {
    "asks_": "permission",
    CONSENT_PREFIX: "permission",
    OFFER: "update",
    # The user has already said no to that version.
    DECLINED: None,
    "move_waiting_": "restart",
}
_REPAIR = "repair"


class Notices:
    """The issues as they were when this was made."""

    def __init__(self, hass: HomeAssistant) -> None:
        """Sort those that the user has not ignored."""
        self._home: list[ir.IssueEntry] = []
        self._by_domain: defaultdict[str, list[ir.IssueEntry]] = defaultdict(list)
        self._by_group: defaultdict[str, list[ir.IssueEntry]] = defaultdict(list)
        for issue in ir.async_get(hass).issues.values():
            if issue.active and not issue.dismissed_version:
                self._list_for(issue).append(issue)

    def _list_for(self, issue: ir.IssueEntry) -> list[ir.IssueEntry]:
        if issue.domain != DOMAIN:
            return self._by_domain[issue.issue_domain or issue.domain]
        words = issue.translation_placeholders or {}
        if domain := issue.issue_domain or words.get("integration"):
            return self._by_domain[domain]
        group = words.get("group", MAIN)
        return self._home if group == MAIN else self._by_group[group]

    def _about(self, domain: str, group: str) -> list[ir.IssueEntry]:
        return [*self._by_domain[domain], *self._by_group[group]]

    def needs_of(self, domain: str, group: str) -> list[str]:
        """Return the kinds of thing that an integration waits for."""
        return sorted({*filter(None, map(_need, self._about(domain, group)))})

    def repairs_of(self, domain: str, group: str) -> list[dict[str, Any]]:
        """Describe an integration's issues that only Repairs can deal with."""
        return [_describe(e) for e in self._about(domain, group) if _need(e) == _REPAIR]

    def has_any_about(self, group: str) -> bool:
        """Return whether a sandbox has an issue as a whole."""
        return bool(self._by_group[group])

    def repairs_of_home(self) -> list[dict[str, Any]]:
        """Describe Sandbox's issues that are about no one integration or sandbox."""
        return [*map(_describe, self._home)]


def _need(issue: ir.IssueEntry) -> str | None:
    own = _OWN_CONTROLS.items() if issue.domain == DOMAIN else ()
    return next((need for id_, need in own if issue.issue_id.startswith(id_)), _REPAIR)


def _describe(issue: ir.IssueEntry) -> dict[str, Any]:
    """Return what gives an issue its title. Only Sandbox's own have one here."""
    if issue.domain != DOMAIN:
        return {"key": None, "placeholders": {}}
    words = issue.translation_placeholders or {}
    return {"key": issue.translation_key, "placeholders": words}
