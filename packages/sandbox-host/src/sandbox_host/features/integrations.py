"""Has the child load, describe and set up integrations."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from homeassistant.util.async_ import create_eager_task

from sandbox_protocol.messages import integrations_pb2 as pb

from .._seams.entries import set_flags
from ..errors import SandboxUnavailableError
from ..limits import LOAD_SECONDS
from ..platform_modules import PLATFORMS
from .base import Feature

if TYPE_CHECKING:
    from ..stand_in import StandIn


class IntegrationBridge(Feature):
    """Main's requests about a whole integration."""

    def register(self) -> None:
        """Handle nothing: the child only answers."""
        self._described: set[str] = set()
        self._overdue: set[str] = set()

    def attach(self, stand_in: StandIn) -> None:
        """Tell the child where the code is."""
        self.channel.push(
            pb.Attach(domain=stand_in.domain, path=str(stand_in.custom_folder or ""))
        )

    async def async_load(self, stand_in: StandIn) -> None:
        """Have the code loaded, unless it is."""
        if stand_in.domain not in self._described:
            await self.async_describe(stand_in)

    async def async_describe(self, stand_in: StandIn) -> None:
        """Have the code loaded, and learn what only it can tell."""
        await self.bridge.supervisor.copies.async_refresh()
        description = await self.bridge.call(
            pb.Describe(domain=stand_in.domain, platforms=PLATFORMS), pb.Description
        )
        self._described.add(stand_in.domain)
        stand_in.platform_members = {
            name: frozenset(description.platforms[name].names) for name in PLATFORMS
        }
        stand_in.offer(
            unload=description.supports_unload,
            remove_device=description.supports_remove_device,
        )
        for entry in self.hass.config_entries.async_entries(stand_in.domain):
            if entry.entry_id not in description.entries:
                continue
            flags = description.entries[entry.entry_id]
            entry.supports_unload = description.supports_unload
            entry.supports_remove_device = description.supports_remove_device
            if "options" in self.bridge.off:
                continue
            set_flags(
                entry,
                options=flags.supports_options,
                reconfigure=flags.supports_reconfigure,
                subentry_types={
                    each.name: {"supports_reconfigure": each.supports_reconfigure}
                    for each in flags.subentry_types
                },
            )

    async def async_set_up(self, stand_in: StandIn) -> bool:
        """Run the integration's `async_setup`, unless it has run in this process."""
        domain = stand_in.domain
        if domain not in self.hass.config.components:
            await self._async_describe_in_time(stand_in)
        elif domain not in self._overdue:
            await self.async_describe(stand_in)
        if domain in self._overdue:
            raise SandboxUnavailableError(stand_in.group, f"{domain} is still loading")
        return bool(await self.bridge.async_ask(pb.SetUpIntegration(domain=domain)))

    async def _async_describe_in_time(self, stand_in: StandIn) -> None:
        """Keep installing and importing out of the time that a set-up has, as on main.

        A set-up that times out is never tried again, and a child must not hold up the
        home's start. So what takes too long goes on alone, and is set up afterwards.
        """
        hass, bridge, domain = self.hass, self.bridge, stand_in.domain
        loading = create_eager_task(self.async_describe(stand_in))

        def resume(_: object) -> None:
            self._overdue.discard(domain)
            # The set-up meets any error again, and reports it.
            with suppress(Exception, asyncio.CancelledError):
                loading.result()
            if not (self.channel.is_closed or bridge.is_stopping):
                hass.async_create_task(bridge.supervisor.recovery.async_resume(bridge))

        try:
            async with hass.timeout.async_freeze(domain):
                await asyncio.wait((loading,), timeout=LOAD_SECONDS)
        finally:
            if not loading.done():
                self._overdue.add(domain)
                loading.add_done_callback(resume)
        if loading.done():
            loading.result()
