"""Uses all that `cloud` offers. A copy under another name is another integration."""

from contextlib import suppress

from homeassistant.components import cloud, webhook
from homeassistant.core import SupportsResponse, callback
from homeassistant.exceptions import HomeAssistantError

DOMAIN = __name__.rpartition(".")[2]


async def async_setup_entry(hass, entry):
    heard = []

    @callback
    def on_connection(state):
        heard.append([cloud.CloudConnectionState(state).name, status()["connected"]])

    cloud.async_listen_connection_change(hass, on_connection)
    cloud.async_listen_cloudhook_change(hass, "bell", heard.append)

    def status():
        urls = None
        with suppress(cloud.CloudNotAvailable):
            urls = [cloud.async_remote_ui_url(hass), cloud.async_remote_ui_urls(hass)]
        return {
            "loaded": "cloud" in hass.config.components,
            "logged in": cloud.async_is_logged_in(hass),
            "connected": cloud.async_is_connected(hass),
            "subscribed": cloud.async_active_subscription(hass),
            "urls": urls,
        }

    async def handle(*_):
        pass

    async def run(call):
        deed, webhook_id = call.data["deed"], call.data.get("webhook_id")
        if deed == "status":
            return {"result": status()}
        if deed == "heard":
            return {"result": heard}
        if deed == "register":
            webhook.async_register(hass, DOMAIN, "Hook", webhook_id, handle)
            return {"result": None}
        try:
            change = getattr(cloud, f"async_{deed}_cloudhook")
            return {"result": await change(hass, webhook_id)}
        except (HomeAssistantError, ValueError) as err:
            return {"result": type(err).__name__}

    hass.services.async_register(
        DOMAIN, "run", run, supports_response=SupportsResponse.ONLY
    )
