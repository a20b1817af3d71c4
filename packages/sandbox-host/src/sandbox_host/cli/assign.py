"""`hass-sandbox assign`."""

from collections.abc import Collection
from pathlib import Path

from ..const import MAIN
from ..moving.choice import choose
from ..moving.plan import make_plan
from .home import command_line, placer_of, require_installed, stopped


def assign(
    config_dir: Path, domain: str, group: str, files: Collection[str] = ()
) -> str:
    """Move an integration to a group, with its stores, restore state and files.

    Home Assistant must be stopped. While it runs, use the action sandbox.assign.
    """
    require_installed(config_dir)
    with stopped(config_dir) as journal:
        placer = placer_of(config_dir)
        plan = make_plan(placer, choose(placer, domain, group), journal.named, files)
        journal.carry_out(plan, placer)

    lines = plan.lines()
    folder = placer.find(domain)
    if folder and group != MAIN and (absent := placer.needs(folder).absent):
        lines.append(
            f"There it runs without: {', '.join(' '.join(each) for each in absent)}."
        )
    if folder and group == MAIN:
        lines += (
            f"It depends on {name}, which is in {placed.group}. Run"
            f" {command_line(config_dir, 'assign', name, MAIN)} too."
            for name in placer.needs(folder).together
            if (placed := placer.placed.get(name))
        )
    return "\n".join(lines)
