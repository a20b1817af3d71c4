"""The integration's actions. Each is also a WebSocket command."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any, Final, NamedTuple

from homeassistant.core import (
    HomeAssistant,
    ServiceCall,
    ServiceResponse,
    SupportsResponse,
    callback,
)
from homeassistant.exceptions import ServiceValidationError
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.service import async_register_admin_service
from homeassistant.helpers.typing import VolDictType

from ._seams.releases import vol
from .const import DOMAIN
from .grants import commands as grants
from .stand_ins import DATA_STAND_INS


class Command(NamedTuple):
    """Something that an admin can have done."""

    run: Callable[[HomeAssistant, Mapping[str, Any]], Awaitable[dict[str, Any]]]
    fields: VolDictType
    response: SupportsResponse = SupportsResponse.OPTIONAL


_ASSIGN_FIELDS: Final[VolDictType] = {
    vol.Required("integration"): cv.string,
    vol.Required("group"): cv.string,
    vol.Optional("files", default=list): vol.All(cv.ensure_list, [cv.string]),
}


async def _async_assign(hass: HomeAssistant, data: Mapping[str, Any]) -> dict[str, Any]:
    mover = hass.data[DATA_STAND_INS].manager.mover
    return await mover.async_assign(data["integration"], data["group"], data["files"])


async def _async_restart(
    hass: HomeAssistant, data: Mapping[str, Any]
) -> dict[str, Any]:
    stand_ins, domain = hass.data[DATA_STAND_INS], data["integration"].strip().lower()
    if (stand_in := stand_ins.by_domain.get(domain)) is None:
        raise ServiceValidationError(
            translation_domain=DOMAIN,
            translation_key="not_sandboxed",
            translation_placeholders={"integration": domain},
        )
    await stand_in.supervisor.async_restart("it is being restarted")
    return {"group": stand_in.group}


COMMANDS: Final = {
    "restart": Command(_async_restart, {vol.Required("integration"): cv.string}),
    "assign": Command(_async_assign, _ASSIGN_FIELDS),
    "grant": Command(grants.async_grant, grants.GRANT_FIELDS),
    "revoke": Command(grants.async_revoke, grants.REVOKE_FIELDS),
    "grants": Command(grants.async_list, grants.LIST_FIELDS, SupportsResponse.ONLY),
}


@callback
def async_setup(hass: HomeAssistant) -> None:
    """Register the actions."""
    for name, command in COMMANDS.items():
        async_register_admin_service(
            hass,
            DOMAIN,
            name,
            partial(_async_run, command),
            vol.Schema(command.fields),
            command.response,
        )


async def _async_run(command: Command, call: ServiceCall) -> ServiceResponse:
    return await command.run(call.hass, call.data)
