"""`hass-sandbox status`."""

from pathlib import Path

from .. import hook
from ..const import MAIN
from ..levels import read_levels
from ..moving.journal import Journal
from .home import (
    command_line,
    installed_version,
    is_running,
    placer_of,
    reasons,
    require_installed,
)
from .table import table


def status(config_dir: Path) -> str:
    """Show which integrations run in which group, and why.

    While Home Assistant runs, this also shows how each group is confined.
    """
    require_installed(config_dir)
    version = installed_version(config_dir)
    running = "running" if is_running(config_dir) else "stopped"
    lines = [
        f"Sandbox {version} is installed in {config_dir}. Home Assistant is {running}."
    ]
    if not hook.is_present(config_dir):
        lines.append(
            "Its lines in custom_components/__init__.py are missing, so nothing is"
            f" sandboxed. Run {command_line(config_dir, 'install')}."
        )
    if running == "running":
        levels = sorted(read_levels(config_dir).items())
        lines += (f"Sandbox {group} is {level}." for group, level in levels)
    placer = placer_of(config_dir)
    placements = placer.placed | placer.place_all({*placer.entries, *placer.custom})
    rows = [
        (each.group, domain, str(placer.entries[domain]), each.explain(reasons()))
        for domain, each in placements.items()
    ]
    rows.sort(key=lambda row: (row[0] == MAIN, row))
    journal = Journal(config_dir)
    lines += (
        f"{domain} moves to {request['group']} when Home Assistant next starts."
        for domain, request in journal.requests.items()
    )
    lines += (
        f"A move of {domain} has not ended. If it was interrupted, the next start or"
        " move finishes or undoes it."
        for domain in journal.in_progress
    )
    heading = ("GROUP", "INTEGRATION", "ENTRIES", "BECAUSE")
    return "\n".join([*lines, "", *table(heading, *rows)])
