"""Sends the integrations' repair issues to main, and follows what the user does."""

from homeassistant.core import Event, callback
from homeassistant.helpers import issue_registry as ir

from sandbox_protocol.messages.reporting.issues_pb2 import Issue
from sandbox_protocol.tables.entities import ROW_ISSUES
from sandbox_protocol.tables.fields import issue_fields

from ..base import Feature

type _Key = tuple[str, str]


class IssueMirror(Feature):
    """Keeps the child's issue registry and main's alike."""

    def register(self) -> None:
        """Listen to both."""
        self._applying: _Key | None = None
        self._ignored: dict[_Key, bool] = {}
        """The issues that main knows, and whether it has them as ignored."""
        self.channel.on_push(Issue, self._on_issue)
        self.hass.bus.async_listen(
            ir.EVENT_REPAIRS_ISSUE_REGISTRY_UPDATED, self._on_updated
        )

    @callback
    def _on_updated(self, event: Event[ir.EventIssueRegistryUpdatedData]) -> None:
        domain, issue_id = key = event.data["domain"], event.data["issue_id"]
        if key == self._applying:
            return
        message = Issue(domain=domain, issue_id=issue_id)
        if issue := ir.async_get(self.hass).async_get_issue(*key):
            hosted = self.context.hosted
            is_of_row = domain in ROW_ISSUES and issue_id.startswith(ROW_ISSUES[domain])
            if not issue.active or (
                hosted.isdisjoint((domain, issue.issue_domain)) and not is_of_row
            ):
                return
            message.fields = self.values.encode(issue_fields(issue), lenient=True)
            ignored = issue.dismissed_version is not None
            if ignored != self._ignored.get(key, False):
                message.ignore = ignored
            self._ignored[key] = ignored
        elif self._ignored.pop(key, None) is None:
            return
        self.channel.push(message)

    def _on_issue(self, message: Issue) -> None:
        registry = ir.async_get(self.hass)
        self._applying = key = message.domain, message.issue_id
        try:
            if message.HasField("fields"):
                action = "update" if key in registry.issues else "create"
                issue = ir.IssueEntry(**self.values.decode_dict(message.fields))
                registry.issues[key] = issue
                self._ignored[key] = issue.dismissed_version is not None
                self.hass.bus.async_fire(
                    str(ir.EVENT_REPAIRS_ISSUE_REGISTRY_UPDATED),
                    {"action": action, "domain": key[0], "issue_id": key[1]},
                )
            else:
                self._ignored.pop(key, None)
                registry.async_delete(*key)
        finally:
            self._applying = None
