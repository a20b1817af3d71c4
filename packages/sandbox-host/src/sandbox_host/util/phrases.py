"""Text for a user, kept as a translation key until it is shown."""

from collections.abc import Mapping
from functools import cache, reduce
from operator import getitem
from pathlib import Path
from types import MappingProxyType
from typing import Any, Final, NamedTuple

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.translation import async_get_cached_translations
from homeassistant.util import slugify
from homeassistant.util.json import load_json_object

from .markdown import code

_DOMAIN: Final = "sandbox"
# The one category in which Home Assistant lets an integration have any keys.
_CATEGORY: Final = "config_panel"


class Phrase(NamedTuple):
    """A dotted key below `config_panel` in the translations, and what fills it in."""

    key: str
    placeholders: Mapping[str, str] = MappingProxyType({})

    @callback
    def in_words(self, hass: HomeAssistant, language: str | None = None) -> str:
        """Return the text, by default in the home's language."""
        texts = async_get_cached_translations(
            hass, language or hass.config.language, _CATEGORY, _DOMAIN
        )
        # Home Assistant may still be loading them, at its start or for a new language.
        text = texts.get(f"component.{_DOMAIN}.{_CATEGORY}.{self.key}")
        return text.format_map(self.placeholders) if text else self.in_english()

    @callback
    def in_markdown(self, hass: HomeAssistant) -> str:
        """Return the text in the home's language, with no placeholder taking effect."""
        spans = {name: code(text) for name, text in self.placeholders.items()}
        return Phrase(self.key, spans).in_words(hass)

    def in_english(self) -> str:
        """Return the text where no home is running. This blocks."""
        text: str = reduce(getitem, self.key.split("."), english()[_CATEGORY])
        return text.format_map(self.placeholders)

    def as_dict(self) -> dict[str, Any]:
        """Return the form that the panel translates, in its user's language."""
        return {"key": self.key, "placeholders": dict(self.placeholders)}


@callback
def translated(
    hass: HomeAssistant, section: str, term: str, **placeholders: str
) -> str | None:
    """Return the home's words for a term, if a section has its slug as a key.

    This is for English that is also data: what is stored, or what a sandbox reports.
    """
    if (key := slugify(term)) not in english()[_CATEGORY][section]:
        return None
    return Phrase(f"{section}.{key}", placeholders).in_words(hass)


@callback
def detail(hass: HomeAssistant, text: str) -> str:
    """Return one of Sandbox's own terms in the home's words, and a name as it is."""
    return (" " in text and translated(hass, "detail", text)) or text


@cache
def english() -> dict[str, Any]:
    """Return the English translations. This blocks."""
    return load_json_object(Path(__file__).parents[1] / "translations/en.json")
