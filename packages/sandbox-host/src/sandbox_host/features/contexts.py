"""The contexts that main and a child know each other's changes by.

Main takes only ids from a child. So a child can attribute a change to someone whose
context it was recently given, and to no one else. A context of the child's own gets
a twin on main, and the child sees its own ids wherever that twin turns up.
"""

from contextvars import ContextVar
from math import inf
from time import monotonic

from homeassistant.const import EVENT_STATE_CHANGED
from homeassistant.core import Context
from lru import LRU

from sandbox_protocol.messages.lifecycle import core_pb2 as pb

from ..model.limits import CONTEXT_SECONDS, MAX_CONTEXTS

calling_process: ContextVar[object] = ContextVar("sandbox_calling", default=None)
"""Within a call that a child waits for, its peer. Its set-up may be the caller."""

# Enough to keep together the states that one change in the child causes.
_MAX_FRESH = 256
# Home Assistant's own have 26 characters, and the recorder's column has 36.
_MAX_ID_CHARS = 64


# A context, and until when it may be restored.
type _Kept = tuple[Context, float]


class _Twins:
    """The newest contexts that main has made for the child's."""

    def __init__(self, size: int) -> None:
        self.on_main: LRU[str, _Kept] = LRU(size)
        """By the child's id."""
        self.in_child: LRU[str, pb.Context | str] = LRU(size)
        """By main's id. Of a state's context, main knows only the id."""

    def add(self, own: pb.Context, twin: Context) -> Context:
        if own.id not in self.on_main or self.on_main[own.id][0] is not twin:
            # One that has a user expires, as the context that lent the user does.
            life = CONTEXT_SECONDS if twin.user_id else inf
            self.on_main[own.id] = (twin, monotonic() + life)
        self.in_child[twin.id] = own
        return twin


class Contexts:
    """Remembers contexts on their way down, and restores them on their way up.

    States far outnumber calls, in both directions. Each has tables of its own, so
    that a flood of states does not push out the context of a call.
    """

    def __init__(self) -> None:
        """Start with none."""
        self._handed: LRU[str, _Kept] = LRU(MAX_CONTEXTS)
        self._shown: LRU[str, _Kept] = LRU(MAX_CONTEXTS)
        self._adopted = _Twins(MAX_CONTEXTS)
        self._fresh = _Twins(_MAX_FRESH)

    def hand_down(self, context: Context) -> pb.Context:
        """Return the context of a call to the child, and remember it."""
        return self._give(context, self._handed)

    def hand_down_ids(self, context: Context) -> tuple[str, str, str]:
        """Like `hand_down`, for a line: the id, and those of its user and parent."""
        key = context.id
        if (
            context.parent_id
            or key in self._adopted.in_child
            or key in self._fresh.in_child
        ):
            given = self.hand_down(context)
            return given.id, given.user_id, given.parent_id
        self._handed[key] = (context, monotonic() + CONTEXT_SECONDS)
        return key, context.user_id or "", ""

    def show(self, context: Context) -> pb.Context:
        """Return the context of a state or an event that the child may see."""
        return self._give(context, self._shown)

    def has_caller(self, user_id: str) -> bool:
        """Return whether a user is behind one of the latest calls to the child."""
        return any(each.user_id == user_id for each, _ in self._handed.values())

    def restore(self, context_id: str) -> Context:
        """Return the context that had this id, or one that main makes for it."""
        if (handed := self._handed.get(context_id)) and monotonic() < handed[1]:
            return handed[0]
        if not (key := context_id[:_MAX_ID_CHARS]):
            return Context()
        fresh = self._fresh
        if (
            context_id in self._shown
            or key in self._adopted.on_main
            or key in fresh.on_main
        ) and (known := self._given(context_id) or self._twin(key)):
            return known
        twin = Context()
        fresh.on_main[key] = (twin, inf)
        fresh.in_child[twin.id] = key
        return twin

    def release(self, context: Context, entity_id: str) -> None:
        """Free the context of a state that is replaced, if a flood has come after it.

        A context and its first event refer to each other, and collecting those is most
        of what a flood of states costs. Only the live logbook follows that reference.
        """
        if (
            (key := context.id) not in self._fresh.in_child
            and (event := context.origin_event)
            and event.event_type is EVENT_STATE_CHANGED
            and event.data["entity_id"] == entity_id
            and key not in self._adopted.in_child
        ):
            context.origin_event = None

    def adopt(self, message: pb.Context) -> Context:
        """Like `restore`, for a call or an event, whose context may come back later.

        It has a parent only if main knows that, and no user but the parent's.
        """
        if given := self._given(message.id):
            return given
        own = pb.Context(
            id=message.id[:_MAX_ID_CHARS],
            parent_id=message.parent_id[:_MAX_ID_CHARS],
            user_id=message.user_id[:_MAX_ID_CHARS],
        )
        if not own.id:
            return Context()
        if (twin := self._twin(own.id)) is None:
            twin = Context()
            given = self._given(message.parent_id)
            if parent := given or self._twin(own.parent_id):
                twin.parent_id = parent.id
            if given and given.user_id == own.user_id:
                twin.user_id = given.user_id
        return self._adopted.add(own, twin)

    def _give(self, context: Context, table: LRU[str, _Kept]) -> pb.Context:
        if own := self._own(context.id):
            return own
        table[context.id] = (context, monotonic() + CONTEXT_SECONDS)
        if not (context.user_id or context.parent_id):
            return pb.Context(id=context.id)
        parent = context.parent_id and self._own(context.parent_id)
        return pb.Context(
            id=context.id,
            user_id=context.user_id or "",
            parent_id=parent.id if parent else context.parent_id or "",
        )

    def _given(self, context_id: str) -> Context | None:
        return _find(context_id, self._handed, self._shown)

    def _twin(self, own_id: str) -> Context | None:
        return _find(own_id, self._adopted.on_main, self._fresh.on_main)

    def _own(self, twin_id: str) -> pb.Context | None:
        own = self._adopted.in_child.get(twin_id) or self._fresh.in_child.get(twin_id)
        return pb.Context(id=own) if isinstance(own, str) else own


def _find(key: str, *tables: LRU[str, _Kept]) -> Context | None:
    for table in tables:
        if (kept := table.get(key)) and monotonic() < kept[1]:
            return kept[0]
    return None
