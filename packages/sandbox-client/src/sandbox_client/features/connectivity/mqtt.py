"""The child's `mqtt`: it uses main's connection, and knows nothing of the broker.

Home Assistant's own functions run here, down to the calls that they make of a client.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
import logging
import sys
from time import monotonic
from types import MappingProxyType
from typing import Any, NoReturn

from homeassistant.config_entries import (
    SOURCE_USER,
    ConfigEntry,
    ConfigEntryDisabler,
    ConfigEntryState,
)
from homeassistant.core import (
    CALLBACK_TYPE,
    HassJob,
    HassJobType,
    callback,
    get_hassjob_callable_job_type,
)
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.util.logging import catch_log_exception

from sandbox_protocol.messages.connectivity import mqtt_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.components import mqtt as seam
from ..base import Feature
from ..reporting.gaps import GapReporter

_MQTT = "mqtt"
# Only code that has imported this gets to the client.
_COMPONENT = "homeassistant.components.mqtt"

# What goes wrong with a message is logged where it is locally.
_LOGGER = logging.getLogger(f"{_COMPONENT}.client")


@dataclass(slots=True)
class _Subscription:
    topic: str
    job: HassJob[[Any], Any]
    qos: int
    encoding: str | None


class MqttFacade(Feature):
    """Follows main's MQTT."""

    gaps = needs(GapReporter)

    def register(self) -> None:
        """Have a client once main has one."""
        self._client = RemoteClient(self)
        self.channel.on_push(pb.Status, self._on_status)

    def _on_status(self, status: pb.Status) -> None:
        hass, client = self.hass, self._client
        if status.loaded:
            hass.config.components.add(_MQTT)
        if status.has_client:
            seam.open_client(hass, client, client.refuse)
        seam.set_entry(hass, _stub(status.entry) if status.HasField("entry") else None)
        is_known = status.HasField("available")
        seam.set_available(hass, status.available if is_known else None)
        if client.connected != status.connected:
            client.set_connected(status.connected)


def _stub(entry: pb.Status.Entry) -> ConfigEntry:
    """Return main's entry without its title and data, which name the broker."""
    return ConfigEntry(
        data={},
        disabled_by=ConfigEntryDisabler.USER if entry.disabled else None,
        discovery_keys=MappingProxyType({}),
        domain=_MQTT,
        entry_id=entry.entry_id,
        minor_version=1,
        options={},
        source=SOURCE_USER,
        state=ConfigEntryState[entry.state],
        subentries_data=(),
        title="MQTT",
        unique_id=None,
        version=1,
    )


class RemoteClient:
    """Has the methods of `MQTT` that the component's functions call."""

    def __init__(self, facade: MqttFacade) -> None:
        """Take main's messages."""
        self.hass = facade.hass
        self.connected = False
        self._channel = facade.channel
        self._gaps = facade.gaps
        self._is_elsewhere = facade.context.start.is_elsewhere
        self._numbers = count(1)
        self._subscriptions: dict[int, _Subscription] = {}
        self._active = Counter[str]()
        self._pending: set[str] = set()
        self._channel.on_push(pb.Subscribed, self._on_subscribed)
        self._channel.on_push(pb.Received, self._on_received)

    def __getattr__(self, name: str) -> NoReturn:
        """Refuse whatever else of the client's is asked for."""
        self.refuse(name)

    def refuse(self, name: str) -> NoReturn:
        """Tell the user of something that only main's MQTT has, and raise."""
        what = "the MQTT broker's address and settings" if name == "conf" else None
        self._gaps.report("direct access to", what or f"the MQTT client's {name}")
        raise AttributeError(f"In a sandbox, the MQTT client has no {name}")

    def set_connected(self, connected: bool) -> None:
        """Tell the listeners. Each connection subscribes to everything again."""
        self.connected = connected
        self._pending = set(self._active)
        async_dispatcher_send(self.hass, seam.SIGNAL_CONNECTION, connected)

    def is_active_subscription(self, topic: str) -> bool:
        """Return whether something has subscribed to a filter."""
        return topic in self._active

    def is_pending_subscription(self, topic: str) -> bool:
        """Return whether a subscription waits for the broker, or for a grant."""
        return topic in self._pending

    async def async_publish(
        self,
        topic: str,
        payload: str | bytes | float | None,
        qos: int,
        retain: bool,
        *,
        message_expiry_interval: int | None = None,
    ) -> None:
        """Publish a message, and wait for the broker."""
        is_text = isinstance(payload, str)
        if not isinstance(payload, bytes | bytearray):
            payload = b"" if payload is None else str(payload).encode()
        await self._channel.call(
            pb.Publish(
                integration=self._gaps.blame() or "",
                topic=topic,
                payload=bytes(payload),
                is_text=is_text,
                qos=int(qos),
                retain=bool(retain),
                expiry_seconds=message_expiry_interval,
            )
        )

    @callback
    def async_subscribe(
        self,
        topic: object,
        msg_callback: Callable[[Any], Any],
        qos: int,
        encoding: str | None = None,
        job_type: HassJobType | None = None,
    ) -> CALLBACK_TYPE:
        """Run a callback for each message that matches and is granted."""
        if not isinstance(topic, str):
            raise _error("mqtt_topic_not_a_string", topic)
        job = HassJob(
            catch_log_exception(msg_callback, partial(_failure, msg_callback)),
            job_type=job_type or get_hassjob_callable_job_type(msg_callback),
        )
        number = next(self._numbers)
        self._channel.push(
            pb.Subscribe(
                integration=self._gaps.blame() or "",
                number=number,
                topic=topic,
                qos=int(qos),
            )
        )
        self._subscriptions[number] = _Subscription(topic, job, qos, encoding)
        self._active[topic] += 1
        self._pending.add(topic)
        return partial(self._async_unsubscribe, number, topic)

    @callback
    def _async_unsubscribe(self, number: int, topic: str) -> None:
        if self._subscriptions.pop(number, None) is None:
            raise _error("mqtt_not_setup_cannot_unsubscribe_twice", topic)
        self._active[topic] -= 1
        if not self._active[topic]:
            del self._active[topic]
            self._pending.discard(topic)
        self._channel.push(pb.Unsubscribe(number=number))

    def _on_subscribed(self, message: pb.Subscribed) -> None:
        done = filter(None, map(self._subscriptions.get, message.numbers))
        topics = list(dict.fromkeys((each.topic, each.qos) for each in done))
        self._pending.difference_update(topic for topic, _ in topics)
        async_dispatcher_send(self.hass, seam.SIGNAL_SUBSCRIBED, topics)

    def _on_received(self, message: pb.Received) -> None:
        topic, raw = message.topic, message.payload
        for number in message.numbers:
            if (subscription := self._subscriptions.get(number)) is None:
                continue
            encoding = subscription.encoding
            try:
                payload = raw if encoding is None else raw.decode(encoding)
            except LookupError, UnicodeDecodeError:
                _LOGGER.warning(
                    "Can't decode payload %s on %s with encoding %s (for %s)",
                    *(raw[:8192], topic, encoding, subscription.job),
                )
                continue
            received = sys.modules[_COMPONENT].ReceiveMessage(
                topic,
                payload,
                message.qos,
                message.retain,
                subscription.topic,
                # That is by the monotonic clock of main's machine.
                monotonic() if self._is_elsewhere else message.timestamp,
            )
            self.hass.async_run_hass_job(subscription.job, received)


def _failure(function: Callable[..., Any], message: Any) -> str:
    name = getattr(function, "__name__", function)
    return (
        f"Exception in {name} when handling msg on '{message.topic}':"
        f" '{message.payload}'"
    )


def _error(key: str, topic: Any) -> HomeAssistantError:
    return HomeAssistantError(
        translation_domain=_MQTT,
        translation_key=key,
        translation_placeholders={"topic": topic},
    )
