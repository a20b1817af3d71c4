"""Which grants a call needs.

Each entity that it targets or names needs `control`. That is enough for an action
that does nothing but work on those. Any other action needs a grant of its own too.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from homeassistant.const import ATTR_ENTITY_ID, ENTITY_MATCH_ALL, ENTITY_MATCH_NONE
from homeassistant.core import HomeAssistant, Service, valid_entity_id
from homeassistant.helpers import config_validation as cv, entity_registry as er
from homeassistant.helpers.group import expand_entity_ids
from homeassistant.helpers.target import (
    TargetSelection,
    async_extract_referenced_entity_ids,
)

from sandbox_protocol.tables.grants import Kind

from ...ha.services import targets_entities
from ..owners import owner_of
from . import actions
from .call_data import ENTITY_DOMAINS, named_in, parts_of
from .kinds import Grant
from .scope import EVERYTHING, Scope

TARGET_FIELDS = (ATTR_ENTITY_ID, "area_id", "device_id", "floor_id", "label_id")

# Its entities are the keys of a field, and it has no target.
_APPLY_SCENE = "scene.apply"


def is_entity_action(domain: str, service: Service) -> bool:
    """Return whether an action works on its targets alone."""
    # An integration on main may have wrapped the handler, and kept the schema.
    return targets_entities(service) or (
        domain in ENTITY_DOMAINS
        and service.schema is not None
        and cv.is_entity_service_schema(service.schema)
    )


def script_entity(hass: HomeAssistant, name: str) -> str | None:
    """Return the entity of the script whose action is `script.NAME`."""
    return er.async_get(hass).async_get_entity_id("script", "script", name)


def targets_in(data: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Return each id in a call's target with its field, as any schema could read it."""
    for name in TARGET_FIELDS:
        for part in parts_of(data.get(name)):
            if part.value is None:
                continue
            if name != ATTR_ENTITY_ID:
                ids = [part.text]
            else:
                ids = [each.strip() for each in part.text.lower().split(",")]
            yield from ((name, each) for each in ids if each != ENTITY_MATCH_NONE)


def resolve(hass: HomeAssistant, name: str, value: str, *, primary: bool) -> set[str]:
    """Return the entities that one id stands for. A group counts with its members."""
    if name == ATTR_ENTITY_ID:
        entity_id = er.async_resolve_entity_id(er.async_get(hass), value) or value
        try:
            return {entity_id, *expand_entity_ids(hass, [entity_id])}
        except RecursionError:
            # Groups that contain each other. Only a grant of everything covers them.
            return {entity_id, EVERYTHING}
    return async_extract_referenced_entity_ids(
        hass, TargetSelection({name: value}), primary_entities_only=primary
    ).indirectly_referenced


@dataclass(slots=True)
class Verdict:
    """What a call would touch, and what it lacks for that."""

    entities: set[str] = field(default_factory=set)
    lacking: set[Grant] = field(default_factory=set)


@dataclass(frozen=True, slots=True)
class CallChecker:
    """Holds calls against one sandbox's grants, as the home is at this moment."""

    hass: HomeAssistant
    control: Scope
    actions: Collection[str]
    is_own: Callable[[str], bool]
    """Takes an entity id, or `device:ID`."""

    def check(self, action: str, data: Mapping[str, Any]) -> Verdict:
        """Return the verdict on a call. It may run if nothing is lacking."""
        hass, verdict = self.hass, Verdict()
        domain, _, name = action.partition(".")
        service = actions.find(hass, action)
        on_entities = service is not None and is_entity_action(domain, service)
        within = domain if on_entities else None
        primary = on_entities or action in actions.GENERIC
        for key, value in set(targets_in(data)):
            if (key, value) == (ATTR_ENTITY_ID, ENTITY_MATCH_ALL):
                self._require(verdict, _all_of(within))
            else:
                entities = resolve(hass, key, value, primary=primary)
                self._add(verdict, key, value, entities, within)
        # Or a call on its own entity would tell a child what else is installed.
        is_bounded = on_entities and (
            any(self._is_within(each, domain) for each in verdict.entities)
            or self.control.is_everything
            or (domain in ENTITY_DOMAINS and bool(self.control or verdict.lacking))
        )

        # What is excluded needs control too, or a call would tell what an area holds.
        others = {k: v for k, v in data.items() if k not in TARGET_FIELDS}
        for key, value in named_in(hass, others):
            entities = resolve(hass, key, value, primary=False)
            self._add(verdict, key, value, entities, None)

        if actions.RULE.covers(hass, self.actions, action):
            return verdict
        if domain == "script" and (script := script_entity(hass, name)):
            self._add(verdict, ATTR_ENTITY_ID, script, {script}, None)
            is_bounded = True
        is_bounded |= action in actions.GENERIC or action == _APPLY_SCENE
        if not is_bounded or actions.needs_naming(hass, action):
            verdict.lacking.add(Grant(Kind.ACTIONS, action))
        return verdict

    def _add(
        self,
        verdict: Verdict,
        key: str,
        value: str,
        entities: set[str],
        within: str | None,
    ) -> None:
        """Add what one id stands for, of the domain or the integration `within`."""
        if key != ATTR_ENTITY_ID:
            # A group in an area passes the call on to members that are elsewhere.
            entities = {
                member
                for each in entities
                if self._is_within(each, within)
                for member in resolve(self.hass, ATTR_ENTITY_ID, each, primary=False)
            }
            # Or a call that passes would tell that there is no such area.
            if not entities and not self.control.covers(_all_of(within)):
                self._require(verdict, f"{key.removesuffix('_id')}:{value}")
        verdict.entities.update(filter(valid_entity_id, entities))
        for each in entities:
            self._require(verdict, each)

    def _require(self, verdict: Verdict, value: str) -> None:
        if not self.control.covers(value) and not self.is_own(value):
            verdict.lacking.add(Grant(Kind.CONTROL, value))

    def _is_within(self, entity_id: str, within: str | None) -> bool:
        return within in (
            None,
            entity_id.partition(".")[0],
            owner_of(self.hass, entity_id),
        )


def _all_of(domain: str | None) -> str:
    return f"{domain}.*" if domain in ENTITY_DOMAINS else EVERYTHING
