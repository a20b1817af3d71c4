"""Follows the devices that a child may hear.

Main's manager has already dropped repeats and chosen the nearest scanner, and its own
index picks the child's devices. So only news costs anything as it arrives. What changes
with every advertisement, such as the signal and the time, goes with the next `sweep`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from homeassistant.core import CALLBACK_TYPE

from sandbox_protocol.messages.bluetooth.advertisements_pb2 import Sighting

from ...access.bluetooth.reach import BluetoothReach
from ...ha.bluetooth.radio import Manager
from .sightings import Sightings

if TYPE_CHECKING:
    from habluetooth import BaseHaScanner, BluetoothServiceInfoBleak

_LATEST, _CONNECTABLE = Sighting.ROLE_LATEST, Sighting.ROLE_CONNECTABLE
_SCANNER, _NEWS = Sighting.ROLE_SCANNER, Sighting.ROLE_NEWS


@dataclass(slots=True)
class _Device:
    """What the child has been sent of one device. Objects are compared by identity."""

    latest: object = None
    connectable: object = None
    by_source: dict[str, object] = field(default_factory=dict)
    cancels: list[CALLBACK_TYPE] = field(default_factory=list)


def _times_of(scanner: BaseHaScanner) -> dict[str, float]:
    return scanner.discovered_device_timestamps


class Feed:
    """Keeps the child's manager like main's, for the devices in its reach."""

    def __init__(
        self, bluetooth: Any, manager: Manager, reach: BluetoothReach, out: Sightings
    ) -> None:
        """Take the component, since this must not import it."""
        self._bluetooth = bluetooth
        self._manager = manager
        self._reach = reach
        self._out = out
        self._devices: dict[str, _Device] = {}
        self._callbacks: dict[str, CALLBACK_TYPE] = {}
        self._last_news: object = None

    def __contains__(self, address: object) -> bool:
        return address in self._devices

    def refresh(self) -> None:
        """Give and take away devices, since the reach has changed."""
        reach, manager = self._reach, self._manager
        self._register(
            [{}]
            if reach.is_wide
            else [*reach.matchers, *({"address": each} for each in reach.addresses)]
        )
        for address in [each for each in self._devices if not reach.hears(each)]:
            self._out.add_loss(_LATEST | _CONNECTABLE | _NEWS, address)
            for source in self._drop(address).by_source:
                self._out.add_loss(_SCANNER, address, source)
        for info in list(manager.async_discovered_service_info(False)):
            if info.address in self._devices:
                reach.notice(info)
            else:
                # Callbacks for connectable devices would miss any other advertisement.
                self._on_news(
                    manager.async_last_service_info(info.address, True) or info
                )
        self.sweep()

    def sweep(self) -> None:
        """Send what has changed without being news."""
        scanners = self._manager.async_current_scanners()
        times = cache(_times_of)
        for address, device in list(self._devices.items()):
            self._send(address, device)
            self._send_by_scanner(address, device, scanners, times)
            if not (device.latest or device.connectable or device.by_source):
                self._drop(address)
        self._out.flush()

    def close(self) -> None:
        """Leave nothing in main's manager."""
        self._register([])
        for address in list(self._devices):
            self._drop(address)

    def _register(self, matchers: list[Any]) -> None:
        wanted = {repr(each): {**each, "connectable": False} for each in matchers}
        for key in self._callbacks.keys() - wanted.keys():
            self._callbacks.pop(key)()
        for key in wanted.keys() - self._callbacks.keys():
            self._callbacks[key] = self._manager.async_register_callback(
                self._on_news,
                wanted[key],  # type: ignore[arg-type]
                self._bluetooth.BluetoothScanningMode.PASSIVE,
                replay=self._bluetooth.BluetoothCallbackReplay.DISABLED,
            )

    def _on_news(self, info: BluetoothServiceInfoBleak, _: object = None) -> None:
        address = info.address
        if device := self._devices.get(address):
            # Each matcher that fits calls this.
            if info is not self._last_news:
                if not device.connectable and info.connectable:
                    self._reach.notice(info)
                self._send(address, device, info)
        elif self._reach.notice(info):
            device = self._devices[address] = _Device()
            track, gone = self._manager.async_track_unavailable, self._on_unavailable
            device.cancels += (
                track(partial(gone, _LATEST), address, False),
                track(partial(gone, _CONNECTABLE), address, True),
            )
            self._send(address, device, info)
        self._last_news = info

    def _send(
        self,
        address: str,
        device: _Device,
        news: BluetoothServiceInfoBleak | None = None,
    ) -> None:
        """Send the latest of each history, then the news. Most often they are one."""
        manager, out = self._manager, self._out
        latest = manager.async_last_service_info(address, False)
        connectable = manager.async_last_service_info(address, True)
        roles = 0
        if connectable is not device.connectable:
            device.connectable = connectable
            if connectable is None:
                out.add_loss(_CONNECTABLE, address)
            elif connectable is latest:
                roles = _CONNECTABLE
            else:
                device.by_source[connectable.source] = connectable.advertisement
                out.add(_CONNECTABLE | _SCANNER, connectable)
        if latest is not device.latest:
            device.latest = latest
            if latest is None:
                out.add_loss(_LATEST, address)
            else:
                device.by_source[latest.source] = latest.advertisement
                roles |= _LATEST | _SCANNER
        if latest and (roles or news is latest):
            interval = manager.async_get_learned_advertising_interval(address)
            out.add(roles | _NEWS if news is latest else roles, latest, interval)
        if news and news is not latest:
            out.add(_NEWS, news)

    def _send_by_scanner(
        self,
        address: str,
        device: _Device,
        scanners: list[BaseHaScanner],
        times: Callable[[BaseHaScanner], dict[str, float]],
    ) -> None:
        before, device.by_source = device.by_source, {}
        for scanner in scanners:
            if found := scanner.get_discovered_device_advertisement_data(address):
                source = scanner.source
                device.by_source[source] = found[1]
                if before.pop(source, None) is not found[1]:
                    # BlueZ does not say when it heard a device.
                    time = (
                        times(scanner).get(address) or self._bluetooth.MONOTONIC_TIME()
                    )
                    info = self._bluetooth.BluetoothServiceInfoBleak.from_scan(
                        source, *found, time, scanner.connectable
                    )
                    self._out.add(_SCANNER, info)
        for source in before:
            self._out.add_loss(_SCANNER, address, source)

    def _on_unavailable(self, role: int, info: BluetoothServiceInfoBleak) -> None:
        device = self._devices[info.address]
        setattr(device, "latest" if role == _LATEST else "connectable", None)
        scanners = self._manager.async_current_scanners()
        self._send_by_scanner(info.address, device, scanners, _times_of)
        # The child's callbacks get the last advertisement, which it may lack.
        self._out.add(role, info)
        self._out.add_loss(role | _NEWS, info.address)

    def _drop(self, address: str) -> _Device:
        device = self._devices.pop(address)
        self._reach.forget(address)
        for cancel in device.cancels:
            cancel()
        return device
