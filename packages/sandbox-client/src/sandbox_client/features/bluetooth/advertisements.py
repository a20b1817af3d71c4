"""Gives the child a Bluetooth manager, once an integration that needs one loads."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING, Any

from homeassistant.helpers.importlib import async_import_module
from homeassistant.loader import Integration

from sandbox_protocol.messages.bluetooth import advertisements_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.bluetooth import DISCOVERY_KEY, declares_bluetooth

from ..base import Feature
from ..lifecycle.capability_use import mentions, used_in
from ..lifecycle.grants import GrantAsker
from ..reporting.gaps import GapReporter
from .gatt import GattCaller
from .readings import ReadingKeeper

if TYPE_CHECKING:
    from .radio_copy import Replica


def _is_imported_in(folder: Path) -> bool:
    return mentions(folder, b"bluetooth", b"bleak") and bool(
        used_in(folder, ["bluetooth"])
    )


class BluetoothFacade(Feature):
    """Stands in for `bluetooth`. No other child imports its libraries."""

    asker = needs(GrantAsker)
    gaps = needs(GapReporter)
    gatt = needs(GattCaller)
    readings = needs(ReadingKeeper)

    def register(self) -> None:
        """Look at each integration before its code is imported."""
        self.replica: Replica | None = None
        self._looked_at: set[str] = set()
        self._one_at_a_time = asyncio.Lock()
        self.context.before_imports.append(self._async_prepare)
        self.context.before_steps.append(self._async_rebuild_discovery)

    async def _async_prepare(self, integration: Integration) -> None:
        """Come first, since a library keeps the classes that it finds in bleak."""
        if (domain := integration.domain) in self._looked_at:
            return
        if await self._async_is_used_by(integration):
            async with self._one_at_a_time:
                if domain not in self._looked_at:
                    await self._async_listen(domain)
                    self._looked_at.add(domain)
        self._looked_at.add(domain)

    async def _async_is_used_by(self, integration: Integration) -> bool:
        if declares_bluetooth(integration.manifest):
            return True
        # Custom code often counts on `default_config` to have set it up.
        return not integration.is_built_in and await self.hass.async_add_executor_job(
            _is_imported_in, integration.file_path
        )

    async def _async_listen(self, domain: str) -> None:
        if self.replica is None:
            try:
                module = await async_import_module(
                    self.hass, f"{__package__}.radio_copy"
                )
            except ModuleNotFoundError:
                # Main has never run Bluetooth, so it has not installed the libraries.
                return
            self.replica = module.Replica(self, self.asker, self.gaps, self.gatt)
            assert self.replica
            self.readings.open(self.replica.manager.on_news)
        await self.channel.call(pb.Listen(integration=domain))
        await self.readings.async_load(domain)

    async def _async_rebuild_discovery(self, data: Any) -> Any:
        """Return a flow's data, which may be an advertisement."""
        if (
            self.replica
            and type(data) is dict
            and type(data.get(DISCOVERY_KEY)) is bytes
        ):
            return self.replica.rebuild(
                pb.Advertisement.FromString(data[DISCOVERY_KEY])
            )
        return data
