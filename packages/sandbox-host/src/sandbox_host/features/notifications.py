"""Shows a child's persistent notifications on main."""

from homeassistant.components import persistent_notification as pn
from homeassistant.core import callback
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.notifications_pb2 import Notification
from sandbox_protocol.text import one_line

from .._seams.notifications import showing
from ..limits import MAX_NOTICE_BYTES, MAX_NOTICES
from .base import Feature

# What each group has put up. A notification outlasts the process that made it.
_DATA_OWN: HassKey[dict[str, dict[str, pn.Notification]]] = HassKey(
    "sandbox.notifications"
)


class NotificationMirror(Feature):
    """The child creates and dismisses its own. The user dismisses them on main."""

    def register(self) -> None:
        """Take the child's notifications."""
        self._showing = showing(self.hass)
        by_group = self.hass.data.setdefault(_DATA_OWN, {})
        group = self.bridge.supervisor.group
        self._own = by_group[group] = {
            key: notification
            for key, notification in by_group.get(group, {}).items()
            if self._showing.get(key) is notification
        }
        self.channel.on_push(Notification, self._on_notification)

    def start(self) -> None:
        """Send those of earlier processes, which this one may want to dismiss."""
        for key, each in self._own.items():
            self.channel.push(
                Notification(
                    notification_id=key, message=each["message"], title=each["title"]
                )
            )
        self.subscriptions.append(
            pn.async_register_callback(self.hass, self._on_changed)
        )

    @callback
    def _on_changed(
        self, change: pn.UpdateType, notifications: dict[str, pn.Notification]
    ) -> None:
        """Tell the child of those that the user dismissed or someone replaced."""
        for key in notifications:
            if self._own.pop(key, None):
                self.channel.push(Notification(notification_id=key))

    def _on_notification(self, message: Notification) -> None:
        key = message.notification_id
        name = f"Notification {one_line(key)}"
        if key in self._showing and self._own.get(key) is not self._showing[key]:
            raise ProtocolError(f"{name} is someone else's")
        if not message.HasField("message"):
            self._own.pop(key, None)
            pn.async_dismiss(self.hass, key)
            return
        if message.ByteSize() > MAX_NOTICE_BYTES:
            raise ProtocolError(f"{name} is over {MAX_NOTICE_BYTES} bytes")
        if self._own.pop(key, None) is None and len(self._own) >= MAX_NOTICES:
            raise ProtocolError(f"{name} is one more than the {MAX_NOTICES} allowed")
        title = message.title if message.HasField("title") else None
        pn.async_create(self.hass, message.message, title, key)
        # Something on main may have dismissed it at once.
        if key in self._showing:
            self._own[key] = self._showing[key]
