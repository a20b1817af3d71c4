"""Lets a child hear Bluetooth devices. Nothing runs until it asks to."""

from collections.abc import Callable
from typing import Any

from homeassistant.config_entries import SOURCE_BLUETOOTH
from homeassistant.data_entry_flow import AbortFlow
from homeassistant.loader import async_get_loaded_integration

from sandbox_protocol import ProtocolError
from sandbox_protocol.bluetooth.describing import describe_advertisement
from sandbox_protocol.messages.bluetooth import advertisements_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.bluetooth import DISCOVERY_KEY, UNDECLARED
from sandbox_protocol.tables.grants import EVERYTHING, Kind

from ...access.bluetooth.claims import addresses_in
from ...access.bluetooth.reach import Listener
from ...access.bluetooth.rules import as_address
from ...model.limits import (
    MAX_ACTIVE_SCAN_SECONDS,
    MAX_ASKS,
    MAX_BLUETOOTH_WISHES,
    MAX_FALLBACK_INTERVAL_SECONDS,
    MAX_NAME_CHARS,
)
from ..base import Feature, require_size
from ..flows.flow_handlers import RemoteFlow
from ..lifecycle.core import when_loaded
from ..lifecycle.set_up_searches import SetUpSearches
from .sightings import Sightings
from .station import Station
from .wishes import Wishes


class BluetoothBridge(Feature):
    """Answers for main's `bluetooth`, if it has one."""

    _searches = needs(SetUpSearches)

    def register(self) -> None:
        """Take the child's requests."""
        self.station: Station | None = None
        self.on_reach: list[Callable[[], None]] = []
        """Each is called when the child may have lost a device."""
        self._listeners: dict[str, Listener] = {}
        self._withheld: set[str] = set()
        """The devices whose discovery waits for a permission."""
        self._absent: set[str] = set()
        """Those that it has given an interval before they were heard."""
        self._out = Sightings(self.peer.push)
        self._wishes = Wishes(self._out)
        self.peer.on_call(pb.Listen, self._async_listen)
        self.peer.on_call(pb.ScanActively, self._async_scan_actively)
        self.peer.on_push(pb.Wish, self._on_wish)
        self.peer.on_push(pb.EndWish, self._on_end_wish)
        self.peer.on_push(pb.Amend, self._on_amend)

    def grants_changed(self) -> None:
        """Give and take away devices, and offer those that were withheld."""
        if station := self.station:
            station.refresh()
            for address in list(filter(station.reach.hears, self._withheld)):
                self._withheld.remove(address)
                station.manager.async_rediscover_address(address)

    async def async_close(self) -> None:
        """Stop following the devices."""
        if station := self.station:
            self.station = None
            station.close()

    def on_sought(self, domain: str, value: str) -> None:
        """Offer the user what an integration has looked for, if that would help it."""
        listener = self._listeners.get(domain)
        if not (listener and self.station):
            return
        if address := as_address(value):
            self.station.seek(domain, address)
        elif value == EVERYTHING and not (listener.is_built_in or listener.matchers):
            self.authority.ask(domain, Kind.BLUETOOTH_SCAN, value)
            self._searches.note(domain, Kind.BLUETOOTH_SCAN, value)

    def before_step(self, flow: RemoteFlow, data: Any, *, is_users: bool) -> Any:
        """Send what a flow's step may look for, and return its data as that crosses."""
        if not (station := self.station) or flow.hosted.domain not in self._listeners:
            return data
        if flow.source != SOURCE_BLUETOOTH:
            has_custom = any(each.custom_folder for each in self.integrations.values())
            if is_users and not has_custom:
                station.reach.open_dialog(flow.flow_id)
                station.refresh()
        elif type(data).__name__ == "BluetoothServiceInfoBleak":
            if not station.reach.notice(data):
                self._withhold(flow.hosted.domain, data.address)
                raise AbortFlow("not_granted")
            message = describe_advertisement(data, pb.Advertisement())
            data = {DISCOVERY_KEY: message.SerializeToString()}
        self._out.flush()
        return data

    def _withhold(self, domain: str, address: str) -> None:
        """A wide matcher has asked already, and must not list the phones that pass."""
        listener = self._listeners[domain]
        if len(self._withheld) < MAX_ASKS:
            self._withheld.add(address)
        if len(listener.matchers) == len(listener.declared):
            self.authority.ask(domain, Kind.BLUETOOTH_SCAN, address)

    async def _async_listen(self, request: pb.Listen) -> None:
        if (domain := request.integration) in self._listeners:
            return
        hosted = self.integrations[domain]
        is_built_in = hosted.custom_folder is None
        manifest = async_get_loaded_integration(self.hass, domain).manifest
        undeclared = UNDECLARED.get(domain, ()) if is_built_in else ()
        listener = self._listeners[domain] = Listener(
            domain,
            is_built_in,
            [*manifest.get("bluetooth", ()), *undeclared],
            addresses_in(hosted.section.config),
        )
        if len(listener.matchers) < len(listener.declared):
            self.authority.ask(domain, Kind.BLUETOOTH_SCAN, EVERYTHING)
        if self.station:
            self.station.reach.admit(listener)
            self.station.refresh()
        elif len(self._listeners) == 1:
            when_loaded(self, "bluetooth", self._open)

    def _open(self, bluetooth: Any) -> None:
        self.station = station = Station(
            self, bluetooth, self._out, self._wishes, self._tell_of_reach
        )
        for listener in self._listeners.values():
            station.reach.admit(listener)
        station.refresh()

    def _tell_of_reach(self) -> None:
        for listener in self.on_reach:
            listener()

    async def _async_scan_actively(self, request: pb.ScanActively) -> None:
        duration = None
        if request.HasField("duration"):
            duration = min(request.duration, MAX_ACTIVE_SCAN_SECONDS)
        if self.station:
            await self.station.manager.async_request_active_scan(duration)
        self._out.flush()

    def _on_wish(self, message: pb.Wish) -> None:
        self._wishes.add(message)
        if self.station:
            self.station.wishes_changed()

    def _on_end_wish(self, message: pb.EndWish) -> None:
        self._wishes.remove(message.number)
        if self.station:
            self.station.wishes_changed()

    def _on_amend(self, message: pb.Amend) -> None:
        address = message.address
        require_size("A Bluetooth address", len(address), MAX_NAME_CHARS)
        if not (self.station and self.station.reach.hears(address)):
            return
        manager = self.station.manager
        if message.kind == pb.Amend.KIND_REDISCOVER:
            manager.async_rediscover_address(address)
        elif message.kind == pb.Amend.KIND_CLEAR_MATCHES:
            manager.async_clear_address_from_match_history(address)
        elif not self.station.reach.may_amend(address):
            return
        elif message.kind == pb.Amend.KIND_CLEAR_ADVERTISEMENTS:
            manager.async_clear_advertisement_history(address)
        elif not 0 < message.interval <= MAX_FALLBACK_INTERVAL_SECONDS:
            raise ProtocolError(
                "A Bluetooth device's interval must be above 0, and at most"
                f" {MAX_FALLBACK_INTERVAL_SECONDS} seconds"
            )
        else:
            # The manager forgets an interval only when its device goes.
            if not manager.async_address_present(address, False):
                self._absent.add(address)
                if len(self._absent) > MAX_BLUETOOTH_WISHES:
                    self._absent.remove(address)
                    raise ProtocolError("Too many absent devices have an interval")
            manager.async_set_fallback_availability_interval(address, message.interval)
