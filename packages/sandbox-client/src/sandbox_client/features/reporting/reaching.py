"""Notices an integration reaching for objects that are in another process.

Most look-ups that find nothing are harmless, and would find nothing on main either.
Only main can tell, so it decides whether the user hears of one.
"""

from functools import partial
import inspect
from types import FrameType

from sandbox_protocol.messages.reporting.gaps_pb2 import Reach
from sandbox_protocol.ordering import needs
from sandbox_protocol.text import one_line

from ...ha.lookups import open_lookups
from ..base import Feature
from ..shared_home.entity_views import EntityView
from ..shared_home.loops import NOTHING, Clue, Wanted, wanted_by
from ..shared_home.others import RecordReplica
from ..shared_home.reading import StateReplica
from .gaps import GapReporter, component_of_module

_CUSTOM = "custom_components."
# This only keeps a loop over names from growing a set.
_MAX_REPORTED = 1000


class ReachReporter(Feature):
    """Tells main what an integration's own code looked for."""

    gaps = needs(GapReporter)
    others = needs(RecordReplica)
    reading = needs(StateReplica)

    def register(self) -> None:
        """Watch `hass.data`, and the entity components."""
        self._reported: set[tuple[str, str, str]] = set()
        open_lookups(self.hass, self)

    def on_missing_key(self, key: object, is_needed: bool) -> None:
        """Report a key that custom code tried, or that any integration failed on.

        A built-in that only tries one is written to do without it.
        """
        frame = _caller()
        module = _module_of(frame)
        if module.startswith(_CUSTOM) or (is_needed and component_of_module(module)):
            self._report(frame, "key", key)

    def on_loop(self, frame: FrameType, domain: str | None) -> None:
        """Report a loop of custom code, unless it picks out only its own objects."""
        if not _module_of(frame).startswith(_CUSTOM):
            return
        if wanted_by(frame, self.context.hosted, _of_object) == NOTHING:
            return
        if domain:
            self._report(frame, "key", domain)
        elif who := self.gaps.author(frame):
            self.gaps.report("direct access to", "the objects of all integrations", who)

    def on_missing_platforms(self, frame: FrameType, integration: str) -> None:
        """Report custom code that wants another integration's entity objects."""
        if _module_of(frame).startswith(_CUSTOM):
            self._report(frame, "key", integration)

    def on_missing_entity(self, domain: str, entity_id: str) -> EntityView | None:
        """Give custom code a view of an entity that it may read, or else report it."""
        frame = (caller := _caller()) and caller.f_back
        report = partial(self._report, frame, "entity_id", entity_id)
        platform = self.reading.platforms.get(entity_id)
        if platform and _module_of(frame).startswith(_CUSTOM):
            state = self.hass.states.get(entity_id)
            if state and state.domain == domain:
                row = self.others.rows.get(entity_id)
                return EntityView(state, platform, row, report)
        report()
        return None

    def _report(self, frame: FrameType | None, field: str, name: object) -> None:
        """Report for the integration that is calling, itself or through a helper."""
        hosted = self.context.hosted
        while (
            domain := component_of_module(module := _module_of(frame))
        ) not in hosted:
            if frame is None or not module.startswith("homeassistant."):
                return
            frame = frame.f_back
        if not (domain and isinstance(name, str)) or name in hosted:
            return
        reach = (domain, field, name)
        if reach not in self._reported and len(self._reported) < _MAX_REPORTED:
            self._reported.add(reach)
            inner = module.partition(f"components.{domain}.")[2].partition(".")[0]
            message = Reach(integration=domain, module=inner)
            setattr(message, field, one_line(name))
            self.push_from_any_thread(message)


def _of_object(clue: Clue) -> Wanted:
    """An integration knows the unique ids of its own entities only."""
    return NOTHING if clue.field == "unique_id" else None


def _caller() -> FrameType | None:
    """Return the frame that called into the seam, which called the observer."""
    frame = inspect.currentframe()
    for _ in range(3):
        frame = frame and frame.f_back
    return frame


def _module_of(frame: FrameType | None) -> str:
    return str(frame.f_globals.get("__name__", "")) if frame else ""
