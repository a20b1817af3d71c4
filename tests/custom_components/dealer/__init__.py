"""Adds its cards to dashboards, from a static path and from a copy in `www`."""

from pathlib import Path
import shutil

from homeassistant.components import websocket_api
from homeassistant.components.http import StaticPathConfig
from homeassistant.components.lovelace.resources import ResourceStorageCollection

WWW = Path(__file__).with_name("www")


async def put(hass, url):
    """Add a resource or give it a new version, as most integrations do."""
    resources = hass.data["lovelace"].resources
    if not resources.loaded:
        await resources.async_load()
    is_stored = isinstance(resources, ResourceStorageCollection)
    for item in resources.async_items():
        if item["url"].partition("?")[0] == url.partition("?")[0]:
            if is_stored:
                await resources.async_update_item(item["id"], {"url": url})
            else:
                item["url"] = url
            return
    if is_stored:
        await resources.async_create_item({"res_type": "module", "url": url})
    else:
        resources.data.append({"type": "module", "url": url})


@websocket_api.websocket_command({"type": "dealer/change", "put": [str], "drop": [str]})
@websocket_api.async_response
async def change(hass, connection, msg):
    lovelace = hass.data["lovelace"]
    resources = lovelace.resources
    for url in msg["put"]:
        await put(hass, url)
    for item in [
        each for each in resources.async_items() if each["url"] in msg["drop"]
    ]:
        await resources.async_delete_item(item["id"])
    urls = sorted(each["url"] for each in resources.async_items())
    info = await resources.async_get_info()
    connection.send_result(
        msg["id"], {"mode": lovelace.resource_mode, "urls": urls} | info
    )


def copy(target):
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(WWW / "card.js", target)


async def async_setup(hass, config):
    await hass.http.async_register_static_paths([StaticPathConfig("/deck", str(WWW))])
    await put(hass, "/deck/card.js?v=1")
    for name in ("joker.js", "community/dealer-cards/ace.js"):
        await hass.async_add_executor_job(copy, hass.config.path("www", name))
        await put(hass, f"/local/{name}")
    websocket_api.async_register_command(hass, change)
    return True
