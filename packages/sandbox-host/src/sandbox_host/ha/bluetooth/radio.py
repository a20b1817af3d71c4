"""Main's manager, and connecting as bleak-retry-connector does.

The component's functions leave out much of its manager, such as the callbacks for
scanners. A connection's retries are the child's, so main makes one attempt of the same
kind: without the warning about a bare client, and with a cache only if that is valid.
"""

from collections.abc import Callable
import sys
from typing import TYPE_CHECKING, Any

from homeassistant.core import HomeAssistant

from sandbox_protocol.messages.bluetooth.gatt_pb2 import Connect

if TYPE_CHECKING:
    from homeassistant.components.bluetooth.manager import HomeAssistantBluetoothManager

type Manager = HomeAssistantBluetoothManager


def manager_of(hass: HomeAssistant) -> Manager:
    """Return the one manager."""
    component = sys.modules["homeassistant.components.bluetooth"]
    manager: Manager = component._get_manager(hass)
    return manager


async def async_connect(
    manager: Manager, request: Connect, on_disconnected: Callable[[Any], None]
) -> Any:
    """Return a `BleakClient` that is connected through the best scanner."""
    connector = sys.modules["bleak_retry_connector"]
    device = manager.async_ble_device_from_address(request.address, True)
    use_cache = request.use_cache
    if use_cache and device:
        use_cache = await connector._has_valid_services_in_cache(device)
    client = sys.modules["habluetooth"].HaBleakClientWrapper(
        request.address,
        on_disconnected,
        list(request.services) or None,
        timeout=request.timeout,
        pair=request.pair,
        _is_retry_client=True,
    )
    await client.connect(timeout=request.timeout, dangerous_use_bleak_cache=use_cache)
    return client
