"""Has a user of its own, and uses dashboards, Thread and the web server."""

from homeassistant.components import thread
from homeassistant.components.lovelace.const import ConfigNotFound
from homeassistant.core import SupportsResponse
from homeassistant.helpers.aiohttp_client import async_get_clientsession


async def sign_in(hass, name, group="system-users"):
    user = await hass.auth.async_create_system_user(
        name, group_ids=[group], local_only=True
    )
    token = await hass.auth.async_create_refresh_token(user)
    again = await hass.auth.async_get_user(user.id)
    assert again.local_only
    assert [each.token for each in again.refresh_tokens.values()] == [token.token]
    return {"id": user.id, "token": hass.auth.async_create_access_token(token)}


async def change_user(hass, user_id, **changes):
    await hass.auth.async_update_user(await _user(hass, user_id), **changes)


async def add_token(hass, user_id):
    await hass.auth.async_create_refresh_token(await _user(hass, user_id), "http://x/")


async def sign_out(hass, user_id):
    for each in list((await _user(hass, user_id)).refresh_tokens.values()):
        hass.auth.async_remove_refresh_token(each)


async def remove_user(hass, user_id):
    await hass.auth.async_remove_user(await _user(hass, user_id))


async def _user(hass, user_id):
    return await hass.auth.async_get_user(user_id)


async def dashboards(hass):
    found = {}
    for key, each in hass.data["lovelace"].dashboards.items():
        try:
            content = await each.async_load(False)
        except ConfigNotFound:
            content = None
        info = await each.async_get_info()
        found[str(key)] = [each.url_path, each.mode, each.config, info, content]
    return found


async def save_dashboard(hass):
    await hass.data["lovelace"].dashboards[None].async_save({})


async def dataset(hass):
    return await thread.async_get_preferred_dataset(hass)


async def fetch(hass, url):
    async with async_get_clientsession(hass).get(url) as reply:
        return reply.status


async def async_setup(hass, config):
    async def run(call):
        return {"result": await globals()[call.data["deed"]](hass, **call.data["with"])}

    hass.services.async_register("hall_screen", "run", run, None, SupportsResponse.ONLY)
    return True
