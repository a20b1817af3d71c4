"""The contexts that main has handed to a child.

Only an id comes back. So a child can attribute a change to someone who recently
called it, and to no one else.
"""

from collections import OrderedDict
from time import monotonic

from homeassistant.core import Context

from sandbox_protocol.messages import core_pb2 as pb

from ..limits import CONTEXT_SECONDS, MAX_CONTEXTS

# Enough to keep together the events and states that one change in the child causes.
_MAX_FRESH = 256


class Contexts:
    """Remembers contexts on their way down, and restores them on their way up."""

    def __init__(self) -> None:
        """Start with none."""
        self._handed: OrderedDict[str, tuple[Context, float]] = OrderedDict()
        self._fresh: OrderedDict[str, Context] = OrderedDict()

    def hand_down(self, context: Context) -> pb.Context:
        """Return a context as a message, and remember it."""
        self._handed[context.id] = (context, monotonic() + CONTEXT_SECONDS)
        self._handed.move_to_end(context.id)
        if len(self._handed) > MAX_CONTEXTS:
            self._handed.popitem(last=False)
        return pb.Context(
            id=context.id,
            user_id=context.user_id or "",
            parent_id=context.parent_id or "",
        )

    def show(self, context: Context) -> pb.Context:
        """Return the context of a state or an event that the child may see."""
        return self.hand_down(context)

    def restore(self, context_id: str) -> Context:
        """Return the context that had this id, or one that main makes for it."""
        if (handed := self._handed.get(context_id)) and monotonic() < handed[1]:
            return handed[0]
        key = context_id[:64]
        if not key or (context := self._fresh.get(key)) is None:
            context = self._fresh[key] = Context()
            if len(self._fresh) > _MAX_FRESH:
                self._fresh.popitem(last=False)
        return context
