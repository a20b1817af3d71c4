"""`hass-sandbox status`."""

from collections.abc import Iterator
import json
from pathlib import Path
from typing import Any, Final

from ....model.const import MAIN
from ....model.pairings import Pairing, load_pairings
from ....placement import hook
from ....placement.moving.journal import Journal
from ....supervision.processes.levels import read_levels
from ...machines.description import stored_name
from ..home import (
    command_line,
    installed_version,
    is_running,
    placer_of,
    reasons,
    require_installed,
)
from ..table import table

_FORMAT: Final = 1
"""Of the JSON. Keys may be added without raising it."""


def status(config_dir: Path, as_json: bool = False) -> str:
    """Show which integrations run in which group, and why.

    While Home Assistant runs, this also shows how each group is confined.
    """
    require_installed(config_dir)
    facts = _facts(config_dir)
    if as_json:
        return json.dumps(facts, indent=2)
    return "\n".join(_lines(config_dir, facts))


def _facts(config_dir: Path) -> dict[str, Any]:
    running = is_running(config_dir)
    placer, journal = placer_of(config_dir), Journal(config_dir)
    placements = placer.placed | placer.place_all({*placer.entries, *placer.custom})
    places = sorted(placements.items())
    levels = read_levels(config_dir) if running else {}
    pairings = load_pairings(config_dir)
    groups = {each.group for each in placements.values()}.union(levels, pairings)
    return {
        "format": _FORMAT,
        "version": installed_version(config_dir),
        "config_dir": str(config_dir),
        "running": running,
        "boot_hook": hook.is_present(config_dir),
        "groups": {
            group: {
                "integrations": [name for name, it in places if it.group == group],
                "confinement": levels.get(group),
            }
            | (_remote(pairings[group]) if group in pairings else {})
            for group in sorted(groups - {MAIN})
        },
        "integrations": {
            domain: {
                "group": each.group,
                "entries": placer.entries[domain],
                "reason": each.reason,
                "because": each.explain(reasons()),
            }
            for domain, each in places
        },
        "waiting_moves": {k: v["group"] for k, v in journal.requests.items()},
        "unfinished_moves": journal.in_progress,
    }


def _remote(pairing: Pairing | None) -> dict[str, Any]:
    name = stored_name(pairing) if pairing else None
    return {"remote": {"paired": pairing is not None, "machine": name}}


def _lines(config_dir: Path, facts: dict[str, Any]) -> Iterator[str]:
    yield (
        f"Sandbox {facts['version']} is installed in {config_dir}. Home Assistant is"
        f" {'running' if facts['running'] else 'stopped'}."
    )
    if not facts["boot_hook"]:
        yield (
            "Its lines in custom_components/__init__.py are missing, so nothing is"
            f" sandboxed. Run {command_line(config_dir, 'install')}."
        )
    for group, each in facts["groups"].items():
        if (remote := each.get("remote")) and remote["paired"]:
            yield f"Sandbox {group} runs on another machine, {remote['machine']}."
        elif remote:
            yield f"Sandbox {group} is unpaired, and waits for another machine."
        if each["confinement"]:
            yield f"Sandbox {group} is {each['confinement']}."
    for domain, group in facts["waiting_moves"].items():
        yield f"{domain} moves to {group} when Home Assistant next starts."
    for domain in facts["unfinished_moves"]:
        yield (
            f"A move of {domain} has not ended. If it was interrupted, the next start"
            " or move finishes or undoes it."
        )
    rows = [
        (each["group"], domain, str(each["entries"]), each["because"])
        for domain, each in facts["integrations"].items()
    ]
    rows.sort(key=lambda row: (row[0] == MAIN, row))
    yield ""
    yield from table(("GROUP", "INTEGRATION", "ENTRIES", "BECAUSE"), *rows)
