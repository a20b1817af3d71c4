"""The `system_health` platform of a sandboxed integration."""

from typing import TYPE_CHECKING, Any

from homeassistant.core import HomeAssistant

from sandbox_protocol.messages import system_health_pb2 as pb

from ..links import require_link
from .base import require_storable

if TYPE_CHECKING:
    from homeassistant.components.system_health import SystemHealthRegistration

    from ..stand_in import StandIn


def system_health_members(stand_in: StandIn) -> dict[str, Any]:
    """Return the functions of the platform."""
    domain = stand_in.domain

    def async_register(hass: HomeAssistant, register: SystemHealthRegistration) -> None:
        async def async_get_info(hass: HomeAssistant) -> dict[str, Any]:
            bridge = await stand_in.async_serving_bridge()
            reply = await bridge.call(pb.GetHealth(domain=domain), pb.Health)
            if reply.manage_url:
                register.manage_url = require_link(reply.manage_url)
            info = bridge.channel.codec.values.decode_dict(reply.info)
            for key, value in info.items():
                _checked(key, value)

            async def async_wait_for(key: str) -> Any:
                request = pb.AwaitHealth(domain=domain, key=key)
                return _checked(key, await bridge.async_ask(request))

            return info | {key: async_wait_for(key) for key in reply.pending}

        register.async_register_info(async_get_info)

    return {"async_register": async_register}


def _checked(key: str, value: Any) -> Any:
    """Return a value, unless it would spoil the page that all integrations share."""
    require_storable({key: {key: value}})
    if isinstance(value, dict) and "more_info" in value:
        require_link(value["more_info"])
    return value
