"""Values that name the sentences of a trigger, each as it is written, or `*` for any.

A trigger comes before all that Assist would do. So even a fixed sentence could take
"lock the front door" away from the lock.
"""

from collections.abc import Collection
from typing import Final

from homeassistant.core import HomeAssistant

from ...util.phrases import Phrase
from .rule import Rule, as_it_is

ANY_SENTENCE: Final = "*"


def as_granted(sentence: str) -> str:
    """Return a sentence without what makes no difference to Assist."""
    return " ".join(sentence.lower().split())


def _check(value: str) -> str:
    if not (value := as_granted(value)):
        raise ValueError(f"give a sentence, or {ANY_SENTENCE} for any")
    return value


def _covers(hass: HomeAssistant, granted: Collection[str], wanted: str) -> bool:
    return ANY_SENTENCE in granted or wanted in granted


def _wording(hass: HomeAssistant, value: str) -> Phrase:
    return Phrase("everything") if value == ANY_SENTENCE else as_it_is(hass, value)


def _warning(hass: HomeAssistant, value: str) -> Phrase | None:
    if value == ANY_SENTENCE:
        return Phrase("warning.hears_everything")
    return Phrase("warning.hears_wildcard") if "{" in value else None


RULE = Rule(check=_check, covers=_covers, wording=_wording, warning=_warning)
