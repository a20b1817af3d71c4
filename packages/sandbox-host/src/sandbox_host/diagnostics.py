"""What a bug report needs to know about the sandboxes.

Any value in an entry may be a secret, and so may anything that a child prints. Of
those, this has only the names of the entries' fields, and the places in its stacks.
"""

from dataclasses import asdict
from typing import Any

from homeassistant.components.diagnostics import REDACTED, async_redact_data
from homeassistant.core import HomeAssistant
from homeassistant.helpers.device_registry import DeviceEntry

from .access.grants.kinds import as_lists
from .access.grants.store import DATA_GRANTS
from .admin.coordinator import SandboxConfigEntry
from .admin.machines.description import for_diagnostics
from .loading.stand_in import DATA_STAND_INS
from .supervision.remote.machines import DATA_MACHINES

# A topic may have a device's key in it, and a host may be the home's public name.
_PRIVATE_GRANTS = ("connect", "connect_local", "mqtt_publish", "mqtt_subscribe")


async def async_get_config_entry_diagnostics(
    hass: HomeAssistant, entry: SandboxConfigEntry
) -> dict[str, Any]:
    """Describe every group, and where each integration is placed."""
    manager, placer = entry.runtime_data.manager, hass.data[DATA_STAND_INS].placer
    return {
        "group_per_integration": manager.settings.group_per_integration,
        "require_confinement": manager.settings.require_confinement,
        "placements": {
            name: asdict(each) for name, each in placer.placed.copy().items()
        },
        "groups": {
            name: _describe(hass, entry, name) for name in manager.async_groups()
        },
    }


async def async_get_device_diagnostics(
    hass: HomeAssistant, entry: SandboxConfigEntry, device: DeviceEntry
) -> dict[str, Any]:
    """Describe one group."""
    [(_, group)] = device.identifiers
    return _describe(hass, entry, group)


def _describe(
    hass: HomeAssistant, entry: SandboxConfigEntry, group: str
) -> dict[str, Any]:
    coordinator = entry.runtime_data
    supervisor = coordinator.manager.async_supervisor(group)
    reading, crash = coordinator.reading_of(supervisor), supervisor.crashes.last
    machine = hass.data[DATA_MACHINES].get(group)
    return supervisor.describe() | {
        "hosts": REDACTED,
        "machine": for_diagnostics(machine) if machine else None,
        "memory_bytes": reading and reading.memory,
        "cpu_percent": reading and reading.load,
        "last_crash": crash and {"cause": crash.summary, "uptime": crash.uptime},
        "last_crashes": supervisor.crashes.describe(),
        "settings": asdict(supervisor.own),
        "integrations": {
            domain: _integration(hass, domain) for domain in sorted(supervisor.members)
        },
    }


def _integration(hass: HomeAssistant, domain: str) -> dict[str, Any]:
    stand_in = hass.data[DATA_STAND_INS].by_domain.get(domain)
    grants = as_lists(hass.data[DATA_GRANTS].held(domain))
    return {
        "grants": async_redact_data(grants, _PRIVATE_GRANTS),
        "gaps": sorted({kind for kind, _ in stand_in.gaps.found}) if stand_in else [],
        "entries": [
            {
                "state": each.state.value,
                "source": each.source,
                "data": dict.fromkeys(each.data, REDACTED),
                "options": dict.fromkeys(each.options, REDACTED),
            }
            for each in hass.config_entries.async_entries(domain)
        ],
    }
