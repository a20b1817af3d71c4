"""The child's `lovelace`, which has the integrations' own dashboard resources."""

from functools import cached_property
from typing import Any

from sandbox_protocol.messages.web import resources_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.components.tables import LOVELACE
from ..base import Feature
from ..configuration.dashboards import DashboardReader
from ..reporting.gaps import GapReporter


class ResourceMirror(Feature):
    """The child's half of dashboard resources."""

    dashboards = needs(DashboardReader)
    gaps = needs(GapReporter)

    def register(self) -> None:
        """Wait until main says that it runs dashboards."""
        self.mains = pb.Resources()
        self._dashboards = _Dashboards(self)
        self.channel.on_push(pb.Resources, self._on_resources)

    def _on_resources(self, message: pb.Resources) -> None:
        self.mains = message
        self.hass.data[LOVELACE] = dashboards = self._dashboards
        if "resources" in vars(dashboards):
            dashboards.resources.show(message)

    def writer(self) -> str:
        """Return the integration that is changing the list."""
        return self.gaps.beneficiary()

    async def async_load(self) -> None:
        """Wait until the list is whole."""
        await self.channel.call(pb.LoadResources())

    async def async_write(
        self, integration: str, item: dict[str, Any], *, removed: bool = False
    ) -> None:
        """Give main a change. Its list is here again by the time that this returns."""
        resource = pb.Resource(**{k: str(item.get(k)) for k in ("id", "url", "type")})
        await self.channel.call(
            pb.WriteResource(integration=integration, item=resource, removed=removed)
        )


class _Dashboards:
    """Stands in for `LovelaceData`, and imports `lovelace` only when it is used."""

    def __init__(self, mirror: ResourceMirror) -> None:
        self._mirror = mirror

    @property
    def resource_mode(self) -> str:
        return "yaml" if self._mirror.mains.is_yaml else "storage"

    @cached_property
    def resources(self) -> Any:
        from .resource_collections import StoredResources, YamlResources  # noqa: PLC0415

        mains = self._mirror.mains
        resources = (YamlResources if mains.is_yaml else StoredResources)(self._mirror)
        resources.show(mains)
        return resources

    @property
    def dashboards(self) -> dict[str | None, Any]:
        return self._mirror.dashboards.listed()

    @property
    def yaml_dashboards(self) -> dict[str | None, Any]:
        listed = self.dashboards.items()
        return {key: each.config for key, each in listed if key and each.mode == "yaml"}
