"""The modules that stand in for an integration's platform files."""

from collections.abc import Callable, Mapping
from types import ModuleType
from typing import TYPE_CHECKING, Any

from .features.analytics import analytics_members
from .features.automations import device_action_members
from .features.conditions import condition_members, device_condition_members
from .features.diagnostics import diagnostics_members
from .features.energy import energy_members
from .features.equivalent_units import recorder_members
from .features.logbook import logbook_members
from .features.media_sources import media_source_members
from .features.oauth import credentials_members
from .features.reproduce_state import reproduce_state_members
from .features.significant_change import significant_change_members
from .features.system_health import system_health_members
from .features.triggers import device_trigger_members, trigger_members
from .flow_handlers import repairs_members

if TYPE_CHECKING:
    from .stand_in import StandIn

# Each platform file that crosses, and what makes its functions for one integration.
PLATFORMS: dict[str, Callable[[StandIn], Mapping[str, Any]]] = {
    "analytics": analytics_members,
    "application_credentials": credentials_members,
    "condition": condition_members,
    "device_action": device_action_members,
    "device_condition": device_condition_members,
    "device_trigger": device_trigger_members,
    "diagnostics": diagnostics_members,
    "energy": energy_members,
    "logbook": logbook_members,
    "media_source": media_source_members,
    "recorder": recorder_members,
    "repairs": repairs_members,
    "reproduce_state": reproduce_state_members,
    "significant_change": significant_change_members,
    "system_health": system_health_members,
    "trigger": trigger_members,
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

    def __init__(self, package: str, platform: str, stand_in: StandIn) -> None:
        super().__init__(f"{package}.{platform}")
        self._platform = platform
        self._stand_in = stand_in
        self._members = PLATFORMS[platform](stand_in)

    def __getattr__(self, name: str) -> Any:
        described = self._stand_in.platform_members.get(self._platform)
        if self._platform in _ALWAYS or name in _ALWAYS:
            described = None
        if name in self._members and (described is None or name in described):
            return self._members[name]
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
