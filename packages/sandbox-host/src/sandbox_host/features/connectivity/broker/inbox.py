"""Keeps the messages that arrive for subscriptions whose process has ended."""

from collections import deque
from functools import partial
from typing import TYPE_CHECKING

from ....model.limits import MAX_MISSED, MAX_MISSED_MQTT_BYTES
from .subscription import Subscription

if TYPE_CHECKING:
    from homeassistant.components.mqtt import ReceiveMessage


class Inbox:
    """Holds the newest messages of all of one process's subscriptions."""

    def __init__(self) -> None:
        """Start empty."""
        self._order: deque[deque[ReceiveMessage]] = deque()
        self._bytes = 0

    def of(self, subscription: Subscription) -> deque[ReceiveMessage]:
        """Return where a subscription's messages go from now on."""
        kept: deque[ReceiveMessage] = deque()
        subscription.deliver = partial(self._keep, kept)
        return kept

    def _keep(self, kept: deque[ReceiveMessage], message: ReceiveMessage) -> None:
        kept.append(message)
        self._order.append(kept)
        self._bytes += len(message.payload)
        while len(self._order) > MAX_MISSED or self._bytes > MAX_MISSED_MQTT_BYTES:
            self._bytes -= len(self._order.popleft().popleft().payload)
