"""Installs a group's requirements, in a confined process of their own."""

import asyncio
from collections.abc import Collection
import json

from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.loader import Integration, async_get_integrations

from ...model.limits import INSTALL_SECONDS
from ...model.settings import Settings
from ...placement.placer import Placer
from .. import kept_requirements
from .keeper import KeptProcess
from .policy import installer_policy
from .sites import Site

INSTALLER_MODULE = "sandbox_client.launch.installer"


class Installer:
    """Runs one installer at a time, for one process of a group."""

    def __init__(
        self,
        hass: HomeAssistant,
        group: str,
        settings: Settings,
        site: Site,
        placer: Placer,
        running: Collection[str],
    ) -> None:
        """`running` has the integrations that have needed the group."""
        self._hass = hass
        self._group = group
        self._settings = settings
        self._site = site
        self._placer = placer
        self._running = running
        self._lock = asyncio.Lock()

    async def async_install(self, integration: Integration, wanted: list[str]) -> None:
        """Install some of the requirements that an integration's manifest lists."""
        async with self._lock:
            if integration.domain in self._running:
                await self._hass.async_add_executor_job(
                    kept_requirements.drop_others,
                    self._site.folders,
                    integration.domain,
                )
            beside = json.dumps(await self._async_neighbours(integration))
            options = (f"--domain={integration.domain}", f"--beside={beside}")
            await self._async_run([*options, "--", *wanted])

    async def _async_neighbours(self, asking: Integration) -> dict[str, list[str]]:
        """Return the requirements of the others that are in use in the group."""
        in_use = {*self._hass.config_entries.async_domains(), *self._placer.in_yaml}
        placed = self._placer.groups().get(self._group, ())
        others = {*self._running, *in_use.intersection(placed)} - {asking.domain}
        found = await async_get_integrations(self._hass, others)
        return {
            domain: each.manifest.get("requirements", [])
            for domain, each in found.items()
            # Home Assistant sees to it that its own fit together.
            if isinstance(each, Integration)
            and not (each.is_built_in and asking.is_built_in)
        }

    async def _async_run(self, arguments: list[str]) -> None:
        site, python = self._site, self._settings.of(self._group).python or ""
        policy = installer_policy(self._settings, self._group, site)
        process = KeptProcess(policy, keeper := site.new_keeper())
        try:
            async with site.async_installing(policy) as process.on_question:
                try:
                    await process.async_spawn(INSTALLER_MODULE, arguments, None, python)
                    weight = keeper.pace(of_workers=True).async_stalled
                    is_done = await keeper.async_wait(INSTALL_SECONDS, weight)
                finally:
                    await process.async_end()
        except OSError as err:
            raise HomeAssistantError(err.strerror) from err
        if not is_done:
            raise HomeAssistantError(f"it made no progress for {INSTALL_SECONDS} s")
        if not process.succeeded:
            cause = process.excess or (None if process.last_line else process.exit)
            raise HomeAssistantError(cause.in_english() if cause else process.last_line)
