"""Subscribes to a weather entity's forecasts while someone on main does."""

from collections.abc import Callable
from typing import Any

from sandbox_protocol.messages.entities import forecasts_pb2 as pb
from sandbox_protocol.ordering import needs

from ..base import Feature
from .entities import EntityBridge


class ForecastMirror(Feature):
    """Pushes new forecasts to main."""

    entities = needs(EntityBridge)

    def register(self) -> None:
        """Start without subscriptions."""
        self._subscriptions: dict[tuple[int, str], Callable[[], None]] = {}
        self.channel.on_push(pb.WatchForecast, self._on_watch)

    def _on_watch(self, message: pb.WatchForecast) -> None:
        key = handle, forecast_type = message.handle, message.forecast_type
        if unsubscribe := self._subscriptions.pop(key, None):
            unsubscribe()
        entity: Any = self.entities.get(handle)
        if entity is None or not message.watch:
            return

        def send(forecast: Any) -> None:
            self.channel.push(
                pb.Forecast(
                    handle=handle,
                    forecast_type=forecast_type,
                    forecast=self.values.encode(forecast, lenient=True),
                )
            )

        self._subscriptions[key] = entity.async_subscribe_forecast(forecast_type, send)
