"""Tells a child of main's actions: all of them, or those that it may call."""

from typing import Any

from homeassistant.const import EVENT_SERVICE_REGISTERED, EVENT_SERVICE_REMOVED
from homeassistant.core import Event
from homeassistant.helpers import (
    device_registry as dr,
    entity_registry as er,
    service as helper,
)

from sandbox_protocol.messages import action_list_pb2 as pb
from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.tables.grants import Kind

from ..grants import actions
from ..grants.calls import is_entity_action, script_entity
from ..grants.scope import EVERYTHING
from .base import Feature

type _Key = tuple[str, str]


class ActionLister(Feature):
    """Keeps the child's list current."""

    def register(self) -> None:
        """Follow the actions, and what decides which of them control allows."""
        self._sent: dict[_Key, str] = {}
        self._controlled: set[str] = set()
        """The domains and the integrations of the entities that it may control."""
        self.channel.on_call(pb.DescribeActions, self._async_describe)
        self.listen(EVENT_SERVICE_REGISTERED, self._on_action)
        self.listen(EVENT_SERVICE_REMOVED, self._on_action)
        self.listen(er.EVENT_ENTITY_REGISTRY_UPDATED, self._on_row)
        self.listen(dr.EVENT_DEVICE_REGISTRY_UPDATED, self._on_device)

    def grants_changed(self) -> None:
        """Send what is new to the child, and take back what it may no longer know."""
        control = self.bridge.grants.scope(Kind.CONTROL)
        self._controlled = {each.partition(".")[0] for each in control.values}
        for row in er.async_get(self.hass).entities.values() if control else ():
            if control.has_entity(row.entity_id):
                self._controlled |= {row.domain, row.platform}
        services = self.hass.services.async_services()
        present = {(domain, name) for domain in services for name in services[domain]}
        self._update(present | self._sent.keys())

    def _on_action(self, event: Event[Any]) -> None:
        self._update({(event.data["domain"], event.data["service"])})

    def _on_row(self, event: Event[Any]) -> None:
        row = er.async_get(self.hass).async_get(event.data["entity_id"])
        if (
            row
            and not self._controlled >= {row.domain, row.platform}
            and self.bridge.grants.scope(Kind.CONTROL).has_entity(row.entity_id)
        ):
            self.grants_changed()

    def _on_device(self, event: Event[Any]) -> None:
        moved = event.data.get("changes", {}).keys() & {"area_id", "labels"}
        if moved and self.bridge.grants.scope(Kind.CONTROL):
            self.grants_changed()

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
            self.channel.push(change)

    def _listed(self, key: _Key) -> str | None:
        """Return how an action responds, if the child is to know of it."""
        bridge, grants = self.bridge, self.bridge.grants
        domain, action = key[0], ".".join(key)
        service = actions.find(self.hass, action)
        # Told of its own, a new process would not register them again.
        if not service or domain in bridge.hosted or bridge.services.is_own(key):
            return None
        is_listed = (
            grants.scope(Kind.READ).is_everything
            or grants.allows(Kind.ACTIONS, action)
            or (
                not self._controlled.isdisjoint((domain, EVERYTHING))
                and is_entity_action(domain, service)
                and not actions.needs_naming(self.hass, action)
            )
            or (domain == "script" and self._controls_script(key[1]))
        )
        return service.supports_response.value if is_listed else None

    def _controls_script(self, name: str) -> bool:
        entity_id = script_entity(self.hass, name)
        control = self.bridge.grants.scope(Kind.CONTROL)
        return entity_id is not None and control.has_entity(entity_id)

    async def _async_describe(self, _: pb.DescribeActions) -> Value:
        described = (
            await helper.async_get_all_descriptions(self.hass) if self._sent else {}
        )
        shown: dict[str, dict[str, Any]] = {}
        for domain, name in self._sent:
            if description := described.get(domain, {}).get(name):
                shown.setdefault(domain, {})[name] = description
        return Value(value=self.values.encode(shown, lenient=True))
