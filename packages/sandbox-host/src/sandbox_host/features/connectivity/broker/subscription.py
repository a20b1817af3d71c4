"""A subscription that goes no further than the grants."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback

from ....access.grants.topics import contains
from .connection import component

if TYPE_CHECKING:
    from homeassistant.components.mqtt import ReceiveMessage


class Subscription:
    """One filter that an integration wants. Main subscribes to its granted parts."""

    def __init__(
        self,
        hass: HomeAssistant,
        topic: str,
        qos: int,
        deliver: Callable[[ReceiveMessage], None],
    ) -> None:
        """Subscribe to nothing yet. Payloads are delivered as bytes."""
        self.topic = topic
        self.qos = qos
        self.parts: dict[str, CALLBACK_TYPE] = {}
        self._hass = hass
        self.deliver = deliver

    def open(self, part: str) -> None:
        """Subscribe to one more part. MQTT's entry must be loaded."""
        self.parts[part] = component().async_subscribe_internal(
            self._hass, part, self._on_message, self.qos, None
        )

    def keep(self, parts: Collection[str]) -> None:
        """End all parts but these."""
        for part in self.parts.keys() - parts:
            unsubscribe = self.parts.pop(part)
            # That would start a timer in a client that has shut down.
            if not self._hass.is_stopping:
                unsubscribe()

    @callback
    def _on_message(self, message: ReceiveMessage) -> None:
        # Where parts overlap, each gets the message, and the oldest passes it on.
        for part in self.parts:
            if part == message.subscribed_topic:
                self.deliver(message)
                return
            if contains(part, message.topic):
                return
