from homeassistant.components.device_tracker import ScannerEntity
from homeassistant.helpers.device_registry import DeviceInfo


async def async_setup_entry(hass, entry, add):
    add([Client()])


class Client(ScannerEntity):
    """Disabled, as most are, so no state tells of it."""

    _attr_device_info = DeviceInfo()
    _attr_hostname = "printer"
    _attr_ip_address = "192.0.2.7"
    _attr_mac_address = "02:00:00:00:00:07"
    is_connected = True
