"""Calls of actions that run on main."""

from typing import Any

from homeassistant.components import persistent_notification
from homeassistant.core import ServiceRegistry

from sandbox_protocol.tables.entities import ENTITY_DOMAINS

from .base import Feature
from .gaps import GapReporter


class ActionCaller(Feature):
    """Notices calls that would run on main."""

    def register(self) -> None:
        """Watch the action registry, which is still empty."""
        self.hass.services = _WatchedServices(self.features.gaps)


class _WatchedServices(ServiceRegistry):
    """Notices an integration calling an action that would run on main."""

    __slots__ = ("_gaps",)

    def __init__(self, gaps: GapReporter) -> None:
        super().__init__(gaps.hass)
        self._gaps = gaps

    async def async_call(
        self,
        domain: str,
        service: str,
        service_data: dict[str, Any] | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        gaps = self._gaps
        if not (
            domain in gaps.features.integrations.hosted
            or domain == persistent_notification.DOMAIN
            or gaps.features.services.is_mirrored(domain, service)
        ):
            ids = {**(service_data or {}), **(kwargs.get("target") or {})}.get(
                "entity_id"
            )
            ids = ids if isinstance(ids, list) else [ids]
            if not (
                domain in (*ENTITY_DOMAINS, "homeassistant")
                and all(isinstance(each, str) and gaps.is_own(each) for each in ids)
            ):
                gaps.report("calling the action", f"{domain}.{service}", gaps.blame())
        return await super().async_call(domain, service, service_data, *args, **kwargs)
