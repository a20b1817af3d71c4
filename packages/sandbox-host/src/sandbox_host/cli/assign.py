"""`hass-sandbox assign`."""

from difflib import get_close_matches
from pathlib import Path

from ..const import DOMAIN, MAIN, STORES_FOLDER
from ..errors import PlacementError
from ..placement import Placement, Placer, Reason
from ..placement.rules import is_runtime
from ..placement.store import check_group_name
from .home import command_line, require_installed, require_stopped


def assign(config_dir: Path, domain: str, group: str) -> str:
    """Choose the group that an integration runs in.

    Home Assistant must be stopped, and the integration must have no entries.
    """
    require_installed(config_dir)
    require_stopped(config_dir)
    check_group_name(group)
    if group != MAIN and group.casefold() == MAIN:
        raise PlacementError(f"{group} would be a sandbox. For none, write {MAIN}")
    placer = Placer(config_dir)
    folder = placer.find(domain)
    # One that has been uninstalled can still be given back to main.
    before = placer.place_folder(folder) if folder else placer.placed.get(domain)
    if before is None or (folder is None and group != MAIN):
        hint = _hint(placer, domain, group)
        raise PlacementError(f"No integration named {domain!r} is installed{hint}")
    manifest = placer.built_in_manifest(domain)
    if manifest and domain not in placer.custom and "supported_by" in manifest:
        real = manifest["supported_by"]
        raise PlacementError(f"{domain} is another name for {real}. Assign {real}")
    if before.group != group and (count := placer.entries[domain]):
        raise PlacementError(
            f"{domain} has {count} {'entry' if count == 1 else 'entries'} in"
            f" {before.group}, whose data would stay behind. Delete"
            f" {'it' if count == 1 else 'them'} in Home Assistant first"
        )
    placements = {domain: Placement(group, Reason.ASSIGNED)}
    if folder and group != MAIN:
        if domain == DOMAIN or is_runtime(manifest):
            raise PlacementError(
                f"{domain} is part of Home Assistant's runtime, and stays on main"
            )
        placements |= _companions(placer, domain, group)
    placer.keep(placements)

    lines = [f"{name} runs in {group}." for name in placements]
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
    stores = config_dir / STORES_FOLDER / before.group
    if before.group != group and any(stores.glob(f"{domain}*")):
        lines.append(f"What it stored before stays in {stores}.")
    return "\n".join(lines)


def _hint(placer: Placer, domain: str, group: str) -> str:
    """Return what the user may have meant by a domain that does not exist."""
    if group in placer.domains:
        return ". The integration comes first, then the group"
    similar = get_close_matches(domain.lower(), placer.domains, n=1)
    return f". Did you mean {similar[0]}?" if similar else ""


def _companions(placer: Placer, domain: str, group: str) -> dict[str, Placement]:
    """Return all that must share the group, or refuse to split it."""
    sandboxed = {
        folder.name: placer.needs(folder).together
        for folder in filter(None, map(placer.find, {*placer.placed, *placer.custom}))
        if placer.place_folder(folder).group != MAIN
    }
    companions: dict[str, Placement] = {}
    members = [domain]
    for member in members:
        folder = placer.find(member)
        dependencies = placer.needs(folder).together if folder else ()
        dependents = (name for name in sorted(sandboxed) if member in sandboxed[name])
        for name in (*dependencies, *dependents):
            if name in members:
                continue
            members.append(name)
            placed = placer.placed.get(name)
            if placed is None or (
                placed.reason is Reason.TOGETHER and not placer.entries[name]
            ):
                companions[name] = Placement(group, Reason.TOGETHER)
            elif placed.group != group:
                raise PlacementError(
                    f"{domain} and {name} must share a process, and {name} is in"
                    f" {placed.group}. Assign {domain} there, or {name} to main first"
                )
    return companions
