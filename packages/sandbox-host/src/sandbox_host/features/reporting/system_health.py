"""The `system_health` platform of a sandboxed integration."""

from typing import TYPE_CHECKING, Any

from homeassistant.core import HomeAssistant

from sandbox_protocol.messages.reporting import system_health_pb2 as pb

from ...util.links import require_link
from ..base import require_storable
from ..hosted import HostedIntegration

if TYPE_CHECKING:
    from homeassistant.components.system_health import SystemHealthRegistration


def system_health_members(hosted: HostedIntegration) -> dict[str, Any]:
    """Return the functions of the platform."""
    domain = hosted.domain

    def async_register(hass: HomeAssistant, register: SystemHealthRegistration) -> None:
        async def async_get_info(hass: HomeAssistant) -> dict[str, Any]:
            peer = await hosted.async_serving_peer()
            reply = await peer.call(pb.GetHealth(domain=domain), pb.Health)
            if reply.manage_url:
                register.manage_url = require_link(reply.manage_url)
            info = peer.values.decode_dict(reply.info)
            for key, value in info.items():
                _checked(key, value)

            async def async_wait_for(key: str) -> Any:
                request = pb.AwaitHealth(domain=domain, key=key)
                return _checked(key, await peer.async_ask(request))

            return info | {key: async_wait_for(key) for key in reply.pending}

        register.async_register_info(async_get_info)

    return {"async_register": async_register}


def _checked(key: str, value: Any) -> Any:
    """Return a value, unless it would spoil the page that all integrations share."""
    require_storable({key: {key: value}})
    if isinstance(value, dict) and "more_info" in value:
        require_link(value["more_info"])
    return value
