"""What each kind of grant has to say about its values."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from homeassistant.core import HomeAssistant

from ...util.phrases import Phrase


def as_it_is(hass: HomeAssistant, value: str) -> Phrase:
    """Return the wording of a value that needs no explaining."""
    return Phrase("value", {"value": value})


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    """The meaning of one kind's values."""

    check: Callable[[str], str]
    """Returns a value as it is stored, or raises `ValueError` with the cause."""
    covers: Callable[[HomeAssistant, Collection[str], str], bool]
    """Returns whether the granted values include one that is wanted."""
    exists: Callable[[HomeAssistant, str], bool] = lambda hass, value: True
    """Returns whether granting a value would give anything, and so is worth asking."""
    wording: Callable[[HomeAssistant, str], Phrase] = as_it_is
    """Returns a value as a user knows it. The key is below that of its kind."""
    warning: Callable[[HomeAssistant, str], Phrase | None] = lambda hass, value: None
    """Returns what a user must know before granting a value, which is then not ticked.

    It has no placeholder, so none of its words is a sandbox's.
    """
