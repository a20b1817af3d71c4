"""Installs a child's requirements, in a confined process of their own."""

import asyncio
from pathlib import Path
import re

from homeassistant.exceptions import HomeAssistantError
from homeassistant.loader import async_get_integration

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.requirements_pb2 import Install
from sandbox_protocol.text import one_line

from ..keeper import KeptProcess
from ..limits import INSTALL_HTTP_SECONDS, INSTALL_SECONDS
from ..pace import Pace
from ..policy import installer_environment, installer_policy
from ..tidying import remove_tree
from .base import Feature

INSTALLER_MODULE = "sandbox_client.installer"
_NAME = re.compile(r"[a-z0-9_]+")


class RequirementInstaller(Feature):
    """A child must not write code that a later one will run, so it asks."""

    def register(self) -> None:
        """Take the child's requests, one at a time."""
        self._lock = asyncio.Lock()
        self.channel.on_call(Install, self._async_install)

    async def _async_install(self, request: Install) -> None:
        if self.bridge.supervisor.own.external:
            raise ProtocolError("An external sandbox installs its own requirements")
        # The loader would take a full path, and call what lies there built in.
        if not (
            request.domain in self.bridge.hosted or _NAME.fullmatch(request.domain)
        ):
            raise ProtocolError(f"{one_line(request.domain)} is no integration")
        # Built-in integrations are what the child's own depend on.
        integration = await async_get_integration(self.hass, request.domain)
        if not integration.is_built_in:
            self.bridge.own_integration(request.domain)
        listed = integration.manifest.get("requirements", ())
        wanted = set(request.requirements)
        if self.hass.config.skip_pip or not wanted or not wanted.issubset(listed):
            raise ProtocolError(
                f"These are not {one_line(request.domain)}'s requirements to install"
            )
        async with self._lock:
            await self._async_run(sorted(wanted))

    async def _async_run(self, requirements: list[str]) -> None:
        supervisor, run = self.bridge.supervisor, self.hass.async_add_executor_job
        policy = await run(
            installer_policy, supervisor.settings, supervisor.group, supervisor.folders
        )
        python = supervisor.own.python
        environment = {"HTTP_TIMEOUT": str(INSTALL_HTTP_SECONDS)}
        environment |= await run(installer_environment, python)
        arguments = ("--", *requirements)
        process = KeptProcess(policy, python)
        try:
            await process.async_spawn(INSTALLER_MODULE, arguments, environment)
            pace = Pace(process.workers)
            is_done = await process.async_wait(INSTALL_SECONDS, pace.async_stalled)
        finally:
            await process.async_end()
            await run(remove_tree, Path(policy.temp))
        if not is_done:
            raise HomeAssistantError(f"it made no progress for {INSTALL_SECONDS} s")
        if not process.succeeded:
            raise HomeAssistantError(
                process.excess or process.last_line or process.exit
            )
