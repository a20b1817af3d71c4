"""Tells main which integrations use a capability that is off, and refuses each use."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from homeassistant.loader import Integration

from sandbox_protocol.messages.lifecycle.capabilities_pb2 import Missed, Off
from sandbox_protocol.ordering import needs
from sandbox_protocol.outages import Absent
from sandbox_protocol.tables.capabilities import CAPABILITIES

from ...ha import disabled_functions
from ..base import CapabilityOffError, Feature
from ..reporting.gaps import GapReporter
from .capability_use import used_in


class OutageReporter(Feature):
    """Looks at each integration as it is loaded, if anything is off."""

    gaps = needs(GapReporter)

    def register(self) -> None:
        """Take what main finds off later."""
        self._folders: dict[str, Path] = {}
        self._used: set[str] = set()
        self._replaced: set[str] = set()
        self.channel.on_push(Off, self._on_off)

    async def async_start(self) -> None:
        """Let set-up go on in an integration that registers a view."""
        if "web" in self.context.off:
            no_server: Any = _NoServer(partial(CapabilityOffError, "web"))
            self.hass.http = no_server

    async def async_look_at(self, integration: Integration) -> None:
        """Report what an integration misses, the first time that it is loaded."""
        if integration.domain not in self._folders:
            self._folders[integration.domain] = integration.file_path
            await self._async_report(integration.domain)

    async def async_disable_functions(self) -> None:
        """Make each use an error that says why. Call this ahead of an import."""
        if self.context.off.causes and self.context.owns_process:
            off = list(self.context.off.causes)
            await self.hass.async_add_import_executor_job(self._disable_functions, off)

    def _on_off(self, message: Off) -> None:
        self.context.off.update(message.causes)
        for domain in self._folders:
            self.hass.async_create_task(self._async_report(domain))

    async def _async_report(self, domain: str) -> None:
        if off := list(self.context.off.causes):
            folder = self._folders[domain]
            for each in await self.hass.async_add_executor_job(used_in, folder, off):
                self._used.add(each)
                self.channel.push(Missed(integration=domain, capability=each))

    def _disable_functions(self, off: list[str]) -> None:
        for capability in off:
            row = CAPABILITIES[capability]
            refuse = partial(self._refuse, capability)
            for name in {*row.raising, *row.muted} - self._replaced:
                # A component is not imported just for this.
                if capability in self._used or disabled_functions.is_imported(name):
                    self._replaced.add(name)
                    # The function itself may be what the release has changed.
                    with suppress(Exception):
                        disabled_functions.replace(
                            name, refuse if name in row.raising else _nothing
                        )

    def _refuse(self, capability: str) -> NoReturn:
        if domain := self.gaps.blame():
            self.push_from_any_thread(Missed(integration=domain, capability=capability))
        raise CapabilityOffError(capability)


def _nothing(*args: Any, **kwargs: Any) -> None:
    pass


class _NoServer(Absent):
    """A `hass.http` that takes registrations, and serves none."""

    register_redirect = register_view = _nothing

    async def async_register_static_paths(self, configs: object) -> None:
        pass
