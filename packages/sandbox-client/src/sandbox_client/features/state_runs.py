"""Packs states into one message, as long as nothing else comes between them.

Most changes are of a state alone, and a message for each would cost more than
computing the state does.
"""

from sandbox_protocol import Channel
from sandbox_protocol.messages.entities_pb2 import WriteStates

# Any of Home Assistant's own fits.
_CONTEXT_CHARS = 36


class StateRun:
    """The states that have their place in the channel, and are not sent yet."""

    def __init__(self, channel: Channel, limit: int) -> None:
        """Start with none. `limit` is main's, or 0 if it takes states one by one."""
        self._channel = channel
        self._limit = limit
        self._states: list[tuple[int, str, str]] = []

    def add(self, handle: int, state: str, context_id: str) -> bool:
        """Return whether a state is taken. One that might spoil the message is not."""
        if not (
            self._limit
            and state.isascii()
            and context_id.isascii()
            and len(context_id) <= _CONTEXT_CHARS
        ):
            return False
        if not (states := self._states):
            self._channel.push_later(self._message)
        states.append((handle, state, context_id))
        if len(states) >= self._limit:
            self._channel.flush()
        return True

    def _message(self) -> WriteStates:
        handles, states, context_ids = zip(*self._states, strict=True)
        self._states.clear()
        return WriteStates(handles=handles, states=states, context_ids=context_ids)
