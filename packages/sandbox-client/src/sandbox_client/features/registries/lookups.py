"""Notices an integration looking for a record that it lacks, or changing a copy."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
)

from sandbox_protocol.messages.shared_home.others_pb2 import HideEntity
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import Kind

from ...ha.others import guard_writes
from ...ha.releases import Undefined
from ..base import Feature
from ..lifecycle.grants import GrantAsker
from ..reporting.gaps import GapReporter, serving
from ..shared_home.others import RecordReplica

_HIDERS = (None, er.RegistryEntryHider.INTEGRATION)
# These look a record up for the integration that calls them.
_HELPERS = ("homeassistant.helpers.device",)


class RegistryWatcher(Feature):
    """Asks for a grant where one would help, and reports a gap where none would."""

    gaps = needs(GapReporter)
    grants = needs(GrantAsker)
    others = needs(RecordReplica)

    async def async_start(self) -> None:
        """Watch the registries."""
        hass = self.hass
        guard_writes(hass, self._refuse_row, self._refuse_device)
        for registry, name, prefix in (
            (er.async_get(hass), "async_get", ""),
            (dr.async_get(hass), "async_get", "device:"),
            (ar.async_get(hass), "async_get_area", "area:"),
        ):
            vars(registry)[name] = self._watched(getattr(registry, name), prefix)

    def _watched(self, get: Callable[..., Any], prefix: str) -> Callable[..., Any]:
        @wraps(get)
        def watched(*args: Any, **kwargs: Any) -> Any:
            if (record := get(*args, **kwargs)) is None:
                wanted = next(iter((*args, *kwargs.values())))
                who = self.gaps.asker(*_HELPERS)
                if who and not self.grants.is_futile(wanted):
                    value = f"{prefix}{wanted}"
                    self.grants.ask(who, Kind.READ, value, is_search=not serving.get())
            return record

        return watched

    def _refuse_row(self, entity_id: str, given: dict[str, Any]) -> Any:
        gaps, row = self.gaps, self.others.rows.get(entity_id)
        if row and (who := gaps.asker(er.__name__)):
            changes = {k: v for k, v in given.items() if v is not Undefined}
            if changes.keys() == {"hidden_by"} and changes["hidden_by"] in _HIDERS:
                if (hidden := changes["hidden_by"] is not None) != row.hidden:
                    self.channel.push(
                        HideEntity(integration=who, entity_id=entity_id, hidden=hidden)
                    )
            elif not changes or any(
                getattr(row, k, k) != v for k, v in changes.items()
            ):
                gaps.report("changing the settings of", entity_id, who)
        return row

    def _refuse_device(self, device_id: str, given: dict[str, Any]) -> Any:
        gaps, device = self.gaps, self.others.devices.get(device_id)
        if device and (who := gaps.asker(dr.__name__)):
            gaps.report("changing the device", device.name or device_id, who)
        return device
