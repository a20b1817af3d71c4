"""Has the child load, describe and set up integrations."""

import asyncio
from contextlib import suppress

from homeassistant.util.async_ import create_eager_task

from sandbox_protocol.messages.lifecycle import integrations_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.entries import set_flags
from ...model.errors import SandboxUnavailableError
from ...model.limits import LOAD_SECONDS
from ..base import Feature
from ..hosted import HostedIntegration, custom_code_in
from .platform_modules import PLATFORMS
from .set_up_searches import SetUpSearches


class IntegrationBridge(Feature):
    """Main's requests about a whole integration."""

    _searches = needs(SetUpSearches)

    def register(self) -> None:
        """Handle nothing: the child only answers."""
        self._described: set[str] = set()
        self._overdue: set[str] = set()

    def attach(self, hosted: HostedIntegration) -> None:
        """Tell the child where the code is, and that which it may import."""
        beside = custom_code_in(self.hass, self.group.all_settings.kin(self.group.name))
        there = self.group.there
        self.peer.push(
            pb.Attach(
                domain=hosted.domain,
                path=str(there(folder)) if (folder := hosted.custom_folder) else "",
                beside=(str(there(each)) for each in beside.values()),
            )
        )

    async def async_load(self, hosted: HostedIntegration) -> None:
        """Have the code loaded, unless it is."""
        if hosted.domain not in self._described:
            await self.async_describe(hosted)

    async def async_describe(self, hosted: HostedIntegration) -> None:
        """Have the code loaded, and learn what only it can tell."""
        await self.group.copies.async_refresh()
        description = await self.peer.call(
            pb.Describe(domain=hosted.domain, platforms=PLATFORMS), pb.Description
        )
        self._described.add(hosted.domain)
        hosted.platform_members = {
            name: frozenset(description.platforms[name].names) for name in PLATFORMS
        }
        hosted.offer(
            unload=description.supports_unload,
            remove_device=description.supports_remove_device,
        )
        for entry in self.hass.config_entries.async_entries(hosted.domain):
            if entry.entry_id not in description.entries:
                continue
            flags = description.entries[entry.entry_id]
            entry.supports_unload = description.supports_unload
            entry.supports_remove_device = description.supports_remove_device
            if "options" in self.peer.off:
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

    async def async_set_up(self, hosted: HostedIntegration) -> bool:
        """Run the integration's `async_setup`, unless it has run in this process."""
        domain = hosted.domain
        if domain not in self.hass.config.components:
            await self._async_describe_in_time(hosted)
        elif domain not in self._overdue:
            await self.async_describe(hosted)
        if domain in self._overdue:
            raise SandboxUnavailableError(hosted.group, f"{domain} is still loading")
        with self._searches.setting_up(domain):
            return bool(await self.peer.async_ask(pb.SetUpIntegration(domain=domain)))

    async def _async_describe_in_time(self, hosted: HostedIntegration) -> None:
        """Keep installing and importing out of the time that a set-up has, as on main.

        A set-up that times out is never tried again, and a child must not hold up the
        home's start. So what takes too long goes on alone, and is set up afterwards.
        """
        hass, peer, domain = self.hass, self.peer, hosted.domain
        loading = create_eager_task(self.async_describe(hosted))

        def resume(_: object) -> None:
            self._overdue.discard(domain)
            # The set-up meets any error again, and reports it.
            with suppress(Exception, asyncio.CancelledError):
                loading.result()
            if not (self.peer.is_closed or peer.is_stopping):
                self.group.set_up_again()

        try:
            async with hass.timeout.async_freeze(domain):
                await asyncio.wait((loading,), timeout=LOAD_SECONDS)
        finally:
            if not loading.done():
                self._overdue.add(domain)
                loading.add_done_callback(resume)
        if loading.done():
            loading.result()
