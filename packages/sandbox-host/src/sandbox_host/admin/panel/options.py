"""Shows and changes the options of one sandbox, or the defaults of all."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Final

from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError, ServiceValidationError
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.helpers.typing import VolDictType

from sandbox_protocol.text import one_line

from ...ha.releases import vol
from ...loading.stand_in import DATA_STAND_INS
from ...model.const import CUSTOM, DOMAIN
from ...model.settings import (
    ACCESS,
    CHOSEN_SCHEMA,
    FOR_EXTERNAL,
    LEAST,
    LIMITS,
    SWITCHES,
    Settings,
    part_of,
    require_harmless,
)
from ...placement.names import group_named
from ...supervision.processes.enforcement import async_require_enforceable
from ..issues.restarting import NEW_PLACEMENT, async_ask_for_restart
from .feed import SIGNAL_OPTIONS, Feed

_GROUP: Final[VolDictType] = {vol.Optional("group"): cv.string}
FIELDS: Final[VolDictType] = {**_GROUP, vol.Required("options"): dict}
# The error that says which values an option takes.
_BAD: Final = {
    "devices": "bad_devices",
    "read_paths": "bad_paths",
    "write_paths": "bad_paths",
}


class OptionsFeed(Feed):
    """Serves `sandbox/subscribe_options`."""

    FIELDS: ClassVar[VolDictType] = _GROUP

    async def async_facts(self) -> dict[str, Any]:
        """Look at the options, and at which sandboxes have any to change."""
        stand_ins = self.hass.data[DATA_STAND_INS]
        placer, settings = stand_ins.placer, stand_ins.manager.settings
        groups = {k for k, v in placer.groups().items() if placer.domains & {*v}}
        groups.update(settings.external_groups, settings.remote)
        if any(CUSTOM in settings.origins(each) for each in groups):
            groups.add(CUSTOM)
        options = describe(self.hass, await _async_group(self.hass, self.request))
        return self.changed(options=options, groups=sorted(groups))


async def _async_group(hass: HomeAssistant, data: Mapping[str, Any]) -> str | None:
    if "group" not in data:
        return None
    placer = hass.data[DATA_STAND_INS].placer
    return await hass.async_add_executor_job(group_named, placer, data["group"])


def _refusal(key: str, **placeholders: str) -> ServiceValidationError:
    return ServiceValidationError(
        translation_domain=DOMAIN,
        translation_key=key,
        translation_placeholders={k: one_line(v, 500) for k, v in placeholders.items()},
    )


def _names(settings: Settings, group: str | None) -> list[str]:
    """Return the options that have an effect there."""
    if group is None:
        return [*SWITCHES, *LIMITS]
    if settings.of(group).external:
        return [each for each in LIMITS if each in FOR_EXTERNAL]
    return [*LIMITS, *ACCESS]


def _said(source: Mapping[str, Any], group: str | None) -> dict[str, Any]:
    """Return what one source says of a group, or else of all."""
    switches = {} if group else {k: source[k] for k in SWITCHES if k in source}
    return part_of(source, group) | switches


def describe(hass: HomeAssistant, group: str | None) -> dict[str, Any]:
    """Return each option's value, where that comes from, and what it would inherit."""
    settings = hass.data[DATA_STAND_INS].manager.settings
    bare = replace(settings, chosen={})
    now, inherited = (
        settings.of(group),
        settings.inherited(group) if group else bare.of(None),
    )
    sources = dict.fromkeys(_said(settings.chosen, group), "chosen")
    sources |= dict.fromkeys(_said(settings.yaml, group), "yaml")
    return {
        "group": group,
        "is_external": now.external,
        "is_remote": group in settings.remote,
        "leftovers": settings.leftovers(group) if group else [],
        "values": {
            name: {
                "value": getattr(settings if name in SWITCHES else now, name),
                "inherited": getattr(bare if name in SWITCHES else inherited, name),
                "source": sources.get(name, "inherited"),
                "least": LEAST.get(name),
            }
            for name in _names(settings, group)
        },
    }


async def async_set(hass: HomeAssistant, data: Mapping[str, Any]) -> dict[str, Any]:
    """Change the options that are named, and restart each sandbox that they affect."""
    stand_ins, group = hass.data[DATA_STAND_INS], await _async_group(hass, data)
    manager, settings = stand_ins.manager, stand_ins.manager.settings
    for name in data["options"]:
        if name not in _names(settings, group):
            raise _refusal("no_such_option", option=name)
        if name in _said(settings.yaml, group):
            raise _refusal("option_in_yaml", option=name)
    was_separate = settings.group_per_integration
    try:
        # A move stores limits too.
        async with manager.mover.lock:
            chosen = CHOSEN_SCHEMA(_chosen_with(settings, group, data["options"]))
            own = part_of(chosen, group)
            paths = [each for name in ACCESS for each in own.get(name, ())]
            await hass.async_add_executor_job(
                require_harmless, stand_ins.placer.config_dir, paths
            )
            affected = (
                [group] if group is not None else [None, *settings.external_groups]
            )
            # What this machine can enforce says nothing about another.
            if group not in settings.remote:
                wanted = replace(settings, chosen=chosen)
                await async_require_enforceable(wanted, affected)
            await manager.async_choose(chosen)
    except vol.Invalid as err:
        key = next((v for k, v in _BAD.items() if k in err.path), "cannot_set_options")
        raise _refusal(key, cause=err.msg) from err
    except (HomeAssistantError, OSError) as err:
        raise _refusal("cannot_set_options", cause=str(err)) from err
    if settings.group_per_integration != was_separate:
        async_ask_for_restart(hass, NEW_PLACEMENT)
    async_dispatcher_send(hass, SIGNAL_OPTIONS)
    return describe(hass, group)


def _chosen_with(
    settings: Settings, group: str | None, changes: Mapping[str, Any]
) -> dict[str, Any]:
    """Return all that is chosen after a change, in which None means to inherit.

    What was chosen before a group became external, and cannot hold, is dropped.
    """
    names = _names(settings, group)
    wanted = {
        name: value
        for name, value in (_said(settings.chosen, group) | dict(changes)).items()
        if name in names and value is not None
    }
    own = {k: v for k, v in wanted.items() if k not in SWITCHES}
    chosen = settings.chosen_with(group, own)
    if group is None:
        chosen = {k: v for k, v in chosen.items() if k not in SWITCHES}
    return chosen | {k: v for k, v in wanted.items() if k in SWITCHES}
