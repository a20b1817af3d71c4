"""Gives a child its integrations' own sections of `configuration.yaml`."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Any

from homeassistant.const import BASE_PLATFORMS
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.helpers.typing import ConfigType
from homeassistant.loader import async_get_loaded_integration
from homeassistant.setup import async_notify_setup_error
from homeassistant.util.yaml import SECRET_YAML
import yaml  # type: ignore[import-untyped, unused-ignore]

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.configuration import configuration_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.text import one_line

from ...access.grants.picks import words_in
from ...model.errors import SandboxUnavailableError
from ...model.limits import PLATFORMS_SECONDS
from ...model.yaml_sections import Section, read_config, section_of
from ..base import Feature
from ..hosted import SIGNAL_CONFIGURED, HostedIntegration
from ..storage.config_files import ConfigFileWatcher

# These quote a whole word, such as a password that begins with `*` or `!`.
_QUOTING = (yaml.composer.ComposerError, yaml.constructor.ConstructorError)


class SectionReader(Feature):
    """Reads the files for the child, which cannot."""

    _config_files = needs(ConfigFileWatcher)

    def register(self) -> None:
        """Take the child's requests."""
        self._replaced: dict[str, Section] = {}
        self._reading = asyncio.Lock()
        self._rests_until = 0.0
        self.peer.on_call(pb.ReadSection, self._async_read)
        self.peer.on_push(pb.RejectSection, self._on_reject)
        self.peer.on_push(pb.SetupFailed, self._on_failed)

    async def async_await_platforms(self) -> None:
        """Wait for what the child's set-ups have begun, as start-up does locally."""
        with suppress(SandboxUnavailableError, TimeoutError):
            async with asyncio.timeout(PLATFORMS_SECONDS):
                await self.peer.call(pb.AwaitPlatforms())

    async def _async_read(self, request: pb.ReadSection) -> pb.Section:
        named = {each: self.integrations[each] for each in request.integrations}
        if not request.afresh:
            if len(named) != 1:
                raise ProtocolError("A kept section is one integration's")
            [hosted] = named.values()
            await self._async_grant_files(hosted)
            return hosted.section.message(self.values)
        config, config_dir = await self._async_read_files(), self.hass.config.config_dir
        for domain, hosted in named.items():
            self._replaced[domain] = hosted.section
            hosted.section = section_of(config, [domain], config_dir)
            async_dispatcher_send(self.hass, SIGNAL_CONFIGURED, domain)
            await self._async_grant_files(hosted)
        return section_of(config, named, config_dir).message(self.values)

    async def _async_grant_files(self, hosted: HostedIntegration) -> None:
        texts = words_in(hosted.section.config)
        await self._config_files.async_take_yaml(hosted.domain, texts)

    async def _async_read_files(self) -> ConfigType:
        """Read the YAML. However often a child asks, that is half the time at most."""
        hass, now = self.hass, self.hass.loop.time
        async with self._reading:
            await asyncio.sleep(self._rests_until - now())
            began = now()
            reading = hass.async_add_executor_job(read_config, hass.config.config_dir)
            try:
                return await asyncio.shield(reading)
            except HomeAssistantError as err:
                raise HomeAssistantError(explain(err)) from None
            finally:
                # A call that is cancelled keeps its turn until the thread has ended.
                await asyncio.wait((reading,))
                self._rests_until = 2 * now() - began

    def _on_reject(self, message: pb.RejectSection) -> None:
        hosted = self.integrations[message.integration]
        hosted.section = self._replaced.pop(hosted.domain, hosted.section)

    def _on_failed(self, message: pb.SetupFailed) -> None:
        name = domain = message.integration
        if message.platform:
            if message.platform not in BASE_PLATFORMS:
                raise ProtocolError(f"{one_line(message.platform)} is no entity domain")
            name = f"{domain}.{message.platform}"
        link = async_get_loaded_integration(self.hass, domain).documentation
        async_notify_setup_error(
            self.hass, name, link if message.link_documentation else None
        )


def explain(error: HomeAssistantError) -> str:
    """Say why the YAML cannot be read, without quoting any of it."""
    cause: Any = error.__cause__
    while cause and not isinstance(cause, yaml.MarkedYAMLError):
        cause = cause.__cause__
    if cause and (mark := cause.problem_mark):
        quotes = isinstance(cause, _QUOTING)
        if quotes or Path(mark.name).name == SECRET_YAML:
            return f'invalid YAML in "{mark.name}", line {mark.line + 1}'
    return str(error)
