"""Sends persistent notifications to main, and follows what the user dismisses."""

from homeassistant.components import persistent_notification as pn
from homeassistant.core import callback

from sandbox_protocol.messages.reporting.notifications_pb2 import Notification
from sandbox_protocol.ordering import needs

from ..base import Feature
from .gaps import GapReporter


class NotificationMirror(Feature):
    """Keeps the child's notifications and main's alike."""

    gaps = needs(GapReporter)

    def register(self) -> None:
        """Listen to both."""
        self._applying: str | None = None
        self.channel.on_push(Notification, self._on_notification)
        pn.async_register_callback(self.hass, self._on_changed)

    @callback
    def _on_changed(
        self, change: pn.UpdateType, notifications: dict[str, pn.Notification]
    ) -> None:
        for key, each in notifications.items():
            if key == self._applying:
                self._applying = None
                continue
            message = Notification(notification_id=str(key))
            if change is not pn.UpdateType.REMOVED:
                message.integration = self.gaps.blame() or ""
                message.message = str(each["message"])
                if each["title"] is not None:
                    message.title = str(each["title"])
            self.channel.push(message)

    def _on_notification(self, message: Notification) -> None:
        self._applying = key = message.notification_id
        try:
            if message.HasField("message"):
                title = message.title if message.HasField("title") else None
                pn.async_create(self.hass, message.message, title, key)
            else:
                pn.async_dismiss(self.hass, key)
        finally:
            self._applying = None
