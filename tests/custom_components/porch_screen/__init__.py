"""Keeps the id of its user in its entry, and signs in once for each set-up."""

from homeassistant.core import SupportsResponse


async def async_setup_entry(hass, entry):
    auth = hass.auth
    if not (user := await auth.async_get_user(entry.data["user"])):
        user = await auth.async_create_system_user("Porch", group_ids=["system-users"])
        hass.config_entries.async_update_entry(entry, data={"user": user.id})
    token = await auth.async_create_refresh_token(user)

    async def show(call):
        return {"token": auth.async_create_access_token(token)}

    hass.services.async_register(
        entry.domain, "show", show, None, SupportsResponse.ONLY
    )
    return True


async def async_unload_entry(hass, entry):
    return True
