"""Names in a repair issue whatever either side has refused."""

import logging
from typing import Any

from google.protobuf.message import Message
from homeassistant.config_entries import UnknownEntry

from sandbox_protocol.messages.entities import entities_pb2, states_pb2
from sandbox_protocol.messages.lifecycle import entries_pb2
from sandbox_protocol.messages.reporting.refusals_pb2 import Unsent
from sandbox_protocol.messages.shared_home import events_pb2
from sandbox_protocol.ordering import needs
from sandbox_protocol.text import one_line

from ..base import Feature
from ..entities.proxy import ProxyIndex
from .refusal_issue import async_add_refusal

_LOGGER = logging.getLogger(__name__)


class RefusalCollector(Feature):
    """Takes the child's word on what it could not send, and main's own refusals."""

    _proxies = needs(ProxyIndex)

    def register(self) -> None:
        """Follow both."""
        self.peer.on_push(Unsent, self._on_unsent)
        self.peer.on_refused(self._on_refused)

    def report(self, integration: str | None, what: str, reason: object) -> None:
        """Add a line to an integration's issue, or to the group's if none is known."""
        if self.peer.has_left or self.peer.is_stopping:
            return
        if integration not in self.integrations:
            is_alone = len(self.integrations) == 1
            integration = next(iter(self.integrations)) if is_alone else None
        group = self.group.name
        async_add_refusal(self.hass, group, integration, what, str(reason))

    def report_own(
        self, what: str, reason: object, integration: str | None = None
    ) -> None:
        """Report and log something that main has failed to do for the child."""
        group = self.group.name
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
                owner = self.authority.state_owner(message.entity_id)
                return owner, f"The state of {message.entity_id}"
            case entities_pb2.WriteState() | entities_pb2.Splice() if (
                proxy := self._proxies.get(message.handle)
            ):
                return proxy.integration, f"The state of {proxy.entity_id}"
            case entries_pb2.WriteEntry() if entry := self.authority.own_entry(
                message.entry_id
            ):
                return entry.domain, f"A change to entry {entry.title}"
        what = f"A message of the kind {type(message).__name__}"
        return getattr(message, "integration", None), what
