"""What a child can do without, when a release of Home Assistant has changed it.

Nothing essential imports a capability's modules. They are imported here, by name.
"""

from functools import cache

from sandbox_protocol.outages import Outages
from sandbox_protocol.tables.capabilities import OF_FEATURE

from ..ha import lacking

# Each with its capability.
MODULES = {
    **{
        f"features.{feature}": capability
        for feature, capability in OF_FEATURE.items()
        # Only main has these.
        if feature not in ("automation.attachments", "connectivity.mqtt_publishing")
    },
    "ha.components.offline": "offline",
}


@cache
def survey() -> Outages:
    """Import all that is optional, and return what is off. The first call blocks."""
    off = Outages()
    off.survey(lacking, "sandbox_client", MODULES)
    return off
