"""Which integrations are in use, and the row that describes each."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from homeassistant.config_entries import ConfigEntryState
from homeassistant.core import HomeAssistant
from homeassistant.loader import Integration, async_get_integrations

from sandbox_protocol.text import one_line

from ...loading.stand_in import DATA_STAND_INS
from ...model.const import DOMAIN, MAIN
from ...model.group_state import GroupState
from ...placement.fallback.holding import held_back_of
from ...placement.moving.journal import Journal
from ...placement.placer import Placer
from ...placement.reserved import is_reserved_domain
from ...placement.rules import Placement, Reason
from ...supervision.remote.machines import DATA_MACHINES
from ...util.phrases import detail
from .notices import Notices

_NAME_CHARS = 60
_ICONS = ("icon.png", "icon@2x.png", "dark_icon.png", "dark_icon@2x.png")

_GROUP_HEALTH = {
    GroupState.FAILED: "crashing",
    GroupState.WAITING: "waiting",
    GroupState.RECONNECTING: "reconnecting",
    GroupState.RESTARTING: "restarting",
    GroupState.STARTING: "starting",
}
# The first that any entry has is the integration's.
_ENTRY_HEALTH = {
    ConfigEntryState.SETUP_ERROR: "failed",
    ConfigEntryState.MIGRATION_ERROR: "failed",
    ConfigEntryState.SETUP_RETRY: "retrying",
    ConfigEntryState.SETUP_IN_PROGRESS: "starting",
    ConfigEntryState.LOADED: "running",
}


class _OnDisk(NamedTuple):
    placement: Placement
    is_reserved: bool
    moves_to: str | None
    icon: str | None


async def async_rows_in_use(hass: HomeAssistant, notices: Notices) -> dict[str, Any]:
    """Return a row for each that is set up, but for the parts of Home Assistant."""
    placer = hass.data[DATA_STAND_INS].placer
    configured = {
        *hass.config_entries.async_domains(include_disabled=True),
        *placer.in_yaml,
    }
    loaded = await async_get_integrations(
        hass, placer.custom & hass.config.top_level_components - configured
    )
    # One whose last entry was deleted stays loaded until the next start.
    helping = {
        domain
        for domain, each in loaded.items()
        if isinstance(each, Integration) and not each.config_flow
    }
    rows = await async_rows(hass, configured | helping, notices)
    return {domain: row for domain, row in rows.items() if row["can_move"]}


async def async_rows(
    hass: HomeAssistant, domains: Collection[str], notices: Notices
) -> dict[str, dict[str, Any]]:
    """Return a row for each of these that is installed."""
    stand_ins = hass.data[DATA_STAND_INS]
    icons = Path(hass.config.cache_path("brands", "integrations"))
    found = await hass.async_add_executor_job(_look, stand_ins.placer, domains, icons)
    integrations = await async_get_integrations(hass, found)
    rows = {}
    for domain, on_disk in found.items():
        place, it = on_disk.placement, integrations[domain]
        if place.group != MAIN and stand_ins.manager.mover.runs_on_main(domain):
            place = Placement(MAIN, Reason.PREEXISTING)
        is_fixed = domain == DOMAIN or (on_disk.is_reserved and place.group == MAIN)
        if is_fixed and domain != DOMAIN:
            place = Placement(MAIN, Reason.RUNTIME)
        loaded = it if isinstance(it, Integration) else None
        supervisor = stand_ins.manager.supervisors.get(place.group)
        rows[domain] = {
            "name": one_line(str(loaded.name), _NAME_CHARS) if loaded else domain,
            "icon": _ICONS[0] if loaded and loaded.has_branding else on_disk.icon,
            "is_custom": domain in stand_ins.placer.custom,
            "group": place.group,
            "is_remote": place.group in stand_ins.manager.settings.remote,
            "reason": place.reason,
            "lacks": ", ".join(detail(hass, each) for each in place.detail.split(", ")),
            "can_move": not is_fixed,
            "moves_to": on_disk.moves_to,
            "health": _health(hass, domain, place.group),
            "crashes": len(supervisor.crashes.of(domain)) if supervisor else 0,
            "needs": notices.needs_of(domain, place.group),
        }
    return rows


def _look(placer: Placer, domains: Collection[str], icons: Path) -> dict[str, _OnDisk]:
    waiting = Journal(placer.config_dir).requests
    return {
        domain: _OnDisk(
            placement,
            is_reserved_domain(placer, domain),
            waiting[domain]["group"] if domain in waiting else None,
            _cached_icon(icons / domain),
        )
        for domain, placement in placer.place_all(domains).items()
    }


def _cached_icon(folder: Path) -> str | None:
    """Return an icon that Home Assistant has. It would download any other."""
    kept = (folder / each for each in _ICONS)
    return next((e.name for e in kept if e.is_file() and e.stat().st_size), None)


def _health(hass: HomeAssistant, domain: str, group: str) -> str:
    if domain in held_back_of(hass).held:
        return "held_back"
    if (machine := hass.data[DATA_MACHINES].get(group)) and not machine.link:
        return "no_machine"
    supervisor = hass.data[DATA_STAND_INS].manager.supervisors.get(group)
    if supervisor and domain in supervisor.integrations:
        if supervisor.quarantine.why(domain):
            return "crashing"
        if supervisor.state in _GROUP_HEALTH:
            return _GROUP_HEALTH[supervisor.state]
    entries = hass.config_entries.async_entries(domain, include_ignore=False)
    states = {each.state for each in entries}
    if health := next((v for k, v in _ENTRY_HEALTH.items() if k in states), None):
        return health
    if entries and all(each.disabled_by for each in entries):
        return "disabled"
    is_up = group == MAIN or (supervisor and supervisor.state is GroupState.RUNNING)
    is_set_up = not entries and domain in hass.config.top_level_components
    return "running" if is_up and is_set_up else "stopped"
