"""Runs Assist pipelines on a child's audio.

Whoever supplies the audio can command all that is exposed to Assist, and hears the
answers. So each run takes a grant, and ends when that is withdrawn.
"""

import asyncio
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

from homeassistant.core import Context
from homeassistant.exceptions import HomeAssistantError

from sandbox_protocol import ProtocolError
from sandbox_protocol.limits import MAX_TEXT_CHARS
from sandbox_protocol.messages.voice import pipeline_runs_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import Facility, Kind
from sandbox_protocol.voice.relays import received

from ...model.limits import MAX_NAME_CHARS, MAX_PIPELINE_RUNS
from ..base import Feature, require_size
from ..entities.proxy import ProxyIndex
from ..lifecycle.payloads import PayloadReceiver
from .pipelines import PipelineFeed
from .run_arguments import checked_arguments
from .satellites import SatelliteProxy, send_event

type _Start = Callable[[], Coroutine[Any, Any, None]]


class PipelineRunner(Feature):
    """Main's half of pipeline runs."""

    _payloads = needs(PayloadReceiver)
    _pipelines = needs(PipelineFeed)
    _proxies = needs(ProxyIndex)

    def register(self) -> None:
        """Take the child's runs."""
        self._runs: dict[int, asyncio.Task[None]] = {}
        self.peer.on_call(pb.Run, self._async_on_run)
        self.peer.on_push(pb.Cancel, self._on_cancel)

    @property
    def is_busy(self) -> bool:
        """Return whether someone may be talking."""
        return bool(self._runs)

    def grants_changed(self) -> None:
        """End the runs, if they are no longer allowed."""
        if not self.authority.allows(Kind.USE, Facility.ASSIST):
            for run in self._runs.values():
                run.cancel()

    async def _async_on_run(self, request: pb.Run) -> pb.Ended:
        require_size("A pipeline's arguments", request.ByteSize(), 8 * MAX_TEXT_CHARS)
        if request.number in self._runs or len(self._runs) >= MAX_PIPELINE_RUNS:
            raise ProtocolError(
                f"A sandbox may run {MAX_PIPELINE_RUNS} pipelines, each with its number"
            )
        # A task of its own, since the child's call outlasts its cancellation.
        run = self._runs[request.number] = self.hass.async_create_background_task(
            self._async_run(request), f"Assist for {request.integration}"
        )
        try:
            await asyncio.wait((run,))
        finally:
            run.cancel()
            del self._runs[request.number]
        if not run.cancelled():
            run.result()
        return pb.Ended(is_cancelled=run.cancelled())

    def _on_cancel(self, message: pb.Cancel) -> None:
        if run := self._runs.get(message.number):
            run.cancel(message.message[:MAX_NAME_CHARS] or None)

    async def _async_run(self, request: pb.Run) -> None:
        assist = await self._pipelines.async_package()
        has_satellite = request.HasField("handle")
        given = self.values.decode_dict(request.arguments)
        arguments = checked_arguments(given, has_satellite=has_satellite)
        audio = received(self._payloads.streams, request.source)
        context = await self._async_context(request)
        start: _Start
        satellite = None
        if has_satellite:
            satellite = self._proxies.get(request.handle)
            if not isinstance(satellite, SatelliteProxy):
                raise HomeAssistantError("The entity has been removed")
            tell = satellite.on_pipeline_event
            start = partial(satellite.async_run, audio, context, arguments)
        else:
            self._require_own(arguments)
            tell = partial(send_event, self.peer, number=request.number)
            start = partial(
                assist.async_pipeline_from_audio_stream,
                self.hass,
                context=context,
                event_callback=tell,
                stt_stream=audio,
                **arguments,
            )
        if self.authority.allows(Kind.USE, Facility.ASSIST):
            await start()
            return
        self.authority.ask(request.integration, Kind.USE, Facility.ASSIST)
        # As any run that cannot start, so that the device stops listening.
        error = {
            "code": "no-permission",
            "message": f"{request.integration} has no permission to use Assist",
        }
        tell(assist.PipelineEvent(assist.PipelineEventType.ERROR, error))
        tell(assist.PipelineEvent(assist.PipelineEventType.RUN_END))
        if isinstance(satellite, SatelliteProxy):
            satellite.async_end_question()

    async def _async_context(self, request: pb.Run) -> Context:
        """Return a run's context, which may have a system user of the child's own."""
        user_id = request.context.user_id
        user = await self.hass.auth.async_get_user(user_id) if user_id else None
        if user and self.authority.owns_account(user):
            return Context(user_id)
        return self.peer.contexts.adopt(request.context)

    def _require_own(self, arguments: dict[str, Any]) -> None:
        """Raise if a run would seem to come from someone else's device."""
        self.authority.require_device(arguments.get("device_id"))
        entity_id = arguments.get("satellite_id")
        if entity_id is not None and not self.authority.owns_entity(entity_id):
            raise ProtocolError("The satellite of a run is one of this sandbox's")
