"""The flows on main that stand in for an integration's own."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar

from homeassistant.components.repairs import RepairsFlow, repairs_flow_manager
from homeassistant.config_entries import (
    SOURCE_MQTT,
    ConfigEntry,
    ConfigFlow,
    ConfigFlowResult,
    ConfigSubentryFlow,
    OptionsFlowWithReload,
)
from homeassistant.core import HomeAssistant, callback
from homeassistant.data_entry_flow import (
    FlowHandler,
    FlowResultType,
    UnknownFlow,
    UnknownStep,
)
from homeassistant.exceptions import HomeAssistantError

from sandbox_protocol.messages.flows import flows_pb2 as pb

from ...access.grants.picks import SelectorReader
from ...access.network.dialogs import FlowAddresses
from ...access.network.given_addresses import DATA_GIVEN
from ...ha.releases import ABORTS_NAME_A_DOMAIN, vol
from ...model.const import DOMAIN
from ...model.errors import CapabilityOffError, SandboxUnavailableError
from ...util.markdown import code
from .. import optional
from ..hosted import HostedIntegration
from ..peer import Peer
from .permission_step import PermissionStep

_STEP = "async_step_"
_START_AGAIN = "sandbox_start_again"


@dataclass(frozen=True, slots=True)
class Ticket:
    """Takes the place of a flow's data, which the child kept."""

    number: int


class RemoteFlow(FlowHandler[Any, Any, Any]):
    """A flow that has every step, and runs each in the child."""

    kind: ClassVar[pb.FlowKind.ValueType]
    hosted: ClassVar[HostedIntegration]
    failure: ClassVar[Exception | None] = None

    peer: Peer | None = None
    progress: tuple[int, asyncio.Task[Any]] | None = None
    """The child's progress task by its number, and the task that waits for it."""

    is_open = False
    """Whether a user has had it in a dialog."""

    _is_removed = False

    def __getattribute__(self, name: str) -> Any:
        """Answer for any step, including those that the base classes define."""
        if name.startswith(_STEP):
            return partial(self._async_step, name.removeprefix(_STEP))
        return super().__getattribute__(name)

    async def _async_step(self, step_id: str, user_input: Any) -> Any:
        if self.failure:
            return self._unavailable(self.failure)
        is_users = self._is_in_dialog()
        self.is_open |= is_users
        if step_id == _START_AGAIN and user_input is not None:
            self.peer, self.progress = None, None
            step_id, user_input = self.init_step, self.first_input
        elif self.peer and self.peer.is_closed:
            return self._offer_to_start_again()
        try:
            if self.peer is None:
                if is_users:
                    await self.hosted.presence.async_wait()
                self.peer = await self.hosted.async_peer()
            if self._is_removed:
                # It was aborted during the wait, so the child must not begin it.
                raise UnknownFlow
            if self._is_ungranted(user_input):
                return self.async_abort(reason="not_granted")
            return await self._flows.async_run_step(self, step_id, user_input)
        except (CapabilityOffError, SandboxUnavailableError) as err:
            is_lost = self.peer and self.peer.is_closed
            if is_lost and self.can_start_again:
                return self._offer_to_start_again()
            return self._unavailable(err)
        except UnknownStep:
            with suppress(UnknownFlow):
                self.manager.async_abort(self.flow_id)
            raise

    @property
    def _flows(self) -> Any:
        assert self.peer
        return self.peer.optional_feature("FlowBridge")

    def _is_ungranted(self, user_input: Any) -> bool:
        """Return whether this is an MQTT discovery that the child may not be shown."""
        if "mqtt" in optional.survey():
            return self.source == SOURCE_MQTT
        is_ungranted = optional.member("connectivity.broker.discovery", "is_ungranted")
        return bool(is_ungranted(self.hosted, user_input))

    def _is_in_dialog(self) -> bool:
        if "flows" in optional.survey():
            return False
        return bool(optional.member("flows.flows", "is_in_dialog")(self))

    @property
    def can_start_again(self) -> bool:
        """Return whether a user is there to ask, and main has what it began with."""
        is_own_start = self.first_input is None and self.init_data is not None
        return self.is_open and not is_own_start

    @property
    def first_input(self) -> Any:
        """Return the data that it began with, unless only the child had that."""
        return None if isinstance(self.init_data, Ticket) else self.init_data

    def _offer_to_start_again(self) -> Any:
        """Return a form of main's own. Its text has no place in the translations."""
        match self.cur_step and self.cur_step["type"]:
            case FlowResultType.SHOW_PROGRESS:
                return self.async_show_progress_done(next_step_id=_START_AGAIN)
            case FlowResultType.EXTERNAL_STEP:
                return self.async_external_step_done(next_step_id=_START_AGAIN)
        # The frontend shows an error that it has no translation for as it is.
        text = HomeAssistantError(
            translation_domain=DOMAIN, translation_key="dialog_lost"
        )
        return self.async_show_form(
            step_id=_START_AGAIN,
            data_schema=vol.Schema({}),
            errors={"base": f"{text}."},
            last_step=False,
        )

    @cached_property
    def picker(self) -> SelectorReader:
        """Return what tells the user's choices from the child's."""
        return SelectorReader()

    @cached_property
    def permissions(self) -> PermissionStep:
        """Return what asks the user when the flow searches the home."""
        return PermissionStep(self.hass, self.hosted.domain)

    @cached_property
    def dialog(self) -> FlowAddresses:
        """Return what the flow has opened on this machine, which ends with it."""
        dialog = FlowAddresses(self.hass, self.hosted.domain)
        if not self._is_removed:
            self.hass.data[DATA_GIVEN].dialogs.add(dialog)
        return dialog

    @property
    def manager(self) -> Any:
        """Return the flow manager that runs this flow."""
        return flow_manager(self.hass, self.kind)

    def _unavailable(self, error: Exception) -> Any:
        if not self.peer and self.kind == pb.FLOW_KIND_CONFIG:
            # Most devices are found once, perhaps before a client has connected.
            missed = self.hosted.missed
            missed.async_note_flow(self.handler, self.context, self.first_input)
        if not ABORTS_NAME_A_DOMAIN:
            # The frontend shows a reason that it has no translation for as it is.
            return self.async_abort(reason=code(str(error)))
        return self.async_abort(
            reason="unavailable",
            description_placeholders={"cause": code(str(error))},
            translation_domain=DOMAIN,
        )

    @callback
    def async_remove(self) -> None:
        """End the child's flow too."""
        self._is_removed = True
        if dialog := vars(self).get("dialog"):
            self.hass.data[DATA_GIVEN].async_end(dialog)
        if self.peer and self._flows:
            self._flows.end(self)


def flow_manager(hass: HomeAssistant, kind: pb.FlowKind.ValueType) -> Any:
    """Return the manager of one kind of flow."""
    if kind == pb.FLOW_KIND_REPAIR:
        return repairs_flow_manager(hass)
    entries = hass.config_entries
    return {
        pb.FLOW_KIND_CONFIG: entries.flow,
        pb.FLOW_KIND_OPTIONS: entries.options,
        pb.FLOW_KIND_SUBENTRY: entries.subentries,
    }[kind]


class _OptionsFlow(RemoteFlow, OptionsFlowWithReload):
    kind = pb.FLOW_KIND_OPTIONS


class _SubentryFlow(RemoteFlow, ConfigSubentryFlow):
    kind = pb.FLOW_KIND_SUBENTRY


class _RepairFlow(RemoteFlow, RepairsFlow):
    kind = pb.FLOW_KIND_REPAIR


class _ConfigFlow(RemoteFlow, ConfigFlow):
    kind = pb.FLOW_KIND_CONFIG

    @classmethod
    @callback
    def async_get_options_flow(cls, config_entry: ConfigEntry) -> OptionsFlowWithReload:
        return _bound(_OptionsFlow, cls.hosted, cls.failure)()

    @classmethod
    @callback
    def async_get_supported_subentry_types(
        cls, config_entry: ConfigEntry
    ) -> dict[str, type[ConfigSubentryFlow]]:
        flow = _bound(_SubentryFlow, cls.hosted, cls.failure)
        return dict.fromkeys(config_entry.supported_subentry_types, flow)

    async def async_on_create_entry(self, result: ConfigFlowResult) -> ConfigFlowResult:
        with suppress(SandboxUnavailableError):
            await self._flows.async_entry_created(self, result)
        return result


def config_flow_for(
    hosted: HostedIntegration, failure: Exception | None = None
) -> type[ConfigFlow]:
    """Return an integration's flow class. With `failure`, its flows abort."""
    return _bound(_ConfigFlow, hosted, failure)


def repair_flow_for(hosted: HostedIntegration) -> type[RepairsFlow]:
    """Return the class of an integration's repair flows."""
    return _bound(_RepairFlow, hosted, None)


def _bound[F: RemoteFlow](
    flow: type[F], hosted: HostedIntegration, failure: Exception | None
) -> type[F]:
    return type(flow.__name__, (flow,), {"hosted": hosted, "failure": failure})
