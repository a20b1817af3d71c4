"""Passes a child's new forecasts to main's subscribers."""

from typing import Any

from sandbox_protocol.messages.entities import forecasts_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.entities import SubscribableWeather
from ..base import Feature
from ..peer import Peer
from .proxy import ProxyIndex


class ForecastWatcher(SubscribableWeather):
    """The part of a weather proxy that subscribes in the child."""

    peer: Peer
    handle: int
    _watched: frozenset[str] = frozenset()

    def async_reconnected(self) -> None:
        """Subscribe in a new process."""
        for forecast_type in self._watched:
            self.async_watch(forecast_type, True)

    def async_watch(self, forecast_type: str, watch: bool) -> None:
        """Tell the child whether anyone wants a forecast."""
        own = {forecast_type}
        self._watched = self._watched | own if watch else self._watched - own
        self.peer.push(
            pb.WatchForecast(
                handle=self.handle, forecast_type=forecast_type, watch=watch
            )
        )


class ForecastMirror(Feature):
    """Main's half of forecast subscriptions."""

    _proxies = needs(ProxyIndex)

    def register(self) -> None:
        """Take the child's forecasts."""
        self.peer.on_push(pb.Forecast, self._on_forecast)

    def _on_forecast(self, message: pb.Forecast) -> None:
        proxy: Any = self._proxies.get(message.handle)
        if isinstance(proxy, ForecastWatcher):
            proxy.async_deliver(
                message.forecast_type, self.values.shown.decode(message.forecast)
            )
