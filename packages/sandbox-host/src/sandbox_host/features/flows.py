"""Runs each step of main's flows in the child, and shows its result as main's own."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from homeassistant.components.http import KEY_HASS_USER, current_request
from homeassistant.components.repairs import RepairsFlow
from homeassistant.config_entries import (
    SOURCE_RECONFIGURE,
    SOURCE_USER,
    ConfigFlowResult,
    OptionsFlowWithReload,
)
from homeassistant.data_entry_flow import (
    FLOW_NOT_COMPLETE_STEPS,
    FlowResultType,
    UnknownFlow,
)

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages import flows_pb2 as pb
from sandbox_protocol.messages.channel_pb2 import Value

from .._seams.releases import vol
from ..errors import SandboxUnavailableError
from ..flow_handlers import RemoteFlow, Ticket, flow_manager, repair_flow_for
from ..limits import MAX_FLOWS
from ..links import require_link
from .base import Feature, require_room_for_entry, require_storable
from .entry_fields import ENTRY_FIELDS
from .flow_contexts import starting_context, writable_context
from .forms import SerialisedForm
from .quota import Quota

if TYPE_CHECKING:
    from ..stand_in import StandIn

# These parts of a result are objects of the side that made it.
_LOCAL_KEYS = frozenset(
    {"context", "data_schema", "flow_id", "handler", "progress_task", "result"}
)

# What an integration needs to make a URL that the user's browser can come back to.
_ORIGIN_HEADERS = ("Host", "HA-Frontend-Base")


class FlowBridge(Feature):
    """Main's half of the child's flows."""

    def register(self) -> None:
        """Take the child's requests about its own flows."""
        self._flows: dict[str, RemoteFlow] = {}
        self._quota = Quota[object]("flows", MAX_FLOWS)
        self._contexts = Quota[str]("contexts of flows", MAX_FLOWS)
        self._continued: list[str] = []
        """The flows whose input now comes from the child, and not from a user."""
        self.channel.on_call(pb.StartFlow, self._async_start)
        self.channel.on_call(pb.ContinueFlow, self._async_continue)
        self.channel.on_push(pb.EndFlow, self._on_end)
        self.channel.on_push(pb.FlowChanged, self._on_changed)

    @property
    def is_busy(self) -> bool:
        """Return whether a flow is in progress."""
        return bool(self._flows)

    async def async_close(self) -> None:
        """Abort the flows that wait for input, but for a user's open dialogs."""
        recovery = self.bridge.supervisor.recovery
        for flow in list(self._flows.values()):
            if flow.cur_step and not flow.can_start_again:
                if flow.kind == pb.FLOW_KIND_CONFIG:
                    recovery.async_note_flow(
                        flow.handler, flow.context, flow.first_input
                    )
                flow.manager.async_abort(flow.flow_id)

    def end(self, flow: RemoteFlow) -> None:
        """Tell the child that a flow is over."""
        if self._flows.pop(flow.flow_id, None):
            self._quota.release(flow.flow_id)
            self._contexts.release(flow.flow_id)
            if self.bridge.uploads:
                self.bridge.uploads.take_back(flow.flow_id)
            self.channel.push(pb.EndFlow(flow_id=flow.flow_id))

    def _keep(
        self, flow: RemoteFlow, context: bytes, step_size: int | None = None
    ) -> None:
        """Take a flow's new context, if there is room for it and for its step."""
        changes = writable_context(self.values, context)
        if flow.flow_id in self._flows:
            if step_size is not None:
                self._quota.take(flow.flow_id, step_size)
            self._contexts.take(
                flow.flow_id,
                len(self.values.encode(flow.context | changes, lenient=True)),
            )
        flow.context.update(changes)

    async def _async_request(
        self, flow: RemoteFlow, step_id: str, user_input: Any
    ) -> pb.RunStep:
        if self.bridge.usb:
            self.bridge.usb.check_ports(flow.stand_in, user_input)
        request = pb.RunStep(flow_id=flow.flow_id, step_id=step_id)
        if isinstance(user_input, Ticket):
            request.new_flow.ticket = user_input.number
        else:
            request.user_input = self.values.encode(user_input)
        # Only a step that has shown a form can have had a file submitted to it.
        if flow.flow_id in self._flows and flow.flow_id not in self._continued:
            if self.bridge.uploads:
                await self.bridge.uploads.async_hand_over(flow.flow_id, user_input)
            self.own_flow(flow.flow_id)
            self._take_picks(flow, user_input)
        if flow.flow_id not in self._flows:
            self._flows[flow.flow_id] = flow
            request.new_flow.kind = flow.kind
            request.new_flow.handler = self.values.encode(flow.handler)
            request.new_flow.context = self.values.encode(flow.context, lenient=True)
        if user_request := current_request.get():
            request.origin.url = str(user_request.url.origin())
            for name in _ORIGIN_HEADERS:
                if name in user_request.headers:
                    request.origin.headers[name] = user_request.headers[name]
        return request

    async def async_run_step(
        self, flow: RemoteFlow, step_id: str, user_input: Any
    ) -> Any:
        """Run a step, and return its result."""
        request = await self._async_request(flow, step_id, user_input)
        reply = await self.bridge.call(request, pb.StepResult)

        result = self._crossing(self.values.decode_dict(reply.result))
        is_kept = result["type"] in FLOW_NOT_COMPLETE_STEPS
        self._keep(flow, reply.context, reply.ByteSize() if is_kept else 0)
        result |= {"flow_id": flow.flow_id, "handler": flow.handler}
        flow.picker.show(None)
        match result["type"]:
            case FlowResultType.FORM:
                form = SerialisedForm(self.values.decode(reply.form))
                flow.picker.show(form.config)
                result["data_schema"] = (
                    vol.Schema(form) if reply.HasField("form") else None
                )
            case FlowResultType.MENU:
                options = vol.In(result["menu_options"])
                result["data_schema"] = vol.Schema({"next_step_id": options})
            case FlowResultType.SHOW_PROGRESS:
                result["progress_task"] = self._progress_task(flow, reply.progress_task)
            case FlowResultType.EXTERNAL_STEP:
                result["url"] = require_link(result["url"])
                if oauth := self.bridge.oauth:
                    result["url"] = oauth.signed(result["url"], flow.flow_id)
            case _ if isinstance(flow, RepairsFlow):
                if next_flow := result.get("next_flow"):
                    # This finds the entry that the next flow is about.
                    ended = flow.async_abort(reason="", next_flow=next_flow)
                    result["result"] = ended["result"]
            case FlowResultType.CREATE_ENTRY:
                _check_new_entry(flow, result)
                result["context"] = flow.context
                if isinstance(flow, OptionsFlowWithReload):
                    flow.automatic_reload = reply.automatic_reload
        return result

    def _take_picks(self, flow: RemoteFlow, user_input: Any) -> None:
        # Anyone can feed a flow through the OAuth callback, the child included.
        if (request := current_request.get()) is None or KEY_HASS_USER in request:
            picks = flow.picker.picks(user_input)
            self.bridge.grants.take_picks(flow.stand_in.domain, picks)

    async def async_entry_created(
        self, flow: RemoteFlow, result: ConfigFlowResult
    ) -> None:
        """Show the child's flow its new entry, and take what it adds to the result."""
        request = pb.EntryCreated(
            flow_id=flow.flow_id, entry_id=result["result"].entry_id
        )
        result.update(self._crossing(await self.bridge.async_ask(request)))  # type: ignore[typeddict-item]

    def _crossing(self, result: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(result.get("step_id", ""), str):
            raise ProtocolError("A flow's step must be text")
        if "next_flow" in result:
            self.own_flow(result["next_flow"][1])
        return {key: value for key, value in result.items() if key not in _LOCAL_KEYS}

    def _progress_task(self, flow: RemoteFlow, number: int) -> Any:
        """Return a task that ends when the child's does."""
        if not number:
            flow.deprecated_show_progress = True
            return None
        if flow.progress is None or flow.progress[0] != number:
            waiting = self._async_await_progress(flow)
            task = self.hass.async_create_background_task(
                waiting, "sandbox flow progress"
            )
            flow.progress = (number, task)
        return flow.progress[1]

    async def _async_await_progress(self, flow: RemoteFlow) -> None:
        with suppress(SandboxUnavailableError, UnknownFlow):
            await self.bridge.call(pb.AwaitProgress(flow_id=flow.flow_id))

    def own_flow(self, flow_id: str) -> RemoteFlow:
        """Return a flow that the child named, if it is the child's."""
        if flow_id not in self._flows:
            raise UnknownFlow
        return self._flows[flow_id]

    async def _async_start(self, request: pb.StartFlow) -> Value:
        self._quota.take(starting := object(), request.ByteSize())
        try:
            return self._answer_result(await self._async_init(request))
        finally:
            self._quota.release(starting)

    async def _async_init(self, request: pb.StartFlow) -> Any:
        handler = self.values.decode(request.handler)
        context = starting_context(self.values.decode_dict(request.context))
        if request.kind == pb.FLOW_KIND_CONFIG:
            self.bridge.own_integration(handler)
        elif request.kind == pb.FLOW_KIND_REPAIR:
            if not self.bridge.own_integration(handler).has_namespace:
                raise ProtocolError(f"The issues of {handler} are not this sandbox's")
        else:
            self.bridge.own_entry(handler if isinstance(handler, str) else handler[0])
        if "entry_id" in context:
            self.bridge.own_entry(context["entry_id"])
        manager = flow_manager(self.hass, request.kind)
        # The manager of repairs makes a flow's data itself.
        data = None if request.kind == pb.FLOW_KIND_REPAIR else Ticket(request.ticket)
        result = await manager.async_init(handler, context=context, data=data)
        if result["flow_id"] not in self._flows:
            # No child can go on with main's own flow for confirming an issue.
            with suppress(UnknownFlow):
                manager.async_abort(result["flow_id"])
        return result

    async def _async_continue(self, request: pb.ContinueFlow) -> Value:
        flow = self.own_flow(request.flow_id)
        user_input = self.values.decode(request.user_input)
        self._continued.append(flow.flow_id)
        try:
            result = await flow.manager.async_configure(flow.flow_id, user_input)
        finally:
            self._continued.remove(flow.flow_id)
        return self._answer_result(result)

    def _answer_result(self, result: dict[str, Any]) -> Value:
        crossing = {
            k: v for k, v in result.items() if k not in ("data_schema", "result")
        }
        if result.get("result"):
            crossing["result"] = result["result"].entry_id
        return self.answer(crossing)

    def _on_end(self, message: pb.EndFlow) -> None:
        if flow := self._flows.get(message.flow_id):
            flow.manager.async_abort(flow.flow_id)

    def _on_changed(self, message: pb.FlowChanged) -> None:
        if flow := self._flows.get(message.flow_id):
            self._keep(flow, message.context)
            if message.HasField("progress"):
                flow.async_update_progress(message.progress)
            else:
                flow.async_notify_flow_changed()


def is_in_dialog(flow: RemoteFlow) -> bool:
    """Return whether a user asks for this step. A discovery may begin in a request."""
    request = current_request.get()
    if request is None or KEY_HASS_USER not in request:
        return False
    is_users = flow.context.get("source") in (None, SOURCE_RECONFIGURE, SOURCE_USER)
    return is_users or flow.flow_id in request.path


def repairs_members(stand_in: StandIn) -> dict[str, Any]:
    """Return the functions of the `repairs` platform."""

    async def async_create_fix_flow(*args: Any) -> RepairsFlow:
        return repair_flow_for(stand_in)()

    return {"async_create_fix_flow": async_create_fix_flow}


def _check_new_entry(flow: RemoteFlow, result: dict[str, Any]) -> None:
    """Raise unless what a flow wants stored can be."""
    fields = {key: value for key, value in result.items() if key != "handler"}
    if flow.kind == pb.FLOW_KIND_OPTIONS and fields.get("data") is None:
        fields.pop("data", None)
    try:
        if flow.kind == pb.FLOW_KIND_CONFIG:
            require_room_for_entry(flow.hass, flow.handler)
        require_storable(
            ENTRY_FIELDS(fields | {"subentries": list(fields.get("subentries", ()))})
        )
    except (ProtocolError, vol.Invalid) as err:
        raise ProtocolError(
            f"A flow of {flow.stand_in.domain} ended wrongly: {err}"
        ) from err
