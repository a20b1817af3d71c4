"""Sends calls of actions that are not the child's to main."""

from collections.abc import Mapping
import logging
from typing import Any

from homeassistant.components import persistent_notification
from homeassistant.const import ATTR_ENTITY_ID
from homeassistant.core import (
    Context,
    Service,
    ServiceRegistry,
    ServiceResponse,
    SupportsResponse,
    callback,
)
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.entity import entity_sources

from sandbox_protocol import EncodeError
from sandbox_protocol.messages.actions.control_pb2 import CallAction
from sandbox_protocol.ordering import needs
from sandbox_protocol.records import sendable

from ...ha.actions import open_updates
from ..base import Feature
from ..lifecycle.core import context_to
from ..reporting.gaps import GapReporter
from .action_list import ActionList, local_action
from .services import ServiceMirror

_LOGGER = logging.getLogger(__name__)

# Only main knows what these stand for.
_INDIRECT_TARGETS = ("area_id", "device_id", "exclude", "floor_id", "label_id")
_GENERIC = ("toggle", "turn_off", "turn_on", "update_entity")


class ActionCaller(Feature):
    """Decides where a call runs. Main decides whether it may."""

    action_list = needs(ActionList)
    gaps = needs(GapReporter)
    services = needs(ServiceMirror)

    def register(self) -> None:
        """Replace the action registry, which is still empty."""
        self.hass.services = _Registry(self)
        self.context.off.attempt(
            "forced_updates", open_updates, self.hass, self._async_update
        )

    def runs_here(self, domain: str, service: str, data: Mapping[str, Any]) -> bool:
        """Return whether a call is of its own action, or on its own entities."""
        if domain in self.context.hosted or self.services.is_own(domain, service):
            return True
        if local_action(self.hass, domain, service) is None:
            return False
        if domain == persistent_notification.DOMAIN:
            return True
        if domain == "homeassistant" and service not in _GENERIC:
            return False
        entity_ids = data.get(ATTR_ENTITY_ID)
        if isinstance(entity_ids, str):
            entity_ids = [each.strip() for each in entity_ids.split(",")]
        own = entity_sources(self.hass)
        return (
            isinstance(entity_ids, list | tuple | set)
            and all(
                isinstance(each, str) and each.lower() in own for each in entity_ids
            )
            and not any(each in data for each in _INDIRECT_TARGETS)
        )

    async def async_call_main(self, request: CallAction, data: Any) -> Any:
        """Have main run an action, and return the response."""
        request.integration = self.gaps.actor() or ""
        try:
            request.data = sendable(self.values.encode(data))
        except EncodeError as err:
            raise HomeAssistantError(
                f"The call of {request.domain}.{request.service} cannot leave its"
                f" sandbox: {err}"
            ) from err
        return await self.async_ask(request)

    async def _async_update(self, entity_id: str) -> bool:
        if entity_id in entity_sources(self.hass):
            return False
        request = CallAction(
            domain="homeassistant", service="update_entity", blocking=True
        )
        try:
            await self.async_call_main(request, {ATTR_ENTITY_ID: entity_id})
        except HomeAssistantError as err:
            # The helper raises for no entity that it cannot update.
            _LOGGER.warning("Forced update of %s failed: %s", entity_id, err)
        return True


class _Registry(ServiceRegistry):
    """Shows main's actions beside the child's, and calls each where it runs."""

    __slots__ = ("_caller",)

    def __init__(self, caller: ActionCaller) -> None:
        super().__init__(caller.hass)
        self._caller = caller

    def local(self) -> dict[str, dict[str, Service]]:
        return super().async_services_internal()

    def _on_main(self) -> dict[str, dict[str, Service]]:
        return self._caller.action_list.on_main

    def _find(self, domain: str, service: str) -> Service | None:
        domain, service = domain.lower(), service.lower()
        on_main = self._on_main().get(domain, {})
        return local_action(self._caller.hass, domain, service) or on_main.get(service)

    @callback
    def async_services(self) -> dict[str, dict[str, Service]]:
        domains = self._on_main() | self.local()
        return {each: self.async_services_for_domain(each) for each in domains}

    @callback
    def async_services_internal(self) -> dict[str, dict[str, Service]]:
        return self.async_services()

    @callback
    def async_services_for_domain(self, domain: str) -> dict[str, Service]:
        return self._on_main().get(domain, {}) | self.local().get(domain, {})

    def has_service(self, domain: str, service: str) -> bool:
        return self._find(domain, service) is not None

    def supports_response(self, domain: str, service: str) -> SupportsResponse:
        found = self._find(domain, service)
        return found.supports_response if found else SupportsResponse.NONE

    async def async_call(
        self,
        domain: str,
        service: str,
        service_data: dict[str, Any] | None = None,
        blocking: bool = False,
        context: Context | None = None,
        target: dict[str, Any] | None = None,
        return_response: bool = False,
    ) -> ServiceResponse:
        domain, service = domain.lower(), service.lower()
        data = {**(service_data or {}), **(target or {})}
        if self._caller.runs_here(domain, service, data):
            return await super().async_call(
                domain,
                service,
                service_data,
                blocking,
                context,
                target,
                return_response,
            )
        request = CallAction(
            domain=domain,
            service=service,
            blocking=bool(blocking),
            return_response=bool(return_response),
            context=context_to(context or Context()),
        )
        response: ServiceResponse = await self._caller.async_call_main(request, data)
        return response
