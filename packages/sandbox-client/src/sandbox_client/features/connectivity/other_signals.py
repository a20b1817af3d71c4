"""Lets an integration use infrared and radio emitters and receivers elsewhere.

The functions of both domains find entities through the component in `hass.data`. The
child puts a view there, which adds the entities of others and imports nothing.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
import logging
from typing import Any

from homeassistant.const import EVENT_COMPONENT_LOADED
from homeassistant.core import CALLBACK_TYPE, Context, Event, callback
from homeassistant.helpers.entity_component import DATA_INSTANCES

from sandbox_protocol.messages.connectivity import other_signals_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import Kind
from sandbox_protocol.tables.signals import SIGNAL_DOMAINS, SignalDomain, signal_domain

from ..base import Feature
from ..lifecycle.core import context_to
from ..lifecycle.grants import GrantAsker
from ..reporting.gaps import GapReporter, serving
from ..shared_home.reading import StateReplica

_LOGGER = logging.getLogger(__name__)

type _Subscriber = Callable[[Any], None]

# Of an entity that the child may not read. Main checks the frequency.
_ANY_BAND = [(0, 2**63)]


class SignalBorrower(Feature):
    """The child's half of the use of other integrations' emitters and receivers."""

    gaps = needs(GapReporter)
    grants = needs(GrantAsker)
    reading = needs(StateReplica)

    def register(self) -> None:
        """Put the views in place, and again when a domain's set-up has taken it."""
        self._described: dict[str, pb.Described] = {}
        self._subscribers: dict[str, set[_Subscriber]] = {}
        self._views = {k: _Component(self, row) for k, row in SIGNAL_DOMAINS.items()}
        self.hass.data.update(self._views)
        self.hass.bus.async_listen(EVENT_COMPONENT_LOADED, self._on_loaded)
        self.channel.on_push(pb.Described, self._on_described)
        self.channel.on_push(pb.Heard, self._on_heard)

    @callback
    def _on_loaded(self, _: Event[Any]) -> None:
        self.hass.data.update(self._views)

    def _on_described(self, message: pb.Described) -> None:
        self._described[message.entity_id] = message

    def listed(self, row: SignalDomain) -> Iterator[object]:
        """Yield the others' entities that the child may read, and ask for the rest."""
        who = self.gaps.asker(row.module)
        self.grants.ask(who, Kind.READ, f"{row.name}.*", is_search=not serving.get())
        for entity_id in list(self._described):
            is_shown = entity_id in self.reading.platforms
            if is_shown and (entity := self.other(row, entity_id)):
                yield entity

    def other(self, row: SignalDomain, entity_id: str) -> object:
        """Return what stands for an entity that is not the child's.

        One that it may not read could be anything. Main says so when it is used.
        """
        if signal_domain(entity_id) is not row:
            return None
        known = self._described.get(entity_id)
        if known is None or entity_id not in self.reading.platforms:
            return _stand_in(row, row.emitter, row.receiver)(self, row, entity_id)
        if known.role == pb.Described.ROLE_NONE:
            return None
        base = row.emitter if known.role == pb.Described.ROLE_EMITTER else row.receiver
        bands = [(each.low, each.high) for each in known.bands]
        return _stand_in(row, base)(self, row, entity_id, bands)

    def subscribe(self, entity_id: str, subscriber: _Subscriber) -> CALLBACK_TYPE:
        """Pass on a receiver's signals, until the result is called."""
        self._subscribers.setdefault(entity_id, set()).add(subscriber)
        who = self.gaps.beneficiary()
        # Main asks for what is lacking. Its state tells when the receiver is back.
        if entity_id not in self.reading.platforms:
            self.grants.ask(who, Kind.READ, entity_id)
        self.channel.push(pb.Tune(integration=who, entity_id=entity_id, is_on=True))
        return partial(self._unsubscribe, who, entity_id, subscriber)

    def _unsubscribe(self, who: str, entity_id: str, subscriber: _Subscriber) -> None:
        subscribers = self._subscribers.get(entity_id, set())
        subscribers.discard(subscriber)
        if not subscribers and self._subscribers.pop(entity_id, None) is not None:
            self.channel.push(pb.Tune(integration=who, entity_id=entity_id))

    def _on_heard(self, message: pb.Heard) -> None:
        entity_id = message.entity_id
        received = SIGNAL_DOMAINS[entity_id.partition(".")[0]].to_received(
            message.signal
        )
        for subscriber in tuple(self._subscribers.get(entity_id, ())):
            try:
                subscriber(received)
            except Exception:
                _LOGGER.exception("A subscriber of %s has failed", entity_id)


class _Component:
    """A domain's component, which the child need not run, with others' entities."""

    def __init__(self, feature: SignalBorrower, row: SignalDomain) -> None:
        self._feature = feature
        self._row = row

    @property
    def _own(self) -> Any:
        return self._feature.hass.data.get(DATA_INSTANCES, {}).get(self._row.name)

    def _own_entities(self) -> list[Any]:
        return list(self._own.entities) if self._own else []

    @property
    def entities(self) -> list[object]:
        return [*self._own_entities(), *self._feature.listed(self._row)]

    def get_entity(self, entity_id: str) -> object:
        own = (each for each in self._own_entities() if each.entity_id == entity_id)
        return next(own, None) or self._feature.other(self._row, entity_id)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._own, name)


class _OtherEntity:
    """Comes before a domain's base class, and has what its functions use."""

    _sender: Context | None = None

    def __init__(
        self,
        feature: SignalBorrower,
        row: SignalDomain,
        entity_id: str,
        bands: list[tuple[int, int]] = _ANY_BAND,
    ) -> None:
        self._feature = feature
        self._row = row
        self._bands = bands
        self.hass = feature.hass
        self.entity_id = entity_id

    @property
    def supported_frequency_ranges(self) -> list[tuple[int, int]]:
        return self._bands

    def async_set_context(self, context: Context) -> None:
        self._sender = context

    async def async_send_command(self, command: object) -> None:
        await self._feature.channel.call(
            pb.Send(
                integration=self._feature.gaps.beneficiary(),
                entity_id=self.entity_id,
                signal=self._row.from_command(command),
                context=context_to(self._sender) if self._sender else None,
            )
        )

    async_send_command_internal = async_send_command

    def async_subscribe_received_signal(
        self, signal_callback: _Subscriber
    ) -> CALLBACK_TYPE:
        return self._feature.subscribe(self.entity_id, signal_callback)


@cache
def _stand_in(row: SignalDomain, *bases: str) -> Any:
    found = filter(None, map(row.member, bases))
    return type("OtherEntity", (_OtherEntity, *found), {})
