"""Bluetooth's manager and scanners, with their memory open to writing.

The real ones fill it from a radio, and decide for themselves which scanner is nearest
and when a device has gone. In a child, main has decided all that.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

import bleak_retry_connector
from bleak_retry_connector import BleakSlotManager, bleak_manager
from bluetooth_adapters import AdapterDetails, BluetoothAdapters
from habluetooth import (
    BaseHaScanner,
    BluetoothManager,
    BluetoothServiceInfoBleak,
    set_manager,
)
from habluetooth.usage import install_multiple_bleak_catcher
from homeassistant.components.bluetooth.manager import HomeAssistantBluetoothManager
from homeassistant.components.bluetooth.match import IntegrationMatcher
from homeassistant.components.bluetooth.storage import BluetoothStorage
from homeassistant.core import CALLBACK_TYPE, HomeAssistant

type History = dict[str, BluetoothServiceInfoBleak]


class _Adapters(BluetoothAdapters):
    """Main's, as far as a child knows them."""

    def __init__(self) -> None:
        self.known: dict[str, AdapterDetails] = {}

    @property
    def adapters(self) -> dict[str, AdapterDetails]:
        return self.known

    @property
    def default_adapter(self) -> str:
        return "hci0"


class IdleManager(HomeAssistantBluetoothManager):
    """A manager that opens no socket, keeps no timer and starts no flow."""

    def __init__(self, hass: HomeAssistant) -> None:
        """Become the manager that the component's functions use."""
        adapters = _Adapters()
        super().__init__(
            hass,
            IntegrationMatcher([]),
            adapters,
            BluetoothStorage(hass),
            BleakSlotManager(),
        )
        self._loop = asyncio.get_running_loop()
        self._adapters = self.adapters = adapters.known
        hass.data["bluetooth_manager"] = self

    def history(self, *, connectable: bool) -> History:
        """Return the latest advertisement of each device."""
        return self._connectable_history if connectable else self._all_history

    def announce(self, info: BluetoothServiceInfoBleak) -> None:
        """Call the callbacks that match an advertisement."""
        self._discover_service_info(info)

    def add_scanner(self, scanner: BaseHaScanner) -> CALLBACK_TYPE:
        """Register a scanner, without storing what it has heard."""
        return BluetoothManager.async_register_scanner(self, scanner)

    def take_over_libraries(
        self, reset: Callable[[str, bool], Awaitable[bool]]
    ) -> None:
        """Make bleak use this manager in the whole process, and never D-Bus.

        `reset` gets an address, and whether to forget its services or its connections.
        """

        async def close_by_address(address: str, *_: object, **__: object) -> None:
            await reset(address, False)

        async def close(device: Any, *_: object, **__: object) -> None:
            await reset(device.address, False)

        async def clear_cache(address: str) -> bool:
            return await reset(address, True)

        set_manager(self)
        install_multiple_bleak_catcher()
        vars(bleak_retry_connector).update(
            clear_cache=clear_cache,
            close_stale_connections=close,
            close_stale_connections_by_address=close_by_address,
        )
        connect = bleak_manager.get_global_bluez_manager_with_timeout
        vars(connect)["_has_dbus_socket"] = False


def heard_by(scanner: BaseHaScanner) -> History:
    """Return a scanner's latest advertisement of each device."""
    return scanner._previous_service_info


def set_last_detection(scanner: BaseHaScanner, time: float) -> None:
    """Set when a scanner last heard any device."""
    scanner._last_detection = time
