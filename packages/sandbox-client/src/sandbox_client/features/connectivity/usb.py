"""The child's `usb`: main scans, and the integration opens the port itself."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
import logging
import sys
from typing import Any

from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback as in_loop
from homeassistant.generated.usb import USB
from homeassistant.helpers.event import async_track_time_interval

from sandbox_protocol.messages.connectivity import usb_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.components import objects as seam
from ...ha.releases import async_noop
from ..base import Feature
from ..reporting.gaps import GapReporter

_LOGGER = logging.getLogger(__name__)

# Only code that has imported the component gets here, and no other child pays for it.
_COMPONENT = "homeassistant.components.usb"
# Not every integration tells when it has a new port.
_LOOK_AGAIN = timedelta(minutes=1)

type _Port = dict[str, Any]
type _Callbacks = dict[object, Callable[..., None]]


class UsbFacade(Feature):
    """Has the methods of `USBDiscovery` that the component's functions call."""

    gaps = needs(GapReporter)

    observer_active = False
    """So a request to scan goes to main, which knows whether it is needed."""

    def register(self) -> None:
        """Follow main's scans."""
        self._devices: list[_Port] = []
        self._has_scanned = False
        self._on_ports: _Callbacks = {}
        self._on_scan: _Callbacks = {}
        self._on_first_scan: _Callbacks = {}
        self._on_own_ports: _Callbacks = {}
        self.channel.on_push(pb.Devices, self._on_devices)
        self.channel.on_push(pb.Scanning, lambda _: _call(self._on_scan))
        self.channel.on_push(pb.FirstScanDone, self._on_first_scan_done)
        seam.open_usb(self.hass, self)

    def _on_devices(self, message: pb.Devices) -> None:
        self.hass.config.components.add("usb")
        before, self._devices = self._devices, self.values.decode(message.ports)
        if self._on_ports:
            old, new = set(map(_port, before)), set(map(_port, self._devices))
            if old != new:
                _call(self._on_ports, new - old, old - new)

    def _on_first_scan_done(self, _: pb.FirstScanDone) -> None:
        self._has_scanned = True
        _call(self._on_first_scan)
        self._on_first_scan.clear()

    async def async_scan_serial_ports(self) -> list[Any]:
        """Return main's serial ports."""
        return list(map(_port, await self.async_ask(pb.ListPorts())))

    async def async_request_scan(self) -> None:
        """Have main look for new devices."""
        await self.channel.call(pb.RequestScan())

    def async_register_port_event_callback(
        self, callback: Callable[..., None]
    ) -> CALLBACK_TYPE:
        """Call back with the devices that come and go."""
        return _add(self._on_ports, callback, callback)

    def async_register_scan_request_callback(
        self, callback: CALLBACK_TYPE
    ) -> CALLBACK_TYPE:
        """Call back when main scans."""
        return _add(self._on_scan, object(), callback)

    def async_register_initial_scan_callback(
        self, callback: CALLBACK_TYPE
    ) -> CALLBACK_TYPE:
        """Call back once main has scanned."""
        if self._has_scanned:
            callback()
            return async_noop
        return _add(self._on_first_scan, object(), callback)

    def async_find_moved_serial_port(self, device_path: str) -> Any:
        """Return where a port's device is now, if it has moved."""
        return self._discovery().async_find_moved_serial_port(device_path)

    def async_get_usb_matchers_for_device(self, device: object) -> Any:
        """Return the built-in matchers that fit a device best."""
        return self._discovery().async_get_usb_matchers_for_device(device)

    def async_register_serial_port_scanner(
        self, scanner: Callable[[HomeAssistant], list[Any]]
    ) -> CALLBACK_TYPE:
        """Report it once an integration has a port, which only it could open."""
        integration = self.gaps.blame()

        @in_loop
        def look(_: object = None) -> None:
            if scanner(self.hass):
                self.gaps.report("offering", "serial ports", integration)

        stop_timer = async_track_time_interval(
            self.hass, look, _LOOK_AGAIN, cancel_on_shutdown=True
        )
        stop_listening = _add(self._on_own_ports, look, look)
        self.async_delayed_add_remove_scan()

        def stop() -> None:
            stop_timer()
            stop_listening()

        return stop

    def async_delayed_add_remove_scan(self) -> None:
        """Look for such ports now."""
        _call(self._on_own_ports)

    def _discovery(self) -> Any:
        devices = set(map(_port, self._devices))
        return seam.idle_usb_discovery(self.hass, sys.modules[_COMPONENT], USB, devices)


def _port(fields: _Port) -> Any:
    usb = sys.modules[_COMPONENT]
    return (usb.USBDevice if "vid" in fields else usb.SerialDevice)(**fields)


def _add(
    callbacks: _Callbacks, key: object, callback: Callable[..., None]
) -> Callable[[], Any]:
    callbacks[key] = callback
    return partial(callbacks.pop, key, None)


def _call(callbacks: _Callbacks, *arguments: object) -> None:
    for callback in list(callbacks.values()):
        try:
            callback(*arguments)
        except Exception:
            _LOGGER.exception("Error in USB callback")
