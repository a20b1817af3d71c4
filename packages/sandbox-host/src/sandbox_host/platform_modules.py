"""The modules that stand in for an integration's platform files."""

from collections.abc import Callable, Mapping
from types import ModuleType
from typing import TYPE_CHECKING, Any

from .features.diagnostics import diagnostics_platform
from .features.logbook import logbook_platform
from .features.oauth import credentials_platform
from .features.system_health import system_health_platform
from .flow_handlers import repairs_platform

if TYPE_CHECKING:
    from .stand_in import StandIn

# Each platform file that crosses, and what makes its functions for one integration.
PLATFORMS: dict[str, Callable[[StandIn], Mapping[str, Any]]] = {
    "application_credentials": credentials_platform,
    "diagnostics": diagnostics_platform,
    "logbook": logbook_platform,
    "repairs": repairs_platform,
    "system_health": system_health_platform,
}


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
        if name in self._members and (described is None or name in described):
            return self._members[name]
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
