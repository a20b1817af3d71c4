"""What the platforms for triggers, conditions and device actions have in common.

Main keeps each config as the user wrote it, and the child validates it before each
use. A validated config from a child could be any other trigger or action.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from google.protobuf.message import Message
from homeassistant import core
from homeassistant.const import (
    CONF_DEVICE_ID,
    CONF_DOMAIN,
    CONF_ENTITY_ID,
    CONF_OPTIONS,
)
from homeassistant.core import Context, HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.typing import ConfigType, TemplateVarsType
from homeassistant.setup import async_setup_component

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.automation import automations_pb2 as pb
from sandbox_protocol.tables.grants import Kind
from sandbox_protocol.text import one_line
from sandbox_protocol.variables import VariableCodec

from ...ha.entries import yaml_config
from ...model.const import DOMAIN
from ...model.errors import SandboxUnavailableError
from ...model.limits import MAX_AUTOMATION_KEYS
from ..base import require_storable
from ..flows.forms import SerialisedForm
from ..hosted import HostedIntegration
from ..peer import Peer
from .automation_config import dotted_names, main_config, own_config, used_variables

_INVALID = "InvalidDeviceAutomationConfig"
_DEVICE_ERRORS = ("DeviceNotFound", "EntityNotFound", _INVALID)

# Whether Home Assistant would hand a listed config back to the platform that listed it.
_IS_FOR: dict[str, Callable[[ConfigType], bool]] = {
    "device_action": lambda config: cv.determine_script_action(config) == "device",
    "device_condition": lambda config: config.get("condition") == "device",
    "device_trigger": lambda config: (
        config.get("platform", config.get("trigger")) == "device"
    ),
}


async def async_peer_of(hosted: HostedIntegration, *, is_set_up: bool = False) -> Peer:
    """Return a process. Automations may ask before anything has set up `sandbox`.

    What is part of a new process's set-up does not wait for that to end.
    """
    hass = hosted.hass
    if DOMAIN not in hass.config.components and not await async_setup_component(
        hass, DOMAIN, yaml_config(hass)
    ):
        raise SandboxUnavailableError(hosted.group, f"{DOMAIN} failed to set up")
    if is_set_up:
        return await hosted.async_loaded_peer()
    return await hosted.async_serving_peer()


def variable_codec(peer: Peer) -> VariableCodec:
    """Return main's codec for the variables of one process."""

    def check(entity_id: str) -> None:
        is_foreign = peer.authority.is_foreign_entity(entity_id)
        if is_foreign and not peer.authority.may_read_foreign(entity_id):
            raise ProtocolError(f"Entity {one_line(entity_id)} is not this sandbox's")

    return VariableCodec(
        peer.values,
        core,
        lambda context: [context.user_id, context.parent_id, context.id],
        lambda context_id: peer.contexts.restore(str(context_id)),
        check,
    )


class Options(dict[str, Any]):
    """Carries a whole config to a class that is only ever given its options."""

    def __init__(self, config: ConfigType) -> None:
        """Hold what Home Assistant looks through for related entities and devices."""
        super().__init__(
            {k: config[k] for k in (CONF_DEVICE_ID, CONF_ENTITY_ID) if k in config}
        )
        if isinstance(options := config.get(CONF_OPTIONS), dict):
            self.update(options)
        self.config = config


class AutomationPlatform:
    """Main's way to one platform file of one integration."""

    def __init__(self, hosted: HostedIntegration, name: str) -> None:
        """Prepare to call the file of this name."""
        self.hosted = hosted
        self.name = name
        self._keys: list[str] | None = None

    def part(
        self,
        peer: Peer,
        config: ConfigType,
        variables: TemplateVarsType = None,
    ) -> pb.Part:
        """Return what the child gets of a config and the variables around it."""
        config = own_config(config)
        return pb.Part(
            domain=self.hosted.domain,
            platform=self.name,
            config=peer.values.encode(config, lenient=True),
            variables=b""
            if variables is None
            else variable_codec(peer).encode(used_variables(config, variables)),
        )

    def ask_for_entities(self, peer: Peer, config: ConfigType) -> None:
        """Ask for the entities in a config whose states the child may not find."""
        for name in sorted(dotted_names(own_config(config))):
            if peer.authority.is_foreign_entity(name):
                peer.authority.ask(self.hosted.domain, Kind.READ, name)

    async def async_validate(
        self, hass: HomeAssistant, config: ConfigType
    ) -> ConfigType:
        """Raise what the integration has against a config, if it can be asked."""
        # An automation that fails validation stays off, long after the child is back.
        with suppress(SandboxUnavailableError):
            peer = await async_peer_of(self.hosted)
            await self.async_call(peer, pb.Validate(part=self.part(peer, config)))
        return main_config(config)

    async def async_validate_whole(
        self, hass: HomeAssistant, config: ConfigType
    ) -> ConfigType:
        """Validate for a trigger or condition class."""
        if isinstance(options := config.get(CONF_OPTIONS), Options):
            config = options.config
        config = await self.async_validate(hass, config)
        return config | {CONF_OPTIONS: Options(config)}

    async def async_call(self, peer: Peer, message: Message) -> None:
        """Call the child, and give the errors of device automations their class."""
        try:
            await peer.call(message)
        except HomeAssistantError as err:
            if self.name in _IS_FOR and (name := type(err).__name__) in _DEVICE_ERRORS:
                raise _device_error(name)(
                    str(err),
                    translation_domain=err.translation_domain,
                    translation_key=err.translation_key,
                    translation_placeholders=err.translation_placeholders,
                ) from err
            raise

    async def async_classes[T](self, cls: T) -> dict[str, T]:
        """Return each key of a `trigger` or `condition` platform, with `cls`."""
        if self._keys is None:
            try:
                keys = await self._async_list("")
            except SandboxUnavailableError:
                return _AnyKey(cls)
            if len(keys) > MAX_AUTOMATION_KEYS or not all(
                isinstance(key, str) for key in keys
            ):
                raise ProtocolError(f"{self.hosted.domain} has bad {self.name} keys")
            # Any other key with a leading underscore is a name outside the domain.
            self._keys = [key for key in keys if key == "_" or not key.startswith("_")]
            for key in sorted(set(keys).difference(self._keys)):
                self.hosted.gaps.async_add(self.name, key)
        return dict.fromkeys(self._keys, cls)

    async def async_for_device(
        self, hass: HomeAssistant, device_id: str
    ) -> list[ConfigType]:
        """Return the triggers, conditions or actions that a device offers."""
        offered = []
        for config in await self._async_list(device_id):
            if not isinstance(config, dict):
                raise ProtocolError(f"{self.hosted.domain} listed a bad {self.name}")
            require_storable(config)
            if (
                config.get(CONF_DEVICE_ID) == device_id
                and config.get(CONF_DOMAIN) == self.hosted.domain
                and _IS_FOR[self.name](config)
            ):
                offered.append(config)
            else:
                self.hosted.gaps.async_add("offering another's", self.name)
        return offered

    async def _async_list(self, device_id: str) -> list[Any]:
        peer = await async_peer_of(self.hosted)
        request = pb.ListParts(
            domain=self.hosted.domain, platform=self.name, device_id=device_id
        )
        return list(await peer.async_ask(request))

    async def async_capabilities(
        self, hass: HomeAssistant, config: ConfigType
    ) -> dict[str, Any]:
        """Return the extra fields of a device's trigger, condition or action."""
        peer = await async_peer_of(self.hosted)
        request = pb.GetCapabilities(part=self.part(peer, config))
        if (answer := await peer.async_ask(request)) is None:
            # Home Assistant then answers as if there were no such function.
            raise _device_error(_INVALID)
        capabilities = dict(answer)
        if (fields := capabilities.get("extra_fields")) is not None:
            capabilities["extra_fields"] = SerialisedForm(fields)
        return capabilities


class ValidatedInChild:
    """The validation of a trigger or condition class that stands in for a child's."""

    platform: AutomationPlatform

    @classmethod
    async def async_validate_complete_config(
        cls, hass: HomeAssistant, complete_config: ConfigType
    ) -> ConfigType:
        """Have the child validate the config."""
        return await cls.platform.async_validate_whole(hass, complete_config)

    @classmethod
    async def async_validate_config(
        cls, hass: HomeAssistant, config: ConfigType
    ) -> ConfigType:
        """Accept the options, which are only ever validated with the rest."""
        return config


class _AnyKey[T](dict[str, T]):
    """Lists no key and has them all, for as long as the child cannot be asked."""

    def __init__(self, value: T) -> None:
        super().__init__()
        self._value = value

    def __missing__(self, key: str) -> T:
        return self._value

    def get(self, key: str, default: object = None) -> T:
        return self._value


def _device_error(name: str) -> type[HomeAssistantError]:
    # The caller has imported it. A home without device automations need not.
    from homeassistant.components.device_automation import exceptions  # noqa: PLC0415

    classes = (
        exceptions.DeviceNotFound,
        exceptions.EntityNotFound,
        exceptions.InvalidDeviceAutomationConfig,
    )
    return {each.__name__: each for each in classes}[name]


def device_action_members(hosted: HostedIntegration) -> Mapping[str, Any]:
    """Return the functions of `device_action.py`."""
    platform = AutomationPlatform(hosted, "device_action")

    async def async_run(
        hass: HomeAssistant,
        config: ConfigType,
        variables: TemplateVarsType,
        context: Context | None,
    ) -> None:
        peer = await async_peer_of(hosted)
        platform.ask_for_entities(peer, config)
        request = pb.RunAction(
            part=platform.part(peer, config, variables),
            context=peer.contexts.hand_down(context) if context else None,
        )
        await platform.async_call(peer, request)

    return {
        "async_get_actions": platform.async_for_device,
        "async_get_action_capabilities": platform.async_capabilities,
        "async_validate_action_config": platform.async_validate,
        "async_call_action_from_config": async_run,
    }
