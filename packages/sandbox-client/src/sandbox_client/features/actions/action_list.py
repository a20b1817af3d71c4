"""Those of main's actions that the child knows of."""

from typing import Any

from homeassistant.const import EVENT_SERVICE_REGISTERED, EVENT_SERVICE_REMOVED
from homeassistant.core import (
    HomeAssistant,
    Service,
    ServiceCall,
    ServiceRegistry,
    ServiceResponse,
    SupportsResponse,
)

from sandbox_protocol.messages.actions import action_list_pb2 as pb

from ...ha.actions import open_descriptions
from ..base import Feature


def local_action(hass: HomeAssistant, domain: str, service: str) -> Service | None:
    """Return an action that is registered in the child."""
    actions = ServiceRegistry.async_services_internal(hass.services)
    return actions.get(domain, {}).get(service)


class ActionList(Feature):
    """Holds what the action registry shows besides the child's own actions."""

    def register(self) -> None:
        """Take main's changes."""
        self.on_main: dict[str, dict[str, Service]] = {}
        self.channel.on_push(pb.ActionsChanged, self._on_changed)
        self.context.off.attempt(
            "action_descriptions", open_descriptions, self.hass, self._async_describe
        )

    def _on_changed(self, message: pb.ActionsChanged) -> None:
        for each in message.removed:
            del self.on_main[each.domain][each.service]
            if not self.on_main[each.domain]:
                del self.on_main[each.domain]
            self._announce(EVENT_SERVICE_REMOVED, each)
        for each in message.added:
            self.on_main.setdefault(each.domain, {})[each.service] = Service(
                self._async_handle,
                None,
                each.domain,
                each.service,
                supports_response=SupportsResponse(each.supports_response),
            )
            self._announce(EVENT_SERVICE_REGISTERED, each)

    def _announce(self, event_type: str, action: pb.Action) -> None:
        if not local_action(self.hass, action.domain, action.service):
            data = {"domain": action.domain, "service": action.service}
            self.hass.bus.async_fire(event_type, data)

    async def _async_handle(self, call: ServiceCall) -> ServiceResponse:
        """Serve one who takes a handler from the registry, and calls that."""
        return await self.hass.services.async_call(
            call.domain,
            call.service,
            dict(call.data),
            blocking=True,
            context=call.context,
            return_response=call.return_response,
        )

    async def _async_describe(self) -> dict[tuple[str, str], dict[str, Any]]:
        described = await self.async_ask(pb.DescribeActions()) if self.on_main else {}
        return {
            (domain, name): described.get(domain, {}).get(name, {"fields": {}})
            for domain, services in self.on_main.items()
            for name in services
        }
