"""Moves an integration while Home Assistant runs.

Between two groups that happens at once, with both stopped meanwhile. A move to or
from main waits for the next start. Python cannot unload code, nor can anything undo
an `async_setup`, so an integration that left main would go on running there. And
main reads its restore state, and loads each integration, only once.
"""

import asyncio
from collections.abc import Collection, Mapping
from contextlib import AsyncExitStack
import logging
from typing import TYPE_CHECKING, Any

from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError, ServiceValidationError
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.entity import entity_sources

from ..const import DOMAIN, MAIN
from ..errors import PlacementError
from ..fallback.disk import locked
from ..fallback.handover import Handover, logging_failure
from ..fallback.restore import Rows
from ..placement import Placement
from ..stand_ins import DATA_STAND_INS
from . import notices
from .choice import choose
from .journal import Journal
from .parting import Parting
from .plan import Plan, make_plan

if TYPE_CHECKING:
    from ..manager import SandboxManager
    from ..quarantine import Suspicion
    from ..stand_in import StandIn
    from ..supervisor import Supervisor

_LOGGER = logging.getLogger(__name__)

_MOVING = "an integration is moving"


class Mover:
    """Makes one move at a time."""

    def __init__(self, hass: HomeAssistant, manager: SandboxManager) -> None:
        """Take the manager, whose groups a move stops and starts."""
        self._hass = hass
        self._manager = manager
        self._stand_ins = hass.data[DATA_STAND_INS].by_domain
        self._placer = hass.data[DATA_STAND_INS].placer
        self.lock = asyncio.Lock()

    async def async_assign(
        self, domain: str, group: str, files: list[str]
    ) -> dict[str, Any]:
        """Move an integration, or have it moved at the next start. Say which."""
        try:
            # A caller who goes away must not leave two groups stopped.
            return await asyncio.shield(
                self._hass.async_create_task(self._async_assign(domain, group, files))
            )
        except (HomeAssistantError, OSError) as err:
            is_refusal = isinstance(err, PlacementError)
            raise (ServiceValidationError if is_refusal else HomeAssistantError)(
                translation_domain=DOMAIN,
                translation_key="cannot_move",
                translation_placeholders={"integration": domain, "cause": str(err)},
            ) from err

    async def _async_assign(
        self, domain: str, group: str, files: list[str]
    ) -> dict[str, Any]:
        run = self._hass.async_add_executor_job
        async with self.lock:
            if self._hass.is_stopping:
                raise PlacementError("Home Assistant is stopping")
            placements = await run(choose, self._placer, domain, group)
            sides = await run(self._sides, placements)
            # Nothing is stopped for a move that would be refused.
            plan = await run(self._plan, placements, files, self._rows(placements))
            if sides == {group} and not files and not plan.sources:
                await run(self._carry_out, placements, files, {})
            elif MAIN in (*sides, group) or sides == {group}:
                await run(self._request, domain, group, files)
                notices.async_withdraw(self._hass, domain)
                notices.async_show_waiting(self._hass, domain, group)
                return {"restart_required": True, **plan.summary()}
            else:
                plan = await self._async_move(placements, sides, group, files)
            for each in placements:
                notices.async_withdraw(self._hass, each)
            return {"restart_required": False, **plan.summary()}

    async def _async_move(
        self,
        placements: Mapping[str, Placement],
        sides: set[str],
        group: str,
        files: list[str],
    ) -> Plan:
        supervisors = [*map(self._manager.async_supervisor, sorted({*sides, group}))]
        async with AsyncExitStack() as pauses:
            for supervisor in supervisors:
                await pauses.enter_async_context(supervisor.async_paused(_MOVING))
            return await self._async_carry(placements, supervisors, group, files)

    async def _async_carry(
        self,
        placements: Mapping[str, Placement],
        paused: Collection[Supervisor],
        group: str,
        files: list[str],
    ) -> Plan:
        try:
            return await self._hass.async_add_executor_job(
                self._carry_out, placements, files, self._rows(placements)
            )
        finally:
            # Even after an error, the stored placement says where the data is.
            for domain in placements.keys() & self._stand_ins.keys():
                if self._placer.placed[domain].group == group:
                    new = self._manager.async_supervisor(group)
                    _hand_over(self._stand_ins[domain], new)
            for supervisor in paused:
                await supervisor.copies.async_refresh()

    async def async_part(self, origin: Supervisor, suspicion: Suspicion) -> bool:
        """Give suspects sandboxes of their own, and return whether any has moved.

        Hold `lock`, and pause their group. An external one has a single client.
        """
        if origin.own.external:
            return False
        run, before = self._hass.async_add_executor_job, dict(origin.stand_ins)
        running = origin.quarantine.admitted
        try:
            parting = await run(Parting, self._placer, origin.settings, origin.group)
            for part in await run(parting.parts, suspicion.domains, running):
                await self._async_part_one(origin, parting, part)
        except (HomeAssistantError, OSError) as err:
            _LOGGER.error("Cannot part sandbox %s: %s", origin.group, err)
        moved = {k: v.group for k, v in before.items() if v.group != origin.group}
        if moved:
            _LOGGER.warning("Sandbox %s is parted: %s", origin.group, moved)
            cause = suspicion.crash.summary
            notices.async_show_parted(self._hass, origin.group, cause, moved)
        return bool(moved)

    async def _async_part_one(
        self, origin: Supervisor, parting: Parting, part: list[str]
    ) -> None:
        run = self._hass.async_add_executor_job
        placements = await run(parting.placements, part)
        group = placements[part[0]].group
        if await run(self._sides, placements) != {origin.group}:
            return
        # First, so that it never runs with other settings than its origin's.
        await self._manager.async_note_parted(group, origin.group)
        new = self._manager.async_supervisor(group)
        async with new.async_paused(_MOVING):
            try:
                await run(parting.furnish, group)
                await self._async_carry(placements, (origin, new), group, [])
            finally:
                if group not in self._placer.groups():
                    await run(parting.abandon, group)
        for domain in parting.requests.keys() & part:
            request = parting.requests[domain]
            await run(self._request, domain, request["group"], request["files"])

    def _rows(self, placements: Mapping[str, Placement]) -> dict[str, Rows]:
        registry = er.async_get(self._hass)
        rows: list[er.RegistryEntry | er.DeletedRegistryEntry] = [
            *registry.deleted_entities.values(),
            *registry.entities.values(),
        ]
        without_row = {
            entity_id: source["domain"]
            for entity_id, source in entity_sources(self._hass).items()
            if not registry.async_is_registered(entity_id)
        }
        return {
            domain: {row.id: row.entity_id for row in rows if row.platform == domain}
            | {each: each for each, owner in without_row.items() if owner == domain}
            for domain in placements
        }

    def runs_on_main(self, domain: str) -> bool:
        """Return whether main has set it up itself, as it does all without the hook."""
        return domain in self._hass.config.components and domain not in self._stand_ins

    def _sides(self, placements: Mapping[str, Placement]) -> set[str]:
        """Return where these integrations run now, having stored that."""
        placer = self._placer
        current = placer.place_all(placements)
        on_main = set(filter(self.runs_on_main, placements))
        placer.keep({k: v for k, v in current.items() if k not in on_main})
        return {
            MAIN if domain in on_main else placer.placed[domain].group
            for domain in placements
        }

    def _plan(
        self,
        placements: Mapping[str, Placement],
        files: list[str],
        rows: Mapping[str, Rows],
    ) -> Plan:
        named = Journal(self._placer.config_dir).named
        return make_plan(self._placer, placements, named, files, rows)

    def _carry_out(
        self,
        placements: Mapping[str, Placement],
        files: list[str],
        rows: Mapping[str, Rows],
    ) -> Plan:
        with locked(self._placer.config_dir):
            journal = Journal(self._placer.config_dir)
            journal.settle()
            plan = make_plan(self._placer, placements, journal.named, files, rows)
            try:
                journal.carry_out(plan, self._placer)
            finally:
                with logging_failure("link stores"):
                    Handover(self._placer.config_dir).link_stores()
        return plan

    def _request(self, domain: str, group: str, files: list[str]) -> None:
        with locked(self._placer.config_dir):
            journal = Journal(self._placer.config_dir)
            journal.requests[domain] = {"group": group, "files": files}
            journal.save()


def _hand_over(stand_in: StandIn, new: Supervisor) -> None:
    """Give an integration to another group. Both must be paused."""
    old = stand_in.supervisor
    stand_in.group = stand_in.gaps.group = new.group
    if old.stand_ins.pop(stand_in.domain, None):
        new.stand_ins[stand_in.domain] = stand_in
