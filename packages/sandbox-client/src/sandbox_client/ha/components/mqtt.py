"""Where `mqtt` looks for its client and its entry.

Its public functions check the entry and pass each call to the client, so the child
puts its own there. The entry is found only by its domain.
"""

import asyncio
from collections.abc import Callable
from typing import Any, NoReturn

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant
from homeassistant.util.hass_dict import HassKey

SIGNAL_CONNECTION = "mqtt_connection_state"
SIGNAL_SUBSCRIBED = "mqtt_processed_subscriptions"

_AVAILABLE: HassKey[asyncio.Future[bool]] = HassKey("mqtt_client_available")


class _Data:
    """As much of `MqttData` as the public functions and the helpers use."""

    def __init__(self, client: object, refuse: Callable[[str], NoReturn]) -> None:
        self.client = client
        self.debug_info_entities: dict[str, Any] = {}
        self._refuse = refuse

    def __getattr__(self, name: str) -> NoReturn:
        self._refuse(name)


def open_client(
    hass: HomeAssistant, client: object, refuse: Callable[[str], NoReturn]
) -> None:
    """Put an object in the place of `MQTT`. `refuse` gets each name that is lacking."""
    hass.data.setdefault("mqtt", _Data(client, refuse))


def set_entry(hass: HomeAssistant, entry: ConfigEntry | None) -> None:
    """Make this what a search for MQTT's entries finds."""
    items = hass.config_entries._entries

    def entries_for_domain(domain: str) -> list[ConfigEntry]:
        if domain == "mqtt" and entry:
            return [entry]
        return type(items).get_entries_for_domain(items, domain)

    vars(items)["get_entries_for_domain"] = entries_for_domain


def set_available(hass: HomeAssistant, available: bool | None) -> None:
    """Answer `async_wait_for_mqtt_client`, or with None make it wait."""
    future = hass.data.get(_AVAILABLE)
    if future is None or future.done():
        future = hass.data[_AVAILABLE] = hass.loop.create_future()
    if available is not None:
        future.set_result(available)
