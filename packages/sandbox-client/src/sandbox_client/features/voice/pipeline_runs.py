"""Has main run Assist pipelines on the child's audio, and passes their events on."""

import asyncio
from collections.abc import Callable
from dataclasses import asdict, is_dataclass
from importlib import import_module
from itertools import count
from typing import Any

from homeassistant.core import Context

from sandbox_protocol.messages.voice import pipeline_runs_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.voice.relays import offered

from ...ha.voice.assist import open_runs
from ..base import Feature
from ..lifecycle.core import context_to
from ..reporting.gaps import GapReporter
from .traits import TraitMirror


class PipelineRunner(Feature):
    """The child's half of pipeline runs."""

    gaps = needs(GapReporter)
    traits = needs(TraitMirror)

    def register(self) -> None:
        """Stand where pipelines start."""
        self._numbers = count(1)
        self._listeners: dict[int, Callable[[Any], None]] = {}
        self.channel.on_push(pb.Event, self._on_event)
        open_runs(self.hass, self._async_run)

    async def _async_run(self, satellite: Any, arguments: dict[str, Any]) -> None:
        context = arguments.pop("context", None) or Context()
        request = pb.Run(number=next(self._numbers), context=context_to(context))
        if satellite is None:
            request.integration = self.gaps.beneficiary()
            audio = arguments.pop("stt_stream")
            self._listeners[request.number] = arguments.pop("event_callback")
        else:
            request.integration = satellite.platform.platform_name
            request.handle = self.traits.handle_of(satellite)
            audio = arguments.pop("audio_stream")
            # It may have just chosen another pipeline, or another format.
            self.traits.send(request.handle)
        try:
            request.arguments = self.values.encode(
                {k: _plain(v) for k, v in arguments.items() if v is not None}
            )
            with offered(self.streams, audio) as request.source:
                await self._async_call(request)
        finally:
            self._listeners.pop(request.number, None)

    async def _async_call(self, request: pb.Run) -> None:
        """Wait for a run. As locally, a cancelled one still has its last events."""
        call = self.hass.async_create_background_task(
            self.channel.call(request, pb.Ended), "Assist", eager_start=True
        )
        try:
            await asyncio.wait((call,))
        except asyncio.CancelledError as cancelled:
            message = str(cancelled.args[0]) if cancelled.args else None
            self.channel.push(pb.Cancel(number=request.number, message=message))
            await asyncio.gather(call, return_exceptions=True)
            raise
        if call.result().is_cancelled:
            raise asyncio.CancelledError

    def _on_event(self, message: pb.Event) -> None:
        assist = import_module("homeassistant.components.assist_pipeline")
        fields = self.values.decode(message.fields)
        fields["type"] = assist.PipelineEventType(fields["type"])
        event = assist.PipelineEvent(**fields)
        if not message.HasField("handle"):
            if listener := self._listeners.get(message.number):
                listener(event)
        elif self.traits.entities.get(message.handle):
            self.traits.entity(message.handle).on_pipeline_event(event)


def _plain(value: Any) -> Any:
    return (
        asdict(value) if is_dataclass(value) and not isinstance(value, type) else value
    )
