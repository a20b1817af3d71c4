"""Lists where each integration runs and why, and moves one."""

from collections.abc import Collection
from typing import Any, NamedTuple

from homeassistant.config_entries import ConfigFlowResult
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.selector import TextSelector, TextSelectorConfig

from .._seams.releases import vol
from ..const import DOMAIN, MAIN
from ..errors import PlacementError
from ..markdown import code, plain
from ..moving.journal import Journal
from ..placement import Placement, Reason
from ..placement.rules import is_runtime
from .base import Steps, dropdown

# As many as a reader of one message takes in.
_MAX_LEFT = 20


class _Place(NamedTuple):
    group: str
    why: str
    is_movable: bool

    @property
    def rank(self) -> tuple[bool, bool]:
        """Put the sandboxed first, and those that must stay on main last."""
        return self.group == MAIN, not self.is_movable


class PlacementSteps(Steps):
    """The list, and the move."""

    _domain: str

    async def async_step_integrations(
        self, user_input: dict[str, Any] | None = None
    ) -> ConfigFlowResult:
        """List the integrations in use. Any other can be named by its domain."""
        refusal = None
        if user_input is not None:
            self._domain = user_input["integration"].strip()
            if await self._async_places([self._domain]):
                return await self.async_step_move()
            unknown = PlacementError(f"No integration {self._domain!r} is installed")
            refusal = (user_input, unknown)
        placer = self.placer
        in_use = {*placer.placed, *placer.custom, *placer.in_yaml}
        in_use.update(self.hass.config_entries.async_domains())
        places = await self._async_places(in_use - {DOMAIN})
        labels = await self.async_labels(places)
        order = sorted(labels, key=lambda each: places[each].rank)
        movable = {each: labels[each] for each in order if places[each].is_movable}
        return self.show(
            "integrations",
            {vol.Required("integration"): dropdown(movable, custom_value=True)},
            refusal,
            last_step=False,
            rows="\n".join(
                f"| {' | '.join(map(plain, (labels[each], *places[each][:2])))} |"
                for each in order
            ),
        )

    async def async_step_move(
        self, user_input: dict[str, Any] | None = None
    ) -> ConfigFlowResult:
        """Move the chosen integration."""
        domain, refusal = self._domain, None
        name = plain((await self.async_labels([domain]))[domain])
        if user_input is not None:
            group = user_input["group"].strip()
            files = [each for each in user_input.get("files", ()) if each]
            try:
                move = await self.manager.mover.async_assign(domain, group, files)
            except HomeAssistantError as err:
                refusal = (user_input, err)
            else:
                left = ", ".join(
                    code(each["path"]) for each in move["left"][:_MAX_LEFT]
                )
                note = (await self.async_words("note"))["left"].format(names=left)
                return self.async_abort(
                    reason="move_waiting" if move["restart_required"] else "moved",
                    description_placeholders={
                        "integration": name,
                        "group": plain(group),
                        "left": left and note,
                    },
                )
        group, why, _ = (await self._async_places([domain]))[domain]
        words = await self.async_words("group")
        groups = {
            MAIN: words["main"],
            **{each: each for each in self.manager.async_groups()},
        }
        groups.setdefault(domain, words["own"].format(group=domain))
        return self.show(
            "move",
            {
                vol.Required("group", default=group): dropdown(
                    groups, custom_value=True
                ),
                vol.Optional("files"): TextSelector(TextSelectorConfig(multiple=True)),
            },
            refusal,
            integration=name,
            group=plain(group),
            reason=plain(why),
        )

    async def _async_places(self, domains: Collection[str]) -> dict[str, _Place]:
        """Return where each runs now, and why."""
        placer, run = self.placer, self.hass.async_add_executor_job
        places = {
            each: placer.placed[each] for each in domains if each in placer.placed
        }
        places |= await run(placer.place_all, domains)
        runtime = await run(
            lambda: {e for e in places if is_runtime(placer.built_in_manifest(e))}
        )
        waiting = (await run(Journal, placer.config_dir)).requests
        reasons = await self.async_words("reason")
        then = (await self.async_words("group"))["waiting"]
        found = {}
        for domain, place in places.items():
            is_early = place.group != MAIN and self.manager.mover.runs_on_main(domain)
            now = Placement(MAIN, Reason.PREEXISTING) if is_early else place
            if is_fixed := domain in runtime and now.group == MAIN:
                now = Placement(MAIN, Reason.RUNTIME)
            why = now.explain(reasons)
            if domain in waiting:
                why = then.format(reason=why, group=waiting[domain]["group"])
            found[domain] = _Place(now.group, why, not is_fixed)
        return found
