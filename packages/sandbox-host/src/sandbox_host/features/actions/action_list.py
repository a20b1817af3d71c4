"""Tells a child of main's actions.

It learns every name, since many an integration looks for an action before it calls one,
and only a call asks the user. A description that may be the user's own takes a grant.
"""

from typing import Any

from homeassistant.const import EVENT_SERVICE_REGISTERED, EVENT_SERVICE_REMOVED
from homeassistant.core import Event, SupportsResponse
from homeassistant.helpers import entity_registry as er, service as helper
from homeassistant.loader import IntegrationNotLoaded, async_get_loaded_integration

from sandbox_protocol.messages.actions import action_list_pb2 as pb
from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import Kind

from ...access.grants import actions
from ...access.grants.calls import is_entity_action, script_entity
from ..base import Feature
from .services import ServiceMirror

type _Key = tuple[str, str]

# The user describes their actions, and may give a field a code as its default.
_SCRIPTS = ("python_script", "script")


class ActionLister(Feature):
    """Keeps the child's list current."""

    _services = needs(ServiceMirror)

    def register(self) -> None:
        """Follow the actions."""
        self._sent: dict[_Key, str] = {}
        self.peer.on_call(pb.DescribeActions, self._async_describe)
        self.listen(EVENT_SERVICE_REGISTERED, self._on_action)
        self.listen(EVENT_SERVICE_REMOVED, self._on_action)

    def grants_changed(self) -> None:
        """Send what is new, and take back those of an integration that has joined."""
        services = self.hass.services.async_services()
        present = {(domain, name) for domain in services for name in services[domain]}
        self._update(present | self._sent.keys())

    def _on_action(self, event: Event[Any]) -> None:
        if self.integrations:
            self._update({(event.data["domain"], event.data["service"])})

    def _update(self, keys: set[_Key]) -> None:
        change = pb.ActionsChanged()
        for key in sorted(keys):
            if (response := self._listed(key)) == self._sent.get(key):
                continue
            if response is None:
                del self._sent[key]
                change.removed.add(domain=key[0], service=key[1])
            else:
                self._sent[key] = response
                change.added.add(
                    domain=key[0], service=key[1], supports_response=response
                )
        if change.added or change.removed:
            self.peer.push(change)

    def _listed(self, key: _Key) -> str | None:
        """Return how an action responds, if the child is to know of it."""
        service = actions.find(self.hass, ".".join(key))
        # Told of its own, a new process would not register them again.
        if not service or key[0] in self.integrations or self._services.is_own(key):
            return None
        # Home Assistant takes any other value, such as plain text, for "optional".
        mode: object = service.supports_response
        return mode if isinstance(mode, SupportsResponse) else SupportsResponse.OPTIONAL

    async def _async_describe(self, _: pb.DescribeActions) -> Value:
        described = await helper.async_get_all_descriptions(self.hass)
        control = self.authority.scope(Kind.CONTROL)
        rows = er.async_get(self.hass).entities.values() if control else ()
        controlled = {row.platform for row in rows if control.has_entity(row.entity_id)}
        shown: dict[str, dict[str, Any]] = {}
        for domain, name in self._sent:
            description = described.get(domain, {}).get(name)
            if description and (
                self._is_published(domain) or self._is_granted(domain, name, controlled)
            ):
                shown.setdefault(domain, {})[name] = description
        return Value(value=self.values.encode(shown, lenient=True))

    def _is_published(self, domain: str) -> bool:
        """Return whether a domain's descriptions come with Home Assistant."""
        try:
            integration = async_get_loaded_integration(self.hass, domain)
        except IntegrationNotLoaded:
            return False
        return integration.is_built_in and domain not in _SCRIPTS

    def _is_granted(self, domain: str, name: str, controlled: set[str]) -> bool:
        """`controlled` are the integrations of the entities that it may control."""
        authority, action = self.authority, f"{domain}.{name}"
        if authority.scope(Kind.READ).is_everything or authority.allows(
            Kind.ACTIONS, action
        ):
            return True
        if domain == "script" and (entity_id := script_entity(self.hass, name)):
            return authority.scope(Kind.CONTROL).has_entity(entity_id)
        service = actions.find(self.hass, action)
        return bool(
            service and domain in controlled and is_entity_action(domain, service)
        )
