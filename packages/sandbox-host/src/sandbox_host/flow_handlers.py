"""The flows on main that stand in for an integration's own."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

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

from sandbox_protocol.messages import flows_pb2 as pb

from . import optional
from ._seams.releases import ABORTS_NAME_A_DOMAIN, vol
from .const import DOMAIN
from .errors import CapabilityOffError, SandboxUnavailableError
from .grants.picks import Picker
from .markdown import code

if TYPE_CHECKING:
    from .bridge import SandboxBridge
    from .stand_in import StandIn

_STEP = "async_step_"
_START_AGAIN = "sandbox_start_again"


@dataclass(frozen=True, slots=True)
class Ticket:
    """Takes the place of a flow's data, which the child kept."""

    number: int


class RemoteFlow(FlowHandler[Any, Any, Any]):
    """A flow that has every step, and runs each in the child."""

    kind: ClassVar[pb.FlowKind.ValueType]
    stand_in: ClassVar[StandIn]
    failure: ClassVar[Exception | None] = None

    bridge: SandboxBridge | None = None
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
            self.bridge, self.progress = None, None
            step_id, user_input = self.init_step, self.first_input
        elif self.bridge and self.bridge.channel.is_closed:
            return self._offer_to_start_again()
        try:
            if self.bridge is None:
                if is_users:
                    await self.stand_in.presence.async_wait()
                self.bridge = await self.stand_in.async_bridge()
            if self._is_removed:
                # It was aborted during the wait, so the child must not begin it.
                raise UnknownFlow
            if self._is_ungranted(user_input):
                return self.async_abort(reason="not_granted")
            return await self.bridge.flows.async_run_step(self, step_id, user_input)
        except (CapabilityOffError, SandboxUnavailableError) as err:
            is_lost = self.bridge and self.bridge.channel.is_closed
            if is_lost and self.can_start_again:
                return self._offer_to_start_again()
            return self._unavailable(err)
        except UnknownStep:
            with suppress(UnknownFlow):
                self.manager.async_abort(self.flow_id)
            raise

    def _is_ungranted(self, user_input: Any) -> bool:
        """Return whether this is an MQTT discovery that the child may not be shown."""
        if "mqtt" in optional.survey():
            return self.source == SOURCE_MQTT
        is_ungranted = optional.member("broker.discovery", "is_ungranted")
        return bool(is_ungranted(self.stand_in, user_input))

    def _is_in_dialog(self) -> bool:
        if "flows" in optional.survey():
            return False
        return bool(optional.member("features.flows", "is_in_dialog")(self))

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
    def picker(self) -> Picker:
        """Return what tells the user's choices from the child's."""
        return Picker()

    @property
    def manager(self) -> Any:
        """Return the flow manager that runs this flow."""
        return flow_manager(self.hass, self.kind)

    def _unavailable(self, error: Exception) -> Any:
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
        if self.bridge and self.bridge.flows:
            self.bridge.flows.end(self)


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
        return _bound(_OptionsFlow, cls.stand_in, cls.failure)()

    @classmethod
    @callback
    def async_get_supported_subentry_types(
        cls, config_entry: ConfigEntry
    ) -> dict[str, type[ConfigSubentryFlow]]:
        flow = _bound(_SubentryFlow, cls.stand_in, cls.failure)
        return dict.fromkeys(config_entry.supported_subentry_types, flow)

    async def async_on_create_entry(self, result: ConfigFlowResult) -> ConfigFlowResult:
        assert self.bridge
        with suppress(SandboxUnavailableError):
            await self.bridge.flows.async_entry_created(self, result)
        return result


def config_flow_for(
    stand_in: StandIn, failure: Exception | None = None
) -> type[ConfigFlow]:
    """Return an integration's flow class. With `failure`, its flows abort."""
    return _bound(_ConfigFlow, stand_in, failure)


def repair_flow_for(stand_in: StandIn) -> type[RepairsFlow]:
    """Return the class of an integration's repair flows."""
    return _bound(_RepairFlow, stand_in, None)


def _bound[F: RemoteFlow](
    flow: type[F], stand_in: StandIn, failure: Exception | None
) -> type[F]:
    return type(flow.__name__, (flow,), {"stand_in": stand_in, "failure": failure})
