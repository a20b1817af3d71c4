"""A child's remote scanner as main's manager has it. Import this once that runs."""

import asyncio
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from bleak.backends.device import BLEDevice
from bleak_retry_connector.bluez import Allocations
from bluetooth_data_tools import monotonic_time_coarse
from habluetooth import (
    BaseHaRemoteScanner,
    BluetoothScanningMode,
    HaBluetoothConnector,
    get_manager,
)
from homeassistant.components import bluetooth
from homeassistant.core import CALLBACK_TYPE, HomeAssistant
from homeassistant.exceptions import HomeAssistantError

from sandbox_protocol import ProtocolError
from sandbox_protocol.allowance import Allowance
from sandbox_protocol.bluetooth.gatt_client import GattClient
from sandbox_protocol.bluetooth.gatt_links import GattLinks
from sandbox_protocol.limits import MAX_HEARD_AT_ONCE
from sandbox_protocol.messages.bluetooth import proxies_pb2 as pb
from sandbox_protocol.messages.bluetooth.advertisements_pb2 import Advertisement
from sandbox_protocol.text import one_line

from ...ha.bluetooth.fed_scanner import FedScanner
from ...model import limits
from ..peer import Peer

_MODES = {each.value: each for each in BluetoothScanningMode}


class ProxyScanner(FedScanner):
    """Outlasts a process, so that no device in its range goes unavailable meanwhile."""

    def __init__(self, hass: HomeAssistant, offer: pb.AddProxy) -> None:
        """Be like the child's scanner. `serve_by` gives it a process."""
        source, adapter = offer.source, one_line(offer.adapter, limits.MAX_NAME_CHARS)
        # The manager looks up an adapter's socket and its slots by this name.
        if adapter.startswith("hci") or bluetooth.async_scanner_by_source(
            hass, adapter
        ):
            adapter = source
        client: Any = self._client
        super().__init__(
            source,
            adapter,
            HaBluetoothConnector(client, source, self._can_connect),
            offer.connectable,
            _MODES.get(offer.state.requested_mode),
            _MODES.get(offer.state.current_mode),
        )
        self._offer = offer
        self._peer: Peer | None = None
        self._has_slot = False
        self._slots: Allocations | None = None

    def fits(self, offer: pb.AddProxy) -> bool:
        """Return whether a new process offers this same scanner."""
        fields = ("adapter", "connectable", "device_id", "entry_id", "model")
        return offer.state.requested_mode == self._offer.state.requested_mode and all(
            getattr(offer, each) == getattr(self._offer, each) for each in fields
        )

    def register(self, hass: HomeAssistant) -> CALLBACK_TYPE:
        """Join the manager, and return what leaves it."""
        offer, undo = self._offer, ExitStack()
        undo.callback(self.async_setup())
        undo.callback(
            bluetooth.async_register_scanner(
                hass,
                self,
                source_domain=offer.integration,
                source_model=one_line(offer.model) if offer.HasField("model") else None,
                source_config_entry_id=offer.entry_id or None,
                source_device_id=offer.device_id or None,
            )
        )
        return undo.close

    def serve_by(self, peer: Peer, links: GattLinks) -> None:
        """Connect and scan through a process from now on."""
        self._peer, self._links = peer, links

    def follow(self, state: pb.ProxyState) -> None:
        """Take the modes and the slots of the child's scanner."""
        self._has_slot = state.can_connect
        self.set_requested_mode(_MODES.get(state.requested_mode))
        self.set_current_mode(_MODES.get(state.current_mode))
        slots = Allocations(self.source, state.slots, state.free, list(state.allocated))
        if slots != self._slots and (state.slots or self._slots):
            self._slots = slots
            get_manager().async_on_allocation_changed(slots)

    def get_allocations(self) -> Allocations | None:
        """Return the use of its connection slots."""
        return self._slots

    async def async_request_active_window(self, duration: float) -> bool:
        """Scan actively for a time, and return whether it has."""
        if self._peer is None:
            return False
        request = pb.OpenWindow(source=self.source, duration=duration)
        try:
            async with asyncio.timeout(duration + limits.PROXY_ANSWER_SECONDS):
                return await self._peer.async_ask(request) is True
        except HomeAssistantError, TimeoutError:
            return False

    def _can_connect(self) -> bool:
        return self._has_slot and not (self._peer is None or self._peer.is_closed)

    def _client(self, device: BLEDevice, **kwargs: Any) -> GattClient:
        return _Client(self, device, links=self._links, **kwargs)


class _Client(GattClient):
    """Tells the manager that its scanner does not scan while it connects."""

    def __init__(self, scanner: BaseHaRemoteScanner, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._scanner = scanner

    async def connect(self, pair: bool, **kwargs: Any) -> None:
        with self._scanner.connecting():
            await super().connect(pair, **kwargs)


class Intake:
    """Feeds one process's scanners, within what main can hold."""

    def __init__(self, scanners: Mapping[str, ProxyScanner]) -> None:
        """Take the scanners by source, which the caller keeps up to date."""
        self._scanners = scanners
        self._is_known = get_manager().async_address_present
        self._newcomers = Allowance(limits.NEW_DEVICES_PER_SECOND, limits.NEW_DEVICES)
        self._unweighed = 0
        self._stored: dict[str, int] = {}

    def take(self, message: pb.Heard) -> None:
        """Hand each advertisement to its scanner, as that scanner's radio would."""
        if len(message.advertisements) > MAX_HEARD_AT_ONCE:
            raise ProtocolError(f"Over {MAX_HEARD_AT_ONCE} advertisements at once")
        now, sent = monotonic_time_coarse(), message.now
        for each in message.advertisements:
            address, size = each.address, each.ByteSize()
            if size > limits.MAX_ADVERTISEMENT_BYTES:
                raise ProtocolError(f"An advertisement has {size} bytes")
            if (scanner := self._scanners.get(each.source)) is None:
                continue
            if self._is_known(address, False) or self._may_add(each):
                # No time may be in the future, where it would never expire.
                age = min(sent - each.time, limits.OLDEST_ADVERTISEMENT_SECONDS)
                scanner.feed(each, now - age if age > 0 else now)
                self._unweighed += size
        if self._unweighed > limits.PROXY_MEMORY_BYTES // 16:
            self._unweighed = 0
            self._trim()

    def retire(self, scanner: ProxyScanner) -> None:
        """Bound what Bluetooth stores of the scanners that are unregistered."""
        self._stored[scanner.source] = scanner.weight()
        if sum(self._stored.values()) > limits.PROXY_MEMORY_BYTES:
            scanner.forget_devices()
            del self._stored[scanner.source]

    def _may_add(self, message: Advertisement) -> bool:
        address = message.address
        # One is a MAC address, or a UUID if the scanner runs on macOS.
        is_address = 0 < len(address) <= 36 and address.isprintable()
        return is_address and self._newcomers.has_room()

    def _trim(self) -> None:
        """Empty the fullest scanner, since each merges all that a device ever says."""
        weights = {each: each.weight() for each in self._scanners.values()}
        while sum(weights.values()) > limits.PROXY_MEMORY_BYTES:
            fullest = max(weights, key=weights.__getitem__)
            fullest.forget_devices()
            del weights[fullest]
