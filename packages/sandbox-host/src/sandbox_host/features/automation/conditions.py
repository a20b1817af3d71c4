"""Device conditions and `condition` platforms.

Home Assistant checks a condition without awaiting, so main cannot ask the child. The
child pushes its verdict on each condition in use, and a check reads the latest.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Self, Unpack, cast
import weakref

from homeassistant.const import CONF_CONDITION
from homeassistant.core import CALLBACK_TYPE, HomeAssistant
from homeassistant.exceptions import ConditionErrorMessage
from homeassistant.helpers.condition import (
    Condition,
    ConditionCheckerType,
    ConditionCheckParams,
    ConditionConfig,
)
from homeassistant.helpers.typing import ConfigType, TemplateVarsType

from sandbox_protocol.messages.automation import conditions_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.text import one_line

from ..base import Feature
from ..hosted import HostedIntegration
from ..peer import Peer
from .attachments import Attachment, AttachmentKeeper
from .automation_config import own_config, used_variables
from .automations import AutomationPlatform, Options, ValidatedInChild


class _Watch(Attachment):
    """The latest verdict on one condition."""

    def __init__(self, platform: AutomationPlatform, config: ConfigType) -> None:
        super().__init__(platform, config)
        self.listeners: list[CALLBACK_TYPE] = []
        self._type = str(config[CONF_CONDITION])
        self._verdict = self._failure("Its sandbox has not answered yet")

    def request(self, peer: Peer, handle: int, config: ConfigType) -> pb.WatchCondition:
        return pb.WatchCondition(handle=handle, part=self.platform.part(peer, config))

    def interrupted(self, error: Exception) -> None:
        self.update(self._failure(str(error)))

    def update(self, verdict: pb.Verdict) -> None:
        self._verdict = verdict
        for listener in list(self.listeners):
            listener()

    def check(self, variables: TemplateVarsType) -> bool | None:
        if used := used_variables(own_config(self.config), variables):
            # The child judged without them, so its verdict may well be wrong.
            names = ", ".join(used)
            self.hosted.gaps.async_add("a condition that reads the variable", names)
            raise ConditionErrorMessage(
                self._type, f"A condition in a sandbox cannot use variables: {names}"
            )
        if self._verdict.HasField("failure"):
            failure = self._verdict.failure
            raise ConditionErrorMessage(
                one_line(failure.type), one_line(failure.message, 1000)
            )
        return self._verdict.holds if self._verdict.HasField("holds") else None

    def end(self) -> None:
        """Stop watching. The garbage collector may call this, from any thread."""
        with suppress(RuntimeError):
            self.hass.loop.call_soon_threadsafe(self.async_remove)

    def _failure(self, message: str) -> pb.Verdict:
        return pb.Verdict(failure=pb.Failure(type=self._type, message=message))


class VerdictReceiver(Feature):
    """Keeps the child's verdicts."""

    _attachments = needs(AttachmentKeeper)

    def register(self) -> None:
        """Take them."""
        self.peer.on_push(pb.Verdict, self._on_verdict)

    def _on_verdict(self, message: pb.Verdict) -> None:
        if isinstance(watch := self._attachments.get(message.handle), _Watch):
            watch.update(message)


class _ChildCondition(ValidatedInChild, Condition):
    """Stands in for each condition class of one integration."""

    def __init__(self, hass: HomeAssistant, config: ConditionConfig) -> None:
        super().__init__(hass, config)
        self._watch = _Watch(self.platform, cast("Options", config.options).config)

    @property
    def needs_polling(self) -> bool:
        return False

    async def _async_setup(self) -> None:
        await self._watch.async_attach()

    def _async_unload(self) -> None:
        self._watch.end()

    async def _async_track_changes(self, action: CALLBACK_TYPE) -> CALLBACK_TYPE:
        self._watch.listeners.append(action)
        return lambda: self._watch.listeners.remove(action)

    def _async_check(self, **kwargs: Unpack[ConditionCheckParams]) -> bool | None:
        return self._watch.check(kwargs.get("variables"))


class _DeviceChecker:
    """Nothing unloads a device condition, so its watch lasts as long as this object."""

    def __init__(self, platform: AutomationPlatform, config: ConfigType) -> None:
        self.watch = _Watch(platform, config)
        weakref.finalize(self, self.watch.end)

    def __call__(self, hass: HomeAssistant, variables: TemplateVarsType = None) -> bool:
        return self.watch.check(variables) is not False


class _Validated(dict[str, Any]):
    """A device condition's config, with its checker.

    Validation is the last chance to await a verdict before the first check.
    """

    def __init__(self, config: ConfigType, checker: _DeviceChecker) -> None:
        super().__init__(config)
        self.checker = checker

    def copy(self) -> Self:
        return type(self)(self, self.checker)


def device_condition_members(hosted: HostedIntegration) -> Mapping[str, Any]:
    """Return the functions of `device_condition.py`."""
    platform = AutomationPlatform(hosted, "device_condition")

    async def async_validate(hass: HomeAssistant, config: ConfigType) -> ConfigType:
        config = await platform.async_validate(hass, config)
        checker = _DeviceChecker(platform, config)
        try:
            await checker.watch.async_attach()
        except Exception as err:  # noqa: BLE001
            # The config is valid all the same. Each check reports this.
            checker.watch.interrupted(err)
        return _Validated(config, checker)

    def from_config(hass: HomeAssistant, config: ConfigType) -> ConditionCheckerType:
        if isinstance(config, _Validated):
            return config.checker
        # Home Assistant skips validation while the device's entry is not loaded.
        checker = _DeviceChecker(platform, config)
        checker.watch.async_resume()
        return checker

    return {
        "async_get_conditions": platform.async_for_device,
        "async_get_condition_capabilities": platform.async_capabilities,
        "async_validate_condition_config": async_validate,
        "async_condition_from_config": from_config,
    }


def condition_members(hosted: HostedIntegration) -> Mapping[str, Any]:
    """Return the functions of `condition.py`."""
    platform = AutomationPlatform(hosted, "condition")
    cls = type("ChildCondition", (_ChildCondition,), {"platform": platform})

    async def async_get_conditions(hass: HomeAssistant) -> Mapping[str, type]:
        return await platform.async_classes(cls)

    return {"async_get_conditions": async_get_conditions}
