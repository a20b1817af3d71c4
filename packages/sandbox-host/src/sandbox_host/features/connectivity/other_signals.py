"""Lets a child use the infrared and radio entities of others, within its grants.

Reading one tells what it can do. Sending through it takes control of it, and so does
hearing it, since whoever has heard a garage's remote can open the garage.
"""

from functools import partial
from typing import Any, NamedTuple

from homeassistant.core import CALLBACK_TYPE, callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.entity_component import DATA_INSTANCES

from sandbox_protocol import ProtocolError
from sandbox_protocol.allowance import Allowance
from sandbox_protocol.messages.connectivity import other_signals_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import Kind
from sandbox_protocol.tables.signals import (
    SIGNAL_DOMAINS,
    SignalDomain,
    bands_in,
    signal_domain,
)
from sandbox_protocol.text import one_line

from ...model import limits
from ...model.const import DOMAIN
from ..activity import Deed
from ..base import Feature, require_size
from ..shared_home.reading import StateFeed


class _Subscription(NamedTuple):
    receiver: object
    end: CALLBACK_TYPE


class SignalLender(Feature):
    """Main's half of the use of other integrations' emitters and receivers."""

    _states = needs(StateFeed)

    def register(self) -> None:
        """Take the child's commands, and describe what it may read."""
        self._in_flight = 0
        self._allowance = Allowance(limits.ACTIONS_PER_SECOND, limits.ACTION_BURST)
        # With None while the receiver is missing.
        self._tuned: dict[str, _Subscription | None] = {}
        self._states.before_showing |= dict.fromkeys(SIGNAL_DOMAINS, self._describe)
        self.subscriptions.append(self._tune_out_of_all)
        self.peer.on_call(pb.Send, self._async_send)
        self.peer.on_push(pb.Tune, self._on_tune)

    def grants_changed(self) -> None:
        """Look again for receivers whose states the child has not been shown."""
        for entity_id in self._tuned:
            self._follow(entity_id)

    def _find(self, entity_id: str) -> tuple[Any, pb.Described.Role.ValueType]:
        row = _domain_of(entity_id)
        component = self.hass.data.get(DATA_INSTANCES, {}).get(row.name)
        if not (entity := component and component.get_entity(entity_id)):
            return None, pb.Described.ROLE_NONE
        if isinstance(entity, row.member(row.emitter)):
            return entity, pb.Described.ROLE_EMITTER
        return entity, pb.Described.ROLE_RECEIVER

    def _describe(self, entity_id: str) -> None:
        """Say what an entity is now. One that is added or replaced writes a state."""
        entity, role = self._find(entity_id)
        bands = bands_in(getattr(entity, "supported_frequency_ranges", ()))
        self.peer.push(
            pb.Described(
                entity_id=entity_id,
                role=role,
                bands=[pb.Described.Band(low=low, high=high) for low, high in bands],
            )
        )
        if entity_id in self._tuned:
            self._follow(entity_id)

    def _may_use(self, entity_id: str) -> bool:
        return self.authority.may_use_entity(Kind.CONTROL, entity_id)

    async def _async_send(self, message: pb.Send) -> None:
        if self._in_flight >= limits.MAX_ACTIONS_IN_FLIGHT:
            raise ProtocolError(f"{self._in_flight} commands are under way already")
        self._in_flight += 1
        try:
            await self._allowance.async_wait()
            await self._async_send_now(message)
        finally:
            self._in_flight -= 1

    async def _async_send_now(self, message: pb.Send) -> None:
        who, entity_id = message.integration, message.entity_id
        row = _domain_of(entity_id)
        name = f"{row.name}.send_command"
        if not self._may_use(entity_id):
            self.authority.ask(who, Kind.CONTROL, entity_id)
            self.note_deed(who, Deed.now("refused", name))
            raise _error(DOMAIN, "signal_refused", entity_id, integration=who)
        if row.name not in self.hass.config.components:
            raise _error(row.name, "entity_not_found", entity_id)
        command = row.to_command(message.signal)
        context = None
        if message.HasField("context"):
            context = self.peer.contexts.adopt(message.context)
        self.note_deed(who, Deed.now("called", name, {entity_id}))
        self.peer.pacer.note(message.ByteSize())
        await row.member("async_send_command")(self.hass, entity_id, command, context)

    def _on_tune(self, message: pb.Tune) -> None:
        entity_id = message.entity_id
        _domain_of(entity_id)
        if not message.is_on:
            self._tune_out(entity_id)
            return
        if entity_id not in self._tuned and len(self._tuned) >= limits.MAX_RECEIVERS:
            raise ProtocolError(f"A sandbox may hear {limits.MAX_RECEIVERS} receivers")
        if not self._may_use(entity_id):
            self.authority.ask(message.integration, Kind.CONTROL, entity_id)
        self._follow(entity_id)

    def _follow(self, entity_id: str) -> None:
        """Be subscribed to the receiver that has an id now."""
        entity, role = self._find(entity_id)
        receiver = entity if role == pb.Described.ROLE_RECEIVER else None
        if held := self._tuned.get(entity_id):
            if held.receiver is receiver:
                return
            held.end()
        self._tuned[entity_id] = receiver and _Subscription(
            receiver,
            receiver.async_subscribe_received_signal(partial(self._hear, entity_id)),
        )

    @callback
    def _hear(self, entity_id: str, received: object) -> None:
        """Judge each signal, so that none passes after its grant has ended."""
        if self._may_use(entity_id):
            signal = _domain_of(entity_id).from_received(received)
            self.peer.push(pb.Heard(entity_id=entity_id, signal=signal))

    def _tune_out(self, entity_id: str) -> None:
        if held := self._tuned.pop(entity_id, None):
            held.end()

    def _tune_out_of_all(self) -> None:
        for entity_id in list(self._tuned):
            self._tune_out(entity_id)


def _domain_of(entity_id: str) -> SignalDomain:
    require_size("An entity id", len(entity_id), limits.MAX_NAME_CHARS)
    if (row := signal_domain(entity_id)) is None:
        raise ProtocolError(f"{one_line(entity_id)} is no infrared or radio entity")
    return row


def _error(domain: str, key: str, entity_id: str, **more: str) -> HomeAssistantError:
    return HomeAssistantError(
        translation_domain=domain,
        translation_key=key,
        translation_placeholders={"entity_id": one_line(entity_id), **more},
    )
