"""Has a child's requirements installed, if a manifest lists them."""

import re

from homeassistant.loader import async_get_integration

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.lifecycle.requirements_pb2 import Install
from sandbox_protocol.text import one_line

from ..base import Feature

_NAME = re.compile(r"[a-z0-9_]+")


class RequirementInstaller(Feature):
    """A child must not write code that a later one will run, so it asks."""

    def register(self) -> None:
        """Take the child's requests."""
        self.peer.on_call(Install, self._async_install)

    async def _async_install(self, request: Install) -> None:
        if self.group.settings.external:
            raise ProtocolError("An external sandbox installs its own requirements")
        # The loader would take a full path, and call what lies there built in.
        if not (request.domain in self.integrations or _NAME.fullmatch(request.domain)):
            raise ProtocolError(f"{one_line(request.domain)} is no integration")
        # Built-in integrations are what the child's own depend on.
        integration = await async_get_integration(self.hass, request.domain)
        if not integration.is_built_in:
            self.authority.require_integration(request.domain)
        listed = integration.manifest.get("requirements", ())
        wanted = set(request.requirements)
        if self.hass.config.skip_pip or not wanted or not wanted.issubset(listed):
            raise ProtocolError(
                f"These are not {one_line(request.domain)}'s requirements to install"
            )
        await self.group.async_install(integration, sorted(wanted))
