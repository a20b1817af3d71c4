"""Two ends of the real channel, joined in memory on one loop."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextvars import Context
from functools import partial
from pkgutil import resolve_name

from sandbox_protocol import Channel, ChannelClosedError, SandboxError, Transport
from sandbox_protocol.messages.channel_pb2 import Envelope
from sandbox_protocol.tables.classes import home_assistant_codec
from sandbox_protocol.wire.turns import Turns


class _End(Transport):
    """Delivers frames in its own side's context, so that none leaks to the other."""

    other: _End

    def __init__(self, context: Context) -> None:
        self.waiting: deque[Callable[[], object]] = deque()
        self.sent = 0
        self._loop = asyncio.get_running_loop()
        self._context = context
        self._is_started = self._closed = False

    def start(
        self, on_frame: Callable[[bytes], None], on_lost: Callable[[SandboxError], None]
    ) -> None:
        self._on_frame, self._on_lost = on_frame, on_lost
        self._is_started = True
        self._wake()

    def put(self, action: Callable[[], object]) -> None:
        """Have this end do something, after the frames that are on their way."""
        if not self._closed:
            self.waiting.append(action)
            self._wake()

    def send(self, payload: bytes) -> None:
        self.sent += 1
        self.other.put(lambda: self.other._on_frame(payload))

    def drain(self, down_to: int = 0) -> None:
        pass

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self.waiting.clear()
            reason = ChannelClosedError("The peer closed the connection")
            self.other.put(partial(self.other._lose, reason))

    def work_now(self) -> None:
        self._context.copy().run(self._work)

    def _wake(self) -> None:
        if self._is_started:
            self._loop.call_soon(self._work, context=self._context.copy())

    def _work(self) -> None:
        while self.waiting:
            self.waiting.popleft()()


class WiredChannel(Channel):
    """A channel that can say whether anything is on its way."""

    _transport: _End

    @property
    def sent(self) -> int:
        """Return how many frames have gone."""
        return self._transport.sent

    @property
    def progress(self) -> tuple[int, int]:
        """Return what changes with each frame that goes, and each answer that comes."""
        return self.sent, len(self._waiting)

    def take_turns(self) -> Turns[Envelope]:
        """Hold no peer up. That takes timers, which stand still in frozen time."""
        return Turns(self._transport, self._handle, self.close)

    @property
    def is_sending(self) -> bool:
        """Return whether the peer has yet to handle a message."""
        return not self._outbox.is_empty or bool(self._transport.other.waiting)

    @property
    def is_awaiting(self) -> bool:
        """Return whether a call has yet to be answered."""
        return bool(self._waiting)

    def deliver(self) -> None:
        """Have the peer handle all that is on its way, without a turn of the loop."""
        self.flush()
        self._transport.other.work_now()

    def at_peer(self, action: Callable[[], object]) -> None:
        """Run something on the other side, in its place among the messages."""
        self.flush()
        self._transport.other.put(action)


def join(group: str, child_context: Context) -> tuple[WiredChannel, WiredChannel]:
    """Return main's channel and the child's."""
    main, child = _End(Context()), _End(child_context)
    main.other, child.other = child, main
    return (
        WiredChannel(main, home_assistant_codec(resolve_name), f"sandbox {group}"),
        WiredChannel(child, home_assistant_codec(resolve_name), "main"),
    )
