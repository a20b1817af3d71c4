"""Checks an assignment, and finds the integrations that it takes along."""

from ...model.const import DOMAIN, MAIN, VERSIONS_FOLDER
from ...model.errors import PlacementError
from ...model.group_names import check_group_name
from ...util.disk import read_data
from ...util.spelling import nearest
from ..names import did_you_mean, known_domains
from ..placer import Placer
from ..reserved import is_reserved_domain
from ..rules import Placement, Reason


def choose(placer: Placer, domain: str, group: str) -> dict[str, Placement]:
    """Return the placements that an assignment makes, or raise if it cannot be."""
    check_group_name(group)
    # One that has been uninstalled can still be given back to main.
    if not placer.find(domain) and (group != MAIN or domain not in placer.placed):
        hint = _hint(placer, domain, group)
        raise PlacementError(f"No integration named {domain!r} is installed{hint}")
    manifest = placer.built_in_manifest(domain)
    if manifest and domain not in placer.custom and "supported_by" in manifest:
        real = manifest["supported_by"]
        raise PlacementError(f"{domain} is another name for {real}. Assign {real}")
    placements = {domain: Placement(group, Reason.ASSIGNED)}
    if group == MAIN:
        if read_data(placer.config_dir / VERSIONS_FOLDER / domain / "record").get(
            "restoring"
        ):
            raise PlacementError(
                f"{domain} is going back to its previous version. Start Home Assistant"
                " to finish that first"
            ).worded("going_back")
        if domain in placer.pins and domain not in placer.installed:
            raise PlacementError(
                f"{domain} comes from a git source, which runs only in a sandbox."
                " Install it in custom_components first"
            ).worded("from_git")
        return placements
    if domain == DOMAIN or is_reserved_domain(placer, domain):
        raise PlacementError(
            f"{domain} is part of Home Assistant's runtime, and stays on main"
        ).worded("runtime")
    return placements | _companions(placer, domain, group)


def _hint(placer: Placer, domain: str, group: str) -> str:
    """Return what the user may have meant by a domain that does not exist."""
    known = known_domains(placer) - {domain}
    # A group may well be named like an integration, such as weather.
    if group.lower() in known and not nearest(domain, known, likeness=0.8):
        return ". The integration comes first, then the group"
    return did_you_mean(domain, known)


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
            if placed is None or placed.reason is Reason.TOGETHER:
                companions[name] = Placement(group, Reason.TOGETHER)
            elif placed.group != group:
                raise PlacementError(
                    f"{domain} and {name} must share a process, and {name} is in"
                    f" {placed.group}. Assign {domain} there, or {name} to main first"
                ).worded("tied", other=name, group=placed.group)
    return companions
