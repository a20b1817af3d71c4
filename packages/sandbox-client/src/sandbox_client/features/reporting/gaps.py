"""Tells main what an integration did that does not cross.

Main names it in a repair issue, so that nothing is dropped in silence.
"""

from collections.abc import Iterator
from contextvars import ContextVar
import inspect
from traceback import walk_stack
from types import FrameType

from homeassistant.components import persistent_notification
from homeassistant.config_entries import current_entry
from homeassistant.const import EVENT_STATE_CHANGED, MATCH_ALL

from sandbox_protocol.messages.reporting.gaps_pb2 import Gap
from sandbox_protocol.messages.shared_home.events_pb2 import Listen
from sandbox_protocol.tables.components import CORE_EVENTS, GRANTED_CORE_EVENTS, PRIVATE
from sandbox_protocol.text import one_line

from ...ha.listeners import open_listeners
from ..base import Feature

serving: ContextVar[str | None] = ContextVar("serving", default=None)
"""Within an action from main, and the tasks that it starts: whose action it is."""

_PACKAGES = ("custom_components.", "homeassistant.components.")
# Code that only passes an integration's request on.
_GO_BETWEENS = ("sandbox_", "homeassistant.core")
_TEMPLATES = ("homeassistant.helpers.template", "jinja2")

# The core events for which a listener may need a grant.
_MAINS_EVENTS = (*GRANTED_CORE_EVENTS, EVENT_STATE_CHANGED)

# Main shows fewer still. This only keeps a loop over names from growing a set.
_MAX_REPORTED = 1000


class GapReporter(Feature):
    """Watches for side effects that stay in the child."""

    def register(self) -> None:
        """Start with nothing reported."""
        self._reported: set[tuple[str, str, str]] = set()
        open_listeners(self.hass, self.on_listen)

    def report(self, kind: str, name: object, integration: str | None = None) -> None:
        """Report something that `integration`, or the one now running, did."""
        if not (integration := integration or self.culprit()):
            return
        gap = (integration, kind, one_line(str(name)))
        if gap not in self._reported and len(self._reported) < _MAX_REPORTED:
            self._reported.add(gap)
            message = Gap(integration=integration, kind=kind, name=gap[2])
            self.push_from_any_thread(message)

    def culprit(self) -> str | None:
        """Return the hosted integration on whose behalf this code runs, if any."""
        hosted = self.context.hosted
        frame = inspect.currentframe()
        while frame:
            if (domain := _component_of(frame)) in hosted:
                return domain
            if domain in PRIVATE and domain != persistent_notification.DOMAIN:
                return None
            frame = frame.f_back
        return None

    def blame(self) -> str | None:
        """Like `culprit`, but also for a coroutine that was handed to a task."""
        hosted = self.context.hosted
        if entry := current_entry.get():
            return self.culprit() or entry.domain
        return self.culprit() or (next(iter(hosted)) if len(hosted) == 1 else None)

    def actor(self) -> str | None:
        """Like `blame`, but in a helper's task it is whoever's action started that."""
        return self.culprit() or serving.get() or self.blame()

    def beneficiary(self) -> str:
        """Like `actor`, but also behind a private component, and never no one.

        The integrations of one process share their grants, so any of them can ask.
        """
        hosted = self.context.hosted
        callers = (_component_of(frame) for frame, _ in walk_stack(None))
        found = next((each for each in callers if each in hosted), None)
        return found or self.actor() or min(hosted)

    def asker(self, *go_betweens: str) -> str | None:
        """Like `culprit`, but not if a helper of Home Assistant's asks for itself.

        `go_betweens` are modules that only ever ask for their caller.
        """
        frame, in_template = inspect.currentframe(), False
        while frame:
            module: str = frame.f_globals.get("__name__") or "jinja2"
            if module.startswith(_TEMPLATES):
                # The helper also counts the states by itself, to size its caches.
                in_template |= module.startswith("jinja2")
            elif not (module.startswith(_GO_BETWEENS) or module in go_betweens):
                break
            frame = frame.f_back
        if (domain := _component_of(frame)) in self.context.hosted:
            return domain
        # Whoever renders a template, an integration supplied it.
        return self.blame() if in_template else None

    def author(self, frame: FrameType | None) -> str | None:
        """Return the hosted integration whose own code or template a frame runs."""
        if frame is None:
            return None
        if (module := frame.f_globals.get("__name__", "")).startswith(_TEMPLATES):
            return self.asker(*_modules_above(frame))
        domain = component_of_module(module)
        return domain if domain in self.context.hosted else None

    def on_listen(self, event_type: str) -> None:
        """Tell main of a listener for events that are fired there."""
        if event_type == MATCH_ALL:
            if who := self.asker():
                self.report("listening to", "every event", who)
        elif event_type in _MAINS_EVENTS or event_type not in CORE_EVENTS:
            # Home Assistant's helpers follow states for many a reason of their own.
            who = self.asker() if event_type in CORE_EVENTS else self.culprit()
            if who or event_type not in CORE_EVENTS:
                self.channel.push(Listen(event_type=event_type, integration=who or ""))


def _modules_above(outer: FrameType) -> Iterator[str]:
    """Yield the modules that a frame has called into, down to here."""
    frame = inspect.currentframe()
    while frame and frame is not outer:
        yield frame.f_globals.get("__name__", "")
        frame = frame.f_back


def _component_of(frame: FrameType | None) -> str | None:
    return component_of_module(frame.f_globals.get("__name__", "") if frame else "")


def component_of_module(name: str) -> str | None:
    """Return the domain of the integration that a module belongs to."""
    for package in _PACKAGES:
        if name.startswith(package):
            return name.removeprefix(package).partition(".")[0]
    return None
