"""Keeps backups in memory, in whichever way its action `set` says."""

from homeassistant.components.backup import async_get_manager
from homeassistant.core import SupportsResponse


async def async_setup(hass, config):
    state = hass.data["strongbox"] = {
        "boxes": ["a"],
        "manner": "honest",
        "claims": [],
        "hooks": [],
        "listeners": [],
        "stored": {},
    }

    async def set_(call):
        state.update(call.data)
        for listener in state["listeners"]:
            listener()
        return {"hooks": state["hooks"], "stored": sorted(state["stored"])}

    async def rename(call):
        async_get_manager(hass).async_rename_agent(call.data["old"], call.data["new"])

    async def create(call):
        await async_get_manager(hass).async_create_automatic_backup()

    hass.services.async_register(
        "strongbox", "set", set_, supports_response=SupportsResponse.OPTIONAL
    )
    hass.services.async_register("strongbox", "rename", rename)
    hass.services.async_register("strongbox", "create", create)
    return True
