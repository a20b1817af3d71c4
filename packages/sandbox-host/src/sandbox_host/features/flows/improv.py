"""Lets Improv's dialog lead on to ESPHome's, once a node has joined the Wi-Fi.

ESPHome tells Improv through an object that the two share. Main has all that it would
say in the node's announcement, so nothing need cross.
"""

from contextlib import suppress
import sys
from typing import Any

from homeassistant.config_entries import SOURCE_ZEROCONF

from .flow_handlers import RemoteFlow

_IMPROV = "homeassistant.components.improv_ble"


def tell_improv(flow: RemoteFlow, data: Any) -> None:
    """Offer a flow that shows a form to Improv, if `data` announces a node."""
    if (
        flow.source == SOURCE_ZEROCONF
        # Not by its class: flows must outlast the loss of a way of being discovered.
        and hasattr(data, "properties")
        and flow.handler == "esphome"
        and flow.hosted.custom_folder is None
        and (
            register := getattr(
                sys.modules.get(_IMPROV), "async_register_next_flow", None
            )
        )
    ):
        with suppress(ValueError):
            *head, last = bytes.fromhex(data.properties.get("mac") or "")
            # An ESP32's Bluetooth address is two above that of its Wi-Fi.
            address = bytes([*head, (last + 2) % 256]).hex(":")
            register(flow.hass, address, flow.flow_id)
