"""Values that name the APIs of language models by their id, or `*` for any.

An API for administrators reaches far beyond the entities that are exposed to Assist.
Only a grant of its very id covers one.
"""

from collections.abc import Collection
from typing import Final

from homeassistant.core import HomeAssistant
from slugify import slugify

from ..ha.components.assist import apis_in
from ..util.phrases import Phrase
from .grants.rule import Rule

ANY_API: Final = "*"
ASSIST: Final = "assist"
_MANAGING = "homeassistant"


def _administers(hass: HomeAssistant, api_id: str) -> bool:
    # A task may be given several APIs as one, whose id joins the slugs of theirs.
    parts = {api_id, *api_id.split("|")}
    return _MANAGING in parts or any(
        getattr(api, "requires_admin", False) and parts & {name, slugify(name)}
        for name, api in apis_in(hass).items()
    )


def _covers(hass: HomeAssistant, granted: Collection[str], wanted: str) -> bool:
    return wanted in granted or (ANY_API in granted and not _administers(hass, wanted))


def _wording(hass: HomeAssistant, value: str) -> Phrase:
    if value in (ANY_API, ASSIST):
        return Phrase("everything" if value == ANY_API else ASSIST)
    api = apis_in(hass).get(value)
    return Phrase("value", {"value": api.name if api else value})


def _warning(hass: HomeAssistant, value: str) -> Phrase | None:
    return Phrase("warning.administering_tools") if _administers(hass, value) else None


USE = Rule(check=str, covers=_covers, wording=_wording, warning=_warning)
ADD = Rule(
    check=str,
    covers=_covers,
    wording=_wording,
    warning=lambda hass, value: Phrase("warning.instructs_models"),
)
