"""Edits one group's limits and access, or the defaults."""

from collections.abc import Collection
from dataclasses import asdict, replace
from typing import Any

from homeassistant.config_entries import ConfigFlowResult
from homeassistant.const import UnitOfInformation, UnitOfTime
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import selector

from .._seams.releases import vol
from ..enforcement import async_require_enforceable
from ..markdown import code, plain
from ..restarting import NEW_PLACEMENT, async_ask_for_restart
from ..settings import (
    ACCESS,
    CHOSEN_SCHEMA,
    FOR_EXTERNAL,
    LEAST,
    LIMITS,
    SWITCHES,
    part_of,
    require_harmless,
)
from .base import Steps, dropdown


class LimitSteps(Steps):
    """Each form shows what is in force, and stores what differs from the inherited."""

    _group: str

    async def async_step_limits(
        self, user_input: dict[str, Any] | None = None
    ) -> ConfigFlowResult:
        """Choose among the groups that main starts, or did when they were edited."""
        if user_input is not None:
            self._group = user_input["group"]
            return await self.async_step_edit_limits()
        settings = self.manager.settings
        labels = {
            name: f"{name} ({', '.join(each['integrations']):.100})"
            for name, each in self.manager.async_groups().items()
            if (each["integrations"] and not settings.of(name).external)
            or settings.leftovers(name)
        }
        if not labels:
            return self.async_abort(reason="no_sandboxes")
        return self.show(
            "limits", {vol.Required("group"): dropdown(labels)}, last_step=False
        )

    async def async_step_edit_limits(
        self, user_input: dict[str, Any] | None = None
    ) -> ConfigFlowResult:
        """Change a group's settings, which restarts it."""
        settings, group = self.manager.settings, self._group
        fixed, refusal = part_of(settings.yaml, group), None
        if user_input is not None:
            # A list that the user has emptied is missing from the input.
            emptied: dict[str, Any] = {each: [] for each in ACCESS if each not in fixed}
            own = _changes(emptied | user_input, asdict(settings.inherited(group)))
            groups = {**settings.chosen.get("groups", {}), group: own}
            if not (
                refusal := await self._async_choose(user_input, [group], groups=groups)
            ):
                return self.async_create_entry(data={})
        names = [*LIMITS, *ACCESS]
        if settings.of(group).external:
            names = [each for each in names if each in FOR_EXTERNAL]
        return self.show(
            "edit_limits",
            _fields(names, fixed, asdict(settings.of(group))),
            refusal,
            group=plain(group),
            fixed=await self._async_note(names, fixed),
        )

    async def async_step_defaults(
        self, user_input: dict[str, Any] | None = None
    ) -> ConfigFlowResult:
        """Change what holds for every group that has no setting of its own."""
        settings, refusal = self.manager.settings, None
        fixed = {**settings.yaml, **part_of(settings.yaml, None)}
        switches = {name: getattr(settings, name) for name in SWITCHES}
        if user_input is not None:
            limits = {k: v for k, v in user_input.items() if k in LIMITS}
            refusal = await self._async_choose(
                user_input,
                [None, *settings.external_groups],
                defaults=_changes(
                    limits, asdict(replace(settings, chosen={}).of(None))
                ),
                **{k: v for k, v in user_input.items() if k in SWITCHES},
            )
            if settings.group_per_integration != switches["group_per_integration"]:
                async_ask_for_restart(self.hass, NEW_PLACEMENT)
            if not refusal:
                return self.async_create_entry(data={})
        names = [*SWITCHES, *LIMITS]
        return self.show(
            "defaults",
            _fields(names, fixed, asdict(settings.of(None)) | switches),
            refusal,
            fixed=await self._async_note(names, fixed),
        )

    async def _async_note(self, names: Collection[str], fixed: Collection[str]) -> str:
        """Return why some fields are missing, if any are."""
        listed = ", ".join(code(each) for each in names if each in fixed)
        return listed and (await self.async_words("note"))["fixed"].format(names=listed)

    async def _async_choose(
        self,
        user_input: dict[str, Any],
        affected: Collection[str | None],
        **changes: Any,
    ) -> tuple[dict[str, Any], Exception] | None:
        """Store and apply settings, or return the refusal."""
        try:
            chosen = CHOSEN_SCHEMA({**self.manager.settings.chosen, **changes})
            paths = [each for name in ACCESS for each in user_input.get(name, ())]
            await self.hass.async_add_executor_job(
                require_harmless, self.placer.config_dir, paths
            )
            proposed = replace(self.manager.settings, chosen=chosen)
            await async_require_enforceable(proposed, affected)
            await self.manager.async_choose(chosen)
        except vol.Invalid as err:
            return user_input, ValueError(err.msg)
        except (HomeAssistantError, OSError) as err:
            return user_input, err
        return None


def _changes(values: dict[str, Any], inherited: dict[str, Any]) -> dict[str, Any]:
    """Return the values that differ."""

    def tidy(name: str, value: Any) -> Any:
        return [*filter(None, value)] if name in ACCESS else value

    kept = {k: tidy(k, v) for k, v in values.items()}
    return {k: v for k, v in kept.items() if v != tidy(k, inherited[k])}


def _fields(
    names: Collection[str], fixed: Collection[str], values: dict[str, Any]
) -> dict[Any, Any]:
    """Return a field for each setting that the YAML leaves open."""
    fields: dict[Any, Any] = {}
    for name in (each for each in names if each not in fixed):
        if name in ACCESS:
            key = vol.Optional(name, description={"suggested_value": [*values[name]]})
            fields[key] = selector.TextSelector({"multiple": True})
        else:
            fields[vol.Required(name, default=values[name])] = (
                _number(name) if name in LEAST else selector.BooleanSelector()
            )
    return fields


def _number(name: str) -> selector.NumberSelector:
    config = selector.NumberSelectorConfig(
        min=LEAST[name], step=1, mode=selector.NumberSelectorMode.BOX
    )
    if name == "memory":
        config["unit_of_measurement"] = UnitOfInformation.MEBIBYTES
    elif name.endswith("_seconds"):
        config["unit_of_measurement"] = UnitOfTime.SECONDS
    return selector.NumberSelector(config)
