"""`hass-sandbox assign`."""

import asyncio
from collections.abc import Collection
from pathlib import Path

from homeassistant.exceptions import HomeAssistantError

from ....model.const import MAIN
from ....placement.moving.choice import choose
from ....placement.moving.plan import make_plan
from ....placement.names import domain_named, group_named
from ....placement.placer import Placer
from ....util.spelling import nearest
from ..home import command_line, placer_of, require_installed, stopped


def assign(
    config_dir: Path, domain: str, group: str, files: Collection[str] = ()
) -> str:
    """Move an integration to a group, with its stores, restore state and files.

    Home Assistant must be stopped. While it runs, use the action sandbox.assign.
    """
    require_installed(config_dir)
    with stopped(config_dir) as journal:
        placer = placer_of(config_dir)
        domain, group = domain_named(placer, domain), group_named(placer, group)
        in_use = {MAIN, *placer.groups()}
        plan = make_plan(placer, choose(placer, domain, group), journal.named, files)
        journal.carry_out(plan, placer)
        folder = placer.find(domain)
        lacks = _lacks(placer, folder) if folder and group != MAIN else []

    lines = plan.lines()
    if group not in in_use and (similar := nearest(group, in_use, likeness=0.75)):
        lines.append(
            f"{group} is a new sandbox. If you meant {similar}, run"
            f" {command_line(config_dir, 'assign', domain, similar)}."
        )
    lines += lacks
    if folder and group == MAIN:
        lines += (
            f"It depends on {name}, which is in {placed.group}. Run"
            f" {command_line(config_dir, 'assign', name, MAIN)} too."
            for name in placer.needs(folder).together
            if (placed := placer.placed.get(name))
        )
    return "\n".join(lines)


def _lacks(placer: Placer, folder: Path) -> list[str]:
    """Say what an integration uses of what its files and its manifest name."""
    if not placer.needs(folder).absent:
        return []
    # No other command needs these, and they take a while to import.
    from ....supervision.needs.advice import absent_of  # noqa: PLC0415
    from ....supervision.needs.scanning import async_scan  # noqa: PLC0415

    findings, verb = None, "runs"
    if not Placer.is_built_in(folder):
        try:
            findings = asyncio.run(async_scan(placer.config_dir, folder))
        except HomeAssistantError:
            verb = "may run"
    names = ", ".join(map(" ".join, absent_of(placer, folder, findings)))
    return [f"There it {verb} without: {names}."] if names else []
