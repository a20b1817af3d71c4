"""Gives main the data of a delayed save soon, in case the child does not last.

The save itself still comes when the integration asked for it, so the disk is written
no more often than without a sandbox.
"""

import logging
from time import monotonic
from typing import Any

from homeassistant.helpers.storage import Store

from sandbox_protocol.limits import INLINE_STORE_BYTES
from sandbox_protocol.messages.storage.delayed_saves_pb2 import HoldStore
from sandbox_protocol.ordering import needs

from ...ha.storage.delayed_saves import open_delays, pending_content
from ..base import Feature
from .storage import NEVER_SAVED, RemoteStorage

_LOGGER = logging.getLogger(__name__)

# Main has the data within two seconds, and a stream of changes costs one copy in each.
_SECONDS = 1.5
# Unless a store is so large that copying it would take more of the time than this.
_MOST_SHARE = 0.1


class DelayedSaves(Feature):
    """Copies each store that has a save pending."""

    storage = needs(RemoteStorage)

    def register(self) -> None:
        """Follow the delayed saves. Inside a test there is no crash to outlast."""
        self._due: set[Store[Any]] = set()
        self._costs: dict[str, float] = {}
        if self.context.owns_process:
            open_delays(self.hass, self._on_delay)

    def _on_delay(self, store: Store[Any]) -> None:
        if store not in self._due and store.key not in NEVER_SAVED:
            self._due.add(store)
            wait = max(_SECONDS, self._costs.get(store.key, 0) / _MOST_SHARE)
            self.hass.loop.call_later(wait, self._begin_copy, store)

    def _begin_copy(self, store: Store[Any]) -> None:
        self.hass.async_create_task(self._async_copy(store))

    async def _async_copy(self, store: Store[Any]) -> None:
        self._due.remove(store)
        began = monotonic()
        try:
            if (content := pending_content(store)) is not None:
                self._costs[store.key] = monotonic() - began
                await self.storage.send(HoldStore(key=store.key), content)
                if len(content) > INLINE_STORE_BYTES:
                    self._costs[store.key] = monotonic() - began
        except Exception:
            # The save itself meets the same fault, and reports it.
            _LOGGER.debug("No copy of the store %s", store.key, exc_info=True)
