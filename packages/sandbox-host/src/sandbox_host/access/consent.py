"""Which integrations an admin has let into the frontend, or kept out of it.

A script there acts as whoever has the page open, so it equals admin access.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
import logging
from typing import Any, Final, Self

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.util.hass_dict import HassKey
from homeassistant.util.signal_type import SignalType

from ..model.stores import GrowingStore
from ..util.disk import DAMAGE
from .forgetting import Forgetter, LastSeen, seen_as_stored, seen_from_stored
from .ignoring import async_on_ignored
from .inventory import Inventory

_LOGGER = logging.getLogger(__name__)

KEY: Final = "sandbox.consent"
VERSION: Final = 2
ISSUE_PREFIX: Final = "frontend_"

DATA_CONSENT: HassKey[Consent] = HassKey("sandbox.consent")
SIGNAL_CONSENT: SignalType[str] = SignalType("sandbox.consent")


@dataclass
class Answers:
    """The answers, and their stored form. This needs no running home."""

    by_domain: dict[str, bool] = field(default_factory=dict)
    seen: dict[str, LastSeen] = field(default_factory=dict)

    @classmethod
    def from_stored(cls, data: Mapping[str, Any] | None) -> Self:
        """Read the data of the store, if there is one. Version 1 has only the first."""
        data = data or {}
        return cls(
            dict.fromkeys(data.get("frontend", ()), True)
            | dict.fromkeys(data.get("declined", ()), False),
            seen_from_stored(data.get("seen", {})),
        )

    def as_stored(self) -> dict[str, Any]:
        """Return the data of the store."""
        answers = sorted(self.by_domain.items())
        return {
            "frontend": [domain for domain, is_yes in answers if is_yes],
            "declined": [domain for domain, is_yes in answers if not is_yes],
            "seen": seen_as_stored(self.seen, self.by_domain),
        }

    def in_words(self, domain: str) -> str | None:
        """Return the answer about one integration, if there is one."""
        if domain not in self.by_domain:
            return None
        return "allowed" if self.by_domain[domain] else "declined"


class Consent:
    """Keeps the answers of a running home, and tells of each change."""

    def __init__(self, hass: HomeAssistant, inventory: Inventory) -> None:
        """Start with none."""
        self._hass = hass
        self._inventory = inventory
        self._store = GrowingStore(hass, VERSION, KEY, atomic_writes=True)
        self.answers = Answers()

    async def async_load(self) -> None:
        """Read the answers, and make them known."""
        hass, stored = self._hass, await self._store.async_load()
        try:
            self.answers = Answers.from_stored(stored)
        except DAMAGE as err:
            _LOGGER.error(
                "%s is damaged, so it is asked anew: %r", self._store.path, err
            )
        hass.data[DATA_CONSENT] = self
        self._forgetter = Forgetter(
            hass,
            self._inventory,
            self.answers.seen,
            self.answers.by_domain.keys,
            partial(self.async_set, answer=None),
            self._save_soon,
        )
        await self._forgetter.async_start()
        async_on_ignored(hass, ISSUE_PREFIX, partial(self.async_set, answer=False))

    def of(self, domain: str) -> bool | None:
        """Return the answer about one integration, or None if there is none."""
        return self.answers.by_domain.get(domain)

    @callback
    def async_set(self, domain: str, answer: bool | None) -> None:
        """Change an answer. It holds at once, and is saved in a moment."""
        if answer is None:
            self.answers.by_domain.pop(domain, None)
        else:
            self.answers.by_domain[domain] = answer
        self._forgetter.async_note(domain)
        self._save_soon()
        async_dispatcher_send(self._hass, SIGNAL_CONSENT, domain)

    async def async_save(self) -> None:
        """Save now, so that no loss of power undoes what a user has been told."""
        await self._store.async_save(self.answers.as_stored())

    def _save_soon(self) -> None:
        self._store.async_delay_save(self.answers.as_stored)
