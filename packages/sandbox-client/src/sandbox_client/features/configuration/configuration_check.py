"""Validates one integration's YAML, in the words of "check configuration".

Home Assistant's own check cannot be given a configuration: it reads the file.
"""

from homeassistant import config as conf_util, loader
from homeassistant.config import ConfigErrorTranslationKey as Kind, ConfigExceptionInfo
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.typing import ConfigType
from homeassistant.requirements import RequirementsNotFound

from sandbox_protocol.messages.configuration.configuration_pb2 import (
    CheckSection,
    Findings,
)
from sandbox_protocol.ordering import needs
from sandbox_protocol.text import printable

from ...ha.releases import vol
from ..base import Feature
from ..lifecycle.integrations import IntegrationRunner
from .configuration import SectionKeeper
from .platforms import async_validate_platforms, platforms_in

_ERRORS = {
    Kind.CONFIG_PLATFORM_IMPORT_ERR: (
        "Error importing config platform {domain}: {error}"
    ),
    Kind.CONFIG_VALIDATOR_UNKNOWN_ERR: (
        "Unexpected error calling config validator: {error}"
    ),
}


class SectionChecker(Feature):
    """Takes the child's part in "check configuration"."""

    configuration = needs(SectionKeeper)
    integrations = needs(IntegrationRunner)

    def register(self) -> None:
        """Answer main."""
        self.channel.on_call(CheckSection, self._async_check)

    async def _async_check(self, request: CheckSection) -> Findings:
        check = Check(self.hass)
        try:
            integration = await self.integrations.async_load(request.integration)
        except RequirementsNotFound as err:
            warning = f"Integration error: {request.integration} - {err}"
            return Findings(warnings=[warning])
        config = await self.configuration.async_merged(
            request.section, check.add_package_error
        )
        return await check.async_run(integration, config)


class Check:
    """Collects the findings of one check."""

    def __init__(self, hass: HomeAssistant) -> None:
        """Start with none."""
        self._hass = hass
        self._findings = Findings()

    def add_package_error(
        self,
        hass: HomeAssistant,
        package: str,
        component: str | None,
        config: ConfigType,
        message: str,
    ) -> None:
        """Note a package that cannot be merged."""
        self._warn(f"Setup of package '{package}' failed: {message}")

    async def async_run(
        self, integration: loader.Integration, config: ConfigType
    ) -> Findings:
        """Validate the integration's own key, and each of its platforms."""
        hass, domain = self._hass, integration.domain
        if conf_util.extract_domain_configs(config, domain):
            info = await conf_util.async_process_component_config(
                hass, config, integration
            )
            for each in info.exception_info_list:
                if text := _ERRORS.get(each.translation_key):
                    message = text.format(domain=domain, error=each.exception)
                    self._findings.errors.append(printable(message))
                else:
                    self._add(each, domain, f"Component error: {domain}")
        for platform in platforms_in(config, integration):
            info = await async_validate_platforms(hass, platform, config)
            title = f"Platform error '{platform}' from integration '{domain}'"
            for each in info.exception_info_list:
                self._add(each, f"{platform}.{domain}", title)
        return self._findings

    def _add(self, problem: ConfigExceptionInfo, name: str, title: str) -> None:
        hass, error, config = self._hass, problem.exception, problem.config
        if isinstance(error, vol.Invalid):
            self._warn(conf_util.format_schema_error(hass, error, name, config))
        elif problem.translation_key is Kind.CONFIG_VALIDATION_ERR and isinstance(
            error, HomeAssistantError
        ):
            self._warn(conf_util.format_homeassistant_error(hass, error, name, config))
        else:
            self._warn(f"{title} - {error}")

    def _warn(self, message: str) -> None:
        self._findings.warnings.append(printable(message))
