"""Shows a child's persistent notifications on main."""

from dataclasses import dataclass

from homeassistant.components import persistent_notification as pn
from homeassistant.core import callback
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.reporting.notifications_pb2 import Notification
from sandbox_protocol.text import one_line

from ...ha.components.notifications import showing
from ...model.limits import MAX_NOTICE_BYTES, MAX_NOTICES
from ..base import Feature, require_size
from ..hosted import HostedIntegration


@dataclass(frozen=True, slots=True)
class _Claim:
    """A notification, and who put it up. An integration's follows it in a move."""

    notification: pn.Notification
    owner: HostedIntegration | str
    """The integration, or else the name of the group."""

    @property
    def group(self) -> str:
        return self.owner if isinstance(self.owner, str) else self.owner.group


# A notification outlasts the process that made it.
_CLAIMS: HassKey[dict[str, _Claim]] = HassKey("sandbox.notifications")


class NotificationMirror(Feature):
    """The child creates and dismisses its own. The user dismisses them on main."""

    def register(self) -> None:
        """Take the child's notifications."""
        self._showing = showing(self.hass)
        self._claims = self.hass.data.setdefault(_CLAIMS, {})
        for key, claim in list(self._claims.items()):
            if self._showing.get(key) is not claim.notification:
                del self._claims[key]
        group = self.group.name
        self._own = {k for k, each in self._claims.items() if each.group == group}
        self.peer.on_push(Notification, self._on_notification)
        self.subscriptions.append(
            pn.async_register_callback(self.hass, self._on_changed)
        )

    def start(self) -> None:
        """Send those of earlier processes, which this one may want to dismiss."""
        for key in self._own:
            each = self._showing[key]
            self.peer.push(
                Notification(
                    notification_id=key, message=each["message"], title=each["title"]
                )
            )

    @callback
    def _on_changed(
        self, change: pn.UpdateType, notifications: dict[str, pn.Notification]
    ) -> None:
        """Tell the child of those that the user dismissed or someone replaced."""
        for key in self._own & notifications.keys():
            self._release(key)
            self.peer.push(Notification(notification_id=key))

    def _release(self, key: str) -> None:
        self._own.discard(key)
        self._claims.pop(key, None)

    def _on_notification(self, message: Notification) -> None:
        key = message.notification_id
        name = f"Notification {one_line(key)}"
        if key in self._showing and key not in self._own:
            raise ProtocolError(f"{name} is someone else's")
        require_size(name, message.ByteSize(), MAX_NOTICE_BYTES)
        self._release(key)
        if not message.HasField("message"):
            pn.async_dismiss(self.hass, key)
            return
        if len(self._own) >= MAX_NOTICES:
            raise ProtocolError(f"{name} is one more than the {MAX_NOTICES} allowed")
        title = message.title if message.HasField("title") else None
        pn.async_create(self.hass, message.message, title, key)
        # Something on main may have dismissed it at once.
        if key in self._showing:
            owner = self.integrations.get(message.integration, self.group.name)
            self._claims[key] = _Claim(self._showing[key], owner)
            self._own.add(key)
