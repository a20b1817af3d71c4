"""The devices that `usb` has seen. It announces only the changes."""

from typing import Any

from homeassistant.core import HomeAssistant


def known_devices(hass: HomeAssistant) -> set[Any]:
    """Return the USB devices of the last scan."""
    devices: set[Any] = hass.data["usb"]._last_processed_devices
    return devices
