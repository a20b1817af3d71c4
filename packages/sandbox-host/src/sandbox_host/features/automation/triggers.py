"""Device triggers and `trigger` platforms, which listen in the child."""

import asyncio
from collections.abc import Mapping
from functools import partial
from typing import Any, cast

from homeassistant.core import CALLBACK_TYPE, Context, HassJob, HomeAssistant
from homeassistant.helpers.trigger import (
    NotTriggeredInfo,
    Trigger,
    TriggerActionRunner,
    TriggerActionType,
    TriggerConfig,
    TriggerInfo,
    TriggerNotTriggeredReporter,
)
from homeassistant.helpers.typing import ConfigType

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.automation import triggers_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.text import one_line

from ..base import Feature
from ..hosted import HostedIntegration
from ..peer import Peer
from .attachments import Attachment, AttachmentKeeper
from .automations import AutomationPlatform, Options, ValidatedInChild, variable_codec

# These tell an automation which of its triggers fired, so they are never a child's.
_IDENTITY = ("id", "idx", "alias")


class _AttachedTrigger(Attachment):
    def __init__(
        self,
        platform: AutomationPlatform,
        config: ConfigType,
        action: TriggerActionType,
        info: Mapping[str, Any],
        did_not_trigger: TriggerNotTriggeredReporter | None = None,
    ) -> None:
        super().__init__(platform, config)
        self.job = HassJob(action, f"{platform.hosted.domain} trigger")
        self.info = info
        self.did_not_trigger = did_not_trigger

    def request(self, peer: Peer, handle: int, config: ConfigType) -> pb.AttachTrigger:
        info = dict(self.info)
        return pb.AttachTrigger(
            handle=handle,
            part=self.platform.part(peer, config, info.pop("variables", None)),
            info=peer.values.encode(info, lenient=True),
        )


class TriggerReceiver(Feature):
    """Runs what is attached to a trigger, when the child says that it fired."""

    _attachments = needs(AttachmentKeeper)

    def register(self) -> None:
        """Take the child's reports."""
        self._variables = variable_codec(self.peer)
        self.peer.on_call(pb.Triggered, self._async_on_triggered)
        self.peer.on_push(pb.NotTriggered, self._on_not_triggered)

    async def _async_on_triggered(self, message: pb.Triggered) -> None:
        attached = self._attachments.get(message.handle)
        if not isinstance(attached, _AttachedTrigger):
            return
        variables = {}
        if message.trigger:
            trigger = self._dictionary(message.trigger)
            identity = attached.info["trigger_data"]
            for key in _IDENTITY:
                if key in trigger and trigger[key] != identity.get(key, object()):
                    gaps = attached.hosted.gaps
                    gaps.async_add("setting the variable", f"trigger.{key}")
                    del trigger[key]
                    trigger = {**identity, **trigger}
            variables["trigger"] = trigger
        context = self._context(message)
        if run := self.hass.async_run_hass_job(attached.job, variables, context):
            # A crash must not cancel the run, and its outcome is not for the child.
            await asyncio.wait([run])

    def _on_not_triggered(self, message: pb.NotTriggered) -> None:
        attached = self._attachments.get(message.handle)
        if isinstance(attached, _AttachedTrigger) and attached.did_not_trigger:
            data = self._dictionary(message.data) if message.data else None
            info = NotTriggeredInfo(reason=one_line(message.reason), data=data)
            attached.did_not_trigger(info, self._context(message))

    def _dictionary(self, data: bytes) -> dict[str, Any]:
        if not isinstance(value := self._variables.decode(data), dict):
            raise ProtocolError("A trigger's data must be a dictionary")
        return value

    def _context(self, message: pb.Triggered | pb.NotTriggered) -> Context | None:
        if message.HasField("context_id"):
            return self.peer.contexts.restore(message.context_id)
        return None


class _ChildTrigger(ValidatedInChild, Trigger):
    """Stands in for each trigger class of one integration."""

    def __init__(self, hass: HomeAssistant, config: TriggerConfig) -> None:
        super().__init__(hass, config)
        self._config = cast("Options", config.options).config

    async def async_attach_runner(
        self,
        run_action: TriggerActionRunner,
        did_not_trigger: TriggerNotTriggeredReporter | None = None,
    ) -> CALLBACK_TYPE:
        async def action(
            run_variables: dict[str, Any], context: Context | None = None
        ) -> None:
            payload = run_variables.get("trigger", {})
            await run_action(payload, payload.pop("description", ""), context)

        # Home Assistant tells a trigger class nothing about the automation.
        info = {"domain": "", "name": "", "trigger_data": {}}
        attached = _AttachedTrigger(
            self.platform, self._config, action, info, did_not_trigger
        )
        await attached.async_attach()
        return attached.async_remove


async def _async_attach(
    platform: AutomationPlatform,
    hass: HomeAssistant,
    config: ConfigType,
    action: TriggerActionType,
    trigger_info: TriggerInfo,
) -> CALLBACK_TYPE:
    attached = _AttachedTrigger(platform, config, action, trigger_info)
    await attached.async_attach()
    return attached.async_remove


def device_trigger_members(hosted: HostedIntegration) -> Mapping[str, Any]:
    """Return the functions of `device_trigger.py`."""
    platform = AutomationPlatform(hosted, "device_trigger")
    return {
        "async_get_triggers": platform.async_for_device,
        "async_get_trigger_capabilities": platform.async_capabilities,
        "async_validate_trigger_config": platform.async_validate,
        "async_attach_trigger": partial(_async_attach, platform),
    }


def trigger_members(hosted: HostedIntegration) -> Mapping[str, Any]:
    """Return the functions of `trigger.py`, which has classes or functions or both."""
    platform = AutomationPlatform(hosted, "trigger")
    cls = type("ChildTrigger", (_ChildTrigger,), {"platform": platform})

    async def async_get_triggers(hass: HomeAssistant) -> Mapping[str, type]:
        return await platform.async_classes(cls)

    return {
        "async_get_triggers": async_get_triggers,
        "async_validate_trigger_config": platform.async_validate,
        "async_attach_trigger": partial(_async_attach, platform),
    }
