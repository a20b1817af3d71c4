"""Takes each advertisement from the scanners that an integration makes.

A scanner is bound to a manager as it is made, and calls it in compiled code. The only
hook is for advertisements that are news, so this manager remembers none.
"""

from collections.abc import Callable
from typing import Any, cast

from bleak.backends.client import BaseBleakClient
from bleak.backends.device import BLEDevice
from habluetooth import (
    BaseHaScanner,
    BluetoothManager,
    BluetoothServiceInfoBleak,
    base_scanner,
    get_manager,
)
from habluetooth.usage import ORIGINAL_BLEAK_CLIENT


class Collector(BluetoothManager):
    """The manager of each scanner that is made in this process."""

    def __init__(
        self,
        on_heard: Callable[[BluetoothServiceInfoBleak], None],
        on_mode: Callable[[BaseHaScanner], None],
    ) -> None:
        """Take what gets each advertisement, and each scanner whose mode changes."""
        super().__init__()
        self._on_heard = on_heard
        self._on_mode = on_mode

    def take_over_scanners(self) -> None:
        """Be the manager of all scanners from now on, in the whole process."""
        self._adapters = get_manager().get_cached_bluetooth_adapters()  # type: ignore[assignment]
        vars(base_scanner)["get_manager"] = lambda: self

    def scanner_mode_changed(self, scanner: BaseHaScanner) -> None:
        """Pass the change on."""
        self._on_mode(scanner)

    def _discover_service_info(self, service_info: BluetoothServiceInfoBleak) -> None:
        address = service_info.address
        self._all_history.pop(address, None)
        self._connectable_history.pop(address, None)
        self._name_cache.pop(address, None)
        self._advertisement_tracker.async_remove_address(address)
        self._on_heard(service_info)


class DirectClient(ORIGINAL_BLEAK_CLIENT):
    """Connects through one scanner. Home Assistant's client would choose main's."""

    def __init__(
        self, client: Callable[..., BaseBleakClient], device: BLEDevice, **kwargs: Any
    ) -> None:
        """Take the client of the scanner's connector."""

        # bleak wants a name, which a partial lacks.
        def backend(*args: Any, winrt: object, **kwargs: Any) -> BaseBleakClient:
            return client(*args, **kwargs)

        super().__init__(device, backend=cast(Any, backend), **kwargs)

    async def clear_cache(self) -> bool:
        """Have the services discovered again, if the backend keeps them."""
        clear = getattr(self._backend, "clear_cache", None)
        return bool(clear and await clear())

    async def set_connection_params(self, *parameters: int) -> None:
        """Set the intervals, the latency and the timeout, if the backend can."""
        if setter := getattr(self._backend, "set_connection_params", None):
            await setter(*parameters)
