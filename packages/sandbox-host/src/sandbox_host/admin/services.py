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

from ..ha.releases import vol
from ..loading.stand_in import DATA_STAND_INS, StandIn
from ..loading.updating import DATA_UPDATER
from ..loading.versions import versions_of
from ..model.const import DOMAIN, MAIN
from ..supervision.needs.preview import async_preview
from ..util.spelling import folded
from . import grant_commands as grants
from .typed_names import by_domain


class Command(NamedTuple):
    """Something that an admin can have done."""

    run: Callable[[HomeAssistant, Mapping[str, Any]], Awaitable[dict[str, Any]]]
    fields: VolDictType
    response: SupportsResponse = SupportsResponse.OPTIONAL


_INTEGRATION: Final[VolDictType] = {vol.Required("integration"): cv.string}
_ASSIGN_FIELDS: Final[VolDictType] = {
    **_INTEGRATION,
    vol.Required("group"): cv.string,
    vol.Optional("files", default=list): vol.All(cv.ensure_list, [cv.string]),
}


async def _async_assign(hass: HomeAssistant, data: Mapping[str, Any]) -> dict[str, Any]:
    mover = hass.data[DATA_STAND_INS].manager.mover
    move = await mover.async_assign(data["integration"], data["group"], data["files"])
    if folded(data["group"]) == MAIN:
        return move
    domain = move["integrations"][0]
    return move | {"preview": (await async_preview(hass, domain)).summary(hass)}


def _stand_in(hass: HomeAssistant, data: Mapping[str, Any]) -> StandIn:
    stand_ins, domain = hass.data[DATA_STAND_INS], data["integration"]
    if (stand_in := stand_ins.by_domain.get(domain)) is None:
        raise ServiceValidationError(
            translation_domain=DOMAIN,
            translation_key="not_sandboxed",
            translation_placeholders={"integration": domain},
        )
    return stand_in


async def _async_restart(
    hass: HomeAssistant, data: Mapping[str, Any]
) -> dict[str, Any]:
    await hass.data[DATA_UPDATER].async_restart(stand_in := _stand_in(hass, data))
    return {"group": stand_in.group}


async def _async_update(hass: HomeAssistant, data: Mapping[str, Any]) -> dict[str, Any]:
    stand_in = _stand_in(hass, data)
    await hass.data[DATA_UPDATER].async_restart(stand_in, even_declined=True)
    return {"group": stand_in.group}


async def _async_restart_only(
    hass: HomeAssistant, data: Mapping[str, Any]
) -> dict[str, Any]:
    stand_in = _stand_in(hass, data)
    await stand_in.supervisor.async_restart("it is being restarted")
    return {"group": stand_in.group}


async def _async_go_back(
    hass: HomeAssistant, data: Mapping[str, Any]
) -> dict[str, Any]:
    await hass.data[DATA_UPDATER].async_go_back(stand_in := _stand_in(hass, data))
    running = versions_of(hass, stand_in.domain).running
    return {"group": stand_in.group, "version": running}


RESTART_ONLY: Final = Command(by_domain(_async_restart_only), _INTEGRATION)
"""Keeps the code that runs. It is no action, as each sandbox has a button for it."""

UPDATE: Final = Command(by_domain(_async_update), _INTEGRATION)
"""Also runs a version that the user went back from, which no automation should do."""

COMMANDS: Final = {
    "restart": Command(by_domain(_async_restart), _INTEGRATION),
    "go_back": Command(by_domain(_async_go_back), _INTEGRATION),
    "assign": Command(_async_assign, _ASSIGN_FIELDS),
    "grant": Command(by_domain(grants.async_grant), grants.GRANT_FIELDS),
    "revoke": Command(by_domain(grants.async_revoke), grants.REVOKE_FIELDS),
    "grants": Command(
        by_domain(grants.async_list), grants.LIST_FIELDS, SupportsResponse.ONLY
    ),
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
