"""Passes the child's WebSocket commands down, and their results and events up."""

from collections import deque
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any

from homeassistant.components import websocket_api
from homeassistant.components.websocket_api import ActiveConnection
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.json import json_bytes
from homeassistant.util.json import json_loads_object

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.web import commands_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.components import commands as seam
from ...ha.releases import vol
from ...model.errors import SandboxUnavailableError
from ...model.limits import MAX_ANSWERED_COMMANDS, MAX_URL_CHARS, MAX_WEB_NAMES
from ..base import Feature
from ..hosted import HostedIntegration
from .http_filter import describe_user
from .sign_ins import SignInMirror


@dataclass(slots=True)
class _Client:
    """A connection, and the ids on it that the child may speak for."""

    connection: ActiveConnection
    waiting: set[int] = field(default_factory=set)
    subscribed: set[int] = field(default_factory=set)
    commands: dict[int, tuple[HostedIntegration, dict[str, Any]]] = field(
        default_factory=dict
    )
    """Those that wait or are subscribed, to ask the next process again."""
    resumed: set[int] = field(default_factory=set)
    """Subscriptions whose result the client has had from an earlier process."""
    answered: deque[int] = field(
        default_factory=partial(deque, maxlen=MAX_ANSWERED_COMMANDS)
    )

    def forget(self, message_id: int) -> None:
        """Drop a command that has not become a subscription."""
        if message_id not in self.subscribed:
            self.commands.pop(message_id, None)

    def require(self, message_id: Any) -> int:
        """Return an id that the child named, if it is that of one of its commands."""
        if type(message_id) is not int or not (
            message_id in self.subscribed
            or message_id in self.waiting
            or message_id in self.answered
        ):
            raise ProtocolError("That WebSocket command was not sent to this sandbox")
        return message_id


class CommandMirror(Feature):
    """Main's half of the child's WebSocket commands."""

    _sign_ins = needs(SignInMirror)

    def register(self) -> None:
        """Take the child's commands and replies."""
        self._types: set[str] = set()
        self._counter = count(1)
        self._numbers: dict[ActiveConnection, int] = {}
        self._clients: dict[int, _Client] = {}
        self.peer.on_push(pb.AddCommand, self._on_add)
        self.peer.on_push(pb.Reply, self._on_reply)
        self.peer.on_push(pb.Subscription, self._on_subscription)

    async def async_close(self) -> None:
        """Fail each command that is under way, and keep each subscription."""
        error = SandboxUnavailableError(self.group.name, "it has ended")
        for client in self._clients.values():
            connection = client.connection
            for key in (self, *client.subscribed):
                connection.subscriptions.pop(key, None)
            for message_id, (hosted, msg) in client.commands.items():
                if message_id in client.waiting - client.resumed:
                    _send_error(connection, message_id, error)
                elif message_id in client.subscribed | client.resumed:
                    _wait(hosted, connection, msg, is_resumed=True)

    def _on_add(self, message: pb.AddCommand) -> None:
        hosted = self.integrations[message.integration]
        command = message.type
        presence, key = hosted.presence, ("command", command)
        if presence.take_over(self.peer, key, command) or command in self._types:
            self._types.add(command)
        elif seam.handler_of(self.hass, command) or not self.authority.may_name_route(
            hosted.domain, command.split("/")
        ):
            hosted.gaps.async_add("taken WebSocket command", command)
        elif len(self._types) >= MAX_WEB_NAMES or len(command) > MAX_URL_CHARS:
            hosted.gaps.async_add("WebSocket command", command)
        else:
            self._types.add(command)
            handler = partial(_handle, hosted)
            websocket_api.async_register_command(
                self.hass, command, handler, vol.Schema(dict)
            )
            presence.put(
                self.peer, key, command, partial(self._remove, command, handler)
            )

    def _remove(self, command: str, handler: object) -> None:
        if seam.handler_of(self.hass, command) is handler:
            seam.remove(self.hass, command)

    def send(
        self,
        hosted: HostedIntegration,
        connection: ActiveConnection,
        msg: dict[str, Any],
        is_resumed: bool = False,
    ) -> None:
        """Pass a command to the child."""
        if (number := self._numbers.get(connection)) is None:
            number = self._numbers[connection] = next(self._counter)
            self._clients[number] = _Client(connection)
            connection.subscriptions[self] = partial(self._disconnect, number)
            if connection.refresh_token_id:
                self._sign_ins.add(connection.refresh_token_id)
        self.peer.push(
            pb.Command(
                connection=number,
                json=json_bytes(msg),
                user=describe_user(connection.user, self.peer.contexts),
                remote=connection.remote or "",
                refresh_token_id=connection.refresh_token_id or "",
            )
        )
        client = self._clients[number]
        client.waiting.add(msg["id"])
        client.commands[msg["id"]] = (hosted, msg)
        if is_resumed:
            client.resumed.add(msg["id"])

    def _disconnect(self, number: int) -> None:
        del self._numbers[self._clients.pop(number).connection]
        self.peer.push(pb.Disconnect(connection=number))

    def _on_reply(self, message: pb.Reply) -> None:
        if client := self._clients.get(message.connection):
            # What goes out is what was checked, since parsers differ on a double key.
            reply = json_loads_object(message.json)
            message_id = client.require(reply.get("id"))
            if reply.get("type") not in ("event", "result"):
                raise ProtocolError("A sandbox may send only results and events")
            if reply["type"] == "result" and message_id in client.waiting:
                client.waiting.remove(message_id)
                if len(client.answered) == MAX_ANSWERED_COMMANDS:
                    client.forget(client.answered[0])
                client.answered.append(message_id)
                is_repeated = message_id in client.resumed
                client.resumed.discard(message_id)
                if is_repeated and reply.get("success"):
                    return
            client.connection.send_message(reply)

    def _on_subscription(self, message: pb.Subscription) -> None:
        if (client := self._clients.get(message.connection)) is None:
            return
        subscriptions = client.connection.subscriptions
        if message.active:
            client.subscribed.add(client.require(message.id))
            subscriptions[message.id] = partial(
                self._unsubscribe, client, message.connection, message.id
            )
        elif message.id in client.subscribed and not self.peer.has_left:
            client.subscribed.remove(message.id)
            client.forget(message.id)
            subscriptions.pop(message.id, None)

    def _unsubscribe(self, client: _Client, number: int, message_id: int) -> None:
        client.subscribed.discard(message_id)
        client.forget(message_id)
        # An event may be on its way, and that is no fault.
        client.answered.append(message_id)
        self.peer.push(pb.Subscription(connection=number, id=message_id))


@callback
def _handle(
    hosted: HostedIntegration,
    _: HomeAssistant,
    connection: ActiveConnection,
    msg: dict[str, Any],
) -> None:
    presence = hosted.presence
    peer = presence.peer
    if peer and not presence.must_wait and presence.is_served(("command", msg["type"])):
        peer.feature(CommandMirror).send(hosted, connection, msg)
    else:
        _wait(hosted, connection, msg, is_resumed=False)


def _wait(
    hosted: HostedIntegration,
    connection: ActiveConnection,
    msg: dict[str, Any],
    is_resumed: bool,
) -> None:
    """Pass a command to the next process, unless the client gives up first."""

    async def send() -> None:
        try:
            peer = await hosted.presence.async_peer_for(("command", msg["type"]))
        except SandboxUnavailableError as err:
            connection.subscriptions.pop(msg["id"], None)
            _send_error(connection, msg["id"], err)
        else:
            connection.subscriptions.pop(msg["id"], None)
            peer.feature(CommandMirror).send(hosted, connection, msg, is_resumed)

    task = hosted.hass.async_create_background_task(send(), msg["type"])
    if not task.done():
        connection.subscriptions[msg["id"]] = task.cancel


def _send_error(
    connection: ActiveConnection, message_id: int, error: SandboxUnavailableError
) -> None:
    connection.send_error(
        message_id,
        websocket_api.ERR_HOME_ASSISTANT_ERROR,
        str(error),
        error.translation_key,
        error.translation_domain,
        error.translation_placeholders,
    )
