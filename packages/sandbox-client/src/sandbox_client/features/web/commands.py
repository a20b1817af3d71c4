"""Runs the integrations' WebSocket commands, on one connection for each of main's."""

from collections.abc import Hashable
from contextvars import copy_context
import logging
from typing import Any

from homeassistant.components import websocket_api
from homeassistant.components.websocket_api.messages import message_to_json_bytes
from homeassistant.core import Context
from homeassistant.util.json import json_loads_object

from sandbox_protocol import EncodeError
from sandbox_protocol.messages.web import commands_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.components import tables as seam
from ..base import Feature
from ..lifecycle.core import context_from
from ..reporting.gaps import GapReporter
from ..watched_dict import WatchedDict
from .users import user_from

# Where Home Assistant logs a command that failed.
_CONNECTION_LOGGER: Any = logging.getLogger(f"{websocket_api.__name__}.http.connection")


class CommandMirror(Feature):
    """The child's `websocket_api`."""

    gaps = needs(GapReporter)

    def register(self) -> None:
        """Watch the table of commands, and take main's messages."""
        self._connections: dict[int, _Connection] = {}
        self.hass.data[seam.COMMANDS] = WatchedDict(self._on_change)
        # A connection is the current one only for its own messages.
        self.channel.on_push(pb.Command, lambda m: copy_context().run(self._run, m))
        self.channel.on_push(pb.Subscription, self._on_unsubscribe)
        self.channel.on_push(pb.Disconnect, self._on_disconnect)

    def _on_change(self, command: str, handler: object) -> None:
        if handler and (domain := self.gaps.culprit()):
            self.channel.push(pb.AddCommand(integration=domain, type=command))

    def _run(self, message: pb.Command) -> None:
        if (connection := self._connections.get(message.connection)) is None:
            connection = _Connection(self, message)
            self._connections[message.connection] = connection
        websocket_api.current_connection.set(connection)
        connection.user = user_from(self.hass, message.user)
        connection.handed = context_from(message.user.context)
        connection.async_handle(json_loads_object(message.json))

    def _on_unsubscribe(self, message: pb.Subscription) -> None:
        if (connection := self._connections.get(message.connection)) and (
            unsubscribe := connection.subscriptions.pop(message.id, None)
        ):
            unsubscribe()

    def _on_disconnect(self, message: pb.Disconnect) -> None:
        if connection := self._connections.pop(message.connection, None):
            connection.async_handle_close()


class _Connection(websocket_api.ActiveConnection):
    """Home Assistant's own connection, which sends through main."""

    handed: Context

    def __init__(self, feature: CommandMirror, first: pb.Command) -> None:
        super().__init__(
            _CONNECTION_LOGGER,
            feature.hass,
            self._send,
            user_from(feature.hass, first.user),
            None,
            first.remote or None,
        )
        self.refresh_token_id = first.refresh_token_id or None
        self._feature = feature
        self._number = first.connection
        subscriptions: Any = WatchedDict(self._on_subscription)
        self.subscriptions = subscriptions

    def context(self, msg: dict[str, Any]) -> Context:
        return self.handed

    def async_register_binary_handler(self, handler: Any) -> Any:
        self._feature.gaps.report("WebSocket", "binary messages")
        return super().async_register_binary_handler(handler)

    def _send(self, message: bytes | str | dict[str, Any]) -> None:
        if isinstance(message, dict):
            message = message_to_json_bytes(message)
        data = message.encode() if isinstance(message, str) else message
        try:
            self._feature.channel.push(pb.Reply(connection=self._number, json=data))
        except EncodeError as err:
            message_id: Any = json_loads_object(data)["id"]
            self.send_error(message_id, websocket_api.ERR_UNKNOWN_ERROR, str(err))

    def _on_subscription(self, key: Hashable, unsubscribe: object) -> None:
        # Any other key is only a way to hear of the connection's end.
        if isinstance(key, int) and key > 0:
            self._feature.channel.push(
                pb.Subscription(
                    connection=self._number, id=key, active=unsubscribe is not None
                )
            )
