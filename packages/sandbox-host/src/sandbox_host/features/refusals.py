"""Names in a repair issue whatever either side has refused."""

import logging
from typing import Any

from google.protobuf.message import Message
from homeassistant.config_entries import UnknownEntry

from sandbox_protocol.messages import entities_pb2, entries_pb2, events_pb2, states_pb2
from sandbox_protocol.messages.refusals_pb2 import Unsent
from sandbox_protocol.text import one_line

from ..refusal_issue import async_add_refusal
from .base import Feature

_LOGGER = logging.getLogger(__name__)


class RefusalCollector(Feature):
    """Takes the child's word on what it could not send, and main's own refusals."""

    def register(self) -> None:
        """Follow both."""
        self.channel.on_push(Unsent, self._on_unsent)
        self.channel.on_refused = self._on_refused

    def report(self, integration: str | None, what: str, reason: object) -> None:
        """Add a line to an integration's issue, or to the group's if none is known."""
        bridge = self.bridge
        if bridge.has_left or bridge.is_stopping:
            return
        if integration not in bridge.hosted:
            integration = next(iter(bridge.hosted)) if len(bridge.hosted) == 1 else None
        group = bridge.supervisor.group
        async_add_refusal(self.hass, group, integration, what, str(reason))

    def report_own(
        self, what: str, reason: object, integration: str | None = None
    ) -> None:
        """Report and log something that main has failed to do for the child."""
        group = self.bridge.supervisor.group
        _LOGGER.warning(
            "%s has failed in sandbox %s: %s", one_line(what), group, reason
        )
        self.report(integration, what, reason)

    def _on_unsent(self, message: Unsent) -> None:
        self.report(message.integration, message.what, message.reason)

    def _on_refused(self, message: Message | None, err: Exception) -> None:
        # The user has removed the entry, and the child does not know it yet.
        if not isinstance(err, UnknownEntry):
            self.report(*self._subject(message), err)

    def _subject(self, message: Any) -> tuple[str | None, str]:
        """Return whose a message is, and what a user would call it."""
        match message:
            case None:
                return None, "A state"
            case events_pb2.FireEvent():
                return message.integration, f"The event {message.event_type}"
            case states_pb2.SetState():
                owner = self.bridge.states.owner(message.entity_id)
                return owner, f"The state of {message.entity_id}"
            case entities_pb2.WriteState() | entities_pb2.Splice() if (
                proxy := self.bridge.entities.get(message.handle)
            ):
                return proxy.integration, f"The state of {proxy.entity_id}"
            case entries_pb2.WriteEntry() if (
                entry := self.hass.config_entries.async_get_entry(message.entry_id)
            ) and entry.domain in self.bridge.hosted:
                return entry.domain, f"A change to entry {entry.title}"
        what = f"A message of the kind {type(message).__name__}"
        return getattr(message, "integration", None), what
