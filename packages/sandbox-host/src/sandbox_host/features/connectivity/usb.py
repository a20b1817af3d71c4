"""Shows the child its machine's serial ports. The child opens a port itself."""

import asyncio
from collections.abc import Mapping
from typing import Any, cast

from homeassistant.config_entries import (
    SIGNAL_CONFIG_ENTRY_CHANGED,
    ConfigEntry,
    ConfigEntryChange,
)
from homeassistant.core import CALLBACK_TYPE, callback
from homeassistant.data_entry_flow import AbortFlow
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.service_info.usb import UsbServiceInfo

from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.messages.connectivity import usb_pb2 as pb

from ...ha.components.usb import known_devices
from ..base import Feature
from ..hosted import HostedIntegration
from ..lifecycle.core import loaded_component, when_loaded
from .far_ports import SELECTOR, FarPorts

_USB = "usb"
# Such a port is a connection that an integration on main holds.
_PROXY_SCHEMES = ("esphome-hass://", "esphome-hass-usb://")


class UsbBridge(Feature):
    """Answers for main's `usb`, if it has one."""

    def register(self) -> None:
        """Take the child's requests."""
        # Each scan takes one of main's threads.
        self._scanning = asyncio.Lock()
        far = self.group.network.far
        self._far = far and FarPorts(self.hass, self.group, far)
        self.peer.on_call(pb.ListPorts, self._async_list)
        self.peer.on_call(pb.RequestScan, self._async_request_scan)

    def start(self) -> None:
        """Pass on what `usb` sees, and watch for ports that a child cannot open."""
        when_loaded(self, _USB, self._follow_far if self._far else self._follow)
        self.subscriptions.append(
            async_dispatcher_connect(
                self.hass, SIGNAL_CONFIG_ENTRY_CHANGED, self._on_entry_changed
            )
        )

    def attach(self, hosted: HostedIntegration) -> None:
        """Look at the ports of the integration's entries."""
        for entry in self.hass.config_entries.async_entries(hosted.domain):
            self._on_entry_changed(ConfigEntryChange.ADDED, entry)

    async def async_check_step(self, hosted: HostedIntegration, data: object) -> None:
        """Look at a flow's input. End one for a device on another machine."""
        far = self._far
        if far and isinstance(data, UsbServiceInfo) and not await far.async_has(data):
            raise AbortFlow("on_another_machine")
        self.check_ports(hosted, data)

    async def async_with_its_ports(self, form: bytes) -> bytes:
        """Return a form whose selectors offer the ports of the child's machine."""
        if not self._far or SELECTOR.encode() not in form:
            return form
        await self._far.async_offer_in(fields := self.values.decode(form))
        return self.values.encode(fields)

    def check_ports(self, hosted: HostedIntegration, settings: object) -> None:
        """Name it as a gap if a flow's input or an entry has a port of main's."""
        if isinstance(settings, UsbServiceInfo):
            self.check_ports(hosted, settings.device)
        elif isinstance(settings, Mapping):
            for value in settings.values():
                self.check_ports(hosted, value)
        elif isinstance(settings, str) and settings.startswith(_PROXY_SCHEMES):
            hosted.gaps.async_add("serial proxy of", "esphome")

    @callback
    def _on_entry_changed(self, change: ConfigEntryChange, entry: ConfigEntry) -> None:
        hosted = self.integrations.get(entry.domain)
        if hosted and change is not ConfigEntryChange.REMOVED:
            self.check_ports(hosted, entry.data)
            self.check_ports(hosted, entry.options)

    def _follow(self, usb: Any) -> None:
        hass, push = self.hass, self.peer.push
        self._send_devices()
        self.subscriptions += (
            usb.async_register_port_event_callback(hass, self._send_devices),
            usb.async_register_scan_request_callback(hass, lambda: push(pb.Scanning())),
            usb.async_register_initial_scan_callback(
                hass, lambda: push(pb.FirstScanDone())
            ),
        )

    def _follow_far(self, _: object) -> None:
        def on_scan() -> None:
            self._send_devices()
            self.peer.push(pb.FirstScanDone())

        assert self._far
        following = self._far.async_follow(on_scan)
        task = self.hass.async_create_background_task(following, "sandbox USB")
        self.subscriptions.append(cast(CALLBACK_TYPE, task.cancel))

    def _send_devices(self, *_: object) -> None:
        ports = list(self._far.devices if self._far else known_devices(self.hass))
        self.peer.push(pb.Devices(ports=self.values.encode(ports)))

    async def _async_list(self, _: pb.ListPorts) -> Value:
        usb = loaded_component(self.hass, _USB)
        async with self._scanning:
            if self._far:
                return self.answer(await self._far.async_list())
            return self.answer(await usb.async_scan_serial_ports(self.hass))

    async def _async_request_scan(self, _: pb.RequestScan) -> None:
        usb = loaded_component(self.hass, _USB)
        # A client watches its ports all the time.
        if not self._far:
            await usb.async_request_scan(self.hass)
