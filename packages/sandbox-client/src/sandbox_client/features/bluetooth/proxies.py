"""Lets an integration be a Bluetooth proxy of main's, as ESPHome and Shelly are."""

from homeassistant.helpers.importlib import async_import_module
from homeassistant.loader import Integration

from sandbox_protocol.messages.bluetooth import proxies_pb2 as pb
from sandbox_protocol.ordering import needs

from ..base import Feature
from ..reporting.gaps import GapReporter
from .advertisements import BluetoothFacade


class ProxyRunner(Feature):
    """Joins `OwnScanners` to the child's Bluetooth, once it has any."""

    bluetooth = needs(BluetoothFacade)
    gaps = needs(GapReporter)

    def register(self) -> None:
        """Look after the facade has, and before an integration's code is imported."""
        self.disabled = pb.DisabledProxies()
        self._scanners: object = None
        self.channel.on_push(pb.DisabledProxies, self.disabled.CopyFrom)
        self.context.before_imports.append(self._async_prepare)

    async def _async_prepare(self, _: Integration) -> None:
        if (replica := self.bluetooth.replica) and not self._scanners:
            module = await async_import_module(self.hass, f"{__package__}.own_scanners")
            self._scanners = self._scanners or module.OwnScanners(
                self, replica.manager, self.gaps, self.disabled
            )
