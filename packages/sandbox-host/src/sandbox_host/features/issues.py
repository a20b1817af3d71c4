"""Keeps a child's repair issues in main's registry."""

from typing import TYPE_CHECKING, Any

from homeassistant.const import Platform
from homeassistant.core import DOMAIN as HOMEASSISTANT_DOMAIN, Event
from homeassistant.helpers import (
    config_validation as cv,
    entity_registry as er,
    issue_registry as ir,
)

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.issues_pb2 import Issue
from sandbox_protocol.tables.entities import ROW_ISSUES
from sandbox_protocol.tables.fields import issue_fields
from sandbox_protocol.text import one_line

from .._seams.releases import vol
from ..limits import MAX_NOTICE_BYTES, MAX_NOTICES
from ..links import require_link
from .base import Feature, require_storable

if TYPE_CHECKING:
    from ..stand_in import StandIn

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

    def register(self) -> None:
        """Take the child's issues."""
        self._applying: tuple[str, str] | None = None
        self.channel.on_push(Issue, self._on_issue)

    def start(self) -> None:
        """Follow main's changes."""
        self.listen(ir.EVENT_REPAIRS_ISSUE_REGISTRY_UPDATED, self._on_updated)

    @property
    def _registry(self) -> ir.IssueRegistry:
        return ir.async_get(self.hass)

    def attach(self, stand_in: StandIn) -> None:
        """Send the issues that the integration raised in earlier processes."""
        for key, issue in self._registry.issues.items():
            if self._owner(*key, issue.issue_domain) is stand_in:
                self._send(*key)

    def _owner(self, domain: str, issue_id: str, about: str | None) -> StandIn | None:
        """Return the hosted integration that may write an issue."""
        hosted = self.bridge.hosted
        if domain == HOMEASSISTANT_DOMAIN:
            # The usual way to say that YAML is deprecated: `deprecated_yaml_<domain>`.
            if about not in hosted or not issue_id.endswith(f"_{about}"):
                return None
            domain = about
        elif domain == Platform.NOTIFY:
            # The usual way to say that a notifier has become an entity.
            is_own = f"{issue_id}_".startswith(f"migrate_notify_{about}_")
            return hosted.get(about or "") if is_own else None
        elif (prefix := ROW_ISSUES.get(domain)) and issue_id.startswith(prefix):
            rows = er.async_get(self.hass).entities
            row = rows.get_entry(issue_id.removeprefix(prefix))
            return hosted.get(row.platform) if row and row.domain == domain else None
        stand_in = hosted.get(domain)
        return stand_in if stand_in and stand_in.has_namespace else None

    def _send(self, domain: str, issue_id: str) -> None:
        message = Issue(domain=domain, issue_id=issue_id)
        if issue := self._registry.async_get_issue(domain, issue_id):
            message.fields = self.values.encode(issue_fields(issue), lenient=True)
        self.channel.push(message)

    def _on_updated(self, event: Event[ir.EventIssueRegistryUpdatedData]) -> None:
        domain, issue_id = key = event.data["domain"], event.data["issue_id"]
        issue = self._registry.async_get_issue(*key)
        about = (issue.issue_domain,) if issue else self.bridge.hosted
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
        if message.ByteSize() > MAX_NOTICE_BYTES:
            raise ProtocolError(
                f"Repair issue {one_line(issue_id)} is over {MAX_NOTICE_BYTES} bytes"
            )
        fields: dict[str, Any] = _FIELDS(self.values.decode_dict(message.fields))
        owner = self._owner(*key, fields["issue_domain"])
        # Main would run another integration's fix flow on the child's data. That of
        # `notify` only asks for a confirmation.
        if owner is None or (
            fields["is_fixable"] and domain not in (owner.domain, Platform.NOTIFY)
        ):
            hosted = self.bridge.hosted
            about = (
                owner
                or hosted.get(domain)
                or self.bridge.own_integration(fields["issue_domain"] or domain)
            )
            about.gaps.async_add("repair issue", f"{domain}.{issue_id}")
            return
        require_storable(fields)
        if fields["learn_more_url"]:
            require_link(fields["learn_more_url"])
        if fields.get("config_entry_id"):
            self.bridge.own_entry(fields["config_entry_id"])
        issues = self._registry.issues
        if (
            is_new
            and len(issues) >= MAX_NOTICES
            and sum(each == domain for each, _ in issues) >= MAX_NOTICES
        ):
            raise ProtocolError(f"{domain} has {MAX_NOTICES} repair issues already")
        self._registry.async_get_or_create(*key, **fields)
        if message.HasField("ignore") and owner.domain != domain:
            # That would last, and Home Assistant may raise an issue of this id itself.
            owner.gaps.async_add("ignoring the repair issue", f"{domain}.{issue_id}")
        elif message.HasField("ignore"):
            self._registry.async_ignore(*key, message.ignore)
