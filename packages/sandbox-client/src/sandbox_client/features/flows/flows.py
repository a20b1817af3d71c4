"""Runs the steps of config, options, subentry and repair flows for main."""

import asyncio
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any, cast

from homeassistant import data_entry_flow
from homeassistant.components.http import current_request
from homeassistant.config_entries import OptionsFlowWithReload
from homeassistant.core import Event, callback
from homeassistant.data_entry_flow import (
    FLOW_NOT_COMPLETE_STEPS,
    AbortFlow,
    FlowResultType,
    UnknownFlow,
    UnknownHandler,
)
from multidict import CIMultiDict
from yarl import URL

from sandbox_protocol import EncodeError
from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.messages.flows import flows_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha import flows as seam
from ...ha.flows import Flow, Manager
from ..base import Feature
from ..lifecycle.entries import EntryRunner
from ..lifecycle.integrations import IntegrationRunner
from ..reporting.gaps import GapReporter

# These parts of a result are objects of the side that made it.
_LOCAL_KEYS = ("context", "data_schema", "progress_task", "result")


class _UserRequest:
    """As much of the user's request as helpers read to make a URL."""

    def __init__(self, origin: pb.Origin) -> None:
        self.url = URL(origin.url)
        self.scheme = self.url.scheme
        self.host = self.url.host_port_subcomponent
        self.headers = CIMultiDict(dict(origin.headers))

    def __contains__(self, key: object) -> bool:
        return False


class FlowRunner(Feature):
    """Holds the real flow behind each of main's."""

    gaps = needs(GapReporter)
    integrations = needs(IntegrationRunner)
    # This one makes `hass.config_entries`, with its flow managers.
    entries = needs(EntryRunner)

    def register(self) -> None:
        """Run steps for main, and send the integration's own flows through it."""
        self._flows: dict[str, tuple[Manager, Flow]] = {}
        self._last_results: dict[str, dict[str, Any]] = {}
        self._previews: set[tuple[Manager, object]] = set()
        self._tickets = count(1)
        self._kept_data: dict[int, Any] = {}
        entries = self.hass.config_entries
        self._managers: dict[pb.FlowKind.ValueType, Any] = {
            pb.FLOW_KIND_CONFIG: entries.flow,
            pb.FLOW_KIND_OPTIONS: entries.options,
            pb.FLOW_KIND_SUBENTRY: entries.subentries,
            pb.FLOW_KIND_REPAIR: seam.repairs_manager(self.hass),
        }
        for kind, manager in self._managers.items():
            manager.async_init = partial(self._async_start_on_main, kind)
            manager.async_configure = self._async_continue_on_main
            manager.async_abort = self._abort_on_main
        self.channel.on_call(pb.RunStep, self._async_run_step)
        self.channel.on_call(pb.AwaitProgress, self._async_await_progress)
        self.channel.on_call(pb.EntryCreated, self._async_entry_created)
        self.channel.on_push(pb.EndFlow, lambda message: self._end(message.flow_id))
        for event_type in (
            data_entry_flow.EVENT_DATA_ENTRY_FLOW_PROGRESSED,
            data_entry_flow.EVENT_DATA_ENTRY_FLOW_PROGRESS_UPDATE,
        ):
            self.hass.bus.async_listen(event_type, self._on_changed)

    async def _async_run_step(self, request: pb.RunStep) -> pb.StepResult:
        if request.HasField("origin"):
            current_request.set(cast(Any, _UserRequest(request.origin)))
        user_input = self.values.decode(request.user_input)
        for prepare in self.context.before_steps:
            user_input = await prepare(user_input)
        if request.HasField("new_flow"):
            user_input = self._kept_data.get(request.new_flow.ticket, user_input)
            await self._async_create(request.flow_id, request.new_flow, user_input)
        manager, flow = self._get(request.flow_id)
        if flow.cur_step and (schema := flow.cur_step.get("data_schema")) is not None:
            user_input = await seam.async_validate(self.hass, schema, user_input)
        if user_input is not None:
            await seam.async_import_for_step(flow)

        seam.require_step(manager, flow, request.step_id)
        try:
            result = await getattr(flow, f"async_step_{request.step_id}")(user_input)
        except AbortFlow as err:
            result = seam.aborted(flow, err)

        reply = pb.StepResult(
            automatic_reload=isinstance(flow, OptionsFlowWithReload)
            and flow.automatic_reload
        )
        if result["type"] in FLOW_NOT_COMPLETE_STEPS:
            seam.require_step(
                manager, flow, result.setdefault("step_id", request.step_id)
            )
        if (
            result["type"] is FlowResultType.FORM
            and result.get("data_schema") is not None
        ):
            reply.form = self.values.encode(seam.serialise(manager, result))
        key = (manager, flow.handler)
        if result.get("preview") is not None and key not in self._previews:
            self._previews.add(key)
            await flow.async_setup_preview(self.hass)
        if task := result.get("progress_task"):
            flow.async_set_progress_task(task)
            reply.progress_task = id(task)
        flow.cur_step = (
            result if result["type"] in FLOW_NOT_COMPLETE_STEPS else flow.cur_step
        )
        reply.result = self._encode_result(result)
        reply.context = self._encode_context(flow.context)
        self._last_results[flow.flow_id] = result
        return reply

    async def _async_create(self, flow_id: str, request: pb.NewFlow, data: Any) -> None:
        manager = self._managers[request.kind]
        handler = self.values.decode(request.handler)
        context = self.values.decode(request.context)
        if request.kind == pb.FLOW_KIND_REPAIR:
            # Without this, the manager would pass over the platform in silence.
            await self.integrations.async_require_set_up(handler)
        flow = await manager.async_create_flow(handler, context=context, data=data)
        flow.hass = self.hass
        flow.handler = handler
        flow.flow_id = flow_id
        flow.context = context
        flow.init_data = data
        seam.add(manager, flow)
        self._flows[flow_id] = (manager, flow)

    async def _async_await_progress(self, request: pb.AwaitProgress) -> None:
        if task := self._get(request.flow_id)[1].async_get_progress_task():
            try:
                await asyncio.wait((task,))
            finally:
                task.cancel()

    async def _async_entry_created(self, request: pb.EntryCreated) -> Value:
        flow: Any = self._get(request.flow_id)[1]
        if (
            entry := self.hass.config_entries.async_get_entry(request.entry_id)
        ) is None:
            # The integration has removed it while setting up.
            return self.answer({})
        result = self._last_results[request.flow_id] | {"result": entry}
        return Value(
            value=self._encode_result(await flow.async_on_create_entry(result))
        )

    def _get(self, flow_id: str) -> tuple[Manager, Flow]:
        if flow_id not in self._flows:
            raise UnknownFlow
        return self._flows[flow_id]

    def _end(self, flow_id: str) -> None:
        self._last_results.pop(flow_id, None)
        if found := self._flows.pop(flow_id, None):
            seam.remove(*found)

    def _encode_result(self, result: dict[str, Any]) -> bytes:
        crossing = {
            key: value for key, value in result.items() if key not in _LOCAL_KEYS
        }
        if "subentries" in crossing:
            crossing["subentries"] = tuple(crossing["subentries"])
        # Placeholders are often exceptions. An entry's data must be what it seems.
        lenient = result["type"] is not FlowResultType.CREATE_ENTRY
        return self.values.encode(crossing, lenient=lenient)

    def _encode_context(self, context: dict[str, Any]) -> bytes:
        """Encode a context, less any object that the flow keeps there for itself."""
        crossing = {}
        for key, value in context.items():
            with suppress(EncodeError):
                self.values.encode(value, lenient=key == "title_placeholders")
                crossing[key] = value
        return self.values.encode(crossing, lenient=True)

    @callback
    def _on_changed(self, event: Event[dict[str, Any]]) -> None:
        if found := self._flows.get(event.data["flow_id"]):
            self.channel.push(
                pb.FlowChanged(
                    flow_id=event.data["flow_id"],
                    context=self._encode_context(found[1].context),
                    progress=event.data.get("progress"),
                )
            )

    async def _async_start_on_main(
        self,
        kind: pb.FlowKind.ValueType,
        handler: Any,
        *,
        context: Any = None,
        data: Any = None,
    ) -> Any:
        if kind == pb.FLOW_KIND_CONFIG and handler not in self.context.hosted:
            gaps = self.gaps
            gaps.report("starting a flow of", handler, gaps.blame())
            raise UnknownHandler(
                f"A sandboxed integration cannot start a {handler} flow"
            )
        ticket = next(self._tickets)
        self._kept_data[ticket] = data
        request = pb.StartFlow(
            kind=kind,
            handler=self.values.encode(handler),
            context=self._encode_context(context or {}),
            ticket=ticket,
        )
        try:
            return self._as_local(await self.async_ask(request))
        finally:
            del self._kept_data[ticket]

    async def _async_continue_on_main(
        self, flow_id: str, user_input: Any = None
    ) -> Any:
        self._get(flow_id)
        request = pb.ContinueFlow(
            flow_id=flow_id, user_input=self.values.encode(user_input)
        )
        return self._as_local(await self.async_ask(request))

    def _abort_on_main(self, flow_id: str) -> None:
        self._get(flow_id)
        self._end(flow_id)
        self.channel.push(pb.EndFlow(flow_id=flow_id))

    def _as_local(self, result: dict[str, Any]) -> dict[str, Any]:
        """Put the child's objects back into a result from main."""
        if "result" in result:
            result["result"] = self.hass.config_entries.async_get_entry(
                result["result"]
            )
        if "data_schema" in (last := self._last_results.get(result["flow_id"], {})):
            result["data_schema"] = last["data_schema"]
        return result
