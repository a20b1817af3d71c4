"""What an integration has lately logged and done, for the panel to show."""

from collections.abc import Collection
from heapq import nsmallest
import logging
from time import time
from typing import Literal, NamedTuple

from sandbox_protocol.text import one_line

from ..model.limits import KEPT_DEED_ENTITIES, KEPT_LINE_CHARS, KEPT_LINES
from ..util.ring import Ring

type DeedKind = Literal["called", "refused", "fired", "published"]


class LogLine(NamedTuple):
    """One record of the log."""

    time: float
    level: int
    logger: str
    text: str

    @classmethod
    def of(cls, record: logging.LogRecord) -> LogLine:
        """Return the start of a record's message, and the end of its traceback."""
        parts = (
            record.msg[:KEPT_LINE_CHARS],
            (record.exc_text or "")[-KEPT_LINE_CHARS:],
        )
        text = "\n".join(filter(None, parts))
        return cls(record.created, record.levelno, record.name, text)


class Deed(NamedTuple):
    """One thing done to the rest of the home, without its data."""

    time: float
    kind: DeedKind
    name: str
    entities: list[str]
    more_entities: int

    @classmethod
    def now(cls, kind: DeedKind, name: str, entities: Collection[str] = ()) -> Deed:
        """Return a deed with an action, an event or a topic of this name."""
        kept = nsmallest(KEPT_DEED_ENTITIES, entities)
        return cls(time(), kind, one_line(name), kept, len(entities) - len(kept))


class Activity:
    """Outlasts the integration's processes, but not Home Assistant's."""

    def __init__(self) -> None:
        """Start with nothing."""
        self.log = Ring[LogLine](KEPT_LINES)
        self.deeds = Ring[Deed](KEPT_LINES)
