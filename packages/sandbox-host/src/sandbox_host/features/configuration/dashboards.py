"""Lets a child read the home's dashboards, while it has the grant."""

from homeassistant.const import EVENT_COMPONENT_LOADED, EVENT_PANELS_UPDATED
from homeassistant.exceptions import HomeAssistantError

from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.messages.configuration import dashboards_pb2 as pb
from sandbox_protocol.tables.grants import Facility, Kind

from ...ha.components.lovelace import LOVELACE, dashboards_of
from ..base import Feature
from ..lifecycle.core import loaded_component


class DashboardReader(Feature):
    """Sends the list ahead, since an integration goes through it without waiting."""

    def register(self) -> None:
        """Answer the child."""
        self._sent = pb.Dashboards()
        self.peer.on_call(pb.ReadDashboard, self._async_read)

    @property
    def _is_granted(self) -> bool:
        return self.authority.allows(Kind.USE, Facility.DASHBOARDS)

    def grants_changed(self) -> None:
        """Begin or cease to follow the list."""
        self.unsubscribe()
        if self._is_granted:
            self.listen(EVENT_COMPONENT_LOADED, self._send_soon)
            self.listen(EVENT_PANELS_UPDATED, self._send_soon)
        self._send()

    def _send_soon(self, _: object) -> None:
        # A dashboard leaves the list after its panel has gone.
        self.hass.loop.call_soon(self._send)

    def _send(self) -> None:
        dashboards = dashboards_of(self.hass) if self._is_granted else None
        message = pb.Dashboards(is_granted=dashboards is not None)
        for key, each in (dashboards or {}).items():
            config = self.values.encode(each.config, lenient=True)
            message.dashboards.add(key=key, mode=each.mode, config=config)
        if message != self._sent and not self.peer.has_left:
            self._sent = message
            self.peer.push(message)

    async def _async_read(self, request: pb.ReadDashboard) -> Value:
        dashboards = (self._is_granted and dashboards_of(self.hass)) or {}
        key = request.key if request.HasField("key") else None
        if (dashboard := dashboards.get(key)) is None:
            raise HomeAssistantError("There is no such dashboard")
        try:
            content = await (
                dashboard.async_get_info()
                if request.is_info
                else dashboard.async_load(request.force)
            )
        except loaded_component(self.hass, LOVELACE).const.ConfigNotFound:
            content = None
        return Value(value=self.values.encode(content, lenient=True))
