"""What a child can do without, when a release of Home Assistant has changed it.

Nothing essential imports a capability's modules. They are imported here, by name.
"""

from functools import cache
from importlib import import_module
from typing import Any

from homeassistant.exceptions import HomeAssistantError

from sandbox_protocol.outages import Outages, explain
from sandbox_protocol.tables.capabilities import OF_FEATURE

from ._seams import lacking

# Each with its capability.
MODULES = {
    **{
        f"features.{feature}": capability
        for feature, capability in OF_FEATURE.items()
        # Only main has these.
        if feature not in ("attachments", "mqtt_publishing")
    },
    "_seams.offline": "offline",
}


class CapabilityOffError(HomeAssistantError):
    """A release of Home Assistant has changed what a capability needs."""

    def __init__(self, capability: str) -> None:
        """Say so, and what mends it."""
        super().__init__(explain(capability))


@cache
def survey() -> Outages:
    """Import all that is optional, and return what is off. The first call blocks."""
    off = Outages()
    off.survey(lacking, __package__, MODULES)
    return off


def member(module: str, name: str) -> Any:
    """Return something from one of the modules, whose capability must be on."""
    return getattr(import_module(f"{__package__}.{module}"), name)
