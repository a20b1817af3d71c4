"""The remote scanners that the child's integrations register.

All that they hear goes to main's manager. What this child may hear of it comes back
like any other advertisement.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bleak.backends.device import BLEDevice
from bleak.exc import BleakError
from bluetooth_data_tools import monotonic_time_coarse
from habluetooth import BaseHaScanner, BluetoothServiceInfoBleak
from homeassistant.components import bluetooth
from homeassistant.core import CALLBACK_TYPE, HomeAssistant

from sandbox_protocol.bluetooth.describing import describe_advertisement
from sandbox_protocol.bluetooth.gatt_server import GattServer
from sandbox_protocol.limits import MAX_HEARD_AT_ONCE
from sandbox_protocol.messages.bluetooth import gatt_pb2 as gatt, proxies_pb2 as pb
from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.seams import intercept

from ...ha.bluetooth.collector import Collector, DirectClient
from ..base import Feature
from ..reporting.gaps import GapReporter
from .child_manager import ChildManager


@dataclass(slots=True)
class _Offer:
    scanner: BaseHaScanner
    told: pb.ProxyState
    """What main has been told last."""


class OwnScanners:
    """Answers the manager's methods for scanners, and main's calls to those."""

    def __init__(
        self,
        feature: Feature,
        manager: ChildManager,
        gaps: GapReporter,
        disabled: pb.DisabledProxies,
    ) -> None:
        """Take the scanners from now on. `disabled` is kept up to date."""
        self._feature = feature
        self._push = feature.channel.push
        self._manager = manager
        self._gaps = gaps
        self._disabled = disabled
        self._offers: dict[str, _Offer] = {}
        self._heard: pb.Heard | None = None
        self._sources: set[str] = set()
        """Those in `_heard`."""
        manager.own_scanners = self
        manager.async_register_allocation_callback(lambda each: self._tell(each.source))
        if feature.context.owns_process:
            Collector(self.on_heard, self._on_mode).take_over_scanners()
        intercept(bluetooth, "async_scanner_by_source", self._by_source)
        # That came with 2026.12.
        if "async_remote_scanner_enabled" in vars(bluetooth):
            intercept(bluetooth, "async_remote_scanner_enabled", self._is_enabled)

        server, channel = GattServer(self._push, self._async_dial), feature.channel
        channel.on_call(gatt.Connect, server.async_connect)
        channel.on_call(gatt.Operate, server.async_operate)
        channel.on_push(gatt.Abandon, server.on_abandon)
        channel.on_call(pb.OpenWindow, self._async_open_window)

    def add(
        self,
        scanner: BaseHaScanner,
        entry_id: str | None,
        device_id: str | None,
        model: str | None,
    ) -> CALLBACK_TYPE:
        """Offer main a scanner, and return what takes it back."""
        source = scanner.source
        offer = self._offers[source] = _Offer(scanner, _state_of(scanner))
        entry = self._feature.hass.config_entries.async_get_entry(entry_id or "")
        self._push(
            pb.AddProxy(
                integration=entry.domain if entry else self._gaps.beneficiary(),
                source=source,
                adapter=scanner.adapter,
                connectable=scanner.connectable,
                state=offer.told,
                entry_id=entry_id or "",
                device_id=device_id or "",
                model=model,
            )
        )

        def remove() -> None:
            if self._offers.get(source) is offer:
                self._send_heard()
                del self._offers[source]
                self._push(pb.EndProxy(source=source))

        return remove

    def forget(self, source: str) -> None:
        """Have main remove all that it keeps of a scanner."""
        self._push(pb.ForgetProxy(source=source))

    def on_heard(self, info: BluetoothServiceInfoBleak) -> None:
        """Send an advertisement, with the others of this turn of the loop."""
        if (source := info.source) not in self._offers:
            return
        if (heard := self._heard) is None:
            heard = self._heard = pb.Heard()
            self._feature.hass.loop.call_soon(self._send_heard)
        self._sources.add(source)
        if info.raw is None:
            describe_advertisement(info, heard.advertisements.add())
        else:
            heard.advertisements.add(
                address=info.address,
                source=source,
                rssi=info.rssi,
                time=info.time,
                raw=info.raw,
                address_type=info.device.details.get("address_type"),
            )
        if len(heard.advertisements) >= MAX_HEARD_AT_ONCE:
            self._send_heard()

    def _send_heard(self) -> None:
        if heard := self._heard:
            self._heard = None
            # A connector does not say when it comes to have a slot.
            while self._sources:
                self._tell(self._sources.pop())
            heard.now = monotonic_time_coarse()
            self._push(heard)

    def _on_mode(self, scanner: BaseHaScanner) -> None:
        if self._manager.async_scanner_by_source(scanner.source) is scanner:
            # This is the child's copy of one of main's.
            self._manager.scanner_mode_changed(scanner)
        else:
            self._tell(scanner.source)

    def _tell(self, source: str) -> None:
        offer = self._offers.get(source)
        if offer and (state := _state_of(offer.scanner)) != offer.told:
            offer.told = state
            self._push(state)

    def _by_source(
        self, original: Callable[..., Any], hass: HomeAssistant, source: str
    ) -> Any:
        """Give an integration its own scanner, and not the copy of main's."""
        offer = self._offers.get(source) if hass is self._feature.hass else None
        return offer.scanner if offer else original(hass, source)

    def _is_enabled(
        self,
        original: Callable[..., bool],
        hass: HomeAssistant,
        source: str,
        source_config_entry_id: str,
    ) -> bool:
        if hass is not self._feature.hass:
            return original(hass, source, source_config_entry_id)
        return not (
            source in self._disabled.sources
            or source_config_entry_id in self._disabled.entry_ids
        )

    async def _async_open_window(self, request: pb.OpenWindow) -> Value:
        offer = self._offers.get(request.source)
        return self._feature.answer(
            offer is not None
            and await offer.scanner.async_request_active_window(request.duration)
        )

    async def _async_dial(
        self, request: gatt.Connect, on_lost: Callable[[Any], None]
    ) -> DirectClient:
        offer = self._offers.get(source := request.source)
        if offer is None or offer.scanner.connector is None:
            raise BleakError(f"The scanner {source} has gone")
        scanner, address = offer.scanner, request.address
        if known := scanner.get_discovered_device_advertisement_data(address):
            device = known[0]
        else:
            # Main remembers what a scanner has heard before it was registered anew.
            details = {"source": source, "address_type": request.address_type}
            device = BLEDevice(address, None, details)
        client = DirectClient(
            offer.scanner.connector.client,
            device,
            disconnected_callback=on_lost,
            services=list(request.services) or None,
            timeout=request.timeout,
            pair=request.pair,
        )
        try:
            await client.connect(
                timeout=request.timeout, dangerous_use_bleak_cache=request.use_cache
            )
        finally:
            self._tell(source)
        return client


def _state_of(scanner: BaseHaScanner) -> pb.ProxyState:
    requested, current = scanner.requested_mode, scanner.current_mode
    state = pb.ProxyState(
        source=scanner.source,
        requested_mode=requested and requested.value,
        current_mode=current and current.value,
        can_connect=bool(scanner.connector and scanner.connector.can_connect()),
    )
    if slots := scanner.get_allocations():
        state.slots, state.free = slots.slots, slots.free
        state.allocated.extend(slots.allocated)
    return state
