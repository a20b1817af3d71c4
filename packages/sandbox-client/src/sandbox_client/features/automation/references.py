"""Answers which automations and scripts use the child's entities and devices."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Any

import attr
from homeassistant.helpers import device_registry as dr, entity_registry as er

from sandbox_protocol.messages.automation import references_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.components import REFERRERS

from ...ha.components.references import open_component, open_row_lookup
from ..base import Feature
from ..lifecycle.grants import GrantAsker
from ..reporting.gaps import GapReporter
from ..shared_home.reading import StateReplica

_GAP = "finding automations that use"


class ReferenceReplica(Feature):
    """Holds what main last sent."""

    gaps = needs(GapReporter)
    grants = needs(GrantAsker)
    reading = needs(StateReplica)

    def register(self) -> None:
        """Stand in for both components, with no referrers yet."""
        self._rows: dict[str, er.RegistryEntry] = {}
        self._components = {
            domain: _Component(domain, self.gaps, self.reading.is_own)
            for domain in REFERRERS
        }
        for domain, component in self._components.items():
            open_component(self.hass, domain, component)
        # A referrer that is not found has no row, whatever is granted.
        self.grants.is_futile = self._is_referrer
        self.channel.on_push(pb.References, self._on_references)

    async def async_start(self) -> None:
        """Let an integration look up a referrer's name."""
        open_row_lookup(self.hass, self._rows.get)

    def _is_referrer(self, entity_id: object) -> bool:
        """Return whether main has named an entity as one that uses the child's."""
        return any(
            each.entity_id == entity_id
            for component in self._components.values()
            for each in component.referrers
        )

    def _on_references(self, message: pb.References) -> None:
        for domain, component in self._components.items():
            component.referrers = [
                _Referrer(each.entity_id, set(each.entities), set(each.devices))
                for each in message.referrers
                if each.entity_id.startswith(f"{domain}.")
            ]
        self._rows.clear()
        for each in message.referrers:
            if each.HasField("unique_id"):
                self._rows[each.entity_id] = _row(each)


def _row(referrer: pb.Referrer) -> er.RegistryEntry:
    """Return a row that has the referrer's ids and names, and is otherwise blank."""
    fields: dict[str, Any] = {
        field.name: None
        for field in attr.fields(er.RegistryEntry)
        if field.init and field.default is attr.NOTHING
    }
    fields["platform"] = referrer.entity_id.partition(".")[0]
    fields["entity_id"] = referrer.entity_id
    for name in ("name", "original_name", "unique_id"):
        fields[name] = getattr(referrer, name) if referrer.HasField(name) else None
    return er.RegistryEntry(**fields)


@dataclass(frozen=True, slots=True)
class _Referrer:
    entity_id: str
    referenced_entities: Container[str]
    referenced_devices: Container[str]
    referenced_areas: Container[str] = ()
    referenced_floors: Container[str] = ()
    referenced_labels: Container[str] = ()
    referenced_blueprint: None = None


@dataclass(frozen=True, slots=True)
class _Unanswered:
    """Contains nothing, and reports being asked for what main does not send."""

    gaps: GapReporter
    is_sent: Callable[[str], object]

    def __contains__(self, item: Any) -> bool:
        if not self.is_sent(item):
            self.gaps.report(_GAP, item)
        return False


class _Component:
    """The automations, or the scripts, as far as a child may know them."""

    def __init__(
        self, domain: str, gaps: GapReporter, is_own: Callable[[str], bool]
    ) -> None:
        self._domain = domain
        self.referrers: list[_Referrer] = []
        self._gaps = gaps
        never = _Unanswered(gaps, lambda _: False)
        self._the_rest = _Referrer(
            "",
            _Unanswered(gaps, is_own),
            _Unanswered(gaps, lambda each: dr.async_get(gaps.hass).async_get(each)),
            never,
            never,
            never,
        )

    @property
    def entities(self) -> list[_Referrer]:
        # Home Assistant's own helpers need no more than these tell. Other code does.
        if who := self._gaps.asker():
            self._gaps.report("looking into", f"all your {self._domain}s", who)
        return [*self.referrers, self._the_rest]

    def get_entity(self, entity_id: str) -> None:
        self._gaps.report("looking into", entity_id)
