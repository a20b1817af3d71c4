"""The serial ports of a remote group, which are those of its client's machine."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from homeassistant.config_entries import SOURCE_USB
from homeassistant.core import HomeAssistant
from homeassistant.helpers import discovery_flow
from homeassistant.helpers.service_info.usb import UsbServiceInfo

from sandbox_protocol.errors import SandboxError
from sandbox_protocol.messages.remote.surroundings_pb2 import SerialPort, SerialPorts

from ...access.network.far_machine import FarMachine
from ...model.limits import PORT_CHANGE_SECONDS
from ..group import Group
from ..lifecycle.core import loaded_component

SELECTOR = "serial_port"


class FarPorts:
    """Does for one group what main's `usb` does for main's machine."""

    def __init__(self, hass: HomeAssistant, group: Group, far: FarMachine) -> None:
        """Start with no device seen."""
        self._hass = hass
        self._group = group
        self._far = far
        self.devices: set[Any] = set()
        """The USB devices among them, as of the last change."""

    @property
    def _usb(self) -> Any:
        return loaded_component(self._hass, "usb")

    async def async_list(self) -> list[Any]:
        """Return the ports as `usb` would."""
        return self._as_devices(await self._far.async_serial_ports())

    async def async_has(self, info: UsbServiceInfo) -> bool:
        """Return whether a discovered device is plugged in there."""
        found = _only_usb(await self.async_list())
        return info in map(self._usb.usb_service_info_from_device, found)

    async def async_follow(self, on_scan: Callable[[], None]) -> None:
        """Call back at first and on each change, and start flows for new devices."""
        ports = None
        with suppress(SandboxError):
            while True:
                ports = await self._far.async_serial_ports(ports)
                before, self.devices = self.devices, _only_usb(self._as_devices(ports))
                on_scan()
                for device in before - self.devices:
                    self._forget(device)
                for device in self.devices - before:
                    self._announce(device)
                await asyncio.sleep(PORT_CHANGE_SECONDS)

    async def async_offer_in(self, form: Any) -> None:
        """Make each port selector of a form a list. The frontend would show main's."""
        options = [
            {"value": each.device, "label": _label(each)}
            for each in (await self._far.async_serial_ports()).ports
        ]
        choice = {"options": options, "custom_value": True, "mode": "dropdown"}
        left = [form]
        while left:
            match left.pop():
                case list() as fields:
                    left += fields
                case {"selector": dict() as selector} as field if SELECTOR in selector:
                    field["selector"] = {"select": choice}
                case {"schema": section}:
                    left.append(section)

    def _as_devices(self, found: SerialPorts) -> list[Any]:
        # Older releases have it only there.
        as_device = self._usb.utils.usb_serial_device_from_port
        return [as_device(_as_in_serialx(each)) for each in found.ports]

    def _announce(self, device: Any) -> None:
        """Offer a device to the group's integrations. No other could open it."""
        hass, usb = self._hass, self._usb
        members = self._group.placer.groups().get(self._group.name, ())
        info = usb.usb_service_info_from_device(device)
        for matcher in usb.async_get_usb_matchers_for_device(hass, device):
            if (domain := matcher["domain"]) in members:
                discovery_flow.async_create_flow(
                    hass, domain, {"source": SOURCE_USB}, info
                )

    def _forget(self, device: Any) -> None:
        flows = self._hass.config_entries.flow
        members = self._group.placer.groups().get(self._group.name, ())
        info = self._usb.usb_service_info_from_device(device)
        for each in flows.async_progress_by_init_data_type(
            UsbServiceInfo, lambda other: other == info
        ):
            if each["handler"] in members:
                flows.async_abort(each["flow_id"])


def _only_usb(devices: Iterable[Any]) -> set[Any]:
    return {each for each in devices if hasattr(each, "vid")}


def _as_in_serialx(port: SerialPort) -> SimpleNamespace:
    unset = dict.fromkeys(port.DESCRIPTOR.fields_by_name) | {"device": ""}
    return SimpleNamespace(**unset | {k.name: v for k, v in port.ListFields()})


def _label(port: SerialPort) -> str:
    name = " ".join(filter(None, (port.manufacturer, port.description)))
    return f"{name} ({port.device})" if name else port.device
