"""Tells main of each change to a timer list's timers."""

from typing import Any

from sandbox_protocol.messages.entities.timers_pb2 import TimerChanged
from sandbox_protocol.ordering import needs

from ..base import Feature
from .entities import EntityBridge


class TimerMirror(Feature):
    """Subscribes to every timer list. Changes are rare, so it need not be asked to."""

    entities = needs(EntityBridge)

    def register(self) -> None:
        """Wait for timer lists."""
        self.entities.followers["timer_list"] = self._follow

    def _follow(self, handle: int, entity: Any) -> None:
        def send(event: Any) -> None:
            self.channel.push(
                TimerChanged(handle=handle, event=self.values.encode(event))
            )

        entity.async_on_remove(entity.async_subscribe_updates(send))
