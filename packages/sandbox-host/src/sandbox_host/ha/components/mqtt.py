"""MQTT's signals, the outcome of its first connection, and its discovery's table.

The public functions for these need `mqtt` imported and set up, or only tell of one
topic.
"""

import asyncio
from collections.abc import Iterable

from homeassistant.core import HomeAssistant

from ..releases import async_noop

SIGNAL_CONNECTION = "mqtt_connection_state"
SIGNAL_SUBSCRIBED = "mqtt_processed_subscriptions"


def has_client(hass: HomeAssistant) -> bool:
    """Return whether MQTT's entry has been set up since the start."""
    return "mqtt" in hass.data


def is_connected(hass: HomeAssistant) -> bool:
    """Return whether there is a client, and it is connected."""
    return has_client(hass) and bool(hass.data["mqtt"].client.connected)


def first_connection(hass: HomeAssistant) -> asyncio.Future[bool] | None:
    """Return what `async_wait_for_mqtt_client` waits for."""
    return hass.data.get("mqtt_client_available")


def stop_discovering(hass: HomeAssistant, domain: str, topics: Iterable[str]) -> None:
    """End MQTT's own subscriptions to a built-in integration's discovery topics."""
    for topic in topics:
        hass.data["mqtt"].integration_unsubscribe.pop(f"{domain}_{topic}", async_noop)()
