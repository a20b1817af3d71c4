"""The connections of which one side of a channel is the client."""

from collections.abc import Awaitable, Callable
from itertools import count
from typing import Protocol

from google.protobuf.message import Message

from ..messages.bluetooth import gatt_pb2 as pb


class Link(Protocol):
    """One connection, as `GattClient` is."""

    def on_notification(self, handle: int, data: bytes) -> None:
        """Take a characteristic's new value."""

    def on_disconnected(self) -> None:
        """Note that the connection has ended."""


class GattLinks:
    """Takes the server's pushes to their clients. Register the two `on_` methods."""

    def __init__(
        self,
        call: Callable[[Message, type[pb.Outcome]], Awaitable[pb.Outcome]],
        push: Callable[[Message], None],
    ) -> None:
        """Take the ways to send to the server."""
        self.call = call
        self.push = push
        self._numbers = count(1)
        self._links: dict[int, Link] = {}

    def add(self, link: Link) -> int:
        """Return the number of a new connection."""
        self._links[number := next(self._numbers)] = link
        return number

    def end(self, number: int) -> None:
        """Tell a connection that it has ended, unless it knows."""
        if link := self._links.pop(number, None):
            link.on_disconnected()

    def abandon(self, number: int) -> None:
        """End a connection without waiting for the server, which is told."""
        self.end(number)
        self.push(pb.Abandon(number=number))

    def abandon_all(self) -> None:
        """Do that with each, since the server is no longer trusted."""
        for number in list(self._links):
            self.abandon(number)

    def close(self) -> None:
        """End all connections, since the server has gone."""
        for number in list(self._links):
            self.end(number)

    def on_notification(self, message: pb.Notification) -> None:
        """Handle the push."""
        if link := self._links.get(message.number):
            link.on_notification(message.handle, message.data)

    def on_disconnected(self, message: pb.Disconnected) -> None:
        """Handle the push."""
        self.end(message.number)
