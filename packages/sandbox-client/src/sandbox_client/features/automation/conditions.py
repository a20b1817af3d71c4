"""Keeps main's copy of each condition's verdict current.

Conditions are checked again on each event, before each reply and before each trigger.
So a new verdict reaches main ahead of the change that caused it, which may well start
an automation that checks the condition at once.
"""

import asyncio
from collections.abc import Callable
import contextvars
from dataclasses import dataclass
from functools import partial
from typing import Any

from homeassistant.const import CONF_CONDITION
from homeassistant.core import CALLBACK_TYPE, Event, HassJob, callback
from homeassistant.exceptions import ConditionErrorMessage
from homeassistant.helpers import condition

from sandbox_protocol.messages.automation import conditions_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.text import printable

from ..base import Feature
from .automations import AutomationRunner

# For changes that nothing announces. Home Assistant polls conditions as often.
_POLL_SECONDS = 1


@dataclass(slots=True)
class _Watch:
    type: str
    check: Callable[[], bool | None]
    sent: pb.Verdict | None = None


class ConditionWatcher(Feature):
    """The child's half of device conditions and `condition` platforms."""

    automations = needs(AutomationRunner)

    def register(self) -> None:
        """Answer main."""
        self._watches: dict[int, _Watch] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._poll_job = HassJob(self._poll, cancel_on_shutdown=True)
        self._refreshing = False
        self.channel.on_call(pb.WatchCondition, self._async_on_watch)
        self.channel.before_reply = self.refresh

    @callback
    def refresh(self) -> None:
        """Check every condition, and send the verdicts that have changed."""
        if self._refreshing or not self._watches:
            return
        self._refreshing = True
        try:
            for handle, watch in list(self._watches.items()):
                if (verdict := _judge(handle, watch)) != watch.sent:
                    watch.sent = verdict
                    self.channel.push(verdict)
        finally:
            self._refreshing = False
        if self._timer is None:
            self._timer = self.hass.loop.call_later(
                _POLL_SECONDS, self.hass.async_run_hass_job, self._poll_job
            )

    @callback
    def _poll(self) -> None:
        self._timer = None
        self.refresh()

    def _on_event(self, event: Event[Any]) -> None:
        self.refresh()

    async def _async_on_watch(self, request: pb.WatchCondition) -> None:
        await self.automations.async_keep(request.handle, self._async_watch(request))

    async def _async_watch(self, request: pb.WatchCondition) -> CALLBACK_TYPE:
        hass, automations, part = self.hass, self.automations, request.part
        config = await automations.async_config(part)
        undo: list[CALLBACK_TYPE] = []
        checker: Any
        if part.platform == "condition":
            checker = await condition.async_from_config(hass, config)
            # Until 2026.10 conditions announce no changes, and are only polled.
            if hasattr(checker, "async_track_changes"):
                undo.append(await checker.async_track_changes(self.refresh))
            undo.append(checker.async_unload)
        else:
            platform = await automations.async_platform(part)
            checker = platform.async_condition_from_config(hass, config)
        check = partial(checker, hass, automations.variables(part))
        self._watches[request.handle] = _Watch(config[CONF_CONDITION], check)
        for hooks in (self.context.before_states, self.context.before_events):
            if self._on_event not in hooks:
                hooks.append(self._on_event)

        def remove() -> None:
            del self._watches[request.handle]
            for step in undo:
                step()

        return remove


def _judge(handle: int, watch: _Watch) -> pb.Verdict:
    try:
        # A check adds to the trace in its context, which would grow for ever.
        result = contextvars.Context().run(watch.check)
    except ConditionErrorMessage as err:
        kind, message = err.type, err.message
    except Exception as err:  # noqa: BLE001
        kind, message = watch.type, str(err) or type(err).__name__
    else:
        if isinstance(result, bool):
            return pb.Verdict(handle=handle, holds=result)
        return pb.Verdict(handle=handle)
    failure = pb.Failure(type=printable(str(kind)), message=printable(str(message)))
    return pb.Verdict(handle=handle, failure=failure)
