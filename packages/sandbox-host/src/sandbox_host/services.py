"""The integration's actions."""

from typing import Final

from homeassistant.core import (
    HomeAssistant,
    ServiceCall,
    ServiceResponse,
    SupportsResponse,
    callback,
)
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.service import async_register_admin_service
from homeassistant.helpers.typing import VolDictType
import probatio

from .const import DOMAIN
from .manager import SandboxManager

ASSIGN_FIELDS: Final[VolDictType] = {
    probatio.Required("integration"): cv.string,
    probatio.Required("group"): cv.string,
    probatio.Optional("files", default=list): probatio.All(cv.ensure_list, [cv.string]),
}


@callback
def async_setup(hass: HomeAssistant, manager: SandboxManager) -> None:
    """Register the actions."""

    async def assign(call: ServiceCall) -> ServiceResponse:
        return await manager.mover.async_assign(
            call.data["integration"], call.data["group"], call.data["files"]
        )

    async_register_admin_service(
        hass,
        DOMAIN,
        "assign",
        assign,
        probatio.Schema(ASSIGN_FIELDS),
        SupportsResponse.OPTIONAL,
    )
