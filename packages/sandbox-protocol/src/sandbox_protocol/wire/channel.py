"""Calls, pushes and cancellation between two peers.

Messages are handled in the order they were sent. A push's handler is synchronous,
so it has finished before the next message is looked at; that is why a reply never
overtakes the pushes before it. A call's handler starts in that order too, and then
runs as a task, so it may call back.

A message costs more than an entity's state or action does. So one kind of push and one
kind of call may go as a line: a JSON list, behind its id if it is a call. The id alone
is an empty result. Lines that are sent alone need no envelope.
"""

import asyncio
from collections.abc import Awaitable, Callable
from itertools import count
import logging
from traceback import format_tb
from typing import Any, overload

from google.protobuf.message import Message

from ..allowance import LogAllowance
from ..errors import ChannelClosedError, EncodeError, ProtocolError, SandboxError
from ..limits import BATCH_MESSAGES, LOG_COUNT_SECONDS, MAX_CALLS_IN_FLIGHT
from ..messages.channel_pb2 import Empty, Envelope, Error
from ..text import one_line
from .codec import FRAME_START, Codec, lines_in
from .outbox import Outbox
from .transport import Transport
from .turns import Turns

_LOGGER = logging.getLogger(__name__)

# Looking one of these up in its class takes as long as parsing a message.
_PUSH, _CALL, _CANCEL = Envelope.KIND_PUSH, Envelope.KIND_CALL, Envelope.KIND_CANCEL
_RESULT, _ERROR = Envelope.KIND_RESULT, Envelope.KIND_ERROR
_LINES = Envelope.KIND_LINES

_EMPTY = Empty()
_DONE = Envelope(kind=_RESULT)
_LIST_START = ord("[")

type _Handlers = dict[str, tuple[type[Message], Callable[[Any], Any]]]


class Channel:
    """One end of a connection. Use it from its event loop only."""

    def __init__(self, transport: Transport, codec: Codec, peer: str) -> None:
        """Wrap a transport. `peer` names the other end in logs."""
        self.codec = codec
        self.is_closed = False
        """Whether the connection has ended."""
        self.before_reply: Callable[[], None] = lambda: None
        """May push what the peer must know by the time that its call returns."""
        self.on_refused: Callable[[Message | None, Exception], None] = lambda *_: None
        """Is told of a push whose handler has raised. A line has no message."""
        self._turns: Turns[Envelope] | None = None
        self._transport = transport
        self._peer = peer
        self._loop = asyncio.get_running_loop()
        self._push_handlers: _Handlers = {}
        self._call_handlers: _Handlers = {}
        self._declined: dict[str, Callable[[], Exception]] = {}
        self._line_push_handler: Callable[[bytes], None] | None = None
        self._line_call_handler: Callable[[bytes], Awaitable[object]] | None = None
        self._call_ids = count(1)
        self._waiting: dict[int, asyncio.Future[Envelope]] = {}
        self._serving: dict[int, asyncio.Task[None]] = {}
        self._outbox = Outbox(transport)
        self._close_reason: SandboxError | None = None
        self._closed = asyncio.Event()
        self._complaints = LogAllowance()
        self._left_out = 0

    def on_push[M: Message](self, kind: type[M], handler: Callable[[M], None]) -> None:
        """Handle the peer's pushes of one kind."""
        self._keep(self._push_handlers, kind, handler)

    def on_call[M: Message](
        self, kind: type[M], handler: Callable[[M], Awaitable[Message | None]]
    ) -> None:
        """Answer the peer's calls of one kind."""
        self._keep(self._call_handlers, kind, handler)

    def _keep(
        self, handlers: _Handlers, kind: type[Message], handler: Callable[[Any], Any]
    ) -> None:
        if _package(name := kind.DESCRIPTOR.full_name) not in self._declined:
            handlers[name] = (kind, handler)

    def on_line_push(self, handler: Callable[[bytes], None]) -> None:
        """Handle the pushes that come as lines."""
        self._line_push_handler = handler

    def on_line_call(self, handler: Callable[[bytes], Awaitable[object]]) -> None:
        """Answer the calls that come as lines. Their result is empty."""
        self._line_call_handler = handler

    def decline(self, file: str, error: Callable[[], Exception]) -> None:
        """Drop the pushes of a `.proto` file, as `web.http`, and fail its calls."""
        package = f"sandbox.{file.rpartition('.')[2]}"
        self._declined[package] = error
        for handlers in (self._push_handlers, self._call_handlers):
            for name in [each for each in handlers if _package(each) == package]:
                del handlers[name]

    def take_turns(self) -> Turns[Envelope]:
        """Handle only so much in one turn of the loop. That suits main."""
        self._turns = Turns(self._transport, self._handle, self.close)
        return self._turns

    def start(self) -> None:
        """Start handling the peer's messages."""
        self._transport.start(self._receive, self.close)

    @property
    def is_answering(self) -> bool:
        """Return whether a call of the peer's is being served."""
        return bool(self._serving)

    async def wait_closed(self) -> SandboxError:
        """Wait for the connection to end, and return why it did."""
        await self._closed.wait()
        assert self._close_reason
        return self._close_reason

    def push(self, message: Message) -> None:
        """Send a message that has no answer. Once closed, this does nothing."""
        self._send(_PUSH, 0, message)

    def push_line(self, line: bytes) -> None:
        """Like `push`, for a JSON list of up to `MAX_LINE_BYTES` on one line."""
        if not self._close_reason:
            self._outbox.add_line(line)

    @overload
    async def call(self, message: Message | bytes) -> Empty: ...
    @overload
    async def call[R: Message](self, message: Message, result: type[R]) -> R: ...
    async def call(
        self, message: Message | bytes, result: type[Message] = Empty
    ) -> Message:
        """Send a message, and return its handler's result or raise its error.

        Cancelling the caller cancels the handler. Bytes go as a line, of up to
        `MAX_CALL_LINE_BYTES`.
        """
        call_id = next(self._call_ids)
        # A call that is alone does not wait for others to join it.
        if isinstance(message, bytes):
            at_once = not len(self._waiting) % BATCH_MESSAGES
            self._outbox.add_line(b"%d %b" % (call_id, message), at_once)
        else:
            self._send(_CALL, call_id, message, not self._waiting)
        if self._close_reason:
            raise ChannelClosedError(str(self._close_reason))
        reply = self._waiting[call_id] = asyncio.Future(loop=self._loop)
        try:
            envelope = await reply
        except asyncio.CancelledError:
            if call_id in self._waiting:
                self._send(_CANCEL, call_id, _EMPTY)
            raise
        finally:
            self._waiting.pop(call_id, None)
        if envelope is not _DONE and envelope.kind == _ERROR:
            raise self.codec.errors.decode(self.codec.parse(Error, envelope.body))
        return _EMPTY if result is Empty else self.codec.parse(result, envelope.body)

    def flush(self) -> None:
        """Send now what would go at the end of this turn of the loop."""
        self._outbox.flush()

    def drain(self) -> None:
        """Block until all is on the wire, where it outlasts this process."""
        self._outbox.flush()
        self._transport.drain()

    def close(self, reason: SandboxError | None = None) -> None:
        """End the connection, fail the calls in flight and cancel the handlers."""
        if self._close_reason:
            return
        self._close_reason = reason or ChannelClosedError("The channel was closed")
        self.is_closed = True
        self.flush()
        self._transport.close()
        if self._turns:
            self._turns.close()
        for reply in self._waiting.values():
            if not reply.done():
                reply.set_exception(ChannelClosedError(str(self._close_reason)))
        for task in self._serving.values():
            task.cancel()
        self._closed.set()

    def _send(
        self,
        kind: Envelope.Kind.ValueType,
        call_id: int,
        message: Message,
        at_once: bool = False,
    ) -> None:
        if not self._close_reason:
            self._outbox.add(self.codec.seal(kind, call_id, message), at_once)

    def _receive(self, payload: bytes) -> None:
        self._outbox.is_due = True
        try:
            if payload and payload[0] != FRAME_START:
                if self._turns:
                    self._turns.feed_lines(lines_in(payload), self._receive_lines)
                else:
                    self._receive_lines(lines_in(payload))
            elif self._turns:
                self._turns.feed(self.codec.envelopes(payload))
            else:
                for envelope in self.codec.envelopes(payload):
                    if self._close_reason:
                        return
                    self._handle(envelope)
        finally:
            # The peer may be waiting for these replies.
            self._outbox.end_turn()

    def _handle(self, envelope: Envelope) -> None:
        if (kind := envelope.kind) == _LINES:
            lines = lines_in(envelope.body)
            if self._turns:
                self._turns.count(len(lines) - 1)
            self._receive_lines(lines)
        elif kind == _PUSH:
            self._receive_push(envelope)
        elif kind == _CALL:
            self._receive_call(envelope)
        elif kind in (_RESULT, _ERROR):
            # No one waits for the reply to a call that was cancelled.
            reply = self._waiting.pop(envelope.id, None)
            if reply and not reply.done():
                reply.set_result(envelope)
        elif kind == _CANCEL:
            if task := self._serving.get(envelope.id):
                task.cancel()
        else:
            raise ProtocolError(f"Garbled frame: no envelope is of kind {kind}")

    def _receive_lines(self, lines: list[bytes]) -> None:
        on_push = self._line_push_handler
        for line in lines:
            if self._close_reason:
                return
            if line and line[0] == _LIST_START and on_push:
                try:
                    on_push(line)
                except Exception as err:  # noqa: BLE001
                    self._refuse(None, err)
                continue
            number, _, request = line.partition(b" ")
            if not number.isdigit() or (call_id := int(number)) >> 64:
                raise ProtocolError(f"Garbled frame: unexpected line {line[:50]!r}")
            if request:
                self._start_call(call_id, self._line_call_handler, request)
            elif (reply := self._waiting.pop(call_id, None)) and not reply.done():
                reply.set_result(_DONE)

    def _receive_push(self, envelope: Envelope) -> None:
        if (entry := self._push_handlers.get(envelope.type)) is None:
            if _package(envelope.type) not in self._declined and self._may_complain():
                _LOGGER.warning(
                    "Ignoring %s from %s: unknown message",
                    one_line(envelope.type),
                    self._peer,
                )
            return
        kind, handler = entry
        message = self.codec.parse(kind, envelope.body)
        try:
            handler(message)
        except Exception as err:  # noqa: BLE001
            self._refuse(message, err)

    def _refuse(self, message: Message | None, err: Exception) -> None:
        self.on_refused(message, err)
        if self._may_complain():
            # Not `exc_info`, which would print the peer's text as it is.
            is_bug = not isinstance(err, SandboxError)
            frames = "".join(format_tb(err.__traceback__)) if is_bug else ""
            _LOGGER.error(
                "Refused %s from %s: %s%s",
                "a line" if message is None else type(message).__name__,
                self._peer,
                one_line(f"{type(err).__name__}: {err}" if is_bug else str(err), 1000),
                f"\n{frames}".rstrip(),
            )

    def _may_complain(self) -> bool:
        if self._complaints.take():
            return True
        if not self._left_out:
            self._loop.call_later(LOG_COUNT_SECONDS, self._count_left_out)
        self._left_out += 1
        return False

    def _count_left_out(self) -> None:
        _LOGGER.warning("Refused %d more messages from %s", self._left_out, self._peer)
        self._left_out = 0

    def _receive_call(self, envelope: Envelope) -> None:
        if entry := self._call_handlers.get(envelope.type):
            kind, handler = entry
            message = self.codec.parse(kind, envelope.body)
            self._start_call(envelope.id, handler, message)
        elif error := self._declined.get(_package(envelope.type)):
            self._fail(envelope.id, error())
        else:
            self._start_call(envelope.id, None, envelope.type)

    def _start_call(
        self, call_id: int, handler: Callable[[Any], Any] | None, request: object
    ) -> None:
        if call_id in self._serving:
            raise ProtocolError(f"The peer used call id {call_id} twice")
        if handler is None:
            self._fail(call_id, NotImplementedError(f"Unknown call {request}"))
        elif len(self._serving) >= MAX_CALLS_IN_FLIGHT:
            self._fail(
                call_id, RuntimeError(f"Over {MAX_CALLS_IN_FLIGHT} calls in flight")
            )
        else:
            task = asyncio.Task(
                self._serve(call_id, handler, request),
                loop=self._loop,
                eager_start=True,
            )
            if not task.done():
                self._serving[call_id] = task
                task.add_done_callback(lambda _: self._serving.pop(call_id))
                if self._close_reason:
                    task.cancel()

    async def _serve(
        self, call_id: int, handler: Callable[[Any], Any], request: object
    ) -> None:
        try:
            result = await handler(request)
            self.before_reply()
            if type(request) is not bytes:
                self._send(_RESULT, call_id, _EMPTY if result is None else result)
            elif not self._close_reason:
                self._outbox.add_line(b"%d" % call_id)
        except asyncio.CancelledError:
            # The caller still waits, unless the cancellation was its own.
            self._fail(call_id, RuntimeError("The call was cancelled"))
            raise
        except Exception as err:  # noqa: BLE001
            self._fail(call_id, err)

    def _fail(self, call_id: int, error: Exception) -> None:
        try:
            self._send(_ERROR, call_id, self.codec.errors.encode(error))
        except EncodeError as too_large:
            self._send(_ERROR, call_id, self.codec.errors.encode(too_large))


def _package(message_name: str) -> str:
    return message_name.rpartition(".")[0]
