"""Moves an integration while Home Assistant runs.

Between two groups that happens at once, with both stopped meanwhile. A move to or
from main waits for the next start. Python cannot unload code, nor can anything undo
an `async_setup`, so an integration that left main would go on running there. And
main reads its restore state, and loads each integration, only once.
"""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import AsyncExitStack
import logging
from typing import Any

from homeassistant.core import HomeAssistant, callback
from homeassistant.exceptions import HomeAssistantError, ServiceValidationError
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.entity import entity_sources

from ..features.hosted import DATA_HOSTED, HostedIntegration
from ..features.storage.mirrors import connected_groups
from ..model.const import DOMAIN, MAIN
from ..model.errors import PlacementError
from ..placement import sharing_issue
from ..placement.fallback.handover import Handover, logging_failure
from ..placement.fallback.restore import Rows
from ..placement.moving import notices
from ..placement.moving.choice import choose
from ..placement.moving.journal import Journal
from ..placement.moving.other_machines import except_for
from ..placement.moving.parting import Parting
from ..placement.moving.plan import Plan, make_plan
from ..placement.names import domain_named, group_named
from ..placement.placer import Placer
from ..placement.rules import Placement
from ..util.disk import locked
from ..util.phrases import Phrase
from .crashes.quarantine import Suspicion
from .supervisor import Supervisor

_LOGGER = logging.getLogger(__name__)

_MOVING = "an integration is moving"


class Mover:
    """Makes one move at a time."""

    def __init__(
        self,
        hass: HomeAssistant,
        placer: Placer,
        supervisor_of: Callable[[str], Supervisor],
        note_parted: Callable[[str, str], Awaitable[None]],
    ) -> None:
        """Take what gives a group's supervisor, and what stores a new one's origin."""
        self._hass = hass
        self._placer = placer
        self._supervisor_of = supervisor_of
        self._async_note_parted = note_parted
        self._integrations = hass.data.setdefault(DATA_HOSTED, {})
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
            wording = err.wording if isinstance(err, PlacementError) else None
            cause = Phrase(*wording).in_words(self._hass) if wording else str(err)
            raise (ServiceValidationError if is_refusal else HomeAssistantError)(
                f"Cannot move {domain}: {err}",
                translation_domain=DOMAIN,
                translation_key="cannot_move",
                translation_placeholders={"integration": domain, "cause": cause},
            ) from err

    async def async_preview(
        self, domain: str, group: str, files: list[str]
    ) -> tuple[Plan, bool]:
        """Return what a move would do, and whether it would wait for the next start."""
        run = self._hass.async_add_executor_job
        async with self.lock:
            placements = await run(choose, self._placer, domain, group)
            now = await run(self._placer.place_all, placements) | self._placer.placed
            plan = await run(self._plan, placements, files, self._rows(placements))
        sides = {MAIN if self.runs_on_main(e) else now[e].group for e in placements}
        if sides == {group}:
            return plan, bool(files or plan.sources)
        return plan, MAIN in (*sides, group)

    async def _async_assign(
        self, domain: str, group: str, files: list[str]
    ) -> dict[str, Any]:
        run = self._hass.async_add_executor_job
        async with self.lock:
            if self._hass.is_stopping:
                raise PlacementError("Home Assistant is stopping")
            domain = await run(domain_named, self._placer, domain)
            group = await run(group_named, self._placer, group)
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
            await sharing_issue.async_update(self._hass, self._placer)
            return {"restart_required": False, **plan.summary()}

    async def _async_move(
        self,
        placements: Mapping[str, Placement],
        sides: set[str],
        group: str,
        files: list[str],
    ) -> Plan:
        supervisors = [*map(self._supervisor_of, sorted({*sides, group}))]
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
        parting: Parting | None = None,
    ) -> Plan:
        try:
            return await self._hass.async_add_executor_job(
                self._carry_out, placements, files, self._rows(placements), parting
            )
        finally:
            # Even after an error, the stored placement says where the data is.
            for domain in placements.keys() & self._integrations.keys():
                if self._placer.placed[domain].group == group:
                    self._hand_over(self._integrations[domain], group)
            for supervisor in paused:
                await supervisor.copies.async_refresh()

    def _hand_over(self, integration: HostedIntegration, group: str) -> None:
        """Give an integration to another group. Both must be paused."""
        old, new = map(self._supervisor_of, (integration.group, group))
        integration.group = integration.gaps.group = group
        if old.integrations.pop(integration.domain, None):
            new.integrations[integration.domain] = integration

    @callback
    def async_part_later(self, origin: Supervisor, suspicion: Suspicion) -> None:
        """Part the suspects of a group that has no process, or else keep them out."""

        async def part() -> None:
            async with (
                self.lock,
                origin.async_paused(suspicion.crash.cause, forgive=False),
            ):
                if self._hass.is_stopping:
                    return
                if await self._async_part(origin, suspicion):
                    origin.quarantine.async_note_parted()
                else:
                    origin.quarantine.async_hold(suspicion)

        self._hass.async_create_task(part(), eager_start=False)

    async def _async_part(self, origin: Supervisor, suspicion: Suspicion) -> bool:
        """Give suspects sandboxes of their own, and return whether any has moved."""
        # An external group has a single client.
        if origin.own.external:
            return False
        run, before = self._hass.async_add_executor_job, dict(origin.integrations)
        running = origin.quarantine.admitted
        try:
            parting = await run(Parting, self._placer, origin.group)
            for part in await run(parting.parts, suspicion.domains, running):
                await self._async_part_one(origin, parting, part)
        except (HomeAssistantError, OSError) as err:
            _LOGGER.error("Cannot part sandbox %s: %s", origin.group, err)
        moved = {k: v.group for k, v in before.items() if v.group != origin.group}
        if moved:
            _LOGGER.warning("Sandbox %s is parted: %s", origin.group, moved)
            crash = suspicion.crash
            quotes = crash.summary != crash.cause
            cause = crash.summary if quotes else crash.explain(self._hass)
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
        await self._async_note_parted(group, origin.group)
        new = self._supervisor_of(group)
        async with new.async_paused(_MOVING):
            try:
                await self._async_carry(placements, (origin, new), group, [], parting)
            finally:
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
        return (
            domain in self._hass.config.components and domain not in self._integrations
        )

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
        plan = make_plan(self._placer, placements, named, files, rows)
        # A running process is stopped first, and its files are fetched then.
        plan.notes = except_for(plan.notes, connected_groups(self._hass))
        return plan

    def _carry_out(
        self,
        placements: Mapping[str, Placement],
        files: list[str],
        rows: Mapping[str, Rows],
        parting: Parting | None = None,
    ) -> Plan:
        with locked(self._placer.config_dir):
            journal = Journal(self._placer.config_dir)
            journal.settle()
            plan = make_plan(self._placer, placements, journal.named, files, rows)
            try:
                if parting:
                    parting.furnish(plan)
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
