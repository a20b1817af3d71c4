"""The modules that stand in for an integration's platform files."""

from collections.abc import Collection, Mapping
from types import ModuleType
from typing import Any

from sandbox_protocol.tables.capabilities import OF_FEATURE

from .. import optional
from ..hosted import HostedIntegration

# Each platform file that crosses, with the feature and the function that make its
# members for one integration.
PLATFORMS = {
    "analytics": ("reporting.analytics", "analytics_members"),
    "application_credentials": ("flows.oauth", "credentials_members"),
    "backup": ("backup.backups", "backup_members"),
    "condition": ("automation.conditions", "condition_members"),
    "device_action": ("automation.automations", "device_action_members"),
    "device_condition": ("automation.conditions", "device_condition_members"),
    "device_trigger": ("automation.triggers", "device_trigger_members"),
    "diagnostics": ("reporting.diagnostics", "diagnostics_members"),
    "energy": ("shared_home.energy", "energy_members"),
    "llm": ("assist.tool_offers", "llm_members"),
    "logbook": ("reporting.logbook", "logbook_members"),
    "media_source": ("media.media_sources", "media_source_members"),
    "recorder": ("shared_home.equivalent_units", "recorder_members"),
    "repairs": ("flows.flows", "repairs_members"),
    "reproduce_state": ("automation.reproduce_state", "reproduce_state_members"),
    "significant_change": (
        "shared_home.significant_change",
        "significant_change_members",
    ),
    "system_health": ("reporting.system_health", "system_health_members"),
    "trigger": ("automation.triggers", "trigger_members"),
}

# Files and functions that are there whatever the real file has. Main cannot run a
# child's schema, so a function that validates stands in for one too.
_ALWAYS = frozenset(
    {
        "analytics",
        "async_validate_trigger_config",
        "condition",
        "device_action",
        "device_condition",
        "device_trigger",
    }
)


class PlatformModule(ModuleType):
    """Has those of its platform's functions that the real file has.

    Until a child has described the integration, it has them all.
    """

    def __init__(
        self,
        package: str,
        platform: str,
        hosted: HostedIntegration,
        members: Mapping[str, Any],
    ) -> None:
        super().__init__(f"{package}.{platform}")
        self._platform = platform
        self._hosted = hosted
        self._members = members

    def __getattr__(self, name: str) -> Any:
        described = self._hosted.platform_members.get(self._platform)
        if self._platform in _ALWAYS or name in _ALWAYS:
            described = None
        if name in self._members and (described is None or name in described):
            return self._members[name]
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")


def platform_modules(
    package: str, present: Collection[str], hosted: HostedIntegration
) -> dict[str, ModuleType]:
    """Return a module for each of these files that crosses and is on. This blocks."""
    modules: dict[str, ModuleType] = {}
    off = optional.survey()
    for platform in PLATFORMS.keys() & set(present):
        feature, function = PLATFORMS[platform]
        if (capability := OF_FEATURE[feature]) not in off:
            with off.failing_alone(capability):
                members = optional.member(feature, function)(hosted)
                modules[platform] = PlatformModule(package, platform, hosted, members)
    return modules
