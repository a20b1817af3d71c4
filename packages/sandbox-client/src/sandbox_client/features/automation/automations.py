"""Lists and validates triggers, conditions and device actions, and runs the actions."""

from collections.abc import Awaitable
from typing import Any

from homeassistant import core
from homeassistant.core import CALLBACK_TYPE, Context
from homeassistant.helpers import condition, config_validation as cv, trigger
from homeassistant.helpers.importlib import async_import_module
from homeassistant.helpers.typing import ConfigType

from sandbox_protocol.messages.automation import automations_pb2 as pb
from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.ordering import needs
from sandbox_protocol.variables import VariableCodec

from ...ha.releases import to_field_list, vol
from ..base import Feature
from ..lifecycle.core import context_from
from ..lifecycle.integrations import IntegrationRunner
from ..reporting.gaps import GapReporter

_DEVICE_AUTOMATION = "homeassistant.components.device_automation"


class _Variables(dict[str, Any]):
    """Notices an integration asking for a variable that main did not send."""

    def __init__(self, variables: dict[str, Any], gaps: GapReporter) -> None:
        super().__init__(variables)
        self._gaps = gaps

    def __missing__(self, key: str) -> Any:
        self._gaps.report("reading the variable", key)
        raise KeyError(key)

    def get(self, key: str, default: Any = None) -> Any:
        try:
            return self[key]
        except KeyError:
            return default


class AutomationRunner(Feature):
    """What all of an integration's parts in an automation have in common."""

    gaps = needs(GapReporter)
    integrations = needs(IntegrationRunner)

    def register(self) -> None:
        """Answer main."""
        self.codec = VariableCodec(
            self.values, core, lambda context: context.id, lambda ids: Context(*ids)
        )
        self._attached: dict[int, CALLBACK_TYPE | None] = {}
        self.channel.on_call(pb.ListParts, self._async_list)
        self.channel.on_call(pb.GetCapabilities, self._async_capabilities)
        self.channel.on_call(pb.Validate, self._async_validate)
        self.channel.on_call(pb.RunAction, self._async_run)
        self.channel.on_push(pb.Detach, self._on_detach)

    def variables(self, part: pb.Part) -> dict[str, Any]:
        """Return the variables that came with a part."""
        return _Variables(self.codec.decode(part.variables) or {}, self.gaps)

    async def async_platform(self, part: pb.Part | pb.ListParts) -> Any:
        """Return the file that handles a part."""
        integrations = self.integrations
        return await integrations.async_platform(part.domain, part.platform)

    async def async_config(self, part: pb.Part) -> ConfigType:
        """Return a part's config, as Home Assistant's own code validates it."""
        hass, config = self.hass, self.values.decode_dict(part.config)
        if part.platform == "condition":
            return await condition.async_validate_condition_config(hass, config)
        if part.platform == "trigger":
            try:
                return (await trigger.async_validate_trigger_config(hass, [config]))[0]
            except vol.Invalid as err:
                _drop_index(err)
                raise
        helpers = await async_import_module(hass, f"{_DEVICE_AUTOMATION}.helpers")
        triggers = await async_import_module(hass, f"{_DEVICE_AUTOMATION}.trigger")
        kind = part.platform.removeprefix("device_")
        schemas = {
            "action": cv.DEVICE_ACTION_SCHEMA,
            "condition": cv.DEVICE_CONDITION_SCHEMA,
            "trigger": triggers.TRIGGER_SCHEMA,
        }
        validated: ConfigType = await helpers.async_validate_device_automation_config(
            hass, config, schemas[kind], helpers.DeviceAutomationType[kind.upper()]
        )
        return validated

    async def async_keep(self, handle: int, attach: Awaitable[CALLBACK_TYPE]) -> None:
        """Attach something, and undo that when main detaches it."""
        self._attached[handle] = None
        remove = await attach
        if handle in self._attached:
            self._attached[handle] = remove
        else:
            remove()

    def _on_detach(self, message: pb.Detach) -> None:
        if remove := self._attached.pop(message.handle, None):
            remove()

    async def _async_list(self, request: pb.ListParts) -> Value:
        kind = request.platform.removeprefix("device_")
        try:
            platform = await self.async_platform(request)
        except ImportError:
            return self.answer([])
        function = getattr(platform, f"async_get_{kind}s", None)
        arguments = (request.device_id,) if request.device_id else ()
        listed = await function(self.hass, *arguments) if function else None
        return self.answer(list(listed or ()))

    async def _async_capabilities(self, request: pb.GetCapabilities) -> Value:
        part = request.part
        errors = await async_import_module(
            self.hass, f"{_DEVICE_AUTOMATION}.exceptions"
        )
        name = f"async_get_{part.platform.removeprefix('device_')}_capabilities"
        try:
            function = getattr(await self.async_platform(part), name, None)
            if function is None:
                return self.answer(None)
            config = self.values.decode_dict(part.config)
            capabilities = dict(await function(self.hass, config))
        except ImportError, errors.EntityNotFound, errors.InvalidDeviceAutomationConfig:
            return self.answer(None)
        if (fields := capabilities.get("extra_fields")) is not None:
            capabilities["extra_fields"] = to_field_list(
                fields, custom_serializer=cv.custom_serializer
            )
        return self.answer(capabilities)

    async def _async_validate(self, request: pb.Validate) -> None:
        await self.async_config(request.part)

    async def _async_run(self, request: pb.RunAction) -> None:
        part = request.part
        config = await self.async_config(part)
        platform = await self.async_platform(part)
        context = context_from(request.context) if request.HasField("context") else None
        await platform.async_call_action_from_config(
            self.hass, config, self.variables(part), context
        )


def _drop_index(error: vol.Invalid) -> None:
    """Take a trigger's place in its list off an error's path. Main adds its own.

    Older releases add none.
    """
    if isinstance(error, vol.MultipleInvalid):
        for each in error.errors:
            _drop_index(each)
    elif error.path[:1] == [0]:
        del error.path[0]
