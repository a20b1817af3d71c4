"""The tables of cloudhooks and webhooks, and the cloud's own signals.

Neither component says publicly what an id is in use for, and a login has no public
listener.
"""

from typing import Any

from homeassistant.components import webhook
from homeassistant.core import HomeAssistant

# For a login or a logout, and for a change in remote access.
SIGNALS = ("cloud_event", "cloud_remote_update")


def cloudhooks(hass: HomeAssistant) -> dict[str, dict[str, Any]]:
    """Return all cloudhooks, by webhook id."""
    table: dict[str, dict[str, Any]] = hass.data["cloud"].client.cloudhooks
    return table


def webhook_domain(hass: HomeAssistant, webhook_id: str) -> str | None:
    """Return the integration that has a webhook registered, if any has."""
    registered = hass.data.get(webhook._HANDLERS, {}).get(webhook_id)
    return registered.domain if registered else None


def remote_urls(hass: HomeAssistant, cloud: Any) -> list[str]:
    """Return the home's remote addresses. Until 2026.12 there is one."""
    if hasattr(cloud, "async_remote_ui_urls"):
        return list(cloud.async_remote_ui_urls(hass))
    return [cloud.async_remote_ui_url(hass)]
