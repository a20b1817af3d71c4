"""What each kind of grant has to say about its values."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from homeassistant.core import HomeAssistant


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    """The meaning of one kind's values."""

    check: Callable[[str], str]
    """Returns a value as it is stored, or raises `ValueError` with the cause."""
    covers: Callable[[HomeAssistant, Collection[str], str], bool]
    """Returns whether the granted values include one that is wanted."""
    exists: Callable[[HomeAssistant, str], bool] = lambda hass, value: True
    """Returns whether granting a value would give anything, and so is worth asking."""
    label: Callable[[HomeAssistant, str], str] = lambda hass, value: value
    """Returns a value as a user knows it."""
