"""Subscribes for a child on main's connection, as far as its grants go."""

import asyncio
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from homeassistant.const import EVENT_COMPONENT_LOADED
from homeassistant.core import Event, callback
from homeassistant.helpers.dispatcher import async_dispatcher_connect

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.connectivity import mqtt_pb2 as pb
from sandbox_protocol.tables.grants import Kind
from sandbox_protocol.text import one_line

from ...access.grants.topics import check_filter, contains, granted_parts, has_wildcard
from ...ha.components import mqtt as seam
from ...model.limits import (
    MAX_MQTT_PAYLOAD_BYTES,
    MAX_MQTT_SUBSCRIPTIONS,
    MAX_MQTT_WILDCARDS,
)
from ..base import Feature
from .broker import connection
from .broker.inbox import Inbox
from .broker.subscription import Subscription

if TYPE_CHECKING:
    from homeassistant.components.mqtt import ReceiveMessage


@dataclass(slots=True)
class _Wanted:
    integration: str
    subscription: Subscription
    unacknowledged: set[str] = field(default_factory=set)


class MqttBridge(Feature):
    """Keeps the child's subscriptions, and tells it how the connection is."""

    def register(self) -> None:
        """Take the child's subscriptions."""
        self._wanted: dict[int, _Wanted] = {}
        self._numbers_by_part: defaultdict[str, set[int]] = defaultdict(set)
        self._parts = self._wildcards = 0
        self._granted = frozenset[str]()
        self._status = pb.Status()
        self._last: tuple[ReceiveMessage, pb.Received] | None = None
        self._inbox = Inbox()
        self._counts = Counter[tuple[str, str]]()
        self._late: list[tuple[ReceiveMessage, int]] = []
        self.peer.on_push(pb.Subscribe, self._on_subscribe)
        self.peer.on_push(pb.Unsubscribe, self._on_unsubscribe)

    def start(self) -> None:
        """Follow main's MQTT, which may come at any time."""
        hass = self.hass
        self.subscriptions += (
            connection.follow_entry(hass, self._on_entry),
            async_dispatcher_connect(hass, seam.SIGNAL_CONNECTION, self._send_status),
            async_dispatcher_connect(hass, seam.SIGNAL_SUBSCRIBED, self._on_subscribed),
        )
        self.listen(EVENT_COMPONENT_LOADED, self._on_loaded)
        self._send_status()

    def grants_changed(self) -> None:
        """Start and stop delivering."""
        if (granted := self.authority.granted(Kind.MQTT_SUBSCRIBE)) != self._granted:
            self._granted = granted
            self._update_all()

    def leave(self) -> None:
        """Keep what arrives from now on for the next process."""
        self._flush()
        self._wanted, wanted = {}, self._wanted
        self._numbers_by_part.clear()
        counts = Counter[tuple[str, str]]()
        for each in wanted.values():
            subscription = each.subscription
            hosted = self.integrations.get(each.integration)
            key = _key_of(counts, each)
            counts[key[1]] += 1
            if hosted and not hosted.presence.has(key):
                undo = partial(subscription.keep, ())
                hosted.presence.put(self.peer, key, self._inbox.of(subscription), undo)
            else:
                subscription.keep(())

    async def async_close(self) -> None:
        """End the subscriptions that the process has made while it stopped."""
        while self._wanted:
            self._wanted.popitem()[1].subscription.keep(())

    def _on_loaded(self, event: Event[Any]) -> None:
        if event.data["component"] == connection.MQTT:
            self._send_status()

    def _on_entry(self) -> None:
        self._send_status()
        if connection.loaded_entry(self.hass):
            self._update_all()

    @callback
    def _send_status(self, *_: object) -> None:
        hass = self.hass
        if not connection.is_mains(hass):
            return
        status = pb.Status(
            loaded=connection.MQTT in hass.config.components,
            has_client=seam.has_client(hass),
            connected=seam.is_connected(hass),
        )
        if entry := connection.entry_of(hass):
            status.entry.entry_id = entry.entry_id
            status.entry.state = entry.state.name
            status.entry.disabled = entry.disabled_by is not None
        if first := seam.first_connection(hass):
            self._note_first_connection(first, status)
        if status != self._status:
            self._status = status
            self._flush()
            self.peer.push(status)

    def _note_first_connection(
        self, first: asyncio.Future[bool], status: pb.Status
    ) -> None:
        if first.done():
            status.available = not first.cancelled() and first.result()
        else:
            first.remove_done_callback(self._send_status)
            first.add_done_callback(self._send_status)

    def _on_subscribe(self, message: pb.Subscribe) -> None:
        number, topic = message.number, message.topic
        if number in self._wanted or message.qos > 2:
            raise ProtocolError(f"MQTT subscription {number} is garbled")
        who = connection.user_of(self.hass, self.integrations, message.integration)
        try:
            check_filter(topic)
            if len(self._wanted) >= MAX_MQTT_SUBSCRIPTIONS:
                raise ValueError(f"a sandbox may subscribe {len(self._wanted)} times")
        except ValueError as err:
            self._report(who, "subscribing to", topic, str(err))
            raise ProtocolError(
                f"Cannot subscribe to {one_line(topic)}: {err}"
            ) from err
        deliver = partial(self._on_message, number)
        self._wanted[number] = _Wanted(
            who, Subscription(self.hass, topic, message.qos, deliver)
        )
        self._catch_up(number)
        self._update(number)

    def _catch_up(self, number: int) -> None:
        """Deliver what came for a subscription while no process had it."""
        wanted = self._wanted[number]
        hosted = self.integrations.get(wanted.integration)
        key = _key_of(self._counts, wanted)
        if not hosted or (kept := hosted.presence.left_behind(key)) is None:
            return
        self._counts[key[1]] += 1
        hosted.presence.drop(key)
        parts = granted_parts(self._granted, wanted.subscription.topic)
        if not self._late:
            # Subscriptions that come together get their messages in one order.
            self.hass.loop.call_soon(self._deliver_late)
        self._late += (
            (each, number)
            for each in kept
            if any(contains(p, each.topic) for p in parts)
        )

    def _deliver_late(self) -> None:
        late, self._late = self._late, []
        for message, number in sorted(late, key=lambda each: each[0].timestamp):
            if number in self._wanted:
                self._on_message(number, message)

    def _on_unsubscribe(self, message: pb.Unsubscribe) -> None:
        if message.number in self._wanted:
            self._keep(message.number, [])
            del self._wanted[message.number]

    def _update_all(self) -> None:
        for number in self._wanted:
            self._update(number)

    def _update(self, number: int) -> None:
        """Make main's subscriptions for one of the child's what the grants allow."""
        wanted = self._wanted[number]
        who, subscription = wanted.integration, wanted.subscription
        parts = granted_parts(self._granted, subscription.topic)
        if parts != [subscription.topic] and who:
            self.authority.ask(who, Kind.MQTT_SUBSCRIBE, subscription.topic)
        self._keep(number, parts)
        if not connection.loaded_entry(self.hass):
            return
        for part in parts:
            if part in subscription.parts:
                continue
            if self._parts >= MAX_MQTT_SUBSCRIPTIONS or (
                has_wildcard(part) and self._wildcards >= MAX_MQTT_WILDCARDS
            ):
                self._report(who, "subscribing to", part, "it has too many")
                return
            subscription.open(part)
            wanted.unacknowledged.add(part)
            self._numbers_by_part[part].add(number)
            self._parts += 1
            self._wildcards += has_wildcard(part)

    def _keep(self, number: int, parts: list[str]) -> None:
        wanted = self._wanted[number]
        for part in wanted.subscription.parts.keys() - parts:
            wanted.unacknowledged.discard(part)
            self._numbers_by_part[part].remove(number)
            if not self._numbers_by_part[part]:
                del self._numbers_by_part[part]
            self._parts -= 1
            self._wildcards -= has_wildcard(part)
        wanted.subscription.keep(parts)

    @callback
    def _on_subscribed(self, acknowledged: list[tuple[str, int]]) -> None:
        done = []
        for part, _ in acknowledged:
            for number in self._numbers_by_part.get(part, ()):
                waiting = self._wanted[number].unacknowledged
                waiting.discard(part)
                if not waiting:
                    done.append(number)
        if done:
            self.peer.push(pb.Subscribed(numbers=done))

    def _on_message(self, number: int, message: ReceiveMessage) -> None:
        """Send a message once, however many subscriptions it is for."""
        if self._late:
            self._deliver_late()
        payload = message.payload
        assert isinstance(payload, bytes)
        if len(payload) > MAX_MQTT_PAYLOAD_BYTES:
            why = f"it is over {MAX_MQTT_PAYLOAD_BYTES} bytes"
            who = self._wanted[number].integration
            self._report(who, "a message on", message.topic, why)
            return
        if self._last and _is_same(self._last[0], message):
            self._last[1].numbers.append(number)
            return
        self._flush()
        received = pb.Received(
            numbers=[number],
            topic=message.topic,
            payload=payload,
            qos=message.qos,
            retain=message.retain,
            timestamp=message.timestamp,
        )
        self._last = message, received
        self.hass.loop.call_soon(self._flush)

    def _flush(self) -> None:
        if self._last:
            self.peer.push(self._last[1])
            self._last = None

    def _report(self, integration: str, what: str, topic: str, why: str) -> None:
        if hosted := self.integrations.get(integration):
            hosted.gaps.async_add(what, f"{one_line(topic, 100)} ({why})")


def _key_of(
    counts: Counter[tuple[str, str]], wanted: _Wanted
) -> tuple[str, tuple[str, str], int]:
    """Return what a subscription is known by in the next process."""
    name = wanted.integration, wanted.subscription.topic
    return "mqtt", name, counts[name]


def _is_same(first: ReceiveMessage, second: ReceiveMessage) -> bool:
    return first.payload is second.payload and (
        (first.topic, first.timestamp, first.qos, first.retain)
        == (second.topic, second.timestamp, second.qos, second.retain)
    )
