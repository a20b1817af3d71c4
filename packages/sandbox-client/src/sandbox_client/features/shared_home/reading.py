"""The states of others that the child may read, in its own state machine.

So tracking and templates need nothing special. Looking for one that is not there
asks for a grant.
"""

from collections.abc import Iterable, Iterator, Mapping
import inspect
from types import FrameType
from typing import Any

from homeassistant.const import EVENT_COMPONENT_LOADED
from homeassistant.core import Context, Event, State, StateMachine, callback
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.entity import StateInfo, entity_sources
from homeassistant.util.dt import utc_from_timestamp

from sandbox_protocol.messages.shared_home import reading_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import EVERYTHING, Kind

from ...ha.listeners import open_tracking
from ...ha.lookups import open_sources
from ...ha.others import ZONE_IDS, put_state, watch_all_states
from ..base import Feature
from ..lifecycle.core import context_from
from ..lifecycle.grants import GrantAsker
from ..reporting.gaps import GapReporter
from .others import RecordReplica
from .seeking import Seeker

type _Domains = str | Iterable[str] | None

_ZONE = "zone"
# A child that runs the component has this state too, but with nobody at home.
_HOME_ZONE = "zone.home"
_STATE_MACHINES = (__name__, StateMachine.__module__)


class StateReplica(Feature):
    """Takes the states that main shows."""

    gaps = needs(GapReporter)
    grants = needs(GrantAsker)
    others = needs(RecordReplica)
    seeker = needs(Seeker)

    def register(self) -> None:
        """Replace the state machine, which is still empty."""
        self.platforms: dict[str, str] = {}
        """The integration of each foreign state. One without an entity has none."""
        self.latest: State | None = None
        """The state that main has sent last, and so need not hear of."""
        self.hass.states = _States(self)
        self.channel.on_push(pb.ShowState, self._on_state)
        self.channel.on_push(pb.ShowReport, self._on_report)
        self.context.off.attempt("reading", open_tracking, self.hass, self.on_missing)
        self.context.off.attempt("reading", open_sources, self.hass, self._sources_for)
        self.context.off.attempt(
            "reading", watch_all_states, self.hass, self.seeker.ask_for_list
        )
        self._list_zones()
        self.hass.bus.async_listen(EVENT_COMPONENT_LOADED, self._list_zones)

    def is_foreign(self, entity_id: str) -> bool:
        """Return whether the child has a copy of someone else's state or row."""
        return entity_id in self.platforms or entity_id in self.others.rows

    def is_own(self, entity_id: str) -> bool:
        """Return whether an entity id is one of the hosted integrations'."""
        return not (self.is_foreign(entity_id) or entity_id == _HOME_ZONE) and (
            entity_id.partition(".")[0] in self.context.hosted
            or er.async_get(self.hass).async_is_registered(entity_id)
            or not self.hass.states.async_available(entity_id)
        )

    def on_missing(self, entity_ids: Iterable[str]) -> None:
        """Ask for those of the entities that the running integration cannot see."""
        if who := self.gaps.asker():
            for each in entity_ids:
                if not (self.is_foreign(each) or self.is_own(each)):
                    self.grants.ask(who, Kind.READ, each)

    def on_list(self, domains: _Domains) -> None:
        """Ask for the domains that the running integration goes through."""
        frame = inspect.currentframe()
        while frame and frame.f_globals.get("__name__") in _STATE_MACHINES:
            frame = frame.f_back
        named = [domains] if isinstance(domains, str) else domains
        self.seeker.ask_for_list(
            frame, [EVERYTHING] if named is None else [f"{each}.*" for each in named]
        )

    @callback
    def _list_zones(self, _: Event[Any] | None = None) -> None:
        """Have the zone helpers use the zones in sight, whether or not it is set up."""
        self.hass.data[ZONE_IDS] = _ZoneIds(self)

    def _sources_for(self, frame: FrameType, own: dict[str, Any]) -> dict[str, Any]:
        """Add others' entities, by which a template tells that one is a group."""
        if not (self.platforms and self.gaps.author(frame)):
            return own
        return {k: {"domain": v} for k, v in self.platforms.items() if v} | own

    def _held(self, entity_id: str) -> State | None:
        return StateMachine.get(self.hass.states, entity_id)

    def _on_state(self, message: pb.ShowState) -> None:
        entity_id, context = message.entity_id, context_from(message.context)
        if not message.HasField("state"):
            StateMachine.async_remove(self.hass.states, entity_id, context)
            self.platforms.pop(entity_id, None)
            return
        if not message.is_own:
            self.platforms.setdefault(entity_id, message.platform)
        elif entity_id not in entity_sources(self.hass):
            return
        old = self._held(entity_id)
        state = State(
            entity_id,
            message.state,
            old.attributes
            if old and not message.HasField("attributes")
            else self.values.decode_dict(message.attributes),
            last_changed=utc_from_timestamp(message.last_changed),
            last_reported=utc_from_timestamp(message.last_reported),
            last_updated=utc_from_timestamp(message.last_updated),
            context=context,
            validate_entity_id=False,
            last_updated_timestamp=message.last_updated,
        )
        self.latest = state
        put_state(self.hass, state)

    def _on_report(self, message: pb.ShowReport) -> None:
        if state := self._held(message.entity_id):
            StateMachine.async_set_internal(
                self.hass.states,
                state.entity_id,
                state.state,
                state.attributes,
                False,
                context_from(message.context),
                None,
                message.last_reported,
            )


class _ZoneIds(list[str]):
    """The zones that the child has now. Asks for all if an integration wants them."""

    def __init__(self, replica: StateReplica) -> None:
        super().__init__()
        self._replica = replica

    def __iter__(self) -> Iterator[str]:
        replica = self._replica
        who = replica.gaps.asker(f"homeassistant.components.{_ZONE}")
        replica.grants.ask(who, Kind.READ, f"{_ZONE}.*")
        return iter(sorted(StateMachine.async_entity_ids(replica.hass.states, _ZONE)))


class _States(StateMachine):
    """Notices what an integration looks for, and keeps it from writing to a copy."""

    __slots__ = ("_foreign_rows", "_foreign_states", "_replica")

    def __init__(self, replica: StateReplica) -> None:
        super().__init__(replica.hass.bus, replica.hass.loop)
        self._replica = replica
        self._foreign_states = replica.platforms
        self._foreign_rows = replica.others.rows

    def get(self, entity_id: str) -> State | None:
        if (state := super().get(entity_id)) is None or entity_id == _HOME_ZONE:
            self._replica.on_missing((entity_id.lower(),))
        return state

    def all(self, domain_filter: _Domains = None) -> list[State]:
        return super().all(self._listed(domain_filter))

    def entity_ids(self, domain_filter: str | None = None) -> list[str]:
        return super().entity_ids(self._listed(domain_filter))

    def async_all(self, domain_filter: _Domains = None) -> list[State]:
        return super().async_all(self._listed(domain_filter))

    def async_entity_ids(self, domain_filter: _Domains = None) -> list[str]:
        return super().async_entity_ids(self._listed(domain_filter))

    def async_entity_ids_count(self, domain_filter: _Domains = None) -> int:
        return super().async_entity_ids_count(self._listed(domain_filter))

    def async_set_internal(
        self,
        entity_id: str,
        new_state: str,
        attributes: Mapping[str, Any] | None,
        force_update: bool,
        context: Context | None,
        state_info: StateInfo | None,
        timestamp: float,
    ) -> None:
        # This runs for every state, so it does without `*args` and `is_foreign`.
        if entity_id in self._foreign_states or entity_id in self._foreign_rows:
            self._refuse(entity_id)
        else:
            StateMachine.async_set_internal(
                self,
                entity_id,
                new_state,
                attributes,
                force_update,
                context,
                state_info,
                timestamp,
            )

    def async_remove(self, entity_id: str, context: Context | None = None) -> bool:
        if self._replica.is_foreign(entity_id.lower()):
            self._refuse(entity_id.lower())
            return False
        return super().async_remove(entity_id, context)

    def _listed(self, domains: _Domains) -> Any:
        if not (domains is None or isinstance(domains, str)):
            domains = list(domains)
        self._replica.on_list(domains)
        return domains

    def _refuse(self, entity_id: str) -> None:
        gaps = self._replica.gaps
        if who := gaps.asker():
            gaps.report("setting the state of", entity_id, who)
