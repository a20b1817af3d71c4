"""Runs each step of main's flows in the child, and shows its result as main's own."""

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from homeassistant.components.http import KEY_HASS_USER, current_request
from homeassistant.components.repairs import RepairsFlow
from homeassistant.config_entries import (
    SOURCE_HASSIO,
    SOURCE_IMPORT,
    SOURCE_RECONFIGURE,
    SOURCE_USER,
    ConfigFlowResult,
    OptionsFlowWithReload,
)
from homeassistant.data_entry_flow import (
    FLOW_NOT_COMPLETE_STEPS,
    AbortFlow,
    FlowResultType,
    UnknownFlow,
)

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.messages.flows import flows_pb2 as pb
from sandbox_protocol.ordering import needs

from ...access.grants.picks import words_in
from ...access.grants.store import DATA_GRANTS
from ...access.network.fields import targets_in
from ...access.network.given_addresses import DATA_GIVEN
from ...ha.releases import vol
from ...model.errors import SandboxUnavailableError
from ...model.limits import MAX_FLOWS
from ...placement.typed_rights import typed_rights
from ...util.links import require_link
from ..base import Feature, require_room_for_entry, require_storable
from ..hosted import HostedIntegration
from ..lifecycle.entry_fields import ENTRY_FIELDS
from ..lifecycle.set_up_searches import SetUpSearches
from ..registries.quota import Quota
from ..storage.config_files import ConfigFileWatcher
from ..storage.entry_paths import for_child, for_main
from .flow_contexts import starting_context, writable_context
from .flow_handlers import RemoteFlow, Ticket, flow_manager, repair_flow_for
from .forms import SerialisedForm
from .improv import tell_improv
from .permission_step import STEP, may_sign_in

if TYPE_CHECKING:
    from ..bluetooth.advertisements import BluetoothBridge
    from ..connectivity.usb import UsbBridge
    from .oauth import OAuthBridge
    from .uploads import UploadSender

# These parts of a result are objects of the side that made it.
_LOCAL_KEYS = frozenset(
    {"context", "data_schema", "flow_id", "handler", "progress_task", "result"}
)

# What an integration needs to make a URL that the user's browser can come back to.
_ORIGIN_HEADERS = ("Host", "HA-Frontend-Base")


class FlowBridge(Feature):
    """Main's half of the child's flows."""

    _config_files = needs(ConfigFileWatcher)
    _searches = needs(SetUpSearches)

    def register(self) -> None:
        """Take the child's requests about its own flows."""
        self._flows: dict[str, RemoteFlow] = {}
        self.authority.flow_ids = self._flows
        self._quota = Quota[object]("flows", MAX_FLOWS)
        self._contexts = Quota[str]("contexts of flows", MAX_FLOWS)
        self._continued: list[str] = []
        """The flows whose input now comes from the child, and not from a user."""
        self.peer.on_call(pb.StartFlow, self._async_start)
        self.peer.on_call(pb.ContinueFlow, self._async_continue)
        self.peer.on_push(pb.EndFlow, self._on_end)
        self.peer.on_push(pb.FlowChanged, self._on_changed)

    @property
    def is_busy(self) -> bool:
        """Return whether a flow is in progress."""
        return bool(self._flows)

    @property
    def _uploads(self) -> UploadSender:
        uploads: UploadSender = self.peer.optional_feature("UploadSender")
        return uploads

    @property
    def _usb(self) -> UsbBridge:
        usb: UsbBridge = self.peer.optional_feature("UsbBridge")
        return usb

    async def async_close(self) -> None:
        """Abort the flows that wait for input, but for a user's open dialogs."""
        for flow in list(self._flows.values()):
            if flow.cur_step and not flow.can_start_again:
                if flow.kind == pb.FLOW_KIND_CONFIG:
                    self.group.backlog.async_note_flow(
                        flow.handler, flow.context, flow.first_input
                    )
                flow.manager.async_abort(flow.flow_id)

    def end(self, flow: RemoteFlow) -> None:
        """Tell the child that a flow is over."""
        if self._flows.pop(flow.flow_id, None):
            self._quota.release(flow.flow_id)
            self._contexts.release(flow.flow_id)
            if self._uploads:
                self._uploads.take_back(flow.flow_id)
            self.peer.push(pb.EndFlow(flow_id=flow.flow_id))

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
        if flow.source == SOURCE_HASSIO and self.group.network.far:
            # An add-on gives an address that holds only on main's machine.
            raise AbortFlow("on_another_machine")
        if self._usb:
            await self._usb.async_check_step(flow.hosted, user_input)
        request = pb.RunStep(flow_id=flow.flow_id, step_id=step_id)
        if isinstance(user_input, Ticket):
            request.new_flow.ticket = user_input.number
        else:
            request.user_input = self.values.encode(
                for_child(self.group, self._as_sent(flow, user_input))
            )
        # Only a step that has shown a form can have had a file submitted to it.
        if flow.flow_id in self._flows and flow.flow_id not in self._continued:
            if self._uploads:
                await self._uploads.async_hand_over(flow.flow_id, user_input)
            if _is_by_user():
                texts = flow.picker.texts(user_input)
                await self._config_files.async_take_texts(flow.hosted.domain, texts)
            self.authority.require_flow(flow.flow_id)
            self._take_picks(flow, user_input)
        if flow.flow_id not in self._flows:
            self._take_given_addresses(flow, user_input)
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

    def _as_sent(self, flow: RemoteFlow, data: Any) -> Any:
        """Return a step's data as it crosses, once the child has its devices."""
        bluetooth: BluetoothBridge = self.peer.optional_feature("BluetoothBridge")
        if not bluetooth:
            return data
        is_users = is_in_dialog(flow) and flow.flow_id not in self._continued
        return bluetooth.before_step(flow, data, is_users=is_users)

    async def async_run_step(
        self, flow: RemoteFlow, step_id: str, user_input: Any
    ) -> Any:
        """Run a step, and return its result."""
        is_users = _is_by_user() and not (
            flow.flow_id in self._continued or isinstance(user_input, Ticket)
        )
        # A child can replace a form while the user looks at it, but not in a request.
        is_seen = is_users and current_request.get() is not None
        asking = flow.permissions
        with self._searches.watching(flow.hosted) as lacked:
            if step_id == STEP and asking.held:
                if not is_seen or user_input is None:
                    return flow.async_show_form(**asking.form())
                reply = asking.held
                if await asking.async_answer(user_input):
                    reply = await asking.async_repeat(
                        partial(self._async_call, flow),
                        partial(self.peer.push, pb.EndFlow(flow_id=flow.flow_id)),
                    )
            else:
                if is_users:
                    answers = user_input if flow.flow_id in self._flows else None
                    flow.dialog.begin_step(answers, is_awaited=flow.is_open)
                request = await self._async_request(flow, step_id, user_input)
                reply, _ = await self._async_call(flow, request)
                # One that has an account or a device may use it in any later step.
                if may_sign_in(user_input) or (
                    self.group.network.contacts and not request.HasField("new_flow")
                ):
                    asking.forget()
        if asking.hold(reply, lacked if is_seen and flow.is_open else ()):
            return flow.async_show_form(**asking.form())
        result = self._result_of(flow, reply, is_seen=is_seen)
        if result["type"] == FlowResultType.FORM:
            tell_improv(flow, user_input)
        return result

    async def _async_call(
        self, flow: RemoteFlow, request: pb.RunStep
    ) -> tuple[pb.StepResult, dict[str, Any]]:
        reply = await self.peer.call(request, pb.StepResult)
        if self._usb and reply.HasField("form"):
            reply.form = await self._usb.async_with_its_ports(reply.form)
        result = self.values.decode_dict(reply.result)
        flow.permissions.record(request, result, self.values.decode(reply.form))
        return reply, result

    def _result_of(
        self, flow: RemoteFlow, reply: pb.StepResult, *, is_seen: bool
    ) -> Any:
        """Return a step's result as main's flow manager wants it."""
        result = self._crossing(self.values.decode_dict(reply.result))
        is_kept = result["type"] in FLOW_NOT_COMPLETE_STEPS
        self._keep(flow, reply.context, reply.ByteSize() if is_kept else 0)
        result |= {"flow_id": flow.flow_id, "handler": flow.handler}
        flow.picker.show(None)
        flow.dialog.reader.show(None)
        refusal = flow.dialog.explain(result, is_seen=is_seen)
        match result["type"]:
            case FlowResultType.FORM:
                form = SerialisedForm(self.values.decode(reply.form))
                flow.picker.show(form.config)
                if "file" in words_in(form.config):
                    # An upload can be used only once.
                    flow.permissions.forget()
                flow.dialog.reader.show(
                    form.config, is_seen=is_seen, is_retry=bool(result.get("errors"))
                )
                if refusal:
                    # The frontend shows an error without a translation as it is.
                    result["errors"] = {"base": refusal}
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
                oauth: OAuthBridge = self.peer.optional_feature("OAuthBridge")
                if oauth:
                    result["url"] = oauth.signed(result["url"], flow.flow_id)
            case _ if isinstance(flow, RepairsFlow):
                if next_flow := result.get("next_flow"):
                    # This finds the entry that the next flow is about.
                    ended = flow.async_abort(reason="", next_flow=next_flow)
                    result["result"] = ended["result"]
            case FlowResultType.CREATE_ENTRY:
                _check_new_entry(flow, result)
                result = for_main(self.group, result)
                result["context"] = flow.context
                if isinstance(flow, OptionsFlowWithReload):
                    flow.automatic_reload = reply.automatic_reload
        domain = flow.hosted.domain
        self.hass.data[DATA_GIVEN].async_keep(domain, flow.dialog.lasting(result))
        if refusal and result["type"] == FlowResultType.ABORT:
            result["reason"] = refusal
        return result

    def _take_given_addresses(self, flow: RemoteFlow, data: Any) -> None:
        """Open what a flow begins with, if that is a discovery's or the YAML's."""
        if flow.source == SOURCE_HASSIO:
            # A flow that the child has started has a ticket instead.
            offered = targets_in(getattr(data, "config", None))
            flow.dialog.given = {each for each in offered if each.port}
        elif flow.source == SOURCE_IMPORT:
            # The user will be told to delete the YAML.
            network = self.group.network
            flow.dialog.given = network.in_yaml(flow.hosted.domain)
        has_custom = any(each.custom_folder for each in self.integrations.values())
        flow.dialog.begin(data, trusts_discovery=not has_custom)

    def _take_picks(self, flow: RemoteFlow, user_input: Any) -> None:
        if _is_by_user():
            picks = flow.picker.picks(user_input)
            self.authority.take_picks(flow.hosted.domain, picks)
            self._take_typed(flow, user_input)

    def _take_typed(self, flow: RemoteFlow, user_input: Any) -> None:
        """Give built-in code the topics and entities that the user has typed."""
        typed = [each.value for each in flow.picker.texts(user_input) if each.is_users]
        if typed and not any(e.custom_folder for e in self.integrations.values()):
            domain = flow.hosted.domain
            fields = {k: v for k, v in user_input.items() if v in typed}
            given = {*typed_rights(domain, fields)}
            self.hass.data[DATA_GRANTS].async_change(domain, add=given)

    async def async_entry_created(
        self, flow: RemoteFlow, result: ConfigFlowResult
    ) -> None:
        """Show the child's flow its new entry, and take what it adds to the result."""
        request = pb.EntryCreated(
            flow_id=flow.flow_id, entry_id=result["result"].entry_id
        )
        result.update(self._crossing(await self.peer.async_ask(request)))  # type: ignore[typeddict-item]

    def _crossing(self, result: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(result.get("step_id", ""), str):
            raise ProtocolError("A flow's step must be text")
        if "next_flow" in result:
            flow_id = result["next_flow"][1]
            if flow_id not in self.authority.referred_flows:
                self.authority.require_flow(flow_id)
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
            await self.peer.call(pb.AwaitProgress(flow_id=flow.flow_id))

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
            self.authority.require_integration(handler)
        elif request.kind == pb.FLOW_KIND_REPAIR:
            self.authority.require_namespace(handler)
        else:
            self.authority.require_entry(
                handler if isinstance(handler, str) else handler[0]
            )
        if "entry_id" in context:
            self.authority.require_entry(context["entry_id"])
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
        flow = self._flows[request.flow_id]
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


def _is_by_user() -> bool:
    # Anyone can feed a flow through the OAuth callback, the child included.
    return (request := current_request.get()) is None or KEY_HASS_USER in request


def is_in_dialog(flow: RemoteFlow) -> bool:
    """Return whether a user asks for this step. A discovery may begin in a request."""
    request = current_request.get()
    if request is None or KEY_HASS_USER not in request:
        return False
    is_users = flow.context.get("source") in (None, SOURCE_RECONFIGURE, SOURCE_USER)
    return is_users or flow.flow_id in request.path


def repairs_members(hosted: HostedIntegration) -> dict[str, Any]:
    """Return the functions of the `repairs` platform."""

    async def async_create_fix_flow(*args: Any) -> RepairsFlow:
        return repair_flow_for(hosted)()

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
            f"A flow of {flow.hosted.domain} ended wrongly: {err}"
        ) from err
