"""Attaches the integrations' triggers, and tells main when one fires."""

from typing import Any, cast

from homeassistant.const import CONF_OPTIONS, CONF_PLATFORM, CONF_TARGET
from homeassistant.core import CALLBACK_TYPE, Context, callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.automation import get_relative_description_key
from homeassistant.helpers.trigger import NotTriggeredInfo, TriggerConfig

from sandbox_protocol import EncodeError, SandboxError
from sandbox_protocol.messages.automation import triggers_pb2 as pb
from sandbox_protocol.ordering import needs

from ..base import Feature
from ..reporting.gaps import GapReporter
from ..reporting.refusals import RefusalReporter
from .automations import AutomationRunner
from .conditions import ConditionWatcher


class TriggerRunner(Feature):
    """The child's half of device triggers and `trigger` platforms."""

    automations = needs(AutomationRunner)
    conditions = needs(ConditionWatcher)
    gaps = needs(GapReporter)
    refusals = needs(RefusalReporter)

    def register(self) -> None:
        """Answer main."""
        self.channel.on_call(pb.AttachTrigger, self._async_on_attach)

    async def _async_on_attach(self, request: pb.AttachTrigger) -> None:
        await self.automations.async_keep(request.handle, self._async_attach(request))

    async def _async_attach(self, request: pb.AttachTrigger) -> CALLBACK_TYPE:
        hass, automations, part = self.hass, self.automations, request.part
        config = await automations.async_config(part)
        platform = await automations.async_platform(part)
        info = self.values.decode_dict(request.info)
        info["variables"] = automations.variables(part)
        key = config[CONF_PLATFORM]

        async def action(
            run_variables: dict[str, Any], context: Context | None = None
        ) -> None:
            await self._async_fire(request, run_variables, context)

        def payload(extra: dict[str, Any], description: str) -> dict[str, Any]:
            fixed = {CONF_PLATFORM: key, "description": description}
            return {"trigger": {**info["trigger_data"], **fixed, **extra}}

        @callback
        def did_not_trigger(
            why: NotTriggeredInfo, context: Context | None = None
        ) -> None:
            self._explain(request, why, context)

        classes = {}
        if part.platform == "trigger" and hasattr(platform, "async_get_triggers"):
            classes = await platform.async_get_triggers(hass)
        if cls := classes.get(get_relative_description_key(part.domain, key)):
            options, target = config.get(CONF_OPTIONS), config.get(CONF_TARGET)
            trigger = cls(hass, TriggerConfig(key=key, target=target, options=options))
            remove = await trigger.async_attach_action(
                action, payload, did_not_trigger=did_not_trigger
            )
        else:
            remove = await platform.async_attach_trigger(hass, config, action, info)
        if remove is None:
            raise HomeAssistantError(f"{part.domain} did not attach its trigger")
        return cast("CALLBACK_TYPE", remove)

    async def _async_fire(
        self,
        request: pb.AttachTrigger,
        variables: dict[str, Any],
        context: Context | None,
    ) -> None:
        domain = request.part.domain
        # Any other would replace the automation's own variable of that name.
        for name in variables.keys() - {"trigger"}:
            self.gaps.report("setting the variable", name, domain)
        # The automation checks its conditions as soon as it hears of this.
        self.conditions.refresh()
        message = pb.Triggered(
            handle=request.handle, context_id=context.id if context else None
        )
        try:
            if "trigger" in variables:
                codec = self.automations.codec
                message.trigger = codec.encode(variables["trigger"])
            await self.channel.call(message)
        except SandboxError as err:
            self.refusals.report(domain, "A trigger", err)

    def _explain(
        self, request: pb.AttachTrigger, why: NotTriggeredInfo, context: Context | None
    ) -> None:
        codec = self.automations.codec
        try:
            self.channel.push(
                pb.NotTriggered(
                    handle=request.handle,
                    reason=why.reason,
                    data=b"" if why.data is None else codec.encode(why.data),
                    context_id=context.id if context else None,
                )
            )
        except EncodeError as err:
            self.refusals.report(request.part.domain, "A trigger's trace", err)
