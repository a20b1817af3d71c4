"""Has missing requirements installed into the group's own folder."""

import asyncio
from contextlib import suppress
import importlib
import sys

from homeassistant.exceptions import HomeAssistantError
from homeassistant.loader import IntegrationNotLoaded, async_get_loaded_integration
from homeassistant.requirements import RequirementsNotFound
from homeassistant.util.package import is_installed

from sandbox_protocol.messages.lifecycle.requirements_pb2 import Install

from ...ha.loader import open_requirements
from ..base import Feature
from .installing import InstallerError, install


class InstallError(RequirementsNotFound):
    """Requirements could not be installed, for the installer's reason."""

    def __init__(self, domain: str, requirements: list[str], reason: str) -> None:
        """Add the reason to the message."""
        super().__init__(domain, requirements)
        self.args = (f"Unable to install {', '.join(requirements)}: {reason}",)


class RequirementInstaller(Feature):
    """Stands in for Home Assistant's installer, which would change main's packages."""

    def register(self) -> None:
        """Put the group's folder before main's packages."""
        start = self.context.start
        self._lock = asyncio.Lock()
        self._folder = start.requirements_dir
        self.hass.config.skip_pip = start.skip_pip
        self.hass.config.skip_pip_packages = list(start.skip_pip_packages)
        if self.context.owns_process:
            sys.path.insert(0, self._folder)
        self.context.off.attempt(
            "requirements", open_requirements, self.hass, self._async_install
        )

    async def _async_install(self, domain: str, requirements: list[str]) -> None:
        wanted = await self.hass.async_add_executor_job(_missing, requirements)
        if not wanted:
            return
        try:
            if self.context.start.is_external:
                async with self._lock:
                    await self.hass.async_add_executor_job(
                        install, self._folder, domain, wanted, self._beside(domain)
                    )
            else:
                await self.channel.call(Install(domain=domain, requirements=wanted))
        except (HomeAssistantError, InstallerError) as err:
            raise InstallError(domain, wanted, str(err)) from None
        sys.path_importer_cache.pop(self._folder, None)
        importlib.invalidate_caches()

    def _beside(self, domain: str) -> dict[str, list[str]]:
        """Return the requirements of the others that have been loaded here."""
        beside = {}
        for other in self.context.hosted - {domain}:
            with suppress(IntegrationNotLoaded):
                integration = async_get_loaded_integration(self.hass, other)
                beside[other] = integration.requirements
        return beside


def _missing(requirements: list[str]) -> list[str]:
    return [each for each in requirements if not is_installed(each)]
