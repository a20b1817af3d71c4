"""Where `mqtt` looks for its client and its entry.

Its public functions check the entry and pass each call to the client, so the child
puts its own there. The entry is found only by its domain. MQTT's own names are not in
`NEEDS`, since checking would import it.
"""

import asyncio
from collections.abc import Callable
from types import SimpleNamespace

from homeassistant.config_entries import ConfigEntry, ConfigEntryItems
from homeassistant.core import HomeAssistant
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.seams import intercept

NEEDS = (
    "homeassistant.config_entries:ConfigEntryItems._hass",
    "homeassistant.config_entries:ConfigEntryItems.get_entries_for_domain",
)

SIGNAL_CONNECTION = "mqtt_connection_state"
SIGNAL_SUBSCRIBED = "mqtt_processed_subscriptions"

_AVAILABLE: HassKey[asyncio.Future[bool]] = HassKey("mqtt_client_available")
_ENTRY: HassKey[ConfigEntry | None] = HassKey("sandbox_client.mqtt_entry")


def open_client(hass: HomeAssistant, client: object) -> None:
    """Put an object in the place of `MQTT`, with what the subscription helpers use."""
    hass.data.setdefault("mqtt", SimpleNamespace(client=client, debug_info_entities={}))


def set_entry(hass: HomeAssistant, entry: ConfigEntry | None) -> None:
    """Make this what a search for MQTT's entries finds."""
    hass.data[_ENTRY] = entry
    intercept(ConfigEntryItems, "get_entries_for_domain", _entries_for_domain)


def _entries_for_domain(
    original: Callable[..., list[ConfigEntry]], items: ConfigEntryItems, domain: str
) -> list[ConfigEntry]:
    if domain == "mqtt" and (entry := items._hass.data.get(_ENTRY)):
        return [entry]
    return original(items, domain)


def set_available(hass: HomeAssistant, available: bool | None) -> None:
    """Answer `async_wait_for_mqtt_client`, or with None make it wait."""
    future = hass.data.get(_AVAILABLE)
    if future is None or future.done():
        future = hass.data[_AVAILABLE] = hass.loop.create_future()
    if available is not None:
        future.set_result(available)
