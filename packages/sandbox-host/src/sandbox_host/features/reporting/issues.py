"""Keeps a child's repair issues in main's registry."""

from typing import Any

from homeassistant.const import Platform
from homeassistant.core import Event
from homeassistant.helpers import config_validation as cv, issue_registry as ir

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.reporting.issues_pb2 import Issue
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.fields import issue_fields
from sandbox_protocol.text import one_line

from ...ha.releases import vol
from ...model.limits import MAX_NOTICE_BYTES, MAX_NOTICES
from ...util.links import require_link
from ..base import Feature, require_size, require_storable
from ..hosted import HostedIntegration
from ..lifecycle.entries import EntryMirror

_TEXT = vol.Any(None, str)
_FIELDS = vol.Schema(
    {
        "breaks_in_ha_version": _TEXT,
        # Older releases lack these two.
        vol.Optional("config_entry_id"): _TEXT,
        vol.Optional("config_subentry_id"): _TEXT,
        "data": vol.Any(None, dict),
        "is_fixable": cv.boolean,
        "is_persistent": cv.boolean,
        "issue_domain": _TEXT,
        "learn_more_url": _TEXT,
        "severity": vol.Coerce(ir.IssueSeverity),
        "translation_key": _TEXT,
        "translation_placeholders": vol.Any(None, dict),
    },
    required=True,
    extra=vol.REMOVE_EXTRA,
)


class IssueMirror(Feature):
    """The child raises and deletes issues. The user ignores and fixes them on main."""

    # An issue may name an entry.
    _after_entries = needs(EntryMirror)

    def register(self) -> None:
        """Take the child's issues."""
        self._applying: tuple[str, str] | None = None
        self._owner = self.authority.issue_owner
        self.peer.on_push(Issue, self._on_issue)

    def start(self) -> None:
        """Follow main's changes."""
        self.listen(ir.EVENT_REPAIRS_ISSUE_REGISTRY_UPDATED, self._on_updated)

    @property
    def _registry(self) -> ir.IssueRegistry:
        return ir.async_get(self.hass)

    def attach(self, hosted: HostedIntegration) -> None:
        """Send the issues that the integration raised in earlier processes."""
        for key, issue in self._registry.issues.items():
            if self._owner(*key, issue.issue_domain) == hosted.domain:
                self._send(*key)

    def _send(self, domain: str, issue_id: str) -> None:
        message = Issue(domain=domain, issue_id=issue_id)
        if issue := self._registry.async_get_issue(domain, issue_id):
            message.fields = self.values.encode(issue_fields(issue), lenient=True)
        self.peer.push(message)

    def _on_updated(self, event: Event[ir.EventIssueRegistryUpdatedData]) -> None:
        domain, issue_id = key = event.data["domain"], event.data["issue_id"]
        issue = self._registry.async_get_issue(*key)
        about = (issue.issue_domain,) if issue else self.integrations
        if key != self._applying and any(self._owner(*key, each) for each in about):
            self._send(domain, issue_id)

    def _on_issue(self, message: Issue) -> None:
        key = message.domain, message.issue_id
        present = self._registry.async_get_issue(*key)
        if present and present.active and not self._owner(*key, present.issue_domain):
            raise ProtocolError(f"Repair issue {one_line(key[1])} is someone else's")
        self._applying = key
        try:
            if message.HasField("fields"):
                self._raise(message, is_new=present is None)
            elif present and self._owner(*key, present.issue_domain):
                self._registry.async_delete(*key)
        finally:
            self._applying = None

    def _raise(self, message: Issue, *, is_new: bool) -> None:
        domain, issue_id = key = message.domain, message.issue_id
        name = f"Repair issue {one_line(issue_id)}"
        require_size(name, message.ByteSize(), MAX_NOTICE_BYTES)
        fields: dict[str, Any] = _FIELDS(self.values.decode_dict(message.fields))
        owner = self._owner(*key, fields["issue_domain"])
        # Main would run another integration's fix flow on the child's data. That of
        # `notify` only asks for a confirmation.
        if owner is None or (
            fields["is_fixable"] and domain not in (owner, Platform.NOTIFY)
        ):
            about = owner or domain
            if about not in self.integrations:
                about = fields["issue_domain"] or domain
            self.authority.require_integration(about)
            self.integrations[about].gaps.async_add(
                "repair issue", f"{domain}.{issue_id}"
            )
            return
        require_storable(fields)
        if fields["learn_more_url"]:
            require_link(fields["learn_more_url"])
        if fields.get("config_entry_id"):
            self.authority.require_entry(fields["config_entry_id"])
        issues = self._registry.issues
        if (
            is_new
            and len(issues) >= MAX_NOTICES
            and sum(each == domain for each, _ in issues) >= MAX_NOTICES
        ):
            raise ProtocolError(f"{domain} has {MAX_NOTICES} repair issues already")
        self._registry.async_get_or_create(*key, **fields)
        if message.HasField("ignore") and owner != domain:
            # That would last, and Home Assistant may raise an issue of this id itself.
            self.integrations[owner].gaps.async_add(
                "ignoring the repair issue", f"{domain}.{issue_id}"
            )
        elif message.HasField("ignore"):
            self._registry.async_ignore(*key, message.ignore)
